use std::path::PathBuf;

use organism::{
    AuditRequest, AuditResults, Effect, EffectOutcome as Outcome, Manner, Result, Run, counted,
    decimal, shortened,
};
use serde_json::json;

use crate::options::{ClusterOptions, MannerOptions, MeasureOptions};
use crate::output::{self, Reply};
use crate::terminal::Terminal;

/// Measure what each organ contributes, by replaying situations with it cut and intact
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  organism audit results/long
  organism audit results/long --name quick --steps 60 --seeds 1
  organism audit results/long --name nulls --controls --shapley
  organism audit results/long --name dose --organ type=LC10a --fraction 0.25,0.5,0.75,1
  organism audit results/long --name types --screen --situation flee
  organism audit results/long --name link --organ 'type=LC10a -> type=AOTU025' --measure success
  organism audit results/long --name pulse --organ type=DNa02,side=left --activate 100 \\
      --from 2 --for 1 --window 2-3 --measure turn_deg_s
  organism audit results/long --slurm --shards 32 -- --partition=short --time=10")]
pub struct Arguments {
    /// The run directory. Its ledger and checkpoints are only read
    run: PathBuf,
    /// The folder under audits/. Alone, it means that audit as it stands [default: organs]
    #[arg(long)]
    name: Option<String>,
    /// Scenes for each comparison, or for each animal [default: 10, or as many more as the number of
    /// rows needs; one for each animal]
    #[arg(long, value_name = "N")]
    seeds: Option<u32>,
    /// Test this many fresh animals, each with its own synapse counts. The animal is then the unit
    #[arg(long, value_name = "N")]
    animals: Option<u32>,
    /// Steps in each block [default: the experiment's]
    #[arg(long, value_name = "N")]
    steps: Option<u32>,
    /// An organ, a selector, or the connections 'SELECTOR -> SELECTOR'; it can be repeated [default: every organ, or with --fraction or
    /// --activate those that are only cells]
    #[arg(long, value_name = "NAME|SELECTOR")]
    organ: Vec<String>,
    /// It can be repeated [default: those of the cycle]
    #[arg(long, value_name = "NAME")]
    situation: Vec<String>,
    /// The blocks of the checkpoints to audit; 0 is a fresh organism [default: 0 and the last]
    #[arg(long, value_name = "BLOCK", value_delimiter = ',')]
    checkpoint: Vec<u64>,
    /// Audit every checkpoint, for a time course
    #[arg(long, conflicts_with = "checkpoint")]
    every_checkpoint: bool,
    /// Cut these shares of each organ's cells, for a dose-response curve
    #[arg(long, value_name = "SHARE", value_delimiter = ',')]
    fraction: Vec<f64>,
    /// Make the cells fire at this rate, in place of silencing them
    #[arg(long, value_name = "HZ")]
    activate: Option<f64>,
    /// Cut each cell type that fires, in turn, and rank them
    #[arg(long)]
    screen: bool,
    /// Add null models: no brain, rewirings, and random lesions as active as each organ
    #[arg(long)]
    controls: bool,
    /// Cut every combination of the organs, and give exact Shapley values
    #[arg(long)]
    shapley: bool,
    #[command(flatten)]
    measures: MeasureOptions,
    #[command(flatten)]
    manner: MannerOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

/// How many rows are printed.
const SHOWN_ROWS: usize = 12;

pub fn execute(arguments: Arguments, terminal: &Terminal) -> Result<Reply> {
    let request = AuditRequest {
        seeds: arguments.seeds,
        animals: arguments.animals,
        steps: arguments.steps,
        organs: arguments.organ,
        situations: arguments.situation,
        checkpoints: arguments.checkpoint,
        every_checkpoint: arguments.every_checkpoint,
        fractions: arguments.fraction,
        activate_hz: arguments.activate,
        screen: arguments.screen,
        controls: arguments.controls,
        shapley: arguments.shapley,
        measures: arguments.measures.measure,
        window: arguments.measures.window,
        manner: Manner {
            scale: arguments.manner.scale,
            mode: arguments.manner.mode(),
            when: arguments.manner.when(),
        },
    };
    let (run, name, cluster) =
        (Run::open(&arguments.run)?, arguments.name.as_deref(), &arguments.cluster);
    terminal.stop_gently();
    if cluster.slurm {
        return cluster.submitted(organism::submit_audit(
            &run,
            name,
            &request,
            cluster.shards,
            &cluster.sbatch,
            terminal,
        )?);
    } else if let Some(shard) = cluster.shard {
        let name = organism::audit_shard(&run, name, &request, shard, terminal)?;
        let line = format!(
            "shard {shard} of the audit {name} is done; --merge {} joins them all",
            shard.count
        );
        return Ok(Reply::done(vec![line], json!({ "name": name, "shard": shard.to_string() })));
    }
    let results = match cluster.merge {
        Some(shards) => organism::merge_audit(&run, name, &request, shards)?,
        None => organism::audit(&run, name, &request, terminal)?,
    };
    let mut lines =
        vec![format!("audit {} of {}", results.name, run.manifest.describe_controller())];
    lines.extend(run.caveats(&run.events()?).iter().map(|caveat| format!("CAVEAT: {caveat}")));
    let findings = results.findings();
    for finding in &findings {
        lines.extend([String::new(), finding.situation.clone()]);
        lines.extend(finding.sentences.iter().map(|sentence| format!("  {sentence}")));
    }
    lines.extend(tables(&results));
    lines.push(format!(
        "Every row is in {}.",
        run.path(&format!("audits/{}/effects.csv", results.name)).display()
    ));
    let mut reply = Reply::done(lines, serde_json::to_value(&results)?);
    reply.extend(json!({ "findings": findings }));
    Ok(reply)
}

fn tables(results: &AuditResults) -> Vec<String> {
    let mut rows: Vec<&Effect> =
        results.effects.iter().filter(|row| row.outcome != Outcome::Identical).collect();
    let rank = |row: &Effect| (row.control == 0, row.outcome == Outcome::Effect, row.effect.abs());
    rows.sort_by(|a, b| rank(b).partial_cmp(&rank(a)).unwrap_or(std::cmp::Ordering::Equal));
    rows.truncate(SHOWN_ROWS);
    let row = |row: &Effect| {
        let success = row
            .intact_success
            .zip(row.cut_success)
            .map(|(intact, cut)| format!("{:.0}% to {:.0}%", 100.0 * intact, 100.0 * cut));
        vec![
            shortened(&row.label(), 60),
            row.situation.clone(),
            shortened(&row.measure().to_string(), 40),
            row.checkpoint.to_string(),
            row.cells
                .zip(row.port_cells)
                .map_or("-".into(), |(cells, ports)| format!("{cells} ({ports})")),
            row.also_cut.clone().unwrap_or_default(),
            decimal(row.intact, 3, false),
            decimal(row.cut, 3, false),
            decimal(row.effect, 3, true),
            output::interval(row.ci_low, row.ci_high, true),
            format!("{:.3}", row.q),
            success.unwrap_or("no test".into()),
            if row.outcome == Outcome::Effect { "effect" } else { "not detected" }.into(),
        ]
    };
    let header = [
        "organ",
        "situation",
        "measure",
        "checkpoint",
        "cells (ports)",
        "also cut",
        "intact",
        &results.verb,
        "effect",
        "95% interval",
        "q",
        "success",
        "outcome",
    ];
    let count = |outcome| results.effects.iter().filter(|row| row.outcome == outcome).count();
    let mut lines = vec![
        String::new(),
        "The largest changes:".into(),
        output::table(&header, 3, rows.into_iter().map(row)),
        String::new(),
    ];
    if !results.shapley.is_empty() {
        let games = results.shapley.chunk_by(|a, b| {
            (&a.situation, a.checkpoint, &a.measure) == (&b.situation, b.checkpoint, &b.measure)
        });
        let organs = games.clone().take(1).flatten().map(|share| share.organ.as_str());
        let header: Vec<&str> = ["Shapley values", "measure", "checkpoint"]
            .into_iter()
            .chain(organs)
            .chain(["whole gap"])
            .collect();
        let rows = games.map(|shares| {
            let values = shares.iter().map(|share| share.shapley).chain([shares[0].whole_gap]);
            let place = [
                shares[0].situation.clone(),
                shares[0].measure.as_ref().map_or("reward".into(), ToString::to_string),
                shares[0].checkpoint.to_string(),
            ];
            place.into_iter().chain(values.map(|value| decimal(value, 3, true))).collect()
        });
        lines.extend([output::table(&header, 2, rows), String::new()]);
    }
    lines.push(format!(
        "{}Over {} of {}: {}, {} with no detectable effect, and {} identical to the bit.",
        results.times,
        results.units,
        counted(results.steps, "step"),
        counted(count(Outcome::Effect), "effect"),
        count(Outcome::NoDetectableEffect),
        count(Outcome::Identical)
    ));
    lines.extend(results.warnings());
    lines
}
