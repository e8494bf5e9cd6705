//! Animals of one species differ: in their synapse counts, and in what they meet.

use std::f64::consts::{SQRT_2, TAU};

use organism_connectome::Connectome;
use organism_kernel::Stream;
use serde::{Deserialize, Serialize};

/// The `[animal]` table of an experiment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Animal {
    /// 0 is the network as its tables have it. Any other has its own weights, scenes and noise.
    pub number: u32,
    /// How much one connection differs between two animals: the standard deviation of the
    /// logarithm of the ratio of its weights.
    pub variation: f64,
}

/// Factors are drawn from a table of this many bits, since a network has millions of connections.
const BITS: u32 = 12;

impl Animal {
    /// The seed of its scenes and noise, in an experiment of this seed.
    pub fn seed(&self, seed: u64) -> u64 {
        if self.number == 0 { seed } else { Stream::new(seed, self.number.into(), "animal").bits() }
    }

    /// Its own network, unless that is the species'. Each weight has a log-normal factor of mean 1,
    /// so every connection stays, and keeps its sign.
    pub fn network(&self, species: &Connectome, seed: u64) -> Option<Connectome> {
        if self.number == 0 || self.variation == 0.0 {
            return None;
        }
        let (factors, mut own) = (self.factors(), species.clone());
        let mut random = Stream::new(seed, self.number.into(), "synapse counts");
        for counts in own.graph.synapses.chunks_mut((u64::BITS / BITS) as usize) {
            let bits = random.bits();
            for (count, at) in counts.iter_mut().zip(0..) {
                *count *= factors[(bits >> (at * BITS)) as usize % factors.len()];
            }
        }
        Some(own)
    }

    fn factors(&self) -> [f32; 1 << BITS] {
        let mut random = Stream::new(0, 0, "normal variates");
        // Box and Muller's method. Two animals' differences add in their variances.
        let normal: [f64; 1 << BITS] = std::array::from_fn(|_| {
            (-2.0 * libm::log(1.0 - random.unit())).sqrt() * libm::cos(TAU * random.unit())
        });
        let spread =
            (normal.iter().map(|value| value * value).sum::<f64>() / normal.len() as f64).sqrt();
        let factors = normal.map(|value| libm::exp(value / spread * self.variation / SQRT_2));
        let mean = factors.iter().sum::<f64>() / factors.len() as f64;
        factors.map(|factor| (factor / mean) as f32)
    }
}
