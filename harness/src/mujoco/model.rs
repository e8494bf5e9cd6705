//! The constant half of a MuJoCo body: its compiled model, with spare solids for the scene.

use mujoco_rs::mujoco_c::{mjtDisableBit, mjtJoint};
use mujoco_rs::prelude::{MjModel, MjtObjBase};
use mujoco_rs::wrappers::{MjContact, MjVfs};
use organism_base::{Context, Error, Result, ensure};
use organism_kernel::STEP_S;

use super::files::{ModelFiles, one_line};
use super::library;
use super::parts::{Contact, contact, own_bodies};

/// The height at which unused solids wait.
pub const PARKED_M: f64 = 1000.0;
/// Of an obstacle, to where its round top begins.
pub const POST_HEIGHT_M: f64 = 0.4;
/// Of the spare solids' names.
const PREFIX: &str = "organism solid ";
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
    /// The root of the tree that the actuators move.
    pub torso: usize,
    /// The geoms of the spare solids.
    pub obstacles: Vec<usize>,
    pub threats: Vec<usize>,
    /// The hinges' places in the state.
    pub hinges: Vec<usize>,
    /// The geoms on which the scene stands.
    pub floors: Vec<usize>,
    /// The body's geoms that collide with nothing.
    pub ghosts: Vec<usize>,
    /// For each geom, whether it is the body's.
    is_own: Vec<bool>,
    /// Whether the scene is added as in format 1.
    pub fixed_scene: bool,
}

impl BodyModel {
    pub fn new(
        files: &ModelFiles,
        solids: Solids,
        motor_steps: u32,
        fixed_scene: bool,
    ) -> Result<Self> {
        library::prepare()?;
        files.check_closed()?;
        let mut compiled = compile(files, solids, fixed_scene, &[])?;
        let own_bodies = own_bodies(&compiled);
        let is_own: Vec<bool> =
            compiled.geom_bodyid().iter().map(|&body| own_bodies[body as usize]).collect();
        let own = |kind: Contact| -> Vec<usize> {
            (0..is_own.len())
                .filter(|&geom| is_own[geom] && !fixed_scene && contact(&compiled, geom) == kind)
                .collect()
        };
        let ghosts = own(Contact::Never);
        let paired: Vec<String> = (own(Contact::ByPairs).into_iter())
            .filter_map(|geom| compiled.id_to_name(MjtObjBase::mjOBJ_GEOM, geom).map(String::from))
            .collect();
        if !paired.is_empty() {
            compiled = compile(files, solids, fixed_scene, &paired)?;
        }
        let solid = |at| compiled.name_to_id(MjtObjBase::mjOBJ_GEOM, &format!("{PREFIX}{at}"));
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

        let is_torso =
            |body: &usize| compiled.body_jntnum()[*body] > 0 && (fixed_scene || own_bodies[*body]);
        let torso = (0..own_bodies.len()).find(is_torso);
        let is_floor = |geom: &usize| {
            let body = compiled.geom_bodyid()[*geom] as usize;
            let stands = compiled.body_treeid()[body] < 0
                && !obstacles.contains(geom)
                && !threats.contains(geom);
            !fixed_scene && stands && contact(&compiled, *geom) != Contact::Never
        };
        let floors = (0..is_own.len()).filter(is_floor).collect();
        ensure!(compiled.nu() > 0, "the model has no actuators");
        let joints = compiled.jnt_type().iter().zip(compiled.jnt_qposadr());
        Ok(Self {
            hinges: joints
                .filter(|joint| *joint.0 == mjtJoint::mjJNT_HINGE)
                .map(|j| *j.1 as usize)
                .collect(),
            torso: torso.context("the model has no joint that an actuator moves")?,
            substeps: substeps as u32,
            compiled,
            obstacles,
            threats,
            floors,
            ghosts,
            is_own,
            fixed_scene,
        })
    }

    /// Whether a contact is between the body and an obstacle or threat.
    pub fn is_touch(&self, contact: &MjContact) -> bool {
        let solid =
            |geom: i32| self.obstacles.iter().chain(&self.threats).any(|&own| own as i32 == geom);
        let [first, second] = contact.geom;
        if self.fixed_scene {
            return contact.dist <= 0.0 && solid(first) != solid(second);
        }
        // Within its margin a contact already pushes. A flex has no geom.
        let own = |geom: i32| self.is_own.get(geom as usize) == Some(&true);
        contact.dist <= contact.includemargin.max(0.0)
            && (solid(first) && own(second) || solid(second) && own(first))
    }
}

/// The model, with this many posts and balls added. They meet every geom that has contact bits, and
/// those named in `paired`.
fn compile(
    files: &ModelFiles,
    Solids { posts, balls }: Solids,
    fixed_scene: bool,
    paired: &[String],
) -> Result<MjModel> {
    let post = format!(r#"type="capsule" size="10 {POST_HEIGHT_M}""#);
    let (mut solids, mut attached, mut pairs) = (String::new(), String::new(), String::new());
    for at in 0..posts + balls {
        let (prefix, all) = (if fixed_scene { PREFIX } else { "" }, i32::MAX);
        let form = if at < posts { &post } else { r#"type="sphere" size="10 0""# };
        solids += &format!(
            r#"<body name="{prefix}{at}" mocap="true" pos="0 0 {PARKED_M}">
                 <geom name="{prefix}{at}" {form} mass="0" contype="{all}" conaffinity="{all}"/>
               </body>"#
        );
        attached += &format!(r#"<attach model="{PREFIX}s" body="{at}" prefix="{PREFIX}"/>"#);
        for geom in paired {
            let geom = geom.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
            pairs += &format!(r#"<pair geom1="{geom}" geom2="{PREFIX}{at}"/>"#);
        }
    }
    // As a model of their own, they take none of the body's defaults.
    let solids = format!("<worldbody>{solids}</worldbody>");
    let added = match fixed_scene {
        true => solids.clone(),
        false => format!(
            r#"<asset><model name="{PREFIX}s" file="organism solids.xml"/></asset>
               <worldbody>{attached}</worldbody><contact>{pairs}</contact>"#
        ),
    };
    let scene = format!(r#"<mujoco><include file="{}"/>{added}</mujoco>"#, ModelFiles::MAIN);
    let mut vfs = MjVfs::new();
    // No stored file has a space in its name.
    vfs.add_from_buffer("organism scene.xml", scene.as_bytes()).context("MuJoCo")?;
    vfs.add_from_buffer("organism solids.xml", format!("<mujoco>{solids}</mujoco>").as_bytes())
        .context("MuJoCo")?;
    files.0.iter().try_for_each(|(name, bytes)| vfs.add_from_buffer(name, bytes).context(name))?;
    MjModel::from_xml_vfs("organism scene.xml", &vfs)
        .map_err(|error| Error::invalid(one_line(&error)))
}
