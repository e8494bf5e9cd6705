//! `verify` passes what replays and catches what does not; `diff` says where two runs part.

use organism_kernel::{Fingerprint, Stream};
use serde_json::{Value, json};

use crate::support::{Desk, SMALL, items};

/// A ledger with one field changed. With `rechain`, the forger has also made the chain anew.
pub fn forge(ledger: &str, block: usize, column: usize, value: &str, rechain: bool) -> String {
    let mut rows: Vec<Vec<String>> =
        ledger.lines().map(|line| line.split(',').map(String::from).collect()).collect();
    rows[block][column] = value.into();
    for at in (block..rows.len()).filter(|_| rechain) {
        rows[at][10] =
            Fingerprint::of(format!("{},{}", rows[at - 1][10], rows[at][..10].join(",")))
                .to_string();
    }
    rows.iter().map(|row| row.join(",") + "\n").collect()
}

fn finding(reply: &Value, cause: &str) -> Value {
    let found = items(&reply["findings"]).iter().find(|finding| finding["cause"] == cause);
    found.map_or_else(
        || panic!("no {cause} in {reply}"),
        |found| json!([found["block"], found["parted"]]),
    )
}

fn desk() -> Desk {
    let desk = Desk::new();
    desk.ok(&format!("run {SMALL} --checkpoint-every 10 --out run"));
    desk
}

#[test]
fn a_check_says_what_it_covered_and_is_recorded() {
    let desk = desk();
    let heads: Vec<_> =
        desk.rows("run/ledger.csv").into_iter().map(|row| row["chain_sha256"].clone()).collect();
    let whole = desk.ok(&format!("verify run --expect {}", heads[29].to_uppercase()));
    assert_eq!((&whole["all_blocks"], items(&whole["reloads"]).len()), (&json!(true), 3));
    assert_eq!(
        desk.ok(&format!("verify run --blocks 12-14 --expect {:.16}", heads[13]))["all_blocks"],
        false
    );
    finding(&desk.expect(1, &format!("verify run --expect {}", heads[13])), "unexpected_head");
    desk.refuses("verify run --blocks 29-31", &["no block 31"]);
    let recorded: Vec<Value> = desk
        .text("run/events.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let results: Vec<_> = recorded
        .iter()
        .filter(|event| event["event"] == "verify")
        .map(|event| &event["result"])
        .collect();
    assert_eq!(results, ["identical", "identical", "failed"]);
}

#[test]
fn a_run_whose_events_cannot_be_written_is_checked_all_the_same() {
    let desk = desk();
    // Permissions would not stop root, and this does.
    let mut limited = desk
        .program("prlimit", &format!("--fsize=0 '{}' --json verify run", crate::support::BINARY));
    let reply = crate::support::reply(0, limited.output().unwrap());
    assert_eq!((&reply["result"], &reply["recorded"]), (&json!("identical"), &json!(false)));
}

#[test]
fn an_edit_is_named_with_its_block_and_what_parted() {
    let desk = desk();
    let (ledger, hash) = (desk.text("run/ledger.csv"), "ab".repeat(32));
    for (column, value, part) in
        [(4, "0.5", "reward"), (7, &hash, "brain"), (8, &hash, "body"), (9, &hash, "brain")]
    {
        desk.write("run/ledger.csv", forge(&ledger, 17, column, value, false));
        assert_eq!(finding(&desk.expect(1, "verify run"), "edited_ledger"), json!([17, part]));
        desk.write("run/ledger.csv", forge(&ledger, 17, column, value, true));
        let reply = desk.expect(1, "verify run");
        assert_eq!(finding(&reply, "replay_differs"), json!([17, part]));
        finding(&reply, "edited_ledger");
    }
}

#[test]
fn a_ledger_cut_at_a_checkpoint_never_passes_as_whole() {
    let desk = desk();
    desk.write(
        "run/ledger.csv",
        desk.text("run/ledger.csv").split_inclusive('\n').take(21).collect::<String>(),
    );
    ["run/events.jsonl", "run/checkpoints/block-00000030.bin"]
        .iter()
        .for_each(|file| std::fs::remove_file(desk.path(file)).unwrap());
    assert_eq!(finding(&desk.expect(1, "verify run"), "cut_short")[0], 21);
    assert_eq!(desk.ok("status run")["complete"], false);
}

#[test]
fn a_thousand_changed_bytes_and_truncations_are_all_caught() {
    let desk = Desk::new();
    desk.ok(
        "run --neurons 2400 --set steps_per_block=10 --blocks 6 --checkpoint-every 3 --out run",
    );
    let files = [
        "ledger.csv",
        "manifest.json",
        "inputs/network.bin",
        "inputs/body/model.xml",
        "checkpoints/block-00000003.bin",
        "checkpoints/block-00000006.bin",
    ];
    let events = desk.bytes("run/events.jsonl");
    for seed in 0..1000 {
        let (file, mut noise) =
            (format!("run/{}", files[seed % files.len()]), Stream::new(seed as u64, 0, "damage"));
        let sound = desk.bytes(&file);
        let (mut bytes, at) = (sound.clone(), noise.below(sound.len()));
        match noise.below(5) {
            0 => bytes.truncate(at),
            // One bit keeps text readable, which is the harder case.
            1 | 2 => bytes[at] ^= 1 << noise.below(4),
            _ => bytes[at] ^= 1 + noise.below(255) as u8,
        }
        desk.write(&file, &bytes);
        // Without the events, a checkpoint has only the ledger to answer to.
        desk.write("run/events.jsonl", if noise.below(2) == 0 { &events[..] } else { &[] });
        let meaning = |bytes: &[u8]| serde_json::from_slice::<Value>(bytes).ok();
        let harmless = file.ends_with("json") && meaning(&bytes) == meaning(&sound);
        let status = desk.command("verify run").output().unwrap().status.code();
        assert_eq!(status, Some(if harmless { 0 } else { 1 }), "seed {seed}: {file}, byte {at}");
        desk.write(&file, sound);
    }
}

#[test]
fn a_later_format_is_a_clear_error() {
    let desk = desk();
    desk.write(
        "run/manifest.json",
        desk.text("run/manifest.json").replace("\"format\": 2", "\"format\": 3"),
    );
    ["verify", "resume", "status", "report"].iter().for_each(|command| {
        desk.refuses(&format!("{command} run"), &["format 3", "later release"])
    });
}

/// Stands in for a run made where physics rounds differently: its record is whole, and its motion
/// is not what this machine computes.
#[test]
fn another_architecture_is_named_and_the_controller_can_still_be_checked() {
    let desk = Desk::new();
    desk.ok(&format!("run {SMALL} --blocks 4 --store-observations --out run"));
    desk.write("run/ledger.csv", forge(&desk.text("run/ledger.csv"), 2, 8, &"ab".repeat(32), true));
    std::fs::remove_dir_all(desk.path("run/checkpoints")).unwrap();
    std::fs::remove_file(desk.path("run/events.jsonl")).unwrap();
    reseal(&desk, |manifest| manifest["machine"]["architecture"] = "riscv64".into());

    let reply = desk.expect(1, "verify run");
    assert_eq!(
        (finding(&reply, "different_platform"), items(&reply["findings"]).len()),
        (json!([2, "body"]), 1)
    );
    let message = reply["findings"][0]["message"].as_str().unwrap();
    assert!(message.contains("another architecture") && !message.contains("damaged"));
    assert_eq!(desk.ok("verify run --controller-only")["scope"], "controller only");

    let mut tape = desk.bytes("run/observations.f64");
    tape[8 * 41 * 45 + 8 * 24 + 7] ^= 1;
    desk.write("run/observations.f64", tape);
    assert_eq!(
        finding(&desk.expect(1, "verify run --controller-only"), "replay_differs"),
        json!([2, "brain"])
    );
}

/// Changes the manifest of `run`, and gives it the hash that goes with that.
pub fn reseal(desk: &Desk, change: impl FnOnce(&mut Value)) {
    let path = desk.path("run/manifest.json");
    let (mut stored, _) = organism_runs::Stored::read(&path).unwrap();
    change(&mut stored.0);
    stored.write(&path).unwrap();
}

#[test]
fn shards_merge_only_when_all_are_there() {
    let desk = desk();
    ["1/3", "3/3"].iter().for_each(|shard| drop(desk.ok(&format!("verify run --shard {shard}"))));
    desk.refuses("verify run --merge 3", &["2/3"]);
    desk.ok("verify run --shard 2/3 --blocks 1-5");
    desk.refuses("verify run --merge 3", &["2/3"]);
    desk.ok("verify run --shard 2/3");
    assert_eq!(desk.ok("verify run --merge 3")["all_blocks"], true);
    desk.refuses("verify run --merge 3", &["1/3, 2/3, 3/3"]);

    desk.ok("verify run --shard 1/1");
    desk.write("run/inputs/network.bin", "gone");
    finding(&desk.expect(1, "verify run --merge 1"), "damaged_file");
}

#[test]
fn a_damaged_checkpoint_stands_against_a_run_until_resume_has_made_it_again() {
    let desk = desk();
    let (path, standing) = ("run/checkpoints/block-00000010.bin", || {
        desk.ok("status run")["verification"]["standing"].clone()
    });
    let sound = desk.bytes(path);
    desk.write(path, "garbled");
    desk.ok("export run --blocks 12");
    assert_eq!(finding(&desk.expect(1, "verify run"), "damaged_file")[0], 10);
    desk.ok("resume run");
    assert!(desk.bytes(path) == sound);
    desk.ok("verify run --blocks 1");
    assert_eq!(standing(), "failed");
    desk.ok("verify run");
    assert_eq!(standing(), "verified");
}

#[test]
fn diff_gives_the_block_the_step_the_quantity_and_the_settings() {
    let desk = desk();
    desk.ok(&format!("run {SMALL} --out same"));
    desk.ok(&format!("run {SMALL} --out short --blocks 5"));
    desk.ok(&format!(
        "run {SMALL} --out other --checkpoint-every 10 --set situations.darkness.lights_out_s=0.5"
    ));
    assert_eq!(
        desk.ok("diff run same")["settings"],
        json!([{ "key": "run.checkpoint_every", "values": [10, 720] }])
    );
    assert_eq!(desk.expect(1, "diff run short")["block"], Value::Null);
    let diff = desk.expect(1, "diff run other");
    assert_eq!(
        json!([
            diff["block"],
            diff["first"]["step"],
            diff["first"]["kind"],
            diff["first"]["values"][1]
        ]),
        json!([8, 25, "observation", 0.0])
    );
    assert!(diff["first"]["quantity"].as_str().unwrap().starts_with("beacon"));
    assert_eq!(
        diff["settings"],
        json!([{ "key": "situations.darkness.lights_out_s", "values": [1.5, 0.5] }])
    );
}
