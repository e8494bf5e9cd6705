//! Success means that the task was done, by the body, whatever its model is like.

use serde_json::Value;

use crate::support::{Desk, items, number, quadruped};

const BLIND: &str = "--set 'lesions=[{organ=\"vision\"}]'";

fn successes(run: &Value) -> Vec<f64> {
    items(&run["situations"]).iter().map(|row| number(&row["successes"])).collect()
}

/// Of five blocks each of `flee` and `obstacle`: seeing, and blind.
fn scores(changes: &[(&str, &str)], more: &str) -> [Vec<f64>; 2] {
    let desk = Desk::new();
    desk.write("body.xml", quadruped());
    changes.iter().for_each(|(old, new)| desk.edit("body.xml", old, new));
    let run = format!(
        "run --neurons 2400 --body body.xml --cycles 5 --set 'cycle=[\"flee\",\"obstacle\"]' {more}"
    );
    ["", BLIND].map(|eyes| successes(&desk.ok(&format!("{run} {eyes}"))))
}

#[track_caller]
fn only_the_seeing_succeed(changes: &[(&str, &str)], more: &str) {
    let [seeing, blind] = scores(changes, more);
    assert!(seeing.iter().all(|&count| count >= 4.0) && blind == [0.0; 2], "{seeing:?} {blind:?}");
}

#[test]
fn a_body_that_collides_only_through_pairs_meets_the_scene() {
    let named = ["front_left", "front_right", "hind_left", "hind_right"].map(|leg| {
        (
            format!("{leg}_knee\"/><geom/>"),
            format!("{leg}_knee\"/><geom name=\"{leg}\"/>"),
            format!("<pair geom1=\"floor\" geom2=\"{leg}\"/>"),
        )
    });
    let pairs = format!(
        "<contact>{}</contact><actuator>",
        named.iter().map(|leg| &*leg.2).collect::<String>()
    );
    let mut changes = vec![
        ("conaffinity=\"1\"", "conaffinity=\"0\""),
        ("contype=\"1\"", "contype=\"0\""),
        ("<actuator>", &pairs),
    ];
    changes.extend(named.iter().map(|leg| (&*leg.0, &*leg.1)));
    only_the_seeing_succeed(&changes, "");
}

#[test]
fn the_scene_stands_on_the_floor_wherever_that_is() {
    only_the_seeing_succeed(
        &[("type=\"plane\"", "type=\"plane\" pos=\"0 0 -2\""), ("0 0 0.55", "3 1 -1.45")],
        "",
    );
}

#[test]
fn the_scene_lies_ahead_of_a_body_that_starts_turned() {
    only_the_seeing_succeed(&[("pos=\"0 0 0.55\"", "pos=\"0 0 0.55\" euler=\"0 0 2\"")], "");
}

#[test]
fn the_scene_takes_none_of_the_models_defaults() {
    only_the_seeing_succeed(
        &[
            ("mass=\"0.25\"", "mass=\"0.25\" pos=\"0 0 5\""),
            ("type=\"plane\"", "type=\"plane\" pos=\"0 0 0\""),
            ("type=\"box\"", "type=\"box\" pos=\"0 0 0\""),
            ("<geom fromto", "<geom pos=\"0 0 0\" fromto"),
            ("<geom fromto", "<geom pos=\"0 0 0\" fromto"),
        ],
        "",
    );
}

#[test]
fn a_loose_thing_listed_first_is_not_the_body() {
    let board = "<body pos=\"1.2 0 0.9\" gravcomp=\"1\"><freejoint/><geom type=\"box\" size=\"0.02 0.4 0.38\" contype=\"2\" conaffinity=\"2\"/></body><body name=\"torso\"";
    only_the_seeing_succeed(&[("<body name=\"torso\"", board)], "");
}

#[test]
fn the_gait_refuses_an_actuator_that_takes_a_speed() {
    let desk = Desk::new();
    desk.write("body.xml", quadruped().replace("<motor name", "<velocity kv=\"2\" name"));
    desk.refuses(
        "run --neurons 2400 --body body.xml",
        &["front_left_hip", "not a motor or position servo"],
    );
}

/// A blind, deaf organism whose commands are held by clamped cells.
#[test]
fn no_fixed_behaviour_passes_a_situation_but_standing_still() {
    let desk = Desk::new();
    let senses = "'beacon','obstacle','loom','loom_behind','odour_food','taste','shove','walk_cue','heading'";
    let (forwards, turns): (_, [f64; 4]) =
        ([-1.0, -0.4, 0.0, 0.4, 0.7, 1.0], [-0.4, -0.12, 0.0, 0.25]);
    for (forward, turn) in
        forwards.into_iter().flat_map(|forward| turns.map(|turn| (forward, turn)))
    {
        let settings = format!(
            "lesions = [{{ senses = [{senses}] }}]\nactivations = [{{ cells = 'class=DAN', rate_hz = 100, mode = 'clamp' }}]\n\
             cycle = ['stand', 'forward', 'turn', 'seek', 'obstacle', 'flee', 'push', 'darkness', 'mixed']\nrun.cycles = 4\n\
             [wiring.readouts.fixed]\ncells = 'class=DAN'\npaired = false\nfull_hz = {}\nsmoothing_s = 0.1\nforward = {forward:?}\nturn = {turn:?}",
            100 * items(&desk.ok("connectome info --neurons 2400 --select class=DAN")["selected"])
                .len()
        );
        desk.write("fixed.toml", settings);
        let found = successes(&desk.ok("run fixed.toml --neurons 2400"));
        // Slower turns do not move the feet.
        let stands = forward == 0.0 && turn.abs() < 0.2;
        assert_eq!(found[0], if stands { 4.0 } else { 0.0 }, "{forward} {turn}");
        // Chance can put a goal on a fixed path, and never all of them.
        assert!(turn != 0.0 || found[3] + found[7] == 0.0, "{forward}: {found:?}");
        assert!(
            [1, 5].iter().all(|&at| found[at] == 0.0)
                && found[1..].iter().all(|&count| count <= 2.0),
            "{forward} {turn}: {found:?}"
        );
    }
}

#[test]
fn a_threat_that_has_not_arrived_has_not_been_escaped() {
    assert_eq!(scores(&[], "--set steps_per_block=25"), [[0.0; 2]; 2]);
}

#[test]
fn a_pole_that_swings_through_the_top_at_the_end_has_a_score_and_fails() {
    let desk = Desk::new();
    let run = desk.ok("run --body cartpole --controller 'while read line; do echo 0; done'");
    assert!(number(&run["grades"][0]["swing_up_score"]) > 0.0, "{run}");
    assert_eq!(successes(&run), [0.0]);
}

#[test]
fn a_situation_with_no_test_is_shown_as_having_none() {
    let desk = Desk::new();
    let run = desk.ok("run --neurons 2400 --blocks 2 --out r --set situations.idle.walk=0 --set 'cycle=[\"idle\",\"stand\"]'");
    assert_eq!(
        (&run["situations"][0]["tested"], &run["situations"][1]["tested"]),
        (&false.into(), &true.into())
    );
    assert_eq!(
        desk.rows("r/ledger.csv").iter().map(|row| &*row["success"]).collect::<Vec<_>>(),
        ["", "1"]
    );
    desk.refuses("audit r --situation idle --measure success", &["has a test"]);
    desk.ok("audit r --situation idle --seeds 1 --steps 20");
    assert_eq!(desk.rows("r/audits/organs/effects.csv")[0]["cut_success"], "");
    desk.ok("verify r");
    desk.ok("report r");
    assert!(desk.text("r/report.html").contains("no test"));
}

#[test]
fn phases_are_their_blocks_written_out_and_a_block_can_go_on_from_the_last() {
    let desk = Desk::new();
    let file = |cycle: &str| {
        format!(
            "steps_per_block = 100\nrun.cycles = 1\nrun.checkpoint_every = 2\ncycle = {cycle}\nsituations.go.walk = 1\nsituations.on = {{ walk = 1, continues = true }}"
        )
    };
    desk.write("long.toml", file("['go', 'on', 'on', 'go', 'on', 'on']"));
    desk.write(
        "short.toml",
        file("[{ repeat = 2, situations = ['go', { repeat = 2, situations = 'on' }] }]"),
    );
    let whole = desk.ok("run long.toml --neurons 2400 --out long --store-observations");
    desk.ok("run short.toml --neurons 2400 --blocks 2 --out short");
    assert_eq!(desk.ok("resume short --blocks 6")["head"], whole["head"]);
    for check in ["", "--blocks 5", "--interruption", "--controller-only"] {
        desk.ok(&format!("verify long {check}"));
    }

    desk.ok("export long --blocks 1-4 --out x");
    let [x, ahead, speed] =
        ["torso_x_m", "ahead_m", "speed_m_s"].map(|column| desk.numbers("x/traces.csv", column));
    assert!(
        x[99] > 0.5 && (x[100] - x[99]).abs() < 0.03 && x[299] > 2.5 && x[300] == 0.0,
        "{}",
        x[299]
    );
    assert!(ahead[100] == 0.0 && speed[100..115].iter().sum::<f64>() / 15.0 > 0.3);
    desk.ok("audit long --organ motor --situation on --seeds 1 --measure speed_m_s --window 0-0.3");
    assert!(
        desk.numbers("long/audits/organs/effects.csv", "intact").iter().all(|&speed| speed > 0.3)
    );
    desk.write(
        "short.toml",
        file("[{ repeat = 1000, situations = [{ repeat = 1000, situations = 'go' }] }]"),
    );
    desk.refuses("run short.toml", &["limit for a cycle"]);
}
