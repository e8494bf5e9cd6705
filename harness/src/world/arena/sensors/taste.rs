//! Whether the torso is over sugar.

use super::sensor::{Output, Sensor};
use crate::world::arena::judge::Pose;
use crate::world::arena::scene::Scene;

#[derive(Clone)]
pub struct Taste;

impl Sensor for Taste {
    fn outputs(&self) -> Vec<Output> {
        vec![Output::Pair("taste")]
    }

    fn sense(&mut self, scene: &Scene, pose: Pose, values: &mut Vec<f64>) {
        let mut patches = scene.sources.iter().map(|source| source.sugar);
        values.extend(
            [f64::from(patches.any(|sugar| sugar.distance(pose.x, pose.y) < sugar.radius)); 2],
        );
    }
}
