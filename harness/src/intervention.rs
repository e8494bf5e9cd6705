//! From the names in an intervention to the cells, connections and signals that they mean.

use organism_base::{Context, Result, bail, ensure};
use organism_connectome::{Connectome, PortCells};
use organism_core::{Signals, Target};
use organism_kernel::Stream;
use organism_kernel::settings::one_or_more;
use serde::{Deserialize, Serialize};

use crate::ports::explain;

/// A part of the brain that can be cut.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Organ {
    /// Selectors of the cells that are silenced.
    #[serde(deserialize_with = "one_or_more")]
    pub cells: Vec<String>,
    /// Selectors of the sources of the connections that are cut.
    #[serde(deserialize_with = "one_or_more")]
    pub from: Vec<String>,
    /// Selectors of their targets.
    #[serde(deserialize_with = "one_or_more")]
    pub to: Vec<String>,
    /// The signals that reach no input.
    pub senses: Vec<String>,
    /// Whether the reinforcement signal is held at zero.
    pub reinforcement: bool,
    /// Whether the actuators' values are shuffled.
    pub motors: bool,
    /// Whether a direct wire takes the network's place: each read-out follows the inputs that name it.
    pub network: bool,
}

impl Organ {
    /// The cells of a selector, or the connections of `SELECTOR -> SELECTOR`.
    pub fn parse(text: &str) -> Self {
        match text.split_once("->") {
            Some((from, to)) => Self {
                from: vec![from.trim().into()],
                to: vec![to.trim().into()],
                ..Self::default()
            },
            None => Self { cells: vec![text.into()], ..Self::default() },
        }
    }
}

/// What names refer to.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The network.
    pub connectome: &'a Connectome,
    /// What `port=` means.
    pub ports: &'a PortCells,
    /// `None` for a brain alone, which has no sense to cut.
    pub signals: Option<&'a Signals>,
}

impl Scope<'_> {
    /// The cells that any of the selectors matches, in order.
    pub fn select(&self, selectors: &[String]) -> Result<Vec<u32>> {
        self.connectome.neurons.select_among(selectors, self.ports)
    }

    /// All of an organ. Connections that do not exist are an error.
    pub fn target(&self, organ: &Organ) -> Result<Target> {
        let signals = self
            .signals
            .map(|signals| signals.find_all(&organ.senses))
            .transpose()
            .map_err(explain)?;
        let connections = match (&organ.from[..], &organ.to[..]) {
            ([], []) => None,
            ([], _) | (_, []) => bail!("connections need both `from` and `to`"),
            (from, to) => {
                Some([self.select(from).context("from")?, self.select(to).context("to")?])
            }
        };
        let target = Target {
            cells: self.select(&organ.cells)?,
            connections,
            signals: signals.unwrap_or_default(),
            reinforcement: organ.reinforcement,
            motors: organ.motors,
            network: organ.network,
        };
        ensure!(
            target.connections.is_none() || self.connections(&target) > 0,
            "this network has no connection from {:.80} to {:.80}",
            organ.from.join(" or "),
            organ.to.join(" or ")
        );
        Ok(target)
    }

    /// How many connections a target names.
    pub fn connections(&self, target: &Target) -> usize {
        let (Some([from, to]), graph) = (&target.connections, &self.connectome.graph) else {
            return 0;
        };
        let reached = from.iter().flat_map(|&cell| &graph.targets[graph.row(cell as usize)]);
        reached.filter(|cell| to.binary_search(cell).is_ok()).count()
    }
}

/// The same target with a share of its cells. For one seed, a smaller share lies within a larger.
pub fn graded(target: &Target, fraction: f64, seed: u64) -> Target {
    let mut graded = target.clone();
    if fraction < 1.0 {
        Stream::new(seed, 0, "graded lesion").shuffle(&mut graded.cells);
        graded.cells.truncate((fraction * target.cells.len() as f64 + 0.5) as usize);
        graded.cells.sort_unstable();
    }
    graded
}

/// Fails unless this share of the target can be taken. A share of 0 is a control, and takes none.
pub fn check_fraction(target: &Target, fraction: f64) -> Result<()> {
    ensure!(
        fraction == 1.0 || target.is_only_cells(),
        "a fraction needs a target that is only cells"
    );
    let cells = target.cells.len();
    ensure!(
        [0.0, 1.0].contains(&fraction) || fraction * cells as f64 >= 0.5,
        "a fraction of {fraction} is none of its cells, of which it has {cells}"
    );
    Ok(())
}
