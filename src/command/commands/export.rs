use std::path::PathBuf;

use organism::{BlockRange, Film, Format, Result, Run};

use crate::output::Reply;
use crate::terminal::Terminal;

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
    /// csv, csv.gz or parquet for traces.*, spikes.* and gains.*; gif or mp4 (with ffmpeg) for block-N.*;
    /// tape for the controller with its observations, for other processors
    #[arg(long, default_value = "csv", value_delimiter = ',')]
    format: Vec<Format>,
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

pub fn execute(arguments: Arguments, terminal: &Terminal) -> Result<Reply> {
    let (run, blocks) = (Run::open(&arguments.run)?, arguments.blocks);
    let folder = arguments.out.unwrap_or_else(|| run.path(&format!("exports/{blocks}")));
    let film = Film { width: arguments.width, fps: arguments.fps.into() };
    let written = organism::export(&run, blocks, &arguments.format, film, &folder, terminal)?;
    let written: Vec<_> = written.iter().map(|path| path.to_string_lossy()).collect();
    Ok(Reply::done(
        written.iter().map(|path| format!("Wrote {path}")).collect(),
        serde_json::json!({ "files": written }),
    ))
}
