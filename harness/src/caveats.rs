//! What a reader must know of a network before trusting what it does.

use std::collections::BTreeMap;

use organism_connectome::{Key, Neurons};
use organism_kernel::{Kernel, Number, STEP_S, Stimulus, TICKS_PER_STEP};

/// Said of a network with no negative weight.
pub const NOTHING_INHIBITS: &str =
    "Nothing inhibits in this network: its tables give no sign and no inhibitory transmitter.";

/// Activity has outlasted its stimulus if it goes on for this many steps. It is watched for a few more.
const QUIET_STEPS: usize = 25;
const WATCHED_STEPS: usize = 5;

/// The neurons, in order, that still fire half a second after all drive has stopped.
pub(crate) fn lingering<N: Number>(kernel: &Kernel<N>) -> Vec<u32> {
    let (mut kernel, mut nothing, mut firing) = (kernel.clone(), Stimulus::default(), Vec::new());
    // A trial may end within a step.
    nothing.open(kernel.by_tick().count()..TICKS_PER_STEP);
    kernel.step(&nothing);
    nothing.clear();
    let mut silent_steps = 0;
    for step in 0..QUIET_STEPS + WATCHED_STEPS {
        kernel.step(&nothing);
        silent_steps = if kernel.spikes().next().is_some() { 0 } else { silent_steps + 1 };
        if step >= QUIET_STEPS {
            firing.extend(kernel.spikes().map(|(_, cell)| cell));
        } else if silent_steps == WATCHED_STEPS {
            break;
        }
    }
    firing.sort_unstable();
    firing.dedup();
    firing
}

/// What lingers, and where, in words. `None` if nothing does.
pub fn describe_lingering(cells: &[u32], neurons: &Neurons) -> Option<String> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for &cell in cells {
        let labels = [Key::Class, Key::SuperClass, Key::Type].map(|key| neurons.label(key, cell));
        *counts
            .entry(labels.into_iter().find(|label| !label.is_empty()).unwrap_or("unlabelled"))
            .or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let most: Vec<_> =
        counts.iter().take(4).map(|(label, count)| format!("{label} ({count})")).collect();
    (!cells.is_empty()).then(|| {
        format!(
            "Activity outlasts its stimulus: {} neurons still fire {} s after all drive stops, most of them in {}.",
            cells.len(),
            QUIET_STEPS as f64 * STEP_S,
            most.join(", ")
        )
    })
}
