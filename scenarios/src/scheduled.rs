//! Lesions and activations, resolved against a network.

use organism_base::{Context, Result, ensure};
use organism_harness::{
    Effect, Intervention, Legacy, Organ, Scope, check_fraction, graded, integers,
};
use organism_kernel::{Arithmetic, MAX_RATE_HZ};

use crate::blocks::BlockRange;
use crate::experiment::Experiment;

/// An intervention, and where it applies.
#[derive(Clone)]
pub struct Scheduled {
    /// What is done.
    pub intervention: Intervention,
    /// In all if empty.
    pub situations: Vec<String>,
    /// In all if not given.
    pub blocks: Option<BlockRange>,
}

impl Scheduled {
    /// Whether it applies in this block, of this situation.
    pub fn applies(&self, block: u64, situation: &str) -> bool {
        (self.situations.is_empty() || self.situations.iter().any(|name| name == situation))
            && self.blocks.is_none_or(|range| range.blocks().contains(&block))
    }
}

/// The name that keys the noise of an activation of these cells.
pub fn noise_of(selectors: &[String]) -> String {
    format!("forced {}", selectors.join(";"))
}

impl Experiment {
    /// Its lesions and then its activations, for blocks of this length.
    pub fn scheduled(&self, scope: Scope, block_s: f64) -> Result<Vec<Scheduled>> {
        let ready = |mut intervention: Intervention, fraction, situations: &Vec<String>, blocks| {
            if !self.legacy.contains(&Legacy::UncheckedValues) {
                check_fraction(&intervention.target, fraction)?;
                self.check_effect(&intervention, scope)?;
            }
            intervention.target =
                graded(&intervention.target, fraction, self.animal.seed(self.seed));
            Ok(Scheduled { intervention, situations: situations.clone(), blocks })
        };
        let lesions = self.lesions.iter().enumerate().map(|(at, lesion)| {
            let resolve = || {
                let named = lesion.organ.as_ref().and_then(|name| self.organs.get(name));
                let target = scope.target(&lesion.with(named.cloned().unwrap_or_default())?)?;
                let intervention = Intervention {
                    target,
                    effect: Effect::Scale(lesion.scale),
                    timing: lesion.when().timing(block_s)?,
                };
                ready(intervention, lesion.fraction, &lesion.situations, lesion.blocks)
            };
            Result::<_>::with_context(resolve(), || format!("lesions.{at}"))
        });
        let activations = self.activations.iter().enumerate().map(|(at, row)| {
            let resolve = || {
                let target =
                    scope.target(&Organ { cells: row.cells.clone(), ..Organ::default() })?;
                let effect = Effect::Activate {
                    rate_hz: row.rate_hz,
                    mode: row.mode,
                    noise: noise_of(&row.cells),
                };
                ready(
                    Intervention { target, effect, timing: row.when().timing(block_s)? },
                    row.fraction,
                    &row.situations,
                    row.blocks,
                )
            };
            Result::<_>::with_context(resolve(), || format!("activations.{at}"))
        });
        lesions.chain(activations).collect()
    }

    /// Fails unless an intervention's effect can be had on its target, in this experiment's arithmetic.
    pub fn check_effect(
        &self,
        Intervention { target, effect, timing }: &Intervention,
        scope: Scope,
    ) -> Result<()> {
        let (graph, is_fixed) = (&scope.connectome.graph, self.arithmetic == Arithmetic::Fixed);
        ensure!(
            !(target.motors || target.reinforcement || target.network)
                || timing.is_in_whole_steps(),
            "motors, reinforcement and the network act by the step, so their times must be whole steps of 0.02 s"
        );
        match *effect {
            Effect::Activate { rate_hz, .. } => {
                ensure!(
                    (0.0..=MAX_RATE_HZ).contains(&rate_hz),
                    "a rate is from 0 to {MAX_RATE_HZ} Hz"
                );
                ensure!(target.is_only_cells(), "only cells can be activated; give a selector");
            }
            Effect::Scale(0.0) => {}
            Effect::Scale(scale) => {
                ensure!((0.0..=100.0).contains(&scale), "a scale is from 0 to 100");
                ensure!(
                    !target.reinforcement && !target.motors && !target.network,
                    "reinforcement, motors and the network can be cut, and not scaled"
                );
                if is_fixed {
                    integers::holds("its scale", scale)?;
                    integers::holds_weights(
                        graph,
                        &self.model,
                        target.cells.iter().copied(),
                        |_| true,
                        scale,
                    )?;
                    for [from, to] in target.connections.iter() {
                        let meant = |cell| to.binary_search(&cell).is_ok();
                        integers::holds_weights(
                            graph,
                            &self.model,
                            from.iter().copied(),
                            meant,
                            scale,
                        )?;
                    }
                }
            }
        }
        Ok(())
    }
}
