//! From what a user asks for to a sweep's folder. Every condition is tried before anything runs.

use std::path::Path;
use std::sync::Arc;

use organism_base::{Context, Counter, Result, Watcher, ensure, shortened};
use organism_harness::{Calibration, Measure, Window};
use organism_kernel::Fingerprint;
use organism_runs::{FORMAT, Platform, keep_git_off};
use organism_scenarios::{Axis, Experiment, Mind, Provenance, Rig};

use super::design::{Design, NAME, check_size, check_trials, settings};
use super::inputs::{self, Inputs, Keep};
use crate::statistics::Version;
use crate::study::trial::{measures_for, with_ids};
use crate::study::{Study, check_vacant};

/// What a user asks for, beyond an experiment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// The grid.
    pub axes: Vec<Axis>,
    /// How many. With none, the experiment's own animal is the only one.
    pub animals: Option<u32>,
    /// Whether to calibrate each condition anew.
    pub recalibrate: bool,
    /// Reward, if empty.
    pub measures: Vec<Measure>,
    /// The whole block, if not given.
    pub window: Option<Window>,
}

impl Request {
    /// Refuses what takes no network to refuse.
    pub fn check(&self, experiment: &Experiment) -> Result<()> {
        for (at, Axis { key, .. }) in self.axes.iter().enumerate() {
            let within =
                |inner: &str, outer: &str| format!("{inner}.").starts_with(&format!("{outer}."));
            ensure!(
                self.axes[..at]
                    .iter()
                    .all(|other| !within(&other.key, key) && !within(key, &other.key)),
                "{key} is varied twice"
            );
            ensure!(!within("animal.number", key), "animals are varied with --animals");
        }
        let mut blocks = 0u64;
        for condition in 0..check_size(&self.axes, self.animals)? {
            blocks =
                blocks.saturating_add(self.experiment(experiment, condition)?.planned_blocks());
            check_trials(blocks, self.animals)?;
        }
        Ok(())
    }

    fn experiment(&self, unaltered: &Experiment, condition: usize) -> Result<Experiment> {
        unaltered.with(&settings(&self.axes, condition)).with_context(|| self.name(condition))
    }

    fn name(&self, condition: usize) -> String {
        format!(
            "condition {} ({})",
            condition + 1,
            shortened(&settings(&self.axes, condition).join(", "), 200)
        )
    }

    /// The design, with every input handed to `keep`.
    fn design(&self, unaltered: &Rig, keep: Keep, watcher: &dyn Watcher) -> Result<Design> {
        let (mut inputs, measures) = (Inputs::of(unaltered, keep)?, measures_for(&self.measures));
        let (mut schedules, mut schedule_of, mut last) = (Vec::new(), Vec::new(), None);
        let (gauges, mut noted) = (with_ids(&measures)?, unaltered.experiment.idle_settings()?);
        let conditions = check_size(&self.axes, self.animals)?;
        let counter = Counter::new(watcher, "conditions checked", conditions as u64);
        for condition in 0..conditions {
            let experiment = self.experiment(&unaltered.experiment, condition)?;
            for idle in experiment.idle_rows() {
                if !noted.contains(&idle) {
                    watcher.note(&format!("note: in {}, {idle}", self.name(condition)));
                    noted.push(idle);
                }
            }
            let schedule = (experiment.cycle.clone(), experiment.planned_blocks());
            let tried = || {
                let rig = try_condition(unaltered, last.as_ref(), experiment, watcher)?;
                rig.meter(&gauges, self.window, rig.experiment.steps_per_block)?;
                rig.experiment
                    .check_tested(&measures, rig.experiment.scheduled_situations().into_iter())?;
                Result::<_>::Ok(rig)
            };
            let rig = tried().with_context(|| self.name(condition))?;
            inputs.add(last.insert(rig), keep)?;
            let known = schedules.iter().position(|known| *known == schedule);
            schedule_of.push(known.unwrap_or(schedules.len()) as u32);
            schedules.extend(known.is_none().then_some(schedule));
            counter.tick()?;
        }
        Ok(Design {
            format: FORMAT,
            statistics: Version::LATEST,
            axes: self.axes.clone(),
            animals: self.animals,
            recalibrate: self.recalibrate,
            measures,
            gauges,
            window: self.window,
            schedules,
            schedule_of,
            inputs,
            calibration: unaltered.circuit().map(|circuit| circuit.calibration.clone()),
            calibration_from: unaltered.provenance.calibration_from,
            physics: (unaltered.physics_fingerprint()?, Platform::here()),
            experiment: unaltered.experiment.clone(),
        })
    }
}

/// A condition's rig, which shows whether its names mean anything. It is not calibrated.
fn try_condition(
    unaltered: &Rig,
    last: Option<&Rig>,
    experiment: Experiment,
    watcher: &dyn Watcher,
) -> Result<Rig> {
    let like = last.unwrap_or(unaltered);
    let known = |is_same: &dyn Fn(&Experiment) -> bool| {
        [unaltered, like].into_iter().find(|rig| is_same(&rig.experiment))
    };
    let files = match known(&|other| other.body.model == experiment.body.model) {
        Some(rig) => rig.files.clone(),
        None => experiment.body.files()?,
    };
    let (mut mind, mut provenance) = (unaltered.mind.clone(), Provenance::default());
    if let Mind::Connectome(network, calibration) = &mut mind {
        *calibration = Some(Calibration::default());
        match known(&|other| other.connectome == experiment.connectome)
            .map(|rig| (&rig.mind, &rig.provenance))
        {
            Some((Mind::Connectome(same, _), source)) => {
                (*network, provenance) = (Arc::clone(same), source.clone())
            }
            _ => {
                // A list of weights in millivolts is read as the unaltered model has them.
                let loaded =
                    experiment.connectome.load(unaltered.experiment.model.synapse_mv, watcher)?;
                (*network, provenance.connectome) =
                    (Arc::new(loaded.connectome), Some(loaded.origin));
            }
        }
    }
    like.beside(experiment, files, mind, provenance)
}

impl Study<Design> {
    /// The sweep of this request in `folder`: the one that is there, or a new one.
    pub fn begin(
        folder: &Path,
        unaltered: &Rig,
        request: &Request,
        watcher: &dyn Watcher,
    ) -> Result<Self> {
        check_vacant(folder)?;
        // Nothing is written until every condition has passed.
        let design = request.design(unaltered, &mut |bytes| Ok(Fingerprint::of(bytes)), watcher)?;
        if !Self::is_in(folder) {
            let keep: Keep = &mut |bytes| inputs::store(folder, bytes);
            organism_base::files::create_folder(&folder.join("inputs"))?;
            if Inputs::of(unaltered, keep)? != design.inputs {
                request.design(unaltered, keep, watcher)?;
            }
            keep_git_off(folder)?;
        }
        let sweep = Self::claim(NAME, folder, folder, &design)?;
        ensure!(
            sweep.design == Design { physics: sweep.design.physics.clone(), ..design },
            "{} holds a sweep with other settings, and is not overwritten; give another --out",
            folder.display()
        );
        Ok(sweep)
    }
}
