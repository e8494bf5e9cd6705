//! Every signal that an input can name: the world's, and after them the controller's own.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use crate::columns::{Columns, Signal};
use crate::error::BlueprintError;

/// The heading memory's signal, and the two that it is made from.
pub const HEADING: &str = "heading";
pub const YAW_RATE: &str = "yaw_rate_rad_s";
pub const TURN_CUE: &str = "turn_cue_rad";

/// The names of the values that reach the inputs.
#[derive(Clone, Debug)]
pub struct Signals {
    /// Of each value.
    pub names: Vec<String>,
    /// Of several values at once.
    pub groups: Vec<Signal>,
}

impl Signals {
    /// A world with a gyro and a turn cue gets a heading memory.
    pub fn of(columns: &Columns) -> Self {
        let mut signals =
            Self { names: columns.observation.clone(), groups: columns.signals.clone() };
        if signals.find(YAW_RATE).and(signals.find(TURN_CUE)).is_ok() {
            let first = signals.names.len() as u32;
            signals.names.extend(["left", "right"].map(|side| format!("{HEADING}_{side}")));
            signals.groups.push(Signal { name: HEADING.into(), columns: vec![first, first + 1] });
        }
        signals
    }

    /// The places of a signal's values.
    pub fn find(&self, name: &str) -> Result<Vec<u32>, BlueprintError> {
        let group = self.groups.iter().find(|group| group.name == name);
        let single = || self.names.iter().position(|own| own == name).map(|at| vec![at as u32]);
        group.map(|group| group.columns.clone()).or_else(single).ok_or_else(|| {
            let groups = self.groups.iter().map(|group| &group.name);
            let known = groups.chain(&self.names).cloned().collect();
            BlueprintError::Unknown { kind: "signal", name: name.into(), known }
        })
    }

    /// The places of several signals' values, side by side.
    pub fn find_all(&self, names: &[String]) -> Result<Vec<u32>, BlueprintError> {
        let found: Result<Vec<_>, _> = names.iter().map(|name| self.find(name)).collect();
        Ok(found?.concat())
    }
}
