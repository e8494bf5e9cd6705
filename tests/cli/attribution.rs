//! An audit tells what is the wiring's doing, and what is ours.

use serde_json::Value;

use crate::support::{Desk, SMALL, items, needed_tables, number};

fn row<'a>(audit: &'a Value, organ: &str) -> &'a Value {
    items(&audit["effects"])
        .iter()
        .find(|row| row["organ"] == organ)
        .unwrap_or_else(|| panic!("no {organ}"))
}

#[test]
fn turning_is_put_down_to_the_ports_and_a_direct_wire_does_it_too() {
    let desk = Desk::new();
    desk.ok("run --neurons 2400 --blocks 1 --out r");
    let audit = desk.ok("audit r --situation turn --checkpoint 0");
    let (whole, rest) = (row(&audit, "integrator"), row(&audit, "integrator except ports"));
    assert_eq!((&whole["outcome"], &rest["outcome"]), (&"effect".into(), &"identical".into()));
    assert_eq!(number(&whole["cells"]) - number(&whole["port_cells"]), number(&rest["cells"]));
    assert_eq!(
        ["vision", "reinforcement", "motor"].map(|organ| &row(&audit, organ)["also_cut"]),
        ["senses", "reward signal", "motors"]
    );
    assert_eq!(number(&row(&audit, "direct wire")["cut_success"]), 1.0);
    let said = audit["findings"][0]["sentences"].to_string();
    for phrase in [
        "port cells, which we chose",
        "change no bit",
        "an engineered part, the motors",
        "no evidence for the wiring",
    ] {
        assert!(said.contains(phrase), "{phrase} not in {said}");
    }
    desk.ok("report r");
    let page = desk.text("r/report.html");
    assert!(
        page.contains("which we chose")
            && page.contains("0.275 mV for each synapse")
            && page.contains("generated surrogate")
    );
}

#[test]
fn a_relay_is_put_down_to_the_wiring_and_an_unheard_activation_is_said_to_be_so() {
    let desk = planted();
    let audit = desk.ok("audit r --organ type=relay --measure rate:type=target");
    assert!(
        audit["findings"].to_string().contains("It lies in the wiring between the ports"),
        "{audit}"
    );

    desk.ok(&format!("run {SMALL} --blocks 1 --out walking"));
    let heard = |cells: &str| {
        !desk.ok(&format!("audit walking --situation stand --checkpoint 0 --seeds 2 --organ {cells} --activate 200"))["findings"].to_string().contains("No read-out hears")
    };
    assert!(heard("type=DNp01") && !heard("class=DAN"));
}

#[test]
fn a_lone_collapse_is_an_effect_a_null_result_has_a_bound_and_animals_are_units() {
    let desk = Desk::new();
    desk.ok("run --neurons 2400 --blocks 1 --out r --set 'situations.forward.reward={forward=0}' --set steps_per_block=200");
    // With no reward to differ, only success can tell.
    let audit = desk.ok("audit r --screen --situation forward --checkpoint 0");
    let walk = row(&audit, "type=PVLP137");
    assert_eq!(
        (number(&walk["effect"]), number(&walk["cut_success"]), &walk["outcome"]),
        (0.0, 0.0, &"effect".into())
    );
    assert!(walk["ruled_out"].is_null());

    let cohort = desk.ok("audit r --name cohort --organ type=DNp09 --situation forward --animals 4 --seeds 2 --measure speed_m_s");
    let speeds = desk.numbers("r/audits/cohort/cells.csv", "speed_m_s");
    let differences: Vec<f64> = (0..4)
        .map(|animal| {
            (0..2)
                .map(|seed| speeds[8 + 2 * animal + seed] - speeds[2 * animal + seed])
                .sum::<f64>()
                / 2.0
        })
        .collect();
    let (own, mean) = (row(&cohort, "type=DNp09"), differences.iter().sum::<f64>() / 4.0);
    let error = (differences.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 12.0).sqrt();
    assert!(
        (number(&own["ruled_out"]) - mean.abs() - 3.182446 * error).abs() < 1e-9
            && number(&own["p"]) >= 2.0 / 16.0,
        "{own}"
    );
    desk.ok("verify r --audit cohort");
}

#[test]
fn the_rule_for_readouts_works_on_the_real_wiring_and_is_given_to_a_rewired_one() {
    let desk = Desk::new();
    desk.ok("run --neurons 2400 --blocks 1 --out r");
    let audit = desk
        .ok("audit r --controls --organ type=PVLP137 --situation forward --checkpoint 0 --seeds 3");
    assert_eq!(number(&row(&audit, "read-outs chosen again")["cut_success"]), 1.0);
    assert!(
        row(&audit, "rewired, read-outs chosen again")["cut"]
            != row(&audit, "rewired by super-class")["cut"]
    );
    assert_eq!(
        row(&audit, "rewired, read-outs chosen again")["intact"],
        row(&audit, "read-outs chosen again")["cut"]
    );
    let random = row(&audit, "random like type=PVLP137");
    assert_eq!(
        (&random["cells"], number(&random["identical"])),
        (&row(&audit, "type=PVLP137")["cells"], 0.0)
    );
}

/// A source drives a target through `relay` and then `second`. `busy` fires more and reaches the
/// target more strongly, but has a drive of its own; `echo` follows the source, and leads nowhere.
fn planted() -> Desk {
    let desk = Desk::new();
    let types = ["source", "relay", "second", "target", "other", "busy", "echo", "brake"];
    let links = [
        (0, 1, 40),
        (1, 2, 60),
        (2, 3, 50),
        (4, 5, 90),
        (5, 3, 12),
        (0, 6, 200),
        (0, 7, 45),
        (7, 3, -20),
    ];
    let cells = |kind: usize| 10 * kind + 1..10 * kind + 5;
    let edges = links.iter().flat_map(|&(from, to, count)| {
        cells(from)
            .flat_map(move |pre| cells(to).map(move |post| format!("{pre},{post},{count}\n")))
    });
    desk.write(
        "net/connections.csv",
        format!("pre_root_id,post_root_id,weight\n{}", edges.collect::<String>()),
    );
    for (name, columns) in [
        ("neurons", "nt_type"),
        ("classification", "super_class,class,side"),
        ("consolidated_cell_types", "primary_type"),
    ] {
        let labels = |kind: usize| match name {
            "neurons" if types[kind] == "brake" => "GABA",
            "neurons" => "ACH",
            "classification" => "central,,left",
            _ => types[kind],
        };
        let rows = (0..types.len())
            .flat_map(|kind| cells(kind).map(move |cell| format!("{cell},{}\n", labels(kind))));
        desk.write(
            &format!("net/{name}.csv"),
            format!("root_id,{columns}\n{}", rows.collect::<String>()),
        );
    }
    desk.write(
        "e.toml",
        "defaults = 'none'\nbody.model = 'none'\nsteps_per_block = 100\nconnectome = { source = 'net', neurons = 'all' }\n\
         activations = [{ cells = 'type=source', rate_hz = 100 }, { cells = 'type=other', rate_hz = 300 }]",
    );
    desk.ok("run e.toml --out r");
    desk
}

#[test]
fn pathways_finds_a_planted_one_and_not_the_busy_decoys() {
    let desk = planted();
    let found = desk.ok("pathways r --from type=source --to type=target --situation rest");
    let types = items(&found["types"]);
    let mut names: Vec<&str> = types.iter().map(|own| own["type"].as_str().unwrap()).collect();
    names[..2].sort();
    assert_eq!(names, ["relay", "second", "brake"], "{found}");
    let effect = |at: usize| {
        (
            number(&types[at]["cut"]["effect"]).signum(),
            number(&types[at]["share"]).signum(),
            types[at]["cut"]["outcome"] == "effect",
        )
    };
    assert_eq!([0, 1, 2].map(effect), [(-1.0, 1.0, true), (-1.0, 1.0, true), (1.0, -1.0, true)]);
    assert_eq!(
        (items(&found["sufficient"]["types"]).len(), &found["sufficient"]["suffices"]),
        (2, &true.into()),
        "{found}"
    );
    assert!(desk.text("r/audits/pathways/circuit.svg").contains("brake"));
    desk.ok("verify r --audit pathways");
    // The target's own drive is not put down to the sources.
    desk.ok("run e.toml --set activations.1.cells=type=target --out driven");
    let driven = desk.ok("pathways driven --from type=source --to type=target --situation rest");
    assert_eq!(items(&driven["sufficient"]["types"]).len(), 2, "{driven}");
    desk.ok("report r");

    let backwards = desk.ok("pathways r --from type=target --to type=source --situation rest");
    assert!(items(&backwards["types"]).is_empty() && backwards["sufficient"].is_null());
    desk.refuses("pathways r --from type=source --to type=source --situation rest", &["in common"]);
}

#[test]
#[ignore = "needs ORGANISM_TABLES"]
fn aotu025_carries_lc10a_to_dna02() {
    let desk = Desk::new();
    desk.ok(&format!("run --connectome {} --blocks 1 --out r", needed_tables()));
    let found = desk.ok("pathways r --from type=LC10a --to type=DNa02 --situation seek");
    let relay = items(&found["types"])[..2].iter().find(|own| own["type"] == "AOTU025").unwrap();
    assert!(
        relay["cut"]["outcome"] == "effect" && number(&relay["cut"]["effect"]) < 0.0,
        "{relay}"
    );
}
