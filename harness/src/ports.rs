//! The ports: the cells that inputs drive and read-outs hear.

use std::collections::BTreeMap;

use organism_base::{Context, Error, Result, ensure, suggest};
use organism_connectome::{Key, Neurons, PortCells};
use organism_core::{BlueprintError, Input, Readout, Signals, WiringTable};

/// Some cells for each number of a signal, or for each channel of a read-out.
pub type Groups = Vec<Vec<u32>>;

/// The wiring table's rows that are in use, by name, with their cells.
#[derive(Default)]
pub struct Ports {
    pub inputs: BTreeMap<String, Groups>,
    pub readouts: BTreeMap<String, Groups>,
    /// Inputs with a gain of 0 whose read-out has no other. They drive nothing in a block, but still
    /// give it its scale, so that removing a sense does not make a read-out louder.
    pub removed_inputs: BTreeMap<String, Groups>,
}

impl Ports {
    pub fn find(table: &WiringTable, signals: &Signals, neurons: &Neurons) -> Result<Self> {
        let mut ports = Self::default();
        for (name, input) in table.live_inputs() {
            let cells =
                driven(input, signals, neurons).with_context(|| format!("wiring.inputs.{name}"))?;
            ports.inputs.insert(name.clone(), cells);
        }
        for (name, readout) in table.live_readouts() {
            let named_by =
                || table.inputs.iter().filter(|(_, input)| input.readout.as_ref() == Some(name));
            let pathway_removed =
                named_by().next().is_some() && named_by().all(|(_, input)| input.gain == 0.0);
            for (name, input) in named_by().filter(|_| pathway_removed) {
                ports
                    .removed_inputs
                    .extend(driven(input, signals, neurons).map(|cells| (name.clone(), cells)));
            }
            match heard(readout, neurons) {
                // Removing a pathway's inputs is enough to run on a network that lacks its cells.
                Err(_) if pathway_removed => {}
                cells => {
                    let cells = cells.with_context(|| format!("wiring.readouts.{name}"))?;
                    ports.readouts.insert(name.clone(), cells);
                }
            }
        }
        Ok(ports)
    }

    pub fn cells(&self) -> PortCells {
        let [inputs, readouts] =
            [&self.inputs, &self.readouts].map(|rows| rows.values().flatten().flatten().copied());
        PortCells::new(inputs, readouts)
    }
}

/// The ports of a brain that has no world: the cells of those of the table's rows that the network has.
pub fn ports_alone(table: &WiringTable, neurons: &Neurons) -> PortCells {
    let found = |selectors: &[String]| neurons.select(selectors).unwrap_or_default();
    PortCells::new(
        table.live_inputs().flat_map(|(_, input)| found(&input.cells)),
        table.live_readouts().flat_map(|(_, readout)| found(&readout.cells)),
    )
}

fn driven(input: &Input, signals: &Signals, neurons: &Neurons) -> Result<Groups> {
    let width = signals.find_all(&input.sense).map_err(explain)?.len();
    let cells = neurons.select(&input.cells)?;
    if width == 2 && input.paired {
        return by_side(&cells, neurons).context(
            "its two values count as left and right, so its cells must include some on each side; \
             for two unrelated values, give paired = false",
        );
    }
    ensure!(
        cells.len() >= width,
        "its signal has {width} values, and it has only {} cells",
        cells.len()
    );
    Ok((0..width).map(|first| cells[first..].iter().copied().step_by(width).collect()).collect())
}

fn heard(readout: &Readout, neurons: &Neurons) -> Result<Groups> {
    let cells = neurons.select(&readout.cells)?;
    Ok(by_side(&cells, neurons).filter(|_| readout.paired).unwrap_or(vec![cells]))
}

/// The left cells and the right ones, if there are some of each.
fn by_side(cells: &[u32], neurons: &Neurons) -> Option<Groups> {
    let on = |side| {
        cells.iter().copied().filter(|&cell| neurons.label(Key::Side, cell) == side).collect()
    };
    let sides: Groups = vec![on("left"), on("right")];
    sides.iter().all(|side| !side.is_empty()).then_some(sides)
}

/// The core's error, with the names that could have been meant.
pub fn explain(error: BlueprintError) -> Error {
    match &error {
        BlueprintError::Unknown { name, known, .. } => {
            Error::invalid(format!("{error}{}", suggest(name, known)))
        }
        BlueprintError::Unfit(_) => Error::invalid(error),
    }
}
