//! Reward and success. The judge sees the true scene, which the controller never does.

use super::scene::{Disc, Scene};
use crate::world::situation::Success;

/// Where the torso is, measured from its start.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pose {
    pub time_s: f64,
    pub x: f64,
    pub y: f64,
    /// To the left, and not wrapped.
    pub heading: f64,
    /// The cosine of its tilt.
    pub up: f64,
    pub touching: bool,
}

impl Pose {
    pub fn displacement_m(&self) -> f64 {
        (self.x * self.x + self.y * self.y).sqrt()
    }

    fn distance(&self, disc: &Disc) -> f64 {
        disc.distance(self.x, self.y)
    }
}

/// Follows one block.
#[derive(Clone, Debug)]
pub struct Judge {
    last: Pose,
    least_up: f64,
    most_drift_m: f64,
    most_drift_before_cue_m: f64,
    touched: bool,
}

impl Default for Judge {
    fn default() -> Self {
        Self {
            last: Pose::default(),
            least_up: 1.0,
            most_drift_m: 0.0,
            most_drift_before_cue_m: 0.0,
            touched: false,
        }
    }
}

impl Judge {
    /// The reward for the step that ended in `pose`.
    pub fn reward(&mut self, scene: &Scene, pose: Pose) -> f64 {
        let last = std::mem::replace(&mut self.last, pose);
        self.least_up = self.least_up.min(pose.up);
        self.most_drift_m = self.most_drift_m.max(pose.displacement_m());
        if pose.time_s <= scene.cue_s() {
            self.most_drift_before_cue_m = self.most_drift_m;
        }
        self.touched |= pose.touching;

        let elapsed = pose.time_s - last.time_s;
        let moved = Pose { x: pose.x - last.x, y: pose.y - last.y, ..pose };
        let nearness = scene.sources.first().map_or(0.0, |source| {
            1.0 - pose.distance(&source.sugar) / source.sugar.distance(0.0, 0.0).max(0.1)
        });
        let threats = scene.balls(pose.time_s);
        let clearance = threats.map(|ball| pose.distance(&ball) - ball.radius).fold(1.0, f64::min);
        let weight = &scene.reward;
        weight.constant
            + weight.upright * pose.up
            + weight.speed * moved.displacement_m() / elapsed
            + weight.forward * moved.x / elapsed
            + weight.heading * libm::cos(pose.heading - scene.turn_rad)
            + weight.nearness * nearness
            + weight.clearance * clearance
            + weight.touch * f64::from(pose.touching)
    }

    /// Whether the block so far is a success, if it has a test. Format 1 was `lenient`.
    pub fn success(&self, scene: &Scene, lenient: bool) -> Option<bool> {
        let error = self.last.heading - scene.turn_rad;
        if lenient {
            return Some(self.passes(scene, libm::remainder(error, std::f64::consts::TAU)));
        }
        // A threat that has yet to arrive has not been escaped.
        let whole = self.last.time_s >= scene.last_event_s();
        (scene.success != Success::default()).then(|| whole && self.passes(scene, error))
    }

    fn passes(&self, scene: &Scene, heading_error: f64) -> bool {
        let (test, end) = (&scene.success, &self.last);
        let mut distances = scene.sources.iter().map(|source| end.distance(&source.sugar));
        let first = distances.next().unwrap_or(f64::INFINITY);
        let past =
            |margin| scene.obstacles.iter().all(|post| end.x >= post.x + post.radius + margin);

        test.max_tilt_deg.is_none_or(|most| self.least_up >= libm::cos(most.to_radians()))
            && test.max_drift_m.is_none_or(|most| self.most_drift_m < most)
            && test.max_drift_before_cue_m.is_none_or(|most| self.most_drift_before_cue_m < most)
            && !(test.untouched && self.touched)
            && test.min_ahead_m.is_none_or(|least| end.x >= least)
            && test
                .max_heading_error_deg
                .is_none_or(|most| heading_error.abs() <= most.to_radians())
            && test.max_source_distance_m.is_none_or(|most| first <= most)
            && test.min_past_obstacles_m.is_none_or(past)
            && (!test.nearest_to_first_source || distances.all(|other| first < other))
    }
}
