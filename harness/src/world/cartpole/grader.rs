//! How well a cart-pole episode went. Angles are measured from the nearest upright position.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use crate::world::grade::{Curve, Grade, GradeFigure, Score};

pub const STEP_S: f64 = 0.01;
const TRACK_M: f64 = 2.4;
const UPRIGHT_COSINE: f64 = 0.98;
const SETTLED_RAD: f64 = 0.02;
const SETTLED_M: f64 = 0.05;

const FIGURE: GradeFigure = GradeFigure {
    name: "cartpole",
    title: "Angle, position and force",
    caption: "The angle is not wrapped: 0° and 360° are both upright.",
    curves: &[
        Curve {
            title: "pole",
            label: "angle from upright (°)",
            kind: "state",
            column: "theta_rad",
            factor: 180.0 / PI,
        },
        Curve { title: "cart", label: "position (m)", kind: "state", column: "x_m", factor: 1.0 },
        Curve {
            title: "controller",
            label: "force asked for (N)",
            kind: "action",
            column: "force_n",
            factor: 1.0,
        },
    ],
};

/// The state before a step, and the force that the plant applied in it.
#[derive(Clone)]
pub struct Tick {
    pub x_m: f64,
    pub theta_rad: f64,
    pub force_n: f64,
}

impl Tick {
    fn angle_rad(&self) -> f64 {
        libm::remainder(self.theta_rad, TAU).abs()
    }

    fn is_upright(&self) -> bool {
        libm::cos(self.theta_rad) > UPRIGHT_COSINE
    }

    fn is_settled(&self) -> bool {
        self.angle_rad() <= SETTLED_RAD && self.x_m.abs() <= SETTLED_M
    }
}

/// The start of the last unbroken stretch in which something holds, if the episode ends in one.
fn lasting_from(history: &[Tick], holds: fn(&Tick) -> bool) -> Option<usize> {
    (0..history.len()).rev().take_while(|&at| holds(&history[at])).last()
}

/// The share of the episode in its last upright stretch; 0 if the cart ever left the track.
fn swing_up_score(history: &[Tick]) -> f64 {
    let on_track = history.iter().all(|tick| tick.x_m.abs() <= TRACK_M);
    lasting_from(history, Tick::is_upright)
        .filter(|_| on_track)
        .map_or(0.0, |at| 1.0 - at as f64 / history.len() as f64)
}

/// Whether the pole ends upright, and has been so for `hold_s`, with the cart on its track. A pole
/// that only swings through is upright for a moment.
pub fn is_held(history: &[Tick], hold_s: f64) -> bool {
    let held_s = swing_up_score(history) * history.len() as f64 * STEP_S;
    held_s > 0.0 && held_s + STEP_S / 2.0 >= hold_s
}

/// When the pole first passed the horizontal, having been raised.
fn fell_at(history: &[Tick]) -> Option<usize> {
    // A pole that starts above the horizontal can fall without first being upright.
    let raised =
        |at: usize| history[at].is_upright() || at == 0 && history[0].angle_rad() <= FRAC_PI_2;
    (0..history.len()).skip_while(|&at| !raised(at)).find(|&at| history[at].angle_rad() > FRAC_PI_2)
}

/// Episodes rank by swing-up score, then the later fall, the earlier settling, the less effort.
pub fn grade(history: &[Tick]) -> Grade {
    let seconds = |at: Option<usize>| at.map(|at| at as f64 / (1.0 / STEP_S));
    let swing_up = swing_up_score(history);
    let upright_from = seconds(lasting_from(history, Tick::is_upright));
    let fell = seconds(fell_at(history));
    let settled = seconds(lasting_from(history, Tick::is_settled));
    let peak = history.iter().map(Tick::angle_rad).fold(0.0, f64::max);
    let effort = history.iter().map(|tick| tick.force_n * tick.force_n * STEP_S).sum();

    let score = |key, title, value, decimals| Score { key, title, value, decimals };
    let or_never = |time: Option<f64>| time.unwrap_or(f64::INFINITY);
    Grade {
        scores: vec![
            score("swing_up_score", "swing-up score", Some(swing_up), 4),
            score("upright_from_s", "upright from (s)", upright_from, 2),
            score("fell_at_s", "fell at (s)", fell, 2),
            score("settled_at_s", "settled at (s)", settled, 2),
            score("peak_angle_rad", "peak angle (rad)", Some(peak), 3),
            score("effort_n2_s", "effort (N² s)", Some(effort), 1),
        ],
        rank: vec![-swing_up, -or_never(fell), or_never(settled), effort],
        figure: &FIGURE,
    }
}
