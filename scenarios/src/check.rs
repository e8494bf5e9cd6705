//! What an experiment must satisfy beyond its shape. The ranges also keep every NaN out.

use organism_base::{Context, Result, check_name, ensure, ranges, suggest, within};
use organism_harness::world::{KINDS, Parameters, Situation, Varying};
use organism_harness::{Input, Legacy, Measure, Organ, Readout};
use organism_kernel::{Arithmetic, STEP_S};

use crate::experiment::Experiment;

const MAX_BLOCKS: f64 = 1e9;

impl Experiment {
    /// Fails, naming the setting, unless all is in range. Names of cells, signals and commands are
    /// checked later, against the network and the world.
    pub fn check(&self) -> Result<()> {
        ensure!(!self.cycle.is_empty(), "cycle is empty; name at least one situation");
        ranges!(within, self, steps_per_block: 1..1_000_000)?;
        within("the number of blocks", self.planned_blocks() as f64, 1.0, MAX_BLOCKS)?;
        within("run.checkpoint_every", self.run.checkpoint_every as f64, 1.0, MAX_BLOCKS)?;
        within("connectome.min_synapses", self.connectome.min_synapses, 0.0, 1e6)?;
        ranges!(within, self.animal, variation: 0..2).context("animal")?;
        ranges!(within, self.body, facing_deg: -360..360).context("body")?;
        self.model.check()?;
        ranges!(within, self.plasticity,
            rate: 0..10, max_gain: 1..100, forgetting: 0..1, eligibility_s: 0..100, prediction_s: 0.1..100,
        )
        .context("plasticity")?;
        self.check_motors()?;
        self.check_wiring()?;
        self.check_interventions()?;
        self.check_situations()
    }

    /// Fails if success is to be measured, and none of these situations has a test of it.
    pub fn check_tested<'a>(
        &self,
        measures: &[Measure],
        mut situations: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let kind = self.body.kind();
        let is_tested = |name: &str| {
            self.legacy.contains(&Legacy::LenientTests)
                || self.situations.get(name).is_some_and(|situation| (kind.tests)(situation))
        };
        ensure!(
            !measures.contains(&Measure::Success) || situations.any(is_tested),
            "the measure success needs a situation that has a test, and none of these has"
        );
        Ok(())
    }

    fn check_motors(&self) -> Result<()> {
        ranges!(within, self.motor, steps: 1..200).context("motor")?;
        ranges!(within, self.gait,
            frequency_hz: 0..20, swing_rad: 0..3, lift_rad: 0..3, lift_lag: -1..1, crouch_rad: -3..3,
            stiffness_nm_per_rad: 0..10_000, max_torque_nm: 0..10_000, dead_zone: 0..0.9, settle_s: 0..100,
        )
        .context("gait")?;
        for leg in &self.body.legs {
            ranges!(within, leg, phase: 0..1, hip_rest_rad: -7..7, knee_rest_rad: -7..7)
                .context("body.legs")?;
            ensure!(
                [leg.hip_sign, leg.knee_sign].map(f64::abs) == [1.0; 2],
                "body.legs: a sign is 1 or -1"
            );
        }
        Ok(())
    }

    fn check_wiring(&self) -> Result<()> {
        let table = &self.wiring;
        ranges!(within, table, heading_full_deg: 1..180, heading_lead_s: 0..10, heading_follow_s: 0..10)
            .context("wiring")?;
        for (name, input) in &table.inputs {
            check_name(name)
                .and(self.check_input(input))
                .with_context(|| format!("wiring.inputs.{name}"))?;
        }
        for (name, readout) in &table.readouts {
            check_name(name)
                .and(check_readout(readout))
                .with_context(|| format!("wiring.readouts.{name}"))?;
        }
        Ok(())
    }

    fn check_input(&self, input: &Input) -> Result<()> {
        ranges!(within, input, max_rate_hz: 1..2000, gain: 0..100)?;
        let [zero, full] = input.range;
        within("the width of its range", (full - zero).abs(), 1e-9, 1e9)?;
        ensure!(
            !input.sense.is_empty() && !input.cells.is_empty(),
            "it needs a sense and some cells"
        );
        let (Some(name), readouts) = (&input.readout, &self.wiring.readouts) else { return Ok(()) };
        let readout = (readouts.get(name)).with_context(|| {
            format!("there is no read-out `{name}`{}", suggest(name, readouts.keys()))
        })?;
        ensure!(
            readout.gain != 0.0 || input.gain == 0.0,
            "its read-out `{name}` has been removed by a gain of 0; remove the input likewise"
        );
        Ok(())
    }

    fn check_interventions(&self) -> Result<()> {
        let known =
            |names: &[String]| names.iter().try_for_each(|name| self.situation(name).map(drop));
        self.organs.keys().try_for_each(|name| check_name(name)).context("organs")?;
        for lesion in &self.lesions {
            ranges!(within, lesion, fraction: 0..1, scale: 0..100)
                .and(lesion.when().timing(f64::from(u32::MAX)))
                .and(known(&lesion.situations))
                .context("lesions")?;
            match &lesion.organ {
                Some(name) => ensure!(
                    self.organs.contains_key(name),
                    "lesions: there is no organ `{name}`{}",
                    suggest(name, self.organs.keys())
                ),
                None => ensure!(
                    lesion.with(Organ::default())? != Organ::default(),
                    "lesions: give `organ`, `cells`, `senses`, or `from` and `to`"
                ),
            }
        }
        for activation in &self.activations {
            ranges!(within, activation, rate_hz: 0..2000, fraction: 0..1)
                .and(activation.when().timing(f64::from(u32::MAX)))
                .and(known(&activation.situations))
                .context("activations")?;
        }
        Ok(())
    }

    /// The integer brain predicts reward by a sum, which must stay below 2^15.
    fn check_reward(&self, situation: &Situation) -> Result<()> {
        let most = 32_000.0 * STEP_S / (self.plasticity.prediction_s + STEP_S);
        ensure!(
            self.arithmetic != Arithmetic::Fixed
                || self.legacy.contains(&Legacy::UncheckedValues)
                || situation.largest_reward() <= most,
            "its reward can reach {}, and at this plasticity.prediction_s --arithmetic fixed can predict {most:.1}; make its weights smaller, or use f32",
            situation.largest_reward()
        );
        Ok(())
    }

    fn check_situations(&self) -> Result<()> {
        check_parameters(&self.parameters, |&value| Varying::Fixed(value))?;
        for (name, situation) in &self.situations {
            check_name(name)
                .and(situation.check())
                .and(self.check_reward(situation))
                .and(check_parameters(&situation.parameters, |&value| value))
                .with_context(|| format!("situations.{name}"))?;
        }
        let kind = self.body.kind();
        let own = self.parameters.get(kind.name).map_or(0, |values| values.len());
        ensure!(own == kind.parameters.len(), "the table {} lacks some of its keys", kind.name);
        self.cycle.iter().try_for_each(|name| self.playable(name).map(drop)).context("cycle")
    }
}

fn check_readout(readout: &Readout) -> Result<()> {
    ranges!(within, readout, smoothing_s: 0..10, priority: 0..100, gain: 0..100)?;
    within("full_hz", readout.full_hz.unwrap_or(1.0), 1.0, 1e6)?;
    ensure!(!readout.cells.is_empty(), "it needs some cells");
    readout
        .commands
        .iter()
        .try_for_each(|(command, &weight)| within(command, weight, -10_000.0, 10_000.0))
}

fn check_parameters<T>(tables: &Parameters<T>, varying: fn(&T) -> Varying) -> Result<()> {
    for (world, values) in tables {
        let kind = KINDS.into_iter().find(|kind| kind.name == world);
        let known = kind.with_context(|| format!("there is no world `{world}`"))?.parameters;
        for (name, value) in values {
            let parameter =
                known.iter().find(|parameter| parameter.name == name).with_context(|| {
                    let names: Vec<String> =
                        known.iter().map(|parameter| parameter.name.into()).collect();
                    format!("{world}: unknown field `{name}`{}", suggest(name, &names))
                })?;
            let [low, high] = parameter.range;
            Varying::check(&format!("{world}.{name}"), varying(value), low, high)?;
        }
    }
    Ok(())
}
