//! The constant half of the connectome controller: the wiring table, resolved and calibrated.

use std::sync::Arc;

use organism_base::{Context, Result, bail, ensure};
use organism_connectome::{Connectome, PortCells};
use organism_core::{Blueprint, Brain, Command, Legacy, Readout, Signals, WiringTable};
use organism_kernel::{Arithmetic, Number, Wiring, with_number};

use crate::calibration::result::Calibration;
use crate::calibration::{calibrate, choosing, is_differential};
use crate::controller::interface::Controller;
use crate::integers;
use crate::intervention::Scope;
use crate::ports::{Ports, explain};
use crate::trace::Trace;

/// All that brains are made from. They share one copy of the wiring.
pub struct Circuit {
    /// The network.
    pub connectome: Arc<Connectome>,
    /// How the ports were fitted to it.
    pub calibration: Calibration,
    /// The settings, and the cells that they select.
    pub blueprint: Blueprint,
    /// What inputs can name.
    pub signals: Signals,
    /// What read-outs can ask of the motor program.
    pub commands: Vec<Command>,
    /// The cells that inputs drive and read-outs hear.
    pub ports: PortCells,
    fresh: Box<dyn Controller>,
}

impl Circuit {
    /// Fills in the cells of a `blueprint` that has only settings. It calibrates afresh, unless a
    /// `calibration` is given.
    pub fn new(
        arithmetic: Arithmetic,
        blueprint: Blueprint,
        connectome: Arc<Connectome>,
        calibration: Option<Calibration>,
    ) -> Result<Self> {
        let circuit =
            with_number!(arithmetic, N => Self::of::<N>(blueprint, connectome, calibration))?;
        if arithmetic == Arithmetic::Fixed
            && !circuit.blueprint.legacy.contains(&Legacy::UncheckedValues)
        {
            integers::check(&circuit.blueprint, &circuit.connectome.graph)?;
        }
        Ok(circuit)
    }

    fn of<N: Number>(
        mut blueprint: Blueprint,
        connectome: Arc<Connectome>,
        calibration: Option<Calibration>,
    ) -> Result<Self> {
        let (neurons, table) = (&connectome.neurons, &blueprint.table);
        let (signals, commands) = (Signals::of(&blueprint.columns), Self::check(&blueprint)?);
        let ports = Ports::find(table, &signals, neurons)?;
        let cells = ports.cells();
        let from =
            neurons.select_among(&blueprint.learning.from, &cells).context("plasticity.from")?;
        let to = neurons.select_among(&blueprint.learning.to, &cells).context("plasticity.to")?;
        let wiring = Arc::new(Wiring::<N>::new(&connectome.graph, &blueprint.model, [&from, &to])?);
        blueprint.plastic = [from, to];

        let calibration = match calibration {
            Some(given) => given,
            None => calibrate(table, &ports, &commands, neurons, &wiring)?,
        };
        for (name, groups) in &ports.inputs {
            let drives = calibration.drives(name, &table.inputs[name], groups)?;
            blueprint.drives.insert(name.clone(), drives);
        }
        for (name, groups) in &ports.readouts {
            let channels = calibration.channels(name, &table.readouts[name], groups, neurons)?;
            blueprint.channels.insert(name.clone(), channels);
        }
        let fresh = Box::new(Brain::new(wiring, &blueprint).map_err(explain).context("wiring")?);
        Ok(Self { connectome, calibration, blueprint, signals, commands, ports: cells, fresh })
    }

    /// Fails unless the settings fit the body, which takes no network to tell. Gives the commands.
    pub fn check(blueprint: &Blueprint) -> Result<Vec<Command>> {
        let Blueprint { table, columns, motor, .. } = blueprint;
        ensure!(
            columns.action.is_empty()
                || table.live_inputs().count() + table.live_readouts().count() > 0,
            "no input or read-out joins the connectome to this body; add some to [wiring], or give --controller"
        );
        let commands = organism_core::commands(blueprint).map_err(explain).with_context(|| {
            format!(
                "motor.program `{}` cannot drive this body (the gait takes its actuators from \
                 body.legs; or give --controller)",
                motor.program
            )
        })?;
        if let Some(clash) =
            commands.iter().find(|command| Readout::SETTINGS.contains(&command.name.as_str()))
        {
            bail!(
                "the command `{}` has the name of a read-out's setting; rename that actuator",
                clash.name
            );
        }
        let signals = Signals::of(columns);
        for (name, input) in table.live_inputs() {
            signals
                .find_all(&input.sense)
                .map_err(explain)
                .with_context(|| format!("wiring.inputs.{name}"))?;
        }
        for (name, readout) in table.live_readouts() {
            for command in readout.commands.keys() {
                Command::find(&commands, command)
                    .map_err(explain)
                    .with_context(|| format!("wiring.readouts.{name}"))?;
            }
        }
        Ok(commands)
    }

    /// Its wiring table, with the read-outs' cells chosen by a rule for a network of the same neurons.
    pub fn readouts_chosen_for(&self, network: &Connectome) -> Result<WiringTable> {
        let table = &self.blueprint.table;
        choosing::choose(&self.blueprint, network, |name| {
            is_differential(&table.readouts[name], &self.commands, table.calibration)
        })
    }

    /// What names refer to in this brain.
    pub fn scope(&self) -> Scope<'_> {
        Scope { connectome: &self.connectome, ports: &self.ports, signals: Some(&self.signals) }
    }

    /// The source and target of each connection that learns, in the order of a brain's gains.
    pub fn plastic_connections(&self) -> Vec<[u32; 2]> {
        let ([from, to], graph) = (&self.blueprint.plastic, &self.connectome.graph);
        let of_cell = |&pre: &u32| {
            let targets = graph.targets[graph.row(pre as usize)].iter();
            targets.filter(|post| to.binary_search(post).is_ok()).map(move |&post| [pre, post])
        };
        from.iter().flat_map(of_cell).collect()
    }

    /// A brain that has lived through nothing.
    pub fn brain(&self) -> Result<Box<dyn Controller>> {
        self.fresh.copy()
    }

    /// For each read-out and each of its channels: the smoothed, weighted sum of its cells' rates
    /// at each row of a trace.
    pub fn rates_hz(&self, trace: &Trace) -> Vec<(&str, Vec<Vec<f64>>)> {
        let (mut readouts, mut places) = (Vec::new(), 0..);
        for (name, channels) in &self.blueprint.channels {
            let rates = channels.iter().zip(&mut places).map(|(channel, place)| {
                trace.of_brain(|step| step.levels[place] * channel.full_hz)
            });
            readouts.push((name.as_str(), rates.collect()));
        }
        readouts
    }
}
