//! Reading a table in whichever format its name says.

use std::path::Path;

use organism_base::{Context, Result};

use super::header::{Column, Visit};
use super::{delimited, feather, parquet};

/// Gives every row of a text, Parquet or Feather table to `visit`. Errors name file and row.
pub fn read_rows<const N: usize>(
    path: &Path,
    wanted: &[Column; N],
    visit: impl Visit<N>,
) -> Result<()> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    match extension.to_str() {
        Some("parquet") => parquet::read(path, wanted, visit),
        Some("feather" | "arrow") => feather::read(path, wanted, visit),
        _ => delimited::read(path, wanted, visit),
    }
    .with_context(|| path.display().to_string())
}
