use anyhow::Result;
use organism_harness::body::ModelFiles;
use organism_harness::{Mind, Rig};
use organism_scenarios::Experiment;

use crate::options::setting;
use crate::output::{self, Reply};

/// List what a controller observes of a body, and the actions that it must give
#[derive(clap::Args)]
#[command(after_help = "Example:\n  organism columns --body robot.xml")]
pub struct Arguments {
    /// quadruped, cartpole, or an MJCF model [default: quadruped]
    #[arg(long, value_name = "BODY")]
    body: Option<String>,
}

pub fn execute(arguments: Arguments) -> Result<Reply> {
    let experiment = Experiment::load(None, setting("body.model", arguments.body).as_slice())?;
    let files = ModelFiles::of(&experiment.body)?;
    let columns = Rig::new(experiment, files, Mind::Absent)?.columns;
    let lists = [&columns.observation, &columns.action];
    let row = |at: usize| {
        [at.to_string()]
            .into_iter()
            .chain(lists.map(|names| names.get(at).cloned().unwrap_or_default()))
            .collect()
    };
    let rows = (0..lists[0].len().max(lists[1].len())).map(row);
    let lines = vec![
        output::table(&["column", "observation", "action"], 3, rows),
        format!("A step is {} s.", columns.step_s),
    ];
    Ok(Reply::done(lines, serde_json::to_value(&columns)?))
}
