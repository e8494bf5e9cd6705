use std::path::PathBuf;

use anyhow::Result;
use organism_audits::Replay;
use organism_network::files;
use organism_plots::{Film, export_tables, export_tape, write_animation};
use organism_runs::Run;
use organism_scenarios::BlockRange;

use crate::output::{self, Reply};

/// Replay blocks, and write their traces and spikes as tables, or their motion as animations
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  organism export results/long --blocks 1-15 --format parquet
  organism export results/long --blocks 9 --format gif --out pictures")]
pub struct Arguments {
    /// The run directory
    run: PathBuf,
    /// The blocks; each is checked against the ledger as it is replayed
    #[arg(long, value_name = "A-B")]
    blocks: BlockRange,
    /// Tables are traces.* and spikes.*; an animation is block-N.* (MP4 needs ffmpeg); a tape is
    /// the controller with its observations, for other processors
    #[arg(long, default_value = "csv", value_delimiter = ',', value_parser = ["csv", "csv.gz", "parquet", "gif", "mp4", "tape"])]
    format: Vec<String>,
    /// The folder to write into [default: exports/A-B in the run]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// An animation's width in pixels
    #[arg(long, default_value_t = 960, value_parser = clap::value_parser!(u32).range(100..=4000))]
    width: u32,
    /// An animation's frames a second
    #[arg(long, default_value_t = 25, value_parser = clap::value_parser!(u32).range(1..=50))]
    fps: u32,
}

pub fn execute(arguments: Arguments) -> Result<Reply> {
    let (run, blocks) = (Run::open(&arguments.run)?, arguments.blocks);
    let (rig, ledger) = (run.rig(None)?, run.ledger()?.sound()?);
    let replay = Replay::new(&run, &rig, &ledger)?;
    replay.row(blocks.last)?;
    let folder = arguments.out.unwrap_or_else(|| run.path(&format!("exports/{blocks}")));
    files::create_folder(&folder)?;

    let (film, mut written) =
        (Film { width: arguments.width, fps: arguments.fps.into() }, Vec::new());
    for format in &arguments.format {
        let progress = output::block_progress();
        match format.as_str() {
            "gif" | "mp4" => replay.each(blocks.first, blocks.last, |block, trace| {
                written.push(folder.join(format!("block-{block}.{format}")));
                progress(blocks.last - blocks.first + 1);
                write_animation(&written[written.len() - 1], trace, film)
            })?,
            "tape" => {
                written.push(folder.join("controller.tape"));
                export_tape(&replay, blocks, &written[written.len() - 1])?;
            }
            _ => written.extend(export_tables(&replay, blocks, &folder, format, &progress)?),
        }
    }
    let written: Vec<_> = written.iter().map(|path| path.to_string_lossy()).collect();
    Ok(Reply::done(
        written.iter().map(|path| format!("Wrote {path}")).collect(),
        serde_json::json!({ "files": written }),
    ))
}
