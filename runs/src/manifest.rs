//! `manifest.json`: what a run is, and the start of its hash chain.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use organism_base::{Damage, Result, bail, files};
use organism_connectome::{Origin, Rewiring};
use organism_harness::Calibration;
use organism_kernel::{Fingerprint, Hasher};
use organism_scenarios::{Experiment, Mind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::format1;
use crate::platform::Platform;

/// The version of the run directory and of the arithmetic. Any change that makes a stored run
/// read or replay differently needs a new one, and a way to go on opening this one.
pub const FORMAT: u64 = 2;
pub(crate) const MANIFEST: &str = "manifest.json";
const SEAL: &str = "manifest_sha256";
const MAX_BYTES: u64 = 64 << 20;

/// What a run is, in the current model whatever its format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    /// That of its files.
    pub format: u64,
    pub created: String,
    #[serde(flatten)]
    pub platform: Platform,
    pub length: Length,
    pub controller: ControllerKind,
    /// `None`, and the counts 0, for an outside controller.
    pub connectome: Option<Origin>,
    pub neurons: u64,
    pub connections: u64,
    /// Whether any connection inhibits. Format 1 did not say.
    pub inhibits: Option<bool>,
    /// By path within `inputs/`.
    pub inputs: BTreeMap<String, Fingerprint>,
    /// Of the body's answer to fixed actions. It shows whether another machine's physics agrees.
    pub physics_sha256: Fingerprint,
    pub calibration: Option<Calibration>,
    /// The chain head of the run that the calibration was taken from, if it was not measured.
    pub calibration_from: Option<Fingerprint>,
    pub experiment: Experiment,
}

/// When a run is whole.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Length {
    Blocks(u64),
    /// Of wall time. It becomes `Blocks` when the time is up.
    Seconds(f64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ControllerKind {
    Connectome,
    /// The command is a note for people. It is never run from here.
    Process {
        command: String,
    },
    Wasm,
}

impl ControllerKind {
    pub fn of(mind: &Mind) -> Result<Self> {
        Ok(match mind {
            Mind::Connectome(..) => Self::Connectome,
            Mind::Process { command, .. } => Self::Process { command: command.clone() },
            Mind::Wasm(_) => Self::Wasm,
            Mind::Absent => bail!("a new run needs its controller"),
        })
    }
}

impl Manifest {
    /// What controlled the body, in words.
    pub fn describe_controller(&self) -> String {
        match (&self.controller, &self.connectome) {
            (ControllerKind::Process { command }, _) => format!("the process `{command}`"),
            (ControllerKind::Wasm, _) | (_, None) => "a WebAssembly module".into(),
            (ControllerKind::Connectome, Some(origin)) => {
                let null = match self.experiment.connectome.rewire {
                    Rewiring::None => "",
                    _ => ", rewired at random",
                };
                let Self {
                    neurons, connections, experiment: Experiment { arithmetic, .. }, ..
                } = self;
                let (altered, number) =
                    (self.experiment.is_altered(), self.experiment.animal.number);
                let animal = if number == 0 {
                    String::new()
                } else {
                    format!(", as animal {number} has it")
                };
                let altered =
                    if altered { ", with the experiment's own lesions or activations" } else { "" };
                format!(
                    "{origin}{null}{animal}: {neurons} neurons, {connections} connections, {arithmetic}{altered}"
                )
            }
        }
    }
}

/// The manifest as it is stored. Hashes are taken of this, and not of `Manifest`, so that a later
/// release with more settings still finds the same ones.
#[derive(Clone)]
pub struct Stored(pub Value);

impl Stored {
    pub fn read(path: &Path) -> Result<(Self, Manifest)> {
        let damaged = |what: &dyn fmt::Display| Damage::file(path, what);
        if path.metadata().map_err(|error| damaged(&error))?.len() > MAX_BYTES {
            bail!(damaged(&"it is over 64 MiB"));
        }
        let mut value: Value =
            serde_json::from_slice(&files::read(path)?).map_err(|error| damaged(&error))?;
        if let Some(format) = value["format"].as_u64().filter(|&format| format > FORMAT) {
            bail!(
                "{} is of format {format}, and this organism ({}) reads formats 1 to {FORMAT}; use a later release",
                path.display(),
                env!("CARGO_PKG_VERSION")
            );
        }
        let seal = value.as_object_mut().and_then(|fields| fields.remove(SEAL));
        if seal != Some(fingerprint(&value).to_string().into()) {
            bail!(damaged(&"it does not match its own hash, so it has been changed"));
        }
        let current =
            if value["format"] == 1 { format1::upgrade(&value) } else { Ok(value.clone()) };
        let manifest: Manifest =
            current.and_then(serde_json::from_value).map_err(|error| damaged(&error))?;
        manifest.experiment.check().map_err(|error| damaged(&error))?;
        Ok((Self(value), manifest))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut sealed = self.0.clone();
        sealed[SEAL] = fingerprint(&self.0).to_string().into();
        files::write(path, serde_json::to_string_pretty(&sealed)? + "\n")
    }

    /// Covers all that decides a block, and whether the network is the surrogate. It leaves out the
    /// run's length, and which files its inputs came from.
    pub fn chain_start(&self) -> Fingerprint {
        let Self(all) = self;
        let mut experiment = all["experiment"].clone();
        for (table, key) in [("", "run"), ("/connectome", "source"), ("/body", "model")] {
            experiment
                .pointer_mut(table)
                .and_then(Value::as_object_mut)
                .map(|table| table.remove(key));
        }
        let parts = [
            &all["format"],
            &experiment,
            &all["inputs"],
            &all["calibration"],
            &all["controller"]["kind"],
            &all["connectome"]["kind"],
        ];
        fingerprint(&parts.into_iter().cloned().collect())
    }
}

/// Of a value's meaning: no order of keys or way of writing a number changes it.
fn fingerprint(value: &Value) -> Fingerprint {
    fn add(hasher: &mut Hasher, value: &Value) {
        match value {
            Value::Object(fields) => {
                hasher.framed(format!("object {}", fields.len()));
                for (key, field) in fields.iter().collect::<BTreeMap<_, _>>() {
                    hasher.framed(key);
                    add(hasher, field);
                }
            }
            Value::Array(items) => {
                hasher.framed(format!("array {}", items.len()));
                items.iter().for_each(|item| add(hasher, item));
            }
            Value::Number(number) => {
                hasher.framed(match number.as_f64().filter(|_| number.is_f64()) {
                    Some(real) => format!("number {real}"),
                    None => format!("number {number}"),
                })
            }
            Value::String(text) => hasher.framed(format!("string {text}")),
            Value::Bool(_) | Value::Null => hasher.framed(value.to_string()),
        }
    }
    let mut hasher = Hasher::default();
    add(&mut hasher, value);
    hasher.finish()
}
