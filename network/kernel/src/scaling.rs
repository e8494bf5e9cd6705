//! Weakening or strengthening connections for a while, without changing the wiring.

use alloc::sync::Arc;
use alloc::vec::Vec;

use crate::model::Tables;
use crate::number::Number;
use crate::wiring::Edge;

/// Multiplies the weights of some cells' connections.
#[derive(Clone)]
pub struct Scaling<N> {
    /// In order.
    pub from: Arc<[u32]>,
    /// For each neuron, whether connections onto it are meant. `None` means all of them, and also
    /// what the spikes count for outside the network.
    pub onto: Option<Arc<[bool]>>,
    pub factor: N,
}

impl<N: Number> Scaling<N> {
    fn covers(&self, source: u32) -> bool {
        self.from.binary_search(&source).is_ok()
    }
}

/// What a spike of `source` counts for in read-outs and in learning.
pub fn worth<N: Number>(scalings: &[Scaling<N>], source: u32) -> N {
    let whole = scalings.iter().filter(|scaling| scaling.onto.is_none() && scaling.covers(source));
    whole.fold(N::ONE, |product, scaling| product * scaling.factor)
}

/// Scales a copy of the edges of `source`, and drops those that are cut.
pub fn apply<N: Number>(
    scalings: &[Scaling<N>],
    source: u32,
    edges: &mut Vec<Edge<N>>,
    tables: &Tables<N>,
) {
    for Scaling { onto, factor, .. } in scalings.iter().filter(|scaling| scaling.covers(source)) {
        let is_meant =
            |edge: &&mut Edge<N>| onto.as_ref().is_none_or(|onto| onto[edge.target as usize]);
        edges
            .iter_mut()
            .filter(is_meant)
            .for_each(|edge| edge.weight = tables.bounded(edge.weight * *factor));
    }
    edges.retain(|edge| edge.weight != N::ZERO);
}
