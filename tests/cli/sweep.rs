//! Sweeps, cohorts of animals, and new runs from old folders.

use crate::support::{Desk, SMALL, items, number, wait_until};

const GRID: &str = "--set 'cycle=[\"seek\",\"stand\"]' --cycles 2 --vary 'model.synapse_mv=[0.2,0.275]' \
    --vary 'lesions=[[], [{cells=\"type=DNa02\"}]]' --animals 3 --measure speed_m_s --measure rate:type=DNa02 --measure success";

#[test]
fn a_cell_of_a_sweep_is_an_ordinary_run_and_the_summary_is_over_animals() {
    let desk = Desk::new();
    desk.ok(&format!("sweep {SMALL} {GRID} --out s"));
    let (trials, summary) = (desk.rows("s/trials.csv"), desk.rows("s/summary.csv"));
    assert_eq!((trials.len(), summary.len()), (4 * 3 * 4, 4 * 2 * 3));
    assert_eq!(std::fs::read_dir(desk.path("s/inputs")).unwrap().count(), 2);

    desk.ok("run s --condition 2 --animal 3 --out cell");
    desk.ok("verify cell");
    let own: Vec<_> =
        trials.iter().filter(|row| (&*row["condition"], &*row["animal"]) == ("2", "3")).collect();
    assert_eq!(
        [&own[0]["model.synapse_mv"], &own[0]["lesions"]],
        ["0.2", "[{ cells = \"type=DNa02\" }]"]
    );
    for (trial, block) in own.iter().zip(desk.rows("cell/ledger.csv")) {
        assert_eq!(
            (&trial["trajectory_sha256"], &trial["situation"]),
            (&block["trajectory_sha256"], &block["situation"])
        );
    }
    desk.ok("export cell --blocks 1 --out x");
    let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
    assert!(
        (mean(desk.numbers("x/traces.csv", "speed_m_s"))
            - own[0]["speed_m_s"].parse::<f64>().unwrap())
        .abs()
            < 1e-12
    );
    let spikes = desk.rows("x/spikes.csv").iter().filter(|row| row["type"] == "DNa02").count();
    assert_eq!(own[0]["rate:type=DNa02"].parse::<f64>().unwrap(), spikes as f64 / (2.0 * 0.8));

    let of_animal = |animal: &str| {
        let rows = trials.iter().filter(|row| {
            [&row["condition"], &row["animal"], &row["situation"]] == ["1", animal, "seek"]
        });
        mean(rows.map(|row| row["speed_m_s"].parse().unwrap()).collect())
    };
    let animals = ["1", "2", "3"].map(of_animal);
    let centre = mean(animals.into());
    let error = (animals.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / 6.0).sqrt();
    assert_eq!((&*summary[0]["measure"], &*summary[0]["animals"]), ("speed_m_s", "3"));
    assert!(
        error > 0.0
            && (summary[0]["ci_high"].parse::<f64>().unwrap() - centre - 4.302653 * error).abs()
                < 1e-9
    );
    assert!(desk.path("s/figures/speed_m_s.png").exists());
}

#[test]
fn an_animal_keeps_the_calibration_of_its_unaltered_self_unless_asked() {
    let desk = Desk::new();
    let calibration = |run: &str| {
        serde_json::from_slice::<serde_json::Value>(&desk.bytes(&format!("{run}/manifest.json")))
            .unwrap()["calibration"]
            .take()
    };
    desk.ok(&format!("run {SMALL} --blocks 1 --set animal.number=2 --out own"));
    for (name, option, same) in [("kept", "", true), ("anew", "--recalibrate", false)] {
        desk.ok(&format!("sweep {SMALL} --blocks 1 --vary model.synapse_mv=[0.22] --animals 2 {option} --out {name}"));
        desk.ok(&format!("run {name} --condition 1 --animal 2 --out {name}-2"));
        assert_eq!(calibration(&format!("{name}-2")) == calibration("own"), same);
    }
    assert_eq!(desk.ok("run kept-2 --out again")["head"], desk.ok("status kept-2")["head"]);
}

#[test]
fn two_animals_weights_differ_by_the_stated_variation_and_keep_their_signs() {
    let desk = Desk::new();
    let [species, first, second] = [0, 1, 2].map(|animal| {
        desk.ok(&format!(
            "connectome export --neurons 2400 --set animal.number={animal} --out {animal}.csv"
        ));
        desk.numbers(&format!("{animal}.csv"), "weight_mv")
    });
    let count = species.len() as f64;
    let spread =
        (first.iter().zip(&second).map(|(a, b)| (a / b).ln().powi(2)).sum::<f64>() / count).sqrt();
    let factor = first.iter().zip(&species).map(|(own, usual)| own / usual).sum::<f64>() / count;
    assert!((spread - 0.3).abs() < 0.01 && (factor - 1.0).abs() < 0.01, "{spread} {factor}");
}

#[test]
fn threads_shards_and_a_kill_change_no_byte_and_an_edit_is_caught() {
    let desk = Desk::new();
    let sweep = format!("sweep {SMALL} {GRID}");
    desk.ok(&format!("{sweep} --threads 1 --out one"));
    desk.ok(&format!("{sweep} --shard 2/2 --out shards"));
    desk.refuses("sweep shards --merge 2", &["1/2"]);
    assert_eq!(number(&desk.ok("status shards")["trials_done"]), 24.0);
    desk.ok("sweep shards --shard 1/2");
    desk.ok(&format!("{sweep} --merge 2 --out shards"));
    let mut child = desk.command(&format!("{sweep} --out killed")).spawn().unwrap();
    wait_until(|| {
        desk.path("killed/shards/1-of-1.jsonl").metadata().is_ok_and(|file| file.len() > 0)
            || desk.path("killed/sweep.json").exists()
    });
    child.kill().unwrap();
    child.wait().unwrap();
    desk.ok("resume killed");
    for (folder, file) in ["shards", "killed"]
        .into_iter()
        .flat_map(|folder| ["trials.csv", "summary.csv"].map(|file| (folder, file)))
    {
        assert_eq!(desk.text(&format!("{folder}/{file}")), desk.text(&format!("one/{file}")));
    }
    desk.refuses(&format!("{sweep} --seed 2 --out one"), &["other settings"]);

    desk.ok("verify one");
    desk.ok("report one");
    assert!(desk.text("one/report.html").contains("<b>Verified"));
    let speed = desk.rows("one/trials.csv")[0]["speed_m_s"].clone();
    desk.edit("one/trials.csv", &speed, "9.0");
    ["status one", "verify one", "report one", "sweep one"]
        .iter()
        .for_each(|line| drop(desk.expect(1, line)));
    assert!(desk.text("one/report.html").contains("A check has failed"));
}

#[test]
fn a_sweep_varies_the_network_the_ports_and_an_outside_controllers_world() {
    let desk = Desk::new();
    desk.ok(&format!("sweep {SMALL} --blocks 4 --vary connectome.seed=[1,2] --vary wiring.inputs.walk.max_rate_hz=[20,200] --out s"));
    let seeking: std::collections::BTreeSet<_> = desk
        .rows("s/trials.csv")
        .into_iter()
        .filter(|row| row["situation"] == "seek")
        .map(|row| row["action_sha256"].clone())
        .collect();
    assert_eq!(seeking.len(), 4);
    desk.ok("verify s");

    let echo = "--controller 'while read line; do echo 1; done'";
    let reply = desk.ok(&format!("sweep --body cartpole --set steps_per_block=20 --vary cartpole.cart_mass=[1,9] --measure displacement_m {echo} --out c"));
    assert!(
        number(&items(&reply["summary"])[0]["mean"]) > 5.0 * number(&reply["summary"][1]["mean"])
    );
    desk.refuses("verify c", &["never executed"]);
    desk.ok(&format!("verify c {echo}"));
}

#[test]
fn a_bad_sweep_is_refused_before_anything_is_written() {
    let desk = Desk::new();
    let hundred = format!("{:?}", Vec::from_iter(0..101)).replace(' ', "");
    for (options, phrase) in [
        ("--vary model.synapse=[1,2]".into(), "unknown field `synapse`"),
        ("--vary model.synapse_mv=[0.2,-1]".into(), "condition 2"),
        ("--vary seed=[]".into(), "empty"),
        ("--vary seed=[1] --vary seed=[2]".into(), "twice"),
        ("--vary 'lesions=[[],[{cells=\"type=none\"}]]'".into(), "no neuron has"),
        ("--vary steps_per_block=[40,10] --window 0-0.5".into(), "does not lie within"),
        ("--measure height".into(), "no measure"),
        ("--body none --measure speed_m_s".into(), "needs a body"),
        (
            format!("--vary seed={hundred} --vary connectome.seed={hundred}"),
            "limit for a sweep is 10000",
        ),
        ("--blocks 100000 --animals 1000".into(), "limit for a sweep"),
    ] {
        let options: String = options;
        desk.refuses(&format!("sweep {SMALL} {options} --out s"), &[phrase]);
    }
    assert!(!desk.path("s").exists());
}

#[test]
fn a_colleagues_run_starts_a_new_experiment_with_its_own_inputs() {
    let desk = Desk::new();
    desk.write("body.xml", crate::support::quadruped().replace("mass=\"4\"", "mass=\"4.5\""));
    let theirs = desk.ok(&format!(
        "run {SMALL} --body body.xml --blocks 3 --seed 18446744073709551615 --out theirs"
    ));
    std::fs::remove_file(desk.path("body.xml")).unwrap();
    assert_eq!(desk.ok("run theirs --out same")["head"], theirs["head"]);
    desk.ok("run theirs --blocks 4 --set gait.frequency_hz=3 --out changed");
    let settings = desk.expect(1, "diff theirs changed")["settings"].clone();
    assert_eq!(
        items(&settings).iter().map(|setting| setting["key"].as_str().unwrap()).collect::<Vec<_>>(),
        ["gait.frequency_hz", "run.blocks"]
    );
}

#[test]
fn a_varied_rate_is_not_made_up_for_and_a_key_that_does_nothing_is_told_of() {
    let desk = Desk::new();
    let cells = desk.ok("connectome info --neurons 2400 --select type=PVLP137")["selected"].clone();
    desk.write(
        "ids.txt",
        items(&cells)
            .iter()
            .map(|cell| cell["root_id"].as_str().unwrap().to_owned() + "\n")
            .collect::<String>(),
    );
    let reply = desk.ok(
        "sweep --neurons 2400 --blocks 4 --set 'cycle=[\"push\"]' --measure rate:id=@ids.txt --out s \
         --vary animal.variation=[0,0.5] --vary wiring.inputs.walk.max_rate_hz=[100,400]",
    );
    let [low, high] = [0, 1].map(|at| number(&reply["summary"][at]["mean"]));
    assert!(
        (3.6..4.4).contains(&(high / low))
            && desk.rows("s/trials.csv")[0].contains_key("rate:id=@ids.txt"),
        "{low} {high}"
    );
    assert!(
        items(&reply["caveats"]).len() == 1
            && reply["caveats"].to_string().contains("animal.variation")
    );
}
