//! Users wire their own signals, cells and commands in the experiment file alone.

use serde_json::{Value, json};

use crate::support::{Desk, ROOT, SMALL, items, number, quadruped};

fn column(desk: &Desk, table: &str, name: &str) -> Vec<f64> {
    desk.rows(table).iter().map(|row| row[name].parse().unwrap()).collect()
}

fn manifest(desk: &Desk, run: &str) -> Value {
    serde_json::from_slice(&desk.bytes(&format!("{run}/manifest.json"))).unwrap()
}

/// The quadruped with a touch sensor on a foot, an accelerometer, and a sensor named like one of ours.
fn desk_with_sensors() -> Desk {
    let desk = Desk::new();
    let knee = r#"<joint name="front_left_knee"/>"#;
    let sensors = "<sensor><touch name='foot' site='foot'/><accelerometer name='imu' site='foot'/>\
                   <touch name='taste' site='foot'/></sensor></mujoco>";
    let model = quadruped()
        .replace(knee, &format!("{knee}<site name='foot' pos='0.14 0 -0.24' size='0.04'/>"))
        .replace("</mujoco>", sensors);
    desk.write("robot.xml", model);
    desk
}

const FROM_NOTHING: &str = "
    defaults = 'none'
    cycle = ['drop']
    steps_per_block = 50
    run.blocks = 1
    connectome.neurons = 2400
    body.model = 'robot.xml'
    [situations.drop]
    [wiring]
";

#[test]
fn a_foots_contact_drives_the_cells_of_one_side_with_no_readout_named() {
    let desk = desk_with_sensors();
    let input = "inputs.foot = { sense = 'foot', range = [0, 5], cells = 'type=LC4,side=left', max_rate_hz = 200 }";
    desk.write("mine.toml", format!("{FROM_NOTHING}{input}"));
    desk.ok("run mine.toml --out run");
    desk.ok("export run --blocks 1 --out .");
    let force = column(&desk, "traces.csv", "sense_foot");
    let mut driven = vec![0.0; force.len()];
    for spike in desk.rows("spikes.csv").iter().filter(|spike| spike["type"] == "LC4") {
        assert_eq!(spike["side"], "left");
        driven[(spike["t_ms"].parse::<f64>().unwrap() / 20.0) as usize] += 1.0;
    }
    assert!(force[0] == 0.0 && force[49] > 5.0);
    for (force, spikes) in force.iter().zip(driven) {
        // 52 cells, for 20 ms.
        let expected = (force / 5.0).min(1.0) * 200.0 * 52.0 * 0.02;
        assert!((spikes - expected).abs() <= 4.0 * expected.sqrt(), "{force} N: {spikes} spikes");
    }
    ["verify run", "report run"].iter().for_each(|line| drop(desk.ok(line)));
}

#[test]
fn signals_of_any_width_have_names() {
    let desk = desk_with_sensors();
    let columns = desk.ok("columns --body robot.xml");
    assert_eq!(
        items(&columns["observation"])[40..],
        ["foot", "imu_0", "imu_1", "imu_2", "sensor.taste"]
    );
    assert_eq!(
        json!(items(&columns["signals"])[10..]),
        json!([{ "name": "imu", "columns": [41, 42, 43] }])
    );
    let inputs =
        "inputs.wide = { sense = 'imu', range = [-20, 20], cells = 'type=LC4', max_rate_hz = 100 }
        inputs.pair = { sense = ['up', 'beacon_left'], cells = 'type=LC22', max_rate_hz = 100 }
        [organs]
        balance.senses = ['imu']";
    desk.write("mine.toml", format!("{FROM_NOTHING}{inputs}"));
    let fired = |more: &str, run: &str| {
        desk.ok(&format!("run mine.toml --out {run} {more}"));
        desk.ok(&format!("export {run} --blocks 1 --out {run}"));
        let spikes = desk.rows(&format!("{run}/spikes.csv"));
        [["LC4", "left"], ["LC4", "right"], ["LC22", "left"], ["LC22", "right"]].map(
            |[cell, side]| {
                spikes.iter().any(|spike| spike["type"] == cell && spike["side"] == side)
            },
        )
    };
    assert_eq!(fired("", "whole"), [true, true, true, false]);
    assert_eq!(fired("--set \"lesions=[{organ='balance'}]\"", "cut"), [false, false, true, false]);

    let refuses = |setting: &str, phrases: &[&str]| {
        desk.refuses(&format!("run mine.toml --set {setting}"), phrases)
    };
    refuses("wiring.inputs.wide.sense=imv", &["wiring.inputs.wide", "did you mean `imu`?"]);
    refuses("wiring.inputs.wide.cells=type=PVLP137", &["3 values", "only 2 cells"]);
    refuses("wiring.inputs.pair.cells=type=LC22,side=left", &["some on each side"]);
    desk.ok("run mine.toml --set wiring.inputs.pair.cells=type=LC22,side=left --set wiring.inputs.pair.paired=false");
    refuses("organs.balance.senses=[\\'smell\\']", &["organs.balance", "no signal `smell`"]);
}

#[test]
fn a_readout_that_no_input_names_is_heard() {
    let desk = Desk::new();
    desk.write(
        "mine.toml",
        "cycle = ['forward']
        wiring.readouts.backward = { cells = 'type=odour_relay,side=left', forward = -2.5, smoothing_s = 0.08 }
        activations = [{ cells = 'type=odour_relay', rate_hz = 100 }]",
    );
    let reward = |more: &str| {
        number(
            &desk.ok(&format!("run mine.toml --neurons 2400 --blocks 1 {more}"))["situations"][0]["mean_reward"],
        )
    };
    assert!(reward("--out run") < -0.3 && reward("--set wiring.readouts.backward.gain=0") > 0.3);
    desk.ok("export run --blocks 1 --out .");
    let rates = column(&desk, "traces.csv", "readout_backward_hz");
    // Six cells at 100 Hz.
    assert!((rates[50..].iter().sum::<f64>() / 200.0 - 600.0).abs() < 50.0);
    desk.refuses(
        "run mine.toml --set wiring.readouts.backward.forwards=1",
        &["wiring.readouts.backward", "`forwards`; did you mean `forward`?"],
    );
}

#[test]
fn the_connectome_balances_the_pole_through_the_direct_motor_program() {
    let desk = Desk::new();
    desk.ok(&format!("run '{ROOT}/examples/balancing.toml' --out run"));
    desk.ok("export run --blocks 1 --out .");
    let peak = |desk: &Desk| {
        column(desk, "traces.csv", "theta_rad").into_iter().map(f64::abs).fold(0.0, f64::max)
    };
    assert!(peak(&desk) < 0.3);
    // The network has a step for every two of the plant's.
    let last_ms: f64 = desk.rows("spikes.csv").pop().unwrap()["t_ms"].parse().unwrap();
    assert!((2900.0..3000.0).contains(&last_ms));
    ["verify run", "report run"].iter().for_each(|line| drop(desk.ok(line)));

    desk.ok(&format!("run '{ROOT}/examples/balancing.toml' --out cut --set \"lesions=[{{cells='super_class=descending'}}]\""));
    desk.ok("export cut --blocks 1 --out .");
    assert!(peak(&desk) > 2.0);
}

#[test]
fn a_motor_program_can_act_ten_times_in_each_step_of_the_brain() {
    let desk = Desk::new();
    let line = "run --neurons 2400 --blocks 4 --store-observations --checkpoint-every 2";
    let run = desk.ok(&format!("{line} --set motor.steps=10 --out fast"));
    assert!(items(&run["situations"]).iter().all(|row| row["successes"] == 1), "{run}");
    ["verify fast", "verify fast --controller-only", "report fast"]
        .iter()
        .for_each(|line| drop(desk.ok(line)));

    // Within a step the joints are felt afresh, and the scene is not.
    let bytes = desk.bytes("fast/observations.f64");
    let numbers: Vec<f64> = bytes.as_chunks().0.iter().copied().map(f64::from_le_bytes).collect();
    assert_eq!(numbers.len(), 4 * 250 * (10 * 40 + 1));
    let step = &numbers[(3 * 250 + 60) * 401..];
    assert!(step[..24] == step[40..64] && (24..32).all(|joint| step[joint] != step[40 + joint]));

    desk.ok("export fast --blocks 1-4 --format tape --out .");
    let played =
        organism_harness::Tape::unpack(&desk.bytes("controller.tape")).unwrap().play().unwrap();
    for (row, [actions, state]) in desk.rows("fast/ledger.csv").iter().zip(played) {
        assert_eq!(
            [&row["action_sha256"], &row["state_sha256"]],
            [&actions.to_string(), &state.to_string()]
        );
    }
    desk.refuses("run --set motor.program=walk", &["no motor program `walk`", "gait, direct"]);
}

#[test]
fn a_brain_with_no_body_runs_on_its_activations() {
    let desk = Desk::new();
    desk.ok(&format!("run {SMALL} --body none --out run --set \"activations=[{{cells='type=LC4', rate_hz=100}}]\""));
    ["verify run", "report run", "export run --blocks 1 --out ."]
        .iter()
        .for_each(|line| drop(desk.ok(line)));
    assert!(desk.rows("spikes.csv").iter().any(|spike| spike["type"] == "DNp01"));
    desk.refuses("export run --blocks 1 --format gif", &["no body"]);
}

#[test]
fn calibration_can_be_turned_off_or_taken_from_another_run() {
    let desk = Desk::new();
    let run = |more: &str| desk.ok(&format!("run {SMALL} --blocks 2 {more}"));
    let first = run("--out first");
    let calibration = |run: &str| manifest(&desk, run)["calibration"]["inputs"].clone();
    assert!(manifest(&desk, "first")["calibration"]["reach_hz"]["walk"]["walk"].is_array());

    run("--out off --set wiring.calibration=off");
    assert_eq!(calibration("off"), json!({}));

    let weaker = "--set model.synapse_mv=0.2";
    run(&format!("--out afresh {weaker}"));
    let borrowed = run(&format!("--out borrowed {weaker} --calibration-from first"));
    assert!(
        calibration("borrowed") == calibration("first")
            && calibration("afresh") != calibration("first")
    );
    assert_eq!(borrowed["calibration_from"], first["head"]);
    run("--out same --calibration-from first");
    desk.ok("diff first same");

    let borrow = format!("run {SMALL} --calibration-from");
    desk.refuses(
        &format!("{borrow} first --set wiring.inputs.loom.cells=type=LC4"),
        &["first", "wiring.inputs.loom"],
    );
    for other in ["wiring.calibration=pairwise", "wiring.readouts.walk.full_hz=50"] {
        desk.refuses(
            &format!("{borrow} first --set {other}"),
            &[other.split_once('=').unwrap().0.trim_end_matches(".full_hz")],
        );
    }
    desk.refuses(&format!("{borrow} off"), &["wiring.calibration"]);
    desk.refuses(&format!("{borrow} nowhere"), &["nowhere is not a run"]);
    std::fs::remove_dir_all(desk.path("first")).unwrap();
    desk.ok("verify borrowed");
}

#[test]
fn calibration_gives_the_body_no_bias_of_its_own() {
    let desk = Desk::new();
    let both_sides = "--set wiring.inputs.heading.gain=0 --set \"activations=[{cells='type=DNg13', rate_hz=100}]\"";
    desk.ok(&format!("run --neurons 2400 --blocks 1 --out both {both_sides}"));
    desk.ok("export both --blocks 1 --out .");
    assert!(
        column(&desk, "traces.csv", "sense_yaw_rate_rad_s").iter().sum::<f64>().abs() / 250.0 < 0.1
    );

    // Removing a sense leaves its read-out as loud as it was.
    desk.ok("run --neurons 2400 --blocks 1 --out blind --set wiring.inputs.loom.gain=0");
    let escape = |run| manifest(&desk, run)["calibration"]["full_hz"]["escape"].clone();
    assert_eq!(escape("blind"), escape("both"));
    desk.refuses("run --set wiring.readouts.steer.Gain=0", &["did you mean `gain`?"]);
}
