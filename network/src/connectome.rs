//! A network with its neurons' names: where it comes from, and how its cells are picked out.

mod choose;
mod neurons;
mod selector;
mod source;
mod surrogate;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

pub(crate) use self::neurons::Labels;
pub use self::neurons::{Key, Neurons};
pub use self::selector::inline_id_files;
pub use self::source::{Loaded, Origin, Request, Table};
use crate::{Graph, Stream, decode, encode};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Connectome {
    pub neurons: Neurons,
    pub graph: Graph,
}

impl Connectome {
    /// The stored form. Its hash is the network's hash, which no detail of the tables' layout moves.
    pub fn pack(&self) -> Vec<u8> {
        encode(self)
    }

    pub fn unpack(bytes: &[u8]) -> Result<Self> {
        let connectome: Self = decode(bytes)?;
        let Self { neurons, graph } = &connectome;
        ensure!(
            neurons.is_sound() && graph.is_sound() && neurons.len() == graph.neurons(),
            "its neurons and connections do not fit together"
        );
        Ok(connectome)
    }

    /// Permutes the connections' targets. Every neuron keeps its numbers of inputs and outputs, and
    /// its outputs keep their signs and strengths. With `within`, targets are exchanged only
    /// between connections that join the same pair of labels, so those pairs keep their counts too.
    pub fn rewired(&self, within: Option<Key>, mut stream: Stream) -> Self {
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
        rewired
    }
}
