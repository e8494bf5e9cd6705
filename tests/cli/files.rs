//! Nothing of the user's is lost, and a page shows what is true.

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Desk, SMALL, number, reply, wait_until};

fn names(desk: &Desk, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(desk.path(folder)).into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn audits_that_start_together_keep_their_own_results() {
    for _ in 0..4 {
        let desk = Desk::new();
        desk.ok(&format!("run {SMALL} --blocks 1 --out r"));
        let organs = ["motor", "vision", "integrator"];
        let started = organs.map(|organ| {
            desk.command(&format!("audit r --organ {organ} --situation seek --seeds 2"))
                .spawn()
                .unwrap()
        });
        for (organ, child) in organs.into_iter().zip(started) {
            let name =
                reply(0, child.wait_with_output().unwrap())["name"].as_str().unwrap().to_owned();
            assert_eq!(desk.rows(&format!("r/audits/{name}/effects.csv"))[0]["organ"], organ);
            desk.ok(&format!("verify r --audit {name}"));
        }
    }
}

#[test]
fn no_command_replaces_a_file_that_organism_did_not_write() {
    let desk = Desk::new();
    desk.ok(&format!("run {SMALL} --blocks 1 --out r"));
    let stimulate = "stimulate --neurons 2400 --activate type=LC4 --rate 10 --voltage type=DNp01 --out out/s.csv";
    for (command, file) in [
        ("report r --out out/", "out/figures/learning.png"),
        ("report r --out out/page.html", "out/page.html"),
        ("export r --blocks 1 --out out", "out/spikes.csv"),
        ("export r --blocks 1 --format gif --width 100 --out out", "out/block-1.gif"),
        ("export r --blocks 1 --format tape --out out", "out/controller.tape"),
        ("connectome export --neurons 2400 --out out/e.csv", "out/e.csv"),
        (stimulate, "out/s-rates.csv"),
    ] {
        desk.ok(command);
        desk.ok(command);
        let edited = [&desk.bytes(file)[..], b"my notes"].concat();
        desk.write(file, &edited);
        desk.refuses(command, &[file, "not overwritten"]);
        assert_eq!(desk.bytes(file), edited);
    }
    desk.write("r/audits/mine/effects.csv", "mine");
    desk.refuses("audit r --name mine", &["not empty"]);
    desk.refuses(&format!("sweep {SMALL} --out out"), &["not empty"]);
}

#[test]
fn a_reports_own_stale_figures_go_and_others_stay() {
    let desk = Desk::new();
    desk.ok(&format!("run {SMALL} --blocks 1 --out r"));
    desk.ok("audit r --name a --organ motor --situation stand --seeds 1");
    desk.write("r/figures/mine.png", "mine");
    desk.ok("report r");
    assert!(desk.path("r/figures/audit-a-effects.png").exists());
    std::fs::remove_dir_all(desk.path("r/audits")).unwrap();
    desk.ok("report r");
    let names = names(&desk, "r/figures");
    assert!(
        names.contains(&"mine.png".into()) && !names.iter().any(|name| name.starts_with("audit")),
        "{names:?}"
    );
}

#[test]
fn finished_blocks_of_a_random_process_stand_on_their_stored_actions() {
    let desk = Desk::new();
    let random = "--controller 'while read line; do echo 0.$$; done'";
    desk.ok(&format!("run --body cartpole --set steps_per_block=20 --blocks 3 --out r {random}"));
    // As a kill leaves it: rows, and no checkpoint yet.
    std::fs::remove_dir_all(desk.path("r/checkpoints")).unwrap();
    std::fs::remove_file(desk.path("r/events.jsonl")).unwrap();
    let before = desk.text("r/ledger.csv");
    assert_eq!(number(&desk.ok(&format!("resume r --blocks 5 {random}"))["blocks"]), 5.0);
    assert!(desk.text("r/ledger.csv").starts_with(&before));
    desk.ok("verify r");
}

#[test]
fn a_controller_has_its_timeout_to_exit_and_a_failure_is_told() {
    let desk = Desk::new();
    let run = |ending: &str| {
        format!(
            "run --body cartpole --set steps_per_block=5 --controller 'while read line; do echo 0; done; {ending}'"
        )
    };
    desk.ok(&run("exec >&- 2>&-; sleep 2.5; echo saved > log"));
    assert_eq!(desk.text("log"), "saved\n");
    desk.refuses(
        &run("echo disk full >&2; exit 3"),
        &["failed after its last answer", "3", "disk full"],
    );
    desk.refuses(&(run("sleep 60") + " --controller-timeout 1s"), &["had not exited"]);
}

#[test]
fn ctrl_c_leaves_no_partial_file() {
    let desk = Desk::new();
    desk.ok("run --neurons 2400 --set steps_per_block=20000 --set 'cycle=[\"seek\"]' --blocks 1 --out r");
    for line in [
        "stimulate --neurons 2400 --activate type=LC4 --rate 100 --seconds 3600 --out out/s.csv",
        "export r --blocks 1 --format csv.gz --out out",
    ] {
        let mut child = desk.command(line).spawn().unwrap();
        wait_until(|| !names(&desk, "out").is_empty());
        kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        assert!(!child.wait().unwrap().success());
        assert_eq!(names(&desk, "out"), [""; 0]);
    }
}

#[test]
fn a_figure_keeps_like_labels_apart_and_says_what_was_done() {
    let desk = Desk::new();
    desk.ok(&format!("run {SMALL} --blocks 1 --out deep/r"));
    let long = "type=DNa01|DNa02|DNa03|DNg13|DNg111|DNbe007,super_class=descending,side=";
    desk.ok(&format!("audit deep/r --name a --organ '{long}left' --organ '{long}right' --activate 80 --situation stand --seeds 1 --checkpoint 0"));
    desk.ok("report deep/r");
    let figure = desk.text("deep/r/figures/audit-a-effects.svg");
    let words = Vec::from_iter(figure.lines().filter(|line| !line.starts_with('<'))).join(" ");
    for phrase in ["side=left", "side=right", "excited", "1 seed "] {
        assert!(words.contains(phrase), "{phrase}");
    }
    assert!(!figure.contains(" cut") && !figure.contains("brackets"));
    let page = desk.text("deep/r/report.html").replace("&#x2f;", "/");
    assert!(
        page.contains("organism verify deep/r --expect")
            && !page.contains("1 seeds")
            && !page.contains("−0.000<")
    );
}

#[test]
fn the_largest_effect_is_drawn_however_many_rows_come_before_it() {
    let desk = Desk::new();
    desk.ok(&format!("run {SMALL} --blocks 1 --out r"));
    let idle = desk.ok("connectome info --neurons 2400 --select class=Kenyon_Cell");
    let organs: String = (0..45)
        .map(|at| format!("--organ id={} ", idle["selected"][at]["root_id"].as_str().unwrap()))
        .collect();
    desk.ok(&format!(
        "audit r --name a {organs} --organ type=PVLP137 --situation seek --seeds 1 --checkpoint 0"
    ));
    desk.ok("report r");
    let figure = desk.text("r/figures/audit-a-effects.svg");
    assert!(figure.contains("type=PVLP137") && figure.contains("46"));
}

#[test]
fn a_controllers_path_stays_out_of_the_page_and_its_figures() {
    let desk = Desk::new();
    desk.write("secret place/echo.sh", "while read line; do echo 0; done");
    let script = desk.path("secret place/echo.sh");
    desk.ok(&format!(
        "run --body cartpole --set steps_per_block=5 --out r --controller \"sh '{}'\"",
        script.display()
    ));
    desk.ok("report r");
    for file in ["r/report.html", "r/figures/situations.svg"] {
        assert!(
            desk.text(file).contains("echo.sh")
                && !desk.text(file).contains("place&#x2f;")
                && !desk.text(file).contains("secret"),
            "{file}"
        );
    }
}
