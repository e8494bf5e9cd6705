//! What a sensor is.

use crate::world::arena::judge::Pose;
use crate::world::arena::scene::Scene;

/// It lasts one block.
pub trait Sensor: CopySensor + Send + Sync {
    /// The signals that it gives.
    fn outputs(&self) -> Vec<Output>;

    /// Appends their values. It is called once a step.
    fn sense(&mut self, scene: &Scene, pose: Pose, values: &mut Vec<f64>);
}

pub enum Output {
    Single(&'static str),
    /// Left and right, each from 0 to 1.
    Pair(&'static str),
}

/// Every sensor that is `Clone` has this.
pub trait CopySensor {
    fn copy(&self) -> Box<dyn Sensor>;
}

impl<S: Sensor + Clone + 'static> CopySensor for S {
    fn copy(&self) -> Box<dyn Sensor> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn Sensor> {
    fn clone(&self) -> Self {
        (**self).copy()
    }
}

/// Where `value` lies between two bounds, from 0 to 1.
pub fn ramp(value: f64, [zero, one]: [f64; 2]) -> f64 {
    ((value - zero) / (one - zero)).clamp(0.0, 1.0)
}
