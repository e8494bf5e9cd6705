//! Chaining blocks into a run, from its start or from where it stopped.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::time::Instant;

use organism_base::{Cause, Context, Damage, Result, Watcher, bail, ensure};
use organism_harness::world::Grade;
use organism_harness::{Detail, Onlooker, Organism, Pieces, Record, Trace, caveats};
use organism_kernel::Fingerprint;
use organism_scenarios::Rig;

use crate::directory::Run;
use crate::events::{Event, StopReason};
use crate::ledger::{self, Row};
use crate::lock::Lock;
use crate::manifest::Length;
use crate::platform::Platform;
use crate::recovery::{Recovered, recover};

/// How a stretch of a run went.
#[derive(Default)]
pub struct Stop {
    /// Whether the run is whole. Otherwise its watcher stopped it, at a checkpoint.
    pub finished: bool,
    /// What was found wrong at the start, and mended.
    pub repairs: Vec<String>,
    /// In a world that has a grader: by slot, its situation and the grade of its last block.
    pub grades: BTreeMap<u64, (String, Grade)>,
}

pub struct Scheduler<'a> {
    run: &'a mut Run,
    lock: &'a Lock,
    rig: &'a Rig,
    watcher: &'a dyn Watcher,
    stop: Stop,
    organism: Organism,
    file: File,
    /// The organism's last block, and the last that has a sound checkpoint.
    last: Option<Row>,
    saved: u64,
    /// Rows that the ledger already has and the organism has yet to reach, the next one last.
    ahead: Vec<Row>,
    /// Checkpoints after `saved` that are to be written again on the way, each with the chain that
    /// the events say it had.
    lost: BTreeMap<u64, Option<Fingerprint>>,
    /// Whether activity has been found to outlast its stimulus.
    lingers: bool,
    started: Instant,
    earlier_wall_s: f64,
}

impl<'a> Scheduler<'a> {
    /// Takes a run up at its last sound checkpoint. `total` changes how many blocks it is to have.
    pub fn new(
        run: &'a mut Run,
        lock: &'a Lock,
        rig: &'a Rig,
        total: Option<u64>,
        watcher: &'a dyn Watcher,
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

        let mut stop = Stop::default();
        let Recovered { block: saved, state, lost, ledger: file } =
            recover(run, rig, &ledger, &mut |message| {
                watcher.note(&format!("note: {message}"));
                stop.repairs.push(message.clone());
                run.log(Event::Repair { message })
            })?;
        let mut organism = rig.organism()?;
        organism.load(&state)?;
        let idle = length == Length::Blocks(saved) && length == run.manifest.length;
        run.set_length(length)?;
        if !idle {
            run.log(match resumed {
                true => Event::Resume {
                    from: saved,
                    length,
                    controller: rig.command().map(String::from),
                    platform: Platform::here(),
                },
                false => Event::Start { length },
            })?;
        }

        let ahead = ledger.rows.drain(saved as usize..).rev().collect();
        let (last, started, earlier_wall_s) = (ledger.rows.pop(), Instant::now(), events.wall_s());
        Ok(Self {
            run,
            lock,
            rig,
            watcher,
            stop,
            organism,
            file,
            last,
            saved,
            ahead,
            lost,
            lingers: events.lingering().is_some(),
            started,
            earlier_wall_s,
        })
    }

    /// Runs blocks until the run is whole or the watcher wants a stop.
    pub fn advance(mut self) -> Result<Stop> {
        if self.run.manifest.length == Length::Blocks(self.saved) {
            return Ok(Stop { finished: true, ..self.stop });
        }
        let result = self.blocks();
        let reason = *result.as_ref().unwrap_or(&StopReason::Error);
        let logged =
            self.run.log(Event::Stop { block: self.block(), reason, wall_s: self.wall_s() });
        result.and(logged).map(|()| Stop { finished: reason == StopReason::Finished, ..self.stop })
    }

    fn blocks(&mut self) -> Result<StopReason> {
        let (every, chain_start) =
            (self.rig.experiment.run.checkpoint_every, self.run.chain_start());
        while !self.is_done() && !self.watcher.wants_stop() {
            let block = self.block() + 1;
            let (row, record) =
                self.run_block(block, self.last.as_ref().map_or(chain_start, |row| row.chain))?;
            if row.cycle == 1 {
                self.look_for_lingering(&row)?;
            }
            let graded =
                record.outcome.grade.map(|grade| (row.slot, (row.situation.clone(), grade)));
            self.stop.grades.extend(graded);
            match self.run.manifest.length {
                Length::Blocks(total) => self.watcher.progress("blocks", block, total),
                Length::Seconds(total) => {
                    self.watcher.progress("s", self.wall_s() as u64, total.ceil() as u64)
                }
            }
            self.last = Some(row);
            if block.is_multiple_of(every) || self.lost.contains_key(&block) {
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

    /// Runs a block and appends its row. One that the ledger already has is compared with it, and
    /// never rewritten.
    fn run_block(&mut self, block: u64, previous: Fingerprint) -> Result<(Row, Record)> {
        let Self { run, rig, organism, lock, .. } = self;
        let record_piece =
            |piece: &Trace| lock.check_held().and_then(|()| run.write_recordings(block, piece));
        let mut recorder = Pieces::new(
            &rig.columns,
            Detail::Numbers,
            rig.experiment.steps_per_block,
            record_piece,
        );
        let onlooker: &mut dyn Onlooker =
            if run.recordings().is_empty() { &mut () } else { &mut recorder };
        if let Some(known) = self.ahead.pop() {
            return run.repeat(rig, organism, &known, onlooker).map(|record| (known, record));
        }
        let (row, record) = Row::compute(rig, organism, block, previous, onlooker)?;
        self.lock.check_held()?;
        if self.lost.get(&row.block).copied().flatten().is_some_and(|noted| noted != row.chain) {
            let message = format!(
                "the rows computed again do not give the chain that block {} had",
                row.block
            );
            bail!(Damage::new(Cause::ReplayDiffers, Some(row.block), message));
        }
        self.file
            .write_all(&ledger::line(&row.fields())?)
            .with_context(|| self.run.cannot_write_ledger())?;
        Ok((row, record))
    }

    /// Notes, once in a run, that the network's activity would never end after this block.
    fn look_for_lingering(&mut self, row: &Row) -> Result<()> {
        let Some(circuit) = self.rig.circuit().filter(|_| !self.lingers) else { return Ok(()) };
        let found = caveats::describe_lingering(
            &self.organism.controller.lingering(),
            &circuit.connectome.neurons,
        );
        self.lingers = found.is_some();
        found.map_or(Ok(()), |message| self.run.log(Event::Lingering { block: row.block, message }))
    }

    /// A checkpoint reaches the disk only after all that it covers.
    fn checkpoint(&mut self) -> Result<()> {
        let Some(row) = &self.last.clone().filter(|row| row.block > self.saved) else {
            return Ok(());
        };
        self.look_for_lingering(row)?;
        self.run.sync_recordings()?;
        self.file.sync_data().with_context(|| self.run.cannot_write_ledger())?;
        self.run.write_checkpoint(row, self.organism.save(), self.wall_s())?;
        self.saved = row.block;
        Ok(())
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
                    && self.lost.keys().next_back().is_none_or(|&lost| lost <= self.block());
                self.wall_s() >= seconds && self.block() > 0 && caught_up
            }
        }
    }
}
