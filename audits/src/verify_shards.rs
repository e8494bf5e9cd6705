//! A check that is spread over shards.

use std::path::{Path, PathBuf};

use organism_base::{Context, Damage, Result, files};
use organism_runs::{Recording, Run, Verification};

use crate::shard::Shard;
use crate::verify::Verify;

impl Verify {
    /// Keeps a shard's result for `merge`.
    pub fn save_shard(run: &Run, shard: Shard, verification: &Verification) -> Result<()> {
        files::create_folder(&shard_folder(&run.folder))?;
        files::write(&shard_path(&run.folder, shard), serde_json::to_vec(verification)?)
    }

    /// Forgets all shards' results, so that none can be merged on a later date as if it were new.
    pub fn clear_shards(run: &Run) -> Result<()> {
        Shard::remove_files(&shard_folder(&run.folder))
            .context("cannot remove the results of earlier shards")
    }

    /// One record from the replays of all `count` shards of this same check. The run's files may
    /// have changed since, so they are checked again.
    pub fn merge(&self, run: &Run, count: u32) -> Result<Verification> {
        let files =
            Self { controller_only: false, process: None, ..self.clone() }.run(run, None, &())?;
        let (mut parts, mut missing) = (Vec::<Verification>::new(), Vec::new());
        for shard in (0..count as usize).map(|at| Shard::of(at, count)) {
            let saved = std::fs::read(shard_path(&run.folder, shard)).unwrap_or_default();
            let same_check = |part: &Verification| {
                (part.head, part.blocks) == (files.head, files.blocks)
                    && parts.first().is_none_or(|first| first.scope == part.scope)
            };
            match serde_json::from_slice(&saved) {
                Ok(part)
                    if same_check(&part)
                        || !part.findings.is_empty()
                        || !files.findings.is_empty() =>
                {
                    parts.push(part)
                }
                _ => missing.push(shard),
            }
        }
        Shard::require_none(missing)?;
        Self::clear_shards(run)?;

        let mut findings = files.findings.clone();
        if parts.iter().any(|part| part.contents_sha256 != files.contents_sha256)
            && run.is_whole(&run.ledger()?)
        {
            findings.push(Damage::file(
                &run.recording_path(Recording::Observations),
                "it has changed since a shard checked it",
            ));
        }
        for found in parts.iter().flat_map(|part| &part.findings) {
            if !findings.contains(found) {
                findings.push(found.clone());
            }
        }
        findings.sort_by_key(|finding| finding.block);
        let Verification { result, scope, findings, .. } =
            Verification::new(parts[0].scope, findings);
        Ok(Verification {
            result,
            scope,
            findings,
            platform: parts.swap_remove(0).platform,
            ..files
        })
    }
}

fn shard_folder(run: &Path) -> PathBuf {
    run.join("verify-shards")
}

fn shard_path(run: &Path, shard: Shard) -> PathBuf {
    shard_folder(run).join(shard.file_stem() + ".json")
}
