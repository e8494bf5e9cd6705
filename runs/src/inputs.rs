//! `inputs/`: the network, the body's files and a controller's module, each under its hash.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use organism_base::{Damage, Result, bail, ensure, files};
use organism_connectome::Connectome;
use organism_harness::ModelFiles;
use organism_kernel::Fingerprint;
use organism_scenarios::{Mind, Rig};

use crate::manifest::{ControllerKind, MANIFEST, Manifest};

const NETWORK: &str = "network.bin";
const MODULE: &str = "controller.wasm";
const BODY: &str = "body/";

/// Writes a rig's inputs into a run, and gives their hashes by path within `inputs/`.
pub fn store(run: &Path, rig: &Rig) -> Result<BTreeMap<String, Fingerprint>> {
    let mut hashes = BTreeMap::new();
    let mut store = |name: String, bytes: &[u8]| {
        let path = run.join("inputs").join(&name);
        hashes.insert(name, Fingerprint::of(bytes));
        files::create_folder(files::folder_of(&path)).and_then(|()| files::write(&path, bytes))
    };
    match &rig.mind {
        Mind::Connectome(connectome, _) => store(NETWORK.into(), &connectome.pack())?,
        Mind::Wasm(module) => store(MODULE.into(), module)?,
        Mind::Process { .. } | Mind::Absent => {}
    }
    for (name, bytes) in &rig.files.0 {
        store(format!("{BODY}{name}"), bytes)?;
    }
    Ok(hashes)
}

/// The inputs by path within `inputs/`, each checked against its hash.
pub fn read<'a>(run: &Path, manifest: &'a Manifest) -> Result<BTreeMap<&'a str, Vec<u8>>> {
    let mut inputs = BTreeMap::new();
    for (name, hash) in &manifest.inputs {
        let plain = name.strip_prefix(BODY).unwrap_or(name);
        let outside = plain.contains(['/', '\\', '\0']) || plain.starts_with('.');
        ensure!(
            !outside,
            Damage::file(
                &run.join(MANIFEST),
                format!("its input `{name}` reaches outside the run")
            )
        );
        inputs.insert(name.as_str(), read_hashed(&run.join("inputs").join(name), *hash)?);
    }
    Ok(inputs)
}

/// A stored file as it was written, even if git has changed the ends of its lines.
pub fn read_hashed(path: &Path, hash: Fingerprint) -> Result<Vec<u8>, Damage> {
    let bytes = std::fs::read(path).map_err(|error| Damage::file(path, error))?;
    if Fingerprint::of(&bytes) == hash {
        return Ok(bytes);
    }
    let as_written =
        files::with_either_line_end(&bytes).into_iter().find(|text| Fingerprint::of(text) == hash);
    as_written.ok_or_else(|| Damage::file(path, "its hash is not the manifest's"))
}

/// Takes the body's files from among the inputs.
pub fn body(inputs: &mut BTreeMap<&str, Vec<u8>>) -> ModelFiles {
    let own = inputs.iter_mut().filter_map(|(name, bytes)| {
        Some((name.strip_prefix(BODY)?.to_owned(), std::mem::take(bytes)))
    });
    ModelFiles(own.collect())
}

/// The inverse of `store`. A process controller is used only if the caller brings it.
pub fn load(run: &Path, manifest: &Manifest, process: Option<Mind>) -> Result<(ModelFiles, Mind)> {
    let bad_manifest = |what: String| Damage::file(&run.join(MANIFEST), what);
    let mut inputs = read(run, manifest)?;
    let mut take =
        |name| inputs.remove(name).ok_or_else(|| bad_manifest(format!("it lists no {name}")));
    let mind = match (&manifest.controller, process) {
        (ControllerKind::Process { .. }, process) => process.unwrap_or(Mind::Absent),
        (_, Some(_)) => bail!("this run holds its own controller; leave out --controller"),
        (ControllerKind::Wasm, None) => Mind::Wasm(take(MODULE)?.into()),
        (ControllerKind::Connectome, None) => {
            let connectome = Connectome::unpack(&take(NETWORK)?)
                .map_err(|error| Damage::file(&run.join("inputs").join(NETWORK), error))?;
            let counts = [connectome.neurons.len(), connectome.graph.connections()]
                .map(|count| count as u64);
            ensure!(
                counts == [manifest.neurons, manifest.connections],
                bad_manifest("its counts are not those of the network".into())
            );
            Mind::Connectome(Arc::new(connectome), manifest.calibration.clone())
        }
    };
    Ok((body(&mut inputs), mind))
}
