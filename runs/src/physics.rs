//! Whether this machine's physics agrees with that of the machine that made a run.

use organism_base::{Cause, Damage, Part, Result, ensure};
use organism_scenarios::Rig;

use crate::directory::Run;
use crate::platform::Platform;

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
        platform_differs(&self.manifest.platform)
    }
}

/// Says why physics rounds differently here than `there`.
pub fn platform_differs(there: &Platform) -> Damage {
    let here = Platform::here();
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
