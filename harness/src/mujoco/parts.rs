//! Which parts of a model are the body, and which the floor.

use std::collections::BTreeSet;

use mujoco_rs::mujoco_c::{mjtTrn, mjtWrap};
use mujoco_rs::prelude::MjModel;

/// For each of the model's bodies, whether it moves and belongs to a tree that an actuator moves.
pub fn own_bodies(model: &MjModel) -> Vec<bool> {
    let tree = |body: i32| model.body_treeid()[body as usize];
    let mut trees = BTreeSet::new();
    for (kind, &[id, _]) in model.actuator_trntype().iter().zip(model.actuator_trnid()) {
        let id = id as usize;
        match kind {
            mjtTrn::mjTRN_JOINT | mjtTrn::mjTRN_JOINTINPARENT => {
                trees.extend([tree(model.jnt_bodyid()[id])])
            }
            mjtTrn::mjTRN_SITE | mjtTrn::mjTRN_SLIDERCRANK => {
                trees.extend([tree(model.site_bodyid()[id])])
            }
            mjtTrn::mjTRN_BODY => trees.extend([tree(id as i32)]),
            mjtTrn::mjTRN_TENDON => {
                let first = model.tendon_adr()[id] as usize;
                trees.extend((first..first + model.tendon_num()[id] as usize).filter_map(|wrap| {
                    let object = model.wrap_objid()[wrap] as usize;
                    match model.wrap_type()[wrap] {
                        mjtWrap::mjWRAP_JOINT => Some(tree(model.jnt_bodyid()[object])),
                        mjtWrap::mjWRAP_SITE => Some(tree(model.site_bodyid()[object])),
                        _ => None,
                    }
                }));
            }
            _ => {}
        }
    }
    model.body_treeid().iter().map(|tree| *tree >= 0 && trees.contains(tree)).collect()
}

/// How a geom can meet another.
#[derive(Clone, Copy, PartialEq)]
pub enum Contact {
    ByBits,
    /// Only where a `<pair>` lists it.
    ByPairs,
    Never,
}

pub fn contact(model: &MjModel, geom: usize) -> Contact {
    let is_paired =
        || model.pair_geom1().iter().chain(model.pair_geom2()).any(|&own| own as usize == geom);
    match model.geom_contype()[geom] | model.geom_conaffinity()[geom] {
        0 if is_paired() => Contact::ByPairs,
        0 => Contact::Never,
        _ => Contact::ByBits,
    }
}
