//! A MuJoCo simulation whose every failure is an error: it never ends the process, and never goes
//! on quietly.

use mujoco_rs::mujoco_c::{mjData, mjModel};
use mujoco_rs::prelude::{MjData, MjModel};
use organism_base::{Context, Error, ErrorKind, Result};

use super::library::guarded;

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

// Declared again here, because an error unwinds through them.
unsafe extern "C-unwind" {
    fn mj_resetDataKeyframe(model: *const mjModel, data: *mut mjData, key: std::ffi::c_int);
    fn mj_kinematics(model: *const mjModel, data: *mut mjData);
    fn mj_forward(model: *const mjModel, data: *mut mjData);
    fn mj_step(model: *const mjModel, data: *mut mjData);
}

#[derive(Clone)]
pub struct Physics {
    /// With a copy of the model, whose solids may change size.
    pub data: MjData<Box<MjModel>>,
}

impl Physics {
    pub fn new(model: &MjModel) -> Result<Self> {
        Ok(Self { data: MjData::try_new(Box::new(model.clone())).context("MuJoCo")? })
    }

    /// To the model's first keyframe, or to its rest if it has none. It also clears an error.
    pub fn reset(&mut self) -> Result<()> {
        // SAFETY: here and below, the data is the model's own. A keyframe that is missing is skipped.
        self.call(|model, data| unsafe { mj_resetDataKeyframe(model, data, 0) })
    }

    pub fn step(&mut self) -> Result<()> {
        self.call(|model, data| unsafe { mj_step(model, data) })
    }

    /// Brings positions and sensors up to date, which a step leaves as they were before it.
    pub fn refresh(&mut self) -> Result<()> {
        match self.data.model().nsensor() {
            0 => self.call(|model, data| unsafe { mj_kinematics(model, data) }),
            _ => self.call(|model, data| unsafe { mj_forward(model, data) }),
        }
    }

    fn call(&mut self, function: impl FnOnce(*const mjModel, *mut mjData)) -> Result<()> {
        let model: *const mjModel = self.data.model().ffi();
        // SAFETY: only MuJoCo's own functions write through the pointer.
        let data: *mut mjData = unsafe { self.data.ffi_mut() };
        guarded(|| function(model, data))
    }

    /// Fails if MuJoCo has warned since the last reset, or the state has run away.
    pub fn check(&self) -> Result<()> {
        let raised = self.data.warning().iter().position(|warning| warning.number > 0);
        let mut state = self.data.qpos().iter().chain(self.data.qvel());
        let wild = state.any(|value| value.is_nan() || value.abs() > 1e10);
        match raised.map(|warning| WARNINGS[warning]).or(wild.then_some(WARNINGS[4])) {
            Some(cause) => Err(Error::new(
                ErrorKind::Physics,
                format!(
                    "the physics has diverged: {cause}; try smaller forces or a shorter timestep"
                ),
            )),
            None => Ok(()),
        }
    }
}
