//! The recent spikes: those in flight, those that keep a neuron refractory, and this step's.

use alloc::vec;
use alloc::vec::Vec;

#[derive(Clone)]
pub struct History {
    /// How many ticks outlive their step.
    memory: usize,
    cells: Vec<u32>,
    /// Tick `t` has the neurons that crossed threshold from `bounds[2 * t]` on, and the driven ones
    /// from `bounds[2 * t + 1]` on. The remembered ticks come first.
    bounds: Vec<usize>,
}

impl History {
    pub fn new(memory: usize) -> Self {
        Self { memory, cells: Vec::new(), bounds: vec![0; 2 * memory + 1] }
    }

    /// The inverse of `in_flight`.
    pub fn of(ticks: &[[Vec<u32>; 2]]) -> Self {
        let mut history = Self { memory: ticks.len(), ..Self::new(0) };
        for [crossed, driven] in ticks {
            history.cells.extend(crossed);
            history.end_tick(driven);
        }
        history
    }

    pub fn memory(&self) -> usize {
        self.memory
    }

    /// The three bounds of a finished tick; age 1 is the latest.
    #[inline(always)]
    fn tick(&self, age: usize) -> [usize; 3] {
        let first = self.bounds.len() - 1 - 2 * age;
        [self.bounds[first], self.bounds[first + 1], self.bounds[first + 2]]
    }

    /// The neurons that crossed threshold in a finished tick.
    #[inline(always)]
    pub fn crossed(&self, age: usize) -> &[u32] {
        let [start, driven, _] = self.tick(age);
        &self.cells[start..driven]
    }

    /// All of a finished tick's spikes, and the same followed by every later spike.
    #[inline(always)]
    pub fn fired_and_later(&self, age: usize) -> (&[u32], &[u32]) {
        let [start, _, end] = self.tick(age);
        (&self.cells[start..end], &self.cells[start..])
    }

    #[inline(always)]
    pub fn push(&mut self, cell: u32) {
        self.cells.push(cell);
    }

    /// Adds the driven spikes and closes the tick. The others are sorted, because their order is
    /// the order of rounding, and must not depend on when each neuron came to be watched.
    #[inline(always)]
    pub fn end_tick(&mut self, driven: &[u32]) {
        let (start, crossed) = (self.bounds[self.bounds.len() - 1], self.cells.len());
        self.cells[start..].sort_unstable();
        self.cells.extend_from_slice(driven);
        self.bounds.extend([crossed, self.cells.len()]);
    }

    /// Drops all but the remembered ticks.
    pub fn forget(&mut self) {
        self.bounds.drain(..self.bounds.len() - 1 - 2 * self.memory);
        let dropped = self.bounds[0];
        self.cells.drain(..dropped);
        self.bounds.iter_mut().for_each(|bound| *bound -= dropped);
    }

    /// Adds to the tick just closed those of `cells` that have not fired in it. `fired` has a
    /// place for each neuron, and is all false before and after.
    pub fn merge(&mut self, cells: &[u32], fired: &mut [bool]) {
        let [start, ..] = self.tick(1);
        self.cells[start..].iter().for_each(|&cell| fired[cell as usize] = true);
        let is_new = |cell: &&u32| !core::mem::replace(&mut fired[**cell as usize], true);
        self.cells.extend(cells.iter().filter(is_new));
        self.cells[start..].iter().for_each(|&cell| fired[cell as usize] = false);
        let last = self.bounds.len() - 1;
        self.bounds[last] = self.cells.len();
    }

    /// This step's spikes from one of its ticks on.
    pub fn since(&self, tick: usize) -> &[u32] {
        &self.cells[self.bounds[2 * (self.memory + tick)]..]
    }

    /// The spikes of each of this step's ticks.
    pub fn by_tick(&self) -> impl Iterator<Item = &[u32]> {
        self.bounds[2 * self.memory..]
            .windows(3)
            .step_by(2)
            .map(|bounds| &self.cells[bounds[0]..bounds[2]])
    }

    /// The ticks that can still have an effect, oldest first: who crossed, and who was driven.
    pub fn in_flight(&self) -> Vec<[&[u32]; 2]> {
        let split = |[start, driven, end]: [usize; 3]| {
            [&self.cells[start..driven], &self.cells[driven..end]]
        };
        (1..=self.memory).rev().map(|age| split(self.tick(age))).collect()
    }
}
