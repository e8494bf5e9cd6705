//! From the spikes of read-out cells to three commands. It sees nothing but those spikes.

use alloc::vec;
use alloc::vec::Vec;

use organism_network::{Number, STEP_S, step_decay};

use crate::blueprint::Blueprint;

/// Each from -1 to 1.
#[derive(Clone, Copy)]
pub struct Command<N> {
    pub forward: N,
    /// To the left.
    pub turn: N,
    pub crouch: N,
}

/// One side of one read-out.
struct Channel<N> {
    per_spike: N,
    keep: N,
    /// On forward, turn without and with priority, priority itself, crouch and brake.
    effects: [N; 6],
}

pub struct Decoder<N> {
    channels: Vec<Channel<N>>,
    /// `(cell, channel)`, sorted.
    listeners: Vec<(u32, usize)>,
    is_heard: Vec<bool>,
    counts: Vec<u32>,
    dead_zone: N,
    /// Each channel's smoothed rate, as a share of its full rate.
    pub levels: Vec<N>,
}

impl<N: Number> Decoder<N> {
    pub fn new(blueprint: &Blueprint, neurons: usize) -> Self {
        let (mut channels, mut listeners) = (Vec::new(), Vec::new());
        for readout in &blueprint.readouts {
            for (side, turn) in [readout.turn, -readout.turn].into_iter().enumerate() {
                listeners.extend(readout.cells[side].iter().map(|&cell| (cell, channels.len())));
                let [steer, veer] = if readout.priority > 0.0 { [0.0, turn] } else { [turn, 0.0] };
                channels.push(Channel {
                    per_spike: N::of(1.0 / (readout.full_hz[side] * STEP_S)),
                    keep: step_decay(1, readout.smoothing_s),
                    effects: [
                        readout.forward / 2.0,
                        steer,
                        veer,
                        readout.priority,
                        readout.crouch,
                        readout.brake / 2.0,
                    ]
                    .map(N::of),
                });
            }
        }
        listeners.sort_unstable();
        let mut is_heard = vec![false; neurons];
        listeners.iter().for_each(|listener| is_heard[listener.0 as usize] = true);
        Self {
            counts: vec![0; channels.len()],
            levels: vec![N::ZERO; channels.len()],
            dead_zone: N::of(blueprint.gait.dead_zone),
            channels,
            listeners,
            is_heard,
        }
    }

    /// Takes one step's spikes.
    pub fn listen(&mut self, spikes: impl Iterator<Item = u32>) {
        self.counts.fill(0);
        for cell in spikes.filter(|&cell| self.is_heard[cell as usize]) {
            let first = self.listeners.partition_point(|listener| listener.0 < cell);
            for listener in self.listeners[first..].iter().take_while(|listener| listener.0 == cell)
            {
                self.counts[listener.1] += 1;
            }
        }
        for ((level, channel), &count) in
            self.levels.iter_mut().zip(&self.channels).zip(&self.counts)
        {
            *level = level.towards(N::of_count(count) * channel.per_spike, channel.keep);
        }
    }

    pub fn command(&self) -> Command<N> {
        let [forward, steer, veer, priority, crouch, brake] = core::array::from_fn(|effect| {
            let parts = self.levels.iter().zip(&self.channels);
            parts.fold(N::ZERO, |sum, (&level, channel)| sum + level * channel.effects[effect])
        });
        let turn = veer + steer * (N::ONE - priority.within(N::ZERO, N::ONE));
        // Stray spikes must not make a standing body shuffle.
        let [forward, turn, crouch, brake] = [forward, turn, crouch, brake]
            .map(|sum| (sum - sum.within(-self.dead_zone, self.dead_zone)).within(-N::ONE, N::ONE));
        // The brake stops walking and steering, but not backing away.
        let free = N::ONE - brake;
        Command {
            forward: if forward > N::ZERO { forward * free } else { forward },
            turn: turn * free,
            crouch,
        }
    }
}
