use std::path::PathBuf;

use organism::{Experiment, Result, Signal, Signals};

use crate::options::{body_help, setting};
use crate::output::{self, Reply};

/// List the signals that a body gives a controller, and the actions that it takes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  organism columns --body robot.xml")]
pub struct Arguments {
    /// Take the body from an experiment file
    experiment: Option<PathBuf>,
    #[arg(long, value_name = "BODY", help = body_help())]
    body: Option<String>,
}

pub fn execute(arguments: Arguments) -> Result<Reply> {
    let body = setting("body.model", arguments.body);
    let columns =
        organism::columns(&Experiment::load(arguments.experiment.as_deref(), body.as_slice())?)?;
    let lists = [&columns.observation, &columns.action];
    let row = |at: usize| {
        let names = lists.map(|names| names.get(at).cloned().unwrap_or_default());
        [at.to_string()].into_iter().chain(names).collect()
    };
    let rows = (0..lists[0].len().max(lists[1].len())).map(row);
    let mut lines =
        vec![output::table(&["column", "observation", "action"], 3, rows), String::new()];

    let Signals { names, groups } = Signals::of(&columns);
    let group = |Signal { name, columns }: &Signal| {
        let parts: Vec<&str> = columns.iter().map(|&at| names[at as usize].as_str()).collect();
        vec![name.clone(), parts.join(", ")]
    };
    if !groups.is_empty() {
        lines.extend([
            output::table(&["signal", "its values"], 2, groups.iter().map(group)),
            String::new(),
        ]);
    }
    lines.push(format!(
        "An input's `sense` can be any of these observations or signals. A step is {} s.",
        columns.step_s
    ));
    Ok(Reply::done(lines, serde_json::to_value(&columns)?))
}
