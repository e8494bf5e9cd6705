//! A situation as users write it: cues, scene elements, reward terms and a success test.
//!
//! Places are given from where the body starts: a distance, and a bearing to the left of ahead.

use std::collections::BTreeMap;

use organism_base::{Context, Result, ensure, ranges, within};
use organism_kernel::settings::one;
use serde::{Deserialize, Serialize};

const MAX_ELEMENTS: usize = 100;

/// By the name of a world, the values of its parameters.
pub type Parameters<T> = BTreeMap<String, BTreeMap<String, T>>;

/// A number, or a range from which each block draws one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a number, or a range such as [-70, 70]")]
pub enum Varying {
    Fixed(f64),
    Between([f64; 2]),
}

impl Default for Varying {
    fn default() -> Self {
        Self::Fixed(0.0)
    }
}

impl Varying {
    pub fn bounds(self) -> [f64; 2] {
        match self {
            Self::Fixed(value) => [value; 2],
            Self::Between(bounds) => bounds,
        }
    }

    /// The value that a number from 0 to 1 picks.
    pub fn at(self, unit: f64) -> f64 {
        let [low, high] = self.bounds();
        low + (high - low) * unit
    }

    /// The same, leaving out the values that are smaller in size than `least`, unless all are.
    pub fn at_least(self, least: f64, unit: f64) -> f64 {
        let [low, high] = self.bounds();
        let (below, above) = ((high.min(-least) - low).max(0.0), (high - low.max(least)).max(0.0));
        match unit * (below + above) {
            _ if least == 0.0 || below + above == 0.0 => self.at(unit),
            along if along < below => low + along,
            along => low.max(least) + along - below,
        }
    }

    /// An error that names the setting, unless all that it can draw lies from `low` to `high`.
    pub fn check(name: &str, value: Self, low: f64, high: f64) -> Result<()> {
        let [from, to] = value.bounds();
        within(name, from, low, high)?;
        within(name, to, low, high)?;
        ensure!(from <= to, "{name} is [{from}, {to}]; put the lower bound first");
        Ok(())
    }
}

/// When a scene is flipped left for right.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mirror {
    #[default]
    Never,
    Random,
    EvenCycles,
}

/// One kind of block.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Situation {
    /// The cue to walk, from 0 to 1.
    pub walk: Varying,
    /// When that cue comes on.
    pub walk_from_s: Varying,
    /// The cue to turn, to the left.
    pub turn_deg: Varying,
    /// When the eyes go dark.
    pub lights_out_s: Option<Varying>,
    /// Each joint starts up to this far from its rest angle.
    pub jitter_rad: f64,
    /// Whether the body goes on from where the last block left it.
    pub continues: bool,
    /// When the scene is flipped left for right.
    pub mirror: Mirror,
    /// Things to walk to.
    pub sources: Vec<Source>,
    /// Posts.
    pub obstacles: Vec<Obstacle>,
    /// Balls that come at the body.
    pub threats: Vec<Threat>,
    /// Forces on the torso.
    pub pushes: Vec<Push>,
    /// The weights of a step's reward.
    pub reward: Reward,
    /// The test that a block must pass.
    pub success: Success,
    /// Where the world's parameters differ from the experiment's.
    #[serde(flatten)]
    pub parameters: Parameters<Varying>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Odour {
    Food,
    A,
    B,
}

/// Something to walk to. It is not solid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Source {
    pub distance_m: Varying,
    #[serde(default)]
    pub bearing_deg: Varying,
    /// A range of bearings leaves out those nearer than this to straight ahead, if it has others.
    #[serde(default)]
    pub aside_deg: f64,
    /// Whether a bright beacon marks it.
    #[serde(default)]
    pub visible: bool,
    pub odour: Option<Odour>,
    /// The odour's concentration at the source. Well above 1, it saturates both antennae nearby.
    #[serde(default = "one")]
    pub strength: f64,
    /// The radius of the sugar on the ground around it.
    #[serde(default)]
    pub sugar_m: f64,
}

/// A solid post.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Obstacle {
    pub distance_m: Varying,
    #[serde(default)]
    pub bearing_deg: Varying,
    pub radius_m: Varying,
}

/// A solid, dark ball that grows as it comes straight to the body's starting place, and stays.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Threat {
    pub distance_m: Varying,
    #[serde(default)]
    pub bearing_deg: Varying,
    /// Before this time it is not there.
    #[serde(default)]
    pub appears_s: Varying,
    /// How long after it appears.
    pub arrives_s: Varying,
    pub start_radius_m: Varying,
    pub radius_m: Varying,
}

/// A force on the torso, towards its left.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Push {
    pub at_s: Varying,
    pub force_n: Varying,
    pub duration_s: Varying,
    /// How far ahead of the torso's centre it acts.
    #[serde(default)]
    pub ahead_m: Varying,
}

/// A step's reward is the sum of these weights, each times its measure.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Reward {
    /// 1.
    pub constant: f64,
    /// The cosine of the torso's tilt.
    pub upright: f64,
    /// Speed over the ground, in m/s.
    pub speed: f64,
    /// Speed in the starting direction, in m/s.
    pub forward: f64,
    /// The cosine of the angle between the heading and the cued one.
    pub heading: f64,
    /// 1 at the first source, 0 as far from it as at the start, and negative beyond.
    pub nearness: f64,
    /// The distance to the nearest threat's surface, in m, up to 1.
    pub clearance: f64,
    /// 1 while touching an obstacle or a threat.
    pub touch: f64,
}

/// A block succeeds if all the conditions that are given hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Success {
    /// At any time.
    pub max_tilt_deg: Option<f64>,
    /// At any time.
    pub max_drift_m: Option<f64>,
    /// Until the cue to walk comes on or a threat appears, whichever is first.
    pub max_drift_before_cue_m: Option<f64>,
    /// At any time.
    pub untouched: bool,
    pub min_ahead_m: Option<f64>,
    pub max_heading_error_deg: Option<f64>,
    /// From the first source.
    pub max_source_distance_m: Option<f64>,
    /// From the far side of every obstacle to the torso's centre.
    pub min_past_obstacles_m: Option<f64>,
    pub nearest_to_first_source: bool,
}

impl Situation {
    /// The most that the reward of a step comes to, at speeds and distances that a body reaches.
    pub fn largest_reward(&self) -> f64 {
        let Reward { constant, upright, speed, forward, heading, nearness, clearance, touch } =
            self.reward;
        let size = |weights: &[f64]| weights.iter().map(|weight| weight.abs()).sum::<f64>();
        size(&[constant, upright, heading, clearance, touch])
            + 2.0 * size(&[speed, forward, nearness])
    }

    /// The earliest time by which its cues, threats, pushes and darkness can all have come.
    pub fn last_event_s(&self) -> f64 {
        let threats = self
            .threats
            .iter()
            .map(|threat| threat.appears_s.bounds()[0] + threat.arrives_s.bounds()[0]);
        let times = self
            .pushes
            .iter()
            .map(|push| push.at_s)
            .chain(self.lights_out_s)
            .chain([self.walk_from_s]);
        times.map(|time| time.bounds()[0]).chain(threats).fold(0.0, f64::max)
    }

    /// Whether it sets anything that only a walking body has.
    pub fn has_scene(&self) -> bool {
        *self
            != Self {
                parameters: self.parameters.clone(),
                continues: self.continues,
                ..Self::default()
            }
    }

    /// Holds every number to its range, and every test to what the scene has.
    pub fn check(&self) -> Result<()> {
        let Self { sources, obstacles, threats, pushes, success, .. } = self;
        let most = [sources.len(), obstacles.len(), threats.len(), pushes.len()].into_iter().max();
        ensure!(most <= Some(MAX_ELEMENTS), "the limit is {MAX_ELEMENTS} elements of each kind");
        ranges!(Varying::check, self, walk: 0..1, walk_from_s: 0..1e6, turn_deg: -3600..3600)?;
        ranges!(within, self, jitter_rad: 0..1)?;
        Varying::check("lights_out_s", self.lights_out_s.unwrap_or_default(), 0.0, 1e6)?;
        for source in sources {
            ranges!(Varying::check, source, distance_m: 0..1000, bearing_deg: -360..360)
                .and(ranges!(within, source, aside_deg: 0..180, sugar_m: 0..1000, strength: 0..1e6))
                .context("sources")?;
        }
        for post in obstacles {
            ranges!(Varying::check, post, distance_m: 0..1000, bearing_deg: -360..360, radius_m: 0.01..10)
            .context("obstacles")?;
        }
        for threat in threats {
            ranges!(Varying::check, threat,
                distance_m: 0..1000, bearing_deg: -360..360, appears_s: 0..1e6, arrives_s: 0.02..1e6,
                start_radius_m: 0.01..10, radius_m: 0.01..10,
            )
            .context("threats")?;
        }
        for push in pushes {
            ranges!(Varying::check, push, at_s: 0..1e6, force_n: -1e15..1e15, duration_s: 0..1e6, ahead_m: -10..10).context("pushes")?;
        }
        ranges!(within, self.reward,
            constant: -100..100, upright: -100..100, speed: -100..100, forward: -100..100,
            heading: -100..100, nearness: -100..100, clearance: -100..100, touch: -100..100,
        )
        .context("reward")?;

        let limits = [
            success.max_tilt_deg,
            success.max_drift_m,
            success.max_drift_before_cue_m,
            success.min_ahead_m,
            success.max_heading_error_deg,
            success.max_source_distance_m,
            success.min_past_obstacles_m,
        ];
        ensure!(
            limits.into_iter().flatten().all(f64::is_finite),
            "success: a limit is not a number"
        );
        ensure!(
            success.min_past_obstacles_m.is_none() || !obstacles.is_empty(),
            "its success needs an obstacle, and it has none"
        );
        let needs_source = success.max_source_distance_m.is_some()
            || success.nearest_to_first_source
            || self.reward.nearness != 0.0;
        ensure!(
            !needs_source || !sources.is_empty(),
            "its reward or success needs a source, and it has none"
        );
        Ok(())
    }
}
