//! Following the drive that spikes deliver, from some sources to some targets.
//!
//! A connection's drive is its source's rate times its weight. Its share of a cell's input is that
//! over all the excitation that the cell gets, or all the inhibition if that is more. What flows
//! along a path is the product of its shares. So a busy cell counts for nothing unless the sources
//! drive it and it reaches the targets.

use std::collections::{BTreeMap, BTreeSet};

use organism_base::{Result, Watcher};
use organism_connectome::{Key, Neurons};
use organism_harness::{Effect, Timing};
use serde::Serialize;

use crate::audit::request::circuit;
use crate::audit::{Bench, Design};
use crate::replay::Replay;

/// The names of the two ends, among the types.
pub const SOURCES: &str = "(from)";
/// See [`SOURCES`].
pub const TARGETS: &str = "(to)";
/// Paths are followed for this many connections from each end.
const HOPS: usize = 5;

/// A cell type between the two ends.
#[derive(Clone, Debug, Serialize)]
pub struct Relay {
    /// Its name, or the id of a cell that has no type.
    #[serde(rename = "type")]
    pub cell_type: String,
    /// Its cells.
    pub selector: String,
    /// How much of the targets' input comes from the sources through it. Inhibition is negative.
    pub share: f64,
    /// How many of its cells pass some on.
    pub cells: usize,
    /// Their mean rate.
    pub rate_hz: f64,
}

/// The connections from one type, or the sources, to another, or the targets.
#[derive(Clone, Debug, Serialize)]
pub struct Link {
    /// A type, or `(from)`.
    pub from: String,
    /// A type, or `(to)`.
    pub to: String,
    /// As `audit --organ` takes them.
    pub selector: String,
    /// As a type's.
    pub share: f64,
    /// Rate times weight, summed over those that lie on a path. Inhibition is negative.
    pub drive_mv_s: f64,
}

struct Edge {
    pre: usize,
    post: usize,
    drive_mv_s: f64,
}

pub struct Flow<'a> {
    neurons: &'a Neurons,
    rates_hz: Vec<f64>,
    edges: Vec<Edge>,
    is_source: Vec<bool>,
    is_target: Vec<bool>,
}

impl<'a> Flow<'a> {
    /// From the design's intact trials.
    pub fn measure(
        replay: &Replay<'a>,
        bench: &Bench,
        design: &Design,
        ends: [&[u32]; 2],
        watcher: &dyn Watcher,
    ) -> Result<Self> {
        let (rig, circuit) = (replay.rig, circuit(replay.rig)?);
        let (neurons, graph) = (&circuit.connectome.neurons, &circuit.connectome.graph);
        let trials = bench.watch_intact(watcher, |_, counts| Ok(counts))?;
        let seconds = trials.len() as f64 * rig.experiment.seconds(design.steps);
        let rates_hz: Vec<f64> = (0..neurons.len())
            .map(|cell| trials.iter().map(|counts| f64::from(counts[cell])).sum::<f64>() / seconds)
            .collect();
        let [is_source, is_target] = ends.map(|cells| {
            Vec::from_iter((0..neurons.len() as u32).map(|cell| cells.binary_search(&cell).is_ok()))
        });

        // Weights are as learning and the experiment's lasting lesions have left them.
        let mut controller = rig.controller()?;
        controller.load(&replay.state(design.checkpoints[0].0)?)?;
        let gains: BTreeMap<[u32; 2], f64> =
            circuit.plastic_connections().into_iter().zip(controller.gains()).collect();
        let interventions = bench.plan(rig, &bench.intact_trials()[0])?.conditions.interventions;
        let factor = |ends: [u32; 2]| {
            let has = |cells: &Vec<u32>, end: usize| cells.binary_search(&ends[end]).is_ok();
            let scales = interventions
                .iter()
                .filter(|own| own.timing == Timing::default())
                .filter_map(|own| {
                    let is_meant = has(&own.target.cells, 0)
                        || own
                            .target
                            .connections
                            .iter()
                            .any(|[from, to]| has(from, 0) && has(to, 1));
                    if let Effect::Scale(scale) = own.effect {
                        is_meant.then_some(scale)
                    } else {
                        None
                    }
                });
            scales.product::<f64>() * gains.get(&ends).unwrap_or(&1.0)
        };
        // The cells of an input ignore their synapses.
        let deaf: BTreeSet<u32> = circuit
            .blueprint
            .drives
            .values()
            .flatten()
            .flat_map(|drive| &drive.cells)
            .copied()
            .collect();
        let mut edges = Vec::new();
        for pre in (0..neurons.len()).filter(|&pre| rates_hz[pre] > 0.0) {
            for (edge, post) in graph.row(pre).map(|edge| (edge, graph.targets[edge] as usize)) {
                if (rates_hz[post] > 0.0 || is_target[post])
                    && !is_source[post]
                    && !deaf.contains(&(post as u32))
                {
                    let weight_mv = f64::from(graph.synapses[edge])
                        * rig.experiment.model.synapse_mv
                        * factor([pre as u32, post as u32]);
                    edges.push(Edge { pre, post, drive_mv_s: rates_hz[pre] * weight_mv });
                }
            }
        }
        edges.retain(|edge| edge.drive_mv_s != 0.0);
        Ok(Self { neurons, rates_hz, edges, is_source, is_target })
    }

    /// For each edge, the share of the targets' input that comes from the sources through it.
    fn shares(&self) -> Vec<f64> {
        let mut inputs = vec![[0.0; 2]; self.rates_hz.len()];
        self.edges.iter().for_each(|edge| {
            inputs[edge.post][usize::from(edge.drive_mv_s < 0.0)] += edge.drive_mv_s.abs()
        });
        let input = |cell: usize| f64::max(inputs[cell][0], inputs[cell][1]);
        // No path leads on from a target.
        let share = |edge: &Edge| {
            if self.is_target[edge.pre] { 0.0 } else { edge.drive_mv_s / input(edge.post) }
        };

        let cells = || 0..self.rates_hz.len();
        let at_targets: f64 = cells().filter(|&cell| self.is_target[cell]).map(input).sum();
        let start: Vec<f64> =
            self.is_source.iter().map(|&is_source| f64::from(is_source)).collect();
        let end: Vec<f64> = cells()
            .map(|cell| {
                if self.is_target[cell] && at_targets > 0.0 {
                    input(cell) / at_targets
                } else {
                    0.0
                }
            })
            .collect();
        // How much of each cell's excitation comes from the sources, and how much it moves the targets.
        let (mut driven, mut reaching) = (start.clone(), end.clone());
        for _ in 0..HOPS {
            let (mut next_driven, mut next_reaching) = (start.clone(), end.clone());
            for edge in &self.edges {
                next_driven[edge.post] += driven[edge.pre] * share(edge).max(0.0);
                next_reaching[edge.pre] += share(edge) * reaching[edge.post];
            }
            (driven, reaching) = (next_driven, next_reaching);
        }
        self.edges.iter().map(|edge| driven[edge.pre] * share(edge) * reaching[edge.post]).collect()
    }

    /// Types and connections, each by the size of its share. `ends` are the two selectors.
    pub fn ranked(&self, ends: [&String; 2]) -> (Vec<Relay>, Vec<Link>) {
        let name = |cell: usize| match self.neurons.label(Key::Type, cell as u32) {
            _ if self.is_source[cell] => (SOURCES.to_owned(), ends[0].clone()),
            _ if self.is_target[cell] => (TARGETS.to_owned(), ends[1].clone()),
            "" => {
                (self.neurons.ids()[cell].to_string(), format!("id={}", self.neurons.ids()[cell]))
            }
            label => (label.to_owned(), format!("type={label}")),
        };
        let (mut relays, mut links) =
            (BTreeMap::<_, (f64, BTreeSet<usize>)>::new(), BTreeMap::<_, [f64; 2]>::new());
        for (edge, share) in self.edges.iter().zip(self.shares()).filter(|(_, share)| *share != 0.0)
        {
            let link = links.entry([name(edge.pre), name(edge.post)]).or_default();
            *link = [link[0] + share, link[1] + edge.drive_mv_s];
            if !self.is_source[edge.pre] && name(edge.pre) != name(edge.post) {
                let (sum, cells) = relays.entry(name(edge.pre)).or_default();
                *sum += share;
                cells.insert(edge.pre);
            }
        }
        let relay = |((cell_type, selector), (share, cells)): (_, (f64, BTreeSet<usize>))| {
            let rate_hz =
                cells.iter().map(|&cell| self.rates_hz[cell]).sum::<f64>() / cells.len() as f64;
            Relay { cell_type, selector, share, cells: cells.len(), rate_hz }
        };
        let link = |([(from, sources), (to, targets)], [share, drive_mv_s]): (
            [(String, String); 2],
            [f64; 2],
        )| {
            Link { from, to, selector: format!("{sources} -> {targets}"), share, drive_mv_s }
        };
        let (mut relays, mut links) = (
            Vec::from_iter(relays.into_iter().map(relay)),
            Vec::from_iter(links.into_iter().map(link)),
        );
        relays.sort_by(|a, b| b.share.abs().total_cmp(&a.share.abs()));
        links.sort_by(|a, b| b.share.abs().total_cmp(&a.share.abs()));
        (relays, links)
    }
}
