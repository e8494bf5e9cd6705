//! `f32` and `f64` as the brain's numbers.

use crate::number::Number;
use crate::potential::Potential;

macro_rules! number {
    ($type:ty, $tiny:expr) => {
        impl Number for $type {
            type Potential = Self;

            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const TINY: Self = $tiny;

            fn of(value: f64) -> Self {
                value as Self
            }

            fn of_wide(value: i128) -> Self {
                value as Self / crate::exact::ONE as Self
            }

            #[inline(always)]
            fn of_count(count: u32) -> Self {
                count as Self
            }

            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn to_q16(self) -> i32 {
                (self * 65536.0) as i32
            }

            #[inline(always)]
            fn magnitude(self) -> Self {
                self.abs()
            }
        }
    };
}

number!(f32, 1e-6);
number!(f64, 1e-16);

macro_rules! potential {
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

            fn exact(self) -> f64 {
                self.into()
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

potential!(f32);
potential!(f64);
