//! What a run's checks add up to.

use organism_kernel::Fingerprint;
use serde::Serialize;

use crate::events::Events;
use crate::evidence::{Scope, Verification};

/// How far a run, as it now stands, has been shown to replay.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Verified,
    Partly,
    /// Before it was extended.
    Earlier,
    Failed,
}

impl Standing {
    pub fn words(self) -> &'static str {
        match self {
            Self::Verified => "Verified",
            Self::Partly => "Partly verified",
            Self::Earlier => "Verified before it was extended",
            Self::Failed => "A check has failed",
        }
    }
}

impl Events {
    /// The run's standing, with the time and record of the check that decides it.
    ///
    /// A failure stands until a check of every block passes, with the same scope or the whole loop.
    pub fn standing(&self, head: Option<Fingerprint>) -> Option<(Standing, &str, &Verification)> {
        let checks: Vec<_> =
            self.verifications().filter(|(_, check)| check.audit.is_none()).collect();
        let passes = |from: usize| {
            checks[from..].iter().rev().filter(|(_, check)| check.findings.is_empty())
        };
        let failed = checks.iter().enumerate().rfind(|(at, (_, check))| {
            let clears = |later: &Verification| {
                later.all_blocks && [check.scope, Scope::WholeLoop].contains(&later.scope)
            };
            check.objection().is_some() && !passes(*at).any(|(_, later)| clears(later))
        });
        let current = || passes(0).filter(|(_, check)| check.head == head);
        let candidates = [
            (Standing::Failed, failed.map(|(_, check)| check)),
            (
                Standing::Verified,
                current().find(|(_, check)| check.all_blocks && check.scope == Scope::WholeLoop),
            ),
            (Standing::Partly, current().next()),
            (Standing::Earlier, passes(0).next()),
        ];
        candidates
            .into_iter()
            .find_map(|(standing, check)| check.map(|&(time, check)| (standing, time, check)))
    }
}
