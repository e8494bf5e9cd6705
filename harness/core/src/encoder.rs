//! The inputs: from signals to Poisson spikes.

use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::ops::Range;

use organism_kernel::{Number, Stimulus, Stream, TICKS_PER_STEP};

use crate::blueprint::{Blueprint, LEVELS};
use crate::conditions::Conditions;
use crate::director::Director;
use crate::error::BlueprintError;
use crate::heading::HeadingMemory;
use crate::legacy::Legacy;
use crate::signals::Signals;

/// One number of one input's signal, and the cells that it drives.
#[derive(Clone)]
struct Line<N> {
    /// Its place among the signals' values.
    place: usize,
    zero: N,
    slope: N,
    cells: Vec<u32>,
    /// Among all read-outs' channels, those that it is meant to move.
    channels: Range<usize>,
    /// Whether an earlier line drives some of them too.
    shares_cells: bool,
    rates_hz: [N; LEVELS],
    /// The name of its stream of noise, and this block's stream.
    noise_name: String,
    noise: Stream,
}

#[derive(Clone)]
pub struct Encoder<N> {
    lines: Vec<Line<N>>,
    /// The cells of all lines, which fire only when told to.
    pub driven: Arc<[u32]>,
    heading: Option<HeadingMemory<N>>,
    /// Of every signal in this step.
    sensed: Vec<N>,
    /// The same as the inputs last got them, after lesions.
    values: Vec<N>,
    /// The places of those that are cut.
    muted: Vec<u32>,
}

impl<N: Number> Encoder<N> {
    pub fn new(blueprint: &Blueprint) -> Result<Self, BlueprintError> {
        let (signals, mut lines) = (Signals::of(&blueprint.columns), Vec::new());
        let (mut driven, repeats) =
            (BTreeSet::new(), blueprint.legacy.contains(&Legacy::RepeatedSpikes));
        for (name, drives) in &blueprint.drives {
            let input = &blueprint.table.inputs[name];
            let ([zero, full], places) = (input.range, signals.find_all(&input.sense)?);
            lines.extend(drives.iter().zip(places).enumerate().map(|(at, (drive, place))| Line {
                place: place as usize,
                zero: N::of(zero),
                slope: N::of(input.gain / (full - zero)),
                cells: drive.cells.clone(),
                channels: own_channels(blueprint, name, at),
                shares_cells: drive.cells.iter().filter(|&&cell| !driven.insert(cell)).count() > 0
                    && !repeats,
                rates_hz: drive.rates_hz.map(N::of),
                noise_name: format!("input {at} {name}"),
                noise: Stream::new(0, 0, ""),
            }));
        }
        Ok(Self {
            lines,
            heading: HeadingMemory::new(&blueprint.table, &signals)?,
            driven: driven.into_iter().collect(),
            sensed: vec![N::ZERO; signals.names.len()],
            values: vec![N::ZERO; signals.names.len()],
            muted: Vec::new(),
        })
    }

    pub fn begin(&mut self, conditions: &Conditions) {
        for line in &mut self.lines {
            line.noise = Stream::new(conditions.seed, conditions.draw, &line.noise_name);
        }
        self.heading.iter_mut().for_each(HeadingMemory::begin);
        self.values.fill(N::ZERO);
    }

    pub fn values(&self) -> &[N] {
        &self.values
    }

    /// Takes a step's observation, and makes the controller's own signals from it.
    pub fn sense(&mut self, observation: &[N], director: &Director<N>) {
        let own = observation.len();
        self.sensed[..own].copy_from_slice(observation);
        self.scale(director);
        if let Some(heading) = &mut self.heading {
            heading.sense(&mut self.values);
            self.sensed[own..].copy_from_slice(&self.values[own..]);
        }
    }

    /// Adds the spikes of the ticks that the director has prepared.
    pub fn encode(&mut self, director: &Director<N>, stimulus: &mut Stimulus) {
        self.scale(director);
        let step = director.tick() / TICKS_PER_STEP as u64;
        for line in &self.lines {
            let level = self.level(line);
            if level > N::ZERO {
                let (rate_hz, noise) =
                    (interpolate(&line.rates_hz, level), line.noise.branch(step));
                match line.shares_cells {
                    true => stimulus.merge(&line.cells, rate_hz, noise),
                    false => stimulus.add(&line.cells, rate_hz, noise),
                }
            }
        }
    }

    /// For each of this many channels, the sum of the levels of the inputs that name its read-out.
    pub fn direct_levels(&self, channels: usize) -> Vec<N> {
        let mut levels = vec![N::ZERO; channels];
        for line in &self.lines {
            levels[line.channels.clone()]
                .iter_mut()
                .for_each(|level| *level = *level + self.level(line));
        }
        levels
    }

    fn level(&self, line: &Line<N>) -> N {
        // A muted signal drives nothing, even if zero lies within the input's range.
        if self.muted.contains(&(line.place as u32)) {
            return N::ZERO;
        }
        ((self.values[line.place] - line.zero) * line.slope).within(N::ZERO, N::ONE)
    }

    fn scale(&mut self, director: &Director<N>) {
        self.values.copy_from_slice(&self.sensed);
        self.muted.clear();
        for (target, factor) in director.scaled_at(director.tick()) {
            for &place in &target.signals {
                let value = &mut self.values[place as usize];
                *value = if factor == 0.0 { N::ZERO } else { *value * N::of(factor) };
            }
            self.muted.extend(target.signals.iter().filter(|_| factor == 0.0));
        }
    }
}

/// The channel on the same side for a number of a paired input, and otherwise all of its read-out's.
fn own_channels(blueprint: &Blueprint, input: &str, number: usize) -> Range<usize> {
    let (row, mut first) = (&blueprint.table.inputs[input], 0);
    for (name, channels) in &blueprint.channels {
        if row.readout.as_ref() == Some(name) {
            let sided = row.paired && [blueprint.drives[input].len(), channels.len()] == [2, 2];
            return if sided {
                first + number..first + number + 1
            } else {
                first..first + channels.len()
            };
        }
        first += channels.len();
    }
    0..0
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
