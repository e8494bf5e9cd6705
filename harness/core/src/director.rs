//! Carrying out a block's interventions. A step is divided wherever one begins or ends.

use alloc::sync::Arc;
use alloc::vec::Vec;
use alloc::{format, vec};

use organism_kernel::{Kernel, Number, Scaling, Stimulus, Stream, TICKS_PER_STEP};

use crate::conditions::{Conditions, Effect, Intervention, Mode, Target};

const STEP: u64 = TICKS_PER_STEP as u64;

/// One intervention, ready for a kernel.
#[derive(Clone)]
struct Cue<N> {
    intervention: Arc<Intervention>,
    scalings: Vec<Scaling<N>>,
    noise: Stream,
    on: bool,
}

/// It lasts one block. Call `prepare`, let the inputs add their spikes, and call `run`, in turn.
#[derive(Clone)]
pub struct Director<N> {
    cues: Vec<Cue<N>>,
    /// The cells that inputs drive.
    sensory: Arc<[u32]>,
    /// The next of the block, and the next at which a cue may change.
    tick: u64,
    change: u64,
}

impl<N: Number> Director<N> {
    pub fn new(conditions: &Conditions, sensory: Arc<[u32]>, neurons: usize) -> Self {
        let mut cues: Vec<Cue<N>> = Vec::new();
        let mut trains = Vec::new();
        for intervention in &conditions.interventions {
            let mut noise = Stream::new(0, 0, "");
            match &intervention.effect {
                Effect::Activate { rate_hz: 0.0, mode: Mode::Excite, .. } => continue,
                Effect::Activate { noise: name, mode, .. } => {
                    // Trains that begin together are told apart by their order. No other is
                    // counted, so that adding a later one leaves the earlier ones as they were.
                    let train = (name, intervention.timing.from);
                    let twins = trains.iter().filter(|&&other| other == train).count();
                    trains.push(train);
                    let name = match (train.1, twins) {
                        (0, 0) => name.clone(),
                        _ if *mode == Mode::Format1 => name.clone(),
                        (from, twins) => format!("{name} {from} {twins}"),
                    };
                    noise = Stream::new(conditions.seed, conditions.draw, &name);
                }
                Effect::Scale(_) => {}
            }
            let scalings = scalings(intervention, neurons);
            cues.push(Cue {
                intervention: Arc::new(intervention.clone()),
                scalings,
                noise,
                on: false,
            });
        }
        Self { cues, sensory, tick: 0, change: 0 }
    }

    /// Gives the kernel its roles for the coming ticks, and opens `stimulus` for them: at most
    /// `most` of them, and none past the step's end or the next change.
    pub fn prepare(&mut self, kernel: &mut Kernel<N>, stimulus: &mut Stimulus, most: usize) {
        if self.tick == self.change {
            self.recast(kernel);
        }
        let first = self.tick % STEP;
        let count = (STEP - first).min(self.change - self.tick).min(most as u64);
        stimulus.open(first as usize..(first + count) as usize);
    }

    fn recast(&mut self, kernel: &mut Kernel<N>) {
        self.change = u64::MAX;
        let mut differs = self.tick == 0;
        for cue in &mut self.cues {
            let (on, change) = cue.intervention.timing.at(self.tick);
            // An excitation changes no role.
            let has_role =
                !matches!(cue.intervention.effect, Effect::Activate { mode: Mode::Excite, .. });
            differs |= has_role && on != cue.on;
            (cue.on, self.change) = (on, self.change.min(change));
        }
        if differs {
            kernel.end();
            let held = self.activations().filter(|&(.., mode)| mode != Mode::Excite);
            let held = held.flat_map(|(cue, ..)| &cue.intervention.target.cells);
            kernel.begin(self.sensory.iter().chain(held).copied(), &[]);
            let scalings = self.cues.iter().filter(|cue| cue.on).flat_map(|cue| &cue.scalings);
            scalings.for_each(|scaling| kernel.scale(scaling.clone()));
        }
    }

    /// Those that are on, each with its rate and mode.
    fn activations(&self) -> impl Iterator<Item = (&Cue<N>, f64, Mode)> {
        self.cues.iter().filter_map(|cue| match cue.intervention.effect {
            Effect::Activate { rate_hz, mode, .. } if cue.on => Some((cue, rate_hz, mode)),
            _ => None,
        })
    }

    /// Adds the activations' spikes to the inputs', and runs the prepared ticks. Gives whether
    /// they finished a step.
    pub fn run(&mut self, kernel: &mut Kernel<N>, stimulus: &mut Stimulus) -> bool {
        for (cue, ..) in self.activations().filter(|&(.., mode)| mode == Mode::Clamp) {
            stimulus.remove(&cue.intervention.target.cells);
        }
        for (cue, rate_hz, mode) in self.activations() {
            let (cells, noise) =
                (&cue.intervention.target.cells, cue.noise.branch(self.tick / STEP));
            match mode {
                Mode::Format1 => stimulus.add(cells, N::of(rate_hz), noise),
                _ => stimulus.merge(cells, N::of(rate_hz), noise),
            }
        }
        kernel.step(stimulus);
        self.tick += stimulus.ticks().len() as u64;
        self.tick.is_multiple_of(STEP)
    }

    /// The targets that are being scaled in a tick of the block, each with its factor.
    pub fn scaled_at(&self, tick: u64) -> impl Iterator<Item = (&Target, f64)> {
        self.cues.iter().filter_map(move |Cue { intervention, .. }| match intervention.effect {
            Effect::Scale(factor) if intervention.timing.at(tick).0 => {
                Some((&intervention.target, factor))
            }
            _ => None,
        })
    }

    /// The next tick of the block.
    pub fn tick(&self) -> u64 {
        self.tick
    }
}

fn scalings<N: Number>(intervention: &Intervention, neurons: usize) -> Vec<Scaling<N>> {
    let Effect::Scale(factor) = intervention.effect else { return Vec::new() };
    let (Target { cells, connections, .. }, factor) = (&intervention.target, N::of(factor));
    let between = connections.iter().map(|[from, to]| {
        let mut onto = vec![false; neurons];
        to.iter().for_each(|&cell| onto[cell as usize] = true);
        Scaling { from: from[..].into(), onto: Some(onto.into()), factor }
    });
    between.chain([Scaling { from: cells[..].into(), onto: None, factor }]).collect()
}
