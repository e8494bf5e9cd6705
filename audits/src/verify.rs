//! Checking a whole run: its files against their hashes, and its ledger against a replay.

use organism_base::{Cause, Counter, Damage, Result, Watcher, ensure};
use organism_kernel::Fingerprint;
use organism_runs::{Ledger, Length, Recording, Reload, Run, Scope, Verification};
use organism_scenarios::{BlockRange, Mind};

use crate::replay::Replay;
use crate::shard::Shard;
use crate::workers;

/// What to check.
#[derive(Clone, Default)]
pub struct Verify {
    /// All, if not given.
    pub blocks: Option<BlockRange>,
    /// A published head, or its first digits.
    pub expect: Option<String>,
    /// Whether to replay stored observations through the controller, with no physics.
    pub controller_only: bool,
    /// The run's outside process. Without it, only the plant's side of such a run is checked.
    pub process: Option<Mind>,
}

/// Sorts what went wrong: damage becomes a finding, and anything else stays an error.
pub(crate) fn finding<T>(result: Result<T>, findings: &mut Vec<Damage>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) => {
            findings.push(error.damage().cloned().ok_or(error)?);
            Ok(None)
        }
    }
}

impl Verify {
    /// Replays the stretches of `shard`. With none, only the files are checked.
    pub fn run(
        &self,
        run: &Run,
        shard: Option<Shard>,
        watcher: &dyn Watcher,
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
        let Some(rig) = finding(run.rig(self.process.clone()), &mut findings)? else {
            return Ok(Verification::new(Scope::WholeLoop, findings));
        };
        let mut replay = Replay::new(run, &rig, &ledger)?;
        if self.controller_only {
            let stored = run.recordings().contains(&Recording::Observations);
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

        let contents_sha256 = run.observations_fingerprint();
        if broken.is_none() {
            finding(run.check_recordings(&rig.columns, &ledger), &mut findings)?;
        }

        // A checkpoint cannot be judged by a row that has been edited.
        replay
            .checkpoints
            .retain(|&block, _| broken.as_ref().is_none_or(|damage| damage.block != Some(block)));
        let mut reloads = Vec::new();
        let checkpoints: Vec<u64> = replay.checkpoints().collect();
        let loaded = workers::in_order(&checkpoints, |&block| Ok(replay.state(block).map(drop)))?;
        for (block, result) in checkpoints.into_iter().zip(loaded) {
            if finding(result, &mut findings)?.is_some() {
                reloads.push(Reload { block, state_sha256: replay.row(block)?.state });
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
            .filter(|(at, _)| shard.is_some_and(|shard| shard.has(*at)))
            .map(|s| s.1)
            .collect();
        let total = stretches.iter().map(|stretch| stretch.last - stretch.after).sum();
        let counter = Counter::new(watcher, "blocks", total);
        let replayed = workers::in_order(&stretches, |&stretch| {
            replay.stretch(stretch, |_, run| run(&mut ()).and_then(|_| counter.tick()))
        });
        finding(replayed, &mut findings)?;
        findings.dedup();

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
            contents_sha256,
            ..Verification::new(replay.scope, findings)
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
        let blocks = ledger.blocks();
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
                false => format!("`{}` finishes it", run.resume_command()),
            };
            findings.push(cut_short(format!(
                "the run is cut short, with {blocks}{of} blocks{torn}; {cure}"
            )));
        }
        Ok(())
    }

    /// The head is the run's, or that after the last block asked for.
    fn check_head(&self, ledger: &Ledger) -> Option<Damage> {
        let expected = &self.expect.as_ref()?.to_lowercase();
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
}
