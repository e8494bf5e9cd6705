//! Tables as people really have them give one network, or an error that names the cause.

use organism_kernel::Stream;
use serde_json::Value;

use crate::support::{Desk, ROOT, Row, gzip, items, needed_tables, number};

pub const NAMES: [&str; 4] =
    ["connections", "neurons", "classification", "consolidated_cell_types"];
type Table = Vec<Vec<String>>;

fn id(neuron: usize) -> String {
    (720_575_940_600_000_017 + 7919 * neuron as u64).to_string()
}

/// A made-up brain of 60 neurons, in Codex's layout.
pub fn tables() -> [Table; 4] {
    let table = |header: &str, rows: Vec<String>| {
        [header.to_owned()]
            .iter()
            .chain(&rows)
            .map(|row| row.split(',').map(String::from).collect())
            .collect()
    };
    let each = |row: &dyn Fn(usize) -> String| {
        (0..60).map(|neuron| format!("{},{}", id(neuron), row(neuron))).collect()
    };
    let pairs = (0..60).flat_map(|pre| {
        [1, 7, 20].map(|step| format!("{},{},{}", id(pre), id((pre + step) % 60), 5 + pre + step))
    });
    [
        table("pre_root_id,post_root_id,syn_count", pairs.collect()),
        table(
            "root_id,nt_type,gaba_avg,ach_avg",
            each(&|n| {
                ["ACH,0.1,0.9", "GABA,0.9,0.1", ",0.6,0.4", ",0.25,0.75", "GLUT,0,0"][n % 5].into()
            }),
        ),
        table(
            "root_id,super_class,class,sub_class,side",
            each(&|n| {
                format!("central,{},,{}", ["ALLN", "", "CX"][n % 3], ["left", "right"][n % 2])
            }),
        ),
        table(
            "root_id,primary_type,additional_type(s)",
            each(&|n| ["DNa01,", "DNae001,DNa01", "PEN_a(PEN1),MDN"][n % 3].into()),
        ),
    ]
}

pub fn text(table: &Table, separator: &str, ending: &str) -> String {
    table.iter().map(|row| row.join(separator) + ending).collect()
}

fn desk_of(tables: &[Table; 4], save: impl Fn(&str, &Table) -> (String, Vec<u8>)) -> Desk {
    let desk = Desk::new();
    for (name, table) in NAMES.iter().zip(tables) {
        let (name, bytes) = save(name, table);
        desk.write(&format!("tables/{name}"), bytes);
    }
    desk
}

fn plain(name: &str, table: &Table) -> (String, Vec<u8>) {
    (format!("{name}.csv"), text(table, ",", "\n").into())
}

const INFO: &str = "connectome info --connectome tables";

#[test]
fn signs_come_from_transmitters_their_scores_and_the_alln_rule() {
    let desk = desk_of(&tables(), plain);
    desk.ok("connectome export --connectome tables");
    let rows = desk.rows("edges.csv");
    let weight = |pre: usize| {
        rows.iter()
            .find(|row| row["pre_root_id"] == id(pre) && row["post_root_id"] == id(pre + 1))
            .unwrap()["weight_mv"]
            .parse::<f64>()
            .unwrap()
    };
    assert_eq!(
        [5, 1, 2, 8, 4, 0].map(weight),
        [11.0, -7.0, -8.0, 14.0, -10.0, -6.0].map(|synapses| synapses * 0.275)
    );
    desk.refuses(
        "connectome export --connectome edges.csv --neurons 9 --out edges.csv",
        &["source tables"],
    );
    // What was exported is an edge list in its own right.
    assert_eq!(
        desk.ok("connectome info --connectome edges.csv")["synapses"],
        desk.ok(INFO)["synapses"]
    );
}

/// Neurons 1 to 5 are cholinergic, GABAergic, histaminergic, unknown and the target.
fn desk_with_transmitters() -> Desk {
    let desk = Desk::new();
    desk.write("t/neurons.csv", "root_id,nt_type\n1,ACH\n2,GABA\n3,histamine\n4,\n5,ACH\n");
    let rows: String = (1..=5).map(|id| format!("{id},central,,left,t{id}\n")).collect();
    desk.write("t/classification.csv", format!("root_id,super_class,class,side,cell_type\n{rows}"));
    desk
}

/// Writes an edge from each of neurons 1 to 4. `values` has each row's fields, between spaces.
fn write_edges(desk: &Desk, columns: &str, values: &str) {
    let rows: String =
        values.split(' ').zip(1..).map(|(row, pre)| format!("{pre},5,{row}\n")).collect();
    desk.write("t/connections.csv", format!("pre,post,{columns}\n{rows}"));
}

/// The signs of those edges, if each has 10 synapses.
#[track_caller]
fn exported_signs(desk: &Desk, options: &str) -> String {
    desk.ok(&format!("connectome export --connectome t {options}"));
    let sign = |row: &Row| match row["weight_mv"].as_str() {
        "2.75" => '+',
        "-2.75" => '-',
        other => panic!("{other} mV"),
    };
    desk.rows("edges.csv").iter().map(sign).collect()
}

const BY_EDGES: &str = "--set connectome.signs=edges";
const BY_TRANSMITTERS: &str = "--set connectome.signs=transmitters";

#[test]
fn signs_come_from_everything_that_the_tables_say() {
    let desk = desk_with_transmitters();
    for (columns, values, options, signs) in [
        ("weight", "10 10 10 10", "", "+--+"),
        ("weight_mv", "2.75 2.75 2.75 2.75", "", "+--+"),
        ("weight", "10 -10 -10 -10", "", "+---"),
        ("weight,Excitatory", "10,1 10,-1 10,-1 10,-1", "", "+---"),
        ("syn_count,Excitatory", "10, 10, 10,NA 10,", "", "+--+"),
        ("syn_count,weight", "10,3 10,-3 10,-3 10,-3", "", "+---"),
        ("syn_count,nt_type", "10,GABA 10,ACH 10, 10,GLUT", "", "+---"),
        ("syn_count,nt_type", "10,GABA 10,ACH 10, 10,GLUT", BY_EDGES, "-++-"),
        ("weight", "10 10 10 10", BY_EDGES, "++++"),
        ("weight", "-10 10 10 -10", BY_EDGES, "-++-"),
        ("weight", "-10 10 10 -10", BY_TRANSMITTERS, "+---"),
        ("weight", "-10 -10 -10 10", "--set connectome.inhibitory=id=1", "---+"),
    ] {
        write_edges(&desk, columns, values);
        assert_eq!(exported_signs(&desk, options), signs, "{columns}: {values} {options}");
    }
}

#[test]
fn an_edge_list_alone_is_signed_by_its_own_columns_and_the_users_rule() {
    let desk = Desk::new();
    for (columns, values, options, signs) in [
        ("weight", "10 10 10 10", "", "++++"),
        ("weight,Excitatory", "10,1 10,-1 10,1 10,1", "", "+-++"),
        ("weight,nt_type", "10,ach 10,gaba 10,HIST 10,", "", "+--+"),
        ("syn_count,nt_type", "10,ACH 10,GABA 10,GLUT 10,DA", "", "+--+"),
        ("weight", "10 10 10 10", "--set connectome.inhibitory=id=3", "++-+"),
    ] {
        write_edges(&desk, columns, values);
        assert_eq!(exported_signs(&desk, options), signs, "{columns}: {values} {options}");
    }
    let info = "connectome info --connectome t";
    desk.refuses(&format!("{info} --set connectome.inhibitory=class=LN"), &["select by id"]);
    desk.refuses(&format!("{info} {BY_TRANSMITTERS}"), &["name none"]);
    write_edges(&desk, "syn_count", "10 10 10 10");
    desk.refuses(info, &["nothing says which connections inhibit"]);
}

#[test]
fn signs_that_contradict_each_other_are_refused_with_an_example_and_the_cure() {
    let (desk, info) = (desk_with_transmitters(), "connectome info --connectome t");
    let phrases = ["connections.csv", "2 of 4 rows", "1 is ACH, yet it inhibits 5", BY_EDGES];
    for (columns, values) in
        [("weight", "-10 10 -10 10"), ("syn_count,Excitatory", "9,-1 9,1 9,-1 9,1")]
    {
        write_edges(&desk, columns, values);
        desk.refuses(info, &phrases);
    }
    write_edges(&desk, "weight,Excitatory", "10,1 -10,1 -10,-1 10,1");
    for options in ["", BY_EDGES] {
        desk.refuses(
            &format!("{info} {options}"),
            &["1 of 4 rows", "from 2 to 5", BY_TRANSMITTERS],
        );
    }
    assert_eq!(exported_signs(&desk, BY_TRANSMITTERS), "+--+");
}

#[test]
fn an_export_reads_back_beside_its_annotations() {
    let desk = desk_of(&tables(), plain);
    desk.ok("connectome export --connectome tables");
    let hash = desk.ok(INFO)["network_sha256"].clone();
    desk.write("tables/connections.csv", desk.bytes("edges.csv"));
    assert_eq!(desk.ok(INFO)["network_sha256"], hash);
}

#[test]
fn an_accent_may_be_saved_with_its_letter_or_apart() {
    let spellings = ["P\u{e9}rez", "Pe\u{301}rez"];
    let hashes = spellings.map(|saved| {
        let desk = desk_of(&tables(), |name, table| {
            let text = text(table, ",", "\n").replace("DNae001", saved);
            (format!("{name}.csv"), text.replace("MDN", &format!("{saved}2")).into())
        });
        for typed in spellings.iter().flat_map(|typed| [typed.to_string(), format!("{typed}2")]) {
            assert_eq!(
                items(&desk.ok(&format!("{INFO} --select type={typed}"))["selected"]).len(),
                20
            );
        }
        desk.ok(INFO)["network_sha256"].clone()
    });
    assert_eq!(hashes[0], hashes[1]);
}

#[test]
fn any_mix_of_ways_to_save_the_tables_gives_the_same_network() {
    let clean = desk_of(&tables(), plain).ok(INFO)["network_sha256"].clone();
    for seed in 0..60 {
        let desk = desk_of(&tables(), |name, table| {
            let (mut noise, mut table) = (Stream::new(seed, 0, name), table.clone());
            let mut maybe = {
                let mut coin = noise.branch(1);
                move || coin.below(2) == 0
            };
            if name == "connections" && maybe() {
                // One row for each pair and neuropil.
                let split = |row: &Vec<String>| {
                    ["2".into(), (row[2].parse::<u32>().unwrap() - 2).to_string()]
                        .map(|count| vec![row[0].clone(), row[1].clone(), count])
                };
                table = [table[0].clone()]
                    .into_iter()
                    .chain(table[1..].iter().flat_map(split))
                    .collect();
            }
            noise.shuffle(&mut table[1..]);
            table.iter_mut().enumerate().for_each(|(at, row)| {
                row.push(if at == 0 { "note" } else { "\"a, b; c\"" }.into())
            });
            table.iter_mut().for_each(|row| noise.clone().shuffle(row));
            if maybe() {
                table[0].iter_mut().for_each(|name| *name = format!(" {} ", name.to_uppercase()));
            }
            let separator = [",", ";", "\t"][noise.below(3)];
            if separator == ";" {
                table.iter_mut().flatten().for_each(|field| *field = field.replace("0.", "0,"));
            }
            let blank = vec![String::new(); table[0].len()];
            [(9, blank), (20, Vec::new()), (0, Vec::new()), (0, vec!["FlyWire export".into()])]
                .into_iter()
                .filter(|_| maybe())
                .for_each(|(at, row)| table.insert(at, row));
            let text = format!(
                "{}{}",
                if maybe() { "\u{feff}" } else { "" },
                text(&table, separator, ["\n", "\r\n", "\r"][noise.below(3)])
            );
            let name =
                if name == "connections" && maybe() { "connections_princeton" } else { name };
            if maybe() {
                (format!("{name}.csv.gz"), gzip(text.as_bytes()))
            } else {
                (format!("{name}.csv"), text.into())
            }
        });
        assert_eq!(desk.ok(INFO)["network_sha256"], clean, "seed {seed}");
    }
}

#[test]
fn ruined_ids_are_refused_with_that_cause() {
    let ruins: [&dyn Fn(&str) -> String; 4] = [
        &|_| "7.20576E+17".into(),
        &|id| format!("{id}.0"),
        &|id| format!("{}000", &id[..15]),
        &|id| (id.parse::<f64>().unwrap() as u64).to_string(),
    ];
    for (ruin, which) in ruins.iter().flat_map(|ruin| (0..4).map(move |which| (ruin, which))) {
        let mut tables = tables();
        tables[which][1..].iter_mut().for_each(|row| row[0] = ruin(&row[0]));
        let desk = desk_of(&tables, plain);
        desk.refuses(INFO, &[NAMES[which], "spreadsheet"]);
    }
    let desk = desk_of(&tables(), plain);
    for ruin in ruins {
        desk.write("ids.txt", [ruin(&id(1)), ruin(&id(2))].join("\n"));
        desk.refuses(&format!("{INFO} --select id=@ids.txt"), &["ids.txt", "spreadsheet"]);
    }
}

#[test]
fn a_broken_table_is_named_with_its_place_and_cause() {
    let edges = text(&tables()[0], ",", "\n");
    let mixed = format!("{edges}{},{},9\n{},{},9\n", id(1), id(70), id(71), id(2));
    let broken: [(Vec<u8>, &[&str]); 9] = [
        (gzip(edges.as_bytes())[..300].into(), &["cut short"]),
        ("<!DOCTYPE html><html>Sign in</html>".into(), &["web page"]),
        ("".into(), &["empty"]),
        (mixed.into(), &["2 of 182 rows", "different releases"]),
        (edges.replace("syn_count", "n").into(), &["line 1", "no column syn_count"]),
        (edges.replacen(",25\n", ",many\n", 1).into(), &["line 4", "`many`"]),
        (edges.replacen(",25\n", ",many\n", 1).replace('\n', "\r\n").into(), &["line 4", "`many`"]),
        (edges.replacen(",25\n", ",\"1,250\"\n", 1).into(), &["line 4", "thousands"]),
        (format!("{edges}\"{}", "9".repeat(3 << 20)).into(), &["line 182", "1 MiB"]),
    ];
    for (bytes, phrases) in broken {
        let desk = desk_of(&tables(), plain);
        desk.write("tables/connections.csv", bytes);
        desk.refuses(INFO, &[phrases, &["connections.csv"]].concat());
    }
    let desk = desk_of(&tables(), plain);
    std::fs::remove_file(desk.path("tables/neurons.csv")).unwrap();
    desk.refuses(INFO, &["no neurons.csv"]);
}

#[test]
fn selectors_pick_the_right_cells_or_suggest_a_name() {
    let desk = desk_of(&tables(), plain);
    desk.write("list.txt", format!("{}\r\n\r\n{}, {}\n", id(3), id(4), id(5)));
    desk.write("table.csv", format!("name;Root ID\nmine;{}\n", id(3)));
    let count = |selector: &str| {
        items(&desk.ok(&format!("{INFO} --select '{selector}'"))["selected"]).len()
    };
    let selectors = [
        "type=DNa01",
        "type=MDN",
        "type=PEN_a(PEN1)|DNa01, side=left",
        "nt=GABA",
        "id=@list.txt",
        "id=@table.csv",
    ];
    assert_eq!(selectors.map(count), [20, 20, 20, 24, 3, 1]);
    desk.refuses(&format!("{INFO} --select type=dna01"), &["nearest names are DNa01"]);
    desk.refuses(&format!("{INFO} --select class=CX,type=DNa01"), &["matches none"]);
    desk.refuses(&format!("{INFO} --select kind=x"), &["not a key"]);
}

#[test]
fn a_bare_edge_list_can_be_stimulated() {
    let desk = Desk::new();
    desk.write("mine.csv", "pre,post,weight\n1,2,400\n2,3,400\n1,4,-400\n");
    let reply =
        desk.ok("stimulate --connectome mine.csv --activate id=1 --rate 50 --out spikes.csv");
    let mut fired: Vec<&Value> =
        items(&reply["responders"]).iter().map(|cell| &cell["root_id"]).collect();
    fired.sort_by_key(|id| id.as_str());
    assert_eq!(fired, ["2", "3"]);
    desk.write("mine.csv", "pre;post;weight\n1;2;0,5\n2;3;-1.250\n");
    desk.refuses("connectome info --connectome mine.csv", &["line 3", "thousands"]);
}

#[test]
fn a_damaged_cache_entry_is_made_again() {
    let desk = desk_of(&tables(), plain);
    let first = desk.ok(INFO);
    let entry =
        std::fs::read_dir(desk.path("cache/networks")).unwrap().next().unwrap().unwrap().path();
    let mut bytes = std::fs::read(&entry).unwrap();
    let last = bytes.len() - 2;
    bytes[last] ^= 1;
    std::fs::write(entry, bytes).unwrap();
    assert_eq!(desk.ok(INFO), first);
}

#[test]
#[ignore = "needs ORGANISM_TABLES"]
fn the_real_tables_have_their_known_counts_in_both_layouts() {
    let tables = needed_tables();
    let (desk, folder) = (Desk::new(), shlex::split(&tables).unwrap().remove(0));
    let count = |source: &str, selector: &str| {
        items(&desk.ok(&format!("connectome info --connectome {source} --select {selector}"))["selected"]).len()
    };
    let selectors = [
        "class=Kenyon_Cell",
        "super_class=descending",
        "type=LC4,side=left",
        "type=LC4,side=right",
    ];
    assert_eq!(selectors.map(|selector| count(&tables, selector)), [5177, 1305, 54, 50]);
    desk.copy(format!("{ROOT}/examples/cells"), "cells");
    assert_eq!(
        ["sugar", "bitter"].map(|taste| count(&tables, &format!("id=@cells/{taste}.txt"))),
        [20, 20]
    );
    assert_eq!(
        number(
            &desk.ok(&format!("connectome info --connectome {tables} --neurons all"))["neurons"]
        ),
        139_255.0
    );

    if std::path::Path::new(&folder).join("edition-2024").exists() {
        std::fs::create_dir(desk.path("old")).unwrap();
        ["connections", "neurons", "edition-2024/classification"]
            .iter()
            .for_each(|name| desk.copy(format!("{folder}/{name}.csv.gz"), "old"));
        assert_eq!([selectors[0], selectors[2]].map(|selector| count("old", selector)), [5177, 54]);
    }
}
