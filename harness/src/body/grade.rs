//! How well a cart-pole episode went. A fingerprint says which episode it was, not how good.

use std::cmp::Ordering;
use std::f64::consts::{FRAC_PI_2, TAU};

use serde::Serialize;

use super::CartPole;

const TRACK_M: f64 = 2.4;
const UPRIGHT_COSINE: f64 = 0.98;
const SETTLED_RAD: f64 = 0.02;
const SETTLED_M: f64 = 0.05;

/// Angles are measured from the nearest upright position.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Grade {
    /// When the pole first passed the horizontal after having been upright.
    pub fell_at_s: Option<f64>,
    /// The start of the last unbroken upright stretch, if the episode ends in one.
    pub upright_from_s: Option<f64>,
    /// The share of the episode in that stretch; 0 if the cart ever left the track.
    pub swing_up_score: f64,
    /// From when the pole stays within 0.02 rad and the cart within 5 cm of the middle.
    pub settled_at_s: Option<f64>,
    pub peak_angle_rad: f64,
    /// The integral of the squared force that the plant applied.
    pub effort_n2_s: f64,
}

impl Grade {
    pub const TITLES: [&str; 6] = [
        "swing-up score",
        "upright from (s)",
        "fell at (s)",
        "settled at (s)",
        "peak angle (rad)",
        "effort (N² s)",
    ];

    /// The values under `TITLES`.
    pub fn shown(&self) -> [String; 6] {
        let time = |time: Option<f64>| time.map_or("never".into(), |time| format!("{time:.2}"));
        [
            format!("{:.4}", self.swing_up_score),
            time(self.upright_from_s),
            time(self.fell_at_s),
            time(self.settled_at_s),
            format!("{:.3}", self.peak_angle_rad),
            format!("{:.1}", self.effort_n2_s),
        ]
    }

    pub(super) fn of(history: &[([f64; 4], f64)]) -> Self {
        let angles: Vec<f64> =
            history.iter().map(|(state, _)| libm::remainder(state[2], TAU).abs()).collect();
        let upright = |tick: usize| libm::cos(history[tick].0[2]) > UPRIGHT_COSINE;
        let off_centre = |tick: usize| history[tick].0[0].abs();
        let ticks = 0..history.len();
        let lasting_from =
            |holds: &dyn Fn(usize) -> bool| ticks.clone().rev().take_while(|&t| holds(t)).last();
        // A pole that starts above the horizontal can fall without first being upright.
        let raised = |&tick: &usize| upright(tick) || tick == 0 && angles[0] <= FRAC_PI_2;
        let fell =
            ticks.clone().skip_while(|tick| !raised(tick)).find(|&tick| angles[tick] > FRAC_PI_2);
        let upright_from = lasting_from(&upright);
        let on_track = ticks.clone().all(|tick| off_centre(tick) <= TRACK_M);
        let seconds = |tick: usize| tick as f64 / (1.0 / CartPole::STEP_S);
        Self {
            fell_at_s: fell.map(seconds),
            upright_from_s: upright_from.map(seconds),
            swing_up_score: upright_from
                .filter(|_| on_track)
                .map_or(0.0, |tick| 1.0 - tick as f64 / history.len() as f64),
            settled_at_s: lasting_from(&|t| angles[t] <= SETTLED_RAD && off_centre(t) <= SETTLED_M)
                .map(seconds),
            peak_angle_rad: angles.iter().copied().fold(0.0, f64::max),
            effort_n2_s: history.iter().map(|(_, force)| force * force * CartPole::STEP_S).sum(),
        }
    }

    /// Better first: by swing-up score, then the later fall, the earlier settling, the less effort.
    pub fn rank(&self, other: &Self) -> Ordering {
        let key = |grade: &Self| {
            let never = |time: Option<f64>| time.unwrap_or(f64::INFINITY);
            [
                -grade.swing_up_score,
                -never(grade.fell_at_s),
                never(grade.settled_at_s),
                grade.effort_n2_s,
            ]
        };
        key(self).partial_cmp(&key(other)).unwrap_or(Ordering::Equal)
    }
}
