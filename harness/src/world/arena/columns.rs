//! The names of a walking body's numbers: the arena's sensors, then its joints, then its own sensors.

use mujoco_rs::mujoco_c::{mjtBias, mjtDyn, mjtGain, mjtJoint, mjtTrn};
use mujoco_rs::prelude::{MjModel, MjtObjBase};
use organism_core::{Columns, Hinge, Legacy, Signal, Signals};
use organism_kernel::STEP_S;

use super::sensors::sensor::{Output, Sensor};
use crate::mujoco::model::BodyModel;
use crate::world::kind::Setup;

pub struct Layout {
    pub columns: Columns,
    /// The places in the state that a body can feel: all but those of free joints.
    pub felt: Vec<usize>,
    /// Where they begin in the observation.
    pub first_felt: usize,
}

impl Layout {
    pub fn new(model: &BodyModel, sensors: &[Box<dyn Sensor>], setup: &Setup) -> Self {
        let compiled = &model.compiled;
        let (state, felt) = name_state(compiled);
        let mut columns =
            Columns { step_s: STEP_S, motor_steps: setup.motor_steps, ..Columns::default() };
        for output in sensors.iter().flat_map(|sensor| sensor.outputs()) {
            match output {
                Output::Single(name) => columns.observation.push(name.into()),
                Output::Pair(name) => add_signal(
                    &mut columns,
                    name.into(),
                    ["left", "right"].map(|side| format!("{name}_{side}")).into(),
                ),
            }
        }
        let first_felt = columns.observation.len();
        columns.observation.extend(felt.iter().map(|&at| state[at].clone()));
        for (id, &width) in compiled.sensor_dim().iter().enumerate() {
            let name = name_of(compiled, MjtObjBase::mjOBJ_SENSOR, id, "sensor");
            let taken = Signals::of(&columns);
            let clashes =
                numbered(&name, width).iter().chain([&name]).any(|own| taken.find(own).is_ok());
            let name = if clashes { format!("sensor.{name}") } else { name };
            match numbered(&name, width) {
                _ if width == 1 => columns.observation.push(name),
                parts => add_signal(&mut columns, name, parts),
            }
        }
        for (id, &width) in compiled.actuator_ctrlnum().iter().enumerate() {
            columns.action.extend(numbered(
                &name_of(compiled, MjtObjBase::mjOBJ_ACTUATOR, id, "actuator"),
                width,
            ));
            let angle_column =
                |place| Some(first_felt + felt.iter().position(|&own| own == place)?);
            let fits =
                takes_torque_or_angle(compiled, id) || setup.legacy.contains(&Legacy::AnyActuator);
            columns
                .hinges
                .resize(columns.action.len(), hinge(model, id, angle_column).filter(|_| fits));
        }
        Self { columns: Columns { state, ..columns }, felt, first_felt }
    }
}

fn add_signal(columns: &mut Columns, name: String, parts: Vec<String>) {
    let first = columns.observation.len() as u32;
    columns.observation.extend(parts);
    columns
        .signals
        .push(Signal { name, columns: (first..columns.observation.len() as u32).collect() });
}

fn name_of(model: &MjModel, kind: MjtObjBase, id: usize, unnamed: &str) -> String {
    match model.id_to_name(kind, id) {
        Some(name) if !name.is_empty() => name.to_owned(),
        _ => format!("{unnamed}{id}"),
    }
}

fn numbered(name: &str, width: i32) -> Vec<String> {
    (0..width).map(|part| if width == 1 { name.into() } else { format!("{name}_{part}") }).collect()
}

/// Whether an actuator is a motor or a position servo, and no speed servo, muscle or the like.
fn takes_torque_or_angle(model: &MjModel, id: usize) -> bool {
    let (gain, bias) = (model.actuator_gainprm()[id][0], model.actuator_biasprm()[id]);
    let follows = matches!(
        model.actuator_dyntype()[id],
        mjtDyn::mjDYN_NONE | mjtDyn::mjDYN_FILTER | mjtDyn::mjDYN_FILTEREXACT
    );
    let is_plain = match model.actuator_biastype()[id] {
        mjtBias::mjBIAS_NONE => true,
        mjtBias::mjBIAS_AFFINE => bias[1] == -gain,
        _ => false,
    };
    follows
        && is_plain
        && gain != 0.0
        && model.actuator_gaintype()[id] == mjtGain::mjGAIN_FIXED
        && model.actuator_plugin()[id] < 0
}

/// The hinge that an actuator turns. `angle_column` finds a place of the state in the observation.
fn hinge(
    body: &BodyModel,
    id: usize,
    angle_column: impl Fn(usize) -> Option<usize>,
) -> Option<Hinge> {
    let model = &body.compiled;
    let on_joint =
        model.actuator_trntype()[id] == mjtTrn::mjTRN_JOINT && model.actuator_ctrlnum()[id] == 1;
    let place = on_joint
        .then(|| model.jnt_qposadr()[model.actuator_trnid()[id][0] as usize] as usize)
        .filter(|place| body.hinges.contains(place))?;
    let gear = model.actuator_gear()[model.actuator_outadr()[id] as usize][0];
    let servo = model.actuator_biastype()[id] == mjtBias::mjBIAS_AFFINE;
    Some(Hinge {
        angle_column: angle_column(place)? as u32,
        servo,
        scale: if servo { gear } else { 1.0 / (gear * model.actuator_gainprm()[id][0]) },
    })
}

/// The state's names, and the places in it that are felt.
fn name_state(model: &MjModel) -> (Vec<String>, Vec<usize>) {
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
        let joint = name_of(model, MjtObjBase::mjOBJ_JOINT, id, "joint");
        let column = |part| (format!("{joint}_{part}"), *kind != mjtJoint::mjJNT_FREE);
        positions.extend(position.iter().map(column));
        velocities.extend(velocity.iter().map(column));
    }
    let activations = (0..model.na()).map(|at| (format!("activation{at}"), false));
    let (state, felt): (Vec<String>, Vec<bool>) =
        positions.into_iter().chain(velocities).chain(activations).unzip();
    let observed: Vec<usize> = (0..state.len()).filter(|&at| felt[at]).collect();
    (state, observed)
}
