//! Recomputing a run's blocks, each checked against the ledger. Traces come from here.

use std::collections::BTreeMap;

use organism_base::{Context, Damage, Result, bail, ensure};
use organism_harness::controller::Recorded;
use organism_harness::world::Playback;
use organism_harness::{Detail, Onlooker, Organism, Pieces, Record, Trace};
use organism_kernel::{Fingerprint, State};
use organism_runs::{Ledger, Platform, Recording, Row, Run, Scope};
use organism_scenarios::Rig;

use crate::workers;

/// The blocks after a checkpoint, up to `last`.
#[derive(Clone, Copy)]
pub(crate) struct Stretch {
    pub after: u64,
    pub last: u64,
}

/// Replays one block before an onlooker, and checks it against the ledger.
pub type Block<'a> = &'a mut dyn FnMut(&mut dyn Onlooker) -> Result<Record>;

pub struct Replay<'a> {
    pub run: &'a Run,
    pub rig: &'a Rig,
    pub ledger: &'a Ledger,
    pub(crate) scope: Scope,
    /// Those to start from, with what the events say of each.
    pub(crate) checkpoints: BTreeMap<u64, Option<[Fingerprint; 2]>>,
}

impl<'a> Replay<'a> {
    pub fn new(run: &'a Run, rig: &'a Rig, ledger: &'a Ledger) -> Result<Self> {
        let mut checkpoints = run.checkpoints()?;
        checkpoints.retain(|&block, _| block <= ledger.blocks());
        let scope = if rig.controller_is_absent() { Scope::PlantOnly } else { Scope::WholeLoop };
        Ok(Self { run, rig, ledger, scope, checkpoints })
    }

    /// The blocks that have a checkpoint.
    pub fn checkpoints(&self) -> impl DoubleEndedIterator<Item = u64> + '_ {
        self.checkpoints.keys().copied()
    }

    pub fn row(&self, block: u64) -> Result<&'a Row> {
        let blocks = self.ledger.blocks();
        self.ledger
            .row(block)
            .with_context(|| format!("there is no block {block}: the run has {blocks}"))
    }

    /// The state after a block that has a checkpoint. After block 0 it is a fresh organism's.
    pub fn state(&self, after: u64) -> Result<State> {
        match self.checkpoints.get(&after) {
            Some(&noted) => Ok(self.run.read_checkpoint(self.rig, self.row(after)?, noted)?),
            None if after == 0 => Ok(State::default()),
            None => bail!("there is no checkpoint at block {after}"),
        }
    }

    /// The least work that reaches these blocks, which come in rising order.
    pub(crate) fn stretches(&self, blocks: impl IntoIterator<Item = u64>) -> Vec<Stretch> {
        let mut stretches: Vec<Stretch> = Vec::new();
        let mut passed = 0;
        for block in blocks {
            // Of the checkpoints passed since the last block, the latest that is sound.
            let mut nearer =
                self.checkpoints.range(passed..block).rev().map(|checkpoint| *checkpoint.0);
            let after = match self.rig.carries_state() {
                true => nearer.find(|&after| self.state(after).is_ok()),
                false => Some(block - 1),
            };
            match (after, stretches.last_mut()) {
                (None, Some(stretch)) => stretch.last = block,
                _ => stretches.push(Stretch { after: after.unwrap_or(0), last: block }),
            }
            passed = block;
        }
        stretches
    }

    /// Replays a stretch. `each` is handed every block, and must run it once.
    pub(crate) fn stretch(
        &self,
        stretch: Stretch,
        mut each: impl FnMut(u64, Block) -> Result<()>,
    ) -> Result<()> {
        let mut organism = self.rig.organism()?;
        if self.rig.carries_state() {
            organism.load(&self.state(stretch.after)?)?;
        }
        for block in stretch.after + 1..=stretch.last {
            each(block, &mut |onlooker| self.block(&mut organism, block, onlooker))?;
        }
        Ok(())
    }

    /// Traces the blocks, in parallel where checkpoints allow, and gives what `make` makes of each.
    pub fn map<T: Send>(
        &self,
        blocks: &[u64],
        detail: Detail,
        make: impl Fn(u64, Record, Trace) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut blocks = blocks.to_vec();
        blocks.sort_unstable();
        blocks.dedup();
        blocks.iter().try_for_each(|&block| self.row(block).map(drop))?;
        let wanted = |block| blocks.binary_search(&block).is_ok();
        let made = workers::in_order(&self.stretches(blocks.clone()), |&stretch| {
            let mut made = Vec::new();
            self.stretch(stretch, |block, run| {
                if !wanted(block) {
                    return run(&mut ()).map(drop);
                }
                let mut trace = Trace::new(&self.rig.columns, detail);
                made.push(make(block, run(&mut trace)?, trace)?);
                Ok(())
            })?;
            Ok(made)
        })?;
        Ok(made.into_iter().flatten().collect())
    }

    /// Hands blocks `first..=last` to `visit`, one after another. It must run each once.
    pub fn each(
        &self,
        first: u64,
        last: u64,
        mut visit: impl FnMut(u64, Block) -> Result<()>,
    ) -> Result<()> {
        self.row(last)?;
        self.stretches(first..=last).into_iter().try_for_each(|stretch| {
            self.stretch(stretch, |block, run| {
                if block >= first { visit(block, run) } else { run(&mut ()).map(drop) }
            })
        })
    }

    fn block(
        &self,
        organism: &mut Organism,
        block: u64,
        onlooker: &mut dyn Onlooker,
    ) -> Result<Record> {
        let (row, recordings, columns) =
            (self.row(block)?, self.run.recordings(), &self.rig.columns);
        if recordings.contains(&Recording::Actions) {
            let actions = self.run.actions(columns, row)?;
            if self.scope == Scope::PlantOnly {
                organism.controller = Box::new(Recorded(actions.into_iter()));
            }
        }
        if self.scope == Scope::ControllerOnly {
            let observations = self.run.read_recording(Recording::Observations, columns, block)?;
            organism.world = Box::new(Playback::new(columns, observations));
        }

        let mut as_stored = true;
        let mut checker = Pieces::new(
            columns,
            Detail::Numbers,
            self.rig.experiment.steps_per_block,
            |piece: &Trace| {
                let stored = self.run.read_steps(
                    Recording::Observations,
                    columns,
                    block,
                    piece.first_step..piece.steps,
                )?;
                as_stored &= stored
                    .iter()
                    .zip(&piece.all_observations)
                    .all(|(stored, own)| stored.to_bits() == own.to_bits());
                Ok(())
            },
        );
        let compares =
            recordings.contains(&Recording::Observations) && self.scope != Scope::ControllerOnly;
        let checker: &mut dyn Onlooker = if compares { &mut checker } else { &mut () };
        let (mut replayed, record) = Row::compute(
            self.rig,
            organism,
            block,
            Fingerprint::default(),
            &mut (onlooker, checker),
        )?;
        if self.scope == Scope::ControllerOnly {
            replayed = Row {
                actions: replayed.actions,
                reward: replayed.reward,
                state: replayed.state,
                ..row.clone()
            };
        }
        if let Err(damage) = row.confirm(&replayed) {
            return Err(if row.trajectory == replayed.trajectory {
                damage
            } else {
                self.blame_motion(row, damage)?
            }
            .into());
        }
        ensure!(as_stored, self.run.misrecorded(Recording::Observations, block));
        Ok(record)
    }

    /// In a closed loop, other actions give another motion and the reverse. So a block whose
    /// motion differs is put down to the controller only once the body has been cleared.
    fn blame_motion(&self, row: &Row, damage: Damage) -> Result<Damage> {
        let (there, here, block) = (&self.run.manifest.platform, Platform::here(), row.block);
        let other_physics = (&there.mujoco, &there.machine.architecture)
            != (&here.mujoco, &here.machine.architecture);
        if other_physics || self.run.check_physics(self.rig).is_err() {
            let damage = self.run.platform_differs();
            return Ok(Damage {
                block: Some(block),
                message: format!("block {block} parts in the body: {damage}"),
                ..damage
            });
        }
        if self.scope == Scope::WholeLoop
            && self.run.recordings().contains(&Recording::Actions)
            && !self.rig.carries_state()
        {
            let plant = Self { scope: Scope::PlantOnly, checkpoints: BTreeMap::new(), ..*self };
            plant.block(&mut self.rig.organism()?, block, &mut ())?;
        }
        Ok(damage)
    }
}
