//! The experiment file, its schedule of blocks, and the rig that it describes.

mod animal;
mod axis;
mod blocks;
mod check;
mod cycle;
mod experiment;
mod file;
mod idle;
mod interventions;
mod layers;
mod rig;
mod schedule;
mod scheduled;

pub use animal::Animal;
pub use axis::Axis;
pub use blocks::BlockRange;
pub use experiment::{Defaults, Experiment, RunSettings};
pub use file::DEFAULT_EXPERIMENT;
pub use interventions::{Activation, Lesion, When};
pub use rig::{Mind, Parts, Provenance, Rig};
pub use schedule::Slot;
pub use scheduled::{Scheduled, noise_of};
