//! What the viewer offers: single blocks, and pairs to compare.

use organism_audits::audit::{Bench, Condition, Effect, Outcome, Trial};
use organism_audits::{Diff, Replay};
use organism_base::{Cause, Damage, Result, ensure};
use organism_harness::world::Grade;
use organism_harness::{Detail, Trace};
use organism_runs::Run;
use rayon::prelude::*;
use serde::Serialize;

use super::audit_section::AuditSection;
use super::clip::Clip;
use super::names::name_of;

const MAX_SITUATIONS: usize = 12;
const MAX_LESIONS: usize = 4;

#[derive(Serialize)]
pub struct Showing {
    group: &'static str,
    label: String,
    note: String,
    clips: Vec<Clip>,
    /// A step to mark.
    mark: Option<usize>,
}

/// A block in a world that has a grader.
pub struct Episode {
    pub name: String,
    pub grade: Grade,
    pub trace: Trace,
}

fn outcome(success: bool, reward: f64) -> String {
    format!("{}, mean reward {reward:.2}", if success { "success" } else { "failure" })
}

/// The first block of each situation, and those asked for.
pub fn of_blocks(replay: &Replay, more: &[u64]) -> Result<(Vec<Showing>, Vec<Episode>)> {
    let firsts: Vec<u64> = replay
        .ledger
        .by_situation()
        .iter()
        .take(MAX_SITUATIONS)
        .map(|rows| rows[0].block)
        .collect();
    let made = replay.map(&[&firsts, more].concat(), Detail::Everything, |block, record, trace| {
        let row = replay.row(block)?;
        let label = if firsts.contains(&block) { row.situation.clone() } else { format!("{} {block}", row.situation) };
        let note = format!(
            "Block {block}: {}, {:.2} m from its start. Replayed for this page, it gave the ledger's fingerprints (trajectory {:.16}).",
            outcome(row.success, row.reward),
            row.displacement_m,
            row.trajectory
        );
        let showing = Showing { group: "Blocks", label: label.clone(), note, clips: vec![Clip::new(String::new(), replay.rig, &trace)], mark: None };
        Ok((showing, record.outcome.grade.map(|grade| Episode { name: label, grade, trace })))
    })?;
    let (showings, episodes): (Vec<_>, Vec<_>) = made.into_iter().unzip();
    Ok((showings, episodes.into_iter().flatten().collect()))
}

/// Intact beside lesioned, for the largest effects, with no organ or situation twice.
pub fn of_lesions(replay: &Replay, audits: &[AuditSection]) -> Result<Vec<Showing>> {
    let effects = audits
        .iter()
        .flat_map(|section| section.results.effects.iter().map(move |effect| (section, effect)));
    let mut effects: Vec<_> = effects
        .filter(|(_, effect)| effect.control == 0 && effect.outcome != Outcome::Identical)
        .collect();
    // Tested effects come before larger ones that could be chance.
    let rank = |effect: &Effect| (effect.outcome == Outcome::Effect, effect.effect.abs());
    effects.sort_by(|a, b| rank(b.1).partial_cmp(&rank(a.1)).unwrap_or(std::cmp::Ordering::Equal));
    let mut chosen: Vec<(&AuditSection, &Effect)> = Vec::new();
    for (section, effect) in effects {
        if chosen.len() < MAX_LESIONS
            && chosen.iter().all(|(_, other)| {
                other.organ != effect.organ && other.situation != effect.situation
            })
        {
            chosen.push((section, effect));
        }
    }
    chosen.par_iter().map(|(section, effect)| lesion(replay, section, effect)).collect()
}

fn lesion(replay: &Replay, section: &AuditSection, effect: &Effect) -> Result<Showing> {
    let (design, name) = (&section.audit.design, &section.audit.name);
    let (bench, trials) = (Bench::new(replay, design)?, design.trials());
    let cut = Condition::Lesion {
        organ: effect.organ.clone(),
        fraction: effect.fraction,
        activate_hz: effect.activate_hz,
    };
    let verb = if effect.activate_hz.is_some() { "driven" } else { "cut" };
    let clip = |condition: &Condition, title: String| {
        let wanted = |trial: &Trial| {
            (&*trial.condition, trial.situation, trial.checkpoint, trial.seed)
                == (condition, &effect.situation, effect.checkpoint, 1)
        };
        let at = trials.iter().position(wanted).unwrap_or_default();
        let (measured, trace) = bench.trace(&trials[at])?;
        ensure!(
            measured == section.measured[at],
            Damage::new(
                Cause::ReplayDiffers,
                None,
                format!("audit {name}: line {} of cells.csv does not replay", at + 2)
            )
        );
        Ok(Clip::new(
            format!("{title}: {}", outcome(measured.success == 1, measured.reward)),
            replay.rig,
            &trace,
        ))
    };
    Ok(Showing {
        group: "Intact beside lesioned",
        label: format!("{} in {}", effect.label(), effect.situation),
        note: format!(
            "The first of {} seeds of the audit {name}, at checkpoint {}, with the same scene and noise on both sides. Over all seeds the effect is {:+.2}.",
            effect.seeds, effect.checkpoint, effect.effect
        ),
        clips: vec![
            clip(&Condition::Intact, "Intact".into())?,
            clip(&cut, format!("{} {verb}", effect.label()))?,
        ],
        mark: None,
    })
}

/// The block in which two runs part, if they do.
pub fn of_diff(runs: [&Run; 2], diff: &Diff) -> Option<Result<Showing>> {
    let clip = |(run, trace): (&&Run, &Trace)| {
        Ok(Clip::new(name_of(run).to_string_lossy().into(), &run.rig(None)?, trace))
    };
    let (label, clips) = (
        format!("block {}", diff.block?),
        runs.iter().zip(&diff.traces).map(clip).collect::<Result<_>>(),
    );
    let (note, mark) = (diff.sentences().join(" "), diff.first.as_ref().map(|first| first.step));
    Some(clips.map(|clips| Showing { group: "Two runs", label, note, clips, mark }))
}
