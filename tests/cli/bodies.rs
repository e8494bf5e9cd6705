//! A user's own MJCF model goes through the same loop, and into the run.

use crate::support::{Desk, ROOT, items, number};

#[test]
fn the_connectome_walks_a_second_quadruped_whose_files_then_go() {
    let desk = Desk::new();
    desk.copy(format!("{ROOT}/examples"), "examples");
    let run = desk.ok("run examples/beetle.toml --neurons 2400 --blocks 6 --out first");
    assert!(items(&run["situations"]).iter().all(|row| number(&row["successes"]) == 1.0), "{run}");
    std::fs::remove_dir_all(desk.path("examples")).unwrap();
    std::fs::rename(desk.path("first"), desk.path("moved")).unwrap();
    desk.ok("verify moved");
}

#[test]
fn includes_and_meshes_from_any_folder_are_copied_in() {
    let desk = Desk::new();
    let tetrahedron = |size: f64| {
        format!(
            "v 0 0 0\nv {size} 0 0\nv 0 {size} 0\nv 0 0 {size}\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
        )
    };
    desk.write("shared meshes/my part.obj", tetrahedron(0.1));
    desk.write("shared meshes/other/my part.obj", tetrahedron(0.2));
    desk.write("robot/parts/model.xml", "<mujoco><compiler meshdir='../shared meshes'/><asset><mesh file='my part.obj'/><mesh name='large' file='other/my part.obj'/></asset></mujoco>");
    desk.write("robot/arm.xml", "<mujoco><include file='parts/model.xml'/>
        <worldbody><body pos='0 0 1'><joint name='elbow' axis='0 1 0'/><geom type='mesh' mesh='my part'/><geom type='mesh' mesh='large'/></body></worldbody>
        <actuator><motor name='=cmd' joint='elbow'/></actuator><sensor><jointvel name='speed' joint='elbow'/></sensor></mujoco>");
    let columns = desk.ok("columns --body robot/arm.xml");
    assert_eq!(items(&columns["observation"])[24..], ["elbow_rad", "elbow_rad_s", "speed"]);

    desk.refuses(
        "run --body robot/arm.xml --neurons 2400",
        &["body.legs", "no actuator `front_left_hip`"],
    );
    desk.ok("run --body robot/arm.xml --blocks 2 --out run --controller 'while read line; do echo 0.01; done'");
    ["robot", "shared meshes"]
        .iter()
        .for_each(|folder| std::fs::remove_dir_all(desk.path(folder)).unwrap());
    desk.ok("verify run");
    desk.ok("export run --blocks 1 --out traces");
    let last = desk.rows("traces/traces.csv").pop().unwrap();
    assert!(
        last["elbow_rad"] != "0.0"
            && last["sense_speed"] == last["elbow_rad_s"]
            && last["action_=cmd"] == "0.01"
    );
}

#[test]
fn a_bad_model_gets_mujocos_own_message_and_its_place() {
    let desk = Desk::new();
    desk.write(
        "bad.xml",
        "<mujoco>\n<worldbody>\n<geom size='1' colour='red'/>\n</worldbody></mujoco>",
    );
    desk.write("still.xml", "<mujoco><worldbody><geom size='1'/></worldbody></mujoco>");
    desk.refuses("run --body bad.xml", &["bad.xml", "unrecognized attribute: 'colour'", "line 3"]);
    desk.refuses("run --body still.xml --controller true", &["still.xml", "no actuators"]);
    desk.refuses("run --body missing.xml", &["missing.xml", "No such file"]);
}

#[test]
fn a_block_owes_nothing_to_the_last_even_as_a_ray_to_the_sky_sees_it() {
    let desk = Desk::new();
    desk.write("robot.xml", "<mujoco><worldbody><body pos='1 0 0.5'><joint name='wrist'/><geom size='0.1'/><site name='eye'/></body></worldbody>
        <actuator><motor joint='wrist'/></actuator><sensor><rangefinder site='eye'/></sensor></mujoco>");
    desk.ok("run --body robot.xml --blocks 3 --store-observations --out run --controller 'while read line; do echo 0; done'");
    desk.ok("verify run");
}
