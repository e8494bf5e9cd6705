use clap_complete::Shell;
use organism::Result;

use crate::output::Reply;

/// Print a script that completes this command in a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(organism completions bash)")]
pub struct Arguments {
    shell: Shell,
}

pub fn execute(arguments: Arguments, mut command_line: clap::Command) -> Result<Reply> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command_line, "organism", &mut script);
    let script = String::from_utf8_lossy(&script).into_owned();
    Ok(Reply::done(vec![script.clone()], serde_json::json!({ "script": script })))
}
