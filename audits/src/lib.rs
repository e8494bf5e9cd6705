//! Checking runs by replay, comparing them, and measuring what each part of the brain contributes.

pub mod audit;
mod diff;
mod interruption;
pub mod pathways;
mod replay;
mod shard;
mod slurm;
mod statistics;
pub mod study;
pub mod sweep;
mod verify;
mod verify_shards;
mod workers;

pub use diff::{Diff, Parting, Setting, diff};
pub use interruption::interruption_test;
pub use replay::{Block, Replay};
pub use shard::Shard;
pub use slurm::{Jobs, submit};
pub use verify::Verify;
