//! A cart with a pole on it. The order of its operations is fixed by published fingerprints.

mod grader;

use std::collections::BTreeMap;

use organism_base::{Error, ErrorKind, Result, ensure};
use organism_core::Columns;

use self::grader::{STEP_S, Tick, grade, is_held};
use super::interface::{Outcome, World};
use super::kind::{Kind, Parameter, Setup};
use super::motion::Place;
use super::shape::{Form, Role, Shape};
use crate::plan::Plan;

pub const KIND: Kind = Kind {
    name: "cartpole",
    defaults: r#"
        cycle = ["episode"]
        steps_per_block = 2000
        run.cycles = 1
        motor.program = "direct"
        wiring.inputs = {}
        wiring.readouts = {}
        organs.vision = {}
        situations.episode = {}
        cartpole = { theta = 0.2, cart_mass = 1.0, pole_mass = 0.1, half_length = 0.5, hold_s = 2.0 }
    "#,
    parameters: &[
        Parameter { name: "theta", range: [-1000.0, 1000.0] },
        Parameter { name: "cart_mass", range: [0.001, 1e6] },
        Parameter { name: "pole_mass", range: [0.0, 1e6] },
        Parameter { name: "half_length", range: [0.001, 1000.0] },
        Parameter { name: "hold_s", range: [0.0, 10_000.0] },
    ],
    has_scenes: false,
    tests: |_| true,
    mjcf: None,
    step_s: STEP_S,
    build: |setup| Ok(Box::new(CartPole::new(setup)?)),
};

const GRAVITY: f64 = 9.81;
const MAX_FORCE_N: f64 = 20.0;
const SUBSTEPS: u32 = 10;
const SUBSTEP_S: f64 = 0.001;

#[derive(Clone)]
struct CartPole {
    columns: Columns,
    /// As the experiment sets them.
    parameters: BTreeMap<String, f64>,
    /// This block's, in kilograms and metres.
    cart_mass: f64,
    pole_mass: f64,
    half_length: f64,
    /// For how long the pole must have been upright at the end.
    hold_s: f64,
    /// x, v, theta (from upright, not wrapped), omega.
    state: [f64; 4],
    /// Where the cart began the block.
    start_m: f64,
    history: Vec<Tick>,
}

impl CartPole {
    fn new(setup: &Setup) -> Result<Self> {
        ensure!(setup.motor_steps == 1, "it takes one action a step, so motor.steps must be 1");
        let state = ["x_m", "v_m_s", "theta_rad", "omega_rad_s"].map(String::from).to_vec();
        let columns = Columns {
            observation: state.clone(),
            state,
            action: vec!["force_n".into()],
            step_s: STEP_S,
            motor_steps: 1,
            ..Columns::default()
        };
        Ok(Self {
            columns,
            parameters: setup.parameters[KIND.name].clone(),
            cart_mass: 0.0,
            pole_mass: 0.0,
            half_length: 0.0,
            hold_s: 0.0,
            state: [0.0; 4],
            start_m: 0.0,
            history: Vec::new(),
        })
    }
}

impl World for CartPole {
    fn columns(&self) -> &Columns {
        &self.columns
    }

    fn reset(&mut self, plan: &Plan, from: Option<&[f64]>) -> Result<()> {
        let drawn = |name| plan.parameter(KIND.name, name).unwrap_or(self.parameters[name]);
        self.state = [0.0, 0.0, drawn("theta"), 0.0];
        from.inspect(|from| self.state.copy_from_slice(from));
        self.hold_s = drawn("hold_s");
        [self.cart_mass, self.pole_mass, self.half_length] =
            ["cart_mass", "pole_mass", "half_length"].map(drawn);
        self.start_m = self.state[0];
        self.history.clear();
        Ok(())
    }

    fn state(&self) -> &[f64] {
        &self.state
    }

    fn observation(&self) -> &[f64] {
        &self.state
    }

    fn apply(&mut self, action: &[f64]) -> Result<()> {
        let force = action[0].clamp(-MAX_FORCE_N, MAX_FORCE_N);
        self.history.push(Tick { x_m: self.state[0], theta_rad: self.state[2], force_n: force });
        let (pole, length) = (self.pole_mass, self.half_length);
        let total = self.cart_mass + pole;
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
        let finite = self.state.iter().all(|value| value.is_finite());
        ensure!(finite, Error::new(ErrorKind::Physics, "the physics has diverged"));
        Ok(())
    }

    /// The reward is the cosine of the pole's angle.
    fn finish_step(&mut self) -> Result<f64> {
        Ok(libm::cos(self.state[2]))
    }

    fn outcome(&self) -> Outcome {
        Outcome {
            success: Some(is_held(&self.history, self.hold_s)),
            displacement_m: (self.state[0] - self.start_m).abs(),
            grade: Some(grade(&self.history)),
        }
    }

    fn copy(&self) -> Box<dyn World> {
        Box::new(self.clone())
    }

    fn place(&self) -> Option<Place> {
        Some(Place { x_m: self.state[0] - self.start_m, ..Place::default() })
    }

    fn shapes(&self) -> Vec<Shape> {
        let ([x, _, theta, _], length) = (self.state, 2.0 * self.half_length);
        let z = length + 0.1;
        let tip = [x + length * libm::sin(theta), -0.12, z + length * libm::cos(theta)];
        let cart = [[0.2, 0.0, 0.0], [0.0, 0.08, 0.0], [0.0, 0.0, 0.08]];
        let rod = |role, ends, radius| Shape { role, form: Form::Capsule { ends, radius } };
        vec![
            Shape { role: Role::Torso, form: Form::Box { centre: [x, 0.0, z], axes: cart } },
            rod(Role::Threat, [[x, -0.12, z], tip], 0.03),
            rod(Role::Rail, [[-2.4, 0.1, z], [2.4, 0.1, z]], 0.015),
        ]
    }
}
