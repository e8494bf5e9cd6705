//! However a run is stopped, it resumes to the ledger that it would have had.

use std::time::Instant;

use organism_kernel::Stream;

use crate::support::{BINARY, Desk, SMALL, items, reply, wait_until};

const LAST: &str = "checkpoints/block-00000030.bin";

/// A desk with the unbroken run `whole` on it.
fn desk_with(options: &str) -> Desk {
    let desk = Desk::new();
    desk.ok(&format!("run {options} --out whole"));
    desk
}

#[track_caller]
fn assert_same(desk: &Desk, run: &str) {
    for file in ["ledger.csv", LAST] {
        assert!(
            desk.bytes(&format!("whole/{file}")) == desk.bytes(&format!("{run}/{file}")),
            "{run}/{file}"
        );
    }
    desk.ok(&format!("verify {run}"));
}

#[test]
fn fifteen_and_fifteen_through_a_checkpoint_are_thirty_in_one_go() {
    for arithmetic in ["f32", "fixed"] {
        // An odour throughout keeps spikes in flight and synapses learning at the break.
        let options = format!(
            "--neurons 10000 --set steps_per_block=60 --arithmetic {arithmetic} --set \"activations=[{{cells='class=olfactory', rate_hz=80}}]\""
        );
        let desk = desk_with(&options);
        desk.ok(&format!("run {options} --out halves --blocks 15"));
        desk.ok("resume halves --blocks 30");
        assert_same(&desk, "halves");

        let test = desk.ok("verify halves --interruption");
        assert_eq!(test["unbroken"][1], desk.rows("whole/ledger.csv")[29]["state_sha256"]);
        assert_eq!(
            (items(&test["omissions"]).len(), &test["omissions"][0]["section"]),
            (6, &"reinforcement".into())
        );
        for omission in items(&test["omissions"]) {
            assert!(
                omission["in_use"] == true && omission["states"][0] != test["unbroken"][0],
                "{omission}"
            );
        }
        assert_ne!(test["omissions"][0]["states"][1], test["unbroken"][1]);
    }
}

/// `ORGANISM_KILLS=200` runs the whole series.
#[test]
fn runs_killed_at_random_moments_resume_to_the_same_ledger() {
    let options = format!("{SMALL} --checkpoint-every 2 --store-observations");
    let start = Instant::now();
    let desk = desk_with(&options);
    let length = start.elapsed();
    for seed in 0..std::env::var("ORGANISM_KILLS").map_or(20, |kills| kills.parse().unwrap()) {
        let (run, mut noise) = (format!("seed-{seed}"), Stream::new(seed, 0, "kills"));
        // A run killed before it had a manifest has yet to begin.
        let go_on = || match desk.path(&run).join("manifest.json").exists() {
            true => format!("resume {run}"),
            false => format!("run {options} --out {run}"),
        };
        for _ in 0..2 {
            let mut child = desk.command(&go_on()).spawn().unwrap();
            std::thread::sleep(length.mul_f64(0.8 * noise.unit()));
            child.kill().unwrap();
            child.wait().unwrap();
        }
        desk.ok(&go_on());
        assert_same(&desk, &run);
    }
}

#[test]
fn a_signal_leaves_a_checkpoint_and_the_lock_keeps_a_second_writer_out() {
    for signal in ["INT", "TERM"] {
        let desk = Desk::new();
        let child =
            desk.command(&format!("run {SMALL} --blocks 1000000 --out run")).spawn().unwrap();
        wait_until(|| desk.path("run/ledger.csv").metadata().is_ok_and(|file| file.len() > 1000));
        desk.refuses("resume run", &["another process"]);
        assert_eq!(desk.ok("status run")["state"], "running");
        desk.program("kill", &format!("-{signal} {}", child.id())).status().unwrap();
        let stopped = reply(2, child.wait_with_output().unwrap());
        assert_eq!(
            (&stopped["state"], items(&stopped["checkpoints"]).last()),
            (&"stopped".into(), Some(&stopped["blocks"]))
        );

        let total = stopped["blocks"].as_u64().unwrap() + 3;
        assert_eq!(desk.expect(1, "verify run")["findings"][0]["cause"], "cut_short");
        desk.ok(&format!("resume run --blocks {total}"));
        assert_eq!(desk.ok("verify run")["blocks"], format!("1-{total}"));
    }
}

/// A limit on the size of files makes one write short and the next one fail, as a full disk does.
#[test]
fn failed_and_short_writes_lose_nothing() {
    for (more, limits) in [
        ("", 700..8500),
        ("--checkpoint-every 3", 1000..4000),
        ("--store-observations", 20_000..300_000),
    ] {
        let desk = desk_with(&format!("{SMALL} {more}"));
        for limit in limits.clone().step_by(limits.len() / 6) {
            // A run that was killed just after it had written its manifest.
            let run = limit.to_string();
            std::fs::create_dir(desk.path(&run)).unwrap();
            ["whole/manifest.json", "whole/inputs"].iter().for_each(|part| desk.copy(part, &run));
            let mut limited =
                desk.program("prlimit", &format!("--fsize={limit} '{BINARY}' --json resume {run}"));
            assert!(
                reply(2, limited.output().unwrap())["error"]
                    .as_str()
                    .unwrap()
                    .contains("cannot write"),
                "{run}"
            );
            desk.ok(&format!("resume {run}"));
            assert_same(&desk, &run);
        }
    }
}

#[test]
fn what_a_power_cut_leaves_is_repaired_and_reported() {
    let desk = desk_with(&format!("{SMALL} --checkpoint-every 10"));
    let (ledger, checkpoint) =
        (desk.bytes("whole/ledger.csv"), desk.bytes(&format!("whole/{LAST}")));
    let end = ledger.len();
    for (run, file, bytes, report) in [
        ("torn", "ledger.csv", ledger[..end - 40].to_vec(), "torn write"),
        (
            "zeros",
            "ledger.csv",
            [&ledger[..end - 900], &[0; 500], &ledger[end - 400..]].concat(),
            "torn write",
        ),
        ("short", LAST, checkpoint[..100].to_vec(), "block-00000030.bin is damaged"),
    ] {
        desk.copy("whole", run);
        desk.write(&format!("{run}/{file}"), bytes);
        desk.expect(1, &format!("verify {run}"));
        assert!(desk.ok(&format!("resume {run}"))["repairs"].to_string().contains(report), "{run}");
        assert!(
            desk.text(&format!("{run}/events.jsonl")).contains(r#""event":"resume","from":20"#)
        );
        assert_same(&desk, run);
    }
}

#[test]
fn rows_after_the_checkpoint_are_compared_and_never_rewritten() {
    let desk = desk_with(SMALL);
    std::fs::remove_dir_all(desk.path("whole/checkpoints")).unwrap();
    let forged = crate::verify::forge(&desk.text("whole/ledger.csv"), 12, 4, "0.5", true);
    desk.write("whole/ledger.csv", &forged);
    let error = desk.expect(1, "resume whole");
    assert!(error["error"].as_str().unwrap().contains("block 12"), "{error}");
    assert_eq!(desk.text("whole/ledger.csv"), forged);
}

#[test]
fn a_finished_run_is_left_alone_and_never_shortened() {
    let desk = desk_with(SMALL);
    let events = desk.bytes("whole/events.jsonl");
    assert_eq!(desk.ok("resume whole")["complete"], true);
    desk.refuses("resume whole --blocks 29", &["already has 30"]);
    assert_eq!(events, desk.bytes("whole/events.jsonl"));
}
