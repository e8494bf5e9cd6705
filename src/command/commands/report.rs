use std::path::PathBuf;

use organism::{BlockRange, Page, Result, Run, ensure};

use crate::output::Reply;

/// Write one HTML page that shows a run, and its figures as SVG and PNG
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  organism report results/long
  organism report results/long --blocks 17270-17274
  organism report results/a --diff results/b --out comparison.html")]
pub struct Arguments {
    /// The run directory, or a sweep's
    run: PathBuf,
    /// More blocks to watch, beside the first of each situation
    #[arg(long, value_name = "A-B", value_delimiter = ',')]
    blocks: Vec<BlockRange>,
    /// Another run, to show beside this one where they first part
    #[arg(long, value_name = "DIR")]
    diff: Option<PathBuf>,
    /// The page, or a folder for it; its figures go beside it [default: report.html in the run]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

const MAX_BLOCKS: usize = 100;

pub fn execute(arguments: Arguments) -> Result<Reply> {
    let blocks: Vec<u64> =
        arguments.blocks.iter().flat_map(|range| range.blocks()).take(MAX_BLOCKS + 1).collect();
    ensure!(
        blocks.len() <= MAX_BLOCKS,
        "a page holds at most {MAX_BLOCKS} more blocks; `organism export` has no limit"
    );
    let other = arguments.diff.as_deref().map(Run::open).transpose()?;
    let page = match arguments.out {
        Some(folder) if folder.is_dir() || folder.to_string_lossy().ends_with('/') => {
            Page::in_folder(&folder)
        }
        Some(file) => Page { figures: file.with_extension("figures"), file },
        None => Page::in_folder(&arguments.run),
    };
    let written = organism::report(&arguments.run, &page, blocks, other.as_ref())?;
    let Page { file: page, figures } = page;
    let lines = vec![
        format!("Wrote {} ({:.1} MB).", page.display(), written.bytes as f64 / 1e6),
        format!(
            "It has {}, also in {} as SVG and PNG.",
            organism::counted(written.figures.len(), "figure"),
            figures.display()
        ),
    ];
    let (page, folder) = (page.to_string_lossy(), figures.to_string_lossy());
    Ok(Reply::done(
        lines,
        serde_json::json!({ "report": page, "bytes": written.bytes, "figure_folder": folder, "figures": written.figures }),
    ))
}
