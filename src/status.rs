//! How far a run has come, and how it has done.

use organism_audits::audit::Audit;
use organism_base::Result;
use organism_connectome::Origin;
use organism_kernel::Fingerprint;
use organism_runs::{Length, Run, Standing, Summary};
use serde::Serialize;

/// What `organism status --json` prints.
#[derive(Serialize)]
pub struct Status {
    /// Its folder.
    pub run: String,
    /// Whether it goes on.
    pub state: RunState,
    /// Whether it has every block that was planned.
    pub complete: bool,
    /// `None` for a run of some wall time that has not ended.
    pub planned_blocks: Option<u64>,
    /// What controlled the body, in words.
    pub controller: String,
    /// Whether the network is the generated one.
    pub surrogate: bool,
    /// 0 for an outside controller.
    pub neurons: u64,
    /// 0 for an outside controller.
    pub connections: u64,
    /// The chain head of the run that its calibration was taken from.
    pub calibration_from: Option<Fingerprint>,
    /// Each time that it was resumed with another command: after which block, and which.
    pub other_controllers: Vec<(u64, String)>,
    /// Of all its blocks.
    pub simulated_s: f64,
    /// Up to its last checkpoint or stop.
    pub wall_s: f64,
    /// Their blocks.
    pub checkpoints: Vec<u64>,
    /// The check that decides its standing.
    pub verification: Option<CheckStatus>,
    /// By name.
    pub audits: Vec<AuditStatus>,
    /// What a reader must know of its brain, in sentences.
    pub caveats: Vec<String>,
    /// Of its ledger.
    #[serde(flatten)]
    pub summary: Summary,
}

/// Whether a run goes on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunState {
    /// A process is writing it.
    Running,
    /// It is whole.
    Finished,
    /// It can be resumed.
    Stopped,
}

/// A run's standing, and the check that decides it.
#[derive(Serialize)]
pub struct CheckStatus {
    /// How far the run has been shown to replay.
    pub standing: Standing,
    /// Of the check.
    pub time: String,
    /// What it covered, in words.
    pub checked: String,
}

/// One of a run's audits.
#[derive(Serialize)]
pub struct AuditStatus {
    /// Its folder under `audits/`.
    pub name: String,
    /// Whether it has its tables.
    pub finished: bool,
}

/// Reads a run, and holds its files against their hashes. Nothing is replayed.
pub fn status(run: &Run) -> Result<Status> {
    let running = run.is_being_written();
    let (manifest, (ledger, events)) = (&run.manifest, run.inspect()?);
    let (summary, complete) = (ledger.summary(), run.is_whole(&ledger));
    let audit = |audit: Audit| {
        audit.is_finished().then(|| audit.results()).transpose()?;
        Ok(AuditStatus { finished: audit.is_finished(), name: audit.name })
    };
    Ok(Status {
        run: run.folder.to_string_lossy().into(),
        state: match (running, complete) {
            (true, _) => RunState::Running,
            (false, true) => RunState::Finished,
            (false, false) => RunState::Stopped,
        },
        complete,
        planned_blocks: if let Length::Blocks(blocks) = manifest.length {
            Some(blocks)
        } else {
            None
        },
        controller: manifest.describe_controller(),
        surrogate: manifest.connectome == Some(Origin::Surrogate),
        neurons: manifest.neurons,
        connections: manifest.connections,
        calibration_from: manifest.calibration_from,
        other_controllers: run
            .other_controllers(&events)
            .map(|(from, command)| (from, command.into()))
            .collect(),
        simulated_s: run.simulated_s(summary.blocks),
        wall_s: events.wall_s(),
        checkpoints: run.checkpoints()?.into_keys().collect(),
        verification: (events.standing(summary.head)).map(|(standing, time, check)| CheckStatus {
            standing,
            time: time.into(),
            checked: check.describe(),
        }),
        audits: Audit::all(run)?.into_iter().map(audit).collect::<Result<_>>()?,
        caveats: run.caveats(&events),
        summary,
    })
}
