//! A situation as users write it: cues, scene elements, reward terms and a success test.
//!
//! Places are given from where the body starts: a distance, and a bearing to the left of ahead.

use serde::{Deserialize, Serialize};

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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Situation {
    /// The cue to walk, from 0 to 1.
    pub walk: Varying,
    /// The cue to turn, to the left.
    pub turn_deg: Varying,
    pub lights_out_s: Option<Varying>,
    /// Each joint starts up to this far from its rest angle.
    pub jitter_rad: f64,
    pub mirror: Mirror,
    pub sources: Vec<Source>,
    pub obstacles: Vec<Obstacle>,
    pub threats: Vec<Threat>,
    pub pushes: Vec<Push>,
    pub reward: Reward,
    pub success: Success,
    pub cartpole: CartPoleChanges,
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
    /// Whether a bright beacon marks it.
    #[serde(default)]
    pub visible: bool,
    pub odour: Option<Odour>,
    /// The odour's concentration at the source. Well above 1, it saturates both antennae nearby.
    #[serde(default = "crate::experiment::one")]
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

/// Where a situation's cart-pole differs from the experiment's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct CartPoleChanges {
    pub theta: Option<Varying>,
    pub cart_mass: Option<Varying>,
}
