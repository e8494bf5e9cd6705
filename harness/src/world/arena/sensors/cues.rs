//! What the situation tells the organism to do.

use super::sensor::{Output, Sensor};
use crate::world::arena::judge::Pose;
use crate::world::arena::scene::Scene;

#[derive(Clone)]
pub struct TurnCue;

impl Sensor for TurnCue {
    fn outputs(&self) -> Vec<Output> {
        vec![Output::Single("turn_cue_rad")]
    }

    fn sense(&mut self, scene: &Scene, _: Pose, values: &mut Vec<f64>) {
        values.push(scene.turn_rad);
    }
}

#[derive(Clone)]
pub struct WalkCue;

impl Sensor for WalkCue {
    fn outputs(&self) -> Vec<Output> {
        vec![Output::Pair("walk_cue")]
    }

    fn sense(&mut self, scene: &Scene, pose: Pose, values: &mut Vec<f64>) {
        values.extend([scene.walk(pose.time_s); 2]);
    }
}
