//! What can be told of a run without a replay: whether its files are sound, and what to beware of.

use organism_base::{Cause, Damage, Result, ensure, files};
use organism_harness::caveats::NOTHING_INHIBITS;

use crate::directory::Run;
use crate::events::Events;
use crate::inputs;
use crate::ledger::Ledger;
use crate::recording::Recording;

impl Run {
    /// The ledger and the events, once every file has been held against its hash. Whatever says
    /// that a run is verified comes through here, so that it speaks of what is there now.
    pub fn inspect(&self) -> Result<(Ledger, Events)> {
        // The events are read first, because a live run writes them after the ledger.
        let (events, ledger) = (self.events()?, self.ledger()?.sound()?);
        let lost = |what: String| {
            let message = format!(
                "the ledger is cut short: it reads up to block {}, and {what}",
                ledger.blocks()
            );
            Damage::new(Cause::CutShort, Some(ledger.blocks() + 1), message)
        };
        for (block, [sha256, chain]) in events.checkpoints() {
            let row = ledger
                .row(block)
                .ok_or_else(|| lost(format!("there is a checkpoint of block {block}")))?;
            let message = format!(
                "the ledger has been edited: at block {block} its chain is not the one that the events hold"
            );
            ensure!(row.chain == chain, Damage::new(Cause::EditedLedger, Some(block), message));
            let path = self.checkpoint_path(block);
            let damage = Damage::file(
                &path,
                format!("it is missing or changed; `{}` makes it again", self.resume_command()),
            );
            ensure!(
                files::fingerprint(&path).ok() == Some(sha256),
                Damage { block: Some(block), ..damage }
            );
        }
        let body = inputs::body(&mut inputs::read(&self.folder, &self.manifest)?);
        if !self.recordings().is_empty() {
            self.check_recordings(self.manifest.experiment.world(&body)?.columns(), &ledger)?;
        }

        let passed = || {
            events
                .verifications()
                .filter(|(_, check)| check.findings.is_empty() && check.audit.is_none())
        };
        if let Some((time, check)) = passed().next_back() {
            let is_there =
                check.head.is_none_or(|head| ledger.rows.iter().rev().any(|row| row.chain == head));
            ensure!(is_there, lost(format!("it lacks the last row that was verified at {time}")));
        }
        let current = passed().filter(|(_, check)| {
            check.head == ledger.head() && check.all_blocks && self.is_whole(&ledger)
        });
        if let Some(checked) = current.filter_map(|(_, check)| check.contents_sha256).next_back() {
            let changed = Damage::file(
                &self.recording_path(Recording::Observations),
                "it has changed since it was verified",
            );
            ensure!(Some(checked) == self.observations_fingerprint(), changed);
        }
        Ok((ledger, events))
    }

    /// What a reader must know of its brain, in sentences.
    pub fn caveats(&self, events: &Events) -> Vec<String> {
        let dead =
            self.manifest.calibration.as_ref().and_then(|calibration| calibration.describe_dead());
        let unsigned = (self.manifest.inhibits == Some(false)).then(|| NOTHING_INHIBITS.into());
        [unsigned, dead, events.lingering()].into_iter().flatten().collect()
    }
}
