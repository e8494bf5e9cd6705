//! One audit's part of the report, and what it shows in plain sentences.

use organism_audits::audit::{Audit, Effect, Measured, Outcome, Results};
use organism_base::Result;
use serde::Serialize;

use super::audit_figures;
use crate::figure::Figure;

/// The most rows that the page's table lists.
const MAX_ROWS: usize = 400;
const MAX_SENTENCES: usize = 16;

#[derive(Serialize)]
pub struct AuditSection {
    #[serde(skip)]
    pub audit: Audit,
    #[serde(skip)]
    pub measured: Vec<Measured>,
    #[serde(skip)]
    pub results: Results,
    pub figures: Vec<Figure>,
    name: String,
    protocol: String,
    /// A subject, and what is said of it.
    sentences: Vec<(String, String)>,
    rows: Vec<(String, Effect)>,
    rows_left_out: usize,
}

impl AuditSection {
    pub fn new(audit: Audit) -> Result<Self> {
        let (measured, results) = audit.results()?;
        let differing: Vec<_> =
            results.effects.iter().filter(|effect| effect.outcome != Outcome::Identical).collect();
        let few = results.warnings().join(" ");
        Ok(Self {
            figures: audit_figures::all(&audit, &results)?,
            name: audit.name.clone(),
            protocol: format!(
                "{} blocks of {} steps, with {} seeds for each comparison. {few}",
                results.cells, results.steps, results.seeds
            ),
            sentences: sentences(&audit, &results),
            rows: differing
                .iter()
                .take(MAX_ROWS)
                .map(|&effect| (effect.label(), effect.clone()))
                .collect(),
            rows_left_out: differing.len().saturating_sub(MAX_ROWS),
            audit,
            measured,
            results,
        })
    }
}

/// For each organ and control, at the last checkpoint that it was tried on.
fn sentences(audit: &Audit, results: &Results) -> Vec<(String, String)> {
    let mut effects: Vec<&Effect> = results.effects.iter().collect();
    if audit.design.screen {
        effects.sort_by(|a, b| a.effect.total_cmp(&b.effect));
    }
    let mut subjects = audit_figures::labels(effects.iter().copied());
    subjects.truncate(if audit.design.screen { 5 } else { MAX_SENTENCES });
    let sentence = |subject: String| {
        let mut rows: Vec<&Effect> =
            effects.iter().copied().filter(|effect| effect.label() == subject).collect();
        let last = rows.iter().map(|row| row.checkpoint).max();
        rows.retain(|row| Some(row.checkpoint) == last);
        rows.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
        (subject, describe(&rows))
    };
    subjects.into_iter().map(sentence).collect()
}

/// `rows` are one subject's, with the largest effect first.
fn describe(rows: &[&Effect]) -> String {
    let listed = |chosen: &dyn Fn(&Effect) -> bool, detailed: usize| {
        let named = rows.iter().filter(|row| chosen(row)).enumerate().map(|(at, row)| {
            match at < detailed {
                true => {
                    let effect = format!("{:+.2}", row.effect).replace('-', "−");
                    format!(
                        "{} ({effect}; success {:.0}% → {:.0}%)",
                        row.situation,
                        100.0 * row.intact_success,
                        100.0 * row.cut_success
                    )
                }
                false => row.situation.clone(),
            }
        });
        let mut named: Vec<String> = named.collect();
        let last = named.pop()?;
        Some(if named.is_empty() { last } else { format!("{} and {last}", named.join(", ")) })
    };
    let doing = match (rows[0].control, rows[0].activate_hz) {
        (1, _) => "This control",
        (_, Some(_)) => "Driving it",
        _ => "Cutting it",
    };
    let found = |row: &Effect| row.outcome == Outcome::Effect;
    let doubtful = rows
        .iter()
        .find(|row| row.outcome == Outcome::NoDetectableEffect && row.effect.abs() >= 0.1);
    let although = doubtful.map_or(String::new(), |row| {
        format!(", although reward differs by up to {:.2}", row.effect.abs())
    });
    let sentences = [
        listed(&|row| found(row) && row.effect < 0.0, 3)
            .map(|list| format!("{doing} lowers reward in {list}.")),
        listed(&|row| found(row) && row.effect > 0.0, 3)
            .map(|list| format!("{doing} raises reward in {list}.")),
        listed(&|row| row.outcome == Outcome::NoDetectableEffect, 0)
            .map(|list| format!("No effect was detected in {list}{although}.")),
        listed(&|row| row.outcome == Outcome::Identical, 0)
            .map(|list| format!("Not one bit changes in {list}.")),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
