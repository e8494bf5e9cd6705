//! What an audit compares.

use std::collections::BTreeMap;
use std::sync::Arc;

use organism_base::{Result, ensure};
use organism_connectome::Rewiring;
use organism_harness::{Measure, Mode, Window};
use organism_kernel::Fingerprint;
use organism_scenarios::When;
use serde::{Deserialize, Serialize};

use crate::statistics::Version;

const MAX_TRIALS: usize = 10_000_000;
const MAX_SHAPLEY_ORGANS: usize = 10;

/// What is done to the organism in a trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Condition {
    Intact,
    /// The organ, or this fraction of its cells, is cut, or made to fire if there is a rate.
    Lesion {
        organ: String,
        fraction: f64,
        activate_hz: Option<f64>,
    },
    /// As many cells as the organ has, drawn anew for each seed.
    RandomLesion {
        like: String,
        activate_hz: Option<f64>,
    },
    /// Every neuron is silenced, which leaves the decoder and the gait.
    NoBrain,
    /// A fresh organism on a null network, drawn and calibrated anew for each seed.
    Rewired {
        keeping: Rewiring,
    },
    /// Several organs at once, for Shapley values.
    Combination {
        organs: Vec<String>,
    },
}

impl Condition {
    pub fn label(&self) -> String {
        match self {
            Self::Intact => "intact".into(),
            Self::Lesion { organ, .. } => organ.clone(),
            Self::RandomLesion { like, .. } => format!("random like {like}"),
            Self::NoBrain => "no brain".into(),
            Self::Rewired { keeping: Rewiring::SuperClasses } => "rewired by super-class".into(),
            Self::Rewired { .. } => "rewired".into(),
            Self::Combination { organs } => organs.join(" + "),
        }
    }

    /// Its key in a design's `touched`.
    pub fn key(&self) -> String {
        format!("{} x {}", self.label(), self.dose().0)
    }

    /// The share of the organ's cells that it touches, and the rate at which it drives them.
    pub fn dose(&self) -> (f64, Option<f64>) {
        match *self {
            Self::Lesion { fraction, activate_hz, .. } => (fraction, activate_hz),
            Self::RandomLesion { activate_hz, .. } => (1.0, activate_hz),
            _ => (1.0, None),
        }
    }

    /// The condition in which just these organs are cut whole.
    pub fn cutting(organs: Vec<String>) -> Self {
        match &organs[..] {
            [] => Self::Intact,
            [organ] => Self::Lesion { organ: organ.clone(), fraction: 1.0, activate_hz: None },
            _ => Self::Combination { organs },
        }
    }
}

/// One block of an audit.
#[derive(Clone, Debug)]
pub struct Trial<'a> {
    pub condition: Arc<Condition>,
    pub situation: &'a str,
    pub checkpoint: u64,
    /// From 1. Trials with the same seed and situation share scene and noise.
    pub seed: u32,
}

/// By situation, the cell types that fire in it, as selectors.
pub type ActiveTypes = BTreeMap<String, Vec<String>>;

/// A request with its defaults filled in, and the comparisons that follow from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Design {
    /// `surrogate` or `tables`.
    pub connectome: String,
    /// Whether the experiment has lesions or activations of its own.
    pub altered: bool,
    pub seeds: u32,
    pub steps: u32,
    pub organs: Vec<String>,
    pub situations: Vec<String>,
    /// Each one's block, and the chain's value there, which ties the audit to the run.
    pub checkpoints: Vec<(u64, Fingerprint)>,
    pub shapley: bool,
    pub screen: bool,
    /// For every situation. The first is `Intact`.
    pub conditions: Vec<Condition>,
    /// For a screen.
    pub active_types: ActiveTypes,
    // Format 1 stored none of the rest.
    #[serde(default = "first_version")]
    pub statistics: Version,
    #[serde(default = "only_reward")]
    pub measures: Vec<Measure>,
    #[serde(default)]
    pub window: Option<Window>,
    #[serde(default = "Manner::of_format_1")]
    pub manner: Manner,
    /// By a condition's label and fraction, what it touches.
    #[serde(default)]
    pub touched: BTreeMap<String, Touched>,
}

fn first_version() -> Version {
    Version::FIRST
}

fn only_reward() -> Vec<Measure> {
    vec![Measure::Reward]
}

/// How the organs of all conditions are cut or driven.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manner {
    /// What a cut leaves.
    pub scale: f64,
    /// What becomes of a driven cell's own activity.
    pub mode: Mode,
    /// When in each block.
    pub when: When,
}

impl Manner {
    fn of_format_1() -> Self {
        Self { mode: Mode::Format1, ..Self::default() }
    }
}

/// How much of the network a condition touches. Where seeds differ, it is the most in any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Touched {
    pub cells: usize,
    /// Of those cells.
    pub port_cells: usize,
    pub connections: usize,
}

impl Design {
    /// What is done to the organs, in a word or a few.
    pub fn verb(&self) -> String {
        let is_driven = self.conditions.iter().any(|condition| condition.dose().1.is_some());
        match self.manner {
            Manner { mode: Mode::Excite, .. } if is_driven => "excited".into(),
            _ if is_driven => "clamped".into(),
            Manner { scale: 0.0, .. } => "cut".into(),
            Manner { scale, .. } => format!("scaled by {scale}"),
        }
    }

    /// When the organs are touched and the measures taken, in sentences. Nothing if throughout.
    pub fn times(&self) -> String {
        let touched =
            self.manner.when.describe().map(|when| format!("They are {} {when}. ", self.verb()));
        let measured = self.window.map(|window| format!("Measures are taken from {window}. "));
        touched.into_iter().chain(measured).collect()
    }

    /// Whether a design that was asked for just now means this stored one.
    pub(super) fn answers(&self, asked: &Self) -> bool {
        let mode = if self.verb() == asked.verb() && self.verb() == "cut" {
            asked.manner.mode
        } else {
            self.manner.mode
        };
        let own = Self {
            active_types: asked.active_types.clone(),
            statistics: asked.statistics,
            manner: Manner { mode, ..self.manner },
            touched: asked.touched.clone(),
            ..self.clone()
        };
        own == *asked
    }

    pub(super) fn check_limits(&self) -> Result<()> {
        ensure!(self.statistics <= Version::LATEST, "a later release made it");
        ensure!(
            !self.measures.is_empty() && !self.checkpoints.is_empty(),
            "it has no measure or no checkpoint"
        );
        ensure!((1..=10_000).contains(&self.seeds), "--seeds takes 1 to 10000");
        ensure!((1..=1_000_000).contains(&self.steps), "--steps takes 1 to 1000000");
        ensure!(
            self.conditions.first() == Some(&Condition::Intact),
            "its first condition must be the intact one"
        );
        ensure!(
            !self.shapley || (1..=MAX_SHAPLEY_ORGANS).contains(&self.organs.len()),
            "--shapley takes 1 to {MAX_SHAPLEY_ORGANS} organs"
        );
        let screened: usize = self
            .situations
            .iter()
            .filter_map(|name| self.active_types.get(name))
            .map(Vec::len)
            .sum();
        let groups = (self.conditions.len() * self.situations.len() + screened)
            .saturating_mul(self.checkpoints.len());
        let trials = groups.saturating_mul(self.seeds as usize);
        ensure!(
            trials <= MAX_TRIALS,
            "that is {trials} blocks, and the limit for an audit is {MAX_TRIALS}"
        );
        Ok(())
    }

    /// Every set of the organs, in the order of the sets as bits.
    pub(super) fn combinations(&self) -> impl Iterator<Item = Condition> + '_ {
        (0..1usize << self.organs.len()).map(|set| {
            let members = self.organs.iter().enumerate().filter(|(at, _)| set >> at & 1 == 1);
            Condition::cutting(members.map(|member| member.1.clone()).collect())
        })
    }

    /// Every trial, with the seeds of one comparison together and all intact trials first.
    pub fn trials(&self) -> Vec<Trial<'_>> {
        let common = self
            .conditions
            .iter()
            .flat_map(|c| self.situations.iter().map(move |s| (c.clone(), s)));
        let screened = self.situations.iter().flat_map(|situation| {
            let types = self.active_types.get(situation).into_iter().flatten();
            types.map(move |selector| (Condition::cutting(vec![selector.clone()]), situation))
        });
        let mut trials = Vec::new();
        for (condition, situation) in common.chain(screened) {
            // What was learnt on one wiring means nothing on another.
            let applies =
                |block: &u64| *block == 0 || !matches!(condition, Condition::Rewired { .. });
            let shared = Arc::new(condition.clone());
            for checkpoint in self.checkpoints.iter().map(|checkpoint| checkpoint.0).filter(applies)
            {
                trials.extend((1..=self.seeds).map(|seed| Trial {
                    condition: shared.clone(),
                    situation,
                    checkpoint,
                    seed,
                }));
            }
        }
        trials
    }
}
