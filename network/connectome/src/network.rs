//! Neurons and their connections, together.

use organism_base::{Result, ensure};
use organism_kernel::{Graph, Stream, decode, encode};
use serde::{Deserialize, Serialize};

use crate::neurons::{Key, Neurons};
use crate::settings::Rewiring;

/// A network whose neurons have ids and labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Connectome {
    /// In the order of the graph.
    pub neurons: Neurons,
    /// Signed counts of synapses.
    pub graph: Graph,
}

impl Connectome {
    /// The stored form. Its hash is the network's hash, which no detail of the tables' layout moves.
    pub fn pack(&self) -> Vec<u8> {
        encode(self)
    }

    /// Whether any connection has a negative weight.
    pub fn inhibits(&self) -> bool {
        self.graph.synapses.iter().any(|&count| count < 0.0)
    }

    /// The inverse of `pack`.
    pub fn unpack(bytes: &[u8]) -> Result<Self> {
        let connectome: Self = decode(bytes)?;
        let Self { neurons, graph } = &connectome;
        ensure!(
            neurons.is_sound() && graph.is_sound() && neurons.len() == graph.neurons(),
            "its neurons and connections do not fit together"
        );
        Ok(connectome)
    }

    /// A null model, unless `rewiring` is none: the connections' targets are permuted. Every neuron
    /// keeps its numbers of inputs and outputs, and its outputs keep their signs and strengths.
    pub fn rewired(&self, rewiring: Rewiring, seed: u64) -> Option<Self> {
        // Targets are exchanged only between connections that join the same pair of these labels.
        let within = match rewiring {
            Rewiring::None => return None,
            Rewiring::Degrees => None,
            Rewiring::SuperClasses => Some(Key::SuperClass),
        };
        let mut stream = Stream::new(seed, 0, "rewiring");
        let label = |cell: u32| within.map_or(0, |key| self.neurons.code(key, cell));
        let pairs = self.graph.edges().map(|(pre, post, _)| (label(pre), label(post)));
        let mut edges: Vec<_> = pairs.zip(0u32..).collect();
        edges.sort_unstable();
        let mut rewired = self.clone();
        for group in edges.chunk_by(|a, b| a.0 == b.0) {
            let mut targets: Vec<u32> =
                group.iter().map(|edge| self.graph.targets[edge.1 as usize]).collect();
            stream.shuffle(&mut targets);
            for (edge, target) in group.iter().zip(targets) {
                rewired.graph.targets[edge.1 as usize] = target;
            }
        }
        Some(rewired)
    }
}
