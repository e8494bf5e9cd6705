//! Writing the page of a run or a sweep.

use std::path::Path;

use organism_audits::sweep::Sweep;
use organism_base::{Result, ensure};
use organism_plots::{Page, Report, Written, report_sweep};
use organism_runs::Run;

/// Writes a page and its figures. A run's also shows `blocks`, and where it parts from `other`. If
/// the record is damaged, the page says only that, and so does the error.
pub fn report(
    folder: &Path,
    page: &Page,
    blocks: Vec<u64>,
    other: Option<&Run>,
) -> Result<Written> {
    // Its damage says nothing against this run.
    other.map(Run::inspect).transpose()?;
    let write = || {
        if Sweep::is_in(folder) {
            ensure!(
                blocks.is_empty() && other.is_none(),
                "--blocks and --diff are for runs, and this is a sweep"
            );
            return report_sweep(&Sweep::open(folder)?, page);
        }
        Report { run: &Run::open(folder)?, blocks, other }.write(page)
    };
    write().inspect_err(|error| {
        if error.damage().is_some() {
            // The error is what matters, also if the page cannot be written.
            let _ = page.write_failure(folder, &error.to_string());
        }
    })
}
