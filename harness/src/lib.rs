//! Bodies, controllers, and the closed loop that runs one block.

mod block;
pub mod body;
mod calibration;
mod circuit;
pub mod controller;
mod intervention;
mod rig;
mod stimulate;
mod trace;

pub use block::{Organism, Plan, Record, run_block};
pub use calibration::Calibration;
pub use circuit::{Circuit, load_connectome, rewired};
pub use intervention::Intervention;
pub use organism_core::{Conditions, Tape, TapeBlock};
pub use rig::{Mind, Rig};
pub use stimulate::{Stimulation, Trial};
pub use trace::{Detail, Trace};

/// Runs `$body` with `$number` as the number type of an arithmetic.
macro_rules! with_number {
    ($arithmetic:expr, $number:ident => $body:expr) => {
        match $arithmetic {
            organism_scenarios::Arithmetic::F32 => {
                type $number = f32;
                $body
            }
            organism_scenarios::Arithmetic::F64 => {
                type $number = f64;
                $body
            }
            organism_scenarios::Arithmetic::Fixed => {
                type $number = organism_network::Fixed;
                $body
            }
        }
    };
}
pub(crate) use with_number;
