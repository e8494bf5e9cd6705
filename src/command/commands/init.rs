use std::path::PathBuf;

use organism::Result;

use crate::output::Reply;

/// Write a commented experiment file that holds every default
#[derive(clap::Args)]
#[command(after_help = "Example:\n  organism init && organism run experiment.toml")]
pub struct Arguments {
    #[arg(default_value = "experiment.toml")]
    file: PathBuf,
}

pub fn execute(Arguments { file }: Arguments) -> Result<Reply> {
    organism::init(&file)?;
    let line = format!("Wrote {0}. Edit it, and then: organism run {0}", organism::quoted(&file));
    Ok(Reply::done(vec![line], serde_json::json!({ "file": file.to_string_lossy() })))
}
