//! Finding the neurons that carry a signal.

use std::path::PathBuf;

use organism_audits::Replay;
use organism_audits::pathways::{Pathways, Request};
use organism_base::{Result, Watcher};
use organism_connectome::inline_id_files;
use organism_plots::draw_circuit;
use organism_runs::Run;

/// Ranks the types and connections between two sets of cells, cuts the best, and finds a few types
/// that suffice. The cuts become an audit of the run. Also gives the files of the circuit's drawing.
pub fn pathways(
    run: &Run,
    request: &Request,
    watcher: &dyn Watcher,
) -> Result<(Pathways, Vec<PathBuf>)> {
    let [from, to] =
        [&request.from, &request.to].map(|selector| inline_id_files(selector, ".".as_ref()));
    let request = Request { from: from?, to: to?, ..request.clone() };
    let (rig, ledger) = (run.rig(None)?, run.ledger()?.sound()?);
    run.check_physics(&rig)?;
    let found =
        organism_audits::pathways::pathways(&Replay::new(run, &rig, &ledger)?, &request, watcher)?;
    let source = format!(
        "Run {:.16}: {}.",
        ledger.head().unwrap_or_default(),
        run.manifest.describe_controller()
    );
    let figures = draw_circuit(&found, &run.path("audits").join(&found.audit), &source)?;
    Ok((found, figures))
}
