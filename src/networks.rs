//! Loading, describing and writing a network by itself.

use std::collections::BTreeMap;
use std::path::Path;

use organism_base::{Outputs, Result, Watcher, ensure, files};
use organism_connectome::{
    Connectome, Key, Loaded, Neurons, Origin, Values, inline_id_files, write_table,
};
use organism_kernel::Fingerprint;
use organism_scenarios::Experiment;
use serde::Serialize;

/// The network that an experiment asks for. Tables are downloaded and parsed only once.
pub(crate) fn load_species(experiment: &Experiment, watcher: &dyn Watcher) -> Result<Loaded> {
    experiment.connectome.load(experiment.model.synapse_mv, watcher)
}

/// The same as the experiment's animal has it.
pub fn load_network(experiment: &Experiment, watcher: &dyn Watcher) -> Result<Loaded> {
    let species = load_species(experiment, watcher)?;
    Ok(match experiment.animal.network(&species.connectome, experiment.seed) {
        Some(own) => species.with(own),
        None => species,
    })
}

/// The neurons that any of the selectors matches. `id=@FILE` is taken from the working folder, and
/// `port=` from the experiment's wiring.
pub fn select(
    experiment: &Experiment,
    neurons: &Neurons,
    selectors: &[String],
) -> Result<Vec<u32>> {
    neurons.select_among(
        &with_ids(selectors)?,
        &organism_harness::ports_alone(&experiment.wiring, neurons),
    )
}

/// Selectors with the ids of any `id=@FILE` written out, from the working folder.
pub(crate) fn with_ids(selectors: &[String]) -> Result<Vec<String>> {
    selectors.iter().map(|selector| inline_id_files(selector, ".".as_ref())).collect()
}

/// A network in a few figures.
#[derive(Serialize)]
pub struct NetworkSummary {
    /// It depends on the tables' content, and not on their layout.
    pub network_sha256: Fingerprint,
    /// Over all connections.
    pub synapses: f64,
    /// How many connections inhibit.
    pub inhibitory_connections: usize,
    /// How many neurons each has.
    pub super_classes: BTreeMap<String, usize>,
}

impl NetworkSummary {
    /// Counts them.
    pub fn of(loaded: &Loaded) -> Self {
        let Connectome { neurons, graph } = &loaded.connectome;
        let mut counts = vec![0; neurons.names(Key::SuperClass).len()];
        (0..neurons.len() as u32)
            .for_each(|cell| counts[neurons.code(Key::SuperClass, cell) as usize] += 1);
        let classes = neurons.names(Key::SuperClass).iter().cloned().zip(counts);
        Self {
            network_sha256: loaded.fingerprint(),
            synapses: graph.synapses.iter().map(|count| f64::from(count.abs())).sum(),
            inhibitory_connections: graph.synapses.iter().filter(|&&count| count < 0.0).count(),
            super_classes: classes.filter(|(_, count)| *count > 0).collect(),
        }
    }
}

/// Writes `pre_root_id`, `post_root_id` and `weight_mv`, signed, exactly as simulated.
pub fn export_network(loaded: &Loaded, synapse_mv: f64, out: &Path) -> Result<()> {
    if let (Origin::Tables { files }, Ok(there)) = (&loaded.origin, files::fingerprint(out)) {
        let is_source = files.iter().any(|file| file.sha256 == there);
        ensure!(
            !is_source,
            "{} is one of the source tables, so it is not overwritten",
            out.display()
        );
    }
    let Connectome { neurons, graph } = &loaded.connectome;
    let (mut edges, id) = (graph.edges(), |cell: u32| neurons.ids()[cell as usize] as i64);
    write_table(&Outputs::loose(), out, &["pre_root_id", "post_root_id", "weight_mv"], |rows| {
        loop {
            let some: Vec<_> = edges.by_ref().take(1 << 16).collect();
            rows(vec![
                Values::Integers(some.iter().map(|&(pre, ..)| id(pre)).collect()),
                Values::Integers(some.iter().map(|&(_, post, _)| id(post)).collect()),
                Values::Reals(
                    some.iter().map(|&(.., synapses)| f64::from(synapses) * synapse_mv).collect(),
                ),
            ])?;
            if some.is_empty() {
                return Ok(());
            }
        }
    })
}
