//! Replayed blocks as tables, for notebooks.

use std::path::{Path, PathBuf};

use organism_audits::Replay;
use organism_base::{Context, Counter, Outputs, Result, Watcher};
use organism_connectome::{Key, Neurons, Rows, Values, write_table};
use organism_harness::controller::Controller;
use organism_harness::world::{Place, World};
use organism_harness::{Circuit, Detail, Onlooker, Pieces, Tape, TapeBlock, Trace};
use organism_kernel::{TICKS_PER_MS, TICKS_PER_STEP};
use organism_scenarios::{BlockRange, Rig};

/// Writes `traces.ENDING` from one replay. With a brain it also writes `spikes.ENDING`, and
/// `gains.ENDING` if any connection learns.
pub fn export_tables(
    replay: &Replay,
    blocks: BlockRange,
    folder: &Path,
    ending: &str,
    watcher: &dyn Watcher,
) -> Result<Vec<PathBuf>> {
    let (rig, outputs) = (replay.rig, Outputs::in_folder(folder));
    let plastic = rig.circuit().map(Circuit::plastic_connections).unwrap_or_default();
    let counter = Counter::new(watcher, "blocks", blocks.last - blocks.first + 1);
    let fill = |traces: Rows, spikes: Rows, gains: Rows| {
        replay.each(blocks.first, blocks.last, |block, run| {
            let (steps, neurons) = (
                rig.experiment.steps_per_block,
                rig.circuit().map(|circuit| &circuit.connectome.neurons),
            );
            let mut pieces =
                Pieces::new(&rig.columns, Detail::Everything, steps, |piece: &Trace| {
                    traces(trace_values(rig, block, piece))?;
                    neurons.map_or(Ok(()), |neurons| spikes(spike_values(neurons, block, piece)))
                });
            let mut last = LastGains { steps_left: steps, gains: Vec::new() };
            run(&mut (&mut pieces as &mut dyn Onlooker, &mut last as &mut dyn Onlooker))?;
            neurons.map_or(Ok(()), |neurons| {
                gains(gain_values(neurons, block, &plastic, last.gains))
            })?;
            counter.tick()
        })
    };

    let path = |name: &str| folder.join(format!("{name}.{ending}"));
    let table = |name: &str,
                 wanted: bool,
                 columns: &[&str],
                 fill: &mut dyn FnMut(Rows) -> Result<()>| match wanted {
        true => write_table(&outputs, &path(name), columns, fill),
        false => fill(&mut |_| Ok(())),
    };
    let (names, has_brain, learns) =
        (trace_names(rig), rig.circuit().is_some(), !plastic.is_empty());
    table("traces", true, &Vec::from_iter(names.iter().map(String::as_str)), &mut |traces| {
        table("spikes", has_brain, &["block", "t_ms", "root_id", "type", "side"], &mut |spikes| {
            table(
                "gains",
                learns,
                &["block", "pre_root_id", "post_root_id", "pre_type", "post_type", "gain"],
                &mut |gains| fill(traces, spikes, gains),
            )
        })
    })?;
    let written = [("traces", true), ("spikes", has_brain), ("gains", learns)];
    Ok(written.into_iter().filter(|table| table.1).map(|table| path(table.0)).collect())
}

/// Takes the gains as a block's last step leaves them.
struct LastGains {
    steps_left: u32,
    gains: Vec<f64>,
}

impl Onlooker for LastGains {
    fn after_step(&mut self, _: f64, _: &dyn World, controller: &dyn Controller) -> Result<()> {
        self.steps_left -= 1;
        if self.steps_left == 0 {
            self.gains = controller.gains();
        }
        Ok(())
    }
}

fn gain_values<'a>(
    neurons: &'a Neurons,
    block: u64,
    plastic: &[[u32; 2]],
    gains: Vec<f64>,
) -> Vec<Values<'a>> {
    let ends = |end: usize| plastic.iter().map(move |connection| connection[end]);
    let ids =
        |end| Values::Integers(ends(end).map(|cell| neurons.ids()[cell as usize] as i64).collect());
    let types = |end| Values::Texts(ends(end).map(|cell| neurons.label(Key::Type, cell)).collect());
    vec![
        Values::Integers(vec![block as i64; gains.len()]),
        ids(0),
        ids(1),
        types(0),
        types(1),
        Values::Reals(gains),
    ]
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
    Outputs::in_folder(organism_base::files::folder_of(path)).write(path, tape.pack()?)
}

/// The places of the observations that the state does not already hold.
fn sensed(rig: &Rig) -> impl Iterator<Item = usize> {
    (0..rig.columns.observation.len())
        .filter(|&at| !rig.columns.state.contains(&rig.columns.observation[at]))
}

/// From where the body is before a step and after it, and the step's length.
type Motion = fn([Place; 2], f64) -> f64;

const MOTION: [(&str, Motion); 5] = [
    ("ahead_m", |[now, _], _| now.x_m),
    ("left_m", |[now, _], _| now.y_m),
    ("heading_deg", |[now, _], _| now.heading_rad.to_degrees()),
    ("speed_m_s", |[now, next], step_s| now.speed_m_s(next, step_s)),
    ("turn_deg_s", |[now, next], step_s| now.turn_deg_s(next, step_s)),
];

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
        .chain(MOTION.into_iter().filter(|_| rig.has_body()).map(|(name, _)| name.into()))
        .chain(rig.circuit().into_iter().flat_map(|circuit| {
            circuit
                .commands
                .iter()
                .map(|command| format!("command_{}", command.name))
                .chain(["prediction_error".into()])
        }))
        .collect()
}

fn trace_values<'a>(rig: &'a Rig, block: u64, trace: &Trace) -> Vec<Values<'a>> {
    let steps = trace.rewards.len();
    let mut values = vec![
        Values::Integers(vec![block as i64; steps]),
        Values::Texts(vec![rig.experiment.slot(block).situation; steps]),
        Values::Integers((trace.first_step as i64..trace.steps as i64).collect()),
        Values::Reals((0..steps).map(|step| trace.time_s(step)).collect()),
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
    for (_, of) in MOTION.into_iter().filter(|_| rig.has_body()) {
        values.push(Values::Reals(
            trace.places.iter().map(|&places| of(places, rig.columns.step_s)).collect(),
        ));
    }
    if let Some(circuit) = rig.circuit() {
        values.extend(
            (0..circuit.commands.len())
                .map(|at| Values::Reals(trace.of_brain(|step| step.commands[at]))),
        );
        values.push(Values::Reals(trace.of_brain(|step| step.prediction_error)));
    }
    values
}

/// `t_ms` counts from the start of the block.
fn spike_values<'a>(neurons: &'a Neurons, block: u64, trace: &Trace) -> Vec<Values<'a>> {
    let spikes = || {
        let steps = (trace.first_step / trace.columns.steps_per_brain_step() as usize..)
            .zip(&trace.activity);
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
