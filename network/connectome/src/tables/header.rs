//! The columns that a reader wants, found among those that a table has.

use organism_base::{Result, ensure};

use super::field::Field;

/// Six times the largest FlyWire edge list.
pub const MAX_ROWS: u64 = 100_000_000;
/// Thirty-five times the fly's brain.
pub const MAX_NEURONS: usize = 5_000_000;

/// A column that a reader wants, under any of its lower-case names.
#[derive(Clone, Copy)]
pub struct Column {
    pub names: &'static [&'static str],
    pub required: bool,
}

impl Column {
    pub const fn required(names: &'static [&'static str]) -> Self {
        Self { names, required: true }
    }

    pub const fn optional(names: &'static [&'static str]) -> Self {
        Self { names, required: false }
    }
}

/// For each wanted column that a table has: its place, and the name it has there.
pub type Header<const N: usize> = [Option<(usize, &'static str)>; N];

/// What a table's rows are given to, with the header that they came under.
pub trait Visit<const N: usize>: FnMut(&Header<N>, &[Field; N]) -> Result<()> {}
impl<const N: usize, F: FnMut(&Header<N>, &[Field; N]) -> Result<()>> Visit<N> for F {}

/// Finds the wanted columns among a table's names, whatever their case, spaces and order.
pub fn match_header<const N: usize>(names: &[String], wanted: &[Column; N]) -> Result<Header<N>> {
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

pub fn check_rows(rows: u64) -> Result<()> {
    ensure!(rows <= MAX_ROWS, "it has more than {MAX_ROWS} rows, which is the limit");
    Ok(())
}
