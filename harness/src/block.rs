//! The closed loop. Every command that simulates anything comes through here.

use anyhow::{Context, Result, ensure};
use organism_core::Conditions;
use organism_network::{Fingerprint, Hasher, Stream};
use organism_scenarios::Scene;

use crate::body::{Body, Outcome};
use crate::controller::Controller;
use crate::trace::Trace;

/// Everything that decides a block, apart from the organism's own state.
#[derive(Clone)]
pub struct Plan {
    pub steps: u32,
    pub scene: Scene,
    /// For the body's starting pose.
    pub jitter: Stream,
    pub conditions: Conditions,
}

/// A body and its controller.
pub struct Organism {
    pub body: Box<dyn Body>,
    pub controller: Box<dyn Controller>,
}

/// What a block came to.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// The mean over its steps.
    pub reward: f64,
    pub outcome: Outcome,
    pub actions: Fingerprint,
    pub trajectory: Fingerprint,
}

/// Runs one block. A `trace` only watches: it changes no bit of the result.
pub fn run_block(
    organism: &mut Organism,
    plan: &Plan,
    mut trace: Option<&mut Trace>,
) -> Result<Record> {
    let Organism { body, controller } = organism;
    let (mut actions, mut trajectory) = (Hasher::default(), Hasher::default());
    let mut action = vec![0.0; body.columns().action.len()];
    let (mut reward, mut total) = (0.0, 0.0);

    // The body starts afresh; the controller's state carries over.
    body.reset(plan)?;
    controller.begin(plan)?;

    for step in 0..plan.steps {
        let place = || format!("step {step}");

        // The controller gets the senses and the last reward, and never the scene.
        controller.act(body.observation(), reward, &mut action).with_context(place)?;
        if let Some(wrong) = action.iter().find(|value| !value.is_finite()) {
            return Err(controller.fault(&format!("answered {wrong}")).context(place()));
        }

        actions.numbers(&action);
        trajectory.numbers(body.state());
        trajectory.numbers(&action);
        if let Some(trace) = &mut trace {
            trace.before_step(&**body, &**controller, &action)?;
        }

        reward = body.step(&action).with_context(place)?;
        total += reward;
        ensure!(total.is_finite(), "{}: the physics has diverged", place());
        if let Some(trace) = &mut trace {
            trace.rewards.push(reward);
        }
    }

    controller.end()?;
    Ok(Record {
        reward: total / f64::from(plan.steps),
        outcome: body.outcome(),
        actions: actions.finish(),
        trajectory: trajectory.finish(),
    })
}
