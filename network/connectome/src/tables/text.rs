//! The text in a file, gzipped or plain.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::Path;
use std::sync::mpsc::{Receiver, sync_channel};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use organism_base::{Error, Result, bail};

/// A table's header must be in this much of it.
const OPENING_BYTES: u64 = 1 << 16;
const CHUNK_BYTES: usize = 1 << 18;

/// The opening of a file's text, and the rest.
pub fn open(path: &Path) -> Result<(Vec<u8>, Box<dyn Read>)> {
    let mut file = BufReader::with_capacity(1 << 16, File::open(path)?);
    let bytes: Box<dyn Read + Send> = match file.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(file)),
        [b'P', b'K', 3, 4, ..] => bail!("it is a zip archive or a workbook; save it as CSV"),
        _ => Box::new(file),
    };
    let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    let mut opening = Vec::new();
    text.by_ref().take(OPENING_BYTES).read_to_end(&mut opening).map_err(unreadable)?;
    match opening.trim_ascii() {
        [] => bail!("it is empty"),
        [b'<', ..] => bail!("it is a web page, not a table; download the file itself again"),
        lines if lines.contains(&b'\r') && !lines.contains(&b'\n') => {
            end_lines(&mut opening);
            Ok((opening, Box::new(MacintoshLines(text))))
        }
        _ if rayon::current_num_threads() > 1 => Ok((opening, Box::new(ReadAhead::new(text)))),
        _ => Ok((opening, Box::new(text))),
    }
}

/// Text whose lines end in a bare carriage return, as in Excel's "Macintosh CSV".
struct MacintoshLines<R>(R);

impl<R: Read> Read for MacintoshLines<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.0.read(into).inspect(|&length| end_lines(&mut into[..length]))
    }
}

fn end_lines(text: &mut [u8]) {
    text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
}

pub fn unreadable(error: io::Error) -> Error {
    match error.kind() {
        ErrorKind::UnexpectedEof => Error::invalid("the gzip data is cut short; download it again"),
        ErrorKind::InvalidInput => {
            Error::invalid(format!("the gzip data is damaged ({error}); download it again"))
        }
        _ => error.into(),
    }
}

/// Reads on another thread, because inflating takes as long as parsing.
struct ReadAhead {
    chunks: Receiver<io::Result<Vec<u8>>>,
    current: Cursor<Vec<u8>>,
}

impl ReadAhead {
    fn new(mut text: impl Read + Send + 'static) -> Self {
        let (sender, chunks) = sync_channel(8);
        std::thread::spawn(move || {
            loop {
                let mut chunk = Vec::with_capacity(CHUNK_BYTES);
                let read = text.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut chunk);
                let last = !matches!(read, Ok(CHUNK_BYTES));
                if sender.send(read.map(|_| chunk)).is_err() || last {
                    break;
                }
            }
        });
        Self { chunks, current: Cursor::default() }
    }
}

impl Read for ReadAhead {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.current.fill_buf()?.is_empty() {
            self.current = Cursor::new(self.chunks.recv().unwrap_or(Ok(Vec::new()))?);
        }
        self.current.read(into)
    }
}
