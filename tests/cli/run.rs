//! Equal experiments give equal ledgers, and bad input changes nothing.

use organism_kernel::Fingerprint;

use crate::support::{Desk, SMALL, number, reply};

#[test]
fn with_no_arguments_it_runs_two_cycles_of_the_surrogate() {
    let desk = Desk::new();
    let run = desk.ok("run");
    assert_eq!(
        [&run["blocks"], &run["neurons"], &run["connections"]].map(number),
        [30.0, 50_000.0, 1_571_646.0]
    );
    assert!(
        run["surrogate"] == true && run["controller"].as_str().unwrap().starts_with("surrogate")
    );
    let folder = run["run"].as_str().unwrap();
    assert!(folder.starts_with("results/run-"));
    let header = "block,cycle,slot,situation,reward,success,displacement_m,action_sha256,trajectory_sha256,state_sha256,chain_sha256\n";
    assert!(desk.text(&format!("{folder}/ledger.csv")).starts_with(header));
}

#[test]
fn nothing_but_the_experiment_changes_the_ledger() {
    let desk = Desk::new();
    desk.ok(&format!("run {SMALL} --out one --threads 1"));
    desk.ok(&format!(
        "run {SMALL} --out two --threads 2 --checkpoint-every 7 --store-observations"
    ));
    let mut old_library = desk.command(&format!("run {SMALL} --out glibc"));
    reply(0, old_library.env("GLIBC_TUNABLES", "glibc.cpu.hwcaps=-FMA,-AVX2").output().unwrap());
    desk.ok(&format!("run {SMALL} --out short --blocks 11"));
    desk.ok(&format!("run {SMALL} --out other --seed 2"));

    let ledger = desk.bytes("one/ledger.csv");
    assert!(ledger == desk.bytes("two/ledger.csv") && ledger == desk.bytes("glibc/ledger.csv"));
    assert!(ledger.starts_with(&desk.bytes("short/ledger.csv")));
    let pairs = desk.rows("one/ledger.csv").into_iter().zip(desk.rows("other/ledger.csv"));
    pairs.for_each(|(a, b)| assert_ne!(a["trajectory_sha256"], b["trajectory_sha256"]));
}

#[test]
fn the_chain_is_what_the_docs_say_it_is() {
    let desk = Desk::new();
    desk.ok(&format!("run {SMALL} --out run --blocks 3"));
    let text = desk.text("run/ledger.csv");
    let lines: Vec<_> = text.lines().skip(1).map(|line| line.rsplit_once(',').unwrap()).collect();
    assert_eq!(Fingerprint::of(format!("{},{}", lines[1].1, lines[2].0)).to_string(), lines[2].1);
}

#[test]
fn with_learning_off_a_repeated_cycle_repeats_to_the_bit() {
    let desk = Desk::new();
    let options = "--neurons 2400 --cycles 4 --set \"cycle=['seek', 'turn', 'stand']\" --set plasticity.rate=0";
    let distinct =
        |more: &str| number(&desk.ok(&format!("run {options} {more}"))["distinct_trajectories"]);
    assert_eq!(distinct(""), 12.0);
    assert!(distinct("--set repeat_every_cycle=true") <= 6.0);
}

#[test]
fn a_users_own_situation_lesion_and_activation_take_effect() {
    let desk = Desk::new();
    desk.write("cells.txt", "1\n2\n");
    desk.write(
        "mine.toml",
        "
        cycle = ['idle, \"quoted\"']
        run.blocks = 3
        activations = [{ cells = 'type=DNg97|DNg100', rate_hz = 100, blocks = '2-3' }]
        lesions = [{ cells = ['type=DNg97|DNg100', 'id=@cells.txt'], blocks = '3' }]
        [situations.'idle, \"quoted\"']
        success.min_ahead_m = 1
    ",
    );
    desk.ok("run mine.toml --neurons 2400 --out run");
    let successes: Vec<_> =
        desk.rows("run/ledger.csv").into_iter().map(|row| row["success"].clone()).collect();
    assert_eq!(successes, ["0", "1", "0"]);
    std::fs::remove_file(desk.path("cells.txt")).unwrap();
    desk.ok("verify run");
}

#[test]
fn a_run_for_a_time_ends_whole() {
    let desk = Desk::new();
    let run = desk.ok(&format!("run {SMALL} --out run --for 300ms"));
    assert!(
        run["complete"] == true
            && run["planned_blocks"] == run["blocks"]
            && number(&run["wall_s"]) >= 0.3
    );
    desk.ok("verify run");
}

#[test]
fn bad_input_is_named_and_leaves_nothing_behind() {
    let desk = Desk::new();
    desk.write("taken/notes.txt", "mine");
    desk.write("typo.toml", "[gait]\nfrequency = 2");
    desk.refuses("run --out taken", &["taken", "not empty"]);
    desk.refuses("run missing.toml", &["missing.toml", "No such file"]);
    desk.refuses("run typo.toml", &["typo.toml: line 2", "frequency_hz"]);
    desk.refuses("run --connectome nowhere", &["nowhere", "No such file"]);
    desk.refuses("run --set model.delay_ms=1.85", &["model.delay_ms"]);
    desk.refuses(
        &format!("run {SMALL} --set wiring.inputs.beacon.cells=type=LC10z"),
        &["wiring.inputs.beacon", "LC10a"],
    );
    desk.refuses("run --body cartpole", &["--controller"]);
    desk.refuses("init taken/notes.txt", &["not overwritten"]);
    desk.refuses(
        "stimulate --neurons 2400 --activate type=LC4 --rate 9 --out taken/notes.txt",
        &["not overwritten"],
    );
    desk.refuses("run --bogus", &["--bogus"]);
    desk.refuses("status taken", &["not a run"]);
    assert_eq!(desk.text("taken/notes.txt"), "mine");
    assert!(!desk.path("results").exists());
}

#[test]
fn diverging_physics_ends_the_run_and_never_reaches_the_ledger() {
    let desk = Desk::new();
    let shove =
        "--set situations.push.pushes.0.force_n=1e15 --set situations.push.pushes.0.at_s=0.4";
    desk.refuses(
        &format!("run {SMALL} {shove} --out run"),
        &["block 7 (push)", "step 20", "diverged"],
    );
    assert_eq!(desk.rows("run/ledger.csv").len(), 6);
    assert!(!desk.path("MUJOCO_LOG.TXT").exists());
    desk.ok("verify run --blocks 1-6");
}

#[test]
fn a_closed_pipe_is_no_panic() {
    for line in ["completions bash", "connectome info --neurons 2400", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = Desk::new().command(line).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()), "{line}");
    }
}

#[test]
fn stimulate_gives_the_same_spikes_on_any_number_of_threads_and_obeys_silencing() {
    let desk = Desk::new();
    let line = "stimulate --neurons 2400 --activate type=LC4,side=left --rate 100 --trials 9 --seconds 0.21";
    let reply = desk.ok(&format!("{line} --threads 1 --out one.csv"));
    desk.ok(&format!("{line} --threads 2 --out two.csv"));
    assert_eq!(desk.bytes("one.csv"), desk.bytes("two.csv"));
    let rows = desk.rows("one.csv");
    assert!(
        desk.text("one.csv").starts_with("trial,t_ms,root_id,type,side\n")
            && rows.len() as f64 == number(&reply["spikes"])
    );
    assert!(rows.iter().all(|row| row["t_ms"].parse::<f64>().unwrap() < 210.0));
    assert_eq!(reply["responders"][0]["side"], "left");
    assert_eq!(
        desk.ok(&format!("{line} --silence type=LC4 --out two.csv"))["responders"],
        serde_json::json!([])
    );
}
