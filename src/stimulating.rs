//! Driving some neurons of a brain that has no body, and writing every spike.

use std::cmp::Reverse;
use std::path::Path;

use organism_base::{Counter, Result, Watcher, ensure};
use organism_connectome::{Connectome, Values, is_parquet, write_table};
use organism_harness::{Stimulation, Trial};
use organism_kernel::{MAX_RATE_HZ, TICKS_PER_MS};
use organism_scenarios::Experiment;

use crate::networks::select;

const MAX_SECONDS: f64 = 3600.0;
const TICKS_PER_S: f64 = 1000.0 * TICKS_PER_MS as f64;

/// A protocol for the brain alone.
#[derive(Clone, Debug)]
pub struct Stimulate {
    /// Selectors of the neurons that fire at Poisson times.
    pub activate: Vec<String>,
    /// Their rate.
    pub rate_hz: f64,
    /// Selectors of the neurons whose spikes reach no one.
    pub silence: Vec<String>,
    /// The length of a trial.
    pub seconds: f64,
    /// How many, each from rest and with its own noise.
    pub trials: u32,
    /// A Parquet file's `exp_name`; by default the file's name.
    pub name: Option<String>,
}

/// What a protocol came to. Neurons are places in the network.
pub struct Stimulated {
    /// The neurons that were driven.
    pub activated: Vec<u32>,
    /// Those that were silenced.
    pub silenced: Vec<u32>,
    /// The others that fired, each with its mean rate in Hz, the fastest first.
    pub responders: Vec<(u32, f64)>,
    /// Of all neurons, in all trials.
    pub spikes: u64,
    /// The wall time without loading and writing.
    pub simulate_s: f64,
}

impl Stimulate {
    /// Fails unless its numbers are in range.
    pub fn check(&self) -> Result<()> {
        ensure!((0.0..=MAX_RATE_HZ).contains(&self.rate_hz), "--rate takes 0 to {MAX_RATE_HZ} Hz");
        ensure!(
            (0.0001..=MAX_SECONDS).contains(&self.seconds),
            "--seconds takes 0.0001 to {MAX_SECONDS}"
        );
        ensure!((1..=1_000_000).contains(&self.trials), "--trials takes 1 to 1000000");
        Ok(())
    }
}

/// Runs a protocol with the experiment's model, seed and arithmetic, into a CSV or Parquet file.
pub fn stimulate(
    experiment: &Experiment,
    Connectome { neurons, graph }: &Connectome,
    protocol: &Stimulate,
    out: &Path,
    watcher: &dyn Watcher,
) -> Result<Stimulated> {
    protocol.check()?;
    let stimulation = Stimulation {
        arithmetic: experiment.arithmetic,
        seed: experiment.seed,
        activated: select(neurons, &protocol.activate)?,
        silenced: select(neurons, &protocol.silence)?,
        rate_hz: protocol.rate_hz,
        ticks: (protocol.seconds * TICKS_PER_S).round() as u32,
        trials: protocol.trials,
    };
    let name = protocol
        .name
        .clone()
        .unwrap_or_else(|| out.file_stem().unwrap_or_default().to_string_lossy().into());
    let header: &[&str] = if is_parquet(out) {
        &["t", "trial", "flywire_id", "exp_name"]
    } else {
        &["trial", "t_ms", "root_id"]
    };
    let (mut counts, mut simulate_s) = (vec![0u64; neurons.len()], 0.0);
    let counter = Counter::new(watcher, "trials", protocol.trials.into());
    write_table(out, header, |rows| {
        simulate_s =
            stimulation.run(&experiment.model, graph, &mut |Trial { number, spikes }| {
                spikes.iter().for_each(|&(_, cell)| counts[cell as usize] += 1);
                let times = |per_unit: f64| {
                    Values::Reals(
                        spikes.iter().map(|&(tick, _)| f64::from(tick) / per_unit).collect(),
                    )
                };
                let trial = Values::Integers(vec![number.into(); spikes.len()]);
                let ids = Values::Integers(
                    spikes.iter().map(|&(_, cell)| neurons.ids()[cell as usize] as i64).collect(),
                );
                counter.tick()?;
                rows(match is_parquet(out) {
                    true => vec![
                        times(TICKS_PER_S),
                        trial,
                        ids,
                        Values::Texts(vec![&name; spikes.len()]),
                    ],
                    false => vec![trial, times(TICKS_PER_MS as f64), ids],
                })
            })?;
        Ok(())
    })?;

    let Stimulation { activated, silenced, .. } = stimulation;
    let responded =
        |cell: &u32| counts[*cell as usize] > 0 && activated.binary_search(cell).is_err();
    let mut responders: Vec<u32> = (0..neurons.len() as u32).filter(responded).collect();
    responders.sort_by_key(|&cell| Reverse(counts[cell as usize]));
    let with_rate = |cell: u32| {
        (cell, counts[cell as usize] as f64 / (protocol.seconds * f64::from(protocol.trials)))
    };
    let responders = responders.into_iter().map(with_rate).collect();
    Ok(Stimulated { activated, silenced, responders, spikes: counts.iter().sum(), simulate_s })
}
