//! The number type that the brain is written over.

use core::fmt::{self, Debug};
use core::ops::{Add, Mul, Neg, Sub};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::potential::Potential;

/// Which number type a brain computes with.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arithmetic {
    /// Single precision, the default.
    F32,
    /// Only integers.
    Fixed,
    /// For checking the kernel against other simulators.
    F64,
}

impl fmt::Display for Arithmetic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Arithmetic that gives the same bits on every processor: each operation rounds once, and none
/// calls a maths library.
pub trait Number:
    Copy
    + Debug
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
    + Serialize
    + DeserializeOwned
    + Send
    + Sync
    + 'static
{
    type Potential: Potential<Self>;

    const ZERO: Self;
    const ONE: Self;
    /// Decaying values smaller than this become zero, so that a quiet brain is exactly at rest
    /// and floats never go subnormal, which is slow.
    const TINY: Self;

    /// Quantises a setting or an observation.
    fn of(value: f64) -> Self;
    /// The nearest value to `value / 2^56`, the form in which tables are computed.
    fn of_wide(value: i128) -> Self;
    fn of_count(count: u32) -> Self;
    /// Exact.
    fn to_f64(self) -> f64;
    /// `self * 2^16`, cut towards zero and saturated; 0 for a NaN.
    fn to_q16(self) -> i32;

    #[inline(always)]
    fn magnitude(self) -> Self {
        if self < Self::ZERO { -self } else { self }
    }

    #[inline(always)]
    fn within(self, low: Self, high: Self) -> Self {
        let raised = if self > low { self } else { low };
        if raised < high { raised } else { high }
    }

    /// `self * factor` for a factor in 0..1, reaching exactly zero in the end.
    #[inline(always)]
    fn decayed(self, factor: Self) -> Self {
        let value = self * factor;
        if value.magnitude() < Self::TINY { Self::ZERO } else { value }
    }

    /// One step of a first-order filter that keeps `keep` of its distance from `target`.
    fn towards(self, target: Self, keep: Self) -> Self {
        target + (self - target).decayed(keep)
    }
}
