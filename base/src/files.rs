//! Writing files so that no crash leaves half of one, and hashing them.

use std::fs::{self, File, Permissions};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use organism_kernel::{Fingerprint, Hasher};

use crate::error::{Context, Error, ErrorKind, Result};

/// Names of files that are still being written start with this.
pub const PARTIAL: &str = ".partial-";

/// Has `fill` write a file, which appears at `path` whole and synced to disk, or not at all.
pub fn write_with(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
) -> Result<()> {
    let folder = folder_of(path);
    let attempt = || -> Result<()> {
        let mut builder = tempfile::Builder::new();
        let partial = builder.prefix(PARTIAL).permissions(Permissions::from_mode(0o666));
        let partial = partial.tempfile_in(folder)?;
        let mut writer = BufWriter::with_capacity(1 << 16, partial.as_file());
        fill(&mut writer)?;
        writer.flush()?;
        drop(writer);
        partial.as_file().sync_all()?;
        partial.persist(path).map_err(|failure| failure.error)?;
        Ok(File::open(folder)?.sync_all()?)
    };
    // What `fill` could not compute is no failure to write.
    attempt().map_err(|error: Error| match error.kind() {
        ErrorKind::Io(_) => error.context(format!("cannot write {}", path.display())),
        _ => error,
    })
}

/// Writes a file, which appears whole or not at all.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    write_with(path, |file| Ok(file.write_all(bytes.as_ref())?))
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
    let attempt = || -> io::Result<Fingerprint> {
        let mut reader = BufReader::with_capacity(1 << 18, File::open(path)?);
        let mut hasher = Hasher::default();
        while let chunk @ [_, ..] = reader.fill_buf()? {
            hasher.bytes(chunk);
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
