use std::path::PathBuf;

use organism::{Grade, Result, Run};
use serde_json::{Value, json};

use crate::output::{self, Reply};

/// Grade the episodes of runs whose world has a grader, best first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  organism grade results/mine results/theirs")]
pub struct Arguments {
    /// Run directories. They are replayed from their stored actions or modules
    #[arg(required = true)]
    runs: Vec<PathBuf>,
}

pub fn execute(arguments: Arguments) -> Result<Reply> {
    let runs: Vec<Run> =
        arguments.runs.iter().map(|folder| Run::open(folder)).collect::<Result<_>>()?;
    let grades = organism::grade(&runs)?;
    Ok(Reply::done(
        vec![table("episode, best first", &grades)],
        json!({ "episodes": json("episode", &grades) }),
    ))
}

pub fn table(title: &str, grades: &[(String, Grade)]) -> String {
    let header: Vec<&str> = [title]
        .into_iter()
        .chain(grades.iter().take(1).flat_map(|(_, grade)| grade.titles()))
        .collect();
    output::table(
        &header,
        1,
        grades
            .iter()
            .map(|(name, grade)| [name.clone()].into_iter().chain(grade.shown()).collect()),
    )
}

pub fn json(key: &str, grades: &[(String, Grade)]) -> Value {
    let named = |(name, grade): &(String, Grade)| {
        let mut object: Value = grade.scores.iter().map(|score| (score.key, score.value)).collect();
        object[key] = name.as_str().into();
        object
    };
    grades.iter().map(named).collect()
}
