//! The organism does what the docs say, and it is the wiring that does it.

use std::collections::BTreeMap;
use std::sync::Arc;

use organism_kernel::{Kernel, Stimulus, Stream, Wiring};
use organism_scenarios::Experiment;

use crate::support::{Desk, ROOT, items, needed_tables, number, real_tables};

/// Successes by situation, summed over runs of these seeds. No setting was tuned on them.
fn successes(seeds: std::ops::RangeInclusive<u64>, options: &str) -> BTreeMap<String, f64> {
    let (desk, mut totals) = (Desk::new(), BTreeMap::new());
    for seed in seeds {
        let run = desk.ok(&format!("run {options} --seed {seed} --out {seed}"));
        for row in items(&run["situations"]) {
            *totals.entry(row["situation"].as_str().unwrap().into()).or_default() +=
                number(&row["successes"]);
        }
        std::fs::remove_dir_all(desk.path(&seed.to_string())).unwrap();
    }
    println!("{options}: {totals:?}");
    totals
}

fn meets_the_table(options: &str) {
    let found = successes(901..=920, &format!("'{ROOT}/tests/behaviour.toml' {options}"));
    assert_eq!(found.len(), 12);
    for (situation, successes) in &found {
        // There are two blocks of standing for each seed.
        assert!(
            *successes >= if situation == "stand" { 40.0 } else { 18.0 },
            "{situation}: {found:?}"
        );
    }
}

fn connectomes() -> Vec<String> {
    ["surrogate".into()].into_iter().chain(real_tables()).collect()
}

#[test]
fn every_situation_succeeds_often_enough() {
    connectomes().iter().for_each(|source| meets_the_table(&format!("--connectome {source}")));
}

#[test]
fn the_integer_brain_does_as_well() {
    connectomes()
        .iter()
        .for_each(|source| meets_the_table(&format!("--connectome {source} --arithmetic fixed")));
}

#[test]
fn a_direct_wire_with_no_neurons_does_as_well() {
    let wire = "--neurons 2400 --set organs.wire.network=true --set \"lesions=[{organ='wire', cells='port=none|input|readout'}]\"";
    let found = successes(901..=920, &format!("'{ROOT}/tests/behaviour.toml' {wire}"));
    assert!(found.values().sum::<f64>() >= 245.0, "{found:?}");
}

/// The walk cue is made to drive cells of `steer` on one side, and the odour pathway is made weak.
#[test]
fn cross_talk_and_a_weak_input_spoil_only_the_pairwise_calibration() {
    let brittle = "--neurons 2400 --cycles 20 --set \"cycle=['darkness']\" --set wiring.inputs.food.max_rate_hz=12 \
        --set \"wiring.readouts.steer.cells=['type=DNa01|DNa02|DNa03|DNg13|DNg111|DNbe007', 'type=DNg97,side=left']\"";
    let reached = |method| {
        successes(901..=901, &format!("{brittle} --set wiring.calibration={method}"))["darkness"]
    };
    assert!(reached("joint") >= 18.0 && reached("pairwise") <= 10.0);
}

#[test]
fn with_edge_targets_permuted_it_neither_seeks_nor_flees() {
    for source in connectomes() {
        let null = format!(
            "--connectome {source} --set connectome.rewire=degrees --set \"cycle=['seek', 'flee']\" --cycles 20"
        );
        Desk::new().refuses(&format!("run {null}"), &["wiring.inputs.", "is dead"]);
        let found = successes(901..=901, &format!("{null} --set wiring.dead_pathways=allow"));
        assert!(found["seek"] <= 2.0 && found["flee"] <= 2.0, "{found:?}");
    }
}

#[test]
fn after_any_stimulus_the_network_falls_silent() {
    for source in connectomes() {
        let source = format!("connectome.source={}", shlex::split(&source).unwrap()[0]);
        let experiment = Experiment::load(None, &[source]).unwrap();
        let connectome = organism::load_network(&experiment, &()).unwrap().connectome;
        let wiring =
            Arc::new(Wiring::<f32>::new(&connectome.graph, &experiment.model, [&[], &[]]).unwrap());
        let mut stimuli: Vec<_> =
            experiment.wiring.inputs.values().map(|input| input.cells.clone()).collect();
        stimuli.push(stimuli.concat());
        for selectors in stimuli {
            let (cells, mut kernel) =
                (connectome.neurons.select(&selectors).unwrap(), Kernel::new(wiring.clone()));
            kernel.begin(cells.clone(), &[]);
            let mut spikes = |rate_hz: f32, step| {
                let mut stimulus = Stimulus::default();
                stimulus.add(&cells, rate_hz, Stream::new(1, step, "silence"));
                kernel.step(&stimulus);
                kernel.output().filter(|(cell, _)| cells.binary_search(cell).is_err()).count()
            };
            assert!((0..50).map(|step| spikes(150.0, step)).sum::<usize>() > 100, "{selectors:?}");
            let after: Vec<usize> = (0..50).map(|step| spikes(0.0, step)).collect();
            assert_eq!(after[25..], [0; 25], "{selectors:?}");
        }
    }
}

#[test]
#[ignore = "needs ORGANISM_TABLES"]
fn conditioning_shifts_the_choice_and_needs_its_organs() {
    let tables = needed_tables();
    // In percentage points of choices for odour A, over three organisms.
    let shift = |[a, b]: [i32; 2], lesion: &str| {
        let rewards = format!(
            "--set situations.train_a.reward.constant={a} --set situations.train_b.reward.constant={b}"
        );
        let options = format!(
            "'{ROOT}/examples/conditioning.toml' --connectome {tables} {rewards} --set \"lesions=[{lesion}]\""
        );
        let found = successes(901..=903, &options);
        100.0 * (found["after"] - found["before"]) / 60.0
    };
    assert!(shift([1, 0], "") >= 30.0 && shift([0, -1], "") >= 30.0);
    assert!(shift([0, 1], "") <= -30.0 && shift([-1, 0], "") <= -30.0);
    assert!(shift([1, 0], "{organ='associative', situations=['before', 'after']}").abs() < 20.0);
    assert!(
        shift([1, 0], "{organ='reinforcement', situations=['train_a', 'train_b']}").abs() < 20.0
    );
}

#[test]
fn vision_is_for_fleeing_and_the_integrator_for_turning() {
    for source in connectomes() {
        let desk = Desk::new();
        desk.ok(&format!("run --connectome {source} --blocks 1 --out run"));
        let audit = desk.ok("audit run --checkpoint 0 --organ vision --organ integrator --situation stand --situation flee --situation turn");
        let row = |organ: &str, situation: &str| {
            let row = items(&audit["effects"])
                .iter()
                .find(|row| row["organ"] == organ && row["situation"] == situation)
                .unwrap();
            (
                row["outcome"].as_str().unwrap(),
                number(&row["intact_success"]),
                number(&row["cut_success"]),
            )
        };
        assert_eq!(row("vision", "flee"), ("effect", 1.0, 0.0));
        assert_eq!(row("vision", "stand"), ("identical", 1.0, 1.0));
        assert_eq!(row("integrator", "turn"), ("effect", 1.0, 0.0));
    }
}
