//! The report's table of inputs: what each drives, and what calibration found it to reach.

use organism_base::shortened;
use organism_harness::{Circuit, Input};
use serde::Serialize;

#[derive(Serialize)]
pub struct InputRow {
    sense: String,
    cells: String,
    /// The name and cells of the read-out that it is calibrated against.
    readout: Option<[String; 2]>,
    answer: String,
    /// The other read-outs that it moves.
    cross_talk: String,
}

/// Less than this is a stray spike or two.
const WORTH_TELLING_HZ: f64 = 5.0;

pub fn of(circuit: &Circuit) -> Vec<InputRow> {
    let (table, calibration) = (&circuit.blueprint.table, &circuit.calibration);
    let cells = |selectors: &[String]| shortened(&selectors.join("; "), 120);
    let row = |(name, input): (&String, &Input)| {
        let others =
            calibration.reach_hz.get(name).into_iter().flatten().filter(|(readout, rates)| {
                input.readout.as_ref() != Some(readout)
                    && rates.iter().any(|&hz| hz >= WORTH_TELLING_HZ)
            });
        let others: Vec<_> =
            others.map(|(readout, rates)| format!("{readout} {}", hertz(rates))).collect();
        InputRow {
            sense: input.sense.join(", ").replace('_', " "),
            cells: cells(&input.cells),
            readout: input
                .readout
                .as_ref()
                .map(|name| [name.clone(), cells(&table.readouts[name].cells)]),
            answer: calibration
                .inputs
                .get(name)
                .map_or(String::new(), |pathway| hertz(&pathway.response_hz)),
            cross_talk: others.join("; "),
        }
    };
    table.live_inputs().map(row).collect()
}

fn hertz(rates: &[f64]) -> String {
    rates.iter().map(|hz| format!("{hz:.0}")).collect::<Vec<_>>().join(" / ") + " Hz"
}
