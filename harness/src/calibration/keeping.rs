//! Keeping a calibration for an altered experiment, so that measuring anew does not hide the change.

use organism_base::{Result, ensure};
use organism_core::{CalibrationMethod, WiringTable};

use super::result::Calibration;

impl Calibration {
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
