//! A spiking network wired from a connectome drives a simulated body through scheduled blocks.
//! Every run can be replayed, resumed and audited, bit for bit.
//!
//! An [`Experiment`] holds the settings. [`build`] makes its constant half, a [`Rig`], which any
//! number of threads can share. A [`Simulation`] is the changing half:
//!
//! ```
//! use organism::{BuildOptions, Experiment, Simulation};
//!
//! let experiment = Experiment::load(None, &["connectome.neurons=2400".into()])?;
//! let rig = organism::build(experiment, &BuildOptions::default(), &())?;
//!
//! let mut simulation = Simulation::new(rig)?;
//! simulation.begin("seek")?;
//! for _ in 0..100 {
//!     simulation.step()?;
//! }
//! let mut twin = simulation.copy()?;
//! assert_eq!(simulation.step()?, twin.step()?);
//! println!("the beacon is at {:?}", simulation.signal("beacon")?);
//! # Ok::<(), organism::Error>(())
//! ```
//!
//! [`run`] writes a rig's blocks into a run directory, which [`verify`], [`audit`], [`diff`],
//! [`export`] and [`report`] then read. [`begin_sweep`] runs a grid of experiments.
//!
//! Nothing here prints, or ends the process. A failure is an [`Error`] with an [`ErrorKind`]. Long
//! calls take a [`Watcher`], or `&()` for none. Parallel work runs on the rayon pool that the call
//! is made in, which [`with_threads`] can give, and no result depends on its size.
#![warn(missing_docs)]

mod auditing;
mod building;
mod exporting;
mod grading;
mod networks;
mod reporting;
mod running;
mod simulation;
mod status;
mod stimulating;
mod sweeping;
mod tracing;
mod verifying;

pub use organism_audits::audit::{
    Effect, Finding, Manner, Outcome as EffectOutcome, Request as AuditRequest,
    Results as AuditResults,
};
pub use organism_audits::pathways::{
    Link, Pathways, Ranked, Relay, Request as PathwaysRequest, Sufficient,
};
pub use organism_audits::sweep::{
    Request as SweepRequest, Results as SweepResults, Row as SweepRow, Sweep,
};
pub use organism_audits::{Diff, Jobs, Setting, Shard, Verify, diff};
pub use organism_base::files::discard_unfinished;
pub use organism_base::{
    Cause, Context, Damage, Error, ErrorKind, Part, Result, Watcher, bail, counted, decimal,
    ensure, shortened,
};
pub use organism_connectome::{Connectome, Key, Loaded, Neurons, Origin};
pub use organism_harness::caveats::NOTHING_INHIBITS;
pub use organism_harness::controller::Activity;
pub use organism_harness::world::{Grade, KINDS as WORLDS, Outcome, Shape};
pub use organism_harness::{
    Calibration, Columns, Detail, Measure, Mode, Record, Signal, Signals, Trace, Window,
    mujoco_version,
};
pub use organism_kernel::Fingerprint;
pub use organism_plots::{Film, Page, Written};
pub use organism_runs::{
    FORMAT, Interruption, Ledger, Length, Row, Run, Scope, Standing, Stop, Verification, quoted,
};
pub use organism_scenarios::{Activation, Axis, BlockRange, Experiment, Lesion, Mind, Rig, When};

pub use self::auditing::{audit, audit_shard, merge_audit, submit_audit};
pub use self::building::{BuildOptions, build, columns, experiment_of, init, with_threads};
pub use self::exporting::{Format, export};
pub use self::grading::grade;
pub use self::networks::{NetworkSummary, export_network, load_network, select};
pub use self::reporting::report;
pub use self::running::{new_run_folder, resume, run};
pub use self::simulation::{Simulation, Snapshot};
pub use self::status::{AuditStatus, CheckStatus, RunState, Status, status};
pub use self::stimulating::{Stimulate, Stimulated, stimulate};
pub use self::sweeping::{begin_sweep, finish_sweep, submit_sweep};
pub use self::tracing::pathways;
pub use self::verifying::{
    Checked, merge_verify, submit_verify, test_interruption, verify, verify_audit, verify_shard,
};
