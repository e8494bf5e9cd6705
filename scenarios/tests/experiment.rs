//! The experiment file means what it says, and a mistake in it is named.

use organism_scenarios::{DEFAULT_EXPERIMENT, Experiment};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn load(text: impl AsRef<[u8]>, settings: &[&str]) -> Result<Experiment, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.toml");
    std::fs::write(&path, text).unwrap();
    let settings: Vec<String> = settings.iter().map(|setting| setting.to_string()).collect();
    Experiment::load(Some(&path), &settings).map_err(|error| error.to_string())
}

#[test]
fn the_file_that_init_writes_is_the_defaults_however_it_is_saved() {
    let defaults = Experiment::load(None, &[]).unwrap();
    let windows = format!("\u{feff}{}", DEFAULT_EXPERIMENT.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [DEFAULT_EXPERIMENT.as_bytes(), windows.as_bytes(), &utf16, b""] {
        assert_eq!(load(bytes, &[]).unwrap(), defaults);
    }
    assert_eq!((defaults.cycle.len(), defaults.scheduled_situations().len()), (15, 9));
}

#[test]
fn a_table_merges_a_list_replaces_and_a_setting_comes_last() {
    let text = "cycle = ['seek']\n[model]\nsynapse_mv = 0.3\ndelay_ms = 1";
    let experiment = load(
        text,
        &["model.delay_ms=2", "situations.seek.sources.0.visible=false", "arithmetic=fixed"],
    )
    .unwrap();
    let model = &experiment.model;
    assert_eq!((model.synapse_mv, model.delay_ms, model.membrane_ms), (0.3, 2.0, 20.0));
    assert_eq!(experiment.cycle, ["seek"]);
    let source = &experiment.situations["seek"].sources[0];
    assert!(!source.visible && source.odour.is_some());
}

#[test]
fn each_mistake_is_named_with_its_place() {
    for (text, setting, expected) in [
        (
            "seed = 2\n\n[model]\nmembrane = 3",
            "seed=1",
            "mine.toml: line 4 (`membrane = 3`): unknown field `membrane`",
        ),
        ("seed = 'one'", "seed=1", "line 1"),
        ("cycle = [\n", "seed=1", "mine.toml: line 1"),
        ("[situations.a]\nsources = [{ visible = true }]", "seed=1", "line 2"),
        ("cycle = ['seeek']", "seed=1", "did you mean `seek`?"),
        ("cycle = []", "seed=1", "cycle is empty"),
        ("", "gait.swing_rad=nan", "swing_rad is NaN"),
        ("", "gait.swing=1", "--set gait.swing=1: unknown field `swing`"),
        ("", "situations.seek.sources.3.visible=true", "a list of 1"),
        ("", "situations.turn.turn_deg=[9, 1]", "lower bound first"),
        ("", "lesions=[{organ='vison'}]", "did you mean `vision`?"),
        ("[situations.'=1+1']", "seed=1", "not start with ="),
        ("", "situations.sek.walk=1", "did you mean `seek`?"),
        ("", "cycle=[seek]", "need quotes"),
        ("", "situations.seek.success.min_past_obstacles_m=1", "needs an obstacle"),
        (
            "seed = 2\nsede = 3",
            "seed=1",
            "line 2 (`sede = 3`): unknown field `sede`; did you mean `seed`?",
        ),
        (
            "[situations.a]\nwalk = 1\nwlak = 1",
            "seed=1",
            "line 3 (`wlak = 1`): unknown field `wlak`",
        ),
        ("", "cartpole.thetta=1", "did you mean `theta`?"),
        ("", "situations.seek.cartpole.cart_mass=[0, 1]", "cartpole.cart_mass is 0"),
        ("", "wiring.readouts.walk.gain=0", "remove the input likewise"),
        ("", "wiring.inputs.walk.range=[1, 1]", "width of its range"),
        ("defaults = 'none'\ncycle = ['seek']", "seed=1", "no situation `seek`"),
        ("body.model = 'cartpole'\ncycle = ['seek']", "seed=1", "for a walking body"),
        ("", "seed", "expected KEY=VALUE"),
    ] {
        let error = load(text, &[setting]).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn the_reference_length_is_1152_cycles_and_6_blocks() {
    let experiment = load("repeat_every_cycle = true", &[]).unwrap();
    assert_eq!(load("run.blocks = 7", &["run.cycles=3"]).unwrap().planned_blocks(), 45);
    assert_eq!(load("run.cycles = 3", &["run.blocks=7"]).unwrap().planned_blocks(), 7);
    let slot = experiment.slot(17_286);
    assert_eq!((slot.cycle, slot.slot, slot.situation), (1153, 6, "flee"));
    assert_eq!(experiment.drawn_as(17_286), experiment.slot(6));
}

#[test]
fn starting_from_nothing_leaves_only_the_users_own() {
    let experiment = load("defaults = 'none'\ncycle = ['mine']\n[situations.mine]", &[]).unwrap();
    assert!(experiment.wiring.inputs.is_empty() && experiment.wiring.readouts.is_empty());
    assert!(experiment.organs.is_empty() && experiment.plasticity.from.is_empty());
    assert!(experiment.connectome.inhibitory.is_empty());
    assert_eq!(experiment.situations.keys().collect::<Vec<_>>(), ["mine"]);
}

#[test]
fn the_file_that_release_0_1_0_wrote_still_loads_with_nothing_idle() {
    let experiment =
        load(include_str!("../../tests/stored/format-1/experiment.toml"), &[]).unwrap();
    assert_eq!(experiment.idle_settings().unwrap(), [""; 0]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_slip_of_the_keyboard_is_accepted_or_named_and_never_a_panic(at: prop::sample::Index, byte: u8) {
        let mut text = DEFAULT_EXPERIMENT.as_bytes().to_vec();
        let at = at.index(text.len());
        text[at] = byte;
        if let Err(error) = load(text, &[]) {
            prop_assert!(error.contains("mine.toml"), "{}", error);
        }
    }
}
