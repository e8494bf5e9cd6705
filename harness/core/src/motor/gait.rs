//! The gait: an oscillator that swings and lifts the legs. It stands in for the fly's nerve cord,
//! which the brain's connectome does not include.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use organism_kernel::settings::one;
use organism_kernel::{Number, STEP_S};
use serde::{Deserialize, Serialize};

use super::program::{Command, MotorProgram, Sides};
use crate::columns::Columns;
use crate::error::BlueprintError;

/// The `[gait]` table of an experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gait {
    /// Strides a second.
    pub frequency_hz: f64,
    /// How far a hip swings at full drive.
    pub swing_rad: f64,
    /// How far a knee lifts.
    pub lift_rad: f64,
    /// How late it lifts, as a share of the stride.
    pub lift_lag: f64,
    /// How far the knees bend in a full crouch.
    pub crouch_rad: f64,
    /// For actuators that take a torque.
    pub stiffness_nm_per_rad: f64,
    /// For those too.
    pub max_torque_nm: f64,
    /// Commands smaller than this are ignored.
    pub dead_zone: f64,
    /// For this long after a block starts, the legs only stand.
    pub settle_s: f64,
}

/// A side of the body.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    /// The left.
    Left,
    /// The right.
    Right,
}

/// The two actuators of one leg.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Leg {
    /// The actuator that swings it.
    pub hip: String,
    /// The actuator that lifts it.
    pub knee: String,
    /// Which side of the body it is on.
    pub side: Side,
    /// Its place in the stride, from 0 to 1.
    pub phase: f64,
    /// 1 if a larger angle swings the leg forward, and -1 if a smaller one does.
    #[serde(default = "one")]
    pub hip_sign: f64,
    /// 1 if a larger angle lifts the foot, and -1 if a smaller one does.
    #[serde(default = "one")]
    pub knee_sign: f64,
    /// The hip's angle when the leg stands.
    #[serde(default)]
    pub hip_rest_rad: f64,
    /// The knee's.
    #[serde(default)]
    pub knee_rest_rad: f64,
}

/// Each is held to -1 to 1. `turn` is to the left.
pub fn commands() -> Vec<Command> {
    let command = |name: &str, sides| Command { name: name.into(), sides, yields: name == "turn" };
    Vec::from([
        command("forward", Sides::Mean),
        command("turn", Sides::Difference),
        command("crouch", Sides::Sum),
        command("brake", Sides::Mean),
    ])
}

/// A place in the stride, in 2^-16 of it, so that it wraps by itself.
type Phase = u16;
const QUARTER: Phase = 1 << 14;

fn phase(strides: f64) -> Phase {
    (strides * 65536.0) as i64 as Phase
}

#[derive(Clone)]
struct Joint<N> {
    angle_column: usize,
    action_column: usize,
    sign: N,
    rest: N,
    servo: bool,
    scale: N,
}

impl<N: Number> Joint<N> {
    fn new(
        columns: &Columns,
        actuator: &str,
        sign: f64,
        rest_rad: f64,
    ) -> Result<Self, BlueprintError> {
        let action_column =
            columns.action.iter().position(|name| name == actuator).ok_or_else(|| {
                BlueprintError::Unknown {
                    kind: "actuator",
                    name: actuator.into(),
                    known: columns.action.clone(),
                }
            })?;
        let hinge =
            columns.hinges.get(action_column).and_then(Option::as_ref).ok_or_else(|| {
                BlueprintError::Unfit(format!(
                    "the actuator `{actuator}` is not a motor or position servo on a hinge"
                ))
            })?;
        Ok(Self {
            angle_column: hinge.angle_column as usize,
            action_column,
            sign: N::of(sign),
            rest: N::of(rest_rad),
            servo: hinge.servo,
            scale: N::of(hinge.scale),
        })
    }
}

#[derive(Clone)]
struct Limb<N> {
    side: Side,
    offset: Phase,
    hip: Joint<N>,
    knee: Joint<N>,
}

#[derive(Clone)]
pub struct Oscillator<N> {
    limbs: Vec<Limb<N>>,
    /// In one step of the network, which has this many motor steps.
    advance: Phase,
    motor_steps: u32,
    lift_lag: Phase,
    swing: N,
    lift: N,
    crouch: N,
    stiffness: N,
    max_torque: N,
    dead_zone: N,
    settle_steps: u32,
    /// How many more motor steps the legs wait.
    settling: u32,
    phase: Phase,
    /// What dividing `advance` among the motor steps has left over.
    remainder: u32,
}

impl<N: Number> Oscillator<N> {
    pub fn new(gait: &Gait, legs: &[Leg], columns: &Columns) -> Result<Self, BlueprintError> {
        if legs.is_empty() {
            return Err(BlueprintError::Unfit("the gait has no legs".into()));
        }
        let limb = |leg: &Leg| {
            Ok(Limb {
                side: leg.side,
                offset: phase(leg.phase),
                hip: Joint::new(columns, &leg.hip, leg.hip_sign, leg.hip_rest_rad)?,
                knee: Joint::new(columns, &leg.knee, leg.knee_sign, leg.knee_rest_rad)?,
            })
        };
        let motor_steps = columns.actions_per_brain_step();
        Ok(Self {
            limbs: legs.iter().map(limb).collect::<Result<_, BlueprintError>>()?,
            advance: phase(gait.frequency_hz * STEP_S),
            motor_steps,
            lift_lag: phase(gait.lift_lag),
            swing: N::of(gait.swing_rad),
            lift: N::of(gait.lift_rad),
            crouch: N::of(gait.crouch_rad),
            stiffness: N::of(gait.stiffness_nm_per_rad),
            max_torque: N::of(gait.max_torque_nm),
            dead_zone: N::of(gait.dead_zone),
            settle_steps: (gait.settle_s / STEP_S + 0.5) as u32 * motor_steps,
            settling: 0,
            phase: 0,
            remainder: 0,
        })
    }

    /// Forward, turn and crouch, as the legs are to carry them out.
    fn heed(&mut self, commands: &[N]) -> [N; 3] {
        if self.settling > 0 {
            self.settling -= 1;
            return [N::ZERO; 3];
        }
        // Stray spikes must not make a standing body shuffle.
        let [forward, turn, crouch, brake] = core::array::from_fn(|at| {
            let ignored = commands[at].within(-self.dead_zone, self.dead_zone);
            (commands[at] - ignored).within(-N::ONE, N::ONE)
        });
        // The brake stops walking and steering, but not backing away.
        let free = N::ONE - brake;
        [if forward > N::ZERO { forward * free } else { forward }, turn * free, crouch]
    }

    fn stride_on(&mut self) {
        let owed = self.remainder + u32::from(self.advance);
        self.phase = self.phase.wrapping_add((owed / self.motor_steps) as Phase);
        self.remainder = owed % self.motor_steps;
    }
}

impl<N: Number> MotorProgram<N> for Oscillator<N> {
    fn commands(&self) -> Vec<Command> {
        commands()
    }

    /// The last block's commands fade while the body lands.
    fn begin(&mut self, continues: bool) {
        (self.settling, self.remainder) = (if continues { 0 } else { self.settle_steps }, 0);
    }

    fn act(&mut self, commands: &[N], observation: &[N], action: &mut [N]) {
        let [forward, turn, crouch] = self.heed(commands);
        // Turning takes what it needs of each side's range, and walking has the rest.
        let walk = forward * (N::ONE - turn.magnitude());
        let effort = walk.magnitude() + turn.magnitude();
        match effort == N::ZERO {
            true => self.phase = 0,
            false => self.stride_on(),
        }
        // Feet must clear the ground even in short strides.
        let lift = self.lift * effort * (N::of_count(2) - effort);

        for limb in &self.limbs {
            let phase = self.phase.wrapping_add(limb.offset);
            let drive = if limb.side == Side::Left { walk - turn } else { walk + turn };
            let swung = drive * self.swing * sine(phase);
            let lifted = lift * sine(phase.wrapping_add(QUARTER).wrapping_sub(self.lift_lag));
            for (joint, offset) in [(&limb.hip, swung), (&limb.knee, lifted + self.crouch * crouch)]
            {
                let target = joint.rest + joint.sign * offset;
                let torque = self.stiffness * (target - observation[joint.angle_column]);
                let torque = torque.within(-self.max_torque, self.max_torque);
                action[joint.action_column] =
                    joint.scale * if joint.servo { target } else { torque };
            }
        }
    }

    fn save(&self) -> Vec<u8> {
        self.phase.to_le_bytes().into()
    }

    fn load(&mut self, saved: &[u8]) {
        self.phase = Phase::from_le_bytes([saved[0], saved[1]]);
    }

    fn copy(&self) -> Box<dyn MotorProgram<N>> {
        Box::new(self.clone())
    }
}

/// Within 0.0002 of the sine: an odd polynomial over the half stride around zero.
fn sine<N: Number>(phase: Phase) -> N {
    let folded = match phase.wrapping_add(QUARTER) {
        rising @ ..0x8000 => rising,
        falling => falling.wrapping_neg(),
    };
    let x = N::of_count(folded.into()) * N::of(1.0 / f64::from(QUARTER)) - N::ONE;
    x * (N::of(1.570_32) - x * x * (N::of(0.642_11) - x * x * N::of(0.071_86)))
}

#[cfg(test)]
mod tests {
    use organism_kernel::Fixed;

    use super::*;
    extern crate std;

    #[test]
    fn the_polynomial_is_a_sine_in_both_arithmetics() {
        for phase in 0..=Phase::MAX {
            let exact = (f64::from(phase) / 65536.0 * core::f64::consts::TAU).sin();
            assert!((sine::<f32>(phase).to_f64() - exact).abs() < 2e-4, "{phase}");
            assert!((sine::<Fixed>(phase).to_f64() - exact).abs() < 2e-4, "{phase}");
        }
    }
}
