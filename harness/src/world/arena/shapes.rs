//! A MuJoCo body and its scene as simple solids. Meshes and the like become their bounding boxes.

use mujoco_rs::prelude::MjtGeomBase;
use organism_kernel::STEP_S;

use super::body::Arena;
use super::scene::Disc;
use super::sensors::eyes::BEACON_RADIUS_M;
use crate::mujoco::model::POST_HEIGHT_M;
use crate::world::shape::{Form, Role, Shape};

/// The torso comes first.
pub fn of(body: &Arena) -> Vec<Shape> {
    let model = body.physics.data.model();
    let moves = |geom: &usize| {
        let owner = model.geom_bodyid()[*geom] as usize;
        model.body_weldid()[owner] != 0 && model.body_mocapid()[owner] < 0
    };
    let mut shapes: Vec<Shape> =
        (0..model.geom_type().len()).filter(moves).map(|geom| part(body, geom)).collect();
    shapes.sort_by_key(|shape| shape.role != Role::Torso);

    let (scene, pose) = (&body.scene, body.pose);
    let upright = |role, disc: Disc, heights: [f64; 2]| Shape {
        role,
        form: Form::Capsule { ends: heights.map(|z| [disc.x, disc.y, z]), radius: disc.radius },
    };
    let patch = |role, disc: Disc, radius| Shape {
        role,
        form: Form::Patch { centre: [disc.x, disc.y], radius },
    };
    for source in &scene.sources {
        shapes.extend(source.odour.map(|_| patch(Role::Odour, source.sugar, 0.5)));
        shapes.push(patch(Role::Sugar, source.sugar, source.sugar.radius));
        if source.visible {
            let role = if scene.is_lit(pose.time_s) { Role::Beacon } else { Role::Unlit };
            shapes.push(upright(role, Disc { radius: BEACON_RADIUS_M, ..source.sugar }, [0.5; 2]));
        }
    }
    shapes.extend(scene.obstacles.iter().map(|&post| {
        upright(Role::Obstacle, post, [post.radius.min(POST_HEIGHT_M), POST_HEIGHT_M])
    }));
    let balls = scene.balls(pose.time_s);
    shapes.extend(balls.map(|ball| upright(Role::Threat, ball, [ball.radius; 2])));

    let [force, _] = scene.push(pose.time_s, pose.time_s + STEP_S);
    if force != 0.0 {
        let (sin, cos) = libm::sincos(pose.heading);
        let z = body.physics.data.xpos()[body.model.torso][2] - body.frame.origin[2];
        let ends = [0.2, 0.8]
            .map(|back| back * force.signum())
            .map(|back| [pose.x + back * sin, pose.y - back * cos, z]);
        shapes.push(Shape { role: Role::Push, form: Form::Capsule { ends, radius: 0.03 } });
    }
    shapes
}

fn part(body: &Arena, geom: usize) -> Shape {
    let model = body.physics.data.model();
    let (at, turn) = (body.physics.data.geom_xpos()[geom], body.physics.data.geom_xmat()[geom]);
    let turned = |local: [f64; 3]| {
        [0, 1, 2].map(|row| (0..3).map(|c| turn[3 * row + c] * local[c]).sum::<f64>())
    };
    let placed = |local| {
        let [x, y, z] = turned(local);
        body.frame.point([at[0] + x, at[1] + y, at[2] + z])
    };
    let ([radius, half, _], [x, y, z, a, b, c]) =
        (model.geom_size()[geom], model.geom_aabb()[geom]);
    let form = match model.geom_type()[geom] {
        MjtGeomBase::mjGEOM_SPHERE => Form::Capsule { ends: [placed([0.0; 3]); 2], radius },
        MjtGeomBase::mjGEOM_CAPSULE => {
            Form::Capsule { ends: [half, -half].map(|z| placed([0.0, 0.0, z])), radius }
        }
        _ => Form::Box {
            centre: placed([x, y, z]),
            axes: [[a, 0.0, 0.0], [0.0, b, 0.0], [0.0, 0.0, c]]
                .map(|axis| body.frame.direction(turned(axis))),
        },
    };
    let role = if model.geom_bodyid()[geom] as usize == body.model.torso {
        Role::Torso
    } else {
        Role::Limb
    };
    Shape { role, form }
}
