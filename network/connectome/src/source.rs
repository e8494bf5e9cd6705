//! Getting the connectome that a user asked for, through the cache of parsed networks.

use std::io::Write;
use std::path::{Path, PathBuf};

use organism_base::{Context, Result, Watcher, ensure, files};
use organism_kernel::{Fingerprint, Graph, encode};
use serde::{Deserialize, Serialize};

use crate::choose::choose;
use crate::network::Connectome;
use crate::neurons::{Key, Neurons};
use crate::settings::ConnectomeSettings;
use crate::surrogate;
use crate::tables::download::{fetch_flywire, is_known_edition};
use crate::tables::edges::read_network;
use crate::tables::folder::TableSet;
use crate::tables::header::MAX_NEURONS;

/// Goes up whenever the same tables would give another network.
const READER_VERSION: u32 = 2;
/// The default of `connectome.inhibitory`.
const ALLN_RULE: &str = "class=ALLN";

/// Where a network came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Origin {
    /// Generated.
    Surrogate,
    /// Read.
    Tables {
        /// The edge list first.
        files: Vec<Table>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub name: String,
    pub sha256: Fingerprint,
    /// Whether this is a file of FlyWire v783 as Codex is known to have served it.
    pub known_edition: bool,
}

impl std::fmt::Display for Origin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self::Tables { files } = self else {
            return write!(formatter, "surrogate (generated, not FlyWire's wiring)");
        };
        let other: Vec<_> =
            files.iter().filter(|f| !f.known_edition).map(|f| f.name.as_str()).collect();
        match other.len() {
            count if count == files.len() => write!(formatter, "own tables ({})", other.join(", ")),
            0 => write!(formatter, "FlyWire v783"),
            _ => {
                write!(formatter, "FlyWire v783 tables (not a known edition: {})", other.join(", "))
            }
        }
    }
}

/// A network, and where it came from.
pub struct Loaded {
    pub connectome: Connectome,
    pub origin: Origin,
    /// If the cache has already computed it.
    hash: Option<Fingerprint>,
}

impl Loaded {
    /// Another network, made from this one.
    pub fn with(self, connectome: Connectome) -> Self {
        Self { connectome, hash: None, ..self }
    }

    /// The hash of the packed network.
    pub fn fingerprint(&self) -> Fingerprint {
        self.hash.unwrap_or_else(|| Fingerprint::of(self.connectome.pack()))
    }
}

impl ConnectomeSettings {
    /// Builds the network. `synapse_mv` turns a table's weights in millivolts into synapses.
    pub fn load(&self, synapse_mv: f64, watcher: &dyn Watcher) -> Result<Loaded> {
        let loaded = self.load_unaltered(synapse_mv, watcher)?;
        Ok(match loaded.connectome.rewired(self.rewire, self.seed) {
            Some(connectome) => loaded.with(connectome),
            None => loaded,
        })
    }

    fn load_unaltered(&self, synapse_mv: f64, watcher: &dyn Watcher) -> Result<Loaded> {
        let limit = self.neurons.limit();
        ensure!(
            limit.is_none_or(|count| (1..=MAX_NEURONS).contains(&count)),
            "the number of neurons must be 1 to {MAX_NEURONS}, or all"
        );
        let path = match self.source.as_str() {
            "surrogate" => {
                let (neurons, mut graph) = surrogate::generate(limit, self.seed)?;
                for cell in self.ruled_inhibitory(&neurons)? {
                    let row = graph.row(cell as usize);
                    graph.synapses[row].iter_mut().for_each(|synapses| *synapses = -synapses.abs());
                }
                return Ok(Loaded {
                    connectome: choose(neurons, graph, limit),
                    origin: Origin::Surrogate,
                    hash: None,
                });
            }
            "flywire" => fetch_flywire(watcher)?,
            path => PathBuf::from(path),
        };
        let set = TableSet::find(&path)?;
        let files = set.files().map(|path| describe(path)).collect::<Result<Vec<_>>>()?;
        let hashes: Vec<_> = files.iter().map(|file| file.sha256).collect();
        let settings = (limit, self.min_synapses, self.signs, &self.inhibitory, synapse_mv);
        let key = Fingerprint::of(encode(&(READER_VERSION, hashes, settings)));
        let (connectome, hash) = cached(key, || {
            let ruled = |neurons: &Neurons| self.ruled_inhibitory(neurons);
            let (neurons, edges) = read_network(&set, synapse_mv, self.signs, ruled)?;
            let keep =
                |synapses: f32| synapses != 0.0 && f64::from(synapses.abs()) >= self.min_synapses;
            let graph = Graph::from_edges(neurons.len(), &edges, keep);
            drop(edges);
            Ok(choose(neurons, graph, limit))
        })?;
        Ok(Loaded { connectome, origin: Origin::Tables { files }, hash })
    }

    /// The cells that `inhibitory` names.
    fn ruled_inhibitory(&self, neurons: &Neurons) -> Result<Vec<u32>> {
        // The default rule is not the user's wish, so a network with no classes may go without it.
        let has_classes = neurons.names(Key::Class) != [""];
        let rules: Vec<_> =
            self.inhibitory.iter().filter(|rule| has_classes || *rule != ALLN_RULE).collect();
        let cure = "connectome.inhibitory (to drop the rule, --set 'connectome.inhibitory=[]')";
        neurons.select(&rules).context(cure)
    }
}

fn describe(path: &Path) -> Result<Table> {
    let sha256 = files::fingerprint(path)?;
    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(Table { name, sha256, known_edition: is_known_edition(sha256) })
}

/// An entry is a packed network behind its hash. The cache only saves time, so an entry that is
/// damaged is made again, and one that cannot be written is done without.
fn cached(
    key: Fingerprint,
    build: impl FnOnce() -> Result<Connectome>,
) -> Result<(Connectome, Option<Fingerprint>)> {
    let Ok(folder) = files::cache_folder().map(|cache| cache.join("networks")) else {
        return Ok((build()?, None));
    };
    let path = folder.join(format!("{key:.32}.bin"));
    let entry = std::fs::read(&path).unwrap_or_default();
    if let Some((hash, packed)) = entry.split_first_chunk()
        && Fingerprint::of(packed).0 == *hash
        && let Ok(connectome) = Connectome::unpack(packed)
    {
        return Ok((connectome, Some(Fingerprint(*hash))));
    }
    let connectome = build()?;
    let packed = connectome.pack();
    let hash = Fingerprint::of(&packed);
    let store = || -> Result<()> {
        // Not synced: after a power cut the hash would show it.
        let mut file = tempfile::Builder::new().prefix(files::PARTIAL).tempfile_in(&folder)?;
        [&hash.0[..], &packed].iter().try_for_each(|part| file.write_all(part))?;
        Ok(file.persist(&path).map(drop).map_err(|failure| failure.error)?)
    };
    let _ = files::create_folder(&folder).and_then(|()| store());
    Ok((connectome, Some(hash)))
}
