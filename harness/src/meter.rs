//! Taking measures of a block as it goes.

use std::sync::Arc;

use organism_base::{Context, Result, ensure};
use organism_kernel::{TICKS_PER_S, TICKS_PER_STEP};

use crate::circuit::Circuit;
use crate::controller::interface::Controller;
use crate::measure::{Measure, Window};
use crate::onlooker::Onlooker;
use crate::world::interface::World;
use crate::world::motion::Place;

/// For one block; copy it for each. A step that lies partly in the window counts for that part.
#[derive(Clone)]
pub struct Meter {
    window: Window,
    step_ticks: u64,
    /// The first tick of the step under way.
    tick: u64,
    place: Place,
    reward: f64,
    gauges: Vec<Gauge>,
}

#[derive(Clone)]
enum Gauge {
    Displacement([f64; 2]),
    Speed(f64),
    Turn(f64),
    /// For each neuron, whether it counts.
    Rate {
        counted: Arc<[bool]>,
        cells: usize,
        spikes: u64,
    },
}

impl Meter {
    /// Of those of `measures` that are not always taken. With no window it takes the whole block.
    pub fn new(
        measures: &[Measure],
        window: Option<Window>,
        steps: u32,
        world: &dyn World,
        circuit: Option<&Circuit>,
    ) -> Result<Self> {
        let step_ticks = (world.columns().step_s * TICKS_PER_S).round() as u64;
        let block = Window { from: 0, until: step_ticks * u64::from(steps) };
        let window = window.unwrap_or(block);
        ensure!(
            window.from < window.until && window.until <= block.until,
            "the window, {window}, does not lie within a block, {block}"
        );
        let gauge = |measure: &Measure| {
            if let Measure::Rate(selector) = measure {
                let circuit = circuit.context("it needs the connectome controller")?;
                let cells = circuit.scope().select(std::slice::from_ref(selector))?;
                let mut counted = vec![false; circuit.connectome.neurons.len()];
                cells.iter().for_each(|&cell| counted[cell as usize] = true);
                return Ok(Gauge::Rate { counted: counted.into(), cells: cells.len(), spikes: 0 });
            }
            ensure!(world.place().is_some(), "it needs a body");
            Ok(match measure {
                Measure::Speed => Gauge::Speed(0.0),
                Measure::Turn => Gauge::Turn(0.0),
                _ => Gauge::Displacement([0.0; 2]),
            })
        };
        let gauges = (measures.iter().filter(|measure| !measure.is_always_taken()))
            .map(|measure| gauge(measure).with_context(|| format!("the measure {measure:.80}")))
            .collect::<Result<_>>()?;
        Ok(Self { window, step_ticks, tick: 0, place: Place::default(), reward: 0.0, gauges })
    }

    /// The mean reward in the window.
    pub fn reward(&self) -> f64 {
        self.reward / self.steps()
    }

    /// In the order of the measures.
    pub fn values(&self) -> Vec<f64> {
        let seconds = (self.window.until - self.window.from) as f64 / TICKS_PER_S;
        let value = |gauge: &Gauge| match *gauge {
            Gauge::Displacement([x, y]) => (x * x + y * y).sqrt(),
            Gauge::Speed(sum) | Gauge::Turn(sum) => sum / self.steps(),
            Gauge::Rate { cells, spikes, .. } => spikes as f64 / (cells as f64 * seconds),
        };
        self.gauges.iter().map(value).collect()
    }

    fn steps(&self) -> f64 {
        (self.window.until - self.window.from) as f64 / self.step_ticks as f64
    }
}

impl Onlooker for Meter {
    fn before_action(
        &mut self,
        motor_step: u32,
        world: &dyn World,
        controller: &dyn Controller,
        _: &[f64],
    ) {
        if motor_step > 0 || self.gauges.is_empty() {
            return;
        }
        self.place = world.place().unwrap_or_default();
        if !self.tick.is_multiple_of(TICKS_PER_STEP as u64) {
            return;
        }
        let inside = self.window.from..self.window.until;
        for gauge in &mut self.gauges {
            if let Gauge::Rate { counted, spikes, .. } = gauge {
                let ticks =
                    controller.spikes().zip(self.tick..).filter(|(_, tick)| inside.contains(tick));
                *spikes += ticks
                    .flat_map(|(cells, _)| cells)
                    .filter(|&&cell| counted[cell as usize])
                    .count() as u64;
            }
        }
    }

    fn after_step(&mut self, reward: f64, world: &dyn World, _: &dyn Controller) -> Result<()> {
        let start = self.tick.max(self.window.from);
        self.tick += self.step_ticks;
        let share =
            self.tick.min(self.window.until).saturating_sub(start) as f64 / self.step_ticks as f64;
        self.reward += share * reward;
        let (last, now, step_s) =
            (self.place, world.place().unwrap_or_default(), world.columns().step_s);
        for gauge in &mut self.gauges {
            match gauge {
                Gauge::Displacement([x, y]) => {
                    (*x, *y) =
                        (*x + share * (now.x_m - last.x_m), *y + share * (now.y_m - last.y_m))
                }
                Gauge::Speed(sum) => *sum += share * last.speed_m_s(now, step_s),
                Gauge::Turn(sum) => *sum += share * last.turn_deg_s(now, step_s),
                Gauge::Rate { .. } => {}
            }
        }
        Ok(())
    }
}

/// Counts every neuron's spikes.
pub struct SpikeCounts {
    /// By neuron.
    pub counts: Vec<u32>,
    steps: u32,
}

impl SpikeCounts {
    /// For one block.
    pub fn new(neurons: usize) -> Self {
        Self { counts: vec![0; neurons], steps: 0 }
    }
}

impl Onlooker for SpikeCounts {
    fn after_step(&mut self, _: f64, world: &dyn World, controller: &dyn Controller) -> Result<()> {
        if self.steps.is_multiple_of(world.columns().steps_per_brain_step()) {
            controller.spikes().flatten().for_each(|&cell| self.counts[cell as usize] += 1);
        }
        self.steps += 1;
        Ok(())
    }
}
