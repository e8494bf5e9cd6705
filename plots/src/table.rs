//! Writing a table, piece by piece, as CSV, gzipped CSV or Parquet, by its file's ending.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use organism_network::files;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};

const WRITER: &str = "organism";

/// One column of some rows. Root ids are integers, and never pass through a float.
pub enum Values<'a> {
    Integers(Vec<i64>),
    Reals(Vec<f64>),
    Texts(Vec<&'a str>),
}

/// Takes the next rows, as one `Values` for each column.
pub type Rows<'a> = &'a mut dyn FnMut(Vec<Values>) -> Result<()>;

pub fn is_parquet(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("parquet"))
}

/// Has `fill` give the rows. The file appears whole or not at all. It may replace an earlier table
/// of the same kind, and never any other file.
pub fn write_table(
    path: &Path,
    columns: &[&str],
    fill: impl FnOnce(Rows) -> Result<()>,
) -> Result<()> {
    let gzip = path.extension().is_some_and(|ending| ending == "gz");
    ensure!(
        !path.exists() || path.is_file() && is_ours(path, columns, gzip).unwrap_or(false),
        "{} exists and is not an earlier table of this kind, so it is not overwritten; give another name",
        path.display()
    );
    files::create_folder(files::folder_of(path))?;
    files::write_with(path, |file| {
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

fn is_ours(path: &Path, columns: &[&str], gzip: bool) -> Result<bool> {
    let file = File::open(path)?;
    if file.metadata()?.len() == 0 {
        return Ok(true);
    } else if is_parquet(path) {
        return Ok(SerializedFileReader::new(file)?.metadata().file_metadata().created_by()
            == Some(WRITER));
    }
    let text: Box<dyn Read> =
        if gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
    Ok(csv::Reader::from_reader(text.take(1 << 20))
        .headers()?
        .iter()
        .eq(columns.iter().map(|name| inert(name))))
}

/// Text that a spreadsheet would take for a formula gets the quote that tells it not to.
fn inert(text: &str) -> Cow<'_, str> {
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
        let rows = match &columns[0] {
            Values::Integers(values) => values.len(),
            Values::Reals(values) => values.len(),
            Values::Texts(values) => values.len(),
        };
        for row in 0..rows {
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

fn write_parquet(
    file: impl Write + Send,
    columns: &[&str],
    fill: impl FnOnce(Rows) -> Result<()>,
) -> Result<()> {
    // The columns' types are known once the first rows come.
    let (mut file, mut writer) = (Some(file), None);
    fill(&mut |values| {
        let arrays = values.into_iter().map(|values| match values {
            Values::Integers(values) => Arc::new(Int64Array::from(values)) as ArrayRef,
            Values::Reals(values) => Arc::new(Float64Array::from(values)),
            Values::Texts(values) => Arc::new(StringArray::from(values)),
        });
        let batch = RecordBatch::try_from_iter(columns.iter().zip(arrays))?;
        if let Some(file) = file.take() {
            let properties = WriterProperties::builder()
                .set_compression(Compression::SNAPPY)
                .set_created_by(WRITER.into());
            let properties = properties.set_max_row_group_bytes(Some(64 << 20)).build();
            writer = Some(ArrowWriter::try_new(file, batch.schema(), Some(properties))?);
        }
        Ok(writer.iter_mut().try_for_each(|writer| writer.write(&batch))?)
    })?;
    writer.map(ArrowWriter::close).transpose()?;
    Ok(())
}
