use std::path::PathBuf;

use organism::{BlockRange, Checked, Damage, Interruption, Result, Scope, Verification, Verify};

use crate::options::{ClusterOptions, ControllerOptions};
use crate::output::{self, Reply};
use crate::terminal::Terminal;

/// Replay a run, and compare every bit with its record
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  organism verify results/long --expect 3f2a9c0d41be77a0
  organism verify results/long --blocks 9000-9015
  organism verify results/long --interruption
  organism verify results/long --slurm --shards 24 -- --partition=short --time=10")]
pub struct Arguments {
    /// The run directory, or a sweep's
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
    /// Instead, compute an audit's trials again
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

pub fn execute(arguments: Arguments, terminal: &Terminal) -> Result<Reply> {
    let (folder, cluster) = (&arguments.run, &arguments.cluster);
    let what = Verify {
        blocks: arguments.blocks,
        expect: arguments.expect,
        controller_only: arguments.controller_only,
        process: arguments.controller.process(),
    };
    if arguments.interruption {
        let test = organism::test_interruption(folder, terminal)?;
        Ok(Reply::check(test.passed, side_by_side(&test), serde_json::to_value(&test)?))
    } else if let Some(name) = &arguments.audit {
        describe(&organism::verify_audit(folder, name, terminal)?)
    } else if cluster.slurm {
        cluster.submitted(organism::submit_verify(folder, &what, cluster.shards, &cluster.sbatch)?)
    } else if let Some(shards) = cluster.merge {
        describe(&organism::merge_verify(folder, &what, shards, terminal)?)
    } else if let Some(shard) = cluster.shard {
        let Verification { result, findings, .. } =
            organism::verify_shard(folder, &what, shard, terminal)?;
        let mut lines = vec![format!(
            "shard {shard}: {result}; it counts once --merge {} has joined them all",
            shard.count
        )];
        lines.extend(findings.iter().map(Damage::to_string));
        let json = serde_json::json!({ "shard": shard.to_string(), "findings": findings });
        Ok(Reply::check(findings.is_empty(), lines, json))
    } else {
        describe(&organism::verify(folder, &what, terminal)?)
    }
}

fn describe(checked: &Checked) -> Result<Reply> {
    let (verification, json) = (&checked.verification, serde_json::to_value(checked)?);
    let Verification { findings, reloads, head, scope, .. } = verification;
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
