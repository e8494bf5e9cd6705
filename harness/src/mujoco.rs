//! MuJoCo: its library, a model's files, a compiled model, and its simulation.

pub mod files;
pub mod library;
pub mod model;
mod parts;
pub mod physics;
mod xml;
