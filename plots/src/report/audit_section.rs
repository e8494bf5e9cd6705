//! One audit's part of the report, and what it shows in plain sentences.

use organism_audits::audit::{Audit, Effect, Finding, Outcome, Results};
use organism_audits::study::trial::Measured;
use organism_base::{Result, counted, shortened};
use serde::Serialize;

use super::audit_figures;
use crate::figure::{Figure, signed};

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
    verb: String,
    findings: Vec<Finding>,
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
            verb: results.verb.clone(),
            findings: results.findings(),
            protocol: format!(
                "{} of {}, with {} for each comparison. The organs are {}. {}{few}",
                counted(results.cells, "block"),
                counted(results.steps, "step"),
                results.units,
                results.verb,
                results.times
            ),
            sentences: sentences(&audit, &results),
            rows: differing
                .iter()
                .take(MAX_ROWS)
                .map(|&effect| (shortened(&effect.label(), 200), effect.clone()))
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
    let first = &audit.design.measures[0];
    let effects: Vec<&Effect> =
        results.effects.iter().filter(|effect| effect.measure() == first).collect();
    let most = if audit.design.screen { 5 } else { MAX_SENTENCES };
    let (subjects, rest) = audit_figures::largest_labels(&effects, most);
    let sentence = |subject: String| {
        let mut rows: Vec<&Effect> =
            effects.iter().copied().filter(|effect| effect.label() == subject).collect();
        let last = rows.iter().map(|row| row.checkpoint).max();
        rows.retain(|row| Some(row.checkpoint) == last);
        rows.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
        (shortened(&subject, 100), describe(&rows, &results.verb))
    };
    subjects
        .into_iter()
        .map(sentence)
        .chain((!rest.is_empty()).then(|| ("others".into(), rest)))
        .collect()
}

/// `rows` are one subject's, with the largest effect first.
fn describe(rows: &[&Effect], verb: &str) -> String {
    let listed = |chosen: &dyn Fn(&Effect) -> bool, detailed: usize| {
        let named = rows.iter().filter(|row| chosen(row)).enumerate().map(|(at, row)| {
            match at < detailed {
                true => {
                    let success = row.intact_success.zip(row.cut_success).map(|(intact, cut)| {
                        format!("; success {:.0}% → {:.0}%", 100.0 * intact, 100.0 * cut)
                    });
                    format!(
                        "{} ({}{})",
                        row.situation,
                        signed(row.effect),
                        success.unwrap_or_default()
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
        _ if verb == "cut" => "Cutting it",
        _ => "Scaling it",
    };
    let measure = shortened(&rows[0].measure().to_string(), 60);
    // A row can be an effect by its success alone.
    let moves =
        |row: &Effect| row.ci_low.zip(row.ci_high).is_none_or(|(low, high)| low * high > 0.0);
    let found = |row: &Effect| row.outcome == Outcome::Effect && moves(row);
    let doubtful = rows
        .iter()
        .find(|row| row.outcome == Outcome::NoDetectableEffect && row.effect.abs() >= 0.1);
    let although = doubtful.map_or(String::new(), |row| {
        format!(", although {measure} differs by up to {:.2}", row.effect.abs())
    });
    let sentences = [
        listed(&|row| found(row) && row.effect < 0.0, 3)
            .map(|list| format!("{doing} lowers {measure} in {list}.")),
        listed(&|row| found(row) && row.effect > 0.0, 3)
            .map(|list| format!("{doing} raises {measure} in {list}.")),
        listed(&|row| row.outcome == Outcome::Effect && !moves(row), 3)
            .map(|list| format!("{doing} changes the outcome in {list}.")),
        listed(&|row| row.outcome == Outcome::NoDetectableEffect, 0)
            .map(|list| format!("No effect was detected in {list}{although}.")),
        listed(&|row| row.outcome == Outcome::Identical, 0)
            .map(|list| format!("Not one bit changes in {list}.")),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}
