//! Writing results where a user's own files may lie. Only what organism wrote, and no one has
//! changed since, is ever replaced.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use crate::error::{Context, Result};
use crate::{ensure, files};

/// Keeps a register of the files written: a line for each, with its hash and name.
pub struct Outputs {
    register: Option<PathBuf>,
}

impl Outputs {
    /// For a folder of results. The register lies in it, and so travels with it.
    pub fn in_folder(folder: &Path) -> Self {
        Self { register: Some(folder.join(".organism-files")) }
    }

    /// For single files anywhere. The register lies in the cache.
    pub fn loose() -> Self {
        Self { register: files::cache_folder().ok().map(|cache| cache.join("written-files")) }
    }

    /// Fails unless the path is free to be written.
    pub fn check(&self, path: &Path) -> Result<()> {
        let is_empty = || path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0);
        ensure!(
            path.symlink_metadata().is_err() || is_empty() || self.wrote(path),
            "{} exists and is not a file as organism wrote it, so it is not overwritten; move it, or give another --out",
            path.display()
        );
        Ok(())
    }

    /// Has `fill` write a file, which appears whole or not at all.
    pub fn write_with(
        &self,
        path: &Path,
        fill: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
    ) -> Result<()> {
        self.check(path)?;
        files::create_folder(files::folder_of(path))?;
        // Again, in case a file has appeared meanwhile.
        files::write_with(path, |file| fill(file).and_then(|()| self.check(path)))?;
        self.adopt(path);
        Ok(())
    }

    /// The same, for bytes that are at hand.
    pub fn write(&self, path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.write_with(path, |file| Ok(file.write_all(bytes.as_ref())?))
    }

    /// Enters a file in the register. If that cannot be written, the file only counts as the user's.
    fn adopt(&self, path: &Path) {
        let (Some(register), Ok(line)) = (&self.register, line_of(path)) else { return };
        let _ = fs::create_dir_all(files::folder_of(register));
        let _ = File::options()
            .append(true)
            .create(true)
            .open(register)
            .and_then(|mut file| file.write_all((line + "\n").as_bytes()));
    }

    /// Removes from a folder of results the files that it wrote there, and keeps all others.
    pub fn clear(&self) -> Result<()> {
        let Some(register) = self.register.as_ref().filter(|register| register.exists()) else {
            return Ok(());
        };
        let entries = fs::read_dir(files::folder_of(register))?.flatten().map(|entry| entry.path());
        let own: Vec<PathBuf> =
            entries.filter(|path| self.wrote(path)).chain([register.clone()]).collect();
        own.iter().try_for_each(|path| {
            fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))
        })
    }

    fn wrote(&self, path: &Path) -> bool {
        let lines = self
            .register
            .as_ref()
            .and_then(|register| fs::read_to_string(register).ok())
            .unwrap_or_default();
        let name = format!(" {}", name_of(path));
        let mut known = lines.lines().filter(|line| line.ends_with(&name)).peekable();
        known.peek().is_some()
            && path.is_file()
            && line_of(path).is_ok_and(|own| known.any(|line| line == own))
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().escape_debug().to_string()
}

/// Git may change the ends of a text file's lines, which is no edit.
fn line_of(path: &Path) -> Result<String> {
    Ok(format!("{} {}", files::fingerprint_but_line_ends(path)?, name_of(path)))
}
