//! Chaining blocks into a run, from its start or from where it stopped.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use organism_harness::{Detail, Organism, Record, Rig, Trace, run_block};
use organism_network::State;

use crate::damage::{Cause, Damage};
use crate::directory::{Lock, Run};
use crate::events::{Event, StopReason};
use crate::ledger::{self, COLUMNS, Ledger, Row};
use crate::manifest::{Length, Platform};

/// What the scheduler tells its caller as it goes.
pub enum Notice<'a> {
    /// Work begins after this block.
    Begun {
        block: u64,
        wall_s: f64,
    },
    Block {
        row: &'a Row,
        record: &'a Record,
        wall_s: f64,
    },
    Repair(&'a str),
}

pub struct Scheduler<'a> {
    run: &'a mut Run,
    rig: &'a Rig,
    notify: &'a mut dyn FnMut(Notice),
    organism: Organism,
    file: File,
    /// The organism's last block, and the last that has a sound checkpoint.
    last: Option<Row>,
    saved: u64,
    /// Rows that the ledger already has and the organism has yet to reach, the next one last.
    ahead: Vec<Row>,
    /// Checkpoints after `saved` that are damaged or missing, to be written again on the way.
    lost: BTreeSet<u64>,
    started: Instant,
    earlier_wall_s: f64,
}

impl<'a> Scheduler<'a> {
    /// Takes a run up at its last sound checkpoint. `total` changes how many blocks it is to have.
    pub fn new(
        run: &'a mut Run,
        _lock: &'a Lock,
        rig: &'a Rig,
        total: Option<u64>,
        notify: &'a mut dyn FnMut(Notice),
    ) -> Result<Self> {
        let (events, mut ledger) = (run.events()?, run.ledger()?.sound()?);
        let resumed = !events.0.is_empty() || ledger.blocks() > 0;
        let length = total.map_or(run.manifest.length, Length::Blocks);
        if let Length::Blocks(total) = length {
            let blocks =
                ledger.blocks().max(run.checkpoints()?.into_keys().next_back().unwrap_or(0));
            ensure!(
                total >= blocks.max(1),
                "the run already has {blocks} blocks, and --blocks is its new total"
            );
        }
        run.check_physics(rig)?;

        let mut repairs = Vec::new();
        let (saved, state, lost) = last_sound_checkpoint(run, rig, &ledger, &mut repairs)?;
        let mut organism = rig.organism()?;
        organism.controller.load(&state)?;
        let file = open_ledger(run, &ledger, &mut repairs)?;
        for message in repairs {
            notify(Notice::Repair(&message));
            run.log(Event::Repair { message })?;
        }
        let idle = length == Length::Blocks(saved) && length == run.manifest.length;
        run.set_length(length)?;
        if !idle {
            run.log(match resumed {
                true => Event::Resume { from: saved, length, platform: Platform::here() },
                false => Event::Start { length },
            })?;
        }

        let ahead = ledger.rows.drain(saved as usize..).rev().collect();
        let (last, started, earlier_wall_s) = (ledger.rows.pop(), Instant::now(), events.wall_s());
        notify(Notice::Begun { block: saved, wall_s: earlier_wall_s });
        Ok(Self {
            run,
            rig,
            notify,
            organism,
            file,
            last,
            saved,
            ahead,
            lost,
            started,
            earlier_wall_s,
        })
    }

    /// Runs blocks until the run is whole or `stop` is set.
    pub fn advance(mut self, stop: &AtomicBool) -> Result<StopReason> {
        if self.run.manifest.length == Length::Blocks(self.saved) {
            return Ok(StopReason::Finished);
        }
        let result = self.blocks(stop);
        let reason = *result.as_ref().unwrap_or(&StopReason::Error);
        let logged =
            self.run.log(Event::Stop { block: self.block(), reason, wall_s: self.wall_s() });
        result.and_then(|reason| logged.map(|()| reason))
    }

    fn blocks(&mut self, stop: &AtomicBool) -> Result<StopReason> {
        let (every, chain_start) =
            (self.rig.experiment.run.checkpoint_every, self.run.chain_start());
        while !self.is_done() && !stop.load(Ordering::Relaxed) {
            let block = self.block() + 1;
            let mut trace = (!self.run.tapes().is_empty())
                .then(|| Trace::new(&self.rig.columns, Detail::Numbers));
            let slot = self.rig.experiment.slot(block);
            let record = run_block(&mut self.organism, &self.rig.plan(block)?, trace.as_mut())
                .with_context(|| format!("block {block} ({})", slot.situation))?;
            let state = self.organism.controller.save().fingerprint();
            let row = Row::new(
                slot,
                &record,
                state,
                self.last.as_ref().map_or(chain_start, |row| row.chain),
            );
            self.enter(&row, trace.as_ref())?;
            let wall_s = self.wall_s();
            (self.notify)(Notice::Block { row: &row, record: &record, wall_s });
            self.last = Some(row);
            if block.is_multiple_of(every) || self.lost.contains(&block) {
                self.checkpoint()?;
            }
        }
        self.checkpoint()?;
        if !self.is_done() {
            return Ok(StopReason::Signal);
        }
        self.run.set_length(Length::Blocks(self.block()))?;
        Ok(StopReason::Finished)
    }

    /// Appends a row. One that the ledger already has is compared with it, and never rewritten.
    fn enter(&mut self, row: &Row, trace: Option<&Trace>) -> Result<()> {
        let known = self.ahead.pop();
        if let Some(known) = known.as_ref().filter(|known| known.chain != row.chain) {
            let columns: Vec<_> =
                known.differences(row).iter().map(|difference| difference.0).collect();
            let message = format!(
                "block {} does not come out as the ledger has it ({} differ); no row has been changed",
                row.block,
                columns.join(", ")
            );
            bail!(Damage {
                parted: known.parted(row),
                ..Damage::new(Cause::ReplayDiffers, Some(row.block), message)
            });
        }
        trace.map(|trace| self.run.write_tapes(row.block, trace)).transpose()?;
        if known.is_none() {
            self.file
                .write_all(&ledger::line(&row.fields())?)
                .with_context(|| cannot_write(self.run))?;
        }
        Ok(())
    }

    /// A checkpoint reaches the disk only after all that it covers.
    fn checkpoint(&mut self) -> Result<()> {
        let Some(row) = self.last.as_ref().filter(|row| row.block > self.saved) else {
            return Ok(());
        };
        self.run.sync_tapes()?;
        self.file.sync_data().with_context(|| cannot_write(self.run))?;
        let sha256 = self.run.write_checkpoint(row, self.organism.controller.save())?;
        self.saved = row.block;
        self.run.log(Event::Checkpoint {
            block: row.block,
            sha256,
            chain_sha256: row.chain,
            wall_s: self.wall_s(),
        })
    }

    fn block(&self) -> u64 {
        self.last.as_ref().map_or(0, |row| row.block)
    }

    fn wall_s(&self) -> f64 {
        self.earlier_wall_s + self.started.elapsed().as_secs_f64()
    }

    fn is_done(&self) -> bool {
        match self.run.manifest.length {
            Length::Blocks(total) => self.block() >= total,
            Length::Seconds(seconds) => {
                let caught_up = self.ahead.is_empty()
                    && self.lost.last().is_none_or(|&lost| lost <= self.block());
                self.wall_s() >= seconds && self.block() > 0 && caught_up
            }
        }
    }
}

fn cannot_write(run: &Run) -> String {
    format!("cannot write {}", run.path("ledger.csv").display())
}

/// Its block and state, and the blocks of the later ones, which are not sound.
fn last_sound_checkpoint(
    run: &Run,
    rig: &Rig,
    ledger: &Ledger,
    repairs: &mut Vec<String>,
) -> Result<(u64, State, BTreeSet<u64>)> {
    let mut lost = BTreeSet::new();
    for (block, noted) in run.checkpoints()?.into_iter().rev() {
        match ledger.row(block).map(|row| run.read_checkpoint(rig, row, noted)) {
            Some(Ok(state)) => return Ok((block, state, lost)),
            Some(Err(damage)) if damage.cause == Cause::EditedLedger => bail!(damage),
            Some(Err(damage)) => repairs.push(format!("{damage}; going back to the checkpoint before it")),
            None => repairs.push(format!("the ledger ends before the checkpoint of block {block}; its lost rows will be computed again")),
        }
        lost.insert(block);
    }
    Ok((0, State::default(), lost))
}

/// Opens the ledger for appending, with its header and without any torn end.
fn open_ledger(run: &Run, ledger: &Ledger, repairs: &mut Vec<String>) -> Result<File> {
    let mut attempt = || -> Result<File> {
        let mut file = File::options().append(true).create(true).open(run.path("ledger.csv"))?;
        if let Some(whole) = ledger.torn_at {
            let torn = file.metadata()?.len() - whole;
            repairs.push(format!(
                "dropped {torn} bytes of a torn write from the ledger, after block {}",
                ledger.blocks()
            ));
            file.set_len(whole)?;
        }
        if file.metadata()?.len() == 0 {
            file.write_all(&ledger::line(&COLUMNS)?)?;
            File::open(&run.folder)?.sync_all()?;
        }
        Ok(file)
    };
    attempt().with_context(|| cannot_write(run))
}
