//! Text tables: gzipped or plain, with commas, semicolons or tabs.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::{Column, Field, Header, Visit, check_rows, match_header};

const MAX_LINE_BYTES: u64 = 1 << 20;
/// The header must be in this much of the file.
const OPENING_BYTES: u64 = 1 << 16;
const SEPARATORS: [u8; 4] = *b",;\t|";

/// The text of a file: its opening, and the rest.
fn open(path: &Path) -> Result<(Vec<u8>, impl Read)> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    let bytes: Box<dyn Read> = match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(file)),
        [b'P', b'K', 3, 4, ..] => bail!("it is a zip archive or a workbook; save it as CSV"),
        _ => Box::new(file),
    };
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    let mut opening = Vec::new();
    text.by_ref().take(OPENING_BYTES).read_to_end(&mut opening).map_err(unreadable)?;
    match opening.trim_ascii_start().first() {
        None => bail!("it is empty"),
        Some(b'<') => bail!("it is a web page, not a table; download the file itself again"),
        Some(_) => Ok((opening, text)),
    }
}

fn unreadable(error: io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::UnexpectedEof => anyhow!("the gzip data is cut short; download it again"),
        ErrorKind::InvalidInput => anyhow!("the gzip data is damaged ({error}); download it again"),
        _ => error.into(),
    }
}

fn reader<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).buffer_capacity(1 << 16);
    builder.from_reader(text)
}

struct Start<const N: usize> {
    header: Header<N>,
    separator: u8,
    columns: usize,
    /// The header's line number, and where the line after it begins.
    line: u64,
    offset: usize,
}

/// Finds the first line that names the wanted columns; titles and notes above it are passed over.
fn find_header<const N: usize>(opening: &[u8], wanted: &[Column; N]) -> Result<Start<N>> {
    let mut nearest = ((0, 0), anyhow!("there is no header"));
    let mut offset = 0;
    let ending = if opening.contains(&b'\n') { b'\n' } else { b'\r' };
    for (text, line) in opening.split_inclusive(|&byte| byte == ending).zip(1..=100) {
        offset += text.len();
        for separator in SEPARATORS {
            let Some(Ok(record)) = reader(text, separator).byte_records().next() else { continue };
            let name = |name| String::from_utf8_lossy(name).trim_matches([' ', '"']).to_owned();
            let names: Vec<_> = record.iter().map(name).collect();
            let columns = names.len();
            match match_header(&names, wanted) {
                Ok(header) => return Ok(Start { header, separator, columns, line, offset }),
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
    let start = find_header(&opening, wanted)?;
    let needed = wanted.iter().zip(start.header).filter(|(column, _)| column.required);
    let needed = needed.filter_map(|(_, found)| Some(found?.0 + 1)).max().unwrap_or(0);
    let text = opening[start.offset..].chain(rest);
    each_record(text, start.separator, start.line, |record| {
        let filled = |field: &[u8]| !field.trim_ascii().is_empty();
        if record.len() != start.columns {
            ensure!(
                record.len() >= needed && !record.iter().skip(start.columns).any(filled),
                "it has {} fields and the header has {}",
                record.len(),
                start.columns
            );
        }
        let field = |at| record.get(at).map_or(Field::Blank, Field::of_text);
        visit(&start.header, &start.header.map(|found| found.map_or(Field::Blank, |f| field(f.0))))
    })
}

/// Reads a file that is only numbers, in lines or between commas. False if it has words in it.
pub fn read_list(path: &Path, mut take: impl FnMut(Field) -> Result<()>) -> Result<bool> {
    let (opening, rest) = open(path)?;
    if opening.iter().any(|byte| byte.is_ascii_alphabetic() && !b"eE".contains(byte)) {
        return Ok(false);
    }
    each_record(Cursor::new(opening).chain(rest), b',', 0, |record| {
        let words = record.iter().flat_map(|field| field.split(|byte| b" \t;[]".contains(byte)));
        words.filter(|word| !word.is_empty()).try_for_each(|word| take(Field::of_text(word)))
    })?;
    Ok(true)
}

/// Visits each record that is not blank. `lines_before` is how many lines `text` leaves out.
fn each_record(
    text: impl Read,
    separator: u8,
    lines_before: u64,
    mut visit: impl FnMut(&csv::ByteRecord) -> Result<()>,
) -> Result<()> {
    let mut reader = reader(text.take(0), separator);
    let mut record = csv::ByteRecord::new();
    for rows in 0.. {
        reader.get_mut().set_limit(MAX_LINE_BYTES);
        let more =
            reader.read_byte_record(&mut record).map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(error) => unreadable(error),
                other => anyhow!("{other:?}"),
            })?;
        // The reader stands past the record's line ending, unless that is CRLF or missing.
        let place = |reader: &csv::Reader<_>| {
            let (first, last) =
                (record.position().map_or(0, |at| at.line()), reader.position().line());
            format!("line {}", lines_before + (last - 1).max(first))
        };
        if reader.get_ref().limit() == 0 {
            let line = lines_before + record.position().map_or(0, |at| at.line());
            bail!(
                "line {line}: it is longer than 1 MiB, which is the limit; is a quote left open?"
            );
        }
        if !more {
            break;
        }
        check_rows(rows + 1)?;
        if !record.as_slice().trim_ascii().is_empty() {
            visit(&record).with_context(|| place(&reader))?;
        }
    }
    Ok(())
}
