//! The experiment file, the situations that it describes, and the schedule of blocks.

mod brain;
mod check;
mod experiment;
mod file;
mod judge;
mod scene;
mod schedule;
mod situation;

pub use brain::{
    Activation, Arithmetic, ConnectomeSettings, DeadPathways, Input, Lesion, ModelSettings,
    NeuronCount, Organ, PlasticitySettings, Readout, Rewiring, Selectors, Sense, WiringTable,
};
pub use experiment::{BodySettings, CartPoleSettings, Experiment, Gait, Leg, RunSettings, Side};
pub use file::DEFAULT_EXPERIMENT;
pub use judge::{Judge, Pose};
pub use scene::{Ball, Disc, Scene, SceneSource};
pub use schedule::{BlockRange, Slot};
pub use situation::{Odour, Situation, Varying};

/// `"; did you mean `x`?"` for the known name that is nearest, or the list of all if none is near.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a String>) -> String {
    let known: Vec<&str> = known.into_iter().map(String::as_str).collect();
    let name: String = name.to_lowercase().chars().take(60).collect();
    let distance = |other: &str| strsim::damerau_levenshtein(&name, &other.to_lowercase());
    match known.iter().min_by_key(|other| distance(other)) {
        Some(near) if distance(near) <= 2 => format!("; did you mean `{near}`?"),
        _ => format!("; there are: {}", known.join(", ")),
    }
}

/// A name cut down to this many characters.
pub fn shortened(label: &str, most: usize) -> String {
    if label.chars().count() > most { format!("{label:.0$}…", most - 1) } else { label.into() }
}
