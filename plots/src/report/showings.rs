//! What the viewer offers: single blocks, and pairs to compare.

use organism_audits::audit::{Bench, Condition, Effect, Outcome, Trial};
use organism_audits::{Diff, Replay};
use organism_base::{Result, counted, decimal, shortened};
use organism_harness::world::Grade;
use organism_harness::{Detail, Trace};
use organism_runs::Run;
use rayon::prelude::*;
use serde::Serialize;

use super::audit_section::AuditSection;
use super::clip::Clip;
use crate::figure::signed;
use crate::page::name_of;

pub const MAX_SITUATIONS: usize = 24;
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

fn outcome(success: Option<bool>, reward: f64) -> String {
    let verdict = success.map_or("no test", |passed| if passed { "success" } else { "failure" });
    format!("{verdict}, mean reward {}", decimal(reward, 2, false))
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
    let made = replay.map(&[&firsts, more].concat(), Detail::overview(replay.rig.experiment.steps_per_block), |block, record, trace| {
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
        .filter(|section| !section.audit.design.open_loop)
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
    let (verb, label) = (design.verb(), shortened(&effect.label(), 60));
    let clip = |condition: &Condition, title: String| -> Result<Clip> {
        let wanted = |trial: &Trial| {
            (&*trial.condition, trial.situation, trial.checkpoint, trial.seed)
                == (condition, &effect.situation, effect.checkpoint, 1)
        };
        let at = trials.iter().position(wanted).unwrap_or_default();
        let (measured, trace) = bench.trace(&trials[at])?;
        section.audit.confirm(at, &section.measured[at], &measured)?;
        Ok(Clip::new(
            format!(
                "{title}: {}",
                outcome(measured.success.map(|flag| flag == 1), measured.reward)
            ),
            replay.rig,
            &trace,
        ))
    };
    Ok(Showing {
        group: "Intact beside altered",
        label: format!("{label} in {}", effect.situation),
        note: format!(
            "The first of {} of the audit {name}, at checkpoint {}, with the same scene and noise on both sides. Over all seeds the effect on {} is {}.",
            counted(effect.seeds, "seed"),
            effect.checkpoint,
            effect.measure().title(),
            signed(effect.effect)
        ),
        clips: vec![
            clip(&Condition::Intact, "Intact".into())?,
            clip(&cut, format!("{label} {verb}"))?,
        ],
        mark: None,
    })
}

/// The block in which two runs part, if they do.
pub fn of_diff(runs: [&Run; 2], diff: &Diff) -> Option<Result<Showing>> {
    let block = diff.block?;
    let clip = |run: &Run| {
        let (rig, ledger) = (run.rig(None)?, run.ledger()?.sound()?);
        let detail = Detail::overview(rig.experiment.steps_per_block);
        let clip = |_, _, trace| Ok(Clip::new(name_of(&run.folder), &rig, &trace));
        Ok(Replay::new(run, &rig, &ledger)?.map(&[block], detail, clip)?.remove(0))
    };
    let (label, clips) =
        (format!("block {block}"), runs.into_iter().map(clip).collect::<Result<_>>());
    let (note, mark) = (diff.sentences().join(" "), diff.first.as_ref().map(|first| first.step));
    Some(clips.map(|clips| Showing { group: "Two runs", label, note, clips, mark }))
}
