//! "Verified" is said only of what is there now.

use crate::support::{Desk, SMALL};

const ECHO: &str =
    "--body cartpole --set steps_per_block=50 --controller 'while read line; do echo 0.5; done'";

fn verified(options: &str) -> Desk {
    let desk = Desk::new();
    desk.ok(&format!("run {options} --blocks 4 --checkpoint-every 2 --out r"));
    desk.ok("verify r");
    desk.ok("report r");
    desk
}

#[track_caller]
fn is_damaged(desk: &Desk, commands: &[&str], phrase: &str) {
    for command in commands {
        let reply = desk.expect(1, command).to_string();
        assert!(reply.contains(phrase), "{command}: {reply}");
    }
    let page = desk.text("r/report.html");
    assert!(page.contains("A check has failed") && !page.contains("Verified"));
    assert_eq!(std::fs::read_dir(desk.path("r/figures")).unwrap().count(), 0);
}

#[test]
fn an_edited_ledger_takes_the_green_page_with_it() {
    for command in ["verify r", "report r"] {
        let desk = verified(SMALL);
        desk.edit("r/ledger.csv", ",turn,0.", ",turn,1.");
        is_damaged(&desk, &[command, "status r"], "edited");
    }
}

#[test]
fn lost_rows_a_changed_checkpoint_and_a_changed_input_are_damage() {
    let desk = verified(SMALL);
    let ledger = desk.text("r/ledger.csv");
    desk.write("r/ledger.csv", ledger.split_inclusive('\n').take(3).collect::<String>());
    is_damaged(&desk, &["verify r", "status r", "report r"], "cut short");
    desk.ok("resume r");
    assert_eq!(desk.text("r/ledger.csv"), ledger);

    for file in ["r/checkpoints/block-00000002.bin", "r/inputs/network.bin"] {
        let desk = verified(SMALL);
        desk.write(file, [&desk.bytes(file)[..], b"x"].concat());
        is_damaged(&desk, &["status r", "report r"], file);
    }
}

#[test]
fn recordings_that_are_cut_lengthened_or_changed_are_damage() {
    let stored = format!("{SMALL} --store-observations");
    for (options, file) in [(ECHO, "r/actions.f64"), (&stored, "r/observations.f64")] {
        let changes: [fn(&mut Vec<u8>); 3] = [
            |bytes| bytes.truncate(bytes.len() - 8),
            |bytes| bytes.extend([0; 8]),
            |bytes| bytes[9] ^= 1,
        ];
        for (at, change) in changes.into_iter().enumerate() {
            let desk = verified(options);
            desk.ok("verify r --blocks 2");
            desk.ok("verify r --shard 1/1");
            let mut bytes = desk.bytes(file);
            change(&mut bytes);
            desk.write(file, &bytes);
            is_damaged(&desk, &["status r", "report r", "verify r --merge 1", "verify r"], file);
            if options == ECHO || at < 2 {
                desk.expect(
                    1,
                    &format!(
                        "resume r --blocks 5 {}",
                        if options == ECHO { "--controller cat" } else { "" }
                    ),
                );
                assert_eq!(desk.bytes(file), bytes);
            }
        }
    }
}

#[test]
fn an_edited_audit_is_never_shown_as_a_result() {
    for (file, column) in
        [("cells.csv", "reward"), ("cells.csv", "action_sha256"), ("effects.csv", "cut")]
    {
        let desk = verified(SMALL);
        desk.ok("audit r --name a --organ motor --situation stand --seeds 2");
        let path = format!("r/audits/a/{file}");
        let old = desk.rows(&path)[0][column].clone();
        let new = if column == "action_sha256" { "0".repeat(64) } else { "0.25".into() };
        desk.edit(&path, &old, &new);
        is_damaged(
            &desk,
            &["status r", "audit r --name a", "report r", "verify r --audit a"],
            "edited",
        );
    }
}

#[test]
fn a_run_and_its_audit_verify_after_git_has_changed_their_line_ends() {
    let desk = verified(SMALL);
    desk.ok("audit r --name a --organ motor --situation stand --seeds 2");
    assert_eq!(desk.text("r/.gitattributes"), "* -text\n");
    let audit = ["design.json", "cells.csv", "effects.csv", "audit.json"]
        .map(|name| format!("audits/a/{name}"));
    let others = [
        "manifest.json",
        "ledger.csv",
        "events.jsonl",
        "inputs/body/model.xml",
        "report.html",
        "figures/situations.svg",
    ];
    for name in audit.iter().map(String::as_str).chain(others) {
        desk.write(&format!("r/{name}"), desk.text(&format!("r/{name}")).replace('\n', "\r\n"));
    }
    for command in [
        "verify r",
        "verify r --audit a",
        "status r",
        "report r",
        "resume r --blocks 6",
        "verify r",
    ] {
        desk.ok(command);
    }
}

#[test]
fn another_runs_damage_leaves_this_ones_page() {
    let desk = verified(SMALL);
    desk.copy("r", "other");
    desk.edit("other/ledger.csv", ",turn,0.", ",turn,1.");
    desk.expect(1, "report r --diff other");
    assert!(desk.text("r/report.html").contains("<b>Verified"));
}
