//! The spiking kernel: a sparse network of leaky integrate-and-fire neurons, and its plasticity.
//!
//! It needs only `alloc`, and gives the same bits on every processor.
#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

mod exact;
mod fixed;
mod float;
mod graph;
mod kernel;
mod model;
mod number;
mod plasticity;
mod poisson;
mod potential;
mod random;
mod reinforcement;
mod scaling;
pub mod settings;
mod state;
mod wiring;

pub use fixed::Fixed;
pub use graph::Graph;
pub use kernel::Kernel;
pub use model::{Model, ModelError, STEP_S, TICKS_PER_MS, TICKS_PER_S, TICKS_PER_STEP, step_decay};
pub use number::{Arithmetic, Number};
pub use plasticity::{Learning, Plasticity};
pub use poisson::{MAX_RATE_HZ, Stimulus};
pub use random::Stream;
pub use reinforcement::Reinforcement;
pub use scaling::Scaling;
pub use state::{DecodeError, Fingerprint, Hasher, State, decode, encode};
pub use wiring::Wiring;

/// Runs `$body` with `$number` as the number type of an [`Arithmetic`].
#[macro_export]
macro_rules! with_number {
    ($arithmetic:expr, $number:ident => $body:expr) => {
        match $arithmetic {
            $crate::Arithmetic::F32 => {
                type $number = f32;
                $body
            }
            $crate::Arithmetic::F64 => {
                type $number = f64;
                $body
            }
            $crate::Arithmetic::Fixed => {
                type $number = $crate::Fixed;
                $body
            }
        }
    };
}
