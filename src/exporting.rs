//! Replayed blocks as files.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use organism_audits::Replay;
use organism_base::{Counter, Error, Result, Watcher, bail, files};
use organism_harness::Trace;
use organism_plots::{Film, export_tables, export_tape, write_animation};
use organism_runs::Run;
use organism_scenarios::BlockRange;

/// What to write of some blocks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    /// `traces.ENDING`, `spikes.ENDING` and `gains.ENDING`, where that is `csv`, `csv.gz` or `parquet`.
    Tables(&'static str),
    /// `block-N.ENDING`, where that is `gif`, or `mp4`, which needs ffmpeg.
    Animation(&'static str),
    /// `controller.tape`: the controller with its observations, for other processors.
    Tape,
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "csv" => Self::Tables("csv"),
            "csv.gz" => Self::Tables("csv.gz"),
            "parquet" => Self::Tables("parquet"),
            "gif" => Self::Animation("gif"),
            "mp4" => Self::Animation("mp4"),
            "tape" => Self::Tape,
            _ => bail!("the formats are csv, csv.gz, parquet, gif, mp4 and tape"),
        })
    }
}

/// Replays blocks, each checked against the ledger, and writes them into a folder. Gives the files.
pub fn export(
    run: &Run,
    blocks: BlockRange,
    formats: &[Format],
    film: Film,
    folder: &Path,
    watcher: &dyn Watcher,
) -> Result<Vec<PathBuf>> {
    let (rig, ledger) = (run.rig(None)?, run.ledger()?.sound()?);
    let replay = Replay::new(run, &rig, &ledger)?;
    replay.row(blocks.last)?;
    files::create_folder(folder)?;
    let mut written = Vec::new();
    for format in formats {
        match format {
            Format::Tables(ending) => {
                written.extend(export_tables(&replay, blocks, folder, ending, watcher)?)
            }
            Format::Animation(ending) => {
                let counter = Counter::new(watcher, "blocks", blocks.last - blocks.first + 1);
                replay.each(blocks.first, blocks.last, |block, run| {
                    let mut trace = Trace::new(
                        &rig.columns,
                        film.detail(rig.experiment.steps_per_block, rig.columns.step_s)?,
                    );
                    run(&mut trace)?;
                    let path = folder.join(format!("block-{block}.{ending}"));
                    write_animation(&path, &trace, film)?;
                    written.push(path);
                    counter.tick()
                })?
            }
            Format::Tape => {
                let path = folder.join("controller.tape");
                export_tape(&replay, blocks, &path)?;
                written.push(path);
            }
        }
    }
    Ok(written)
}
