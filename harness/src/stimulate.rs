//! The brain without a body: drive some cells, and record who fires.

use std::sync::Arc;
use std::time::Instant;

use organism_base::Result;
use organism_core::{Conditions, Director};
use organism_kernel::{
    Arithmetic, Graph, Kernel, Model, Number, Stimulus, TICKS_PER_STEP, Wiring, with_number,
};
use rayon::prelude::*;

use crate::caveats::lingering;
use crate::integers;

/// A trial is handed on whenever it has this many spikes and potentials.
const PIECE: usize = 1 << 19;

/// Trials of a network alone, each from rest.
pub struct Stimulation<'a> {
    /// The brain's numbers.
    pub arithmetic: Arithmetic,
    /// Its neurons.
    pub model: &'a Model,
    /// Their connections.
    pub graph: &'a Graph,
    /// What is done in a trial, by its number.
    pub conditions: &'a (dyn Fn(u32) -> Conditions + Sync),
    /// The neurons whose potentials are recorded.
    pub probed: &'a [u32],
    /// The length of a trial, in ticks of 0.1 ms.
    pub ticks: u32,
    /// How many.
    pub trials: u32,
}

/// Some ticks of one trial.
#[derive(Default)]
pub struct Piece {
    /// From 0.
    pub trial: u32,
    /// In the trial.
    pub first_tick: u32,
    /// `(tick, neuron)`, in order of time.
    pub spikes: Vec<(u32, u32)>,
    /// Tick by tick, each probed neuron's potential as it is held against threshold.
    pub potentials_mv: Vec<f64>,
    /// Whether the trial ends with it.
    pub is_last: bool,
}

/// What is known once all trials are done.
#[derive(Default)]
pub struct Afterwards {
    /// The wall time of the trials themselves.
    pub simulate_s: f64,
    /// The neurons whose activity outlasts the first trial.
    pub lingering: Vec<u32>,
}

struct Trial<N: Number> {
    number: u32,
    kernel: Kernel<N>,
    director: Director<N>,
    stimulus: Stimulus,
}

impl Stimulation<'_> {
    /// Gives the trials to `take` in order, piece by piece.
    pub fn run(&self, take: &mut dyn FnMut(Piece) -> Result<()>) -> Result<Afterwards> {
        with_number!(self.arithmetic, N => self.run_as::<N>(take))
    }

    fn run_as<N: Number>(&self, take: &mut dyn FnMut(Piece) -> Result<()>) -> Result<Afterwards> {
        let wiring = Arc::new(Wiring::<N>::new(self.graph, self.model, [&[], &[]])?);
        if self.arithmetic == Arithmetic::Fixed {
            integers::holds_weights(
                self.graph,
                self.model,
                0..wiring.neurons() as u32,
                |_| true,
                1.0,
            )?;
        }
        let begin = |number: u32| {
            let director =
                Director::new(&(self.conditions)(number), Arc::default(), wiring.neurons());
            let mut trial = Trial {
                number,
                kernel: Kernel::new(Arc::clone(&wiring)),
                director,
                stimulus: Stimulus::default(),
            };
            let piece = self.advance(&mut trial);
            ((!piece.is_last || number == 0).then_some(trial), piece)
        };
        let (batch, mut after) = (4 * rayon::current_num_threads() as u32, Afterwards::default());
        for first in (0..self.trials).step_by(batch as usize) {
            let start = Instant::now();
            let begun: Vec<_> =
                (first..self.trials.min(first + batch)).into_par_iter().map(begin).collect();
            after.simulate_s += start.elapsed().as_secs_f64();
            for (trial, mut piece) in begun {
                if let Some(mut trial) = trial {
                    while !piece.is_last {
                        take(piece)?;
                        let start = Instant::now();
                        piece = self.advance(&mut trial);
                        after.simulate_s += start.elapsed().as_secs_f64();
                    }
                    after.lingering.extend(
                        (trial.number == 0).then(|| lingering(&trial.kernel)).into_iter().flatten(),
                    );
                }
                take(piece)?;
            }
        }
        Ok(after)
    }

    fn advance<N: Number>(
        &self,
        Trial { number, kernel, director, stimulus }: &mut Trial<N>,
    ) -> Piece {
        let mut piece =
            Piece { trial: *number, first_tick: director.tick() as u32, ..Piece::default() };
        let (rest_mv, gap_mv) = (self.model.rest_mv, self.model.threshold_mv - self.model.rest_mv);
        while !piece.is_last && piece.spikes.len() + piece.potentials_mv.len() < PIECE {
            let now = director.tick() as u32;
            director.prepare(
                kernel,
                stimulus,
                if self.probed.is_empty() { (self.ticks - now) as usize } else { 1 },
            );
            piece
                .potentials_mv
                .extend(self.probed.iter().map(|&cell| rest_mv + gap_mv * kernel.potential(cell)));
            director.run(kernel, stimulus);
            for (cells, tick) in kernel.by_tick().skip(now as usize % TICKS_PER_STEP).zip(now..) {
                piece.spikes.extend(cells.iter().map(|&cell| (tick, cell)));
            }
            piece.is_last = director.tick() == u64::from(self.ticks);
        }
        piece
    }
}
