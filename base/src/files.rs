//! Writing files so that no crash leaves half of one, and hashing them.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use organism_kernel::{Fingerprint, Hasher};

use crate::error::{Context, Error, ErrorKind, Result};

/// Names of files that are still being written start with this.
pub const PARTIAL: &str = ".partial-";

/// Holds the paths of the files that are being written.
fn unfinished() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    static PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the files that are being written, and calls `end`, which is to end the process.
pub fn discard_unfinished(end: impl FnOnce()) {
    let paths = unfinished();
    paths.iter().for_each(|path| drop(fs::remove_file(path)));
    end();
}

/// Has `fill` write a file, which appears at `path` whole and synced to disk, or not at all.
pub fn write_with(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
) -> Result<()> {
    publish(path, true, fill)
}

/// Writes a file unless there is one, even if several processes try at once. Gives whether it did.
pub fn write_new(path: &Path, bytes: impl AsRef<[u8]>) -> Result<bool> {
    match publish(path, false, |file| Ok(file.write_all(bytes.as_ref())?)) {
        Err(error) if *error.kind() == ErrorKind::Io(io::ErrorKind::AlreadyExists) => Ok(false),
        written => written.map(|()| true),
    }
}

fn publish(
    path: &Path,
    replace: bool,
    fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
) -> Result<()> {
    let (folder, mut noted) = (folder_of(path), PathBuf::new());
    let attempt = || -> Result<()> {
        let mut builder = tempfile::Builder::new();
        let partial = builder.prefix(PARTIAL).permissions(Permissions::from_mode(0o666));
        let mut paths = unfinished();
        let partial = partial.tempfile_in(folder)?;
        noted = partial.path().into();
        paths.insert(noted.clone());
        drop(paths);
        let mut writer = BufWriter::with_capacity(1 << 16, partial.as_file());
        fill(&mut writer)?;
        writer.flush()?;
        drop(writer);
        partial.as_file().sync_all()?;
        let persisted =
            if replace { partial.persist(path) } else { partial.persist_noclobber(path) };
        persisted.map_err(|failure| failure.error)?;
        Ok(sync_folder(folder)?)
    };
    let written = attempt();
    unfinished().remove(&noted);
    // What `fill` could not compute is no failure to write.
    written.map_err(|error: Error| match error.kind() {
        ErrorKind::Io(_) => error.context(format!("cannot write {}", path.display())),
        _ => error,
    })
}

/// Writes a file, which appears whole or not at all.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |file| Ok(file.write_all(bytes.as_ref())?))
}

/// Makes a folder's new names last, where its file system can.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    match File::open(folder)?.sync_all() {
        Err(error)
            if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) =>
        {
            Ok(())
        }
        synced => synced,
    }
}

/// Reads a file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// Creates a folder and its parents.
pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).with_context(|| format!("cannot create {}", path.display()))
}

/// The folder that a file is in, which for a bare name is the current one.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A file's SHA-256.
pub fn fingerprint(path: &Path) -> Result<Fingerprint> {
    hash(path, |hasher, chunk| hasher.bytes(chunk))
}

/// The same without carriage returns, which git adds to text and takes from it.
pub fn fingerprint_but_line_ends(path: &Path) -> Result<Fingerprint> {
    hash(path, |hasher, chunk| match chunk.contains(&b'\r') {
        true => chunk.split(|&byte| byte == b'\r').for_each(|part| hasher.bytes(part)),
        false => hasher.bytes(chunk),
    })
}

/// Text as it would be with each kind of line end: a line feed, and a carriage return before that.
pub fn with_either_line_end(text: &[u8]) -> [Vec<u8>; 2] {
    let lines: Vec<&[u8]> = text
        .split(|&byte| byte == b'\n')
        .map(|line| line.strip_suffix(b"\r").unwrap_or(line))
        .collect();
    [lines.join(&b"\n"[..]), lines.join(&b"\r\n"[..])]
}

fn hash(path: &Path, add: fn(&mut Hasher, &[u8])) -> Result<Fingerprint> {
    let attempt = || -> io::Result<Fingerprint> {
        let mut reader = BufReader::with_capacity(1 << 18, File::open(path)?);
        let mut hasher = Hasher::default();
        while let chunk @ [_, ..] = reader.fill_buf()? {
            add(&mut hasher, chunk);
            let length = chunk.len();
            reader.consume(length);
        }
        Ok(hasher.finish())
    };
    attempt().with_context(|| format!("cannot read {}", path.display()))
}

/// Where downloads and parsed networks are kept: `$ORGANISM_CACHE`, or the user's cache folder.
pub fn cache_folder() -> Result<PathBuf> {
    std::env::var_os("ORGANISM_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("organism")))
        .context("there is no home folder for the cache; set ORGANISM_CACHE")
}
