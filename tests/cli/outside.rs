//! File systems, schedulers and MuJoCo behave as their own manuals say, and not as is convenient.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::support::{Desk, SMALL, items, quadruped, reply, wait_until};

/// A desk on which `without_flock` works. Cray's DVS answers so.
fn cluster_desk() -> Desk {
    let desk = Desk::new();
    desk.write(
        "no-flock.c",
        "#include <errno.h>\nint flock(int f, int o) { errno = 524; return -1; }",
    );
    assert!(
        desk.program("cc", "-shared -fPIC no-flock.c -o no-flock.so").status().unwrap().success()
    );
    desk
}

fn without_flock(desk: &Desk, line: &str) -> Command {
    let mut command = desk.command(line);
    command.env("LD_PRELOAD", desk.path("no-flock.so"));
    command
}

#[track_caller]
fn error_of(mut command: Command) -> String {
    reply(2, command.output().unwrap())["error"].as_str().unwrap().into()
}

fn claims(desk: &Desk) -> Vec<std::path::PathBuf> {
    let paths = fs::read_dir(desk.path("run")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.to_string_lossy().contains(".lock.claim")).collect()
}

const ENDLESS: &str = "--blocks 1000000 --out run";

#[test]
fn with_flock_on_some_nodes_or_none_a_second_writer_is_kept_out_until_the_first_dies() {
    for (first_has_flock, second_has_flock) in [(false, false), (false, true), (true, false)] {
        let desk = cluster_desk();
        let on_node = |has_flock: bool, line: &str| match has_flock {
            true => desk.command(line),
            false => without_flock(&desk, line),
        };
        let mut first =
            on_node(first_has_flock, &format!("run {SMALL} {ENDLESS}")).spawn().unwrap();
        wait_until(|| desk.path("run/events.jsonl").exists());
        let second = on_node(second_has_flock, "resume run --blocks 1").output().unwrap();
        first.kill().unwrap();
        first.wait().unwrap();
        assert!(reply(2, second)["error"].as_str().unwrap().contains("another process is writing"));

        let total = desk.text("run/ledger.csv").lines().count() + 1;
        let resume = format!("resume run --blocks {total}");
        reply(0, on_node(second_has_flock, &resume).output().unwrap());
        assert!(claims(&desk).is_empty());
        reply(
            0,
            without_flock(&desk, "audit run --steps 5 --seeds 1 --organ vision").output().unwrap(),
        );
        desk.ok("verify run");
    }
}

#[test]
fn another_machines_claim_holds_until_it_lapses() {
    let desk = cluster_desk();
    desk.ok(&format!("run {SMALL} --blocks 1 --out run"));
    let claim = File::create(desk.path("run/.lock.claim-elsewhere-7-7-false-0")).unwrap();
    assert!(error_of(without_flock(&desk, "resume run --blocks 2")).contains("another machine"));
    claim.set_modified(SystemTime::now() - Duration::from_secs(130)).unwrap();
    reply(0, without_flock(&desk, "resume run --blocks 2").output().unwrap());
}

#[test]
fn a_writer_that_was_taken_for_dead_stops() {
    let desk = cluster_desk();
    let mut writer = without_flock(&desk, &format!("run {SMALL} {ENDLESS}")).spawn().unwrap();
    wait_until(|| desk.path("run/events.jsonl").exists());
    fs::remove_file(&claims(&desk)[0]).unwrap();
    assert_eq!(writer.wait().unwrap().code(), Some(2));
}

#[test]
fn sbatch_may_print_a_banner_and_the_users_array_is_for_the_shards_alone() {
    let desk = Desk::new();
    desk.ok(&format!("run {SMALL} --blocks 1 --out run"));
    let submit = |printed: &str, options: &str| {
        desk.write("calls", "");
        let script =
            format!("#!/bin/sh\necho \"$* $SBATCH_ARRAY_INX\" >>calls\nprintf '{printed}'\n");
        desk.write("bin/sbatch", script);
        fs::set_permissions(desk.path("bin/sbatch"), PermissionsExt::from_mode(0o755)).unwrap();
        let mut command = desk.command(&format!("verify run --slurm --shards 32 -- {options}"));
        command.env("PATH", desk.path("bin")).env("SBATCH_ARRAY_INX", "77-79");
        command
    };
    for array in ["--array=1-32%4", "--array 1-32%4", "-a 1-32%4", "-a1-32%4"] {
        let banner = "Welcome; 3 days to maintenance\\n4711;east\\nBudget: 12\\n";
        let jobs = reply(0, submit(banner, &format!("{array} --time=9")).output().unwrap());
        assert_eq!(jobs["array_job"], "4711");
        let calls = desk.text("calls");
        let (shards, merge) = calls.split_once('\n').unwrap();
        assert!(shards.ends_with(".log --time=9 --array=1-32%4 "), "{shards}");
        assert!(merge.ends_with(".log --time=9 --dependency=afterany:4711 \n"), "{merge}");
    }
    assert!(error_of(submit("1", "--array=0-31")).contains("1 to 32"));
    assert!(error_of(submit("Out of budget", "")).contains("no job id"));
}

/// Runs a body with a constant action, and verifies the run without the body's own files.
#[track_caller]
fn runs_and_replays(desk: &Desk, body: &str) {
    let actions = items(&desk.ok(&format!("columns --body {body}"))["action"]).len();
    let controller = format!("while read line; do echo {}; done", "0.1 ".repeat(actions));
    desk.ok(&format!("run --body {body} --blocks 2 --out run --controller '{controller}'"));
    fs::remove_dir_all(desk.path("robot")).unwrap();
    desk.ok("verify run");
}

#[test]
fn xml_that_only_mujoco_would_accept_loads() {
    let body = quadruped();
    for text in [
        body.replace("<worldbody>", "<!-- ---- <include file='old.xml'/> ---- --><worldbody>"),
        body.replace("model=\"quadruped\"", "model=\"R&D, mass < 5 kg\""),
        body.replace("size=\"0 0 1\" ", "size=\"0 0 1\""),
        format!("\n<?xml version=\"1.0\"?>\n<!DOCTYPE mujoco>\n{body}"),
    ] {
        assert_ne!(text, body);
        let desk = Desk::new();
        desk.write("robot/body.xml", text);
        runs_and_replays(&desk, "robot/body.xml");
    }
}

#[test]
fn a_mesh_beside_an_included_file_is_found_by_a_relative_path() {
    let desk = Desk::new();
    desk.write("robot/top.xml", "\u{feff}<mujoco><include file='R&amp;D/arm.xml'/></mujoco>");
    desk.write(
        "robot/R&D/meshes/t.obj",
        "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n",
    );
    desk.write("robot/R&D/arm.xml", "<mujoco><asset><mesh name='t' file = 'meshes/t.obj'/></asset>
        <worldbody><body pos='0 0 1'><joint name='j'/><geom type='mesh' mesh='t'/></body></worldbody>
        <actuator><motor joint='j'/></actuator></mujoco>");
    runs_and_replays(&desk, "robot/top.xml");
}

#[test]
fn mujocos_own_plugins_load() {
    let desk = Desk::new();
    desk.write("robot/arm.xml", "<mujoco><extension>
        <plugin plugin='mujoco.elasticity.cable'/><plugin plugin='mujoco.sdf.torus'/><plugin plugin='mujoco.sensor.touch_grid'/>
        <plugin plugin='mujoco.pid'><instance name='p'><config key='kp' value='10'/><config key='kd' value='2'/></instance></plugin></extension>
        <worldbody><body pos='0 0 1'><joint name='j'/><geom size='0.1'/></body></worldbody>
        <actuator><plugin joint='j' plugin='mujoco.pid' instance='p'/></actuator></mujoco>");
    runs_and_replays(&desk, "robot/arm.xml");
    desk.ok("export run --blocks 1 --out traces");
    let angle: f64 = desk.rows("traces/traces.csv").pop().unwrap()["j_rad"].parse().unwrap();
    assert!((angle - 0.1).abs() < 1e-3, "{angle}");
}
