//! What a run's events say of whether it replays.

use std::collections::BTreeMap;

use organism_base::Result;
use organism_runs::{Event, Events, Ledger, Run, Verification};
use serde_json::{Value, json};

use crate::page::without_paths;

/// The most rows of each kind; the latest are kept.
const SHOWN: usize = 200;

fn dated(time: &str) -> String {
    time.replace('T', " ").replace('Z', " UTC")
}

pub fn of(run: &Run, ledger: &Ledger, events: &Events) -> Result<Value> {
    let verification = |(time, check): (&str, &Verification)| {
        json!({
            "time": dated(time),
            "passed": check.findings.is_empty(),
            "checked": check.describe(),
            "causes": check.findings.iter().map(|finding| (finding.cause, finding.block, finding.parted)).collect::<Vec<_>>(),
            "platform": check.platform.to_string(),
        })
    };
    let mut reloads: BTreeMap<u64, (usize, String)> = BTreeMap::new();
    for logged in &events.0 {
        let blocks = match &logged.event {
            Event::Verify(check) => check.reloads.iter().map(|reload| reload.block).collect(),
            Event::Resume { from, .. } => vec![*from],
            _ => Vec::new(),
        };
        for block in blocks {
            let entry = reloads.entry(block).or_default();
            *entry = (entry.0 + 1, dated(&logged.time));
        }
    }
    let checkpoints: Vec<u64> = run.checkpoints()?.into_keys().collect();
    let checkpoint = |block: &u64| json!({ "block": block, "state": ledger.row(*block).map(|row| row.state), "reloads": reloads.get(block) });
    let interruption = events.0.iter().rev().find_map(|logged| match &logged.event {
        Event::Interruption(test) => Some(json!({ "time": dated(&logged.time), "half": test.half, "passed": test.passed, "rows": test.rows() })),
        _ => None,
    });
    let resumes = events.0.iter().filter_map(|logged| match logged.event {
        Event::Resume { from, .. } => Some((dated(&logged.time), from)),
        _ => None,
    });
    Ok(json!({
        "standing": events.standing(ledger.head()).map(|(standing, time, check)| (standing, standing.words(), format!("{}: {}", dated(time), check.describe()))),
        "other_controllers": run.other_controllers(events).map(|(block, command)| (block, without_paths(command))).collect::<Vec<_>>(),
        "verifications": events.verifications().rev().take(SHOWN).map(verification).collect::<Vec<_>>(),
        "checkpoint_count": checkpoints.len(),
        "checkpoints": checkpoints[checkpoints.len().saturating_sub(SHOWN)..].iter().map(checkpoint).collect::<Vec<_>>(),
        "resumes": resumes.rev().take(SHOWN).collect::<Vec<_>>(),
        "interruption": interruption,
    }))
}
