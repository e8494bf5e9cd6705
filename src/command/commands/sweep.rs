use std::path::PathBuf;

use organism::{
    Axis, Context, Mind, Result, Shard, Sweep, SweepRequest, SweepResults, SweepRow, counted,
    decimal, ensure, quoted, shortened,
};
use serde_json::json;

use crate::options::{ClusterOptions, ExperimentOptions, MeasureOptions};
use crate::output::{self, Reply};
use crate::terminal::Terminal;

/// Run a grid over any settings, times animals, into one table with intervals and figures
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  organism sweep --vary 'model.synapse_mv=[0.2,0.275,0.35]' --animals 5 --measure success --out weights
  organism sweep --vary 'lesions=[[], [{cells=\"type=DNa02\"}]]' --animals 10 --out cohorts
  organism sweep pulse.toml --vary 'activations.0.rate_hz=[0,50,100]' --measure turn_deg_s \\
      --window 2-3 --out dose --slurm --shards 32
  organism sweep dose                  go on with it, or show it again")]
pub struct Arguments {
    /// An experiment file, a run whose settings and inputs to take, or a sweep to go on with
    /// [default: the built-in experiment]
    experiment: Option<PathBuf>,
    /// A setting and its values. Several make a grid
    #[arg(long, value_name = "KEY=[V1,V2]")]
    vary: Vec<Axis>,
    /// This many animals, each with its own synapse counts, scenes and learning
    /// [default: one, with the network as it is]
    #[arg(long, value_name = "N")]
    animals: Option<u32>,
    /// Calibrate each condition anew, which can hide what was varied
    #[arg(long)]
    recalibrate: bool,
    /// The sweep's folder. The same command goes on with one that was interrupted
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    measures: MeasureOptions,
    #[command(flatten)]
    options: ExperimentOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

/// How many rows of the summary are printed.
const SHOWN_ROWS: usize = 60;

pub fn execute(arguments: Arguments, terminal: &Terminal) -> Result<Reply> {
    let Arguments { experiment, vary, animals, recalibrate, out, measures, options, cluster } =
        arguments;
    let request = SweepRequest {
        axes: vary,
        animals,
        recalibrate,
        measures: measures.measure,
        window: measures.window,
    };
    let is_bare = request == SweepRequest::default() && !options.change_anything();
    let sweep = match (experiment, out) {
        (Some(folder), out) if Sweep::is_in(&folder) => {
            ensure!(
                is_bare && out.is_none(),
                "{} is a sweep, which goes on as it was planned; leave out the options",
                folder.display()
            );
            Sweep::open(&folder)?
        }
        (None, Some(folder)) if is_bare && Sweep::is_in(&folder) => Sweep::open(&folder)?,
        (source, out) => {
            let (folder, (experiment, options)) = (
                out.context("give the sweep a folder with --out")?,
                options.load(source.as_deref())?,
            );
            organism::begin_sweep(&folder, experiment, &options, &request, terminal)?
        }
    };
    let process =
        options.controller.process_or_module()?.filter(|mind| matches!(mind, Mind::Process { .. }));
    terminal.stop_gently();
    if cluster.slurm {
        cluster.submitted(organism::submit_sweep(
            &sweep,
            process.as_ref(),
            cluster.shards,
            &cluster.sbatch,
        )?)
    } else if let Some(shard) = cluster.shard {
        sweep.compute(process, shard, terminal)?;
        let line =
            format!("shard {shard} of the sweep is done; --merge {} joins them all", shard.count);
        Ok(Reply::done(vec![line], json!({ "shard": shard.to_string() })))
    } else if let Some(shards) = cluster.merge {
        describe(&sweep, &organism::finish_sweep(&sweep, shards)?)
    } else {
        complete(&sweep, process, terminal)
    }
}

/// Runs what is left of a sweep.
pub fn complete(sweep: &Sweep, process: Option<Mind>, terminal: &Terminal) -> Result<Reply> {
    sweep.compute(process, Shard::WHOLE, terminal)?;
    describe(sweep, &organism::finish_sweep(sweep, 1)?)
}

pub fn status(sweep: &Sweep) -> Result<Reply> {
    sweep.design.inputs.check(&sweep.folder)?;
    if !sweep.is_finished() {
        let ([done, all], folder) = (sweep.progress()?, quoted(&sweep.folder));
        let line = format!(
            "sweep {folder}: {done} of {all} blocks; continue it with `organism resume {folder}`"
        );
        return Ok(Reply::done(
            vec![line],
            json!({ "complete": false, "trials_done": done, "trials": all }),
        ));
    }
    let (measured, results) = sweep.results()?;
    let verified = sweep
        .last_check(&measured)?
        .filter(|(_, check)| check.findings.is_empty())
        .map(|(time, _)| time);
    let mut reply = describe(sweep, &results)?;
    reply.lines.extend(verified.iter().map(|time| format!("Verified ({time}: every trial).")));
    reply.extend(json!({ "verified": verified }));
    Ok(reply)
}

fn describe(sweep: &Sweep, results: &SweepResults) -> Result<Reply> {
    let SweepResults { keys, conditions, animals, trials, unit, caveats, summary, .. } = results;
    let header: Vec<&str> = (["#"].into_iter().chain(keys.iter().map(String::as_str)))
        .chain(["situation", "measure", "mean", "95% interval", "less the first", "q"])
        .collect();
    let row = |row: &SweepRow| {
        let labels = row
            .values
            .iter()
            .cloned()
            .chain([row.situation.clone(), row.measure.to_string()])
            .map(|label| shortened(&label, 40));
        let numbers = [
            decimal(row.mean, 3, false),
            output::interval(row.ci_low, row.ci_high, false),
            row.difference.map_or("-".into(), |difference| decimal(difference, 3, true)),
            row.q.map_or("-".into(), |q| format!("{q:.3}")),
        ];
        [row.condition.to_string()].into_iter().chain(labels).chain(numbers).collect()
    };
    let origins: std::collections::BTreeSet<String> = sweep
        .design
        .inputs
        .networks
        .iter()
        .map(|network| format!("; {}", network.origin))
        .collect();
    let folder = quoted(&sweep.folder);
    let mut lines = vec![format!(
        "sweep {folder}: {} by {}, {}{}",
        counted(conditions, "condition"),
        counted(animals, "animal"),
        counted(trials, "block"),
        String::from_iter(origins)
    )];
    lines.extend(caveats.iter().map(|caveat| format!("CAVEAT: {caveat}")));
    lines.extend([
        String::new(),
        output::table(&header, keys.len() + 3, summary.iter().take(SHOWN_ROWS).map(row)),
        String::new(),
    ]);
    lines.extend(
        (summary.len() > SHOWN_ROWS)
            .then(|| format!("These are the first {SHOWN_ROWS} of {} rows.", summary.len())),
    );
    lines.push(format!("Intervals and tests are over {unit}s. {folder} has trials.csv, summary.csv, report.html and figures/."));
    let mut reply = Reply::done(lines, serde_json::to_value(results)?);
    reply.extend(
        json!({ "sweep": sweep.folder.to_string_lossy(), "complete": true, "caveats": caveats }),
    );
    Ok(reply)
}
