//! The inputs: from signals to Poisson spikes.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use organism_kernel::{Number, Stimulus, Stream};

use crate::blueprint::{Blueprint, LEVELS};
use crate::conditions::Conditions;
use crate::error::BlueprintError;
use crate::heading::HeadingMemory;
use crate::signals::Signals;

/// One number of one input's signal, and the cells that it drives.
#[derive(Clone)]
struct Line<N> {
    /// Its place among the signals' values.
    place: usize,
    zero: N,
    slope: N,
    cells: Vec<u32>,
    rates_hz: [N; LEVELS],
    /// The name of its stream of noise, and this block's stream.
    noise_name: String,
    noise: Stream,
}

#[derive(Clone)]
struct Activated<N> {
    cells: Vec<u32>,
    rate_hz: N,
    noise: Stream,
}

#[derive(Clone)]
pub struct Encoder<N> {
    lines: Vec<Line<N>>,
    heading: Option<HeadingMemory<N>>,
    /// Of every signal, as the inputs last got them.
    values: Vec<N>,
    // The rest lasts one block.
    activated: Vec<Activated<N>>,
    muted: Vec<u32>,
    step: u64,
}

impl<N: Number> Encoder<N> {
    pub fn new(blueprint: &Blueprint) -> Result<Self, BlueprintError> {
        let (signals, mut lines) = (Signals::of(&blueprint.columns), Vec::new());
        for (name, drives) in &blueprint.drives {
            let input = &blueprint.table.inputs[name];
            let ([zero, full], places) = (input.range, signals.find_all(&input.sense)?);
            lines.extend(drives.iter().zip(places).enumerate().map(|(at, (drive, place))| Line {
                place: place as usize,
                zero: N::of(zero),
                slope: N::of(input.gain / (full - zero)),
                cells: drive.cells.clone(),
                rates_hz: drive.rates_hz.map(N::of),
                noise_name: format!("input {at} {name}"),
                noise: Stream::new(0, 0, ""),
            }));
        }
        Ok(Self {
            lines,
            heading: HeadingMemory::new(&blueprint.table, &signals)?,
            values: vec![N::ZERO; signals.names.len()],
            activated: Vec::new(),
            muted: Vec::new(),
            step: 0,
        })
    }

    pub fn begin(&mut self, conditions: &Conditions) {
        let noise = |name: &str| Stream::new(conditions.seed, conditions.draw, name);
        self.lines.iter_mut().for_each(|line| line.noise = noise(&line.noise_name));
        let activated = conditions.forced.iter().map(|forced| Activated {
            cells: forced.cells.clone(),
            rate_hz: N::of(forced.rate_hz),
            noise: noise(&format!("forced {}", forced.name)),
        });
        self.activated = activated.collect();
        self.heading.iter_mut().for_each(HeadingMemory::begin);
        self.values.fill(N::ZERO);
        (self.muted, self.step) = (conditions.muted.clone(), 0);
    }

    /// The cells that fire only when told to.
    pub fn driven(&self) -> impl Iterator<Item = u32> + '_ {
        let sensory = self.lines.iter().flat_map(|line| &line.cells);
        sensory.chain(self.activated.iter().flat_map(|activated| &activated.cells)).copied()
    }

    pub fn values(&self) -> &[N] {
        &self.values
    }

    /// Fills `stimulus` with one step's spikes.
    pub fn encode(&mut self, observation: &[N], stimulus: &mut Stimulus) {
        self.values[..observation.len()].copy_from_slice(observation);
        self.mute();
        if let Some(heading) = &mut self.heading {
            heading.sense(&mut self.values);
            self.mute();
        }

        stimulus.clear();
        for line in &self.lines {
            let level =
                ((self.values[line.place] - line.zero) * line.slope).within(N::ZERO, N::ONE);
            // A muted signal drives nothing, even if zero lies within the input's range.
            if level > N::ZERO && !self.muted.contains(&(line.place as u32)) {
                let rate_hz = interpolate(&line.rates_hz, level);
                stimulus.add(&line.cells, rate_hz, line.noise.branch(self.step));
            }
        }
        for Activated { cells, rate_hz, noise } in &self.activated {
            stimulus.add(cells, *rate_hz, noise.branch(self.step));
        }
        self.step += 1;
    }

    fn mute(&mut self) {
        self.muted.iter().for_each(|&place| self.values[place as usize] = N::ZERO);
    }
}

fn interpolate<N: Number>(values: &[N; LEVELS], level: N) -> N {
    let place = level * N::of_count(LEVELS as u32 - 1);
    let below = ((place.to_q16() >> 16) as usize).min(LEVELS - 2);
    values[below] + (values[below + 1] - values[below]) * (place - N::of_count(below as u32))
}

#[cfg(test)]
mod tests {
    use organism_kernel::Fixed;

    use super::*;

    #[test]
    fn a_rate_runs_straight_between_its_calibrated_levels() {
        let rates = [10.0, 20.0, 40.0, 40.0, 100.0];
        for (level, expected) in
            [(0.0, 10.0), (0.125, 15.0), (0.5, 40.0), (0.875, 70.0), (1.0, 100.0)]
        {
            assert_eq!(interpolate(&rates, level), expected);
            assert_eq!(interpolate(&rates.map(Fixed::of), Fixed::of(level)).to_f64(), expected);
        }
    }
}
