//! An audit is the same however it is computed, and leaves the run as it was.

use crate::support::{Desk, SMALL, items, number, reply, wait_until};

fn desk() -> Desk {
    let desk = Desk::new();
    desk.ok(&format!("run {SMALL} --checkpoint-every 10 --out run"));
    desk
}

#[test]
fn the_classic_protocol_covers_six_organs_nine_situations_and_two_checkpoints() {
    let desk = desk();
    let record = || {
        ["ledger.csv", "checkpoints/block-00000030.bin"]
            .map(|file| desk.bytes(&format!("run/{file}")))
    };
    let before = record();
    let audit = desk.ok("audit run --steps 60 --seeds 1");
    assert!(
        before == record() && audit["cells"] == 12 * 9 * 2 && number(&audit["seeds_needed"]) > 6.0
    );
    assert!(
        desk.text("run/audits/organs/effects.csv")
            .starts_with("organ,situation,checkpoint,intact,cut,effect,ci_low,ci_high,identical,")
    );
    let rows = desk.rows("run/audits/organs/effects.csv");
    assert_eq!(rows.iter().filter(|row| row["control"] == "0").count(), 6 * 9 * 2);
    for row in rows {
        let [intact, cut, effect] =
            ["intact", "cut", "effect"].map(|column| row[column].parse::<f64>().unwrap());
        assert_eq!(effect, cut - intact);
        assert!(row["identical"] == "0" || effect == 0.0 && row["organ"] != "motor");
    }
    assert_eq!(desk.ok("audit run --steps 20 --seeds 1")["name"], "organs-2");
    desk.refuses("audit run --name organs --seeds 2", &["other settings"]);
}

#[test]
fn threads_shards_and_interruptions_change_no_byte() {
    let desk = desk();
    let audit = |name: &str, more: &str| {
        format!(
            "audit run --seeds 6 --controls --situation seek --situation flee --name {name} {more}"
        )
    };
    desk.ok(&audit("one", "--threads 1"));

    ["3/3", "1/3"]
        .iter()
        .for_each(|shard| drop(desk.ok(&audit("shards", &format!("--shard {shard}")))));
    desk.refuses("audit run --name shards --merge 3", &["2/3"]);
    assert!(!desk.path("run/audits/shards/effects.csv").exists());
    desk.ok("audit run --name shards --shard 2/3");
    desk.ok("audit run --name shards --merge 3");

    let journal = desk.path("run/audits/broken/shards/1-of-1.jsonl");
    let child = desk.command(&audit("broken", "--threads 2")).spawn().unwrap();
    wait_until(|| journal.metadata().is_ok_and(|file| file.len() > 2000));
    desk.program("kill", &child.id().to_string()).status().unwrap();
    reply(2, child.wait_with_output().unwrap());
    let noted = std::fs::read(&journal).unwrap();
    std::fs::write(&journal, &noted[..noted.len() - 9]).unwrap();
    desk.ok(&audit("broken", ""));

    for (name, file) in
        ["shards", "broken"].iter().flat_map(|name| [(name, "cells.csv"), (name, "effects.csv")])
    {
        assert!(
            desk.bytes(&format!("run/audits/one/{file}"))
                == desk.bytes(&format!("run/audits/{name}/{file}")),
            "{name}/{file}"
        );
    }
}

#[test]
fn verify_rechecks_an_audits_cells_and_its_table() {
    let desk = desk();
    desk.ok("audit run --seeds 2 --situation flee");
    desk.ok("verify run --audit organs");
    let (cells, effects) = ("run/audits/organs/cells.csv", "run/audits/organs/effects.csv");
    let motor = desk.rows(cells).pop().unwrap()["trajectory_sha256"].clone();
    for (file, from, to, cause) in [
        (cells, &*motor, &*"ab".repeat(32), "damaged_file"),
        (effects, "vision", "visiom", "damaged_file"),
    ] {
        let sound = desk.text(file);
        desk.write(file, sound.replace(from, to));
        assert_eq!(desk.expect(1, "verify run --audit organs")["findings"][0]["cause"], cause);
        desk.write(file, sound);
    }

    // Tables made from a false journal agree with each other, and only a replay tells.
    let forged = "audit run --name forged --seeds 1 --situation stand --organ motor";
    desk.ok(&format!("{forged} --shard 1/1"));
    desk.edit("run/audits/forged/shards/1-of-1.jsonl", "\"reward\":0.", "\"reward\":9.");
    desk.ok(forged);
    assert_eq!(
        desk.expect(1, "verify run --audit forged")["findings"][0]["cause"],
        "replay_differs"
    );
    [forged, "status run", "report run"].iter().for_each(|line| drop(desk.expect(1, line)));
}

#[test]
fn shapley_values_sum_to_the_whole_gap() {
    let desk = desk();
    let audit =
        desk.ok("audit run --shapley --seeds 2 --steps 100 --situation turn --checkpoint 0");
    let shares = items(&audit["shapley"]);
    assert_eq!((shares.len(), &audit["cells"]), (6, &((64 + 5) * 2).into()));
    let cells = desk.rows("run/audits/organs/cells.csv");
    let reward = |at: usize| cells[at]["reward"].parse::<f64>().unwrap();
    let gap = (reward(136) + reward(137) - reward(0) - reward(1)) / 2.0;
    assert_eq!(cells[137]["organ"].matches('+').count(), 5);
    assert!(
        gap != 0.0
            && (shares.iter().map(|share| number(&share["shapley"])).sum::<f64>() - gap).abs()
                < 1e-12
    );
}

#[test]
fn graded_lesions_activation_screens_and_time_courses() {
    let desk = desk();
    let effects = |options: &str| {
        let audit = desk.ok(&format!("audit run --seeds 6 --steps 150 {options}"));
        items(&audit["effects"])
            .iter()
            .filter(|row| row["control"] == 0)
            .map(|row| (row["organ"].as_str().unwrap().to_owned(), number(&row["effect"])))
            .collect::<Vec<_>>()
    };
    let dose = effects(
        "--checkpoint 0 --situation forward --organ type=DNg97|DNg100|DNp09 --fraction 0,0.7,1",
    );
    assert!(dose[0].1 == 0.0 && dose[1].1 < 0.0 && dose[2].1 < dose[1].1, "{dose:?}");
    assert!(
        effects("--checkpoint 0 --situation forward --organ type=DNp01 --activate 300")[0].1 < -0.5
    );
    let ranked = effects("--checkpoint 0 --situation turn --screen");
    assert!(
        ranked[0].0 == "type=PFL2"
            && ranked.is_sorted_by(|a, b| a.1 <= b.1)
            && !ranked.iter().any(|row| row.0 == "type=LC4"),
        "{ranked:?}"
    );
    assert_eq!(effects("--every-checkpoint --situation turn --organ integrator").len(), 4);

    desk.refuses("audit run --name typo --merge 3", &["no audit typo"]);
    desk.refuses("audit run --organ vison", &["did you mean `vision`"]);
    desk.refuses("audit run --organ vision --fraction 0.5", &["only cells"]);
    desk.refuses("audit run --checkpoint 7", &["0, 10, 20, 30"]);
    desk.refuses("audit run --name ../up", &["no slash"]);
}

#[test]
fn rewiring_keeps_degrees_and_if_asked_the_counts_between_super_classes() {
    use organism_connectome::{Connectome, Key, Rewiring};
    use organism_scenarios::Experiment;
    let experiment = Experiment::load(None, &["connectome.neurons=5000".into()]).unwrap();
    let real = organism::load_network(&experiment, &()).unwrap().connectome;
    let sorted = |of: &Connectome, key: &dyn Fn(u32, u32) -> (u32, u32)| {
        let mut keys: Vec<_> = of.graph.edges().map(|(pre, post, _)| key(pre, post)).collect();
        keys.sort_unstable();
        keys
    };
    let classes = |pre, post| {
        (real.neurons.code(Key::SuperClass, pre), real.neurons.code(Key::SuperClass, post))
    };
    for keeping in [Rewiring::Degrees, Rewiring::SuperClasses] {
        let null = real.rewired(keeping, 1).unwrap();
        assert!(
            null.graph.offsets == real.graph.offsets && null.graph.synapses == real.graph.synapses
        );
        assert!(
            null.graph.targets != real.graph.targets
                && sorted(&null, &|_, post| (post, 0)) == sorted(&real, &|_, post| (post, 0))
        );
        assert_eq!(
            sorted(&null, &classes) == sorted(&real, &classes),
            keeping == Rewiring::SuperClasses
        );
    }
}
