//! What each sensor says of simple scenes.

use organism_core::Conditions;
use serde::Deserialize;

use super::sensor::Output;
use crate::plan::Plan;
use crate::world::arena::judge::Pose;
use crate::world::arena::scene::Scene;
use crate::world::situation::Situation;

/// The values of one signal once the body has been in each of these poses, a step apart.
fn sensed(signal: &str, situation: &str, poses: &[Pose]) -> Vec<f64> {
    let situation = Situation::deserialize(toml::Deserializer::parse(situation).unwrap()).unwrap();
    let scene = Scene::draw(&Plan {
        steps: 1,
        situation,
        even_cycle: false,
        conditions: Conditions::default(),
    });
    let (mut sensors, mut values) = (crate::world::arena::sensors::all(), Vec::new());
    for &pose in poses {
        values.clear();
        sensors.iter_mut().for_each(|sensor| sensor.sense(&scene, pose, &mut values));
    }
    let names: Vec<_> = sensors
        .iter()
        .flat_map(|sensor| sensor.outputs())
        .flat_map(|output| match output {
            Output::Single(name) => vec![name],
            Output::Pair(name) => vec![name; 2],
        })
        .collect();
    assert_eq!(names.len(), values.len());
    names
        .into_iter()
        .zip(values)
        .filter(|(name, _)| *name == signal)
        .map(|(_, value)| value)
        .collect()
}

fn at_rest(signal: &str, situation: &str) -> Vec<f64> {
    sensed(signal, situation, &[Pose::default()])
}

#[test]
fn a_beacon_is_seen_on_its_side_unless_it_is_dark_or_behind_a_post() {
    let beacon = |bearing| {
        format!("sources = [{{ distance_m = 2, bearing_deg = {bearing}, visible = true }}]\n")
    };
    assert_eq!(at_rest("beacon", &beacon(45)), [1.0, 0.0]);
    assert_eq!(at_rest("beacon", &beacon(-45)), [0.0, 1.0]);
    assert_eq!(at_rest("beacon", &(beacon(45) + "lights_out_s = 0")), [0.0; 2]);
    let post = "obstacles = [{ distance_m = 1, bearing_deg = 45, radius_m = 0.3 }]";
    assert_eq!(at_rest("beacon", &(beacon(45) + post)), [0.0; 2]);
    assert_eq!(at_rest("obstacle", post), [1.0, 0.0]);
}

#[test]
fn a_threat_looms_ahead_or_behind() {
    let ball = |bearing| {
        format!(
            "threats = [{{ distance_m = 1, bearing_deg = {bearing}, arrives_s = 9, start_radius_m = 0.3, radius_m = 0.3 }}]"
        )
    };
    let total = |signal, bearing| at_rest(signal, &ball(bearing)).iter().sum::<f64>().round();
    assert_eq!([total("loom", 30), total("loom_behind", 30)], [1.0, 0.0]);
    assert_eq!([total("loom", 150), total("loom_behind", 150)], [0.0, 1.0]);
}

#[test]
fn an_odour_is_stronger_on_its_side_and_sugar_is_tasted_only_on_it() {
    let source = "sources = [{ distance_m = 1, bearing_deg = 30, odour = 'a', sugar_m = 0.3 }]";
    let smell = at_rest("odour_a", source);
    assert!(smell[0] > 0.5 && smell[1] == 0.0 && at_rest("odour_b", source) == [0.0; 2]);
    assert_eq!(at_rest("taste", source), [0.0; 2]);
    assert_eq!(sensed("taste", source, &[Pose { x: 0.8, y: 0.5, ..Pose::default() }]), [1.0; 2]);
}

#[test]
fn the_torso_feels_a_turn_and_the_side_that_a_shove_comes_from() {
    assert_eq!(sensed("yaw_rate_rad_s", "", &[Pose { heading: 0.02, ..Pose::default() }]), [1.0]);
    assert_eq!(sensed("shove", "", &[Pose { y: 0.02, ..Pose::default() }]), [0.0, 1.0]);
}
