use anyhow::Result;
use clap_complete::Shell;

use crate::output::Reply;

/// Print a script that completes this command in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(organism completions bash)")]
pub struct Arguments {
    shell: Shell,
}

pub fn execute(arguments: Arguments) -> Result<Reply> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut crate::command_line(), "organism", &mut script);
    let script = String::from_utf8(script)?;
    Ok(Reply::done(vec![script.clone()], serde_json::json!({ "script": script })))
}
