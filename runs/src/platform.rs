//! The program and machine that made a run.

use std::fmt;

use organism_harness::mujoco_version;
use serde::{Deserialize, Serialize};

/// What made a run, or checked it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Platform {
    pub program: String,
    pub mujoco: String,
    pub machine: Machine,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    pub architecture: String,
    pub processor: String,
    pub cores: u64,
}

impl Platform {
    pub fn here() -> Self {
        let about = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let model = about.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
        let machine = Machine {
            architecture: std::env::consts::ARCH.into(),
            processor: model.map_or("unknown", |model| model.1.trim()).into(),
            cores: std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64),
        };
        Self { program: env!("CARGO_PKG_VERSION").into(), mujoco: mujoco_version().into(), machine }
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { program, mujoco, machine: Machine { architecture, processor, .. } } = self;
        write!(formatter, "organism {program}, MuJoCo {mujoco}, {architecture} ({processor})")
    }
}
