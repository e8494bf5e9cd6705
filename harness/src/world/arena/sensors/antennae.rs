//! Two antennae, which sample each odour.

use super::sensor::{Output, Sensor, ramp};
use crate::world::arena::judge::Pose;
use crate::world::arena::scene::Scene;
use crate::world::situation::Odour;

/// The antennae's tips, ahead of the torso's centre and to each side.
const ANTENNA_M: [f64; 2] = [0.2, 0.1];
/// An odour falls e-fold over this distance, and is lost below the faintest concentration.
const ODOUR_RANGE_M: f64 = 1.0;
const FAINTEST: f64 = 0.02;
/// The two antennae inhibit each other: each reports this much plus the amplified contrast.
const ODOUR_BASE: f64 = 0.05;
const ODOUR_CONTRAST: f64 = 12.5;
/// Over these concentrations that inhibition gives way, and both report all they can.
const ODOUR_SATURATES: [f64; 2] = [1.0, 2.0];

const ODOURS: [(Odour, &str); 3] =
    [(Odour::Food, "odour_food"), (Odour::A, "odour_a"), (Odour::B, "odour_b")];

#[derive(Clone)]
pub struct Antennae;

impl Sensor for Antennae {
    fn outputs(&self) -> Vec<Output> {
        ODOURS.map(|(_, name)| Output::Pair(name)).into()
    }

    fn sense(&mut self, scene: &Scene, pose: Pose, values: &mut Vec<f64>) {
        let (sin, cos) = libm::sincos(pose.heading);
        let tips = [ANTENNA_M[1], -ANTENNA_M[1]].map(|left| {
            [pose.x + ANTENNA_M[0] * cos - left * sin, pose.y + ANTENNA_M[0] * sin + left * cos]
        });
        values.extend(ODOURS.iter().flat_map(|&(odour, _)| smell(scene, odour, tips)));
    }
}

fn smell(scene: &Scene, odour: Odour, antennae: [[f64; 2]; 2]) -> [f64; 2] {
    let [left, right] = antennae.map(|[x, y]| {
        let sources = scene.sources.iter().filter(|source| source.odour == Some(odour));
        sources
            .map(|source| source.strength * libm::exp(-source.sugar.distance(x, y) / ODOUR_RANGE_M))
            .sum::<f64>()
    });
    if left.max(right) < FAINTEST {
        return [0.0; 2];
    }
    let contrast = ODOUR_CONTRAST * (left - right) / (left + right);
    let common = ODOUR_BASE + ramp(left.min(right), ODOUR_SATURATES);
    [contrast, -contrast].map(|more| (common + more).clamp(0.0, 1.0))
}
