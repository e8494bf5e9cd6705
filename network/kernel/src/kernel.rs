//! The event-driven kernel: it pays per synaptic event, not per neuron and tick.
//!
//! A neuron is looked at only when an event reaches it, and then every tick for as long as it is
//! on course to cross threshold. `model.rs` explains the two amplitudes that stand for a neuron.

mod cells;
mod history;

use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use self::cells::{Cells, marked, marks};
use self::history::History;
use crate::model::Tick;
use crate::number::Number;
use crate::poisson::Stimulus;
use crate::potential::Potential;
use crate::scaling::{self, Scaling};
use crate::state::{DecodeError, State};
use crate::wiring::{Edge, Wiring, span};

#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
enum Status {
    Free,
    Watched,
    Refractory,
    /// Fires when the stimulus says, whatever its inputs, and has no refractory period.
    Driven,
}

/// What becomes of a neuron's spikes.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
enum Outlet {
    Whole,
    Silenced,
    Scaled,
}

/// Watched neurons that have lost their chance are dropped every this many ticks.
const PRUNE_EVERY: usize = 20;

/// The changing half of a brain.
#[derive(Clone)]
pub struct Kernel<N: Number> {
    wiring: Arc<Wiring<N>>,
    cells: Cells<N>,
    history: History,
    pub(crate) plastic: Vec<Edge<N>>,
    // The rest follows from the above and from the roles given to `begin`.
    status: Vec<Status>,
    outlets: Vec<Outlet>,
    scalings: Vec<Scaling<N>>,
    driven: Vec<u32>,
    watched: Vec<u32>,
    /// Those of its step that were last run.
    ticks: Range<usize>,
    /// Room to work in.
    fired: Vec<bool>,
    scaled: Vec<Edge<N>>,
}

impl<N: Number> Kernel<N> {
    /// A brain at rest.
    pub fn new(wiring: Arc<Wiring<N>>) -> Self {
        let neurons = wiring.neurons();
        Self {
            cells: Cells::new(neurons),
            history: History::new(wiring.tables.delay.max(wiring.tables.refractory)),
            plastic: wiring.plastic.clone(),
            status: vec![Status::Free; neurons],
            outlets: vec![Outlet::Whole; neurons],
            scalings: Vec::new(),
            ticks: 0..0,
            fired: Vec::new(),
            scaled: Vec::new(),
            driven: Vec::new(),
            watched: Vec::new(),
            wiring,
        }
    }

    pub(crate) fn wiring(&self) -> &Wiring<N> {
        &self.wiring
    }

    /// Starts a stretch of ticks, between steps or within one. A `silenced` neuron may spike, but
    /// its spikes reach no one.
    pub fn begin(&mut self, driven: impl IntoIterator<Item = u32>, silenced: &[u32]) {
        self.outlets.fill(Outlet::Whole);
        self.scalings.clear();
        silenced.iter().for_each(|&cell| self.outlets[cell as usize] = Outlet::Silenced);
        self.status.fill(Status::Free);
        for age in 1..=self.wiring.tables.refractory {
            for &cell in self.history.crossed(age) {
                self.status[cell as usize] = Status::Refractory;
            }
        }
        self.driven = driven.into_iter().collect();
        self.driven.iter().for_each(|&cell| self.status[cell as usize] = Status::Driven);

        self.watched.clear();
        let tables = &self.wiring.tables;
        let next = &tables.ticks[self.ticks.end % tables.ticks.len()];
        for (cell, amplitudes) in self.cells.active() {
            let status = &mut self.status[cell as usize];
            if *status == Status::Free && tables.may_cross(amplitudes, next) {
                *status = Status::Watched;
                self.watched.push(cell);
            }
        }
    }

    /// Scales the spikes that arrive during the rest of the stretch.
    pub fn scale(&mut self, scaling: Scaling<N>) {
        let silences = scaling.onto.is_none() && scaling.factor == N::ZERO;
        for &cell in scaling.from.iter() {
            let outlet = &mut self.outlets[cell as usize];
            *outlet = if silences || *outlet == Outlet::Silenced {
                Outlet::Silenced
            } else {
                Outlet::Scaled
            };
        }
        self.scalings.push(scaling);
    }

    /// Ends the stretch, dropping the input that driven neurons ignored.
    pub fn end(&mut self) {
        self.driven.iter().for_each(|&cell| self.cells.rest(cell));
    }

    /// Runs the ticks of the stimulus: a control step, or the next part of one.
    pub fn step(&mut self, stimulus: &Stimulus) {
        #[cfg(all(feature = "std", target_arch = "x86_64"))]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt")
        {
            // SAFETY: the processor has just been found to have the instructions.
            return unsafe { self.step_with_avx2(stimulus) };
        }
        self.run_ticks(stimulus);
    }

    /// The same operations on wider vectors, and so the same bits: Rust never fuses or reorders.
    #[cfg(all(feature = "std", target_arch = "x86_64"))]
    #[target_feature(enable = "avx2,bmi1,popcnt")]
    fn step_with_avx2(&mut self, stimulus: &Stimulus) {
        self.run_ticks(stimulus);
    }

    #[inline(always)]
    fn run_ticks(&mut self, stimulus: &Stimulus) {
        let wiring = Arc::clone(&self.wiring);
        let tables = &wiring.tables;
        self.ticks = stimulus.ticks();
        if self.ticks.start == 0 {
            self.history.forget();
        }
        let epoch = tables.ticks.len();
        for (at, offset) in stimulus.ticks().zip((0..epoch).cycle().skip(self.ticks.start % epoch))
        {
            let (tick, [added, merged]) = (&tables.ticks[offset], stimulus.at(at));
            // Brian2's order: update, threshold, deliver, reset.
            self.release(tables.refractory);
            self.fire(tick);
            self.history.end_tick(added);
            if !merged.is_empty() {
                self.fired.resize(wiring.neurons(), false);
                self.history.merge(merged, &mut self.fired);
            }
            self.deliver(&wiring, tick);
            self.watch(&wiring, tick, offset % PRUNE_EVERY == 0);
            if offset + 1 == epoch {
                self.cells.rescale(tables.rescale);
            }
        }
    }

    /// The potential that the next tick will hold against threshold, with 0 for rest and 1 for
    /// threshold. A neuron that is refractory or driven is at rest.
    pub fn potential(&self, cell: u32) -> f64 {
        if matches!(self.status[cell as usize], Status::Refractory | Status::Driven) {
            return 0.0;
        }
        let ticks = &self.wiring.tables.ticks;
        let ([slow, fast], decay) =
            (self.cells.get(cell), ticks[self.ticks.end % ticks.len()].decay);
        (slow.scaled(decay[0]) - fast.scaled(decay[1])).exact()
    }

    /// Every `(tick, neuron)` that spiked in the last step.
    pub fn spikes(&self) -> impl Iterator<Item = (usize, u32)> + '_ {
        self.by_tick()
            .enumerate()
            .flat_map(|(tick, cells)| cells.iter().map(move |&cell| (tick, cell)))
    }

    /// The same, as the neurons of each tick in turn.
    pub fn by_tick(&self) -> impl Iterator<Item = &[u32]> {
        self.history.by_tick()
    }

    /// The spikes of the ticks last run that reach decoder and plasticity, each with what it
    /// counts for.
    pub fn output(&self) -> impl Iterator<Item = (u32, N)> + '_ {
        self.history.since(self.ticks.start).iter().filter_map(|&cell| {
            match self.outlets[cell as usize] {
                Outlet::Whole => Some((cell, N::ONE)),
                Outlet::Silenced => None,
                Outlet::Scaled => Some((cell, scaling::worth(&self.scalings, cell))),
            }
        })
    }

    /// Ends refractory periods. Input piled up meanwhile, and is dropped here.
    #[inline(always)]
    fn release(&mut self, refractory: usize) {
        for &cell in self.history.crossed(refractory) {
            if self.status[cell as usize] == Status::Refractory {
                self.status[cell as usize] = Status::Free;
                self.cells.rest(cell);
            }
        }
    }

    #[inline(always)]
    fn fire(&mut self, tick: &Tick<N>) {
        let mut next = 0;
        while let Some(at) = self.cells.first_above_threshold(&self.watched[next..], tick) {
            next += at;
            let cell = self.watched.swap_remove(next);
            self.status[cell as usize] = Status::Refractory;
            self.cells.park(cell);
            self.history.push(cell);
        }
    }

    #[inline(always)]
    fn deliver(&mut self, wiring: &Wiring<N>, tick: &Tick<N>) {
        let (arriving, later) = self.history.fired_and_later(wiring.tables.delay + 1);
        for (at, &source) in arriving.iter().enumerate() {
            // Spikes are known a delay before they arrive, which is time to fetch their edges.
            if let Some(&[soon, _, _, _, after]) = later.get(at + 4..at + 9) {
                prefetch(wiring.rows.as_ptr().wrapping_add(after as usize));
                let first = wiring
                    .edges
                    .as_ptr()
                    .wrapping_add(wiring.rows[soon as usize].fixed.start as usize);
                (0..4).for_each(|line| prefetch(first.wrapping_byte_add(64 * line)));
            }
            let row = &wiring.rows[source as usize];
            let (mut fixed, mut plastic) = (&wiring.edges[span(&row.fixed)], span(&row.plastic));
            let mut excites = row.excites;
            match self.outlets[source as usize] {
                Outlet::Whole => {}
                Outlet::Silenced => continue,
                Outlet::Scaled => {
                    self.scaled.clear();
                    self.scaled.extend(fixed.iter().chain(&self.plastic[plastic]));
                    scaling::apply(&self.scalings, source, &mut self.scaled, &wiring.tables);
                    (fixed, plastic, excites) = (&self.scaled, 0..0, true);
                }
            }
            // SAFETY: the edges are the wiring's or copies with other weights, and `cells` was
            // made for that wiring's neurons.
            unsafe {
                match excites {
                    true => self.cells.receive::<true>(fixed, tick),
                    false => self.cells.receive::<false>(fixed, tick),
                }
                if !plastic.is_empty() {
                    self.cells.receive::<true>(&self.plastic[plastic], tick);
                }
            }
        }
    }

    /// Starts watching the neurons that this tick's events have put on course to fire.
    #[inline(always)]
    fn watch(&mut self, wiring: &Wiring<N>, tick: &Tick<N>, prune: bool) {
        let Self { cells, status, watched, .. } = self;
        if prune {
            // The watched become candidates like any other.
            watched.iter().for_each(|&cell| status[cell as usize] = Status::Free);
            cells.stirred.append(watched);
        }
        for stirred in cells.stirred.chunks(u64::BITS as usize) {
            let on_course = marks(stirred, |&cell| {
                (status[cell as usize] == Status::Free)
                    & wiring.tables.may_cross(cells.get(cell), tick)
            });
            for &cell in marked(stirred, on_course) {
                if core::mem::replace(&mut status[cell as usize], Status::Watched) == Status::Free {
                    watched.push(cell);
                }
            }
        }
        cells.stirred.clear();
    }

    pub fn save(&self, state: &mut State) {
        state.put("neurons", &self.cells.active().collect::<Vec<_>>());
        state.put("spikes", &self.history.in_flight());
    }

    /// Takes up a saved state. Call `begin` before stepping.
    pub fn load(&mut self, state: &State) -> Result<(), DecodeError> {
        let neurons = self.wiring.neurons();
        let known = |cell: &u32| (*cell as usize) < neurons;
        let saved = state.get("neurons", |all: &Vec<(u32, _)>| all.iter().all(|c| known(&c.0)))?;
        if let Some(saved) = saved {
            self.cells = Cells::new(neurons);
            saved.into_iter().for_each(|(cell, amplitudes)| self.cells.set(cell, amplitudes));
        }
        let memory = self.history.memory();
        let fits = |ticks: &Vec<[Vec<u32>; 2]>| {
            ticks.len() == memory && ticks.iter().flatten().flatten().all(known)
        };
        if let Some(ticks) = state.get("spikes", fits)? {
            self.history = History::of(&ticks);
        }
        Ok(())
    }
}

#[inline(always)]
fn prefetch<T>(_address: *const T) {
    // SAFETY: a prefetch reads nothing and cannot fault, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch(_address.cast(), _MM_HINT_T0);
    }
}
