//! From commands to motors: an oscillator that swings and lifts the legs. It stands in for the
//! fly's nerve cord, which the brain's connectome does not include.

use alloc::vec::Vec;

use organism_network::{Number, STEP_S};

use crate::blueprint::{self, Blueprint};
use crate::decoder::Command;

/// A place in the stride, in 2^-16 of it, so that it wraps by itself.
pub type Phase = u16;
const QUARTER: Phase = 1 << 14;

fn phase(strides: f64) -> Phase {
    (strides * 65536.0) as i64 as Phase
}

struct Joint<N> {
    angle_column: usize,
    action_column: usize,
    sign: N,
    rest: N,
    servo: bool,
    scale: N,
}

impl<N: Number> Joint<N> {
    fn new(joint: &blueprint::Joint) -> Self {
        Self {
            angle_column: joint.angle_column as usize,
            action_column: joint.action_column as usize,
            sign: N::of(joint.sign),
            rest: N::of(joint.rest_rad),
            servo: joint.servo,
            scale: N::of(joint.scale),
        }
    }
}

struct Leg<N> {
    right: bool,
    offset: Phase,
    hip: Joint<N>,
    knee: Joint<N>,
}

pub struct Gait<N> {
    legs: Vec<Leg<N>>,
    advance: Phase,
    lift_lag: Phase,
    swing: N,
    lift: N,
    crouch: N,
    stiffness: N,
    max_torque: N,
    settle_steps: u32,
    /// How many more steps the legs wait.
    settling: u32,
    pub phase: Phase,
}

impl<N: Number> Gait<N> {
    pub fn new(blueprint: &Blueprint) -> Self {
        let leg = |leg: &blueprint::Leg| Leg {
            right: leg.right,
            offset: phase(leg.phase),
            hip: Joint::new(&leg.hip),
            knee: Joint::new(&leg.knee),
        };
        let gait = &blueprint.gait;
        Self {
            legs: blueprint.legs.iter().map(leg).collect(),
            advance: phase(gait.frequency_hz * STEP_S),
            lift_lag: phase(gait.lift_lag),
            swing: N::of(gait.swing_rad),
            lift: N::of(gait.lift_rad),
            crouch: N::of(gait.crouch_rad),
            stiffness: N::of(gait.stiffness_nm_per_rad),
            max_torque: N::of(gait.max_torque_nm),
            settle_steps: (gait.settle_s / STEP_S + 0.5) as u32,
            settling: 0,
            phase: 0,
        }
    }

    /// Starts a block. The last one's commands fade while the body lands.
    pub fn begin(&mut self) {
        self.settling = self.settle_steps;
    }

    /// Writes one step's action. Of the observation it reads only joint angles.
    pub fn step(&mut self, mut command: Command<N>, observation: &[N], action: &mut [N]) {
        if self.settling > 0 {
            self.settling -= 1;
            command = Command { forward: N::ZERO, turn: N::ZERO, crouch: N::ZERO };
        }
        // Turning takes what it needs of each side's range, and walking has the rest.
        let walk = command.forward * (N::ONE - command.turn.magnitude());
        let drives = [walk - command.turn, walk + command.turn];
        let effort = walk.magnitude() + command.turn.magnitude();
        self.phase = if effort == N::ZERO { 0 } else { self.phase.wrapping_add(self.advance) };
        // Feet must clear the ground even in short strides.
        let lift = self.lift * effort * (N::of_count(2) - effort);

        for leg in &self.legs {
            let phase = self.phase.wrapping_add(leg.offset);
            let swung = drives[usize::from(leg.right)] * self.swing * sine(phase);
            let lifted = lift * sine(phase.wrapping_add(QUARTER).wrapping_sub(self.lift_lag));
            for (joint, offset) in
                [(&leg.hip, swung), (&leg.knee, lifted + self.crouch * command.crouch)]
            {
                let target = joint.rest + joint.sign * offset;
                let torque = self.stiffness * (target - observation[joint.angle_column]);
                let torque = torque.within(-self.max_torque, self.max_torque);
                action[joint.action_column] =
                    joint.scale * if joint.servo { target } else { torque };
            }
        }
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
    use organism_network::Fixed;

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
