//! Writing a Parquet table, a row group at a time.

use std::io::Write;
use std::mem::take;
use std::sync::Arc;

use organism_base::{Context, Result};
use parquet::basic::{Compression, ConvertedType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use super::values::{Rows, Values};

/// What the file says wrote it.
const WRITER: &str = "organism";
/// Rows are held back until they make a row group of this many values.
const GROUP_VALUES: usize = 4 << 20;

/// A column of a row group that is not yet written.
enum Held {
    Integers(Vec<i64>),
    Reals(Vec<f64>),
    Texts(Vec<ByteArray>),
}

impl Held {
    fn like(values: &Values) -> Self {
        match values {
            Values::Integers(_) => Self::Integers(Vec::new()),
            Values::Reals(_) => Self::Reals(Vec::new()),
            Values::Texts(_) => Self::Texts(Vec::new()),
        }
    }

    fn add(&mut self, values: Values) {
        match (self, values) {
            (Self::Integers(held), Values::Integers(values)) => held.extend(values),
            (Self::Reals(held), Values::Reals(values)) => held.extend(values),
            (Self::Texts(held), Values::Texts(values)) => {
                for same in values.chunk_by(|a, b| a == b) {
                    held.extend(std::iter::repeat_n(ByteArray::from(same[0]), same.len()));
                }
            }
            _ => unreachable!("a column keeps its type"),
        }
    }

    fn describe(&self, name: &str) -> parquet::errors::Result<Arc<Type>> {
        let (physical, meaning) = match self {
            Self::Integers(_) => (Physical::INT64, ConvertedType::NONE),
            Self::Reals(_) => (Physical::DOUBLE, ConvertedType::NONE),
            Self::Texts(_) => (Physical::BYTE_ARRAY, ConvertedType::UTF8),
        };
        let column = Type::primitive_type_builder(name, physical).with_converted_type(meaning);
        column.with_repetition(Repetition::REQUIRED).build().map(Arc::new)
    }
}

pub fn write_parquet(
    file: impl Write + Send,
    columns: &[&str],
    fill: impl FnOnce(Rows) -> Result<()>,
) -> Result<()> {
    // The columns' types are known once the first rows come.
    let (mut file, mut writer, mut held, mut rows) = (Some(file), None, Vec::new(), 0);
    fill(&mut |values| {
        if let Some(file) = file.take() {
            held = values.iter().map(Held::like).collect();
            writer = Some(begin_parquet(file, columns, &held).context("Parquet")?);
        }
        rows += values[0].len();
        held.iter_mut().zip(values).for_each(|(held, values)| held.add(values));
        if let Some(writer) = writer.as_mut().filter(|_| rows * columns.len() >= GROUP_VALUES) {
            write_group(writer, &mut held).context("Parquet")?;
            rows = 0;
        }
        Ok(())
    })?;
    let finish = |mut writer| write_group(&mut writer, &mut held).and_then(|()| writer.close());
    writer.map(finish).transpose().context("Parquet").map(drop)
}

fn begin_parquet<W: Write + Send>(
    file: W,
    names: &[&str],
    held: &[Held],
) -> parquet::errors::Result<SerializedFileWriter<W>> {
    let fields = names
        .iter()
        .zip(held)
        .map(|(name, column)| column.describe(name))
        .collect::<Result<_, _>>()?;
    let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
    let properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_created_by(WRITER.into());
    SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties.build()))
}

fn write_group(
    writer: &mut SerializedFileWriter<impl Write + Send>,
    held: &mut [Held],
) -> parquet::errors::Result<()> {
    let mut group = writer.next_row_group()?;
    for values in held {
        let Some(mut column) = group.next_column()? else { break };
        match values {
            Held::Integers(values) => {
                column.typed::<Int64Type>().write_batch(&take(values), None, None)
            }
            Held::Reals(values) => {
                column.typed::<DoubleType>().write_batch(&take(values), None, None)
            }
            Held::Texts(values) => {
                column.typed::<ByteArrayType>().write_batch(&take(values), None, None)
            }
        }?;
        column.close()?;
    }
    group.close().map(drop)
}
