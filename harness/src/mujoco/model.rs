//! The constant half of a MuJoCo body: its compiled model, with spare solids for the scene.

use mujoco_rs::mujoco_c::{mjtDisableBit, mjtJoint};
use mujoco_rs::prelude::{MjModel, MjtObjBase};
use mujoco_rs::wrappers::{MjContact, MjVfs};
use organism_base::{Context, Error, Result, ensure};
use organism_kernel::STEP_S;

use super::files::{ModelFiles, one_line};
use super::library;

/// The height at which unused solids wait.
pub const PARKED_M: f64 = 1000.0;
/// Of an obstacle, to where its round top begins.
pub const POST_HEIGHT_M: f64 = 0.4;
const MAX_SUBSTEPS: f64 = 2000.0;

/// How many spare solids a model has.
#[derive(Clone, Copy)]
pub struct Solids {
    pub posts: usize,
    pub balls: usize,
}

pub struct BodyModel {
    pub compiled: MjModel,
    /// Of the physics, in one motor step.
    pub substeps: u32,
    /// The first body that has a joint.
    pub torso: usize,
    /// The geoms of the spare solids.
    pub obstacles: Vec<usize>,
    pub threats: Vec<usize>,
    /// The hinges' places in the state.
    pub hinges: Vec<usize>,
}

impl BodyModel {
    pub fn new(files: &ModelFiles, solids: Solids, motor_steps: u32) -> Result<Self> {
        library::prepare()?;
        files.check_closed()?;
        let mut compiled = compile(files, solids)?;
        let solid = |at| compiled.name_to_id(MjtObjBase::mjOBJ_GEOM, &solid_name(at));
        let mut obstacles: Vec<usize> =
            (0..solids.posts + solids.balls).filter_map(solid).collect();
        let threats = obstacles.split_off(solids.posts);

        // A motor step is a whole number of physics steps, none longer than the model asks for.
        let motor_step_s = STEP_S / f64::from(motor_steps);
        let substeps = libm::ceil(motor_step_s / compiled.opt().timestep - 1e-9).max(1.0);
        ensure!(
            substeps * f64::from(motor_steps) <= MAX_SUBSTEPS,
            "the model's timestep is under 0.00001 s, the limit"
        );
        compiled.opt_mut().timestep = motor_step_s / substeps;
        // Left on, MuJoCo would quietly restart a simulation that has blown up.
        compiled.opt_mut().disableflags |= mjtDisableBit::mjDSBL_AUTORESET as i32;

        let torso = compiled.body_jntnum().iter().position(|&joints| joints > 0);
        ensure!(compiled.nu() > 0, "the model has no actuators");
        let joints = compiled.jnt_type().iter().zip(compiled.jnt_qposadr());
        Ok(Self {
            hinges: joints
                .filter(|joint| *joint.0 == mjtJoint::mjJNT_HINGE)
                .map(|j| *j.1 as usize)
                .collect(),
            torso: torso.context("the model has no joints")?,
            substeps: substeps as u32,
            compiled,
            obstacles,
            threats,
        })
    }

    /// Whether a contact is between the body and an obstacle or threat.
    pub fn is_touch(&self, contact: &MjContact) -> bool {
        let solid =
            |geom: i32| self.obstacles.iter().chain(&self.threats).any(|&own| own as i32 == geom);
        contact.dist <= 0.0 && solid(contact.geom[0]) != solid(contact.geom[1])
    }
}

fn solid_name(at: usize) -> String {
    format!("organism solid {at}")
}

/// The model, with this many posts and balls added that meet everything in it.
fn compile(files: &ModelFiles, Solids { posts, balls }: Solids) -> Result<MjModel> {
    let post = format!(r#"type="capsule" size="10 {POST_HEIGHT_M}""#);
    let solids: String = (0..posts + balls)
        .map(|at| {
            let (name, all) = (solid_name(at), i32::MAX);
            let form = if at < posts { &post } else { r#"type="sphere" size="10 0""# };
            format!(
                r#"<body mocap="true" pos="0 0 {PARKED_M}">
                     <geom name="{name}" {form} mass="0" contype="{all}" conaffinity="{all}"/>
                   </body>"#
            )
        })
        .collect();
    let main = ModelFiles::MAIN;
    let scene =
        format!(r#"<mujoco><include file="{main}"/><worldbody>{solids}</worldbody></mujoco>"#);
    let mut vfs = MjVfs::new();
    // No stored file has a space in its name.
    vfs.add_from_buffer("organism scene.xml", scene.as_bytes()).context("MuJoCo")?;
    files.0.iter().try_for_each(|(name, bytes)| vfs.add_from_buffer(name, bytes).context(name))?;
    MjModel::from_xml_vfs("organism scene.xml", &vfs)
        .map_err(|error| Error::invalid(one_line(&error)))
}
