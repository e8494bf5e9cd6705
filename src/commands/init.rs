use std::path::PathBuf;

use anyhow::{Result, ensure};
use organism_network::files;
use organism_scenarios::DEFAULT_EXPERIMENT;

use crate::output::Reply;

/// Write a commented experiment file that holds every default
#[derive(clap::Args)]
#[command(after_help = "Example:\n  organism init && organism run experiment.toml")]
pub struct Arguments {
    #[arg(default_value = "experiment.toml")]
    file: PathBuf,
}

pub fn execute(Arguments { file }: Arguments) -> Result<Reply> {
    ensure!(
        file.symlink_metadata().is_err(),
        "{} exists, and is not overwritten; give another name",
        file.display()
    );
    files::write(&file, DEFAULT_EXPERIMENT)?;
    let line =
        format!("Wrote {0}. Edit it, and then: organism run {0}", organism_runs::quoted(&file));
    Ok(Reply::done(vec![line], serde_json::json!({ "file": file.to_string_lossy() })))
}
