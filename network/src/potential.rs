//! The number that a neuron's amplitudes are kept in.
//!
//! For floats it is the brain's own number. The integer brain needs a finer one here: with 16 bits
//! of fraction, a near-tie at threshold parts its spikes from the exact model's within a few
//! hundred, and a second's total can then be several percent off.

use core::fmt::Debug;
use core::ops::{Add, Sub};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::exact;
use crate::fixed::Fixed;
use crate::number::Number;

/// In units of the distance from rest to threshold. `N` is the number of the weights.
pub trait Potential<N>:
    Copy
    + Debug
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Serialize
    + DeserializeOwned
    + Send
    + Sync
{
    /// What turns a weight into a potential.
    type Gain: Copy + Send + Sync;
    /// A factor from 0 to 1.
    type Factor: Copy + Send + Sync;

    const REST: Self;
    const THRESHOLD: Self;
    /// So low that a refractory period's input seldom lifts it to rest.
    const PARKED: Self;
    /// The most that one event may add, or it could overflow.
    const LARGEST_EVENT: u32;
    /// Within an epoch, amplitudes may grow by e to this power.
    const EPOCH_GROWTH: i128;

    fn of_wide(value: i128) -> Self;
    fn gain(wide: i128) -> Self::Gain;
    fn factor(wide: i128) -> Self::Factor;
    /// `weight * gain`, which must be within `LARGEST_EVENT`.
    fn event(weight: N, gain: Self::Gain) -> Self;
    /// `self * factor`.
    fn scaled(self, factor: Self::Factor) -> Self;
    /// The same, but reaching exactly rest in the end.
    fn rescaled(self, factor: Self::Factor) -> Self;
    /// The whole 128ths in `self`, held to 0..1024.
    fn bin(self) -> usize;
}

macro_rules! float {
    ($type:ty) => {
        impl Potential<$type> for $type {
            type Gain = Self;
            type Factor = Self;

            const REST: Self = 0.0;
            const THRESHOLD: Self = 1.0;
            const PARKED: Self = -16384.0;
            const LARGEST_EVENT: u32 = u32::MAX;
            const EPOCH_GROWTH: i128 = 4;

            fn of_wide(value: i128) -> Self {
                Number::of_wide(value)
            }

            fn gain(wide: i128) -> Self {
                Number::of_wide(wide)
            }

            fn factor(wide: i128) -> Self {
                Number::of_wide(wide)
            }

            #[inline(always)]
            fn event(weight: Self, gain: Self) -> Self {
                weight * gain
            }

            #[inline(always)]
            fn scaled(self, factor: Self) -> Self {
                self * factor
            }

            #[inline(always)]
            fn rescaled(self, factor: Self) -> Self {
                self.decayed(factor)
            }

            #[inline(always)]
            fn bin(self) -> usize {
                // SAFETY: `within` leaves a number from 0 to 1023, even of a NaN. A checked
                // conversion would put two branches in the inner loop.
                unsafe { (self * 128.0).within(0.0, 1023.0).to_int_unchecked::<i32>() as usize }
            }
        }
    };
}

float!(f32);
float!(f64);

/// A value in -512..512, in steps of 2^-22. Sums saturate, and products round to the nearest step.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct FinePotential(i32);

const FRACTION: u32 = 22;
const FACTOR_FRACTION: u32 = 30;
/// Gains are small, and need more.
const GAIN_FRACTION: u32 = 36;

#[inline(always)]
fn rounded(value: i64, extra: u32) -> i32 {
    let steps = (value + (1 << (extra - 1))) >> extra;
    debug_assert!(i32::try_from(steps).is_ok());
    steps as i32
}

fn narrowed(wide: i128, fraction: u32) -> i128 {
    ((wide >> (exact::FRACTION - fraction - 1)) + 1) >> 1
}

// Sums do not depend on where the point is.
impl Add for FinePotential {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self((Fixed(self.0) + Fixed(other.0)).0)
    }
}

impl Sub for FinePotential {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self((Fixed(self.0) - Fixed(other.0)).0)
    }
}

impl Potential<Fixed> for FinePotential {
    type Gain = i64;
    type Factor = i32;

    const REST: Self = Self(0);
    const THRESHOLD: Self = Self(1 << FRACTION);
    const PARKED: Self = Self(-256 << FRACTION);
    const LARGEST_EVENT: u32 = 500;
    const EPOCH_GROWTH: i128 = 2;

    fn of_wide(value: i128) -> Self {
        Self(Fixed::of_wide(value << (FRACTION - Fixed::FRACTION)).0)
    }

    fn gain(wide: i128) -> i64 {
        narrowed(wide, GAIN_FRACTION) as i64
    }

    fn factor(wide: i128) -> i32 {
        narrowed(wide, FACTOR_FRACTION) as i32
    }

    #[inline(always)]
    fn event(weight: Fixed, gain: i64) -> Self {
        Self(rounded(i64::from(weight.0) * gain, Fixed::FRACTION + GAIN_FRACTION - FRACTION))
    }

    #[inline(always)]
    fn scaled(self, factor: i32) -> Self {
        Self(rounded(i64::from(self.0) * i64::from(factor), FACTOR_FRACTION))
    }

    #[inline(always)]
    fn rescaled(self, factor: i32) -> Self {
        let value = self.scaled(factor).0;
        // Rounding would hold a value of up to 10 steps where it is, in the slowest model.
        if value.unsigned_abs() <= 12 { Self::REST } else { Self(value) }
    }

    #[inline(always)]
    fn bin(self) -> usize {
        (self.0 >> (FRACTION - 7)).clamp(0, 1023) as usize
    }
}
