//! What an audit compares.

use std::collections::BTreeMap;
use std::sync::Arc;

use organism_base::{Result, counted, ensure};
use organism_harness::{Measure, Mode, Window};
use organism_kernel::Fingerprint;
use organism_scenarios::When;
use serde::{Deserialize, Serialize};

use super::condition::Condition;
use crate::statistics::{Version, units_needed};

const MAX_TRIALS: usize = 10_000_000;
const MAX_SHAPLEY_ORGANS: usize = 10;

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
    /// The same, with their ids written out.
    #[serde(default = "only_reward")]
    pub gauges: Vec<Measure>,
    #[serde(default)]
    pub window: Option<Window>,
    #[serde(default = "Manner::of_format_1")]
    pub manner: Manner,
    /// By a condition's label and fraction, what it touches.
    #[serde(default)]
    pub touched: BTreeMap<String, Touched>,
    /// Whether the number of seeds was chosen for the number of rows.
    #[serde(default)]
    pub seeds_chosen: bool,
    /// If given, the seeds are shared out evenly among this many animals, which are then the units.
    #[serde(default)]
    pub animals: Option<u32>,
    /// Whether every condition gets the senses of the intact trial, whatever it does.
    #[serde(default)]
    pub open_loop: bool,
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Touched {
    pub cells: usize,
    /// Of those cells.
    pub port_cells: usize,
    pub connections: usize,
    /// The engineered parts that go with them: `senses`, `reward signal`, `motors` or `network`.
    pub also_cut: Vec<String>,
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
        let replayed =
            self.open_loop.then(|| "Every condition gets the senses of the intact block. ".into());
        touched.into_iter().chain(measured).chain(replayed).collect()
    }

    /// Whether a design that was asked for just now means this stored one.
    pub(super) fn answers(&self, asked: &Self) -> bool {
        let mode = if self.verb() == asked.verb() && self.verb() == "cut" {
            asked.manner.mode
        } else {
            self.manner.mode
        };
        // Format 1 had ten seeds by default, and fewer controls.
        let is_old = self.statistics == Version::FIRST;
        let same_seeds = self.seeds_chosen && asked.seeds_chosen
            || is_old && asked.seeds_chosen && self.seeds == 10;
        let lesions = |design: &Self| {
            Vec::from_iter(
                design
                    .conditions
                    .iter()
                    .filter(|condition| {
                        !condition.is_control() || **condition == Condition::NoBrain
                    })
                    .cloned(),
            )
        };
        let own = Self {
            seeds: if same_seeds { asked.seeds } else { self.seeds },
            seeds_chosen: asked.seeds_chosen,
            conditions: if is_old && lesions(self) == lesions(asked) {
                &asked.conditions
            } else {
                &self.conditions
            }
            .clone(),
            active_types: asked.active_types.clone(),
            statistics: asked.statistics,
            manner: Manner { mode, ..self.manner },
            touched: asked.touched.clone(),
            ..self.clone()
        };
        own == *asked
    }

    /// Whether it has rows of reward that also test success.
    pub fn tests_success(&self) -> bool {
        self.statistics > Version::FIRST && self.measures.contains(&Measure::Reward)
    }

    /// How many seeds make one unit of the statistics.
    pub fn seeds_per_unit(&self) -> u32 {
        self.animals.map_or(1, |animals| self.seeds / animals)
    }

    /// The units of its statistics, such as `14 seeds`.
    pub fn describe_units(&self) -> String {
        match self.animals {
            Some(animals) => format!(
                "{}, each with {}",
                counted(animals, "animal"),
                counted(self.seeds_per_unit(), "seed")
            ),
            None => counted(self.seeds, "seed"),
        }
    }

    /// If none were asked for, takes enough seeds that one clear effect among all rows is found.
    pub(crate) fn choose_seeds(&mut self) {
        let count = |wanted: fn(&Condition) -> bool| {
            self.conditions.iter().filter(|&condition| wanted(condition)).count()
                * self.situations.len()
        };
        let organs = count(|condition| matches!(condition, Condition::Lesion { .. }))
            + self.active_types.values().map(Vec::len).sum::<usize>();
        // Not those of `--controls`, so that asking for them changes no organ's row.
        let rows = organs.max(count(Condition::is_default_control))
            * self.checkpoints.len()
            * self.measures.len();
        if self.seeds_chosen {
            self.seeds = units_needed(2 * rows).max(10);
        }
    }

    pub(super) fn check_limits(&self) -> Result<()> {
        ensure!(self.statistics <= Version::LATEST, "a later release made it");
        ensure!(
            !self.measures.is_empty()
                && self.measures.len() == self.gauges.len()
                && !self.checkpoints.is_empty(),
            "it has no measure or no checkpoint"
        );
        ensure!((1..=10_000).contains(&self.seeds), "--seeds takes 1 to 10000, over all animals");
        ensure!(
            self.animals.is_none_or(|animals| animals > 0 && self.seeds.is_multiple_of(animals)),
            "its animals do not share its seeds evenly"
        );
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
            let applies = |block: &u64| *block == 0 || !condition.has_other_wiring();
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
