//! Replayed blocks as tables, for notebooks.

use std::path::{Path, PathBuf};

use organism_audits::Replay;
use organism_base::{Context, Counter, Result, Watcher, files};
use organism_connectome::{Key, Neurons, Values, write_table};
use organism_harness::{Detail, Tape, TapeBlock, Trace};
use organism_kernel::{TICKS_PER_MS, TICKS_PER_STEP};
use organism_scenarios::{BlockRange, Rig};

/// Writes `traces.ENDING`, and `spikes.ENDING` if there is a brain, from one replay.
pub fn export_tables(
    replay: &Replay,
    blocks: BlockRange,
    folder: &Path,
    ending: &str,
    watcher: &dyn Watcher,
) -> Result<Vec<PathBuf>> {
    let rig = replay.rig;
    let counter = Counter::new(watcher, "blocks", blocks.last - blocks.first + 1);
    let names = trace_names(rig);
    let [traces, spikes] = ["traces", "spikes"].map(|name| folder.join(format!("{name}.{ending}")));
    write_table(&traces, &names.iter().map(String::as_str).collect::<Vec<_>>(), |trace_rows| {
        let mut each = |more: &mut dyn FnMut(u64, &Trace) -> Result<()>| {
            replay.each(blocks.first, blocks.last, |block, trace| {
                counter.tick()?;
                trace_rows(trace_values(rig, block, trace))?;
                more(block, trace)
            })
        };
        match rig.circuit() {
            None => each(&mut |_, _| Ok(())),
            Some(circuit) => {
                write_table(&spikes, &["block", "t_ms", "root_id", "type", "side"], |rows| {
                    each(&mut |block, trace| {
                        rows(spike_values(&circuit.connectome.neurons, block, trace))
                    })
                })
            }
        }
    })?;
    Ok([traces].into_iter().chain(rig.circuit().map(|_| spikes)).collect())
}

/// Writes the controller with the blocks' observations, for a processor that has no MuJoCo.
pub fn export_tape(replay: &Replay, blocks: BlockRange, path: &Path) -> Result<()> {
    let rig = replay.rig;
    let circuit = rig
        .circuit()
        .context("a tape holds the connectome controller, and this run has another")?;
    let state = replay
        .state(blocks.first - 1)
        .context("a tape starts at block 1, or just after a checkpoint")?;
    let recorded = |block, _, trace: Trace| {
        Ok(TapeBlock {
            conditions: rig.plan(block)?.conditions,
            observations: trace.all_observations,
        })
    };
    let tape = Tape {
        arithmetic: rig.experiment.arithmetic,
        graph: circuit.connectome.graph.clone(),
        blueprint: circuit.blueprint.clone(),
        state,
        blocks: replay.map(&Vec::from_iter(blocks.blocks()), Detail::Numbers, recorded)?,
    };
    files::write(path, tape.pack()?)
}

/// The places of the observations that the state does not already hold.
fn sensed(rig: &Rig) -> impl Iterator<Item = usize> {
    (0..rig.columns.observation.len())
        .filter(|&at| !rig.columns.state.contains(&rig.columns.observation[at]))
}

fn trace_names(rig: &Rig) -> Vec<String> {
    let readouts = rig.circuit().into_iter().flat_map(|circuit| &circuit.blueprint.channels);
    (["block", "situation", "step", "t_s", "reward"].map(String::from).into_iter())
        .chain(rig.columns.state.iter().cloned())
        .chain(sensed(rig).map(|at| format!("sense_{}", rig.columns.observation[at])))
        .chain(rig.columns.action.iter().map(|name| format!("action_{name}")))
        .chain(readouts.flat_map(|(name, channels)| {
            let sides: &[&str] = if channels.len() == 2 { &["_left", "_right"] } else { &[""] };
            sides.iter().map(move |side| format!("readout_{name}{side}_hz"))
        }))
        .collect()
}

fn trace_values<'a>(rig: &'a Rig, block: u64, trace: &Trace) -> Vec<Values<'a>> {
    let steps = trace.rewards.len();
    let mut values = vec![
        Values::Integers(vec![block as i64; steps]),
        Values::Texts(vec![rig.experiment.slot(block).situation; steps]),
        Values::Integers((0..steps as i64).collect()),
        Values::Reals((0..steps).map(|step| step as f64 / (1.0 / rig.columns.step_s)).collect()),
        Values::Reals(trace.rewards.clone()),
    ];
    let (states, observations, actions) = (trace.states(), trace.observations(), trace.actions());
    let columns = (states.columns().into_iter())
        .chain(sensed(rig).map(|at| observations.column(at)))
        .chain(actions.columns());
    values.extend(columns.map(|column| Values::Reals(column.to_vec())));
    values.extend(
        rig.circuit()
            .into_iter()
            .flat_map(|circuit| circuit.rates_hz(trace))
            .flat_map(|(_, channels)| channels)
            .map(Values::Reals),
    );
    values
}

/// `t_ms` counts from the start of the block.
fn spike_values<'a>(neurons: &'a Neurons, block: u64, trace: &Trace) -> Vec<Values<'a>> {
    let spikes = || {
        let steps = trace.activity.iter().enumerate();
        steps.flat_map(|(step, activity)| {
            activity
                .spikes
                .iter()
                .map(move |&(tick, cell)| (step * TICKS_PER_STEP + usize::from(tick), cell))
        })
    };
    let labels = |key| Values::Texts(spikes().map(|spike| neurons.label(key, spike.1)).collect());
    vec![
        Values::Integers(spikes().map(|_| block as i64).collect()),
        Values::Reals(spikes().map(|spike| spike.0 as f64 / TICKS_PER_MS as f64).collect()),
        Values::Integers(spikes().map(|spike| neurons.ids()[spike.1 as usize] as i64).collect()),
        labels(Key::Type),
        labels(Key::Side),
    ]
}
