//! From connectome tables to a sparse network, and the spiking kernel that runs it.
//!
//! The kernel half needs only `alloc`. The `std` feature adds everything that reads files.
#![cfg_attr(not(feature = "std"), no_std)]

extern crate alloc;

mod exact;
mod fixed;
mod graph;
mod kernel;
mod model;
mod number;
mod plasticity;
mod poisson;
mod potential;
mod random;
mod reinforcement;
mod state;
mod wiring;

#[cfg(feature = "std")]
pub mod connectome;
#[cfg(feature = "std")]
pub mod files;
#[cfg(feature = "std")]
pub mod tables;

pub use exact::step_decay;
pub use fixed::Fixed;
pub use graph::Graph;
pub use kernel::Kernel;
pub use model::{Model, ModelError, STEP_S, TICKS_PER_MS, TICKS_PER_STEP};
pub use number::Number;
pub use plasticity::{Learning, Plasticity};
pub use poisson::{MAX_RATE_HZ, Stimulus};
pub use random::Stream;
pub use reinforcement::Reinforcement;
pub use state::{DecodeError, Fingerprint, Hasher, State, decode, encode};
pub use wiring::Wiring;
