//! Where two runs part, down to the step and the number.

use std::collections::BTreeSet;

use ndarray::{ArrayView1, ArrayView2, Axis};
use organism_base::{Context, Result, counted, shortened};
use organism_harness::{Detail, Trace};
use organism_runs::{Ledger, Run};
use serde::Serialize;
use serde_json::Value;

use crate::replay::Replay;

#[derive(Serialize)]
pub struct Diff {
    /// Whether the ledgers have the same blocks. Their settings and chains may still differ.
    pub identical: bool,
    pub blocks: [u64; 2],
    /// The first that both have, and differently.
    pub block: Option<u64>,
    /// How that block's rows differ.
    pub ledger: Vec<Setting>,
    /// `None` if no observable number differs, but only a brain's inner state.
    pub first: Option<Parting>,
    /// The first difference in the body's state. `None` if the motion is the same to the bit.
    pub motion: Option<Parting>,
    /// The steps of that block at which any action differs.
    pub action_steps: Vec<usize>,
    pub settings: Vec<Setting>,
    /// The two traces of that block.
    #[serde(skip)]
    pub traces: Vec<Trace>,
}

#[derive(Clone, Serialize)]
pub struct Parting {
    /// From 0.
    pub step: usize,
    /// `state`, `observation`, `action` or `reward`.
    pub kind: &'static str,
    pub quantity: String,
    pub values: [f64; 2],
    /// How many representable numbers apart they are; 1 is the last bit.
    pub ulps: u64,
}

#[derive(Serialize)]
pub struct Setting {
    pub key: String,
    pub values: [Value; 2],
}

impl Setting {
    /// Its key and both values, short enough for a table.
    pub fn shown(&self) -> [String; 3] {
        let shown = |value: &Value| match value {
            Value::String(text) if text.parse::<organism_kernel::Fingerprint>().is_ok() => {
                format!("{text:.16}")
            }
            Value::String(text) => shortened(text, 70),
            Value::Null => "-".into(),
            other => shortened(&other.to_string(), 70),
        };
        [self.key.clone(), shown(&self.values[0]), shown(&self.values[1])]
    }
}

impl std::fmt::Display for Parting {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { step, kind, quantity, values: [a, b], ulps } = self;
        write!(formatter, "step {step}, {kind} {quantity}: {a:?} against {b:?}")?;
        match ulps {
            0 => write!(formatter, " (the sign of zero)"),
            1 => write!(formatter, " (the last bit)"),
            2..=1024 => write!(formatter, " ({ulps} units in the last place)"),
            _ => Ok(()),
        }
    }
}

impl Diff {
    /// What was found, in words.
    pub fn sentences(&self) -> Vec<String> {
        let ([a, b], steps) = (self.blocks, &self.action_steps);
        let Some(block) = self.block else {
            return vec![match self.identical {
                true => format!("identical: all {}", counted(a, "block")),
                false => format!(
                    "The first {} blocks are identical, and then one run ends: they have {a} and {b}.",
                    a.min(b)
                ),
            }];
        };
        let mut sentences = vec![format!("The runs part in block {block}. Steps count from 0.")];
        let Some(first) = &self.first else {
            let [a, b] =
                [0, 1].map(|side| (&self.traces[side].columns, self.traces[side].rewards.len()));
            sentences.push(match () {
                () if a.0 != b.0 => "Their bodies differ, so their steps cannot be compared.".into(),
                () if a.1 != b.1 => format!("Its first {} steps are identical, and then one block ends.", a.1.min(b.1)),
                () => "Every step's motion, senses, actions and reward are identical; the ledger shows what is not.".into(),
            });
            return sentences;
        };
        sentences.push(format!("First difference: {first}."));
        sentences.extend(match &self.motion {
            Some(motion) if motion.step == first.step => None,
            Some(motion) => Some(format!("The motion differs from {motion}.")),
            None if steps.is_empty() => {
                Some("Motion and actions in this block are identical to the bit.".into())
            }
            None => Some(format!(
                "The motion is identical to the bit: only actions differ, at {} {:?}.",
                counted(steps.len(), "step"),
                &steps[..steps.len().min(10)]
            )),
        });
        sentences
    }
}

/// No outside process is run: its stored actions stand in for it.
pub fn diff(runs: [&Run; 2]) -> Result<Diff> {
    let ledgers = [runs[0].ledger()?.sound()?, runs[1].ledger()?.sound()?];
    let mut rows = ledgers[0].rows.iter().zip(&ledgers[1].rows);
    let parted = rows.find_map(|(a, b)| {
        let same_chain = a.chain == b.chain;
        (!same_chain).then(|| (a.block, a.differences(b))).filter(|found| !found.1.is_empty())
    });
    let blocks = ledgers.each_ref().map(Ledger::blocks);
    let mut diff = Diff {
        identical: parted.is_none() && blocks[0] == blocks[1],
        blocks,
        block: None,
        ledger: Vec::new(),
        first: None,
        motion: None,
        action_steps: Vec::new(),
        settings: Vec::new(),
        traces: Vec::new(),
    };
    let manifests = runs.map(|run| serde_json::json!(run.manifest));
    for key in ["experiment", "controller", "inputs", "neurons", "connections", "program", "mujoco"]
    {
        let name = if key == "experiment" { "" } else { key };
        compare(name, manifests.each_ref().map(|manifest| &manifest[key]), &mut diff.settings);
    }
    let Some((block, columns)) = parted else { return Ok(diff) };
    diff.block = Some(block);
    diff.ledger = columns
        .into_iter()
        .map(|(key, a, b)| Setting { key: key.into(), values: [a.into(), b.into()] })
        .collect();

    let trace = |side: usize| {
        let rig = runs[side].rig(None)?;
        let traces = Replay::new(runs[side], &rig, &ledgers[side])?.map(
            &[block],
            Detail::Numbers,
            |_, _, trace| Ok(trace),
        );
        traces.with_context(|| runs[side].folder.display().to_string())
    };
    let (a, b) = rayon::join(|| trace(0), || trace(1));
    diff.traces = a?.into_iter().chain(b?).collect();
    if let [a, b] = &diff.traces[..]
        && a.columns == b.columns
    {
        let [rewards_a, rewards_b] =
            [a, b].map(|trace| ArrayView1::from(&trace.rewards).insert_axis(Axis(1)));
        diff.motion = partings("state", &a.columns.state, a.states(), b.states()).next();
        let actions: Vec<Parting> =
            partings("action", &a.columns.action, a.actions(), b.actions()).collect();
        diff.action_steps = actions.iter().map(|parting| parting.step).collect();
        // Within a step, in the order in which each causes the next.
        let firsts = [
            diff.motion.clone(),
            partings("observation", &a.columns.observation, a.observations(), b.observations())
                .next(),
            actions.into_iter().next(),
            partings("reward", &["reward".into()], rewards_a, rewards_b).next(),
        ];
        diff.first = firsts.into_iter().flatten().min_by_key(|parting| parting.step);
    }
    Ok(diff)
}

/// For each step at which any column differs, the first that does.
fn partings<'a, 'b: 'a>(
    kind: &'static str,
    names: &'a [String],
    a: ArrayView2<'b, f64>,
    b: ArrayView2<'b, f64>,
) -> impl Iterator<Item = Parting> + 'a {
    (0..a.nrows().min(b.nrows())).filter_map(move |step| {
        let (a, b) = (a.row(step), b.row(step));
        let column = (0..names.len()).find(|&column| a[column].to_bits() != b[column].to_bits())?;
        let values = [a[column], b[column]];
        let [a, b] = values.map(|value| value.abs().to_bits() as i64 * value.signum() as i64);
        Some(Parting { step, kind, quantity: names[column].clone(), values, ulps: a.abs_diff(b) })
    })
}

/// Lists the leaves that differ, under keys that `--set` takes.
fn compare(key: &str, values: [&Value; 2], found: &mut Vec<Setting>) {
    let within = |part: &dyn ToString| {
        format!("{key}.{}", part.to_string()).trim_start_matches('.').to_owned()
    };
    match values {
        [Value::Object(a), Value::Object(b)] => {
            for name in a.keys().chain(b.keys()).collect::<BTreeSet<_>>() {
                compare(&within(name), values.map(|value| &value[name]), found);
            }
        }
        [Value::Array(a), Value::Array(b)] if a.len() == b.len() => {
            (0..a.len()).for_each(|at| compare(&within(&at), [&a[at], &b[at]], found));
        }
        [a, b] if a != b => {
            found.push(Setting { key: key.into(), values: values.map(Value::clone) })
        }
        _ => {}
    }
}
