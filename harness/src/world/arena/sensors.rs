//! What a walking body can sense of its scene and of its own motion. All of it is engineered.
//!
//! Each sensor has a file here, and a line below.

mod antennae;
mod cues;
pub mod eyes;
mod inertia;
pub mod sensor;
mod taste;

use self::sensor::Sensor;

/// Fresh ones, in the order of the observation.
pub fn all() -> Vec<Box<dyn Sensor>> {
    vec![
        Box::new(inertia::Gyro::default()),
        Box::new(cues::TurnCue),
        Box::new(eyes::Eyes::default()),
        Box::new(antennae::Antennae),
        Box::new(taste::Taste),
        Box::new(inertia::Shove::default()),
        Box::new(cues::WalkCue),
    ]
}

#[cfg(test)]
mod tests;
