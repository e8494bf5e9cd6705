//! Text tables, with commas, semicolons or tabs.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use organism_base::{Error, Result, bail, ensure};
use simd_csv::{ZeroCopyByteRecord as Record, ZeroCopyReader, ZeroCopyReaderBuilder};

use super::field::Field;
use super::header::{Column, Header, Visit, check_rows, match_header};
use super::text::{open, unreadable};

const MAX_LINE_BYTES: usize = 1 << 20;
const SEPARATORS: [u8; 4] = *b",;\t|";

fn reader<R: Read>(text: R, separator: u8) -> ZeroCopyReader<R> {
    let mut builder = ZeroCopyReaderBuilder::with_capacity(1 << 16);
    builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

struct Start<const N: usize> {
    header: Header<N>,
    separator: u8,
    columns: usize,
    /// Where the line after the header begins.
    offset: usize,
}

/// Finds the first line that names the wanted columns; titles and notes above it are passed over.
fn find_header<const N: usize>(opening: &[u8], wanted: &[Column; N]) -> Result<Start<N>> {
    let mut nearest = ((0, 0), Error::invalid("there is no header"));
    let mut offset = 0;
    for (text, line) in opening.split_inclusive(|&byte| byte == b'\n').zip(1..=100) {
        offset += text.len();
        for separator in SEPARATORS {
            let mut reader = reader(text, separator);
            let Ok(Some(record)) = reader.read_byte_record() else { continue };
            let names: Vec<String> =
                record.iter().map(|name| Field::of_text(name).text().into()).collect();
            let columns = names.len();
            match match_header(&names, wanted) {
                Ok(header) => return Ok(Start { header, separator, columns, offset }),
                Err(error) => {
                    let found = |column: &&Column| {
                        match_header(&names, &[Column::required(column.names)]).is_ok()
                    };
                    let nearness = (wanted.iter().filter(found).count(), columns);
                    if nearness > nearest.0 {
                        nearest = (nearness, error.context(format!("line {line}")));
                    }
                }
            }
        }
    }
    Err(nearest.1)
}

pub fn read<const N: usize>(
    path: &Path,
    wanted: &[Column; N],
    mut visit: impl Visit<N>,
) -> Result<()> {
    let (opening, rest) = open(path)?;
    let Start { header, separator, columns, offset } = find_header(&opening, wanted)?;
    let needed = wanted.iter().zip(header).filter(|(column, _)| column.required);
    let needed = needed.filter_map(|(_, found)| Some(found?.0 + 1)).max().unwrap_or(0);
    each_record(path, opening[offset..].chain(rest), offset, separator, |record| {
        if record.len() != columns {
            let fits = record.len() >= needed && record.iter().skip(columns).all(is_blank);
            ensure!(fits, "it has {} fields and the header has {columns}", record.len());
        }
        let mut fields = [Field::Blank; N];
        for (field, found) in fields.iter_mut().zip(&header) {
            if let Some(text) = found.and_then(|found| record.get(found.0)) {
                *field = Field::of_text(text);
            }
        }
        // Where semicolons part the fields, a point usually marks thousands.
        if separator == b';'
            && let Some(field) = fields.iter().find(|field| field.is_grouped_by('.'))
        {
            bail!(
                "in `{}` the point could mark thousands or decimals; save numbers without thousands separators",
                field.text()
            );
        }
        visit(&header, &fields)
    })
}

/// Reads a file that is only numbers, in lines or between commas. False if it has words in it.
pub fn read_list(path: &Path, mut take: impl FnMut(Field) -> Result<()>) -> Result<bool> {
    let (opening, rest) = open(path)?;
    if opening.iter().any(|byte| byte.is_ascii_alphabetic() && !b"eE".contains(byte)) {
        return Ok(false);
    }
    each_record(path, opening.chain(rest), 0, b',', |record| {
        let words = record.as_slice().split(|byte| b", \t;[]".contains(byte));
        words.filter(|word| !is_blank(word)).try_for_each(|word| take(Field::of_text(word)))
    })?;
    Ok(true)
}

#[inline]
fn is_blank(text: &[u8]) -> bool {
    matches!(Field::of_text(text), Field::Blank)
}

/// Ends once this many bytes have been read with no record taken.
struct Bounded<'a, R>(R, &'a Cell<usize>);

impl<R: Read> Read for Bounded<'_, R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let room = into.len().min(self.1.get());
        self.0.read(&mut into[..room]).inspect(|read| self.1.set(self.1.get() - read))
    }
}

/// Visits each record that is not blank. `text` begins `offset` bytes into the file's.
fn each_record(
    path: &Path,
    text: impl Read,
    offset: usize,
    separator: u8,
    mut visit: impl FnMut(&Record) -> Result<()>,
) -> Result<()> {
    let allowance = Cell::new(MAX_LINE_BYTES);
    let mut reader = reader(Bounded(text, &allowance), separator);
    for rows in 1.. {
        let start = reader.position();
        let record = match reader.read_byte_record().map_err(simd_csv::Error::into_kind) {
            Ok(Some(record)) => record,
            Ok(None) if allowance.get() > 0 => break,
            Ok(None) => bail!("it has over 1 MiB of empty lines in a row"),
            Err(simd_csv::ErrorKind::Io(error)) => return Err(unreadable(error)),
            Err(other) => bail!("{other:?}"),
        };
        check_rows(rows)?;
        let mut take = || {
            ensure!(
                allowance.replace(MAX_LINE_BYTES) > 0,
                "it is longer than 1 MiB, which is the limit; is a quote left open?"
            );
            // A stray quote would otherwise swallow every row up to the next one.
            let stray = |field: &[u8]| {
                field.contains(&b'\n') && !(field.starts_with(b"\"") && field.ends_with(b"\""))
            };
            ensure!(
                !(memchr::memchr(b'\n', record.as_slice()).is_some() && record.iter().any(stray)),
                "a quote is left open"
            );
            if record.iter().all(is_blank) { Ok(()) } else { visit(&record) }
        };
        take().map_err(|error| {
            error.context(format!("line {}", line_at(path, offset as u64 + start).unwrap_or(0)))
        })?;
    }
    Ok(())
}

/// The number of the first line that is not empty, from this many bytes into a file's text.
fn line_at(path: &Path, offset: u64) -> Result<u64> {
    let (opening, rest) = open(path)?;
    let (mut text, mut line) = (BufReader::new(opening.chain(rest)), 1);
    let mut before = text.by_ref().take(offset);
    while let chunk @ [_, ..] = before.fill_buf()? {
        let (length, ends) = (chunk.len(), chunk.iter().filter(|&&byte| byte == b'\n').count());
        before.consume(length);
        line += ends as u64;
    }
    let empty = text.bytes().map_while(Result::ok).take_while(|byte| b"\r\n".contains(byte));
    Ok(line + empty.filter(|&byte| byte == b'\n').count() as u64)
}
