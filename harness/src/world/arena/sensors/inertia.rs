//! What the torso feels of its own motion.

use organism_kernel::STEP_S;

use super::sensor::{Output, Sensor, ramp};
use crate::world::arena::judge::Pose;
use crate::world::arena::scene::Scene;

/// Sideways acceleration, averaged over a tenth of a second: what walking makes, and a hard shove.
const SHOVE_M_S2: [f64; 2] = [4.0, 8.0];

#[derive(Clone, Default)]
struct Accelerometer {
    last: Pose,
    velocity: [f64; 2],
}

impl Accelerometer {
    /// To the torso's left.
    fn sideways_m_s2(&mut self, pose: Pose) -> f64 {
        let last = std::mem::replace(&mut self.last, pose);
        let (sin, cos) = libm::sincos(pose.heading);
        let velocity = [pose.x - last.x, pose.y - last.y].map(|moved| moved / STEP_S);
        let [along_x, along_y] = [0, 1].map(|axis| (velocity[axis] - self.velocity[axis]) / STEP_S);
        self.velocity = velocity;
        along_y * cos - along_x * sin
    }
}

#[derive(Clone, Default)]
pub struct Gyro(Accelerometer);

impl Sensor for Gyro {
    fn outputs(&self) -> Vec<Output> {
        ["yaw_rate_rad_s", "sideways_m_s2", "up"].map(Output::Single).into()
    }

    fn sense(&mut self, _: &Scene, pose: Pose, values: &mut Vec<f64>) {
        let yaw_rate = (pose.heading - self.0.last.heading) / STEP_S;
        values.extend([yaw_rate, self.0.sideways_m_s2(pose), pose.up]);
    }
}

/// The side from which the torso is being pushed.
#[derive(Clone, Default)]
pub struct Shove {
    accelerometer: Accelerometer,
    smoothed_m_s2: f64,
}

impl Sensor for Shove {
    fn outputs(&self) -> Vec<Output> {
        vec![Output::Pair("shove")]
    }

    fn sense(&mut self, _: &Scene, pose: Pose, values: &mut Vec<f64>) {
        self.smoothed_m_s2 += (self.accelerometer.sideways_m_s2(pose) - self.smoothed_m_s2) * 0.2;
        values.extend([-self.smoothed_m_s2, self.smoothed_m_s2].map(|away| ramp(away, SHOVE_M_S2)));
    }
}
