//! Format 1, which release 0.1.0 wrote. This module only upgrades its manifests.
//!
//! There is one simulator. Wherever format 1 behaved otherwise than a new run does by default, the
//! upgrade says so in an explicit setting. The stored file never changes, and its hashes stay those
//! of its own JSON. `tests/stored/format-1/` guards every line here.
//!
//! The types below are frozen. Each has the fields that the upgrade reads or replaces, and carries
//! the rest, which the current types read as they are.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

type Fields = Map<String, Value>;

#[derive(Deserialize)]
struct Manifest {
    experiment: Experiment,
    calibration: Option<Fields>,
    #[serde(flatten)]
    rest: Fields,
}

#[derive(Deserialize)]
struct Experiment {
    wiring: Wiring,
    situations: BTreeMap<String, Situation>,
    activations: Vec<Fields>,
    cartpole: Fields,
    #[serde(flatten)]
    rest: Fields,
}

#[derive(Deserialize)]
struct Wiring {
    inputs: BTreeMap<String, Input>,
    readouts: BTreeMap<String, Fields>,
    #[serde(flatten)]
    rest: Fields,
}

#[derive(Deserialize)]
struct Input {
    readout: String,
    gain: f64,
    #[serde(flatten)]
    rest: Fields,
}

#[derive(Deserialize)]
struct Situation {
    /// Every situation listed the parameters that it could change, with null for no change.
    cartpole: Fields,
    #[serde(flatten)]
    rest: Fields,
}

/// A format-1 manifest as the current types read it.
pub fn upgrade(stored: &Value) -> serde_json::Result<Value> {
    let Manifest { experiment, calibration, rest } = Manifest::deserialize(stored)?;
    // Every heard spike counted alike, and only an input's own read-out was measured.
    let calibration =
        calibration.map(|found| with(found, json!({ "weights": {}, "reach_hz": {} })));
    Ok(with(rest, json!({ "experiment": experiment.upgrade(), "calibration": calibration })))
}

impl Experiment {
    fn upgrade(self) -> Value {
        let situations: Fields =
            self.situations.into_iter().map(|(name, own)| (name, own.upgrade())).collect();
        let activations: Vec<Value> = self
            .activations
            .into_iter()
            .map(|row| with(row, json!({ "mode": "format_1" })))
            .collect();
        let added = json!({
            "defaults": "fly",
            "legacy": ["repeated_spikes", "unchecked_values", "fixed_scene", "any_actuator", "lenient_tests", "ignored_exit"],
            "animal": { "number": 0, "variation": 0.3 },
            "activations": activations,
            // Upright in the last step was a success.
            "cartpole": with(self.cartpole, json!({ "hold_s": 0.0 })),
            "motor": { "program": "gait", "steps": 1 },
            "wiring": self.wiring.upgrade(),
            "situations": situations,
        });
        with(self.rest, added)
    }
}

impl Wiring {
    fn upgrade(self) -> Value {
        // A read-out was heard only if an input in use named it.
        let readouts = self.readouts.into_iter().map(|(name, mut readout)| {
            // It listed every command of the gait, also those that it had no weight on.
            readout.retain(|key, value| *value != 0.0 || key == "smoothing_s");
            let heard =
                self.inputs.values().any(|input| input.gain != 0.0 && input.readout == name);
            (name, with(readout, json!({ "gain": f64::from(heard) })))
        });
        let readouts: Fields = readouts.collect();
        let inputs = self.inputs.into_iter().map(|(name, Input { readout, gain, rest })| {
            (name, with(rest, json!({ "readout": readout, "gain": gain })))
        });
        // An audit's rewired controls are calibrated when they are replayed, so the method matters.
        with(
            self.rest,
            json!({ "calibration": "pairwise", "inputs": inputs.collect::<Fields>(), "readouts": readouts }),
        )
    }
}

impl Situation {
    fn upgrade(mut self) -> Value {
        self.cartpole.retain(|_, value| !value.is_null());
        match self.cartpole.is_empty() {
            true => self.rest.into(),
            false => with(self.rest, json!({ "cartpole": self.cartpole })),
        }
    }
}

fn with(mut fields: Fields, added: Value) -> Value {
    fields.extend(
        added.as_object().into_iter().flatten().map(|(key, value)| (key.clone(), value.clone())),
    );
    fields.into()
}
