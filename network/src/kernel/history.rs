//! The recent spikes: those in flight, those that keep a neuron refractory, and this step's.

use alloc::vec;
use alloc::vec::Vec;

pub struct History {
    /// How many ticks outlive their step.
    memory: usize,
    cells: Vec<u32>,
    /// Tick `t` is `cells[bounds[t]..bounds[t + 1]]`; the remembered ticks come first.
    bounds: Vec<usize>,
}

impl History {
    pub fn new(memory: usize) -> Self {
        Self { memory, cells: Vec::new(), bounds: vec![0; memory + 1] }
    }

    /// The inverse of `in_flight`.
    pub fn of(ticks: &[Vec<u32>]) -> Self {
        let mut history = Self { memory: ticks.len(), ..Self::new(0) };
        ticks.iter().for_each(|cells| history.end_tick(cells));
        history
    }

    pub fn memory(&self) -> usize {
        self.memory
    }

    /// The spikes of a finished tick; age 1 is the latest.
    #[inline(always)]
    pub fn fired(&self, age: usize) -> &[u32] {
        let tick = self.bounds.len() - 1 - age;
        &self.cells[self.bounds[tick]..self.bounds[tick + 1]]
    }

    #[inline(always)]
    pub fn push(&mut self, cell: u32) {
        self.cells.push(cell);
    }

    /// Adds the driven spikes and closes the tick. The others are sorted, because their order is
    /// the order of rounding, and must not depend on when each neuron came to be watched.
    #[inline(always)]
    pub fn end_tick(&mut self, driven: &[u32]) {
        let start = self.bounds[self.bounds.len() - 1];
        self.cells[start..].sort_unstable();
        driven.iter().for_each(|&cell| self.cells.push(cell));
        self.bounds.push(self.cells.len());
    }

    /// Drops all but the remembered ticks.
    pub fn forget(&mut self) {
        self.bounds.drain(..self.bounds.len() - 1 - self.memory);
        let dropped = self.bounds[0];
        self.cells.drain(..dropped);
        self.bounds.iter_mut().for_each(|bound| *bound -= dropped);
    }

    pub fn in_step(&self) -> &[u32] {
        &self.cells[self.bounds[self.memory]..]
    }

    pub fn by_tick(&self) -> impl Iterator<Item = (usize, u32)> + '_ {
        let ticks = self.bounds[self.memory..].windows(2).enumerate();
        ticks.flat_map(|(tick, span)| self.cells[span[0]..span[1]].iter().map(move |&c| (tick, c)))
    }

    /// The ticks that can still have an effect, oldest first.
    pub fn in_flight(&self) -> Vec<&[u32]> {
        (1..=self.memory).rev().map(|age| self.fired(age)).collect()
    }
}
