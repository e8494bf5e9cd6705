//! Worlds, controllers, and the closed loop between them.

mod calibration;
pub mod caveats;
mod circuit;
pub mod controller;
pub mod integers;
mod intervention;
mod measure;
mod meter;
mod mujoco;
mod onlooker;
mod organism;
mod plan;
mod ports;
mod stimulate;
mod trace;
pub mod world;

pub use calibration::result::{Calibration, Pathway};
pub use circuit::Circuit;
pub use intervention::{Organ, Scope, check_fraction, graded};
pub use measure::{Measure, Window, ticks};
pub use meter::{Meter, SpikeCounts};
pub use mujoco::files::ModelFiles;
pub use mujoco::library::mujoco_version;
pub use onlooker::Onlooker;
pub use organism::{BODY_SECTION, Organism, Record, run_block};
pub use organism_core::{
    Blueprint, CalibrationMethod, Columns, Conditions, DeadPathways, Effect, Gait, Input,
    Intervention, Leg, Legacy, Mode, MotorSettings, PARTS_OF_TICK, Pulses, Readout, Signal,
    Signals, Tape, TapeBlock, Target, Timing, WiringTable,
};
pub use plan::Plan;
pub use ports::{explain, ports_alone};
pub use stimulate::{Afterwards, Piece, Stimulation};
pub use trace::{Detail, Pieces, Trace};
