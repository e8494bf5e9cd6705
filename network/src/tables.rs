//! Reading connectome tables, in the forms that people have them in.

mod annotations;
mod columnar;
mod delimited;
mod download;
mod edges;
mod field;
mod folder;
mod ids;
mod text;

use std::path::Path;

use anyhow::{Context, Result, ensure};

pub(crate) use self::download::fetch_flywire;
pub use self::download::{FLYWIRE_TERMS, Progress, is_known_edition};
pub(crate) use self::edges::read_network;
pub(crate) use self::field::Field;
pub(crate) use self::folder::TableSet;
pub(crate) use self::ids::looks_rounded;
pub use self::ids::read_id_file;

/// Six times the largest FlyWire edge list.
pub const MAX_ROWS: u64 = 100_000_000;
/// Thirty-five times the fly's brain.
pub const MAX_NEURONS: usize = 5_000_000;

/// A column that a reader wants, under any of its lower-case names.
#[derive(Clone, Copy)]
struct Column {
    names: &'static [&'static str],
    required: bool,
}

impl Column {
    const fn required(names: &'static [&'static str]) -> Self {
        Self { names, required: true }
    }

    const fn optional(names: &'static [&'static str]) -> Self {
        Self { names, required: false }
    }
}

/// For each wanted column that a table has: its place, and the name it has there.
type Header<const N: usize> = [Option<(usize, &'static str)>; N];

/// What a table's rows are given to, with the header that they came under.
trait Visit<const N: usize>: FnMut(&Header<N>, &[Field; N]) -> Result<()> {}
impl<const N: usize, F: FnMut(&Header<N>, &[Field; N]) -> Result<()>> Visit<N> for F {}

/// Finds the wanted columns among a table's names, whatever their case, spaces and order.
fn match_header<const N: usize>(names: &[String], wanted: &[Column; N]) -> Result<Header<N>> {
    let plain: Vec<_> =
        names.iter().map(|n| n.trim().to_lowercase().replace([' ', '-'], "_")).collect();
    let mut header = [None; N];
    for (found, column) in header.iter_mut().zip(wanted) {
        let place = |name: &'static str| Some((plain.iter().position(|own| own == name)?, name));
        *found = column.names.iter().copied().find_map(place);
        match found {
            Some((_, name)) => ensure!(
                plain.iter().filter(|own| own == name).count() == 1,
                "two columns are called {name}; keep one"
            ),
            None => ensure!(
                !column.required,
                "there is no column {}; the header has: {:.200}",
                column.names.join(" or "),
                names.join(", ").escape_debug().to_string()
            ),
        }
    }
    Ok(header)
}

fn check_rows(rows: u64) -> Result<()> {
    ensure!(rows <= MAX_ROWS, "it has more than {MAX_ROWS} rows, which is the limit");
    Ok(())
}

/// Gives every row of a text, Parquet or Feather table to `visit`. Errors name file and row.
fn read_rows<const N: usize>(
    path: &Path,
    wanted: &[Column; N],
    visit: impl Visit<N>,
) -> Result<()> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    match extension.to_str() {
        Some("parquet") => columnar::read_parquet(path, wanted, visit),
        Some("feather" | "arrow") => columnar::read_feather(path, wanted, visit),
        _ => delimited::read(path, wanted, visit),
    }
    .with_context(|| path.display().to_string())
}
