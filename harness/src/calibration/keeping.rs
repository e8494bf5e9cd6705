//! Keeping a calibration for an altered experiment, so that measuring anew does not hide the change.

use organism_base::{Result, ensure};
use organism_core::{CalibrationMethod, WiringTable};

use super::result::Calibration;

impl Calibration {
    /// The same as `kept_for`, where rates may differ too: an input's drive grows with its highest
    /// rate, and nothing makes up for that.
    pub fn kept_through(&self, theirs: &WiringTable, table: &WiringTable) -> Option<Self> {
        if theirs == table {
            return Some(self.clone());
        }
        let mut same_rates = table.clone();
        for (name, input) in &mut same_rates.inputs {
            input.max_rate_hz =
                theirs.inputs.get(name).map_or(input.max_rate_hz, |their| their.max_rate_hz);
        }
        for (name, readout) in
            same_rates.readouts.iter_mut().filter(|(_, readout)| readout.full_hz.is_some())
        {
            readout.full_hz = theirs.readouts.get(name).and_then(|their| their.full_hz);
        }
        let mut kept = self.kept_for(theirs, &same_rates).ok()?;
        for (name, pathway) in &mut kept.inputs {
            let factor = table.inputs[name].max_rate_hz / theirs.inputs[name].max_rate_hz;
            pathway.rates_hz.as_flattened_mut().iter_mut().for_each(|rate_hz| *rate_hz *= factor);
        }
        Some(kept)
    }

    /// What of it applies to `table`. It was made for `theirs`, and fails unless the ports are the same.
    pub fn kept_for(&self, theirs: &WiringTable, table: &WiringTable) -> Result<Self> {
        let mut calibration = self.clone();
        ensure!(
            theirs.calibration == table.calibration && table.calibration != CalibrationMethod::Off,
            "it was made with wiring.calibration {:?}, and here that is {:?}; they must be the same, and not \"off\"",
            theirs.calibration,
            table.calibration
        );

        let calibrated = || table.live_inputs().filter(|(_, input)| input.readout.is_some());
        for (name, input) in calibrated() {
            let same = theirs
                .inputs
                .get(name)
                .filter(|_| calibration.inputs.contains_key(name))
                .is_some_and(|their| {
                    (&their.cells, their.paired, &their.readout, their.max_rate_hz)
                        == (&input.cells, input.paired, &input.readout, input.max_rate_hz)
                });
            ensure!(same, "it has no wiring.inputs.{name} with the same cells, rate and read-out");
        }
        for (name, readout) in
            table.live_readouts().filter(|(name, _)| calibration.full_hz.contains_key(*name))
        {
            let their = &theirs.readouts[name];
            let same = (&their.cells, their.paired, their.full_hz)
                == (&readout.cells, readout.paired, readout.full_hz);
            ensure!(same, "its wiring.readouts.{name} has other cells or another full_hz");
        }
        calibration.inputs.retain(|name, _| calibrated().any(|(own, _)| own == name));
        ensure!(
            !calibration.inputs.is_empty(),
            "no input here names a read-out, so none of it applies"
        );
        let is_heard = |name: &String| table.live_readouts().any(|(own, _)| own == name);
        calibration.full_hz.retain(|name, _| is_heard(name));
        calibration.weights.retain(|name, _| is_heard(name));
        // This describes its own network, which need not be this one.
        calibration.reach_hz.clear();
        Ok(calibration)
    }
}
