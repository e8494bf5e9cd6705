//! Everything that decides a block, apart from the organism's own state.

use organism_core::Conditions;
use organism_kernel::Stream;

use crate::world::situation::Situation;

/// One block, ready to run.
#[derive(Clone)]
pub struct Plan {
    /// Its length.
    pub steps: u32,
    /// From which the world draws its scene.
    pub situation: Situation,
    /// Whether scenes that are mirrored in even cycles are mirrored.
    pub even_cycle: bool,
    /// The keys of its noise, and what is done to the brain.
    pub conditions: Conditions,
}

impl Plan {
    /// This block's random numbers of one name. Drawing by name means that a change to one part
    /// of an experiment never moves another.
    pub fn stream(&self, name: &str) -> Stream {
        Stream::new(self.conditions.seed, self.conditions.draw, name)
    }

    /// This block's value of a world's parameter, if its situation changes that.
    pub fn parameter(&self, world: &str, name: &str) -> Option<f64> {
        let varying = self.situation.parameters.get(world)?.get(name)?;
        Some(varying.at(self.stream(&format!("{} 0", name.replace('_', " "))).unit()))
    }
}
