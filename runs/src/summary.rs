//! A ledger in a few figures.

use std::collections::{BTreeMap, BTreeSet};

use organism_kernel::Fingerprint;
use serde::Serialize;

use crate::ledger::{Ledger, Row};

#[derive(Debug, Serialize)]
pub struct Summary {
    pub blocks: u64,
    /// In order of first appearance.
    pub situations: Vec<SituationSummary>,
    pub distinct_actions: usize,
    pub distinct_trajectories: usize,
    pub distinct_states: usize,
    /// The least and the most.
    pub displacement_m: Option<[f64; 2]>,
    pub head: Option<Fingerprint>,
}

#[derive(Debug, Serialize)]
pub struct SituationSummary {
    pub situation: String,
    pub blocks: usize,
    pub mean_reward: f64,
    pub successes: usize,
    /// Whether the situation has a test of success.
    pub tested: bool,
}

impl SituationSummary {
    /// There is at least one row.
    pub fn of(rows: &[&Row]) -> Self {
        Self {
            situation: rows[0].situation.clone(),
            blocks: rows.len(),
            mean_reward: rows.iter().map(|row| row.reward).sum::<f64>() / rows.len() as f64,
            successes: rows.iter().filter(|row| row.success == Some(true)).count(),
            tested: rows.iter().any(|row| row.success.is_some()),
        }
    }
}

impl Ledger {
    /// The rows of each situation, in order of first appearance.
    pub fn by_situation(&self) -> Vec<Vec<&Row>> {
        let mut groups: BTreeMap<&str, Vec<&Row>> = BTreeMap::new();
        self.rows.iter().for_each(|row| groups.entry(&row.situation).or_default().push(row));
        let mut groups: Vec<_> = groups.into_values().collect();
        groups.sort_by_key(|rows| rows[0].block);
        groups
    }

    pub fn summary(&self) -> Summary {
        let distinct =
            |of: fn(&Row) -> &Fingerprint| self.rows.iter().map(of).collect::<BTreeSet<_>>().len();
        let extreme = |pick| self.rows.iter().map(|row| row.displacement_m).reduce(pick);
        Summary {
            blocks: self.blocks(),
            situations: self.by_situation().iter().map(|rows| SituationSummary::of(rows)).collect(),
            distinct_actions: distinct(|row| &row.actions),
            distinct_trajectories: distinct(|row| &row.trajectory),
            distinct_states: distinct(|row| &row.state),
            displacement_m: extreme(f64::min as fn(f64, f64) -> f64)
                .zip(extreme(f64::max))
                .map(Into::into),
            head: self.head(),
        }
    }
}
