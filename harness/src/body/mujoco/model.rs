//! The constant half of a MuJoCo body: its compiled model, with spare solids for the scene.

use anyhow::{Context, Result, anyhow, ensure};
use mujoco_rs::mujoco_c::{mjtBias, mjtDisableBit, mjtJoint, mjtTrn};
use mujoco_rs::prelude::{MjModel, MjtObjBase};
use mujoco_rs::wrappers::{MjContact, MjVfs};
use organism_core::Joint;
use organism_network::STEP_S;
use organism_scenarios::{Experiment, suggest};

use super::files::{ModelFiles, one_line};
use super::library;
use crate::body::{Columns, senses};

/// The height at which unused solids wait.
pub const PARKED_M: f64 = 1000.0;
/// Of an obstacle, to where its round top begins.
pub const POST_HEIGHT_M: f64 = 0.4;
const MAX_SUBSTEPS: f64 = 2000.0;

pub struct Model {
    pub files: ModelFiles,
    pub columns: Columns,
    pub(super) compiled: MjModel,
    pub(super) substeps: u32,
    /// The first body that has a joint.
    pub(super) torso: usize,
    /// The geoms of the spare solids.
    pub(super) obstacles: Vec<usize>,
    pub(super) threats: Vec<usize>,
    /// The hinges' places in the state.
    pub(super) hinges: Vec<usize>,
    /// The places in the state that a body can feel: all but those of free joints.
    pub(super) observed: Vec<usize>,
}

impl Model {
    pub fn new(files: ModelFiles, experiment: &Experiment) -> Result<Self> {
        library::prepare()?;
        files.check_closed()?;
        let most = |count: fn(&organism_scenarios::Situation) -> usize| {
            experiment.situations.values().map(count).max().unwrap_or(0)
        };
        let counts = [most(|s| s.obstacles.len()), most(|s| s.threats.len())];
        let mut compiled = compile(&files, counts)?;
        let solid = |at| compiled.name_to_id(MjtObjBase::mjOBJ_GEOM, &solid_name(at));
        let mut obstacles: Vec<usize> = (0..counts[0] + counts[1]).filter_map(solid).collect();
        let threats = obstacles.split_off(counts[0]);

        // A control step is a whole number of physics steps, none longer than the model asks for.
        let substeps = libm::ceil(STEP_S / compiled.opt().timestep - 1e-9).max(1.0);
        ensure!(substeps <= MAX_SUBSTEPS, "the model's timestep is under 0.00001 s, the limit");
        compiled.opt_mut().timestep = STEP_S / substeps;
        // Left on, MuJoCo would quietly restart a simulation that has blown up.
        compiled.opt_mut().disableflags |= mjtDisableBit::mjDSBL_AUTORESET as i32;

        let torso = compiled.body_jntnum().iter().position(|&joints| joints > 0);
        ensure!(compiled.nu() > 0, "the model has no actuators");
        let (columns, observed) = name_columns(&compiled);
        let joints = compiled.jnt_type().iter().zip(compiled.jnt_qposadr());
        Ok(Self {
            hinges: joints
                .filter(|joint| *joint.0 == mjtJoint::mjJNT_HINGE)
                .map(|j| *j.1 as usize)
                .collect(),
            torso: torso.context("the model has no joints")?,
            substeps: substeps as u32,
            files,
            columns,
            compiled,
            obstacles,
            threats,
            observed,
        })
    }

    /// Whether a contact is between the body and an obstacle or threat.
    pub(super) fn is_touch(&self, contact: &MjContact) -> bool {
        let solid =
            |geom: i32| self.obstacles.iter().chain(&self.threats).any(|&own| own as i32 == geom);
        contact.dist <= 0.0 && solid(contact.geom[0]) != solid(contact.geom[1])
    }

    /// How the gait reaches the hinge that the named actuator turns.
    pub(crate) fn joint(&self, actuator: &str, sign: f64, rest_rad: f64) -> Result<Joint> {
        let (model, names) = (&self.compiled, &self.columns.action);
        let id = model.name_to_id(MjtObjBase::mjOBJ_ACTUATOR, actuator).or_else(|| {
            let column = names.iter().position(|name| name == actuator)?;
            model.actuator_ctrladr().iter().position(|&first| first as usize == column)
        });
        let id = id.with_context(|| {
            format!("the model has no actuator `{actuator}`{}", suggest(actuator, names))
        })?;
        let place = (model.actuator_trntype()[id] == mjtTrn::mjTRN_JOINT
            && model.actuator_ctrlnum()[id] == 1)
            .then(|| model.jnt_qposadr()[model.actuator_trnid()[id][0] as usize] as usize)
            .filter(|place| self.hinges.contains(place))
            .and_then(|place| self.observed.iter().position(|&observed| observed == place))
            .with_context(|| {
                format!("the actuator `{actuator}` is not a motor or position servo on a hinge")
            })?;
        let gear = model.actuator_gear()[model.actuator_outadr()[id] as usize][0];
        let servo = model.actuator_biastype()[id] == mjtBias::mjBIAS_AFFINE;
        Ok(Joint {
            angle_column: (senses::names().count() + place) as u32,
            action_column: model.actuator_ctrladr()[id] as u32,
            scale: if servo { gear } else { 1.0 / (gear * model.actuator_gainprm()[id][0]) },
            sign,
            rest_rad,
            servo,
        })
    }
}

fn solid_name(at: usize) -> String {
    format!("organism solid {at}")
}

/// The model, with this many posts and balls added that meet everything in it.
fn compile(files: &ModelFiles, [posts, balls]: [usize; 2]) -> Result<MjModel> {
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
    vfs.add_from_buffer("organism scene.xml", scene.as_bytes())?;
    files.0.iter().try_for_each(|(name, bytes)| vfs.add_from_buffer(name, bytes))?;
    MjModel::from_xml_vfs("organism scene.xml", &vfs).map_err(|error| anyhow!(one_line(&error)))
}

/// The columns, and the places in the state of the joints that are observed.
fn name_columns(model: &MjModel) -> (Columns, Vec<usize>) {
    let name = |kind, id: usize, unnamed: &str| match model.id_to_name(kind, id) {
        Some(name) if !name.is_empty() => name.to_owned(),
        _ => format!("{unnamed}{id}"),
    };
    let (mut positions, mut velocities) = (Vec::new(), Vec::new());
    for (id, kind) in model.jnt_type().iter().enumerate() {
        let (position, velocity): (&[&str], &[&str]) = match kind {
            mjtJoint::mjJNT_FREE => (
                &["x_m", "y_m", "z_m", "qw", "qx", "qy", "qz"],
                &["x_m_s", "y_m_s", "z_m_s", "roll_rad_s", "pitch_rad_s", "yaw_rad_s"],
            ),
            mjtJoint::mjJNT_BALL => {
                (&["qw", "qx", "qy", "qz"], &["roll_rad_s", "pitch_rad_s", "yaw_rad_s"])
            }
            mjtJoint::mjJNT_SLIDE => (&["m"], &["m_s"]),
            mjtJoint::mjJNT_HINGE => (&["rad"], &["rad_s"]),
        };
        let joint = name(MjtObjBase::mjOBJ_JOINT, id, "joint");
        let column = |part| (format!("{joint}_{part}"), *kind != mjtJoint::mjJNT_FREE);
        positions.extend(position.iter().map(column));
        velocities.extend(velocity.iter().map(column));
    }
    let activations = (0..model.na()).map(|at| (format!("activation{at}"), false));
    let (state, felt): (Vec<String>, Vec<bool>) =
        positions.into_iter().chain(velocities).chain(activations).unzip();
    let observed: Vec<usize> = (0..state.len()).filter(|&at| felt[at]).collect();

    let numbered = |kind, unnamed, sizes: &[i32]| -> Vec<String> {
        let of = |(id, &size): (usize, &i32)| {
            let name = name(kind, id, unnamed);
            (0..size)
                .map(move |part| if size == 1 { name.clone() } else { format!("{name}_{part}") })
        };
        sizes.iter().enumerate().flat_map(of).collect()
    };
    let observation = senses::names()
        .chain(observed.iter().map(|&at| state[at].clone()))
        .chain(numbered(MjtObjBase::mjOBJ_SENSOR, "sensor", model.sensor_dim()))
        .collect();
    let action = numbered(MjtObjBase::mjOBJ_ACTUATOR, "actuator", model.actuator_ctrlnum());
    (Columns { state, observation, action, step_s: STEP_S }, observed)
}
