//! Random numbers: SplitMix64, keyed so that no stream ever shifts another.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// One named stream of random numbers.
#[derive(Clone, Debug)]
pub struct Stream(SplitMix64);

impl Stream {
    /// The stream called `name` of one block (or trial) of one seed.
    pub fn new(seed: u64, block: u64, name: &str) -> Self {
        let root = Self(SplitMix64::seed_from_u64(seed)).branch(block);
        name.bytes().fold(root, |stream, byte| stream.branch(byte.into()))
    }

    /// An independent stream for each `index`; this one is not advanced.
    pub fn branch(&self, index: u64) -> Self {
        let mut mixer = SplitMix64::seed_from_u64(self.clone().bits() ^ index);
        Self(SplitMix64::seed_from_u64(mixer.next_u64()))
    }

    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform in `0..bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// Uniform in `0.0..1.0`.
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Fisher-Yates, written out because a library's shuffle may change between its versions.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
