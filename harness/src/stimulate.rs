//! The brain without a body: drive some cells, and record who fires.

use std::sync::Arc;
use std::time::Instant;

use organism_base::Result;
use organism_kernel::{
    Arithmetic, Graph, Kernel, Model, Number, Stimulus, Stream, TICKS_PER_STEP, Wiring, with_number,
};
use rayon::prelude::*;

/// Steps a kernel with `cells` firing at Poisson times, and shows it to `watch` after each step.
pub(crate) fn drive<N: Number>(
    kernel: &mut Kernel<N>,
    cells: &[u32],
    rate_hz: f64,
    noise: &Stream,
    steps: u32,
    mut watch: impl FnMut(u32, &Kernel<N>),
) {
    let mut stimulus = Stimulus::default();
    for step in 0..steps {
        stimulus.clear();
        stimulus.add(cells, N::of(rate_hz), noise.branch(step.into()));
        kernel.step(&stimulus);
        watch(step, kernel);
    }
}

pub struct Stimulation {
    pub arithmetic: Arithmetic,
    pub seed: u64,
    pub activated: Vec<u32>,
    pub silenced: Vec<u32>,
    pub rate_hz: f64,
    /// The length of a trial, in ticks of 0.1 ms.
    pub ticks: u32,
    pub trials: u32,
}

/// One trial of a stimulation.
pub struct Trial {
    /// From 0.
    pub number: u32,
    /// `(tick, neuron)`, in order of time.
    pub spikes: Vec<(u32, u32)>,
}

impl Stimulation {
    /// Runs the trials, each from rest, and gives them to `take` in order. Only a few are held at
    /// a time. Returns the seconds spent simulating.
    pub fn run(
        &self,
        model: &Model,
        graph: &Graph,
        take: &mut dyn FnMut(Trial) -> Result<()>,
    ) -> Result<f64> {
        with_number!(self.arithmetic, N => self.run_as::<N>(model, graph, take))
    }

    fn run_as<N: Number>(
        &self,
        model: &Model,
        graph: &Graph,
        take: &mut dyn FnMut(Trial) -> Result<()>,
    ) -> Result<f64> {
        let wiring = Arc::new(Wiring::<N>::new(graph, model, [&[], &[]])?);
        let trial = |number: u32| {
            let mut kernel = Kernel::new(Arc::clone(&wiring));
            kernel.begin(self.activated.iter().copied(), &self.silenced);
            let (noise, mut spikes) =
                (Stream::new(self.seed, number.into(), "stimulate"), Vec::new());
            let per_step = TICKS_PER_STEP as u32;
            drive(
                &mut kernel,
                &self.activated,
                self.rate_hz,
                &noise,
                self.ticks.div_ceil(per_step),
                |step, kernel| {
                    for (cells, tick) in kernel.by_tick().zip(step * per_step..) {
                        spikes.extend(cells.iter().map(|&cell| (tick, cell)));
                    }
                },
            );
            spikes.truncate(spikes.partition_point(|spike| spike.0 < self.ticks));
            Trial { number, spikes }
        };
        let (batch, mut simulate_s) = (4 * rayon::current_num_threads() as u32, 0.0);
        for first in (0..self.trials).step_by(batch as usize) {
            let start = Instant::now();
            let trials: Vec<Trial> =
                (first..self.trials.min(first + batch)).into_par_iter().map(trial).collect();
            simulate_s += start.elapsed().as_secs_f64();
            trials.into_iter().try_for_each(&mut *take)?;
        }
        Ok(simulate_s)
    }
}
