use std::path::PathBuf;

use anyhow::{Result, ensure};
use organism_audits::Replay;
use organism_harness::Detail;
use organism_harness::body::Grade;
use organism_runs::Run;
use serde_json::{Value, json};

use crate::output::{self, Reply};

/// Grade the episodes of cart-pole runs, best first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  organism grade results/mine results/theirs")]
pub struct Arguments {
    /// Run directories. They are replayed from their stored actions or modules
    #[arg(required = true)]
    runs: Vec<PathBuf>,
}

pub fn execute(arguments: Arguments) -> Result<Reply> {
    let mut grades = Vec::new();
    for folder in &arguments.runs {
        let run = Run::open(folder)?;
        ensure!(
            run.manifest.experiment.body.is_cartpole(),
            "{} is not a cart-pole run; `status` gives its rewards",
            folder.display()
        );
        let (rig, ledger) = (run.rig(None)?, run.ledger()?.sound()?);
        let blocks: Vec<u64> = (1..=ledger.blocks()).collect();
        let graded = Replay::new(&run, &rig, &ledger)?.map(
            &blocks,
            Detail::Numbers,
            |block, record, _| {
                let name = format!(
                    "{} block {block} ({})",
                    folder.display(),
                    rig.experiment.slot(block).situation
                );
                Ok(record.outcome.grade.map(|grade| (name, grade)))
            },
        )?;
        grades.extend(graded.into_iter().flatten());
    }
    grades.sort_by(|a, b| a.1.rank(&b.1));
    Ok(Reply::done(
        vec![table("episode, best first", &grades)],
        json!({ "episodes": json("episode", &grades) }),
    ))
}

pub fn table(title: &str, grades: &[(String, Grade)]) -> String {
    let header: Vec<&str> = [title].into_iter().chain(Grade::TITLES).collect();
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
        let mut object = json!(grade);
        object[key] = name.as_str().into();
        object
    };
    grades.iter().map(named).collect()
}
