//! What a walking body can sense of its scene and of its own motion. All of it is engineered.

mod eyes;

use organism_network::STEP_S;
use organism_scenarios::{Odour, Pose, Scene, Sense};

pub use self::eyes::BEACON_RADIUS_M;
use self::eyes::Eyes;

/// Places in the observation. The inertial senses and the turn cue come first, then the pairs.
pub const YAW_RATE: u32 = 0;
pub const TURN_CUE: u32 = 3;
pub const FIRST_SENSE: u32 = 4;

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
/// Sideways acceleration, averaged over a tenth of a second: what walking makes, and a hard shove.
const SHOVE_M_S2: [f64; 2] = [4.0, 8.0];

pub fn names() -> impl Iterator<Item = String> {
    let single = ["yaw_rate_rad_s", "sideways_m_s2", "up", "turn_cue_rad"].map(String::from);
    let pairs =
        Sense::OBSERVED.into_iter().flat_map(|s| [format!("{s}_left"), format!("{s}_right")]);
    single.into_iter().chain(pairs)
}

/// Where `value` lies between two bounds, from 0 to 1.
fn ramp(value: f64, [zero, one]: [f64; 2]) -> f64 {
    ((value - zero) / (one - zero)).clamp(0.0, 1.0)
}

/// Lasts one block.
#[derive(Default)]
pub struct Senses {
    eyes: Eyes,
    last: Pose,
    velocity: [f64; 2],
    shove: f64,
}

impl Senses {
    /// Appends the numbers that `names` names. Call it once a step.
    pub fn sense(&mut self, scene: &Scene, pose: Pose, observation: &mut Vec<f64>) {
        let last = std::mem::replace(&mut self.last, pose);
        let (sin, cos) = libm::sincos(pose.heading);
        let velocity = [pose.x - last.x, pose.y - last.y].map(|moved| moved / STEP_S);
        let [along_x, along_y] = [0, 1].map(|axis| (velocity[axis] - self.velocity[axis]) / STEP_S);
        let sideways = along_y * cos - along_x * sin;
        self.velocity = velocity;
        self.shove += (sideways - self.shove) * 0.2;
        observation.extend([
            (pose.heading - last.heading) / STEP_S,
            sideways,
            pose.up,
            scene.turn_rad,
        ]);

        let sight = self.eyes.look(scene, pose);
        let antennae = [ANTENNA_M[1], -ANTENNA_M[1]].map(|left| {
            [pose.x + ANTENNA_M[0] * cos - left * sin, pose.y + ANTENNA_M[0] * sin + left * cos]
        });
        let on_sugar =
            scene.sources.iter().any(|s| s.sugar.distance(pose.x, pose.y) < s.sugar.radius);
        observation.extend(Sense::OBSERVED.into_iter().flat_map(|sense| match sense {
            Sense::Beacon => sight.beacon,
            Sense::Obstacle => sight.obstacle,
            Sense::Loom => sight.loom,
            Sense::LoomBehind => sight.loom_behind,
            Sense::OdourFood => smell(scene, Odour::Food, antennae),
            Sense::OdourA => smell(scene, Odour::A, antennae),
            Sense::OdourB => smell(scene, Odour::B, antennae),
            Sense::Taste => [f64::from(on_sugar); 2],
            Sense::Shove => [-self.shove, self.shove].map(|away| ramp(away, SHOVE_M_S2)),
            Sense::WalkCue => [scene.walk; 2],
            Sense::Heading => unreachable!("it is not observed"),
        }));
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
