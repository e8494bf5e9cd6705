//! The connectome controller, over any number type:
//!
//! ```text
//! signals -> inputs -> network -> read-outs -> commands -> motor program -> actuators
//! ```
//!
//! It needs only `alloc`: no files, no threads, no MuJoCo. The network in the middle is the
//! connectome's. All that comes before and after it is engineered.
#![no_std]

extern crate alloc;

mod blueprint;
mod brain;
mod columns;
mod conditions;
mod decoder;
mod director;
mod encoder;
mod error;
mod heading;
mod legacy;
mod motor;
mod signals;
mod table;
mod tape;
mod timing;

pub use blueprint::{Blueprint, Channel, Drive, LEVELS, MotorSettings};
pub use brain::Brain;
pub use columns::{Columns, Hinge, Signal};
pub use conditions::{Conditions, Effect, Intervention, Mode, Target};
pub use director::Director;
pub use error::BlueprintError;
pub use legacy::Legacy;
pub use motor::commands;
pub use motor::gait::{Gait, Leg, Side};
pub use motor::program::{Command, Sides};
pub use signals::Signals;
pub use table::{CalibrationMethod, DeadPathways, Input, Readout, WiringTable};
pub use tape::{Tape, TapeBlock};
pub use timing::{PARTS_OF_TICK, Pulses, Timing};
