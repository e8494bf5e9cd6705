//! Driving some neurons of a brain that has no body, and writing every spike.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use organism_base::{Counter, Error, ErrorKind, Outputs, Result, Watcher, ensure};
use organism_connectome::{Connectome, Key, Neurons, Rows, Values, is_parquet, write_table};
use organism_harness::caveats::describe_lingering;
use organism_harness::{Conditions, Effect, Piece, Scope, Stimulation, ports_alone, ticks};
use organism_kernel::{TICKS_PER_MS, TICKS_PER_S};
use organism_scenarios::{Activation, Experiment, Lesion, Scheduled};

use crate::networks::with_ids;

const MAX_SECONDS: f64 = 3600.0;
const MAX_PROBED: usize = 1000;

/// A protocol for the brain alone. The experiment's own lesions and activations apply too, and
/// their `blocks` are trials, counted from 1.
#[derive(Clone, Debug)]
pub struct Stimulate {
    /// Beside the experiment's.
    pub activations: Vec<Activation>,
    /// Beside the experiment's.
    pub lesions: Vec<Lesion>,
    /// Selectors of the neurons whose membrane potentials are written.
    pub voltage: Vec<String>,
    /// The length of a trial.
    pub seconds: f64,
    /// How many, each from rest and with its own noise.
    pub trials: u32,
    /// A Parquet file's `exp_name`; by default the file's name.
    pub name: Option<String>,
}

/// What a protocol came to. Neurons are places in the network.
#[derive(Default)]
pub struct Stimulated {
    /// The neurons that were driven.
    pub activated: Vec<u32>,
    /// Those that were silenced or scaled.
    pub silenced: Vec<u32>,
    /// The others that fired, each with its mean rate in Hz, the fastest first.
    pub responders: Vec<(u32, f64)>,
    /// Of all neurons, in all trials.
    pub spikes: u64,
    /// The wall time of the trials, without loading, writing, and the look for endless activity.
    pub simulate_s: f64,
    /// What a reader must know, in sentences.
    pub caveats: Vec<String>,
    /// The table of rates by type, and that of potentials if there is one.
    pub files: Vec<PathBuf>,
}

impl Stimulate {
    /// Fails unless its numbers are in range.
    pub fn check(&self) -> Result<()> {
        ensure!(
            (0.0001..=MAX_SECONDS).contains(&self.seconds),
            "--seconds takes 0.0001 to {MAX_SECONDS}"
        );
        ensure!((1..=1_000_000).contains(&self.trials), "--trials takes 1 to 1000000");
        ticks("--seconds", self.seconds).map(drop)
    }

    /// All that is done, the experiment's own first.
    fn schedule(&self, experiment: &Experiment, scope: Scope) -> Result<Vec<Scheduled>> {
        let mut own = Experiment {
            activations: self.activations.clone(),
            lesions: self.lesions.clone(),
            ..experiment.clone()
        };
        own.inline_ids()?;
        let mut scheduled = own.scheduled(scope, self.seconds)?;
        let noises = scheduled.iter_mut().filter_map(|own| match &mut own.intervention.effect {
            Effect::Activate { noise, .. } => Some(noise),
            Effect::Scale(_) => None,
        });
        // The first group's noise does not depend on how its cells are written.
        noises.take(1).for_each(|noise| *noise = "stimulate".into());
        scheduled.splice(..0, experiment.scheduled(scope, self.seconds)?);
        ensure!(
            scheduled.iter().all(|own| own.situations.is_empty()),
            "a lesion or activation of the experiment is for some situations, and a brain alone has none"
        );
        ensure!(
            scheduled.iter().any(|own| matches!(own.intervention.effect, Effect::Activate { .. })),
            "nothing is activated; give --activate and --rate"
        );
        Ok(scheduled)
    }
}

/// Runs a protocol with the experiment's model, seed and arithmetic. The spikes go into `out`, a CSV
/// or Parquet file, and beside it go `NAME-rates.csv` and, if asked for, `NAME-voltage`.
pub fn stimulate(
    experiment: &Experiment,
    connectome: &Connectome,
    protocol: &Stimulate,
    out: &Path,
    watcher: &dyn Watcher,
) -> Result<Stimulated> {
    protocol.check()?;
    let Connectome { neurons, graph } = connectome;
    let scope =
        Scope { connectome, ports: &ports_alone(&experiment.wiring, neurons), signals: None };
    let (scheduled, probed) =
        (protocol.schedule(experiment, scope)?, scope.select(&with_ids(&protocol.voltage)?)?);
    ensure!(
        probed.len() <= MAX_PROBED,
        "--voltage matches {} neurons, and the limit is {MAX_PROBED}",
        probed.len()
    );
    let conditions = |trial: u32| {
        let here = scheduled.iter().filter(|own| own.applies(u64::from(trial) + 1, ""));
        let seed = experiment.animal.seed(experiment.seed);
        Conditions {
            seed,
            draw: trial.into(),
            continues: false,
            interventions: here.map(|own| own.intervention.clone()).collect(),
        }
    };
    let stimulation = Stimulation {
        arithmetic: experiment.arithmetic,
        model: &experiment.model,
        graph,
        conditions: &conditions,
        probed: &probed,
        ticks: ticks("--seconds", protocol.seconds)? as u32,
        trials: protocol.trials,
    };

    let (outputs, rates, voltage) =
        (Outputs::loose(), beside(out, "rates", Some("csv")), beside(out, "voltage", None));
    let files: Vec<PathBuf> =
        [rates.clone()].into_iter().chain((!probed.is_empty()).then(|| voltage.clone())).collect();
    files.iter().try_for_each(|file| outputs.check(file))?;
    let name = protocol
        .name
        .clone()
        .unwrap_or_else(|| out.file_stem().unwrap_or_default().to_string_lossy().into());
    let (mut counts, mut done) =
        (vec![0u64; neurons.len()], Stimulated { files, ..Stimulated::default() });
    let counter = Counter::new(watcher, "trials", protocol.trials.into());
    let mut record = |spike_rows: Rows, voltage_rows: Rows| {
        let after = stimulation.run(&mut |piece| {
            ensure!(
                !watcher.wants_stop(),
                Error::new(ErrorKind::Interrupted, "it was interrupted")
            );
            piece.spikes.iter().for_each(|&(_, cell)| counts[cell as usize] += 1);

            spike_rows(spike_values(&piece, neurons, is_parquet(out).then_some(&name)))?;
            voltage_rows(voltage_values(&piece, neurons, &probed))?;
            if piece.is_last { counter.tick() } else { Ok(()) }
        })?;
        done.simulate_s = after.simulate_s;
        done.caveats.extend(describe_lingering(&after.lingering, neurons));
        Ok(())
    };
    let header: &[&str] = if is_parquet(out) {
        &["t", "trial", "flywire_id", "exp_name"]
    } else {
        &["trial", "t_ms", "root_id", "type", "side"]
    };
    write_table(&outputs, out, header, |spike_rows| match probed.is_empty() {
        true => record(spike_rows, &mut |_| Ok(())),
        false => write_table(
            &outputs,
            &voltage,
            &["trial", "t_ms", "root_id", "type", "side", "v_mv"],
            |rows| record(spike_rows, rows),
        ),
    })?;

    let total_s = protocol.seconds * f64::from(protocol.trials);
    let header = ["type", "side", "cells", "cells_fired", "rate_hz"];
    write_table(&outputs, &rates, &header, |rows| rows(rates_by_type(neurons, &counts, total_s)))?;
    for Scheduled { intervention, .. } in &scheduled {
        let list = if matches!(intervention.effect, Effect::Scale(_)) {
            &mut done.silenced
        } else {
            &mut done.activated
        };
        list.extend(&intervention.target.cells);
        list.sort_unstable();
        list.dedup();
    }
    let responded =
        |cell: &u32| counts[*cell as usize] > 0 && done.activated.binary_search(cell).is_err();
    let mut responders: Vec<u32> = (0..neurons.len() as u32).filter(responded).collect();
    responders.sort_by_key(|&cell| Reverse(counts[cell as usize]));
    let responders =
        responders.into_iter().map(|cell| (cell, counts[cell as usize] as f64 / total_s)).collect();
    Ok(Stimulated { responders, spikes: counts.iter().sum(), ..done })
}

/// `NAME-part.ENDING` for `NAME.ENDING`, or with another ending.
fn beside(out: &Path, part: &str, ending: Option<&str>) -> PathBuf {
    let name = out.file_name().unwrap_or_default().to_string_lossy();
    let dot = name.strip_suffix(".csv.gz").map(str::len).or(name.rfind('.'));
    let (stem, own) = dot.map_or((&*name, "csv"), |dot| (&name[..dot], &name[dot + 1..]));
    out.with_file_name(format!("{stem}-{part}.{}", ending.unwrap_or(own)))
}

fn ids(neurons: &Neurons, cells: impl Iterator<Item = u32>) -> Values<'static> {
    Values::Integers(cells.map(|cell| neurons.ids()[cell as usize] as i64).collect())
}

/// A trial, a time, and a neuron's id, type and side, for each `(tick, neuron)`.
fn events<'a>(
    trial: u32,
    neurons: &'a Neurons,
    events: impl Iterator<Item = (u32, u32)> + Clone,
) -> Vec<Values<'a>> {
    let cells = events.clone().map(|(_, cell)| cell);
    let labels = |key| Values::Texts(cells.clone().map(|cell| neurons.label(key, cell)).collect());
    vec![
        Values::Integers(cells.clone().map(|_| trial.into()).collect()),
        Values::Reals(events.map(|(tick, _)| f64::from(tick) / TICKS_PER_MS as f64).collect()),
        ids(neurons, cells.clone()),
        labels(Key::Type),
        labels(Key::Side),
    ]
}

/// With a `name`, in the layout of Shiu et al.'s own results.
fn spike_values<'a>(
    Piece { trial, spikes, .. }: &Piece,
    neurons: &'a Neurons,
    name: Option<&'a String>,
) -> Vec<Values<'a>> {
    let Some(name) = name else { return events(*trial, neurons, spikes.iter().copied()) };
    vec![
        Values::Reals(spikes.iter().map(|&(tick, _)| f64::from(tick) / TICKS_PER_S).collect()),
        Values::Integers(vec![(*trial).into(); spikes.len()]),
        ids(neurons, spikes.iter().map(|spike| spike.1)),
        Values::Texts(vec![name; spikes.len()]),
    ]
}

fn voltage_values<'a>(piece: &Piece, neurons: &'a Neurons, probed: &[u32]) -> Vec<Values<'a>> {
    let samples = (0..piece.potentials_mv.len())
        .map(|at| (piece.first_tick + (at / probed.len()) as u32, probed[at % probed.len()]));
    let mut values = events(piece.trial, neurons, samples);
    values.push(Values::Reals(piece.potentials_mv.clone()));
    values
}

/// For each type and side of which some cell fired, the fastest first. The rate is the mean over all its cells.
fn rates_by_type<'a>(neurons: &'a Neurons, counts: &[u64], seconds: f64) -> Vec<Values<'a>> {
    let mut groups: BTreeMap<[u32; 2], (u32, Vec<u64>)> = BTreeMap::new();
    for (&count, cell) in counts.iter().zip(0..) {
        groups
            .entry([Key::Type, Key::Side].map(|key| neurons.code(key, cell)))
            .or_insert((cell, Vec::new()))
            .1
            .push(count);
    }
    let rate_hz =
        |counts: &[u64]| counts.iter().sum::<u64>() as f64 / (counts.len() as f64 * seconds);
    let mut groups: Vec<_> =
        groups.into_values().filter(|(_, counts)| rate_hz(counts) > 0.0).collect();
    groups.sort_by(|a, b| rate_hz(&b.1).total_cmp(&rate_hz(&a.1)));
    let labels =
        |key| Values::Texts(groups.iter().map(|&(cell, _)| neurons.label(key, cell)).collect());
    let at_least = |spikes: u64| {
        Values::Integers(
            groups
                .iter()
                .map(|(_, counts)| counts.iter().filter(|&&count| count >= spikes).count() as i64)
                .collect(),
        )
    };
    vec![
        labels(Key::Type),
        labels(Key::Side),
        at_least(0),
        at_least(1),
        Values::Reals(groups.iter().map(|(_, counts)| rate_hz(counts)).collect()),
    ]
}
