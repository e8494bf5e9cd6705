//! Writing a table, piece by piece, as CSV, gzipped CSV or Parquet, by its file's ending.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::Write;
use std::path::Path;

use flate2::write::GzEncoder;
use organism_base::{Outputs, Result};

use super::values::{Rows, Values};
use super::write_parquet::write_parquet;

/// Whether a table of this name is written as Parquet.
pub fn is_parquet(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("parquet"))
}

/// Has `fill` give the rows. The file appears whole or not at all.
pub fn write_table(
    outputs: &Outputs,
    path: &Path,
    columns: &[&str],
    fill: impl FnOnce(Rows) -> Result<()>,
) -> Result<()> {
    let gzip = path.extension().is_some_and(|ending| ending == "gz");
    outputs.write_with(path, |file| {
        if is_parquet(path) {
            write_parquet(file, columns, fill)
        } else if gzip {
            write_csv(GzEncoder::new(file, flate2::Compression::fast()), columns, fill)?
                .try_finish()
                .map_err(Into::into)
        } else {
            write_csv(file, columns, fill).map(drop)
        }
    })
}

/// Text that a spreadsheet would take for a formula gets the quote that tells it not to.
pub fn inert(text: &str) -> Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

fn write_csv<W: Write>(
    file: W,
    columns: &[&str],
    fill: impl FnOnce(Rows) -> Result<()>,
) -> Result<W> {
    let (mut writer, mut field) = (csv::Writer::from_writer(file), String::new());
    writer.write_record(columns.iter().map(|name| inert(name).into_owned()))?;
    fill(&mut |columns| {
        for row in 0..columns[0].len() {
            for column in &columns {
                field.clear();
                match column {
                    Values::Integers(values) => {
                        field.push_str(itoa::Buffer::new().format(values[row]))
                    }
                    Values::Reals(values) => write!(field, "{:?}", values[row])?,
                    Values::Texts(values) => field.push_str(&inert(values[row])),
                }
                writer.write_field(&field).map_err(std::io::Error::from)?;
            }
            writer.write_record(None::<&[u8]>).map_err(std::io::Error::from)?;
        }
        Ok(())
    })?;
    Ok(writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
}
