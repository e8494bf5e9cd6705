//! Parquet tables, read column by column.

use std::fs::File;
use std::path::Path;

use organism_base::{Context, Result, bail, ensure};
use parquet::basic::{ConvertedType, LogicalType};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::field::Field;
use super::header::{Column, Visit, check_rows, match_header};

const BATCH: usize = 1 << 14;
const UNREADABLE: &str = "its data cannot be read";

pub fn read<const N: usize>(
    path: &Path,
    wanted: &[Column; N],
    mut visit: impl Visit<N>,
) -> Result<()> {
    let file =
        SerializedFileReader::new(File::open(path)?).context("it is not a whole Parquet file")?;
    let about = file.metadata().file_metadata();
    check_rows(about.num_rows().unsigned_abs())?;
    let schema = about.schema_descr();
    let names: Vec<String> = schema.columns().iter().map(|column| column.path().string()).collect();
    let header = match_header(&names, wanted)?;

    let mut before = 0;
    for group in 0..file.num_row_groups() {
        let group = file.get_row_group(group).context(UNREADABLE)?;
        let mut columns: [Option<Batches>; N] = std::array::from_fn(|_| None);
        for (column, found) in columns.iter_mut().zip(header) {
            if let Some((at, name)) = found {
                let reader = group.get_column_reader(at).context(UNREADABLE)?;
                *column = Some(
                    Batches::new(reader, &schema.column(at))
                        .with_context(|| format!("column {name}"))?,
                );
            }
        }
        let mut left = group.metadata().num_rows().unsigned_abs() as usize;
        while left > 0 {
            let rows = left.min(BATCH);
            check_rows((before + rows) as u64)?;
            let mut fields: [Vec<Field>; N] = std::array::from_fn(|_| Vec::new());
            for (fields, column) in fields.iter_mut().zip(&mut columns) {
                *fields = column
                    .as_mut()
                    .map(|column| column.next(rows))
                    .transpose()?
                    .unwrap_or_default();
            }
            for row in 0..rows {
                let fields = fields
                    .each_ref()
                    .map(|column| column.get(row).copied().unwrap_or(Field::Blank));
                visit(&header, &fields).with_context(|| format!("row {}", before + row + 1))?;
            }
            (before, left) = (before + rows, left - rows);
        }
    }
    Ok(())
}

/// One column of a row group.
struct Batches {
    reader: ColumnReader,
    unsigned: bool,
    /// The last batch's texts, which its fields borrow.
    texts: Vec<ByteArray>,
}

impl Batches {
    fn new(reader: ColumnReader, about: &ColumnDescriptor) -> Result<Self> {
        use ConvertedType::*;
        let unsigned = matches!(about.converted_type(), UINT_8 | UINT_16 | UINT_32 | UINT_64);
        let plain = match about.converted_type() {
            NONE => matches!(about.logical_type_ref(), None | Some(LogicalType::Unknown)),
            UTF8 | ENUM | INT_8 | INT_16 | INT_32 | INT_64 => true,
            _ => unsigned,
        };
        ensure!(plain && about.max_rep_level() == 0, "it must hold plain numbers or text");
        Ok(Self { reader, unsigned, texts: Vec::new() })
    }

    fn next(&mut self, rows: usize) -> Result<Vec<Field<'_>>> {
        let unsigned = self.unsigned;
        let integer = |value: i64| match value >= 0 || unsigned {
            true => Field::Whole(value as u64),
            false => Field::Real(value as f64),
        };
        let narrow =
            |&value: &i32| integer(if unsigned { (value as u32).into() } else { value.into() });
        match &mut self.reader {
            ColumnReader::Int32ColumnReader(reader) => {
                fields(reader, rows, &mut Vec::new(), narrow)
            }
            ColumnReader::Int64ColumnReader(reader) => {
                fields(reader, rows, &mut Vec::new(), |&value| integer(value))
            }
            ColumnReader::FloatColumnReader(reader) => {
                fields(reader, rows, &mut Vec::new(), |&value| Field::Real(value.into()))
            }
            ColumnReader::DoubleColumnReader(reader) => {
                fields(reader, rows, &mut Vec::new(), |&value| Field::Real(value))
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                fields(reader, rows, &mut self.texts, |text| Field::of_text(text.data()))
            }
            _ => bail!("a column must hold plain numbers or text"),
        }
    }
}

/// The next rows of a column. Parquet stores only the values that are there, and which those are.
fn fields<'stored, 'field, T: DataType>(
    reader: &mut ColumnReaderImpl<T>,
    rows: usize,
    values: &'stored mut Vec<T::T>,
    field: impl Fn(&'stored T::T) -> Field<'field>,
) -> Result<Vec<Field<'field>>> {
    let mut present = Vec::new();
    values.clear();
    let (read, ..) =
        reader.read_records(rows, Some(&mut present), None, values).context(UNREADABLE)?;
    ensure!(read == rows, "{UNREADABLE}: a column is cut short");
    let whole = values.len() == rows;
    let mut values = values.iter().map(field);
    Ok(match whole {
        true => values.collect(),
        false => present
            .iter()
            .map(|&is| (is > 0).then(|| values.next()).flatten().unwrap_or(Field::Blank))
            .collect(),
    })
}
