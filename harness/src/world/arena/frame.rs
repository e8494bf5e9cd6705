//! A block's own frame: the body starts at its origin, facing along x, and the ground is at 0.

use super::judge::Pose;

/// The torso's axes ahead and up, in its own frame. They are found from how it stands at rest.
#[derive(Clone, Copy)]
pub struct Bearing {
    ahead: [f64; 3],
    up: [f64; 3],
}

impl Bearing {
    /// Its x and z axes, whichever way those point.
    pub const AXES: Self = Self { ahead: [1.0, 0.0, 0.0], up: [0.0, 0.0, 1.0] };

    /// `axes` is the torso's rotation at rest. The body faces `facing_rad` to the left of the
    /// torso's x axis or, if that is vertical, of the model's.
    pub fn at_rest(axes: [f64; 9], facing_rad: f64) -> Self {
        let own = if axes[6].abs() < 0.99 { libm::atan2(axes[3], axes[0]) } else { 0.0 };
        let (sin, cos) = libm::sincos(own + facing_rad);
        Self {
            ahead: [0, 1, 2].map(|axis| axes[axis] * cos + axes[3 + axis] * sin),
            up: [axes[6], axes[7], axes[8]],
        }
    }

    /// In MuJoCo's frame.
    pub fn pose(&self, [x, y, _]: [f64; 3], axes: [f64; 9]) -> Pose {
        // Leaving out the terms that are zero keeps the sign of a zero.
        let along = |row: usize, own: [f64; 3]| {
            let terms = (0..3)
                .filter(|&axis| own[axis] != 0.0)
                .map(|axis| axes[3 * row + axis] * own[axis]);
            terms.reduce(|sum, term| sum + term).unwrap_or(0.0)
        };
        let heading = libm::atan2(along(1, self.ahead), along(0, self.ahead));
        Pose { x, y, heading, up: along(2, self.up), ..Pose::default() }
    }
}

/// Where a block's frame lies in MuJoCo's.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    pub origin: [f64; 3],
    /// Of its x axis.
    pub heading: f64,
}

impl Frame {
    /// A direction of MuJoCo's, in this frame.
    pub fn direction(&self, direction: [f64; 3]) -> [f64; 3] {
        turned(direction, -self.heading)
    }

    /// A point of MuJoCo's, in this frame.
    pub fn point(&self, point: [f64; 3]) -> [f64; 3] {
        self.direction([0, 1, 2].map(|axis| point[axis] - self.origin[axis]))
    }

    /// A place on the ground, in MuJoCo's frame.
    pub fn outside(&self, x: f64, y: f64) -> [f64; 2] {
        let [x, y, _] = turned([x, y, 0.0], self.heading);
        [self.origin[0] + x, self.origin[1] + y]
    }
}

fn turned([x, y, z]: [f64; 3], angle: f64) -> [f64; 3] {
    if angle == 0.0 {
        return [x, y, z];
    }
    let (sin, cos) = libm::sincos(angle);
    [x * cos - y * sin, x * sin + y * cos, z]
}
