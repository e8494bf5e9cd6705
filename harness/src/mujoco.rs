//! MuJoCo: its library, a model's files, a compiled model, and its simulation.

pub mod files;
pub mod library;
pub mod model;
pub mod physics;
mod xml;
