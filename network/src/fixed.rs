//! The integer brain's number: signed 32 bits, 16 of them fraction.

use core::ops::{Add, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};

use crate::exact;
use crate::number::Number;
use crate::potential::FinePotential;

/// A value in -32768..32768, in steps of 1/65536.
///
/// Every operation saturates. Products and table entries round to the nearest step, ties upwards;
/// quantising rounds to the nearest step, ties away from zero. Decay cuts towards zero, so that
/// nothing is left hanging one step above rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fixed(pub i32);

const FRACTION: u32 = Fixed::FRACTION;

impl Fixed {
    pub(crate) const FRACTION: u32 = 16;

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
