//! An intervention does what it says, to what it names, in just the ticks that it names.

use std::collections::BTreeSet;

use crate::support::{Desk, SMALL, items, needed_tables, number};

/// Cell 1 drives 2 and 3, and 2 drives 4.
const CHAIN: &str = "pre_root_id,post_root_id,weight_mv\n1,2,60\n1,3,60\n2,4,60\n";

fn chain() -> Desk {
    let desk = Desk::new();
    desk.write("chain.csv", CHAIN);
    desk
}

/// The ticks at which a cell fires, by trial.
fn ticks(desk: &Desk, file: &str, id: &str) -> Vec<u32> {
    let rows = desk.rows(file).into_iter().filter(|row| row["root_id"] == id);
    rows.map(|row| (10.0 * row["t_ms"].parse::<f64>().unwrap()).round() as u32).collect()
}

fn stimulate(desk: &Desk, options: &str) -> [Vec<u32>; 4] {
    desk.ok(&format!("stimulate --connectome chain.csv --seconds 2 --out s.csv {options}"));
    ["1", "2", "3", "4"].map(|id| ticks(desk, "s.csv", id))
}

#[test]
fn excitation_adds_to_a_cells_own_spikes_and_a_clamp_replaces_them() {
    let desk = chain();
    let plain = stimulate(&desk, "--activate id=1 --rate 100");
    assert!(plain[1].len() > 50);
    assert_eq!(stimulate(&desk, "--activate id=1 --rate 100 --activate id=2 --rate 0"), plain);

    let excited = stimulate(&desk, "--activate id=1 --rate 100 --activate id=2 --rate 20");
    assert!(plain[1].iter().all(|tick| excited[1].contains(tick)));
    assert!((20..60).contains(&(excited[1].len() - plain[1].len())));
    let clamped =
        stimulate(&desk, "--mode clamp --activate id=1 --rate 100 --activate id=2 --rate 0");
    assert_eq!((clamped[1].len(), clamped[3].len(), &clamped[2]), (0, 0, &plain[2]));
}

#[test]
fn two_activations_of_one_cell_are_independent_and_it_fires_once_a_tick() {
    let [spikes, ..] =
        stimulate(&chain(), "--activate id=1 --rate 2000 --activate id=1 --rate 2000");
    assert_eq!(spikes.iter().collect::<BTreeSet<_>>().len(), spikes.len());
    // Each tick has a spike with probability 1 - 0.8^2.
    assert!((6900..7500).contains(&spikes.len()), "{}", spikes.len());
}

#[test]
fn pulses_begin_and_end_on_their_ticks() {
    let desk = chain();
    let on = "--activate id=1 --rate 2000 --from 0.1237 --for 0.1 --pulse-hz 30 --pulse-ms 1.5 --trials 60";
    let fired: BTreeSet<u32> = stimulate(&desk, on)[0].iter().copied().collect();
    assert_eq!(fired, [1237, 1570, 1904].into_iter().flat_map(|onset| onset..onset + 15).collect());
}

#[test]
fn a_cut_connection_is_as_if_the_table_lacked_it_and_a_scaled_one_as_if_it_were_weaker() {
    let desk = chain();
    for (scale, weight) in [(0.0, 0), (0.5, 30), (2.0, 120)] {
        desk.write("chain.csv", CHAIN);
        let cut = stimulate(
            &desk,
            &format!("--activate id=1 --rate 150 --silence 'id=1 -> id=2' --scale {scale}"),
        );
        desk.write("chain.csv", CHAIN.replace("1,2,60", &format!("1,2,{weight}")));
        assert_eq!(cut, stimulate(&desk, "--activate id=1 --rate 150"), "{scale}");
        assert_eq!(cut[1].is_empty(), weight == 0);
    }
    let line = "stimulate --connectome chain.csv --out s.csv --activate id=1 --rate 5 --silence 'id=3 -> id=2'";
    desk.refuses(line, &["no connection from id=3 to id=2"]);
}

#[test]
fn stimulate_applies_the_files_interventions_and_writes_rates_and_potentials() {
    let desk = chain();
    desk.write(
        "e.toml",
        "defaults = 'none'\nbody.model = 'none'\nconnectome = { source = 'chain.csv', neurons = 'all' }\n\
         activations = [{ cells = 'id=1', rate_hz = 200 }]\nlesions = [{ cells = 'id=2', from_s = 0.5 }]",
    );
    desk.ok("stimulate --experiment e.toml --arithmetic f64 --voltage id=3 --out s.csv");
    let [first, third, last] = ["1", "3", "4"].map(|id| ticks(&desk, "s.csv", id));
    assert!(
        !last.is_empty()
            && last.iter().all(|&tick| tick < 5200)
            && third.iter().any(|&tick| tick > 9000)
    );
    assert_eq!(desk.numbers("s-rates.csv", "rate_hz"), [desk.rows("s.csv").len() as f64 / 4.0]);

    // Just after the first input, the potential is the model's own solution.
    let potentials = desk.numbers("s-voltage.csv", "v_mv");
    let arrival = first[0] as usize + 18;
    let exact = -52.0 + 60.0 * 5.0 / 15.0 * ((-0.1f64 / 20.0).exp() - (-0.1f64 / 5.0).exp());
    assert_eq!((potentials.len(), potentials[arrival]), (10_000, -52.0));
    assert!((potentials[arrival + 1] - exact).abs() < 1e-5, "{}", potentials[arrival + 1]);
    let above: Vec<u32> = (0..10_000).filter(|&tick| potentials[tick as usize] > -45.0).collect();
    assert_eq!(above, third);
    desk.ok("stimulate --experiment e.toml --arithmetic f64 --out unwatched.csv");
    assert_eq!(desk.bytes("unwatched.csv"), desk.bytes("s.csv"));
}

#[test]
fn until_an_intervention_begins_every_bit_is_as_without_it() {
    let desk = Desk::new();
    let spikes = |name: &str, arithmetic: &str, setting: &str| {
        desk.ok(&format!("run {SMALL} --arithmetic {arithmetic} --set cycle=[\\'seek\\'] --blocks 1 --out {name} --set \"{setting}\""));
        desk.ok(&format!("export {name} --blocks 1 --out {name}/x"));
        let rows = desk.rows(&format!("{name}/x/spikes.csv"));
        let (before, after): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| row["t_ms"].parse::<f64>().unwrap() < 413.7);
        let traces = desk.rows(&format!("{name}/x/traces.csv"));
        ((before, traces[..20].to_vec()), after)
    };
    for arithmetic in ["f32", "fixed"] {
        let plain = spikes(arithmetic, arithmetic, "seed=1");
        let rows = [
            "activations=[{cells='type=DNa02', rate_hz=300, from_s=0.4137}]",
            "activations=[{cells='type=PVLP137', rate_hz=0, mode='clamp', from_s=0.4137, for_s=0.2}]",
            "lesions=[{cells='port=input', from_s=0.4137, pulse_hz=50, pulse_ms=3.3}]",
            "lesions=[{from='port=input', to='port!=input', scale=0.5, from_s=0.4137}]",
            "lesions=[{senses='walk_cue', from_s=0.4137}]",
        ];
        for (at, row) in rows.into_iter().enumerate() {
            let name = format!("{arithmetic}{at}");
            let altered = spikes(&name, arithmetic, row);
            assert!(altered.0 == plain.0 && altered.1 != plain.1, "{row}");
            desk.ok(&format!("verify {name}"));
        }
    }
}

#[test]
fn what_cannot_be_done_is_refused_before_anything_runs() {
    let desk = Desk::new();
    for (setting, phrase) in [
        ("lesions=[{cells='type=DNa02', from_s=0.8}]", "a block ends at 0.8 s"),
        ("lesions=[{cells='type=DNa02', from_s=0.5, for_s=0.5}]", "lasts until 1 s"),
        ("lesions=[{cells='type=DNa02', from_s=0.00005}]", "whole ticks"),
        ("lesions=[{cells='type=DNa02', pulse_hz=10}]", "both pulse_hz and pulse_ms"),
        ("lesions=[{cells='type=DNa02', pulse_hz=10, pulse_ms=101}]", "at most 100"),
        ("lesions=[{from='type=DNa02'}]", "both `from` and `to`"),
        ("lesions=[{organ='motor', pulse_hz=50, pulse_ms=1}]", "whole steps"),
        ("lesions=[{organ='motor', scale=0.5}]", "not scaled"),
        ("lesions=[{cells='type=DNa02,side=left', fraction=0.25}]", "none of its cells"),
        ("lesions=[{cells='port=inner'}]", "input, readout or none"),
        ("wiring.inputs.loom.cells='port=none'", "cannot choose"),
    ] {
        desk.refuses(&format!("run {SMALL} --out r --set \"{setting}\""), &[phrase]);
    }
    for (setting, phrase) in [
        ("situations.stand.reward.constant=50", "can predict 32.0"),
        ("plasticity.rate=0.000001", "plasticity.rate"),
        ("model.synapse_mv=50", "synapses"),
        ("lesions=[{cells='type=DNa02', scale=0.000001}]", "its scale"),
    ] {
        desk.refuses(&format!("run {SMALL} --arithmetic fixed --out r --set wiring.dead_pathways=allow --set \"{setting}\""), &[phrase]);
    }
    assert!(!desk.path("r").exists());
    desk.ok(&format!("run {SMALL} --blocks 1 --out r"));
    desk.refuses("audit r --organ type=DNa02,side=left --fraction 0.25", &["none of its cells"]);
    desk.refuses("audit r --window 0.5-2", &["does not lie within a block"]);
    desk.refuses("audit r --measure speed", &["no measure `speed`"]);
    desk.refuses("audit r --measure rate:type=nothing", &["no neuron has"]);
    assert!(!desk.path("r/audits").exists());
}

#[test]
fn selectors_exclude_know_the_ports_and_find_id_files_in_the_working_folder() {
    let desk = Desk::new();
    let ids = |selector: &str| -> BTreeSet<String> {
        let found = desk.ok(&format!("connectome info --neurons 2400 --select '{selector}'"));
        items(&found["selected"])
            .iter()
            .map(|cell| cell["root_id"].as_str().unwrap().into())
            .collect()
    };
    assert_eq!(ids("type=DNa02,side!=left"), ids("type=DNa02,side=right"));
    assert_eq!(ids("class=CX,port=input"), ids("type=PFL2"));
    assert_eq!(ids("class=CX,port=none"), &ids("class=CX") - &ids("type=PFL2"));

    let [here, there] = ["left", "right"]
        .map(|side| Vec::from_iter(ids(&format!("type=DNa02,side={side}"))).join("\n"));
    desk.write("ids.txt", &here);
    desk.write("elsewhere/ids.txt", there);
    desk.write("elsewhere/e.toml", "");
    desk.ok(&format!("run elsewhere/e.toml {SMALL} --blocks 1 --out r --set \"lesions=[{{cells='id=@ids.txt'}}]\""));
    assert!(desk.text("r/manifest.json").contains(&format!("\"id={}\"", here.replace('\n', "|"))));
}

#[test]
fn an_audit_scores_a_pulse_in_its_window_and_counts_what_it_touched() {
    let desk = Desk::new();
    desk.ok("run --neurons 2400 --blocks 1 --out r --set wiring.inputs.heading.gain=0");
    let common = "--situation stand --checkpoint 0 --seeds 6 --organ type=DNa02,side=left --measure turn_deg_s --measure rate:type=DNa02,side=left";
    let effects = |name: &str, more: &str| {
        desk.ok(&format!("audit r --name {name} {common} {more}"));
        let rows = desk
            .rows(&format!("r/audits/{name}/effects.csv"))
            .into_iter()
            .filter(|row| row["control"] == "0");
        rows.map(|row| row["effect"].parse().unwrap()).collect::<Vec<f64>>()
    };
    let during = effects("during", "--activate 400 --from 2 --for 1 --window 2-3");
    assert!(during[0] > 10.0 && (370.0..430.0).contains(&during[1]), "{during:?}");
    assert_eq!(effects("before", "--activate 400 --from 2 --for 1 --window 0-2"), [0.0; 2]);
    effects("nothing", "--activate 0");
    assert_eq!(desk.rows("r/audits/nothing/effects.csv")[0]["outcome"], "identical");
    let row = &desk.rows("r/audits/during/effects.csv")[0];
    assert_eq!([&row["measure"], &row["cells"], &row["port_cells"]], ["turn_deg_s", "1", "1"]);
    desk.ok("verify r --audit during");

    let link = desk.ok("audit r --name link --situation forward --checkpoint 0 --seeds 6 --measure success --organ 'type=PVLP137 -> port=readout|none'");
    assert_eq!(
        (number(&link["effects"][0]["effect"]), &link["effects"][0]["outcome"]),
        (-1.0, &"effect".into())
    );
}

#[test]
fn activity_that_never_ends_and_a_network_with_no_inhibition_are_told_of() {
    let desk = Desk::new();
    desk.write(
        "ring.csv",
        "pre_root_id,post_root_id,weight_mv\n1,2,300\n2,3,300\n3,4,300\n4,2,300\n",
    );
    let told = |reply: serde_json::Value| {
        let caveats = reply["caveats"].to_string();
        assert!(
            caveats.contains("Nothing inhibits")
                && caveats.contains("outlasts its stimulus: 3 neurons"),
            "{caveats}"
        );
    };
    told(desk.ok("stimulate --connectome ring.csv --activate id=1 --rate 20 --out s.csv"));
    let run = "--connectome ring.csv --neurons all --body none --set defaults=none --set \"activations=[{cells='id=1', rate_hz=20}]\"";
    told(desk.ok(&format!("run {run} --out r")));
    told(desk.ok("status r"));
    told(desk.ok(&format!("sweep {run} --out s")));
    desk.ok("report r");
    assert!(desk.text("r/report.html").contains("outlasts its stimulus"));

    let dead = desk.ok(&format!("run {SMALL} --blocks 2 --out dead --set wiring.inputs.loom.readout=feed --set wiring.dead_pathways=allow"));
    assert!(
        items(&dead["caveats"]).len() == 1 && dead["caveats"].to_string().contains("loom"),
        "{dead}"
    );
}

#[test]
#[ignore = "needs ORGANISM_TABLES"]
fn without_its_rule_of_inhibition_the_real_brain_is_said_to_fire_without_end() {
    let run =
        format!("run --connectome {} --blocks 4 --set wiring.dead_pathways=allow", needed_tables());
    assert_eq!(Desk::new().ok(&run)["caveats"], serde_json::json!([]));
    let caveats =
        Desk::new().ok(&format!("{run} --set connectome.inhibitory=[]"))["caveats"].to_string();
    assert!(
        caveats.contains("outlasts its stimulus") && caveats.contains("Kenyon_Cell"),
        "{caveats}"
    );
}
