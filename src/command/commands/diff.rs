use std::path::PathBuf;

use organism::{Result, Run, Setting, diff};

use crate::output::{self, Reply};

/// Find the first block and step at which two runs part
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  organism diff results/a results/b
  organism report results/a --diff results/b     the same, side by side")]
pub struct Arguments {
    first: PathBuf,
    second: PathBuf,
}

pub fn execute(arguments: Arguments) -> Result<Reply> {
    let diff = diff([&Run::open(&arguments.first)?, &Run::open(&arguments.second)?])?;
    let mut lines = diff.sentences();
    let names = [&arguments.first, &arguments.second].map(|folder| folder.display().to_string());
    for (title, settings) in [("ledger", &diff.ledger), ("setting", &diff.settings)] {
        if !settings.is_empty() {
            let rows = settings.iter().map(|setting: &Setting| setting.shown().to_vec());
            lines.extend([String::new(), output::table(&[title, &names[0], &names[1]], 3, rows)]);
        }
    }
    Ok(Reply::check(diff.identical, lines, serde_json::to_value(&diff)?))
}
