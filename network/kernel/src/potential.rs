//! The number that a neuron's amplitudes are kept in.
//!
//! For floats it is the brain's own number. The integer brain needs a finer one here: with 16 bits
//! of fraction, a near-tie at threshold parts its spikes from the exact model's within a few
//! hundred, and a second's total can then be several percent off.

use core::fmt::Debug;
use core::ops::{Add, Sub};

use serde::Serialize;
use serde::de::DeserializeOwned;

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
    /// Its value, to the last bit.
    fn exact(self) -> f64;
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
