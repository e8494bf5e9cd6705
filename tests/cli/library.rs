//! The library steps, copies, saves and fails as its documentation says.

use std::sync::Arc;
use std::time::Duration;

use organism::{
    AuditRequest, BuildOptions, ErrorKind, Experiment, Mind, Rig, Run, Simulation, Snapshot,
    Verify, Watcher,
};

use crate::support::{Desk, quadruped};

fn experiment(more: &[&str]) -> Experiment {
    let usual = [
        "connectome.neurons=2400",
        "steps_per_block=60",
        "run.blocks=9",
        "plasticity.from=type=LC10a",
        "plasticity.to=type=object_relay",
    ];
    Experiment::load(
        None,
        &usual.iter().chain(more).map(|setting| setting.to_string()).collect::<Vec<_>>(),
    )
    .unwrap()
}

fn rig(more: &[&str]) -> Arc<Rig> {
    organism::build(experiment(more), &BuildOptions::default(), &()).unwrap().into()
}

fn step(simulation: &mut Simulation, steps: u32) {
    (0..steps).for_each(|_| _ = simulation.step().unwrap());
}

#[test]
fn stepping_by_hand_gives_the_ledger_of_a_run_which_verifies_and_audits() {
    let (desk, rig) = (Desk::new(), rig(&[]));
    let (run, stop) = organism::run(&rig, &desk.path("run"), None, &()).unwrap();
    let mut simulation = Simulation::new(rig).unwrap();
    for row in run.ledger().unwrap().rows {
        let record = simulation.run_block().unwrap();
        assert_eq!(
            (record.trajectory, simulation.state_fingerprint()),
            (row.trajectory, row.state)
        );
    }
    assert!(stop.finished && simulation.blocks() == 9);
    assert!(organism::verify(&run.folder, &Verify::default(), &()).unwrap().passed());
    let request =
        AuditRequest { seeds: Some(1), situations: vec!["turn".into()], ..AuditRequest::default() };
    assert!(!organism::audit(&run, None, &request, &()).unwrap().effects.is_empty());
}

#[test]
fn a_copy_or_a_snapshot_taken_at_any_step_goes_on_with_the_same_bits() {
    for settings in [&[][..], &["arithmetic=fixed", "motor.steps=4"]] {
        let rig = rig(settings);
        for taken_at in [0, 1, 37, 110] {
            let mut first = Simulation::new(Arc::clone(&rig)).unwrap();
            (0..4).for_each(|_| _ = first.run_block().unwrap());
            first.begin("mixed").unwrap();
            step(&mut first, taken_at);
            let snapshot = Snapshot::from_bytes(&first.save().to_bytes()).unwrap();
            let twins = [
                first.copy().unwrap(),
                Simulation::restore(Arc::clone(&rig), &snapshot).unwrap(),
                first,
            ];
            let ends = twins.map(|mut twin| {
                step(&mut twin, 200 - taken_at);
                (twin.end().unwrap(), twin.run_block().unwrap(), twin.state_fingerprint())
            });
            assert!(ends[0] == ends[2] && ends[1] == ends[2], "{settings:?} at step {taken_at}");
        }
    }
    let snapshot = Simulation::new(rig(&[])).unwrap().save();
    assert!(Simulation::restore(rig(&["seed=2"]), &snapshot).is_err());
}

#[test]
fn a_block_that_is_begun_again_leaves_no_trace() {
    let rig = rig(&[]);
    let [mut plain, mut restarted] = [(); 2].map(|()| Simulation::new(Arc::clone(&rig)).unwrap());
    restarted.begin("seek").unwrap();
    step(&mut restarted, 50);
    assert!(restarted.signal("beacon").unwrap().iter().any(|&value| value > 0.0));
    assert!(!restarted.activity().unwrap().spikes.is_empty());
    assert_eq!(restarted.run_block().unwrap(), plain.run_block().unwrap());
    assert_eq!(restarted.state_fingerprint(), plain.state_fingerprint());
}

#[test]
fn an_error_in_mujoco_ends_the_call_and_the_next_block_is_unharmed() {
    // Its memory is enough for a body in the air, and not for one on its feet.
    let desk = Desk::new();
    desk.write("cramped.xml", quadruped().replace("<default>", "<size memory='14K'/><default>"));
    let rig = rig(&[&format!("body.model={}", desk.path("cramped.xml").display())]);
    let mut simulation = Simulation::new(rig).unwrap();
    let mut attempt = || {
        simulation.begin("stand").unwrap();
        let error = (0..60).find_map(|_| simulation.step().err()).unwrap();
        assert_eq!(simulation.step().unwrap_err().kind(), &ErrorKind::Invalid);
        (error.kind().clone(), error.to_string())
    };
    let first = attempt();
    assert!(first.0 == ErrorKind::Physics && first.1.contains("MuJoCo cannot go on"), "{first:?}");
    assert_eq!(attempt(), first);
    desk.refuses("run --neurons 2400 --body cramped.xml", &["block 1", "MuJoCo cannot go on"]);
}

#[test]
fn errors_have_kinds() {
    struct Impatient;
    impl Watcher for Impatient {
        fn wants_stop(&self) -> bool {
            true
        }
    }
    let desk = Desk::new();
    let missing = Experiment::load(Some(&desk.path("missing.toml")), &[]).unwrap_err();
    assert_eq!(missing.kind(), &ErrorKind::Io(std::io::ErrorKind::NotFound));
    assert_eq!(
        Experiment::load(None, &["seed=-1".into()]).unwrap_err().kind(),
        &ErrorKind::Invalid
    );

    let mute = Mind::Process { command: "true".into(), timeout: Duration::from_secs(9) };
    let options = BuildOptions { controller: Some(mute), ..BuildOptions::default() };
    let mut simulation =
        Simulation::new(organism::build(experiment(&[]), &options, &()).unwrap()).unwrap();
    assert_eq!(simulation.run_block().unwrap_err().kind(), &ErrorKind::Controller);

    let (run, _) = organism::run(&rig(&[]), &desk.path("run"), None, &()).unwrap();
    let stopped = organism::verify(&run.folder, &Verify::default(), &Impatient).err().unwrap();
    assert_eq!(stopped.kind(), &ErrorKind::Interrupted);
    desk.write("run/manifest.json", "{}");
    assert!(Run::open(&run.folder).err().unwrap().damage().is_some());
}
