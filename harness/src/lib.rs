//! Worlds, controllers, and the closed loop between them.

mod calibration;
mod circuit;
pub mod controller;
mod intervention;
mod mujoco;
mod organism;
mod plan;
mod ports;
mod stimulate;
mod trace;
pub mod world;

pub use calibration::result::{Calibration, Pathway};
pub use circuit::Circuit;
pub use intervention::{Intervention, Organ};
pub use mujoco::files::ModelFiles;
pub use mujoco::library::mujoco_version;
pub use organism::{Organism, Record, run_block};
pub use organism_core::{
    Blueprint, CalibrationMethod, Columns, Conditions, DeadPathways, Gait, Input, Leg,
    MotorSettings, Readout, Signal, Signals, Tape, TapeBlock, WiringTable,
};
pub use plan::Plan;
pub use ports::explain;
pub use stimulate::{Stimulation, Trial};
pub use trace::{Detail, Trace};
