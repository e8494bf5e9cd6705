//! Running a sweep's trials: each animal is made and calibrated once, and then lives each condition.

use std::collections::BTreeMap;
use std::path::Path;

use organism_base::{Context, Result, ensure};
use organism_harness::caveats::describe_lingering;
use organism_harness::{Calibration, DeadPathways};
use organism_runs::platform_differs;
use organism_scenarios::{Experiment, Mind, Provenance, Rig};
use rayon::prelude::*;

use super::design::{Design, Life, settings};
use crate::study::trial::Measured;
use crate::study::{Study, Take};
use crate::workers;

pub struct Cohort<'a> {
    design: &'a Design,
    folder: &'a Path,
    lives: Vec<Life>,
    unaltered: Rig,
    provenance: Provenance,
}

impl<'a> Cohort<'a> {
    pub fn new(sweep: &'a Study<Design>, process: Option<Mind>) -> Result<Self> {
        let (design, folder) = (&sweep.design, &*sweep.folder);
        let (experiment, inputs) = (design.experiment.clone(), &design.inputs);
        let mind =
            calibrated(inputs.mind(folder, &experiment, process)?, design.calibration.clone());
        let files = inputs.body(folder, &experiment.body.model)?;
        let unaltered = Rig::new(experiment, files, mind, Provenance::default())?;
        ensure!(
            unaltered.physics_fingerprint()? == design.physics.0,
            platform_differs(&design.physics.1)
        );
        let calibration_from =
            design.calibration_from.or((!design.recalibrate).then(|| sweep.fingerprint()));
        Ok(Self {
            design,
            folder,
            lives: design.lives(),
            unaltered,
            provenance: Provenance { connectome: None, calibration_from },
        })
    }

    /// Runs the lives of these numbers, and hands each trial's result to `take`.
    pub fn measure(&self, lives: &[usize], take: Take) -> Result<()> {
        let mut by_animal: BTreeMap<u32, Vec<&Life>> = BTreeMap::new();
        lives
            .iter()
            .map(|&at| &self.lives[at])
            .for_each(|life| by_animal.entry(life.animal).or_default().push(life));
        // Only as many animals are in memory as keep the threads busy.
        let threads = rayon::current_num_threads();
        let together = (16 * threads).div_ceil(self.design.conditions()).min(threads);
        for batch in Vec::from_iter(by_animal).chunks(together) {
            let selves = batch
                .par_iter()
                .map(|&(animal, _)| self.unaltered_self(animal))
                .collect::<Result<Vec<_>>>()?;
            let jobs: Vec<_> = selves
                .iter()
                .zip(batch)
                .flat_map(|(own, (_, lives))| lives.iter().map(move |life| (own, *life)))
                .collect();
            workers::in_order(&jobs, |&(own, life)| {
                let lived = self.altered(own, life).and_then(|rig| self.live(&rig, life, take));
                lived.with_context(|| {
                    format!("condition {}, animal {}", life.condition + 1, life.animal)
                })
            })?;
        }
        Ok(())
    }

    /// The rig of the life of this number.
    pub fn rig(&self, life: usize) -> Result<Rig> {
        self.altered(&self.unaltered_self(self.lives[life].animal)?, &self.lives[life])
    }

    fn unaltered_self(&self, animal: u32) -> Result<Rig> {
        let mut experiment = self.design.experiment.clone();
        let is_calibrated = animal == experiment.animal.number
            || self.design.calibration_from.is_some()
            || self.design.recalibrate;
        experiment.animal.number = animal;
        self.beside(
            &self.unaltered,
            experiment,
            self.design.calibration.clone().filter(|_| is_calibrated),
        )
    }

    /// An animal under a condition. It keeps the calibration of its `own` unaltered self.
    fn altered(&self, own: &Rig, life: &Life) -> Result<Rig> {
        let experiment = own.experiment.with(&settings(&self.design.axes, life.condition))?;
        let Some(circuit) = own.circuit().filter(|_| !self.design.recalibrate) else {
            return self.beside(own, experiment, None);
        };
        let is_same_animal =
            experiment.is_same_animal(&own.experiment) || self.design.calibration_from.is_some();
        let kept = circuit.calibration.kept_through(&own.experiment.wiring, &experiment.wiring);
        let calibration = match kept.filter(|_| is_same_animal) {
            Some(kept) => Some(kept),
            // Other ports, or another individual, need their own, again of the unaltered self.
            None => {
                let Experiment { seed, animal, wiring, connectome, .. } = experiment.clone();
                let connectome =
                    if is_same_animal { own.experiment.connectome.clone() } else { connectome };
                let unaltered =
                    Experiment { seed, animal, wiring, connectome, ..own.experiment.clone() };
                self.beside(own, unaltered, None)?
                    .circuit()
                    .map(|circuit| circuit.calibration.clone())
            }
        };
        self.beside(own, experiment, calibration)
    }

    /// A rig that is calibrated afresh unless a `calibration` is given.
    fn beside(
        &self,
        like: &Rig,
        mut experiment: Experiment,
        calibration: Option<Calibration>,
    ) -> Result<Rig> {
        let inputs = &self.design.inputs;
        // One animal's dead pathway is a result, and the trials' caveats tell of it.
        experiment.wiring.dead_pathways = DeadPathways::Allow;
        let files = match experiment.body.model == like.experiment.body.model {
            true => like.files.clone(),
            false => inputs.body(self.folder, &experiment.body.model)?,
        };
        let mind =
            match like.circuit().is_none() || experiment.connectome == like.experiment.connectome {
                true => like.mind.clone(),
                false => inputs.mind(self.folder, &experiment, None)?,
            };
        let connectome =
            inputs.network(&experiment.connectome).ok().map(|network| network.origin.clone());
        like.beside(
            experiment,
            files,
            calibrated(mind, calibration),
            Provenance { connectome, ..self.provenance.clone() },
        )
    }

    fn live(&self, rig: &Rig, life: &Life, take: Take) -> Result<()> {
        let meter =
            rig.meter(&self.design.gauges, self.design.window, rig.experiment.steps_per_block)?;
        let mut organism = rig.organism()?;
        for (at, block) in life.trials.clone().zip(1..) {
            let mut measured = Measured::take(&mut organism, &rig.plan(block)?, &meter, &mut ())
                .with_context(|| format!("block {block}"))?;
            if let Some(circuit) = rig.circuit().filter(|_| at + 1 == life.trials.end) {
                let lingering = describe_lingering(
                    &organism.controller.lingering(),
                    &circuit.connectome.neurons,
                );
                measured.caveat = Vec::from_iter(
                    lingering.into_iter().chain(circuit.calibration.describe_dead()),
                )
                .join(" ");
            }
            take(at, &measured)?;
        }
        Ok(())
    }
}

fn calibrated(mind: Mind, calibration: Option<Calibration>) -> Mind {
    match mind {
        Mind::Connectome(network, _) => Mind::Connectome(network, calibration),
        outside => outside,
    }
}
