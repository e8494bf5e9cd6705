use std::path::PathBuf;

use organism::{
    Effect, EffectOutcome, Pathways, PathwaysRequest, Result, Run, Sufficient, counted, decimal,
    shortened,
};

use crate::output::{self, Reply};
use crate::terminal::Terminal;

/// Find which neurons carry a signal from some cells to others, and confirm them by cutting
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  organism pathways results/long --from type=LC10a --to type=DNa02 --situation seek"
)]
pub struct Arguments {
    /// The run directory
    run: PathBuf,
    /// The sources
    #[arg(long, value_name = "SELECTOR")]
    from: String,
    /// The targets
    #[arg(long, value_name = "SELECTOR")]
    to: String,
    /// The situation in which spikes are counted
    #[arg(long, value_name = "NAME")]
    situation: String,
    /// The block of the checkpoint to start from; 0 is a fresh organism
    #[arg(long, value_name = "BLOCK", default_value_t = 0)]
    checkpoint: u64,
    /// How many types, and how many connections, to confirm by cutting
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u8).range(1..=40))]
    top: u8,
    /// Scenes for each cut [default: enough for the tests]
    #[arg(long, value_name = "N")]
    seeds: Option<u32>,
    /// The folder under audits/ for the cuts and the drawing [default: pathways]
    #[arg(long)]
    name: Option<String>,
}

pub fn execute(arguments: Arguments, terminal: &Terminal) -> Result<Reply> {
    let Arguments { run, from, to, situation, checkpoint, top, seeds, name } = arguments;
    let (run, top) = (Run::open(&run)?, usize::from(top));
    let (found, figures) = organism::pathways(
        &run,
        &PathwaysRequest { from, to, situation, checkpoint, top, seeds, name },
        terminal,
    )?;
    let percent = |share: f64| decimal(100.0 * share, 1, false) + "%";
    let types = found.types.iter().take(top).map(|ranked| {
        let own = &ranked.own;
        [
            [
                own.cell_type.clone(),
                percent(own.share),
                own.cells.to_string(),
                format!("{:.1}", own.rate_hz),
            ]
            .into(),
            cut(ranked.cut.as_ref()),
        ]
        .concat()
    });
    let links = found.connections.iter().take(top).map(|ranked| {
        let own = &ranked.own;
        [
            [shortened(&own.selector, 70), percent(own.share), decimal(own.drive_mv_s, 0, true)]
                .into(),
            cut(ranked.cut.as_ref()),
        ]
        .concat()
    });
    let mut lines = vec![format!("pathways in {}", run.manifest.describe_controller())];
    lines.extend(run.caveats(&run.events()?).iter().map(|caveat| format!("CAVEAT: {caveat}")));
    lines.extend(sentences(&found));
    if !found.connections.is_empty() {
        lines.extend([
            String::new(),
            output::table(&[&["type", "share", "cells", "rate (Hz)"][..], &CUT].concat(), 1, types),
            String::new(),
            output::table(&[&["connections", "share", "drive (mV/s)"][..], &CUT].concat(), 1, links),
            String::new(),
            "A share is of the targets' input, and a cut changes their rate with the intact senses replayed.".into(),
        ]);
    }
    lines.push(format!("The circuit is drawn in {}.", figures[figures.len() - 1].display()));
    let mut reply = Reply::done(lines, serde_json::to_value(&found)?);
    reply.extend(serde_json::json!({ "figures": figures.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>() }));
    Ok(reply)
}

const CUT: [&str; 3] = ["cut (Hz)", "95% interval", "confirmed"];

fn cut(row: Option<&Effect>) -> Vec<String> {
    let fields = |row: &Effect| {
        let confirmed = if row.outcome == EffectOutcome::Effect { "yes" } else { "no" };
        vec![
            decimal(row.effect, 2, true),
            output::interval(row.ci_low, row.ci_high, true),
            confirmed.into(),
        ]
    };
    row.map(fields).unwrap_or_default()
}

fn sentences(found: &Pathways) -> [String; 2] {
    let Pathways { situation, intact_hz, without_sources_hz, .. } = found;
    let [from, to] = [&found.from, &found.to].map(|selector| shortened(selector, 60));
    let rates = format!(
        "In {situation}, over {}, {to} fires at {intact_hz:.1} Hz, and at {without_sources_hz:.1} Hz without {from}.",
        counted(found.seeds, "seed")
    );
    let set = match &found.sufficient {
        _ if found.connections.is_empty() => {
            "No drive flows from the sources to the targets here.".into()
        }
        None => {
            "The sources do not raise that rate, so no set of types is sought that would.".into()
        }
        Some(Sufficient { types, rate_hz, without_sources_hz, suffices }) => {
            let rates = format!(
                "with all else silenced, {rate_hz:.1} Hz against {without_sources_hz:.1} Hz without the sources"
            );
            match (suffices, types.is_empty()) {
                (false, _) => format!(
                    "No small set of types suffices. The best {} give, {rates}.",
                    types.len()
                ),
                (true, true) => format!("The direct connections suffice: {rates}."),
                (true, false) => format!("It suffices to keep {}: {rates}.", types.join(", ")),
            }
        }
    };
    [rates, set]
}
