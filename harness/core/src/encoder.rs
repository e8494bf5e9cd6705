//! From senses to Poisson spikes, and the heading memory that feeds the central complex.

use alloc::format;
use alloc::vec;
use alloc::vec::Vec;

use organism_network::{Number, STEP_S, Stimulus, Stream, step_decay};

use crate::blueprint::{Blueprint, Conditions, LEVELS};

/// One side of one input.
struct Channel<N> {
    /// Its place in `Encoder::senses`.
    sense: usize,
    gain: N,
    cells: Vec<u32>,
    rates_hz: [N; LEVELS],
    noise: Stream,
}

/// Lasts one block: the body is reset between blocks, and so is its remembered heading.
pub struct Encoder<N> {
    channels: Vec<Channel<N>>,
    forced: Vec<(Vec<u32>, N, Stream)>,
    muted: Vec<u32>,
    /// Left and right of each sense in turn, the heading memory's error last.
    senses: Vec<N>,
    /// How far the body has turned from the remembered heading, the cue apart.
    turned_rad: N,
    following: N,
    lead_s: N,
    per_rad: N,
    step: u64,
}

impl<N: Number> Encoder<N> {
    pub fn new(blueprint: &Blueprint, conditions: &Conditions) -> Self {
        let noise = |name: &str| Stream::new(conditions.seed, conditions.draw, name);
        let channels = blueprint.inputs.iter().flat_map(|input| {
            input.drives.iter().enumerate().map(move |(side, drive)| Channel {
                sense: 2 * input.sense as usize + side,
                gain: N::of(input.gain),
                cells: drive.cells.clone(),
                rates_hz: drive.rates_hz.map(N::of),
                noise: noise(&format!("input {side} {}", input.name)),
            })
        });
        let forced = conditions.forced.iter().map(|forced| {
            (forced.cells.clone(), N::of(forced.rate_hz), noise(&format!("forced {}", forced.name)))
        });
        Self {
            channels: channels.collect(),
            forced: forced.collect(),
            muted: conditions.muted_senses.clone(),
            senses: vec![N::ZERO; 2 * (blueprint.senses as usize + 1)],
            turned_rad: N::ZERO,
            following: step_decay(1, blueprint.heading.follow_s),
            lead_s: N::of(blueprint.heading.lead_s),
            per_rad: N::of(1.0 / blueprint.heading.full_rad),
            step: 0,
        }
    }

    /// The cells that fire only when told to.
    pub fn driven(&self) -> impl Iterator<Item = u32> + '_ {
        let sensory = self.channels.iter().flat_map(|channel| &channel.cells);
        sensory.chain(self.forced.iter().flat_map(|forced| &forced.0)).copied()
    }

    pub fn senses(&self) -> &[N] {
        &self.senses
    }

    /// Fills `stimulus` with one step's spikes.
    pub fn encode(&mut self, blueprint: &Blueprint, observation: &[N], stimulus: &mut Stimulus) {
        let observed = 2 * blueprint.senses as usize;
        let first = blueprint.first_sense as usize;
        self.senses[..observed].copy_from_slice(&observation[first..first + observed]);
        self.mute();
        let error = self.heading_error(blueprint, observation);
        self.senses[observed..]
            .copy_from_slice(&[error, -error].map(|e| e.within(N::ZERO, N::ONE)));
        self.mute();

        stimulus.clear();
        for channel in &self.channels {
            let level = (self.senses[channel.sense] * channel.gain).within(N::ZERO, N::ONE);
            if level > N::ZERO {
                let rate_hz = interpolate(&channel.rates_hz, level);
                stimulus.add(&channel.cells, rate_hz, channel.noise.branch(self.step));
            }
        }
        for (cells, rate_hz, noise) in &self.forced {
            stimulus.add(cells, *rate_hz, noise.branch(self.step));
        }
        self.step += 1;
    }

    fn mute(&mut self) {
        self.muted.iter().for_each(|&sense| self.senses[2 * sense as usize..][..2].fill(N::ZERO));
    }

    /// How far to the left the remembered heading lies. It knows only the gyro and the turn cue.
    fn heading_error(&mut self, blueprint: &Blueprint, observation: &[N]) -> N {
        let heading = &blueprint.heading;
        let cue = observation[heading.turn_cue_column as usize];
        let yaw_rate = observation[heading.yaw_rate_column as usize];
        let sensed = |&sense: &u32| self.senses[2 * sense as usize..][..2] != [N::ZERO; 2];
        self.turned_rad = self.turned_rad + yaw_rate * N::of(STEP_S);
        let mut error = cue - self.turned_rad;
        if heading.released_by.iter().any(sensed) {
            (self.turned_rad, error) = (self.turned_rad.towards(cue, self.following), N::ZERO);
        }
        (error - yaw_rate * self.lead_s) * self.per_rad
    }
}

fn interpolate<N: Number>(values: &[N; LEVELS], level: N) -> N {
    let place = level * N::of_count(LEVELS as u32 - 1);
    let below = ((place.to_q16() >> 16) as usize).min(LEVELS - 2);
    values[below] + (values[below + 1] - values[below]) * (place - N::of_count(below as u32))
}
