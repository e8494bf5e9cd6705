//! One block's scene: a situation with its ranges drawn. The body starts at the origin, facing +x.

use crate::plan::Plan;
use crate::world::situation::{Mirror, Odour, Reward, Success, Varying};

/// A circle on the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Disc {
    pub x: f64,
    pub y: f64,
    pub radius: f64,
}

impl Disc {
    /// From its centre.
    pub fn distance(&self, x: f64, y: f64) -> f64 {
        ((self.x - x) * (self.x - x) + (self.y - y) * (self.y - y)).sqrt()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SceneSource {
    /// Its place, and the reach of its sugar.
    pub sugar: Disc,
    pub visible: bool,
    pub odour: Option<Odour>,
    pub strength: f64,
}

/// A threat on its way.
#[derive(Clone, Debug, PartialEq)]
pub struct Ball {
    start: Disc,
    radius: f64,
    appears_s: f64,
    arrives_s: f64,
}

impl Ball {
    /// `None` until it appears.
    pub fn at(&self, time_s: f64) -> Option<Disc> {
        let left = (1.0 - (time_s - self.appears_s) / self.arrives_s).max(0.0);
        let radius = self.radius + (self.start.radius - self.radius) * left;
        (time_s >= self.appears_s).then_some(Disc {
            x: self.start.x * left,
            y: self.start.y * left,
            radius,
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Shove {
    from_s: f64,
    until_s: f64,
    force_n: f64,
    ahead_m: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    walk: f64,
    walk_from_s: f64,
    pub turn_rad: f64,
    pub jitter_rad: f64,
    pub sources: Vec<SceneSource>,
    pub obstacles: Vec<Disc>,
    pub threats: Vec<Ball>,
    lights_out_s: Option<f64>,
    shoves: Vec<Shove>,
    pub reward: Reward,
    pub success: Success,
}

impl Scene {
    pub fn draw(plan: &Plan) -> Self {
        let (situation, unit) = (&plan.situation, |name: &str| plan.stream(name).unit());
        let mirrored = match situation.mirror {
            Mirror::Never => false,
            Mirror::Random => unit("mirror") < 0.5,
            Mirror::EvenCycles => plan.even_cycle,
        };
        let left = if mirrored { -1.0 } else { 1.0 };
        let draw =
            |name: &str, index: usize, value: Varying| value.at(unit(&format!("{name} {index}")));
        let disc = |name: &str, index, distance, bearing, radius| {
            let distance = draw(&format!("{name} distance"), index, distance);
            let bearing = left * draw(&format!("{name} bearing"), index, bearing).to_radians();
            let radius = draw(&format!("{name} radius"), index, radius);
            Disc { x: distance * libm::cos(bearing), y: distance * libm::sin(bearing), radius }
        };
        Self {
            walk: draw("walk", 0, situation.walk),
            walk_from_s: draw("walk onset", 0, situation.walk_from_s),
            turn_rad: left * draw("turn", 0, situation.turn_deg).to_radians(),
            jitter_rad: situation.jitter_rad,
            lights_out_s: situation.lights_out_s.map(|time| draw("lights", 0, time)),
            sources: each(&situation.sources, |at, source| SceneSource {
                sugar: disc(
                    "source",
                    at,
                    source.distance_m,
                    Varying::Fixed(
                        source
                            .bearing_deg
                            .at_least(source.aside_deg, unit(&format!("source bearing {at}"))),
                    ),
                    Varying::Fixed(source.sugar_m),
                ),
                visible: source.visible,
                odour: source.odour,
                strength: source.strength,
            }),
            obstacles: each(&situation.obstacles, |at, post| {
                disc("obstacle", at, post.distance_m, post.bearing_deg, post.radius_m)
            }),
            threats: each(&situation.threats, |at, threat| Ball {
                start: disc(
                    "threat",
                    at,
                    threat.distance_m,
                    threat.bearing_deg,
                    threat.start_radius_m,
                ),
                radius: draw("threat final radius", at, threat.radius_m),
                appears_s: draw("threat onset", at, threat.appears_s),
                arrives_s: draw("threat arrival", at, threat.arrives_s),
            }),
            shoves: each(&situation.pushes, |at, push| {
                let from_s = draw("push time", at, push.at_s);
                Shove {
                    from_s,
                    until_s: from_s + draw("push duration", at, push.duration_s),
                    force_n: left * draw("push force", at, push.force_n),
                    ahead_m: draw("push place", at, push.ahead_m),
                }
            }),
            reward: situation.reward.clone(),
            success: situation.success.clone(),
        }
    }

    /// The cue to walk.
    pub fn walk(&self, time_s: f64) -> f64 {
        if time_s >= self.walk_from_s { self.walk } else { 0.0 }
    }

    /// The threats that have appeared.
    pub fn balls(&self, time_s: f64) -> impl Iterator<Item = Disc> {
        self.threats.iter().filter_map(move |threat| threat.at(time_s))
    }

    /// When there is first a reason to move: the cue to walk, or a threat.
    pub fn cue_s(&self) -> f64 {
        let walk = (self.walk > 0.0).then_some(self.walk_from_s);
        self.threats
            .iter()
            .map(|threat| threat.appears_s)
            .chain(walk)
            .reduce(f64::min)
            .unwrap_or(0.0)
    }

    /// When the last of its events has come.
    pub fn last_event_s(&self) -> f64 {
        let threats = self.threats.iter().map(|threat| threat.appears_s + threat.arrives_s);
        let times =
            threats.chain(self.shoves.iter().map(|shove| shove.from_s)).chain(self.lights_out_s);
        times.fold(self.walk_from_s, f64::max)
    }

    pub fn is_lit(&self, time_s: f64) -> bool {
        self.lights_out_s.is_none_or(|out| time_s < out)
    }

    /// The mean sideways force (N) and turning moment (N m) between two times.
    pub fn push(&self, from_s: f64, until_s: f64) -> [f64; 2] {
        self.shoves.iter().fold([0.0; 2], |[force, moment], shove| {
            let overlap = (shove.until_s.min(until_s) - shove.from_s.max(from_s)).max(0.0);
            let mean = shove.force_n * overlap / (until_s - from_s);
            [force + mean, moment + mean * shove.ahead_m]
        })
    }
}

fn each<T, U>(items: &[T], make: impl Fn(usize, &T) -> U) -> Vec<U> {
    items.iter().enumerate().map(|(at, item)| make(at, item)).collect()
}
