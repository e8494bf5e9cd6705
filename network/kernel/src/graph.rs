//! Who connects to whom, and by how many synapses.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use serde::{Deserialize, Serialize};

/// Connections in compressed rows, one row for each presynaptic neuron.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Graph {
    /// Row `n` is `offsets[n]..offsets[n + 1]`.
    pub offsets: Vec<u32>,
    pub targets: Vec<u32>,
    /// Negative where the connection inhibits.
    pub synapses: Vec<f32>,
}

impl Graph {
    /// From `(pre, post, synapses)` in any order. A pair's entries are summed, in an order that
    /// does not depend on theirs, and the pair is kept if `keep` accepts the sum.
    pub fn from_edges(
        neurons: usize,
        edges: &[(u32, u32, f32)],
        keep: impl Fn(f32) -> bool,
    ) -> Self {
        let mut ends = vec![0usize; neurons + 1];
        edges.iter().for_each(|edge| ends[edge.0 as usize + 1] += 1);
        (0..neurons).for_each(|neuron| ends[neuron + 1] += ends[neuron]);
        // The target above the synapses' bits, so that a row sorts as plain integers.
        let mut rows = vec![0u64; edges.len()];
        for &(pre, post, synapses) in edges {
            rows[ends[pre as usize]] = u64::from(post) << 32 | u64::from(synapses.to_bits());
            ends[pre as usize] += 1;
        }

        let mut graph = Self {
            offsets: vec![0],
            targets: Vec::with_capacity(edges.len()),
            synapses: Vec::with_capacity(edges.len()),
        };
        let mut start = 0;
        for &end in &ends[..neurons] {
            let row = &mut rows[start..end];
            row.sort_unstable();
            for pair in row.chunk_by(|a, b| a >> 32 == b >> 32) {
                let synapses =
                    pair.iter().map(|&entry| f64::from(f32::from_bits(entry as u32))).sum::<f64>()
                        as f32;
                if keep(synapses) {
                    graph.targets.push((pair[0] >> 32) as u32);
                    graph.synapses.push(synapses);
                }
            }
            graph.offsets.push(graph.targets.len() as u32);
            start = end;
        }
        graph
    }

    pub fn neurons(&self) -> usize {
        self.offsets.len().saturating_sub(1)
    }

    pub fn connections(&self) -> usize {
        self.targets.len()
    }

    pub fn row(&self, neuron: usize) -> Range<usize> {
        self.offsets[neuron] as usize..self.offsets[neuron + 1] as usize
    }

    /// Every `(pre, post, synapses)`, row by row.
    pub fn edges(&self) -> impl Iterator<Item = (u32, u32, f32)> + '_ {
        (0..self.neurons()).flat_map(move |pre| {
            self.row(pre).map(move |edge| (pre as u32, self.targets[edge], self.synapses[edge]))
        })
    }

    /// Whether the three arrays fit together, which a graph read from a file need not.
    pub fn is_sound(&self) -> bool {
        self.offsets.first() == Some(&0)
            && self.offsets.is_sorted()
            && self.offsets[self.neurons()] as usize == self.targets.len()
            && self.targets.len() == self.synapses.len()
            && self.targets.iter().all(|&target| (target as usize) < self.neurons())
            && self.synapses.iter().all(|synapses| synapses.is_finite())
    }
}
