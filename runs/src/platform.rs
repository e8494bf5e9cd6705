//! The program and machine that made a run, and whether this one's physics agrees with theirs.

use std::fmt;

use anyhow::{Result, ensure};
use organism_harness::Rig;
use organism_harness::body::mujoco_version;
use serde::{Deserialize, Serialize};

use crate::damage::{Cause, Damage};
use crate::directory::Run;
use crate::ledger::Part;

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

impl Run {
    /// Fails if physics rounds differently here than where the run was made.
    pub fn check_physics(&self, rig: &Rig) -> Result<()> {
        ensure!(
            rig.physics_fingerprint()? == self.manifest.physics_sha256,
            self.platform_differs()
        );
        Ok(())
    }

    pub fn platform_differs(&self) -> Damage {
        let (there, here) = (&self.manifest.platform, Platform::here());
        let why = match () {
            () if there.machine.architecture != here.machine.architecture => {
                "the processor is of another architecture"
            }
            () if there.mujoco != here.mujoco => "MuJoCo is of another version",
            () => "this is another build of MuJoCo or of organism",
        };
        let message = format!(
            "physics rounds differently here, because {why}: the run was made by {there}, and this is {here}. \
             That says nothing against the run. Check it on a machine like its own, or use `verify --controller-only`"
        );
        Damage { parted: Some(Part::Body), ..Damage::new(Cause::DifferentPlatform, None, message) }
    }
}
