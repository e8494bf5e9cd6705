//! A sweep's `inputs/`: each network, body file and module once, named by its hash.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use organism_base::{Context, Result, bail, files};
use organism_connectome::{Connectome, ConnectomeSettings, Origin};
use organism_harness::ModelFiles;
use organism_kernel::Fingerprint;
use organism_runs::{ControllerKind, read_hashed};
use organism_scenarios::{Experiment, Mind, Rig};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Inputs {
    pub controller: ControllerKind,
    module: Option<Fingerprint>,
    /// That of the unaltered experiment comes first.
    pub networks: Vec<Network>,
    /// By `body.model`, and then by name.
    bodies: BTreeMap<String, BTreeMap<String, Fingerprint>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Network {
    pub settings: ConnectomeSettings,
    pub origin: Origin,
    pub neurons: u64,
    pub inhibits: bool,
    sha256: Fingerprint,
}

/// Keeps some bytes, and gives their hash.
pub type Keep<'a> = &'a mut dyn FnMut(&[u8]) -> Result<Fingerprint>;

/// Writes one file into a sweep, unless it is there.
pub fn store(sweep: &Path, bytes: &[u8]) -> Result<Fingerprint> {
    let (folder, hash) = (sweep.join("inputs"), Fingerprint::of(bytes));
    if !folder.join(hash.to_string()).exists() {
        files::create_folder(&folder)?;
        files::write(&folder.join(hash.to_string()), bytes)?;
    }
    Ok(hash)
}

fn read(sweep: &Path, hash: Fingerprint) -> Result<Vec<u8>> {
    Ok(read_hashed(&sweep.join("inputs").join(hash.to_string()), hash)?)
}

impl Inputs {
    /// With those of the unaltered rig.
    pub fn of(rig: &Rig, keep: Keep) -> Result<Self> {
        let module = if let Mind::Wasm(module) = &rig.mind { Some(keep(module)?) } else { None };
        let mut inputs = Self {
            controller: ControllerKind::of(&rig.mind)?,
            module,
            networks: Vec::new(),
            bodies: BTreeMap::new(),
        };
        inputs.add(rig, keep)?;
        Ok(inputs)
    }

    /// Adds what a rig has that is new.
    pub fn add(&mut self, rig: &Rig, keep: Keep) -> Result<()> {
        let Experiment { body, connectome: settings, .. } = &rig.experiment;
        if !self.bodies.contains_key(&body.model) {
            let hashes = rig.files.0.iter().map(|(name, bytes)| Ok((name.clone(), keep(bytes)?)));
            self.bodies.insert(body.model.clone(), hashes.collect::<Result<_>>()?);
        }
        if let (Mind::Connectome(network, _), Some(origin), Err(_)) =
            (&rig.mind, &rig.provenance.connectome, self.network(settings))
        {
            let (neurons, inhibits) = (network.neurons.len() as u64, network.inhibits());
            self.networks.push(Network {
                settings: settings.clone(),
                origin: origin.clone(),
                neurons,
                inhibits,
                sha256: keep(&network.pack())?,
            });
        }
        Ok(())
    }

    pub fn network(&self, settings: &ConnectomeSettings) -> Result<&Network> {
        self.networks
            .iter()
            .find(|network| network.settings == *settings)
            .context("the sweep has no network with these settings")
    }

    pub fn body(&self, sweep: &Path, model: &str) -> Result<ModelFiles> {
        let hashes =
            self.bodies.get(model).with_context(|| format!("the sweep has no body {model}"))?;
        Ok(ModelFiles(
            hashes
                .iter()
                .map(|(name, &hash)| Ok((name.clone(), read(sweep, hash)?)))
                .collect::<Result<_>>()?,
        ))
    }

    /// An experiment's controller, not yet calibrated.
    pub fn mind(
        &self,
        sweep: &Path,
        experiment: &Experiment,
        process: Option<Mind>,
    ) -> Result<Mind> {
        Ok(match (&self.controller, process, self.module) {
            (ControllerKind::Process { command }, process, _) => process.with_context(|| {
                format!("this sweep's controller was `{command}`. A command named in a sweep is never executed; give it with --controller")
            })?,
            (_, Some(_), _) => bail!("this sweep holds its own controller; leave out --controller"),
            (.., Some(module)) => Mind::Wasm(read(sweep, module)?.into()),
            _ => Mind::Connectome(Arc::new(Connectome::unpack(&read(sweep, self.network(&experiment.connectome)?.sha256)?)?), None),
        })
    }

    /// Fails unless every file is as it was stored.
    pub fn check(&self, sweep: &Path) -> Result<()> {
        let networks = self.networks.iter().map(|network| &network.sha256);
        for hash in
            networks.chain(&self.module).chain(self.bodies.values().flat_map(BTreeMap::values))
        {
            read(sweep, *hash)?;
        }
        Ok(())
    }
}
