//! Checking a whole run: its files against their hashes, and its ledger against a replay.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use organism_harness::Mind;
use organism_network::{Fingerprint, files};
use organism_runs::{Cause, Damage, Ledger, Length, Platform, Reload, Run, Tape, Verification};
use organism_scenarios::BlockRange;

use crate::replay::{Replay, Scope};
use crate::shard::Shard;
use crate::workers::{self, Progress};

/// What to check.
pub struct Verify {
    /// All, if not given.
    pub blocks: Option<BlockRange>,
    /// A published head, or its first digits, in lower case.
    pub expect: Option<String>,
    pub controller_only: bool,
    pub shard: Shard,
}

/// A record of a check of `scope` that found these things wrong.
pub fn conclude(scope: &str, findings: Vec<Damage>) -> Verification {
    Verification {
        result: if findings.is_empty() { "identical" } else { "failed" }.into(),
        scope: scope.into(),
        blocks: None,
        all_blocks: false,
        head: None,
        reloads: Vec::new(),
        findings,
        platform: Platform::here(),
    }
}

/// Sorts what went wrong: damage becomes a finding, and anything else stays an error.
pub(crate) fn finding<T>(result: Result<T>, findings: &mut Vec<Damage>) -> Result<Option<T>> {
    match result.map_err(anyhow::Error::downcast::<Damage>) {
        Ok(value) => Ok(Some(value)),
        Err(damage) => damage.map(|damage| findings.push(damage)).map(|()| None),
    }
}

impl Verify {
    /// `process` is the run's outside controller, if the user has brought it.
    pub fn run(
        &self,
        run: &Run,
        process: Option<Mind>,
        progress: Progress,
    ) -> Result<Verification> {
        // Checkpoints are listed before the ledger is read, because a live run writes them after it.
        let noted = run.checkpoints()?;
        let (mut ledger, mut findings) = (run.ledger()?, Vec::new());
        let range = self
            .blocks
            .or((ledger.blocks() > 0).then(|| BlockRange { first: 1, last: ledger.blocks() }));
        let broken = ledger.damage.take();
        findings.extend(broken.clone());
        if broken.is_none() {
            self.check_length(run, &ledger, noted.into_keys().next_back(), &mut findings)?;
            findings.extend(self.check_head(&ledger));
        }
        let Some(rig) = finding(run.rig(process), &mut findings)? else {
            return Ok(conclude(Scope::WholeLoop.name(), findings));
        };
        let mut replay = Replay::new(run, &rig, &ledger)?;
        if self.controller_only {
            let stored = run.tapes().contains(&Tape::Observations);
            ensure!(
                stored,
                "this run has no stored observations; they take `organism run --store-observations`"
            );
            ensure!(
                replay.scope == Scope::WholeLoop,
                "give this run's controller with --controller"
            );
            replay.scope = Scope::ControllerOnly;
        }

        // A checkpoint cannot be judged by a row that has been edited.
        replay
            .checkpoints
            .retain(|&block, _| broken.as_ref().is_none_or(|damage| damage.block != Some(block)));
        let mut reloads = Vec::new();
        let checkpoints: Vec<u64> = replay.checkpoints().collect();
        let loaded = workers::in_order(&checkpoints, |&block| Ok(replay.state(block).map(drop)))?;
        for (block, result) in checkpoints.into_iter().zip(loaded) {
            match finding(result, &mut findings)? {
                Some(()) => reloads.push(Reload { block, state_sha256: replay.row(block)?.state }),
                None => drop(replay.checkpoints.remove(&block)),
            }
        }

        // Past a break in the chain there is nothing to confirm; its own block shows what changed.
        let blocks = match &broken {
            Some(damage) => {
                damage.block.filter(|&block| block <= ledger.blocks()).map(|block| block..=block)
            }
            None => range.map(|range| range.first..=range.last.min(ledger.blocks())),
        };
        let mut stretches = replay.stretches(blocks.into_iter().flatten());
        stretches = stretches
            .into_iter()
            .enumerate()
            .filter(|(at, _)| self.shard.has(*at))
            .map(|s| s.1)
            .collect();
        let total = stretches.iter().map(|stretch| stretch.last - stretch.after).sum();
        let replayed = workers::in_order(&stretches, |&stretch| {
            replay.stretch(
                stretch,
                |_| None,
                |_, _, _| {
                    progress(total);
                    Ok(())
                },
            )
        });
        finding(replayed, &mut findings)?;

        if broken.is_some() {
            let parted = findings.iter().find_map(|finding| finding.parted);
            findings[0].parted = parted;
        }
        Ok(Verification {
            blocks: range,
            all_blocks: range
                .is_some_and(|range| (range.first, range.last) == (1, ledger.blocks()))
                && run.is_whole(&ledger),
            head: ledger.head().filter(|_| broken.is_none()),
            reloads,
            ..conclude(replay.scope.name(), findings)
        })
    }

    /// A run that is cut short fails, unless the blocks asked for are ones that it has.
    fn check_length(
        &self,
        run: &Run,
        ledger: &Ledger,
        last_checkpoint: Option<u64>,
        findings: &mut Vec<Damage>,
    ) -> Result<()> {
        let (blocks, folder) = (ledger.blocks(), organism_runs::quoted(&run.folder));
        let cut_short = |message| Damage::new(Cause::CutShort, Some(blocks + 1), message);
        let planned = match run.manifest.length {
            Length::Blocks(planned) => planned,
            Length::Seconds(_) => u64::MAX,
        };
        if let Some(checkpoint) = last_checkpoint.filter(|&checkpoint| checkpoint > blocks) {
            findings.push(cut_short(format!(
                "the ledger is cut short: it reads up to block {blocks}, and there is a checkpoint of block {checkpoint}"
            )));
        } else if blocks > planned {
            let message = format!(
                "the ledger has been edited: it has {blocks} blocks, and the manifest plans {planned}"
            );
            findings.push(Damage::new(Cause::EditedLedger, Some(planned + 1), message));
        } else if let Some(range) = self.blocks {
            ensure!(range.last <= blocks, "there is no block {}: the run has {blocks}", range.last);
        } else if !run.is_whole(ledger) {
            let of = if planned == u64::MAX { String::new() } else { format!(" of {planned}") };
            let torn = if ledger.torn_at.is_some() { " and a torn row" } else { "" };
            let cure = match run.is_being_written() {
                true => "it is still running".into(),
                false => format!("`organism resume {folder}` finishes it"),
            };
            findings.push(cut_short(format!(
                "the run is cut short, with {blocks}{of} blocks{torn}; {cure}"
            )));
        }
        Ok(())
    }

    /// The head is the run's, or that after the last block asked for.
    fn check_head(&self, ledger: &Ledger) -> Option<Damage> {
        let expected = self.expect.as_ref()?;
        let matches = |chain: Fingerprint| chain.to_string().starts_with(expected);
        let asked = self.blocks.and_then(|range| ledger.row(range.last)).map(|row| row.chain);
        if ledger.head().into_iter().chain(asked).any(matches) {
            return None;
        }
        let head = ledger.head().map_or("missing".into(), |head| head.to_string());
        let hint = ledger.rows.iter().find(|row| matches(row.chain)).map_or(String::new(), |row| {
            format!(
                ". That was its head after block {0}, so it has been extended; add --blocks 1-{0}",
                row.block
            )
        });
        Some(Damage::new(
            Cause::UnexpectedHead,
            None,
            format!("the run's head is {head}, and not the expected {expected}{hint}"),
        ))
    }

    /// Keeps a shard's result for `merge`.
    pub fn save_shard(&self, run: &Run, verification: &Verification) -> Result<()> {
        files::create_folder(&shard_folder(&run.folder))?;
        files::write(&shard_path(&run.folder, self.shard), serde_json::to_vec(verification)?)
    }

    /// Forgets all shards' results, so that none can be merged on a later date as if it were new.
    pub fn clear_shards(run: &Run) -> Result<()> {
        let folder = shard_folder(&run.folder);
        match folder.exists() {
            true => std::fs::remove_dir_all(&folder)
                .with_context(|| format!("cannot remove {}", folder.display())),
            false => Ok(()),
        }
    }

    /// One record from the results of all `count` shards of this same check.
    pub fn merge(&self, run: &Run, count: u32) -> Result<Verification> {
        let ledger = run.ledger()?;
        let head = ledger.head().filter(|_| ledger.damage.is_none());
        let range = self.blocks.unwrap_or(BlockRange { first: 1, last: ledger.blocks() });
        let (mut parts, mut missing) = (Vec::<Verification>::new(), Vec::new());
        for shard in (0..count as usize).map(|at| Shard::of(at, count)) {
            let saved = std::fs::read(shard_path(&run.folder, shard)).unwrap_or_default();
            let same_check = |part: &Verification| {
                (part.head, part.blocks) == (head, Some(range))
                    && parts.first().is_none_or(|first| first.scope == part.scope)
            };
            match serde_json::from_slice(&saved) {
                Ok(part) if same_check(&part) || !part.findings.is_empty() => parts.push(part),
                _ => missing.push(shard),
            }
        }
        Shard::require_none(missing)?;
        Self::clear_shards(run)?;

        let mut findings: Vec<Damage> = Vec::new();
        for found in
            parts.iter().flat_map(|part| part.findings.clone()).chain(self.check_head(&ledger))
        {
            if !findings.contains(&found) {
                findings.push(found);
            }
        }
        findings.sort_by_key(|finding| finding.block);
        let first = parts.swap_remove(0);
        let Verification { result, findings, .. } = conclude(&first.scope, findings);
        Ok(Verification { result, findings, ..first })
    }
}

fn shard_folder(run: &Path) -> PathBuf {
    run.join("verify-shards")
}

fn shard_path(run: &Path, shard: Shard) -> PathBuf {
    shard_folder(run).join(shard.file_stem() + ".json")
}
