//! Root ids, and the ways in which spreadsheets ruin them.
//!
//! An id has 18 digits and a double keeps 15 or 16. A ruined id can be another neuron's, so none
//! is ever repaired.

use std::path::Path;

use organism_base::{Context, Error, Result, ensure};

use super::delimited;
use super::field::Field;
use super::header::Column;
use super::rows::read_rows;

const CURE: &str = "a spreadsheet or a floating-point column has lost its last digits; go back to \
                    the original file, and keep ids as text or 64-bit integers";

impl Field<'_> {
    #[inline(always)]
    pub fn id(self) -> Result<u64> {
        // The bound is that of the 64-bit integers in which pandas and Parquet files hold ids.
        self.whole().filter(|&id| id <= i64::MAX as u64).ok_or_else(|| self.not_an_id())
    }

    #[cold]
    fn not_an_id(self) -> Error {
        let text = self.text();
        match text.replace(',', ".").parse::<f64>() {
            _ if text.is_empty() => Error::invalid("a root id is blank"),
            _ if text.bytes().all(|byte| byte.is_ascii_digit())
                && !matches!(self, Field::Real(_)) =>
            {
                Error::invalid(format!("the root id `{text:.40}` is too large for 64 bits"))
            }
            Ok(number) if number >= 0.0 => {
                Error::invalid(format!("the root id `{text:.40}` is ruined: {CURE}"))
            }
            _ => Error::invalid(format!(
                "`{:.40}` is not a root id, which is a whole number",
                text.escape_debug().to_string()
            )),
        }
    }
}

/// Whether an id has more than 15 digits, and only zeros past the 15th.
#[inline]
pub fn looks_rounded(id: u64) -> bool {
    id.is_multiple_of(10) && id >= 10u64.pow(15) && id.is_multiple_of(10u64.pow(id.ilog10() - 14))
}

/// Watches a column of ids. One in a thousand real ids looks rounded, so only a whole column can
/// show that it was. The same goes for ids that went through a double and were written out in full.
#[derive(Default)]
pub struct Rounding {
    example: Option<u64>,
    not_decimal: bool,
    not_binary: bool,
    differs: bool,
}

impl Rounding {
    #[inline]
    pub fn note(&mut self, id: u64) -> u64 {
        if !(self.not_decimal && self.not_binary) && id >= 10u64.pow(15) {
            self.differs |= *self.example.get_or_insert(id) != id;
            self.not_decimal |= !looks_rounded(id);
            self.not_binary |= id < 1 << 58 || id as f64 as u64 != id;
        }
        id
    }

    pub fn check(&self, path: &Path) -> Result<()> {
        let Some(id) = self.example else { return Ok(()) };
        let path = path.display();
        ensure!(self.not_decimal, "{path}: every root id ends in zeros, as {id} does: {CURE}");
        ensure!(
            self.not_binary || !self.differs,
            "{path}: every root id is a round number in binary, as {id} is: {CURE}"
        );
        Ok(())
    }
}

/// Reads a file of root ids: a bare list, or a table with a `root_id` column.
pub fn read_id_file(path: &Path) -> Result<Vec<u64>> {
    let (mut ids, mut rounding) = (Vec::new(), Rounding::default());
    let mut take = |field: Field| field.id().map(|id| ids.push(rounding.note(id)));
    let list = delimited::read_list(path, &mut take).with_context(|| path.display().to_string())?;
    if !list {
        let column = Column::required(&["root_id", "pt_root_id", "flywire_id", "id"]);
        read_rows(path, &[column], |_, &[id]| take(id))?;
    }
    rounding.check(path)?;
    ensure!(!ids.is_empty(), "{}: it holds no ids", path.display());
    Ok(ids)
}
