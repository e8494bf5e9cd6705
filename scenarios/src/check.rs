//! What an experiment must satisfy beyond its shape. The ranges also keep every NaN out.

use anyhow::{Context, Result, ensure};

use crate::experiment::Experiment;
use crate::situation::{Situation, Varying};
use crate::suggest;

const MAX_BLOCKS: f64 = 1e9;
const MAX_ELEMENTS: usize = 100;

fn within(name: &str, value: f64, low: f64, high: f64) -> Result<()> {
    ensure!((low..=high).contains(&value), "{name} is {value}, and must be from {low} to {high}");
    Ok(())
}

fn varying(name: &str, value: Varying, low: f64, high: f64) -> Result<()> {
    let [from, to] = value.bounds();
    within(name, from, low, high)?;
    within(name, to, low, high)?;
    ensure!(from <= to, "{name} is [{from}, {to}]; put the lower bound first");
    Ok(())
}

/// Checks named fields of a struct against a range each.
macro_rules! ranges {
    ($check:ident, $of:expr, $($field:ident: $low:literal..$high:expr),+ $(,)?) => {
        (|| { $($check(stringify!($field), $of.$field.into(), f64::from($low), f64::from($high))?;)+ anyhow::Ok(()) })()
    };
}

impl Experiment {
    /// The neuron model's constants are checked by the network, which knows their limits.
    pub fn check(&self) -> Result<()> {
        ensure!(!self.cycle.is_empty(), "cycle is empty; name at least one situation");
        ranges!(within, self, steps_per_block: 1..1_000_000)?;
        within("the number of blocks", self.planned_blocks() as f64, 1.0, MAX_BLOCKS)?;
        within("run.checkpoint_every", self.run.checkpoint_every as f64, 1.0, MAX_BLOCKS)?;
        within("connectome.min_synapses", self.connectome.min_synapses, 0.0, 1e6)?;
        ranges!(within, self.plasticity,
            rate: 0..10, max_gain: 1..100, forgetting: 0..1, eligibility_s: 0..100, prediction_s: 0.1..100,
        )
        .context("plasticity")?;
        ranges!(within, self.gait,
            frequency_hz: 0..20, swing_rad: 0..3, lift_rad: 0..3, lift_lag: -1..1, crouch_rad: -3..3,
            stiffness_nm_per_rad: 0..10_000, max_torque_nm: 0..10_000, dead_zone: 0..0.9, settle_s: 0..100,
        )
        .context("gait")?;
        ranges!(within, self.cartpole,
            theta: -1000..1000, cart_mass: 0.001..1e6, pole_mass: 0..1e6, half_length: 0.001..1000,
        )
        .context("cartpole")?;
        for leg in &self.body.legs {
            ranges!(within, leg, phase: 0..1, hip_rest_rad: -7..7, knee_rest_rad: -7..7)
                .context("body.legs")?;
            ensure!(
                [leg.hip_sign, leg.knee_sign].map(f64::abs) == [1.0; 2],
                "body.legs: a sign is 1 or -1"
            );
        }
        self.check_wiring()?;
        self.check_interventions()?;
        for (name, situation) in &self.situations {
            check_name(name)
                .and_then(|()| check_situation(situation))
                .with_context(|| format!("situations.{name}"))?;
        }
        for name in self.scheduled_situations() {
            let situation = self.situation(name).context("cycle")?;
            let plain = Situation { cartpole: situation.cartpole.clone(), ..Situation::default() };
            ensure!(
                !self.body.is_cartpole() || *situation == plain,
                "cycle: `{name}` is a situation for a walking body; the cart-pole's is \"episode\""
            );
        }
        Ok(())
    }

    /// Settings that are valid, but will do nothing in this run.
    pub fn idle_settings(&self, defaults: &Self) -> Vec<String> {
        let (mut notes, block_s) = (Vec::new(), f64::from(self.steps_per_block) * 0.02);
        for (name, situation) in
            self.situations.iter().filter(|(name, own)| defaults.situations.get(*name) != Some(own))
        {
            let times = situation.pushes.iter().map(|push| push.at_s).chain(situation.lights_out_s);
            if !self.cycle.contains(name) && !self.body.is_cartpole() {
                notes.push(format!(
                    "situations.{name} is not in the cycle, so only an audit can use it"
                ));
            } else if times.into_iter().any(|time| time.bounds()[0] >= block_s) {
                notes.push(format!(
                    "situations.{name} has a push or darkness after its block has ended"
                ));
            }
        }
        if self.cartpole != defaults.cartpole && !self.body.is_cartpole() {
            notes.push("the cartpole settings apply only to --body cartpole".into());
        }
        notes
    }

    pub fn situation(&self, name: &str) -> Result<&Situation> {
        let unknown =
            || format!("there is no situation `{name}`{}", suggest(name, self.situations.keys()));
        self.situations.get(name).with_context(unknown)
    }

    fn check_wiring(&self) -> Result<()> {
        let table = &self.wiring;
        ranges!(within, table, heading_full_deg: 1..180, heading_lead_s: 0..10, heading_follow_s: 0..10).context("wiring")?;
        for (name, input) in &table.inputs {
            let (place, readout) = (format!("wiring.inputs.{name}"), &input.readout);
            check_name(name)
                .and(ranges!(within, input, max_rate_hz: 1..2000, gain: 0..100))
                .context(place.clone())?;
            ensure!(
                table.readouts.contains_key(readout),
                "{place}: there is no read-out `{readout}`{}",
                suggest(readout, table.readouts.keys())
            );
        }
        for (name, readout) in &table.readouts {
            check_name(name)
                .and(ranges!(within, readout, smoothing_s: 0..10, forward: -100..100, turn: -100..100, crouch: -100..100, brake: 0..100, priority: 0..100))
                .with_context(|| format!("wiring.readouts.{name}"))?;
        }
        Ok(())
    }

    fn check_interventions(&self) -> Result<()> {
        let known =
            |names: &[String]| names.iter().try_for_each(|name| self.situation(name).map(drop));
        self.organs.keys().try_for_each(|name| check_name(name)).context("organs")?;
        for lesion in &self.lesions {
            ranges!(within, lesion, fraction: 0..1)
                .and(known(&lesion.situations))
                .context("lesions")?;
            match &lesion.organ {
                Some(name) => ensure!(
                    self.organs.contains_key(name),
                    "lesions: there is no organ `{name}`{}",
                    suggest(name, self.organs.keys())
                ),
                None => ensure!(!lesion.cells.0.is_empty(), "lesions: give `organ` or `cells`"),
            }
        }
        for activation in &self.activations {
            ranges!(within, activation, rate_hz: 0..2000)
                .and(known(&activation.situations))
                .context("activations")?;
        }
        Ok(())
    }
}

/// Names go into CSV files, where a spreadsheet would run one that starts like a formula.
fn check_name(name: &str) -> Result<()> {
    ensure!(
        name.starts_with(|first: char| !"=+-@ ".contains(first))
            && name.len() <= 200
            && !name.ends_with(' ')
            && !name.contains(char::is_control),
        "the name `{}` must be 1 to 200 printable characters, and not start with = + - or @",
        name.escape_debug()
    );
    Ok(())
}

fn check_situation(situation: &Situation) -> Result<()> {
    let Situation { sources, obstacles, threats, pushes, success, cartpole, .. } = situation;
    let most = [sources.len(), obstacles.len(), threats.len(), pushes.len()].into_iter().max();
    ensure!(most <= Some(MAX_ELEMENTS), "the limit is {MAX_ELEMENTS} elements of each kind");
    ranges!(varying, situation, walk: 0..1, turn_deg: -3600..3600)?;
    ranges!(within, situation, jitter_rad: 0..1)?;
    varying("lights_out_s", situation.lights_out_s.unwrap_or_default(), 0.0, 1e6)?;
    varying("cartpole.theta", cartpole.theta.unwrap_or_default(), -1000.0, 1000.0)?;
    varying("cartpole.cart_mass", cartpole.cart_mass.unwrap_or(Varying::Fixed(1.0)), 0.001, 1e6)?;
    for source in sources {
        ranges!(varying, source, distance_m: 0..1000, bearing_deg: -360..360)
            .and(ranges!(within, source, sugar_m: 0..1000, strength: 0..1e6))
            .context("sources")?;
    }
    for post in obstacles {
        ranges!(varying, post, distance_m: 0..1000, bearing_deg: -360..360, radius_m: 0.01..10)
            .context("obstacles")?;
    }
    for threat in threats {
        ranges!(varying, threat,
            distance_m: 0..1000, bearing_deg: -360..360, arrives_s: 0.02..1e6,
            start_radius_m: 0.01..10, radius_m: 0.01..10,
        )
        .context("threats")?;
    }
    for push in pushes {
        ranges!(varying, push, at_s: 0..1e6, force_n: -1e15..1e15, duration_s: 0..1e6, ahead_m: -10..10).context("pushes")?;
    }
    ranges!(within, situation.reward,
        constant: -100..100, upright: -100..100, speed: -100..100, forward: -100..100,
        heading: -100..100, nearness: -100..100, clearance: -100..100, touch: -100..100,
    )
    .context("reward")?;

    let limits = [
        success.max_tilt_deg,
        success.max_drift_m,
        success.min_ahead_m,
        success.max_heading_error_deg,
        success.max_source_distance_m,
        success.min_past_obstacles_m,
    ];
    ensure!(limits.into_iter().flatten().all(f64::is_finite), "success: a limit is not a number");
    ensure!(
        success.min_past_obstacles_m.is_none() || !obstacles.is_empty(),
        "its success needs an obstacle, and it has none"
    );
    let needs_source = success.max_source_distance_m.is_some()
        || success.nearest_to_first_source
        || situation.reward.nearness != 0.0;
    ensure!(
        !needs_source || !sources.is_empty(),
        "its reward or success needs a source, and it has none"
    );
    Ok(())
}
