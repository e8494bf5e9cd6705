//! The constant half of a brain, which any number of kernels share.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use crate::graph::Graph;
use crate::model::{Model, ModelError, Tables};
use crate::number::Number;

#[derive(Clone, Copy)]
pub(crate) struct Edge<N> {
    pub target: u32,
    /// In synapses.
    pub weight: N,
}

/// Where one neuron's edges are.
#[derive(Clone)]
pub(crate) struct Row {
    pub fixed: Range<u32>,
    pub plastic: Range<u32>,
    /// Whether any fixed edge excites. If none does, no target needs checking afterwards.
    pub excites: bool,
}

/// A graph and a model, in the form that the kernel runs.
///
/// The kernel's inner loop relies on every edge's target being below `neurons()`.
pub struct Wiring<N: Number> {
    pub(crate) tables: Tables<N>,
    pub(crate) rows: Vec<Row>,
    pub(crate) edges: Vec<Edge<N>>,
    /// The edges that learn, with the weights they start from.
    pub(crate) plastic: Vec<Edge<N>>,
}

impl<N: Number> Wiring<N> {
    /// Connections from a neuron in `plastic[0]` to one in `plastic[1]` can learn.
    ///
    /// # Panics
    /// If the graph is not sound.
    pub fn new(graph: &Graph, model: &Model, plastic: [&[u32]; 2]) -> Result<Self, ModelError> {
        assert!(graph.is_sound(), "a graph is checked where it is read");
        let [teaches, learns] = plastic.map(|cells| {
            let mut mask = vec![false; graph.neurons()];
            cells.iter().for_each(|&cell| mask[cell as usize] = true);
            mask
        });
        let mut wiring = Self {
            tables: Tables::new(model)?,
            rows: Vec::with_capacity(graph.neurons()),
            edges: Vec::with_capacity(graph.connections()),
            plastic: Vec::new(),
        };
        for (pre, &teaches) in teaches.iter().enumerate() {
            let (fixed, plastic) = (wiring.edges.len() as u32, wiring.plastic.len() as u32);
            let mut excites = false;
            for edge in graph.row(pre) {
                let (target, synapses) = (graph.targets[edge], graph.synapses[edge]);
                let weight = wiring.tables.bounded(N::of(synapses.into()));
                if teaches && learns[target as usize] {
                    wiring.plastic.push(Edge { target, weight });
                } else {
                    wiring.edges.push(Edge { target, weight });
                    excites |= synapses > 0.0;
                }
            }
            wiring.rows.push(Row {
                fixed: fixed..wiring.edges.len() as u32,
                plastic: plastic..wiring.plastic.len() as u32,
                excites,
            });
        }
        Ok(wiring)
    }

    pub fn neurons(&self) -> usize {
        self.rows.len()
    }
}

pub(crate) fn span(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}
