//! Ranking the blocks of runs whose world has a grader.

use organism_audits::Replay;
use organism_base::{Context, Result, ensure};
use organism_harness::Detail;
use organism_harness::world::Grade;
use organism_runs::Run;

/// Replays every block of the runs, and gives each with its name, best first.
pub fn grade(runs: &[Run]) -> Result<Vec<(String, Grade)>> {
    let mut grades = Vec::new();
    for run in runs {
        let (folder, world) =
            (run.folder.display(), |run: &Run| run.manifest.experiment.body.kind().name);
        ensure!(
            world(run) == world(&runs[0]),
            "{folder} is of another world than {}",
            runs[0].folder.display()
        );
        let (rig, ledger) = (run.rig(None)?, run.ledger()?.sound()?);
        let blocks: Vec<u64> = (1..=ledger.blocks()).collect();
        grades.extend(Replay::new(run, &rig, &ledger)?.map(
            &blocks,
            Detail::OneIn(u32::MAX / 2),
            |block, record, _| {
                let ungraded =
                    || format!("the world of {folder} has no grader; `status` gives its rewards");
                let name =
                    format!("{folder} block {block} ({})", rig.experiment.slot(block).situation);
                Ok((name, record.outcome.grade.with_context(ungraded)?))
            },
        )?);
    }
    grades.sort_by(|a, b| a.1.compare(&b.1));
    Ok(grades)
}
