//! The read-outs: from spikes to commands. They see nothing but those spikes.

use alloc::vec;
use alloc::vec::Vec;

use organism_kernel::{Number, STEP_S, step_decay};

use crate::blueprint::Channel;
use crate::error::BlueprintError;
use crate::motor::program::Command;
use crate::table::Readout;

/// One channel of one read-out, as it is being heard.
#[derive(Clone)]
struct Listener<N> {
    per_spike: N,
    keep: N,
    priority: N,
    /// The weighted count of this step's spikes.
    heard: N,
}

/// What a cell's spike adds to a channel.
#[derive(Clone)]
struct Tap<N> {
    cell: u32,
    channel: usize,
    weight: N,
}

/// What a channel's level adds to a command.
#[derive(Clone)]
struct Term<N> {
    channel: usize,
    weight: N,
}

#[derive(Clone)]
struct Sum<N> {
    firm: Vec<Term<N>>,
    /// These are muted by the read-outs that have priority.
    yielding: Vec<Term<N>>,
}

#[derive(Clone)]
pub struct Decoder<N> {
    listeners: Vec<Listener<N>>,
    /// Sorted by cell.
    taps: Vec<Tap<N>>,
    is_heard: Vec<bool>,
    /// For each command.
    sums: Vec<Sum<N>>,
    /// Each channel's smoothed rate, as a share of its full rate.
    pub levels: Vec<N>,
}

impl<N: Number> Decoder<N> {
    pub fn new<'a>(
        readouts: impl Iterator<Item = (&'a Readout, &'a [Channel])>,
        commands: &[Command],
        neurons: usize,
    ) -> Result<Self, BlueprintError> {
        let (mut listeners, mut taps) = (Vec::new(), Vec::new());
        let mut sums = vec![Sum { firm: Vec::new(), yielding: Vec::new() }; commands.len()];
        for (readout, channels) in readouts {
            for (side, Channel { cells, full_hz }) in channels.iter().enumerate() {
                let channel = listeners.len();
                listeners.push(Listener {
                    per_spike: N::of(1.0 / (full_hz * STEP_S)),
                    keep: step_decay(1, readout.smoothing_s),
                    priority: N::of(readout.priority),
                    heard: N::ZERO,
                });
                taps.extend(cells.iter().map(|&(cell, weight)| Tap {
                    cell,
                    channel,
                    weight: N::of(weight),
                }));
                for (name, weight) in &readout.commands {
                    let at = Command::find(commands, name)?;
                    let share = commands[at].sides.share(side, channels.len());
                    let terms = match commands[at].yields && readout.priority == 0.0 {
                        true => &mut sums[at].yielding,
                        false => &mut sums[at].firm,
                    };
                    terms.push(Term { channel, weight: N::of(readout.gain * weight * share) });
                }
            }
        }
        taps.sort_by_key(|tap| tap.cell);
        let mut is_heard = vec![false; neurons];
        taps.iter().for_each(|tap| is_heard[tap.cell as usize] = true);
        Ok(Self { levels: vec![N::ZERO; listeners.len()], listeners, taps, is_heard, sums })
    }

    /// Takes spikes of the step under way, each with what it counts for.
    pub fn hear(&mut self, spikes: impl Iterator<Item = (u32, N)>) {
        for (cell, worth) in spikes.filter(|&(cell, _)| self.is_heard[cell as usize]) {
            let first = self.taps.partition_point(|tap| tap.cell < cell);
            for tap in self.taps[first..].iter().take_while(|tap| tap.cell == cell) {
                let listener = &mut self.listeners[tap.channel];
                listener.heard = listener.heard + tap.weight * worth;
            }
        }
    }

    /// Moves the levels by what the step's spikes have brought, or towards `direct` ones in their place.
    pub fn finish_step(&mut self, direct: Option<Vec<N>>) {
        for (at, (level, listener)) in self.levels.iter_mut().zip(&mut self.listeners).enumerate() {
            let heard = core::mem::replace(&mut listener.heard, N::ZERO);
            *level = level.towards(
                direct.as_ref().map_or(heard * listener.per_spike, |direct| direct[at]),
                listener.keep,
            );
        }
    }

    /// Writes each command as the levels now make it.
    pub fn command(&self, commands: &mut [N]) {
        let channels = self.levels.iter().zip(&self.listeners);
        let priority =
            channels.fold(N::ZERO, |sum, (&level, listener)| sum + level * listener.priority);
        let unmuted = N::ONE - priority.within(N::ZERO, N::ONE);
        let total = |terms: &[Term<N>]| {
            terms.iter().fold(N::ZERO, |sum, term| sum + self.levels[term.channel] * term.weight)
        };
        for (command, sum) in commands.iter_mut().zip(&self.sums) {
            *command = total(&sum.firm) + total(&sum.yielding) * unmuted;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::motor::gait;

    /// The gait's commands after one step of spikes, in which each spike is a level of 1.
    fn commands(readouts: &[(&str, &[u32])], spikes: &[u32]) -> Vec<f64> {
        let rows: Vec<(Readout, Vec<Channel>)> = (readouts.iter())
            .map(|(weights, cells)| {
                let row = alloc::format!(r#"{{ "cells": [], "smoothing_s": 0, {weights} }}"#);
                let channel = |&cell| Channel { cells: vec![(cell, 1.0)], full_hz: 50.0 };
                (serde_json::from_str(&row).unwrap(), cells.iter().map(channel).collect())
            })
            .collect();
        let rows = rows.iter().map(|(row, channels)| (row, &channels[..]));
        let mut decoder = Decoder::<f64>::new(rows, &gait::commands(), 9).unwrap();
        let mut commands = vec![0.0; 4];
        decoder.hear(spikes.iter().map(|&cell| (cell, 1.0)));
        decoder.finish_step(None);
        decoder.command(&mut commands);
        commands
    }

    #[test]
    fn a_pair_gives_its_mean_difference_or_sum_and_a_single_channel_its_level() {
        let weights = r#""forward": 1, "turn": 1, "crouch": 1"#;
        assert_eq!(commands(&[(weights, &[0, 1])], &[0, 0, 0, 1, 5]), [2.0, 2.0, 4.0, 0.0]);
        assert_eq!(commands(&[(weights, &[0])], &[0, 0, 0, 1, 5]), [3.0, 3.0, 3.0, 0.0]);
    }

    #[test]
    fn priority_mutes_only_the_turning_of_other_readouts() {
        let readouts: [(&str, &[u32]); 2] =
            [(r#""turn": 1, "forward": 2"#, &[0, 1]), (r#""turn": -2, "priority": 0.75"#, &[2, 3])];
        assert_eq!(commands(&readouts, &[0, 2]), [1.0, -2.0 + 0.25, 0.0, 0.0]);
    }
}
