//! What a released organism stored replays, resumes and exports with the bits that it gave.
#![cfg(target_arch = "x86_64")]

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::support::{Desk, ROOT, items};

fn stored(within: &str) -> PathBuf {
    Path::new(ROOT).join("tests/stored/format-1").join(within)
}

fn desk_with(name: &str) -> Desk {
    let desk = Desk::new();
    desk.copy(stored(&format!("runs/{name}")), "run");
    desk
}

fn names() -> Vec<String> {
    let entries = fs::read_dir(stored("runs")).unwrap();
    let names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    assert_eq!(names.len(), 21);
    names
}

/// The option that brings a run's outside process, if it had one.
fn controller(name: &str) -> String {
    match name {
        "cartpole-process" => {
            format!("--controller \"python3 '{ROOT}/examples/controllers/balance.py'\"")
        }
        "cartpole-idle" => "--controller 'while read line; do echo 0; done'".into(),
        _ => String::new(),
    }
}

#[test]
fn every_run_replays_and_extends_to_the_ledger_that_its_release_gave() {
    for name in names() {
        let (desk, controller) = (desk_with(&name), controller(&name));
        let check = desk.ok(&format!("verify run {controller}"));
        assert!(check["all_blocks"] == true && check["scope"] == "whole loop", "{name}");
        let total = desk.rows("run/ledger.csv").len() + 3;
        desk.ok(&format!("resume run --blocks {total} {controller}"));
        let expected = fs::read(stored(&format!("expected/{name}/extended.csv"))).unwrap();
        assert!(desk.bytes("run/ledger.csv") == expected, "{name}");
        desk.ok("verify run");
    }
}

#[test]
fn every_audit_verifies_and_every_run_has_a_report() {
    for name in names() {
        let desk = desk_with(&name);
        for audit in items(&desk.ok("status run")["audits"]) {
            if audit["finished"] == true {
                desk.ok(&format!("verify run --audit {}", audit["name"]));
            }
        }
        desk.ok("report run");
    }
}

#[test]
fn an_unfinished_audit_finishes_as_its_release_finished_it() {
    let desk = desk_with("audited");
    desk.ok("audit run --name unfinished");
    for file in ["cells.csv", "effects.csv"] {
        let expected = fs::read(stored(&format!("expected/audited/{file}"))).unwrap();
        assert!(desk.bytes(&format!("run/audits/unfinished/{file}")) == expected, "{file}");
    }
}

#[test]
fn stored_observations_still_check_the_controller_alone() {
    for name in ["observations", "cartpole-module"] {
        assert_eq!(desk_with(name).ok("verify run --controller-only")["scope"], "controller only");
    }
}

#[test]
fn exports_keep_every_column_and_number() {
    for (name, table) in
        [("observations", "traces"), ("observations", "spikes"), ("cartpole-module", "traces")]
    {
        let desk = desk_with(name);
        desk.ok("export run --blocks 1 --out now");
        let packed = fs::File::open(stored(&format!("expected/{name}/{table}.csv.gz"))).unwrap();
        let mut text = String::new();
        flate2::read::GzDecoder::new(packed).read_to_string(&mut text).unwrap();
        desk.write("then.csv", text);
        let (then, now) = (desk.rows("then.csv"), desk.rows(&format!("now/{table}.csv")));
        assert_eq!(then.len(), now.len());
        for (then, now) in then.iter().zip(&now) {
            assert!(then.iter().all(|(column, value)| now[column] == *value), "{name}: {then:?}");
        }
    }
}
