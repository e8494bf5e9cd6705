//! A paragraph of methods, written from a run's own settings.

use organism_audits::audit::{Condition, Design};
use organism_base::{counted, shortened};
use organism_connectome::{Origin, Rewiring};
use organism_harness::{CalibrationMethod, Mode};
use organism_runs::{Ledger, Run};
use organism_scenarios::{BlockRange, Experiment, Rig, When};

use crate::page::without_paths;

/// `audits` are the finished ones.
pub fn paragraph(run: &Run, rig: &Rig, ledger: &Ledger, audits: &[&Design]) -> String {
    let (manifest, experiment) = (&run.manifest, &rig.experiment);
    let mut sentences =
        vec![format!("Simulations were run with organism {}.", manifest.platform.program)];
    match &manifest.connectome {
        Some(origin) => sentences.extend([
            network(run, origin),
            neurons(experiment),
            ports(run, rig),
            learning(rig),
            interventions(experiment),
        ]),
        None => sentences.push(format!(
            "The controller was {}, which started each block afresh.",
            manifest.describe_controller()
        )),
    }
    sentences.push(match experiment.body.kind().mjcf {
        Some(_) => format!(
            "The body ({}) was simulated in MuJoCo {}.",
            experiment.body.model, manifest.platform.mujoco
        ),
        None if rig.has_body() => format!("The body was the built-in {}.", experiment.body.model),
        None => "There was no body.".into(),
    });
    sentences.push(format!(
        "The run had {} of {} s, in {}, with seed {}.",
        counted(ledger.blocks(), "block"),
        experiment.block_s(),
        listed(ledger.by_situation().iter().map(|rows| &rows[0].situation)),
        experiment.seed
    ));
    sentences.extend(audits.iter().map(|design| audit(design)));
    if !audits.is_empty() {
        sentences.push("Effects are paired differences with Student's 95% intervals. They were tested by two-sided permutation of signs, at a false-discovery rate of 5% (Benjamini and Hochberg, 1995) among an audit's organs, and separately among its controls.".into());
    }
    sentences.push(format!(
        "The run's hash chain, against which a replay can be checked bit for bit, ends in {}.",
        ledger.head().unwrap_or_default()
    ));
    sentences.retain(|sentence| !sentence.is_empty());
    without_paths(&sentences.join(" "))
}

fn listed(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut items: Vec<String> =
        items.into_iter().map(|item| shortened(item.as_ref(), 120)).collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

fn network(run: &Run, origin: &Origin) -> String {
    let (Experiment { connectome, animal, .. }, manifest) =
        (&run.manifest.experiment, &run.manifest);
    let mut text = format!(
        "The network had {} neurons and {} connections, ",
        manifest.neurons, manifest.connections
    );
    text += &match origin {
        Origin::Surrogate => "and was a generated surrogate, not a connectome.".into(),
        _ if origin.to_string().starts_with("FlyWire") => {
            format!("from {origin} (Dorkenwald et al., 2024; Schlegel et al., 2024).")
        }
        _ => format!("from {origin}."),
    };
    text.extend((connectome.min_synapses > 0.0).then(|| {
        format!(" Pairs with fewer than {} synapses were dropped.", connectome.min_synapses)
    }));
    text.extend((!connectome.inhibitory.is_empty()).then(|| {
        format!(
            " The cells {} were made inhibitory, whatever their transmitter.",
            listed(&connectome.inhibitory)
        )
    }));
    text += match connectome.rewire {
        Rewiring::None => "",
        Rewiring::Degrees => {
            " Its connections were rewired at random, keeping each neuron's degrees."
        }
        Rewiring::SuperClasses => {
            " Its connections were rewired at random, keeping degrees and the counts between super-classes."
        }
    };
    let varied = || {
        format!(
            " Each weight had a log-normal factor, such that two individuals differ by {:.0}%.",
            100.0 * animal.variation
        )
    };
    text.extend((animal.number > 0).then(varied));
    text
}

fn neurons(Experiment { model, arithmetic, .. }: &Experiment) -> String {
    format!(
        "Neurons were leaky integrate-and-fire units (Shiu et al., 2024): rest and reset {} mV, threshold {} mV, membrane and synaptic time constants {} and {} ms, refractory period {} ms, delay {} ms, and {} mV for each synapse. They were integrated exactly on a grid of 0.1 ms, in {arithmetic} arithmetic.",
        model.rest_mv,
        model.threshold_mv,
        model.membrane_ms,
        model.synapse_ms,
        model.refractory_ms,
        model.delay_ms,
        model.synapse_mv
    )
}

fn ports(run: &Run, rig: &Rig) -> String {
    let (Some(circuit), table) = (rig.circuit(), &rig.experiment.wiring) else {
        return String::new();
    };
    let inputs = table.live_inputs().map(|(_, input)| {
        format!(
            "{} ({}, up to {} Hz)",
            input.cells.join(" "),
            input.sense.join(" "),
            input.max_rate_hz
        )
    });
    let readouts = circuit
        .blueprint
        .channels
        .keys()
        .map(|name| format!("{} ({name})", table.readouts[name].cells.join(" ")));
    let (inputs, readouts, mut text) = (listed(inputs), listed(readouts), String::new());
    text.extend(
        (!inputs.is_empty())
            .then(|| format!("Engineered senses drove Poisson spikes in {inputs}. ")),
    );
    text.extend((!readouts.is_empty()).then(|| {
        format!(
            "The rates of {readouts} commanded the engineered motor program \"{}\". ",
            rig.experiment.motor.program
        )
    }));
    if table.calibration != CalibrationMethod::Off && !circuit.calibration.inputs.is_empty() {
        text += "We chose these cells, and calibrated rates and weights so that each read-out follows its own senses";
        text += if run.manifest.calibration_from.is_some() {
            "; the calibration was kept from another run."
        } else {
            ", with no scene or reward."
        };
    }
    text.trim_end().into()
}

fn learning(rig: &Rig) -> String {
    let (rule, connections) = (
        &rig.experiment.plasticity,
        rig.circuit().map_or(0, |circuit| circuit.plastic_connections().len()),
    );
    if rule.rate == 0.0 || connections == 0 {
        return "No synapse was plastic.".into();
    }
    format!(
        "The {connections} connections from {} to {} learnt by an engineered rule: the product of recent presynaptic spikes ({} s) and a reward prediction error, at a rate of {}, with gains from 0 to {}.",
        listed(&rule.from),
        listed(&rule.to),
        rule.eligibility_s,
        rule.rate,
        rule.max_gain
    )
}

fn interventions(experiment: &Experiment) -> String {
    let when = |fraction: f64, situations: &[String], blocks: Option<BlockRange>, when: When| {
        let parts = [
            (fraction != 1.0).then(|| format!("in {}% of the cells", 100.0 * fraction)),
            (!situations.is_empty()).then(|| format!("in {}", listed(situations))),
            blocks.map(|blocks| format!("in blocks {blocks}")),
            when.describe(),
        ];
        parts.into_iter().flatten().map(|part| format!(", {part}")).collect::<String>()
    };
    let lesions = experiment.lesions.iter().map(|row| {
        let connections = (!row.from.is_empty())
            .then(|| format!("the connections from {} to {}", listed(&row.from), listed(&row.to)));
        let targets =
            listed(row.organ.iter().chain(&row.cells).chain(&row.senses).chain(&connections));
        let done = if row.scale == 0.0 {
            format!("cut {targets}")
        } else {
            format!("scaled {targets} by {}", row.scale)
        };
        format!("We {done}{}.", when(row.fraction, &row.situations, row.blocks, row.when()))
    });
    let activations = experiment.activations.iter().map(|row| {
        let verb = if row.mode == Mode::Excite { "added Poisson spikes to" } else { "clamped" };
        format!(
            "We {verb} {} at {} Hz{}.",
            listed(&row.cells),
            row.rate_hz,
            when(row.fraction, &row.situations, row.blocks, row.when())
        )
    });
    Vec::from_iter(lesions.chain(activations)).join(" ")
}

fn audit(design: &Design) -> String {
    let mut doses = Vec::new();
    for (fraction, rate_hz) in
        design.conditions.iter().filter(|condition| !condition.is_control()).map(Condition::dose)
    {
        let parts = [
            (fraction != 1.0).then(|| format!("in {}% of the cells", 100.0 * fraction)),
            rate_hz.map(|hz| format!("at {hz} Hz")),
        ];
        doses.extend(
            parts.into_iter().flatten().filter(|part| !doses.contains(part)).collect::<Vec<_>>(),
        );
    }
    let controls = Vec::from_iter(
        design
            .conditions
            .iter()
            .filter(|condition| condition.is_control())
            .map(|condition| shortened(&condition.label(), 120)),
    );
    let tests_success = design.tests_success().then_some("A change in reward was tested together with that in success, by doubling the lesser p-value. ");
    format!(
        "In an audit, blocks of {} with the same scene and noise were run intact and with {} {}{} in turn. This was done in {}, from the state after block {}, over {}, and compared in {}. {}{}{}",
        counted(design.steps, "step"),
        listed(
            design
                .organs
                .iter()
                .map(String::as_str)
                .chain(design.screen.then_some("each cell type that fired"))
        ),
        design.verb(),
        if doses.is_empty() { String::new() } else { format!(" ({})", doses.join("; ")) },
        listed(&design.situations),
        listed(design.checkpoints.iter().map(|checkpoint| checkpoint.0.to_string())),
        design.describe_units(),
        listed(design.measures.iter().map(|measure| measure.title())),
        design.times(),
        tests_success.unwrap_or_default(),
        if controls.is_empty() {
            String::new()
        } else {
            format!("The controls were: {}.", controls.join("; "))
        }
    )
}
