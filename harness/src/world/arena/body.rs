//! A MuJoCo body in a scene: where things are, and what the body senses of them.

use std::f64::consts::TAU;
use std::sync::Arc;

use organism_base::Result;
use organism_core::Legacy;
use organism_kernel::STEP_S;

use super::columns::Layout;
use super::frame::{Bearing, Frame};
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
    pub frame: Frame,
    bearing: Bearing,
    /// The torso at the start, in MuJoCo's frame.
    start_heading: f64,
    start_height: f64,
    pub lenient: bool,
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
        let fixed_scene = setup.legacy.contains(&Legacy::FixedScene);
        let model = BodyModel::new(setup.files, solids, setup.motor_steps, fixed_scene)?;
        let (sensors, mut physics) = (sensors::all(), Physics::new(&model.compiled)?);
        let mut bearing = Bearing::AXES;
        if !fixed_scene {
            physics.reset()?;
            physics.locate()?;
            bearing =
                Bearing::at_rest(physics.data.xmat()[model.torso], setup.facing_deg.to_radians());
        }
        Ok(Self {
            layout: Arc::new(Layout::new(&model, &sensors, setup)),
            physics,
            model: Arc::new(model),
            bearing,
            start_heading: 0.0,
            start_height: 0.0,
            lenient: setup.legacy.contains(&Legacy::LenientTests),
            scene: Scene::default(),
            frame: Frame::default(),
            pose: Pose::default(),
            judge: Judge::default(),
            state: Vec::new(),
            observation: Vec::new(),
            sensors,
            steps: 0,
            touching: false,
        })
    }

    pub fn start(&mut self, plan: &Plan, from: Option<&[f64]>) -> Result<()> {
        self.scene = Scene::draw(plan);
        self.physics.reset()?;
        let (model, mut jitter) = (Arc::clone(&self.model), plan.stream("jitter"));
        for &hinge in &model.hinges {
            self.physics.data.qpos_mut()[hinge] +=
                self.scene.jitter_rad * (2.0 * jitter.unit() - 1.0);
        }
        if let Some(state) = from {
            self.physics.set_state(state);
        }
        // Nothing of the last block may outlive it: not its sizes, nor its frame.
        self.frame = Frame::default();
        model.obstacles.iter().chain(&model.threats).for_each(|&geom| self.park(geom));
        let torso = self.torso()?;
        (self.start_heading, self.start_height) =
            (torso.heading, self.physics.data.xpos()[model.torso][2]);
        self.frame = Frame {
            origin: [torso.x, torso.y, self.ground([torso.x, torso.y])],
            heading: if model.fixed_scene { 0.0 } else { torso.heading },
        };
        for (&geom, post) in model.obstacles.iter().zip(self.scene.obstacles.clone()) {
            self.stand(geom, post, 0.0);
        }
        self.pose = Pose { up: torso.up, ..Pose::default() };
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
        let turned = libm::remainder(torso.heading - self.start_heading - self.pose.heading, TAU);
        self.steps += 1;
        let [x, y, _] = self.frame.point([torso.x, torso.y, 0.0]);
        self.touching |= !self.model.fixed_scene && self.passes_through(x, y);
        self.pose = Pose {
            time_s: f64::from(self.steps) * STEP_S,
            x,
            y,
            heading: self.pose.heading + turned,
            up: torso.up,
            touching: std::mem::take(&mut self.touching),
        };
        self.look_around()
    }

    /// Whether the body overlaps a solid that it does not collide with, or is above one.
    fn passes_through(&mut self, x: f64, y: f64) -> bool {
        let posts = self.scene.obstacles.iter().copied().map(Some).zip(&self.model.obstacles);
        let balls = self
            .scene
            .threats
            .iter()
            .map(|threat| threat.at(self.pose.time_s))
            .zip(&self.model.threats);
        posts.chain(balls).any(|(disc, &solid)| {
            disc.is_some_and(|disc| {
                disc.distance(x, y) < disc.radius
                    || self.model.ghosts.iter().any(|&ghost| self.physics.overlap(ghost, solid))
            })
        })
    }

    /// Sets the scene for the coming step, and senses it.
    fn look_around(&mut self) -> Result<()> {
        self.physics.check()?;
        let now = self.pose.time_s;
        for at in 0..self.scene.threats.len() {
            if let Some(ball) = self.scene.threats[at].at(now) {
                self.stand(self.model.threats[at], ball, ball.radius);
            }
        }
        let [force, moment] = self.scene.push(now, now + STEP_S);
        let (sin, cos) = libm::sincos(self.pose.heading + self.frame.heading);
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
        Ok(self.bearing.pose(data.xpos()[self.model.torso], data.xmat()[self.model.torso]))
    }

    /// The height of the floor at a place of MuJoCo's.
    fn ground(&self, [x, y]: [f64; 2]) -> f64 {
        self.physics.surface(&self.model.floors, [x, y, self.start_height]).unwrap_or(0.0)
    }

    /// Puts one of the model's spare solids into the scene, with its centre this far above the floor.
    fn stand(&mut self, geom: usize, disc: Disc, height: f64) {
        let [x, y] = self.frame.outside(disc.x, disc.y);
        self.move_solid(geom, disc.radius, [x, y, self.ground([x, y]) + height]);
    }

    fn park(&mut self, geom: usize) {
        self.move_solid(geom, 0.01, [0.0, 0.0, PARKED_M]);
    }

    fn move_solid(&mut self, geom: usize, radius: f64, centre: [f64; 3]) {
        // SAFETY: only a size and its bounding radius change, and no layout. The solid was compiled
        // larger than it can become, so the bounding boxes made then still hold it.
        let model = unsafe { self.physics.data.model_mut() };
        model.geom_size_mut()[geom][0] = radius;
        model.geom_rbound_mut()[geom] = radius + model.geom_size()[geom][1];
        let mocap = model.body_mocapid()[model.geom_bodyid()[geom] as usize] as usize;
        self.physics.data.mocap_pos_mut()[mocap] = centre;
    }
}
