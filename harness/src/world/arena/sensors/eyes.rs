//! Two compound eyes, and the features that stand in for the optic lobes.
//!
//! The eyes are a ring of facets around the torso. A facet reports only how much of it is bright
//! (a beacon), grey (an obstacle) or dark (a threat), nearer things hiding farther ones. The
//! features are made from those reports alone: no distance or identity reaches them.

use organism_kernel::STEP_S;

use super::sensor::{Output, Sensor, ramp};
use crate::world::arena::judge::Pose;
use crate::world::arena::scene::{Disc, Scene};

pub const BEACON_RADIUS_M: f64 = 0.08;
/// Facet 0 looks backwards on the right; the second half of the ring is the left eye.
const FACETS: usize = 36;
const FACET_DEG: f64 = 360.0 / FACETS as f64;

/// A beacon this far to one side gives that side's full signal. A smaller one than this is lost.
const BEACON_DEG: [f64; 2] = [0.0, 28.0];
const SMALLEST_DEG: f64 = 0.5;
/// Obstacles count from the side to straight ahead, and from this width to that.
const OBSTACLE_FIELD_DEG: [f64; 2] = [115.0, 18.0];
const OBSTACLE_WIDTH_DEG: [f64; 2] = [1.2, 15.0];
/// A threat looms by its width and by how fast that grows.
const LOOM_WIDTH_DEG: [f64; 2] = [10.0, 30.0];
const LOOM_GROWTH_DEG_S: [f64; 2] = [0.0, 12.0];
/// Where the front field of view gives way to the rear one.
const FRONT_DEG: [f64; 2] = [110.0, 90.0];

#[derive(Clone, Copy)]
enum Shade {
    Bright,
    Grey,
    Dark,
}

#[derive(Clone, Default)]
pub struct Eyes {
    /// The last step's width of darkness, and its smoothed growth.
    dark_deg: Option<f64>,
    growth_deg_s: f64,
}

impl Sensor for Eyes {
    fn outputs(&self) -> Vec<Output> {
        ["beacon", "obstacle", "loom", "loom_behind"].map(Output::Pair).into()
    }

    fn sense(&mut self, scene: &Scene, pose: Pose, values: &mut Vec<f64>) {
        let [bright, grey, dark] = image(scene, pose);

        let beacon_deg: f64 = bright.iter().sum();
        let aside = per_eye(&bright, |off| ramp(off, BEACON_DEG));
        let beacon =
            aside.map(|sum| if beacon_deg < SMALLEST_DEG { 0.0 } else { sum / beacon_deg });

        // The eye that sees more of it takes all, so that a post dead ahead is still avoided.
        let [left, right] = per_eye(&grey, |off| ramp(off, OBSTACLE_FIELD_DEG));
        let width = ramp(left + right, OBSTACLE_WIDTH_DEG);
        let obstacle = if left >= right { [width, 0.0] } else { [0.0, width] };

        let dark_deg: f64 = dark.iter().sum();
        let growth = (dark_deg - self.dark_deg.replace(dark_deg).unwrap_or(dark_deg)) / STEP_S;
        self.growth_deg_s += (growth - self.growth_deg_s) * 0.2;
        let looming = ramp(dark_deg, LOOM_WIDTH_DEG) + ramp(self.growth_deg_s, LOOM_GROWTH_DEG_S);
        let share = |sum: f64| {
            if dark_deg < SMALLEST_DEG { 0.0 } else { looming.min(1.0) * sum / dark_deg }
        };
        let loom = per_eye(&dark, |off| ramp(off, FRONT_DEG)).map(share);
        let loom_behind = per_eye(&dark, |off| 1.0 - ramp(off, FRONT_DEG)).map(share);

        values.extend([beacon, obstacle, loom, loom_behind].as_flattened());
    }
}

/// Each eye's facets, summed with a weight for how many degrees off straight ahead they look.
fn per_eye(facets: &[f64; FACETS], weight: impl Fn(f64) -> f64) -> [f64; 2] {
    let (right, left) = facets.split_at(FACETS / 2);
    let term = |(at, seen): (usize, &f64)| {
        if *seen > 0.0 { seen * weight((at as f64 + 0.5) * FACET_DEG) } else { 0.0 }
    };
    [left.iter().enumerate().map(term).sum(), right.iter().rev().enumerate().map(term).sum()]
}

/// For each shade, the degrees of each facet that show it.
fn image(scene: &Scene, pose: Pose) -> [[f64; FACETS]; 3] {
    let mut image = [[0.0; FACETS]; 3];
    if !scene.is_lit(pose.time_s) {
        return image;
    }
    let beacons = scene.sources.iter().filter(|source| source.visible);
    let mut things: Vec<(f64, Disc, Shade)> = beacons
        .map(|source| (Disc { radius: BEACON_RADIUS_M, ..source.sugar }, Shade::Bright))
        .chain(scene.obstacles.iter().map(|&post| (post, Shade::Grey)))
        .chain(scene.balls(pose.time_s).map(|ball| (ball, Shade::Dark)))
        .map(|(disc, shade)| (disc.distance(pose.x, pose.y), disc, shade))
        .collect();
    things.sort_by(|a, b| a.0.total_cmp(&b.0));

    let mut open = [FACET_DEG; FACETS];
    for (distance, disc, shade) in things {
        let half = libm::asin((disc.radius / distance).min(1.0)).to_degrees();
        let centre =
            (libm::atan2(disc.y - pose.y, disc.x - pose.x) - pose.heading).to_degrees() + 180.0;
        let [from, to] = [centre - half, centre + half].map(|edge| edge / FACET_DEG);
        for facet in libm::floor(from) as i64..=libm::floor(to) as i64 {
            let at = facet.rem_euclid(FACETS as i64) as usize;
            let seen = open[at] * (to.min(facet as f64 + 1.0) - from.max(facet as f64));
            image[shade as usize][at] += seen;
            open[at] -= seen;
        }
    }
    image
}
