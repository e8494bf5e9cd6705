//! Cutting a whole brain down to the neurons that will be simulated.

use std::cmp::Reverse;

use super::{Connectome, Key, Neurons};
use crate::Graph;

/// The connectome of `count` neurons, or of all, numbered in their canonical order.
///
/// The central brain and its senses come first, since ranking by degree alone would lose nearly
/// all Kenyon cells. The optic lobes fill any room that is left, best connected first. If the
/// central brain does not fit, every class in it loses the same share, worst connected first.
pub fn choose(neurons: &Neurons, whole: &Graph, count: Option<usize>) -> Connectome {
    let mut cells: Vec<u32> = (0..neurons.len() as u32).collect();
    if let Some(count) = count.filter(|&count| count < cells.len()) {
        let mut degree: Vec<usize> = (0..cells.len()).map(|cell| whole.row(cell).len()).collect();
        whole.targets.iter().for_each(|&target| degree[target as usize] += 1);
        let class = |cell: u32| {
            let labels = (neurons.label(Key::SuperClass, cell), neurons.label(Key::Class, cell));
            (labels.0 != "optic" && labels.1 != "visual").then_some(labels)
        };
        let id = |cell: u32| neurons.ids()[cell as usize];
        cells.sort_by_cached_key(|&cell| (class(cell), Reverse(degree[cell as usize]), id(cell)));
        let mut ranked = Vec::with_capacity(cells.len());
        for members in cells.chunk_by(|&a, &b| class(a) == class(b)) {
            let (optic, size) = (class(members[0]).is_none(), members.len() as u64);
            let place = |(&cell, rank): (&u32, u64)| (optic, (rank << 32) / size, id(cell), cell);
            ranked.extend(members.iter().zip(0..).map(place));
        }
        ranked.sort_unstable();
        cells = ranked[..count].iter().map(|entry| entry.3).collect();
    }
    neurons.sort(&mut cells);

    let mut place = vec![None; neurons.len()];
    cells.iter().zip(0u32..).for_each(|(&cell, at)| place[cell as usize] = Some(at));
    let mut graph = Graph { offsets: vec![0], targets: Vec::new(), synapses: Vec::new() };
    let mut row = Vec::new();
    for &cell in &cells {
        let kept = |edge: usize| Some((place[whole.targets[edge] as usize]?, whole.synapses[edge]));
        row.extend(whole.row(cell as usize).filter_map(kept));
        row.sort_unstable_by_key(|edge| edge.0);
        for (target, synapses) in row.drain(..) {
            graph.targets.push(target);
            graph.synapses.push(synapses);
        }
        graph.offsets.push(graph.targets.len() as u32);
    }
    Connectome { neurons: neurons.subset(&cells), graph }
}
