//! A MuJoCo body in a scene: where things are, and what the body senses of them.

use std::f64::consts::TAU;
use std::sync::Arc;

use organism_base::Result;
use organism_kernel::STEP_S;

use super::columns::Layout;
use super::judge::{Judge, Pose};
use super::scene::{Disc, Scene};
use super::sensors;
use super::sensors::sensor::Sensor;
use crate::mujoco::model::{BodyModel, PARKED_M, Solids};
use crate::mujoco::physics::Physics;
use crate::plan::Plan;
use crate::world::kind::Setup;
use crate::world::situation::Situation;

#[derive(Clone)]
pub struct Arena {
    pub model: Arc<BodyModel>,
    pub layout: Arc<Layout>,
    pub physics: Physics,
    pub scene: Scene,
    /// The torso at the start, in MuJoCo's frame.
    pub origin: Pose,
    /// The torso now, from its start.
    pub pose: Pose,
    pub judge: Judge,
    pub state: Vec<f64>,
    pub observation: Vec<f64>,
    sensors: Vec<Box<dyn Sensor>>,
    steps: u32,
    /// Whether the body has met an obstacle or a threat in this step.
    touching: bool,
}

impl Arena {
    pub fn new(setup: &Setup) -> Result<Self> {
        let most = |count: fn(&Situation) -> usize| {
            setup.situations.values().map(count).max().unwrap_or(0)
        };
        let solids =
            Solids { posts: most(|own| own.obstacles.len()), balls: most(|own| own.threats.len()) };
        let (model, sensors) =
            (BodyModel::new(setup.files, solids, setup.motor_steps)?, sensors::all());
        Ok(Self {
            layout: Arc::new(Layout::new(&model, &sensors, setup.motor_steps)),
            physics: Physics::new(&model.compiled)?,
            model: Arc::new(model),
            scene: Scene::default(),
            origin: Pose::default(),
            pose: Pose::default(),
            judge: Judge::default(),
            state: Vec::new(),
            observation: Vec::new(),
            sensors,
            steps: 0,
            touching: false,
        })
    }

    pub fn start(&mut self, plan: &Plan) -> Result<()> {
        self.scene = Scene::draw(plan);
        self.physics.reset()?;
        let (model, mut jitter) = (Arc::clone(&self.model), plan.stream("jitter"));
        for &hinge in &model.hinges {
            self.physics.data.qpos_mut()[hinge] +=
                self.scene.jitter_rad * (2.0 * jitter.unit() - 1.0);
        }
        // Nothing of the last block may outlive it: not its sizes, nor its origin.
        self.origin = Pose::default();
        for &geom in model.obstacles.iter().chain(&model.threats) {
            self.place(geom, Disc { x: 0.0, y: 0.0, radius: 0.01 }, PARKED_M);
        }
        self.origin = self.torso()?;
        for (&geom, post) in model.obstacles.iter().zip(self.scene.obstacles.clone()) {
            self.place(geom, post, 0.0);
        }
        self.pose = Pose { up: self.origin.up, ..Pose::default() };
        (self.sensors, self.judge, self.steps, self.touching) =
            (sensors::all(), Judge::default(), 0, false);
        self.look_around()
    }

    /// One motor step.
    pub fn actuate(&mut self, action: &[f64]) -> Result<()> {
        self.physics.data.ctrl_mut().copy_from_slice(action);
        for _ in 0..self.model.substeps {
            self.physics.step()?;
            self.touching |=
                self.physics.data.contact().iter().any(|contact| self.model.is_touch(contact));
        }
        // A motor program that is faster than the sensors still feels its joints.
        if self.layout.columns.motor_steps > 1 {
            self.read_state();
            let felt = self.layout.felt.iter().map(|&place| self.state[place]);
            self.observation[self.layout.first_felt..]
                .iter_mut()
                .zip(felt)
                .for_each(|(old, new)| *old = new);
        }
        Ok(())
    }

    /// Finds where the step's actions have left the body.
    pub fn settle(&mut self) -> Result<()> {
        let torso = self.torso()?;
        let turned = libm::remainder(torso.heading - self.origin.heading - self.pose.heading, TAU);
        self.steps += 1;
        self.pose = Pose {
            time_s: f64::from(self.steps) * STEP_S,
            x: torso.x - self.origin.x,
            y: torso.y - self.origin.y,
            heading: self.pose.heading + turned,
            up: torso.up,
            touching: std::mem::take(&mut self.touching),
        };
        self.look_around()
    }

    /// Sets the scene for the coming step, and senses it.
    fn look_around(&mut self) -> Result<()> {
        self.physics.check()?;
        let now = self.pose.time_s;
        for at in 0..self.scene.threats.len() {
            let ball = self.scene.threats[at].at(now);
            self.place(self.model.threats[at], ball, ball.radius);
        }
        let [force, moment] = self.scene.push(now, now + STEP_S);
        let (sin, cos) = libm::sincos(self.pose.heading);
        self.physics.data.xfrc_applied_mut()[self.model.torso] =
            [-force * sin, force * cos, 0.0, 0.0, 0.0, moment];

        self.read_state();
        self.observation.clear();
        for sensor in &mut self.sensors {
            sensor.sense(&self.scene, self.pose, &mut self.observation);
        }
        self.observation.extend(self.layout.felt.iter().map(|&place| self.state[place]));
        self.observation.extend(self.physics.data.sensordata());
        Ok(())
    }

    fn read_state(&mut self) {
        let data = &self.physics.data;
        self.state.clear();
        self.state.extend(data.qpos().iter().chain(data.qvel()).chain(data.act()));
    }

    /// In MuJoCo's frame.
    fn torso(&mut self) -> Result<Pose> {
        self.physics.refresh()?;
        let data = &self.physics.data;
        let ([x, y, _], axes) = (data.xpos()[self.model.torso], data.xmat()[self.model.torso]);
        Ok(Pose { x, y, heading: libm::atan2(axes[3], axes[0]), up: axes[8], ..Pose::default() })
    }

    /// Moves one of the model's spare solids into the scene.
    fn place(&mut self, geom: usize, disc: Disc, height: f64) {
        // SAFETY: only a size and its bounding radius change, and no layout. The solid was compiled
        // larger than it can become, so the bounding boxes made then still hold it.
        let model = unsafe { self.physics.data.model_mut() };
        model.geom_size_mut()[geom][0] = disc.radius;
        model.geom_rbound_mut()[geom] = disc.radius + model.geom_size()[geom][1];
        let mocap = model.body_mocapid()[model.geom_bodyid()[geom] as usize] as usize;
        self.physics.data.mocap_pos_mut()[mocap] =
            [self.origin.x + disc.x, self.origin.y + disc.y, height];
    }
}
