//! The integer brain's two numbers, both of 32 bits: `Fixed`, and a finer one for potentials.

use core::ops::{Add, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};

use crate::exact;
use crate::number::Number;
use crate::potential::Potential;

/// A value in -32768..32768, in steps of 1/65536.
///
/// Every operation saturates. Products and table entries round to the nearest step, ties upwards;
/// quantising rounds to the nearest step, ties away from zero. Decay cuts towards zero, so that
/// nothing is left hanging one step above rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fixed(pub i32);

const FRACTION: u32 = 16;

impl Fixed {
    #[inline(always)]
    fn saturated(steps: i64) -> Self {
        // Not `clamp`: overflow is rare, and a branch that is never taken is cheaper.
        match i32::try_from(steps) {
            Ok(steps) => Self(steps),
            Err(_) => Self::limit(steps < 0),
        }
    }

    #[cold]
    fn limit(negative: bool) -> Self {
        Self(if negative { i32::MIN } else { i32::MAX })
    }
}

impl Add for Fixed {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        self.0.checked_add(other.0).map_or_else(|| Self::limit(self.0 < 0), Self)
    }
}

impl Sub for Fixed {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.0.checked_sub(other.0).map_or_else(|| Self::limit(self.0 < 0), Self)
    }
}

impl Mul for Fixed {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let product = i64::from(self.0) * i64::from(other.0);
        Self::saturated((product + (1 << (FRACTION - 1))) >> FRACTION)
    }
}

impl Neg for Fixed {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl Number for Fixed {
    type Potential = FinePotential;

    const ZERO: Self = Self(0);
    const ONE: Self = Self(1 << FRACTION);
    const TINY: Self = Self(1);

    fn of(value: f64) -> Self {
        // Doubling is exact, so the half step is found without a rounded addition.
        let halves = (value * f64::from(2 << FRACTION)) as i64;
        Self::saturated(halves / 2 + halves % 2)
    }

    fn of_wide(value: i128) -> Self {
        let shift = exact::FRACTION - FRACTION;
        let steps = (value + (1 << (shift - 1))) >> shift;
        Self(steps.clamp(i32::MIN.into(), i32::MAX.into()) as i32)
    }

    #[inline(always)]
    fn of_count(count: u32) -> Self {
        Self::saturated(i64::from(count) << FRACTION)
    }

    fn to_f64(self) -> f64 {
        f64::from(self.0) / f64::from(1 << FRACTION)
    }

    #[inline(always)]
    fn to_q16(self) -> i32 {
        self.0
    }

    #[inline(always)]
    fn decayed(self, factor: Self) -> Self {
        let factor = i64::from(factor.0.clamp(0, Self::ONE.0));
        Self((i64::from(self.0) * factor / (1 << FRACTION)) as i32)
    }
}

/// A value in -512..512, in steps of 2^-22. Sums saturate, and products round to the nearest step.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct FinePotential(i32);

const FINE_FRACTION: u32 = 22;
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
    const THRESHOLD: Self = Self(1 << FINE_FRACTION);
    const PARKED: Self = Self(-256 << FINE_FRACTION);
    const LARGEST_EVENT: u32 = 500;
    const EPOCH_GROWTH: i128 = 2;

    fn of_wide(value: i128) -> Self {
        Self(Fixed::of_wide(value << (FINE_FRACTION - FRACTION)).0)
    }

    fn exact(self) -> f64 {
        f64::from(self.0) / f64::from(1 << FINE_FRACTION)
    }

    fn gain(wide: i128) -> i64 {
        narrowed(wide, GAIN_FRACTION) as i64
    }

    fn factor(wide: i128) -> i32 {
        narrowed(wide, FACTOR_FRACTION) as i32
    }

    #[inline(always)]
    fn event(weight: Fixed, gain: i64) -> Self {
        Self(rounded(i64::from(weight.0) * gain, FRACTION + GAIN_FRACTION - FINE_FRACTION))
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
        (self.0 >> (FINE_FRACTION - 7)).clamp(0, 1023) as usize
    }
}
