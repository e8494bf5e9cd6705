//! `shards/`: each shard's results so far, a line each.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use organism_base::{Context, Result, files};
use organism_kernel::Fingerprint;
use organism_runs::Lock;

use super::trial::Measured;
use crate::shard::Shard;

pub struct Journal {
    file: File,
    path: PathBuf,
    design: Fingerprint,
    lock: Lock,
}

impl Journal {
    /// `None` if another process has it.
    pub fn open(study: &Path, shard: Shard, design: Fingerprint) -> Result<Option<Self>> {
        let path = study.join("shards").join(shard.file_stem() + ".jsonl");
        files::create_folder(files::folder_of(&path))?;
        // A file of its own, since on SMB a locked file cannot be written through another descriptor.
        let Some(lock) = Lock::take(&path.with_extension("lock"))? else { return Ok(None) };
        let file = File::options()
            .append(true)
            .create(true)
            .open(&path)
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(Some(Self { file, path, design, lock }))
    }

    /// The newline comes first, so that a line torn by a crash never swallows the next.
    pub fn note(&self, at: usize, measured: &Measured) -> Result<()> {
        self.lock.check_held()?;
        let line = format!("\n{}", serde_json::to_string(&(self.design, at, measured))?);
        (&self.file)
            .write_all(line.as_bytes())
            .with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// What all journals of this design have, of this many trials.
    pub fn read_all(
        study: &Path,
        design: Fingerprint,
        trials: usize,
    ) -> Result<Vec<Option<Measured>>> {
        let mut measured = vec![None; trials];
        let paths = fs::read_dir(study.join("shards"))
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        for path in paths.filter(|path| path.extension().is_some_and(|ending| ending == "jsonl")) {
            for line in files::read(&path)?.split(|&byte| byte == b'\n') {
                if let Ok((own, at, result)) =
                    serde_json::from_slice::<(Fingerprint, usize, Measured)>(line)
                    && own == design
                    && let Some(place) = measured.get_mut(at)
                {
                    *place = Some(result);
                }
            }
        }
        Ok(measured)
    }

    /// Once the tables are written, journals say nothing new, and do no harm if they stay.
    pub fn remove_all(study: &Path) {
        let _ = Shard::remove_files(&study.join("shards"));
    }
}
