//! The experiment file, its schedule of blocks, and the rig that it describes.

mod blocks;
mod check;
mod experiment;
mod file;
mod interventions;
mod layers;
mod rig;
mod schedule;

pub use blocks::BlockRange;
pub use experiment::{Defaults, Experiment, RunSettings};
pub use file::DEFAULT_EXPERIMENT;
pub use interventions::{Activation, Lesion};
pub use rig::{Mind, Parts, Provenance, Rig};
pub use schedule::Slot;
