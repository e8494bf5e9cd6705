//! A MuJoCo simulation whose every failure is an error: it never ends the process, and never goes
//! on quietly.

use mujoco_rs::mujoco_c::{mjData, mjModel};
use mujoco_rs::prelude::{MjData, MjModel, MjtGeomBase};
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
    fn mj_geomDistance(
        model: *const mjModel,
        data: *mut mjData,
        first: i32,
        second: i32,
        most: f64,
        ends: *mut f64,
    ) -> f64;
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
            0 => self.locate(),
            _ => self.call(|model, data| unsafe { mj_forward(model, data) }),
        }
    }

    /// Brings only positions up to date.
    pub fn locate(&mut self) -> Result<()> {
        self.call(|model, data| unsafe { mj_kinematics(model, data) })
    }

    /// Takes up positions, velocities and activations, side by side.
    pub fn set_state(&mut self, state: &[f64]) {
        let (positions, rest) = state.split_at(self.data.qpos().len());
        let (velocities, activations) = rest.split_at(self.data.qvel().len());
        self.data.qpos_mut().copy_from_slice(positions);
        self.data.qvel_mut().copy_from_slice(velocities);
        self.data.act_mut().copy_from_slice(activations);
    }

    /// Whether two geoms overlap, though they may not collide.
    pub fn overlap(&mut self, first: usize, second: usize) -> bool {
        let (at, bounds) = (self.data.geom_xpos(), self.data.model().geom_rbound());
        let reach = bounds[first] + bounds[second];
        if (0..3).any(|axis| (at[first][axis] - at[second][axis]).abs() > reach) {
            return false;
        }
        let mut distance = 0.0;
        let measured = self.call(|model, data| unsafe {
            distance = mj_geomDistance(
                model,
                data,
                first as i32,
                second as i32,
                0.01,
                std::ptr::null_mut(),
            );
        });
        measured.is_ok() && distance < 0.0
    }

    /// The height of the nearest of these geoms' surfaces below a point or, if there is none, above it.
    pub fn surface(&self, geoms: &[usize], point: [f64; 3]) -> Option<f64> {
        [-1.0, 1.0].into_iter().find_map(|up| {
            let distances = geoms.iter().map(|&geom| self.ray(geom, point, [0.0, 0.0, up]));
            distances
                .filter(|&distance| distance >= 0.0)
                .reduce(f64::min)
                .map(|distance| point[2] + up * distance)
        })
    }

    /// Negative for a miss.
    fn ray(&self, geom: usize, from: [f64; 3], along: [f64; 3]) -> f64 {
        use mujoco_rs::mujoco_c::{mj_rayHfield, mj_rayMesh, mju_rayGeom};
        let (model, data, no_normal) = (self.data.model(), &self.data, std::ptr::null_mut());
        let (kind, at, axes) =
            (model.geom_type()[geom], data.geom_xpos()[geom], data.geom_xmat()[geom]);
        // A plane is drawn with a size, and collides without end.
        let size =
            if kind == MjtGeomBase::mjGEOM_PLANE { [0.0; 3] } else { model.geom_size()[geom] };
        // SAFETY: each function gets a geom of its own type, and only reads.
        unsafe {
            match kind {
                MjtGeomBase::mjGEOM_HFIELD => {
                    mj_rayHfield(model.ffi(), data.ffi(), geom as i32, &from, &along, no_normal)
                }
                MjtGeomBase::mjGEOM_MESH | MjtGeomBase::mjGEOM_SDF => {
                    mj_rayMesh(model.ffi(), data.ffi(), geom as i32, &from, &along, no_normal)
                }
                _ => mju_rayGeom(&at, &axes, &size, &from, &along, kind as i32, no_normal),
            }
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
