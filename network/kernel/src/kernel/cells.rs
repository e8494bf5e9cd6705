//! The neurons' amplitudes, and the inner loops over them.

use alloc::vec;
use alloc::vec::Vec;

use crate::model::{Amplitudes, Factor, Tick};
use crate::number::Number;
use crate::potential::Potential;
use crate::wiring::Edge;

/// Neurons are rescaled in groups of this many, and groups at rest are skipped. Neurons of one
/// type are numbered together, so activity falls in few groups.
const GROUP: usize = 16;

#[derive(Clone)]
pub struct Cells<N: Number> {
    /// For each neuron, padded to whole groups.
    amplitudes: Vec<Amplitudes<N>>,
    /// 1 for each group that may not be at rest, padded to whole words.
    touched: Vec<u8>,
    /// Neurons that have passed the gate in this tick, some more than once.
    pub stirred: Vec<u32>,
}

impl<N: Number> Cells<N> {
    pub fn new(neurons: usize) -> Self {
        let groups = neurons.div_ceil(GROUP).next_multiple_of(8);
        Self {
            amplitudes: vec![[N::Potential::REST; 2]; groups * GROUP],
            touched: vec![0; groups],
            stirred: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn get(&self, cell: u32) -> Amplitudes<N> {
        self.amplitudes[cell as usize]
    }

    #[inline(always)]
    pub fn set(&mut self, cell: u32, amplitudes: Amplitudes<N>) {
        self.amplitudes[cell as usize] = amplitudes;
        self.touched[cell as usize / GROUP] = 1;
    }

    #[inline(always)]
    pub fn rest(&mut self, cell: u32) {
        self.amplitudes[cell as usize] = [N::Potential::REST; 2];
    }

    /// Puts a refractory neuron so far below the gate that events cost nothing more.
    #[inline(always)]
    pub fn park(&mut self, cell: u32) {
        self.set(cell, [N::Potential::PARKED, N::Potential::REST]);
    }

    /// The neurons that are not at rest, in order.
    pub fn active(&self) -> impl Iterator<Item = (u32, Amplitudes<N>)> + '_ {
        let groups = self.touched.iter().enumerate().filter(|(_, touched)| **touched != 0);
        groups
            .flat_map(|(group, _)| group * GROUP..(group + 1) * GROUP)
            .map(|cell| (cell as u32, self.amplitudes[cell]))
            .filter(|(_, amplitudes)| *amplitudes != [N::Potential::REST; 2])
    }

    #[inline(always)]
    pub fn first_above_threshold(&self, cells: &[u32], tick: &Tick<N>) -> Option<usize> {
        cells.iter().position(|&cell| {
            let [slow, fast] = self.get(cell);
            slow.scaled(tick.decay[0]) - fast.scaled(tick.decay[1]) > N::Potential::THRESHOLD
        })
    }

    /// Delivers one spike along `edges`. With `EXCITES`, notes the targets that pass the gate.
    ///
    /// # Safety
    /// Every target must be below the number of neurons given to `new`.
    #[inline(always)]
    pub unsafe fn receive<const EXCITES: bool>(&mut self, edges: &[Edge<N>], tick: &Tick<N>) {
        let (gain, gate) = (tick.gain, tick.gate);
        let (amplitudes, touched) = (self.amplitudes.as_mut_ptr(), self.touched.as_mut_ptr());
        for edges in edges.chunks(u64::BITS as usize) {
            let passed = marks(edges, |&Edge { target, weight }| {
                // SAFETY: targets are in range by this function's contract.
                unsafe {
                    let cell = amplitudes.add(target as usize);
                    let sum = [
                        (*cell)[0] + N::Potential::event(weight, gain[0]),
                        (*cell)[1] + N::Potential::event(weight, gain[1]),
                    ];
                    *cell = sum;
                    *touched.add(target as usize / GROUP) = 1;
                    EXCITES && sum[0] > gate
                }
            });
            self.stirred.extend(marked(edges, passed).map(|edge| edge.target));
        }
    }

    /// Moves every neuron on to the next epoch.
    #[inline(always)]
    pub fn rescale(&mut self, factors: [Factor<N>; 2]) {
        let groups = self.amplitudes.as_flattened_mut().as_chunks_mut::<{ 2 * GROUP }>().0;
        let factors: [_; 2 * GROUP] = core::array::from_fn(|lane| factors[lane % 2]);
        let words = self.touched.as_chunks_mut::<8>().0;
        for (touched, groups) in words.iter_mut().zip(groups.as_chunks_mut::<8>().0) {
            let mut word = u64::from_le_bytes(*touched);
            while word != 0 {
                let at = word.trailing_zeros() as usize / 8;
                word &= word - 1;
                let mut alive = 0u32;
                for (value, factor) in groups[at].iter_mut().zip(factors) {
                    *value = value.rescaled(factor);
                    alive |= u32::from(*value != N::Potential::REST);
                }
                touched[at] = alive as u8;
            }
        }
    }
}

/// A bit for each of at most 64 items, set where `test` holds, with the last item's lowest.
///
/// Which items pass cannot be predicted. A branch would be mispredicted, and a store to a place
/// that depends on the outcome would hold up the next item's loads; a mask does neither.
#[inline(always)]
pub fn marks<T>(items: &[T], mut test: impl FnMut(&T) -> bool) -> u64 {
    items.iter().fold(0, |mask, item| 2 * mask + u64::from(test(item)))
}

/// The items whose bits `marks` set.
#[inline(always)]
pub fn marked<T>(items: &[T], mut mask: u64) -> impl Iterator<Item = &T> {
    (0..mask.count_ones()).map(move |_| {
        let from_end = mask.trailing_zeros() as usize;
        mask &= mask - 1;
        &items[items.len() - 1 - from_end]
    })
}
