//! A cart with a pole on it. The order of its operations is fixed by published fingerprints.

use anyhow::{Result, ensure};
use organism_scenarios::CartPoleSettings;

use super::{Body, Columns, Form, Grade, Outcome, Role, Shape};
use crate::block::Plan;

const GRAVITY: f64 = 9.81;
const MAX_FORCE_N: f64 = 20.0;
const SUBSTEPS: u32 = 10;
const SUBSTEP_S: f64 = 0.001;

pub struct CartPole {
    columns: Columns,
    plant: CartPoleSettings,
    /// x, v, theta (from upright, not wrapped), omega.
    state: [f64; 4],
    /// Each tick's state and the force that the plant applied.
    history: Vec<([f64; 4], f64)>,
}

impl CartPole {
    pub const STEP_S: f64 = 0.01;

    pub fn new(plant: &CartPoleSettings) -> Self {
        let state = ["x_m", "v_m_s", "theta_rad", "omega_rad_s"].map(String::from).to_vec();
        let columns = Columns {
            observation: state.clone(),
            state,
            action: vec!["force_n".into()],
            step_s: Self::STEP_S,
        };
        Self { columns, plant: plant.clone(), state: [0.0; 4], history: Vec::new() }
    }
}

impl Body for CartPole {
    fn columns(&self) -> &Columns {
        &self.columns
    }

    fn reset(&mut self, plan: &Plan) -> Result<()> {
        self.plant = plan.scene.cartpole.clone();
        self.state = [0.0, 0.0, self.plant.theta, 0.0];
        self.history.clear();
        Ok(())
    }

    fn state(&self) -> &[f64] {
        &self.state
    }

    fn observation(&self) -> &[f64] {
        &self.state
    }

    /// The reward is the cosine of the pole's angle.
    fn step(&mut self, action: &[f64]) -> Result<f64> {
        let force = action[0].clamp(-MAX_FORCE_N, MAX_FORCE_N);
        self.history.push((self.state, force));
        let (pole, length) = (self.plant.pole_mass, self.plant.half_length);
        let total = self.plant.cart_mass + pole;
        for _ in 0..SUBSTEPS {
            let [_, v, theta, omega] = self.state;
            let (sin, cos) = (libm::sin(theta), libm::cos(theta));
            let thrust = (force + pole * length * omega * omega * sin) / total;
            let alpha =
                (GRAVITY * sin - cos * thrust) / (length * (4.0 / 3.0 - pole * cos * cos / total));
            let acceleration = thrust - pole * length * alpha * cos / total;
            for (value, rate) in self.state.iter_mut().zip([v, acceleration, omega, alpha]) {
                *value += rate * SUBSTEP_S;
            }
        }
        ensure!(self.state.iter().all(|value| value.is_finite()), "the physics has diverged");
        Ok(libm::cos(self.state[2]))
    }

    fn outcome(&self) -> Outcome {
        let grade = Grade::of(&self.history);
        Outcome {
            success: grade.swing_up_score > 0.0,
            displacement_m: self.state[0].abs(),
            grade: Some(grade),
        }
    }

    fn shapes(&self) -> Vec<Shape> {
        let ([x, _, theta, _], length) = (self.state, 2.0 * self.plant.half_length);
        let z = length + 0.1;
        let tip = [x + length * libm::sin(theta), -0.12, z + length * libm::cos(theta)];
        let cart = [[0.2, 0.0, 0.0], [0.0, 0.08, 0.0], [0.0, 0.0, 0.08]];
        let rod = |role, ends, radius| Shape { role, form: Form::Capsule { ends, radius } };
        vec![
            Shape { role: Role::Torso, form: Form::Box { centre: [x, 0.0, z], axes: cart } },
            rod(Role::Threat, [[x, -0.12, z], tip], 0.03),
            rod(Role::Obstacle, [[-2.4, 0.1, z], [2.4, 0.1, z]], 0.015),
        ]
    }
}
