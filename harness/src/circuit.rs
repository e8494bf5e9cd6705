//! The experiment's wiring table, resolved on a connectome and calibrated.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use organism_core::{Blueprint, Brain, Drive, Gait, Heading, Input, Leg, Readout};
use organism_network::connectome::{Connectome, Key, Loaded, Neurons, Request};
use organism_network::tables::Progress;
use organism_network::{Learning, Model, Number, Stream, Wiring};
use organism_scenarios::{
    Experiment, ModelSettings, PlasticitySettings, Rewiring, Selectors, Sense, Side,
};

use crate::body::{self, FIRST_SENSE, TURN_CUE, YAW_RATE};
use crate::calibration::{Calibration, Sides};
use crate::controller::Controller;
use crate::trace::Trace;
use crate::with_number;

/// The connectome that an experiment asks for.
pub fn load_connectome(experiment: &Experiment, progress: Progress) -> Result<Loaded> {
    let settings = &experiment.connectome;
    model(&experiment.model).check()?;
    let request = Request {
        source: &settings.source,
        neurons: settings.neurons.limit(),
        min_synapses: settings.min_synapses,
        inhibitory: &settings.inhibitory.0,
        synapse_mv: experiment.model.synapse_mv,
        surrogate_seed: settings.seed,
    };
    let loaded = request.load(progress)?;
    Ok(match rewired(&loaded.connectome, settings.rewire, settings.seed) {
        Some(null) => loaded.with(null),
        None => loaded,
    })
}

/// A null model of the connectome, unless `rewiring` is none.
pub fn rewired(connectome: &Connectome, rewiring: Rewiring, seed: u64) -> Option<Connectome> {
    let within = match rewiring {
        Rewiring::None => return None,
        Rewiring::Degrees => None,
        Rewiring::SuperClasses => Some(Key::SuperClass),
    };
    Some(connectome.rewired(within, Stream::new(seed, 0, "rewiring")))
}

/// A struct of the named fields of `$settings`. The crates below know nothing of each other's types.
macro_rules! copied {
    ($settings:expr => $type:ident: $($field:ident)+) => {
        $type { $($field: $settings.$field),+ }
    };
}

pub(crate) fn model(settings: &ModelSettings) -> Model {
    copied!(settings => Model: rest_mv threshold_mv membrane_ms synapse_ms refractory_ms delay_ms synapse_mv)
}

/// A sense's number in the controller: its place in the observation, or after them all.
pub(crate) fn sense_number(sense: Sense) -> u32 {
    Sense::OBSERVED.iter().take_while(|&&other| other != sense).count() as u32
}

/// All that brains are made from. They share one copy of the wiring.
pub struct Circuit {
    pub connectome: Arc<Connectome>,
    pub calibration: Calibration,
    pub blueprint: Arc<Blueprint>,
    make_brain: Box<dyn Fn() -> Box<dyn Controller> + Send + Sync>,
}

impl Circuit {
    /// Calibrates afresh, unless a run's stored `calibration` is given.
    pub fn new(
        experiment: &Experiment,
        connectome: Arc<Connectome>,
        body: &body::Model,
        calibration: Option<Calibration>,
    ) -> Result<Self> {
        with_number!(experiment.arithmetic, N => Self::of::<N>(experiment, connectome, body, calibration))
    }

    fn of<N: Number>(
        experiment: &Experiment,
        connectome: Arc<Connectome>,
        body: &body::Model,
        calibration: Option<Calibration>,
    ) -> Result<Self> {
        let (neurons, table) = (&connectome.neurons, &experiment.wiring);
        let legs = legs(experiment, body)?;
        let PlasticitySettings { from, to, .. } = &experiment.plasticity;
        let plastic = [
            neurons.select(&from.0).context("plasticity.from")?,
            neurons.select(&to.0).context("plasticity.to")?,
        ];
        let wiring = Arc::new(Wiring::<N>::new(
            &connectome.graph,
            &model(&experiment.model),
            [&plastic[0], &plastic[1]],
        )?);

        let sides = |kind: &str, name: &String, cells| {
            both_sides(neurons, cells).with_context(|| format!("wiring.{kind}.{name}"))
        };
        let inputs = table
            .live_inputs()
            .map(|(name, row)| sides("inputs", name, &row.cells))
            .collect::<Result<Vec<_>>>()?;
        let readouts = table
            .live_readouts()
            .map(|(name, row)| sides("readouts", name, &row.cells))
            .collect::<Result<Vec<_>>>()?;
        let calibration = match calibration {
            Some(stored) => stored,
            None => Calibration::measure(table, &wiring, &inputs, &readouts)?,
        };

        let missing = |name| format!("the calibration has no entry for {name}");
        let inputs = table.live_inputs().zip(inputs).map(|((name, row), [left, right])| {
            let found = calibration.inputs.get(name).with_context(|| missing(name))?;
            let [left, right] = if found.crossed { [right, left] } else { [left, right] };
            let drive = |cells, side: usize| Drive { cells, rates_hz: found.rates_hz[side] };
            let drives = [drive(left, 0), drive(right, 1)];
            Ok(Input { name: name.clone(), sense: sense_number(row.sense), gain: row.gain, drives })
        });
        let readouts = table.live_readouts().zip(readouts).map(|((name, row), cells)| {
            let full_hz = *calibration.full_hz.get(name).with_context(|| missing(name))?;
            let organism_scenarios::Readout {
                smoothing_s,
                forward,
                turn,
                crouch,
                brake,
                priority,
                ..
            } = *row;
            Ok(Readout { cells, full_hz, smoothing_s, forward, turn, crouch, brake, priority })
        });
        let blueprint = Arc::new(Blueprint {
            model: model(&experiment.model),
            learning: copied!(experiment.plasticity => Learning: rate max_gain forgetting eligibility_s prediction_s),
            plastic,
            first_sense: FIRST_SENSE,
            senses: Sense::OBSERVED.len() as u32,
            heading: Heading {
                yaw_rate_column: YAW_RATE,
                turn_cue_column: TURN_CUE,
                full_rad: table.heading_full_deg.to_radians(),
                lead_s: table.heading_lead_s,
                follow_s: table.heading_follow_s,
                released_by: table.heading_released_by.iter().copied().map(sense_number).collect(),
            },
            inputs: inputs.collect::<Result<_>>()?,
            readouts: readouts.collect::<Result<_>>()?,
            gait: copied!(experiment.gait => Gait: frequency_hz swing_rad lift_rad lift_lag crouch_rad
                stiffness_nm_per_rad max_torque_nm dead_zone settle_s),
            legs,
            actions: body.columns.action.len() as u32,
        });
        let shared = Arc::clone(&blueprint);
        let make_brain =
            move || Box::new(Brain::new(wiring.clone(), shared.clone())) as Box<dyn Controller>;
        Ok(Self { connectome, calibration, blueprint, make_brain: Box::new(make_brain) })
    }

    /// For each read-out, left and right: its cells' summed, smoothed rate at each step of a trace.
    pub fn rates_hz(&self, trace: &Trace) -> Vec<[Vec<f64>; 2]> {
        let of = |(at, readout): (usize, &Readout)| {
            [0, 1].map(|side| {
                trace
                    .activity
                    .iter()
                    .map(|step| step.levels[2 * at + side] * readout.full_hz[side])
                    .collect()
            })
        };
        self.blueprint.readouts.iter().enumerate().map(of).collect()
    }

    pub fn brain(&self) -> Box<dyn Controller> {
        (self.make_brain)()
    }
}

fn both_sides(neurons: &Neurons, selectors: &Selectors) -> Result<Sides> {
    let cells = neurons.select(&selectors.0)?;
    let on = |side| {
        cells.iter().copied().filter(|&cell| neurons.label(Key::Side, cell) == side).collect()
    };
    let sides: Sides = [on("left"), on("right")];
    ensure!(sides.iter().all(|side| !side.is_empty()), "its cells must include some on each side");
    Ok(sides)
}

fn legs(experiment: &Experiment, body: &body::Model) -> Result<Vec<Leg>> {
    let cure = "body.legs, which says how the connectome drives this body (or give --controller)";
    ensure!(!experiment.body.legs.is_empty(), "there are no {cure}");
    let leg = |leg: &organism_scenarios::Leg| {
        Ok(Leg {
            right: leg.side == Side::Right,
            phase: leg.phase,
            hip: body.joint(&leg.hip, leg.hip_sign, leg.hip_rest_rad)?,
            knee: body.joint(&leg.knee, leg.knee_sign, leg.knee_rest_rad)?,
        })
    };
    experiment.body.legs.iter().map(leg).collect::<Result<_>>().context(cure)
}
