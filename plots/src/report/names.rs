//! How a report refers to things, without giving away where they lie on their author's disk.

use std::path::PathBuf;

use organism_runs::Run;

/// A run's name is its folder's. The rest of its path is the author's own business.
pub fn name_of(run: &Run) -> PathBuf {
    let whole = run.folder.canonicalize().unwrap_or(run.folder.clone());
    whole.file_name().map_or(whole.clone(), PathBuf::from)
}
