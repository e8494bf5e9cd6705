//! A MuJoCo body in a scene: the built-in quadruped, or a user's own model.

mod files;
mod library;
mod model;
mod shapes;

use std::f64::consts::TAU;
use std::sync::Arc;

use anyhow::{Result, bail};
use mujoco_rs::prelude::{MjData, MjModel};
use organism_network::STEP_S;
use organism_scenarios::{Disc, Judge, Pose, Scene};

pub use self::files::ModelFiles;
pub use self::library::{mujoco_version, on_mujoco_error};
pub use self::model::Model;
use super::senses::Senses;
use super::{Body, Columns, Outcome, Shape};
use crate::block::Plan;

/// MuJoCo's warnings, in its order. After any of them the simulation is not to be trusted.
const WARNINGS: [&str; 7] = [
    "the inertia matrix is near singular",
    "there is no room for more contacts",
    "there is no room for more constraints",
    "a position is not a number, or huge",
    "a velocity is not a number, or huge",
    "an acceleration is not a number, or huge",
    "an action is not a number, or huge",
];

pub struct MujocoBody {
    model: Arc<Model>,
    /// With a copy of the model, because obstacles and threats change size.
    data: MjData<Box<MjModel>>,
    scene: Option<Scene>,
    /// The torso's place and heading at the start.
    origin: [f64; 3],
    pose: Pose,
    steps: u32,
    senses: Senses,
    judge: Judge,
    state: Vec<f64>,
    observation: Vec<f64>,
}

impl MujocoBody {
    pub fn new(model: &Arc<Model>) -> Result<Self> {
        Ok(Self {
            data: MjData::try_new(Box::new(model.compiled.clone()))?,
            model: Arc::clone(model),
            scene: None,
            origin: [0.0; 3],
            pose: Pose::default(),
            steps: 0,
            senses: Senses::default(),
            judge: Judge::default(),
            state: Vec::new(),
            observation: Vec::new(),
        })
    }

    fn scene(&self) -> &Scene {
        self.scene.as_ref().expect("a body is reset before it is used")
    }

    /// Moves one of the model's spare solids into the scene.
    fn place(&mut self, geom: usize, disc: Disc, height: f64) {
        // SAFETY: only a size and its bounding radius change, and no layout. The solid was compiled
        // larger than it can become, so the bounding boxes made then still hold it.
        let model = unsafe { self.data.model_mut() };
        model.geom_size_mut()[geom][0] = disc.radius;
        model.geom_rbound_mut()[geom] = disc.radius + model.geom_size()[geom][1];
        let mocap = model.body_mocapid()[model.geom_bodyid()[geom] as usize] as usize;
        self.data.mocap_pos_mut()[mocap] =
            [self.origin[0] + disc.x, self.origin[1] + disc.y, height];
    }

    /// Sets what the scene does to the body during the coming step.
    fn apply_scene(&mut self) {
        let now = self.pose.time_s;
        for at in 0..self.scene().threats.len() {
            let ball = self.scene().threats[at].at(now);
            self.place(self.model.threats[at], ball, ball.radius);
        }
        let [force, moment] = self.scene().push(now, now + STEP_S);
        let (sin, cos) = libm::sincos(self.pose.heading);
        self.data.xfrc_applied_mut()[self.model.torso] =
            [-force * sin, force * cos, 0.0, 0.0, 0.0, moment];
    }

    /// The torso's x, y, heading and uprightness in MuJoCo's world.
    fn torso(&mut self) -> [f64; 4] {
        // A step leaves positions and sensors as they were before it.
        match self.model.compiled.nsensor() {
            0 => self.data.kinematics(),
            _ => self.data.forward(),
        }
        let ([x, y, _], axes) =
            (self.data.xpos()[self.model.torso], self.data.xmat()[self.model.torso]);
        [x, y, libm::atan2(axes[3], axes[0]), axes[8]]
    }

    fn observe(&mut self) {
        let Self { data, model, state, observation, .. } = self;
        state.clear();
        state.extend(data.qpos().iter().chain(data.qvel()).chain(data.act()));
        observation.clear();
        if let Some(scene) = &self.scene {
            self.senses.sense(scene, self.pose, observation);
        }
        observation.extend(model.observed.iter().map(|&column| state[column]));
        observation.extend(data.sensordata());
    }

    fn check(&self) -> Result<()> {
        let raised = self.data.warning().iter().position(|warning| warning.number > 0);
        let wild = self
            .data
            .qpos()
            .iter()
            .chain(self.data.qvel())
            .any(|value| value.is_nan() || value.abs() > 1e10);
        match raised.map(|warning| WARNINGS[warning]).or(wild.then_some(WARNINGS[4])) {
            Some(cause) => {
                bail!("the physics has diverged: {cause}; try smaller forces or a shorter timestep")
            }
            None => Ok(()),
        }
    }
}

impl Body for MujocoBody {
    fn columns(&self) -> &Columns {
        &self.model.columns
    }

    fn reset(&mut self, plan: &Plan) -> Result<()> {
        match self.model.compiled.nkey() {
            0 => self.data.reset(),
            _ => self.data.reset_keyframe(0)?,
        }
        let mut jitter = plan.jitter.clone();
        for &hinge in &self.model.hinges {
            self.data.qpos_mut()[hinge] += plan.scene.jitter_rad * (2.0 * jitter.unit() - 1.0);
        }
        // Nothing of the last block may outlive it: not its sizes, nor its origin.
        self.origin = [0.0; 3];
        let model = Arc::clone(&self.model);
        for &geom in model.obstacles.iter().chain(&model.threats) {
            self.place(geom, Disc { x: 0.0, y: 0.0, radius: 0.01 }, model::PARKED_M);
        }
        let [x, y, heading, up] = self.torso();
        self.origin = [x, y, heading];
        for (&geom, &post) in model.obstacles.iter().zip(&plan.scene.obstacles) {
            self.place(geom, post, 0.0);
        }
        (self.pose, self.steps) = (Pose { up, ..Pose::default() }, 0);
        (self.senses, self.judge) = Default::default();
        self.scene = Some(plan.scene.clone());
        self.check()?;
        self.apply_scene();
        self.observe();
        Ok(())
    }

    fn state(&self) -> &[f64] {
        &self.state
    }

    fn observation(&self) -> &[f64] {
        &self.observation
    }

    fn step(&mut self, action: &[f64]) -> Result<f64> {
        self.data.ctrl_mut().copy_from_slice(action);
        let mut touching = false;
        for _ in 0..self.model.substeps {
            self.data.step();
            touching |= self.data.contact().iter().any(|contact| self.model.is_touch(contact));
        }
        let [x, y, heading, up] = self.torso();
        let turned = libm::remainder(heading - self.origin[2] - self.pose.heading, TAU);
        self.steps += 1;
        self.pose = Pose {
            time_s: f64::from(self.steps) * STEP_S,
            x: x - self.origin[0],
            y: y - self.origin[1],
            heading: self.pose.heading + turned,
            up,
            touching,
        };
        self.check()?;
        self.apply_scene();
        self.observe();
        let scene = self.scene.as_ref().expect("a body is reset before it is used");
        Ok(self.judge.reward(scene, self.pose))
    }

    fn outcome(&self) -> Outcome {
        Outcome {
            success: self.judge.success(self.scene()),
            displacement_m: self.pose.displacement_m(),
            grade: None,
        }
    }

    fn shapes(&self) -> Vec<Shape> {
        shapes::of(self)
    }
}
