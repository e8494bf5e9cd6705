//! Cutting a whole brain down to the neurons that will be simulated.

use std::cmp::Reverse;

use organism_kernel::Graph;

use crate::network::Connectome;
use crate::neurons::{Key, Neurons};

/// The connectome of `count` neurons, or of all.
pub fn choose(neurons: Neurons, whole: Graph, count: Option<usize>) -> Connectome {
    let Some(count) = count.filter(|&count| count < neurons.len()) else {
        return Connectome { neurons, graph: whole };
    };
    let mut cells = ranked(&neurons, &whole);
    cells.truncate(count);
    cells.sort_unstable();

    let mut place = vec![None; neurons.len()];
    cells.iter().zip(0u32..).for_each(|(&cell, at)| place[cell as usize] = Some(at));
    let mut graph = Graph { offsets: vec![0], targets: Vec::new(), synapses: Vec::new() };
    for &cell in &cells {
        for edge in whole.row(cell as usize) {
            if let Some(target) = place[whole.targets[edge] as usize] {
                graph.targets.push(target);
                graph.synapses.push(whole.synapses[edge]);
            }
        }
        graph.offsets.push(graph.targets.len() as u32);
    }
    Connectome { neurons: neurons.subset(&cells), graph }
}

/// The central brain and its senses come first, since ranking by degree alone would lose nearly
/// all Kenyon cells. The optic lobes fill any room that is left, best connected first. If the
/// central brain does not fit, its unclassed cells give up their worst connected tenth, and from
/// there on every class loses the same share.
fn ranked(neurons: &Neurons, graph: &Graph) -> Vec<u32> {
    let mut degree: Vec<usize> = (0..neurons.len()).map(|cell| graph.row(cell).len()).collect();
    graph.targets.iter().for_each(|&target| degree[target as usize] += 1);
    let candidate = |cell: u32| {
        let optic = neurons.label(Key::SuperClass, cell) == "optic"
            || neurons.label(Key::Class, cell) == "visual";
        let class =
            (!optic).then(|| [Key::SuperClass, Key::Class].map(|key| neurons.code(key, cell)));
        Candidate { class, degree: Reverse(degree[cell as usize]), cell }
    };
    let mut candidates: Vec<_> = (0..neurons.len() as u32).map(candidate).collect();
    candidates.sort_unstable();
    let mut ranked = Vec::with_capacity(candidates.len());
    for class in candidates.chunk_by(|a, b| a.class == b.class) {
        let labels = [Key::SuperClass, Key::Class].map(|key| neurons.label(key, class[0].cell));
        let size = class.len() as u64 * if labels == ["central", ""] { 9 } else { 10 };
        ranked.extend(class.iter().zip(0u64..).map(|(candidate, rank)| Ranked {
            optic: candidate.class.is_none(),
            share_of_class: (rank << 32) / size,
            cell: candidate.cell,
        }));
    }
    ranked.sort_unstable();
    ranked.into_iter().map(|ranked| ranked.cell).collect()
}

/// It sorts by class, with the best connected first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// The codes of its super-class and class. The optic lobes count as one class, `None`.
    class: Option<[u32; 2]>,
    degree: Reverse<usize>,
    cell: u32,
}

/// It sorts with the cells to keep first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Ranked {
    optic: bool,
    /// How much of its class is better connected.
    share_of_class: u64,
    cell: u32,
}
