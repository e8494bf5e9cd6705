use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use organism_audits::audit::Audit;
use organism_audits::{Replay, Shard, Verify, interruption_test};
use organism_runs::{Damage, Event, Interruption, Run, Scope, Verification};
use organism_scenarios::BlockRange;

use crate::options::{ClusterOptions, ControllerOptions};
use crate::output::{self, Reply};

/// Replay a run, and compare every bit with its record
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  organism verify results/long --expect 3f2a9c0d41be77a0
  organism verify results/long --blocks 9000-9015
  organism verify results/long --interruption
  organism verify results/long --slurm --shards 24 -- --partition=short --time=10")]
pub struct Arguments {
    /// The run directory
    run: PathBuf,
    /// Replay only these blocks, from the nearest checkpoint
    #[arg(long, value_name = "A-B")]
    blocks: Option<BlockRange>,
    /// A published chain head, or its first 16 digits or more
    #[arg(long, value_name = "HEAD", value_parser = head)]
    expect: Option<String>,
    /// Replay stored observations through the controller, with no physics
    #[arg(long)]
    controller_only: bool,
    /// Instead, run two cycles in one go and through a checkpoint, with negative controls
    #[arg(long, conflicts_with_all = ["blocks", "expect", "controller_only", "cluster", "audit"])]
    interruption: bool,
    /// Instead, compute an audit's cells again
    #[arg(long, value_name = "NAME", conflicts_with_all = ["blocks", "expect", "controller_only", "cluster"])]
    audit: Option<String>,
    #[command(flatten)]
    controller: ControllerOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

fn head(text: &str) -> Result<String, &'static str> {
    let fits = (16..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    fits.then(|| text.to_lowercase()).ok_or("a head is 16 to 64 hex digits")
}

pub fn execute(arguments: Arguments) -> Result<Reply> {
    let (folder, cluster) = (&arguments.run, &arguments.cluster);
    let run = match Run::open(folder).map_err(anyhow::Error::downcast::<Damage>) {
        Ok(run) => run,
        Err(damage) => return recorded(folder, Verification::new(Scope::WholeLoop, vec![damage?])),
    };
    let progress = output::block_progress();
    if arguments.interruption {
        let test = interruption_test(&run.rig(None)?, &progress)?;
        drop(progress);
        record(folder, Event::Interruption(test.clone()));
        return Ok(Reply::check(test.passed, side_by_side(&test), serde_json::to_value(&test)?));
    }
    let verify = Verify {
        blocks: arguments.blocks,
        expect: arguments.expect.clone(),
        controller_only: arguments.controller_only,
        shard: cluster.shard.or(Some(Shard::WHOLE)),
    };
    let verification = if let Some(name) = &arguments.audit {
        let audit = Audit::open(&run, name)?
            .with_context(|| format!("this run has no audit called {name}"))?;
        audit.verify(&Replay::new(&run, &run.rig(None)?, &run.ledger()?.sound()?)?, &progress)?
    } else if cluster.slurm {
        ensure!(
            !run.is_being_written(),
            "the run is still going, so its shards would not see the same blocks"
        );
        Verify::clear_shards(&run)?;
        return cluster.submit("verify", folder, &passed_on(&arguments));
    } else if let Some(count) = cluster.merge {
        verify.merge(&run, count)?
    } else {
        verify.run(&run, arguments.controller.process(), &progress)?
    };
    drop(progress);
    let Some(shard) = cluster.shard else { return recorded(folder, verification) };
    Verify::save_shard(&run, shard, &verification)?;
    let mut lines = vec![format!(
        "shard {shard}: {}; it counts once --merge {} has joined them all",
        verification.result, shard.count
    )];
    lines.extend(verification.findings.iter().map(Damage::to_string));
    let json = serde_json::json!({ "shard": shard.to_string(), "findings": verification.findings });
    Ok(Reply::check(verification.findings.is_empty(), lines, json))
}

/// The options that each shard and the merge need.
fn passed_on(arguments: &Arguments) -> Vec<String> {
    let Arguments { blocks, expect, controller_only, controller, .. } = arguments;
    let options = [
        blocks.map(|blocks| format!("--blocks={blocks}")),
        expect.as_ref().map(|head| format!("--expect={head}")),
        controller_only.then(|| "--controller-only".into()),
        controller.controller.as_ref().map(|command| format!("--controller={command}")),
        Some(format!(
            "--controller-timeout={}",
            humantime::format_duration(controller.controller_timeout)
        )),
    ];
    options.into_iter().flatten().collect()
}

/// A read-only run is checked all the same.
fn record(folder: &Path, event: Event) -> bool {
    Run::log_in(folder, event)
        .inspect_err(|error| {
            output::note(format!("note: this check is not recorded in the run: {error:#}"))
        })
        .is_ok()
}

fn recorded(folder: &Path, verification: Verification) -> Result<Reply> {
    let mut json = serde_json::to_value(&verification)?;
    json["recorded"] = record(folder, Event::Verify(verification.clone())).into();
    let Verification { findings, reloads, head, scope, .. } = &verification;
    let mut lines: Vec<String> =
        findings.iter().map(|finding| format!("FAILED: {finding}")).collect();
    if findings.is_empty() {
        lines.push(format!("identical: {}", verification.describe()));
        if verification.blocks.is_some() {
            lines.push(format!(
                "The hash chain and the inputs hold. Checkpoints reloaded: {}.",
                reloads.len()
            ));
        }
        lines.extend(head.map(|head| format!("chain head: {head:.16}")));
    }
    if *scope == Scope::PlantOnly {
        lines.push("Only the plant's side was checked, from the stored actions. To check the controller too, give it with --controller.".into());
    }
    Ok(Reply::check(findings.is_empty(), lines, json))
}

fn side_by_side(test: &Interruption) -> Vec<String> {
    let rows = test.rows().into_iter().map(|(name, [first, second], verdict)| {
        vec![name, format!("{first:.16}"), format!("{second:.16}"), verdict.into()]
    });
    let after = [test.half, 2 * test.half].map(|block| format!("state after block {block}"));
    vec![
        output::table(&["", &after[0], &after[1], ""], 4, rows),
        String::new(),
        match test.passed {
            true => {
                "passed: a checkpoint changes nothing, and leaving a section out of it shows".into()
            }
            false => "FAILED".into(),
        },
    ]
}
