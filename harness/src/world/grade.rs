//! How well a block went, in a world that has a grader. A fingerprint only says which block it was.

use std::cmp::Ordering;

/// The scores of one block.
#[derive(Clone, Debug, PartialEq)]
pub struct Grade {
    /// The same ones, in the same order, for every block of a world.
    pub scores: Vec<Score>,
    /// Blocks rank by these in turn, the least first.
    pub rank: Vec<f64>,
    /// What to draw of graded blocks.
    pub figure: &'static GradeFigure,
}

impl Grade {
    /// Better first.
    pub fn compare(&self, other: &Self) -> Ordering {
        self.rank.partial_cmp(&other.rank).unwrap_or(Ordering::Equal)
    }

    /// The scores' names, for people.
    pub fn titles(&self) -> Vec<&'static str> {
        self.scores.iter().map(|score| score.title).collect()
    }

    /// The values under `titles`.
    pub fn shown(&self) -> Vec<String> {
        let shown = |&Score { value, decimals, .. }: &Score| {
            value.map_or("never".into(), |value| format!("{value:.decimals$}"))
        };
        self.scores.iter().map(shown).collect()
    }
}

/// One number of a grade.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    /// Its name in JSON.
    pub key: &'static str,
    /// Its name for people.
    pub title: &'static str,
    /// `None` for the time of something that never happened.
    pub value: Option<f64>,
    /// How many to show.
    pub decimals: usize,
}

/// Some of a trace's columns against time.
#[derive(Debug, PartialEq)]
pub struct GradeFigure {
    /// Of its files.
    pub name: &'static str,
    /// Above it.
    pub title: &'static str,
    /// Below it.
    pub caption: &'static str,
    /// A panel each.
    pub curves: &'static [Curve],
}

/// One panel of a [`GradeFigure`].
#[derive(Debug, PartialEq)]
pub struct Curve {
    /// Above it.
    pub title: &'static str,
    /// Of the y axis.
    pub label: &'static str,
    /// `state` or `action`.
    pub kind: &'static str,
    /// The column's name.
    pub column: &'static str,
    /// From the column's unit to the label's.
    pub factor: f64,
}
