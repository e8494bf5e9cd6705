//! Outside processes as controllers, and why a stranger's run is safe to verify.

use serde_json::json;

use crate::support::{Desk, ROOT, wait_until};
use crate::verify::reseal;

fn cartpole(desk: &Desk, name: &str, program: &str) -> String {
    desk.write(&format!("{name}.py"), program);
    format!("run --body cartpole --out {name} --controller 'python3 {name}.py'")
}

fn balance() -> String {
    std::fs::read_to_string(format!("{ROOT}/examples/controllers/balance.py")).unwrap()
}

#[test]
fn the_balance_law_gives_its_published_fingerprint_and_the_sign_mistake_is_found_at_tick_1() {
    let desk = Desk::new();
    desk.ok(&cartpole(&desk, "right", &balance()));
    desk.ok(&cartpole(&desk, "wrong", &balance().replace("+ x + v", "- x - v")));
    assert_eq!(
        desk.rows("right/ledger.csv")[0]["trajectory_sha256"],
        "63cfd676924a3896127d60c97333677f3b3c804dd764dba001121f6c234a937f"
    );
    let diff = desk.expect(1, "diff right wrong");
    assert_eq!(
        json!([diff["first"]["step"], diff["first"]["quantity"], diff["motion"]["step"]]),
        json!([1, "force_n", 2])
    );

    desk.ok(&cartpole(
        &desk,
        "quick",
        &balance().replace("5 * omega + x + v", "8 * omega + 2 * x + 4 * v"),
    ));
    let graded = &desk.ok("grade wrong right quick")["episodes"];
    let order =
        [0, 1, 2].map(|at| graded[at]["episode"].as_str().unwrap().split(' ').next().unwrap());
    assert_eq!((order, &graded[2]["fell_at_s"]), (["quick", "right", "wrong"], &json!(5.96)));
}

#[test]
fn a_controller_that_goes_wrong_is_named_with_its_step_and_its_errors() {
    for (fault, phrase) in [
        ("time.sleep(100)", "no answer"),
        ("print(0)", "flush"),
        ("sys.exit(3)", "exit status: 3"),
        ("print('0\\n' * 100000, flush=True)", "floods"),
        ("print('0' * 5000000, end='', flush=True)", "floods"),
        ("print(flush=True)", "blank line"),
        ("print('left', flush=True)", "`left`"),
        ("print('nan', flush=True)", "NaN"),
        ("print(1, 2, flush=True)", "answered 2 numbers, and this body takes 1"),
    ] {
        let desk = Desk::new();
        // It behaves in the first block, and leaves a child of its own running.
        let program = format!("
import os, subprocess, sys, time
again = os.path.exists('child')
open('child', 'w').write(str(subprocess.Popen(['sleep', '100'], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid))
for step, line in enumerate(sys.stdin):
    if again and step == 7:
        print('oh dear', file=sys.stderr, flush=True)
        {fault}
    else:
        print(0, flush=True)
");
        let line = cartpole(&desk, "run", &program)
            + " --blocks 3 --controller-timeout 2s --set steps_per_block=20";
        let error = crate::support::reply(
            2,
            desk.command(&line).env_remove("PYTHONUNBUFFERED").output().unwrap(),
        )["error"]
            .to_string();
        assert!(
            ["block 2", "step 7", phrase, "oh dear"].iter().all(|part| error.contains(part)),
            "{error}"
        );
        assert_eq!(desk.rows("run/ledger.csv").len(), 1);
        let child = format!("/proc/{}/stat", desk.text("child"));
        wait_until(|| std::fs::read_to_string(&child).map_or(true, |stat| stat.contains(") Z")));
    }
}

#[test]
fn a_command_in_a_run_is_never_executed() {
    let desk = Desk::new();
    let program = balance() + "open('ran', 'w')\n";
    desk.ok(&(cartpole(&desk, "run", &program) + " --blocks 2"));
    std::fs::remove_file(desk.path("ran")).unwrap();
    assert_eq!(desk.ok("verify run")["scope"], "plant only");
    ["status run", "diff run run", "report run", "export run --blocks 2", "grade run"]
        .iter()
        .for_each(|line| drop(desk.ok(line)));
    desk.refuses("resume run --blocks 3", &["never executed"]);
    assert!(!desk.path("ran").exists());

    desk.ok("resume run --blocks 3 --controller 'python3 run.py'");
    assert_eq!(desk.ok("verify run --controller 'python3 run.py'")["scope"], "whole loop");
    desk.write("run.py", balance().replace("40", "41"));
    assert_eq!(
        desk.expect(1, "verify run --controller 'python3 run.py'")["findings"][0]["parted"],
        "brain"
    );

    desk.copy("run", "zeroed");
    let mut ledger = desk.bytes("run/ledger.csv");
    ledger[200] = 0;
    desk.write("zeroed/ledger.csv", &ledger);
    desk.expect(1, "resume zeroed --controller 'python3 run.py'");
    assert!(
        desk.bytes("zeroed/ledger.csv") == ledger
            && desk.bytes("zeroed/actions.f64") == desk.bytes("run/actions.f64")
    );

    let mut actions = desk.bytes("run/actions.f64");
    actions[20_000] ^= 1;
    desk.write("run/actions.f64", actions);
    let finding = &desk.expect(1, "verify run")["findings"][0];
    assert_eq!(json!([finding["cause"], finding["block"]]), json!(["damaged_file", 2]));
}

#[test]
fn no_path_in_a_run_reaches_outside_it() {
    let desk = Desk::new();
    desk.write("zeros.py", "import sys\nfor line in sys.stdin: print('0 ' * 8, flush=True)");
    desk.ok("run --controller 'python3 zeros.py' --blocks 1 --out sound");
    desk.write("secret.xml", "<mujoco/>");
    let hash = |bytes: &[u8]| json!(organism_kernel::Fingerprint::of(bytes));
    let refused = |tamper: &dyn Fn(), phrase: &str| {
        desk.copy("sound", "run");
        tamper();
        let output = desk.command("verify run").output().unwrap();
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stdout).contains(phrase),
            "{output:?}"
        );
        std::fs::remove_dir_all(desk.path("run")).unwrap();
    };
    refused(
        &|| {
            reseal(&desk, |manifest| {
                manifest["inputs"]["body/../../../secret.xml"] = hash(b"<mujoco/>")
            })
        },
        "reaches outside",
    );
    let including = || {
        let model = desk
            .text("run/inputs/body/model.xml")
            .replace("<default>", "<include file='secret.xml'/><default>");
        desk.write("run/inputs/body/model.xml", &model);
        reseal(&desk, |manifest| manifest["inputs"]["body/model.xml"] = hash(model.as_bytes()));
    };
    refused(&including, "reaches outside");
    let linking = || {
        std::fs::remove_file(desk.path("run/events.jsonl")).unwrap();
        std::os::unix::fs::symlink(desk.path("secret.xml"), desk.path("run/events.jsonl")).unwrap();
    };
    refused(&linking, "is a link");
    assert_eq!(desk.text("secret.xml"), "<mujoco/>");
}
