//! Feather tables.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, RecordBatch, downcast_integer_array};
use arrow_schema::{ArrowError, DataType, Schema};
use organism_base::{Context, Result, bail};

use super::field::Field;
use super::header::{Column, Header, Visit, check_rows, match_header};

const UNREADABLE: &str = "its data cannot be read";

pub fn read<const N: usize>(path: &Path, wanted: &[Column; N], visit: impl Visit<N>) -> Result<()> {
    let open = |places| {
        arrow_ipc::reader::FileReader::try_new_buffered(File::open(path)?, places)
            .context("it is not a whole Feather (version 2) file")
    };
    let header = header_of(&open(None)?.schema(), wanted)?;
    let places: BTreeSet<usize> = header.iter().flatten().map(|found| found.0).collect();
    read_batches(open(Some(places.into_iter().collect()))?, wanted, visit)
}

fn header_of<const N: usize>(schema: &Schema, wanted: &[Column; N]) -> Result<Header<N>> {
    let names: Vec<_> = schema.fields().iter().map(|field| field.name().clone()).collect();
    match_header(&names, wanted)
}

fn read_batches<const N: usize>(
    batches: impl Iterator<Item = Result<RecordBatch, ArrowError>>,
    wanted: &[Column; N],
    mut visit: impl Visit<N>,
) -> Result<()> {
    let mut before = 0;
    for batch in batches {
        let batch = batch.context(UNREADABLE)?;
        check_rows((before + batch.num_rows()) as u64)?;
        let header = header_of(&batch.schema(), wanted)?;
        let mut columns: [Vec<Field>; N] = std::array::from_fn(|_| Vec::new());
        for (column, found) in columns.iter_mut().zip(header) {
            if let Some((at, name)) = found {
                *column = fields(batch.column(at)).with_context(|| format!("column {name}"))?;
            }
        }
        for row in 0..batch.num_rows() {
            let fields = columns.each_ref().map(|c| c.get(row).copied().unwrap_or(Field::Blank));
            visit(&header, &fields).with_context(|| format!("row {}", before + row + 1))?;
        }
        before += batch.num_rows();
    }
    Ok(())
}

fn fields<'a>(array: &'a dyn Array) -> Result<Vec<Field<'a>>> {
    fn all<'a, T>(
        values: impl IntoIterator<Item = Option<T>>,
        of: impl Fn(T) -> Field<'a>,
    ) -> Vec<Field<'a>> {
        values.into_iter().map(|value| value.map_or(Field::Blank, &of)).collect()
    }
    let text = |text: &'a str| Field::of_text(text.as_bytes());
    let integer =
        |value: i128| u64::try_from(value).map_or(Field::Real(value as f64), Field::Whole);
    Ok(downcast_integer_array!(
        array => all(array, |value| integer(value.into())),
        DataType::Float32 => all(array.as_primitive::<Float32Type>(), |real| Field::Real(real.into())),
        DataType::Float64 => all(array.as_primitive::<Float64Type>(), Field::Real),
        DataType::Utf8 => all(array.as_string::<i32>(), text),
        DataType::LargeUtf8 => all(array.as_string::<i64>(), text),
        DataType::Utf8View => all(array.as_string_view(), text),
        DataType::Null => vec![Field::Blank; array.len()],
        // A pandas category: each row is a place in a list of values.
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let values = fields(dictionary.values())?;
            let value = |place: Field| values.get(place.whole()? as usize).copied();
            let places = fields(dictionary.keys())?;
            places.into_iter().map(|place| value(place).unwrap_or(Field::Blank)).collect()
        }
        other => bail!("it has the type {other}, and must hold plain numbers or text"),
    ))
}
