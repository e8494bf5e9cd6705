//! `checkpoints/`: the controller's state between two blocks.

use std::collections::BTreeMap;
use std::path::PathBuf;

use organism_base::{Cause, Context, Damage, Error, Result, ensure, files};
use organism_kernel::{Fingerprint, State, decode, encode};
use organism_scenarios::Rig;
use serde::{Deserialize, Serialize};

use crate::directory::Run;
use crate::events::Event;
use crate::ledger::Row;

const MAGIC: [u8; 8] = *b"organism";

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    magic: [u8; 8],
    format: u64,
    block: u64,
    /// Ties it to one ledger.
    chain: [u8; 32],
    state: State,
}

impl Run {
    pub(crate) fn checkpoint_path(&self, block: u64) -> PathBuf {
        self.path(&format!("checkpoints/block-{block:08}.bin"))
    }

    /// The blocks that have a checkpoint on disk or in the events, with what the events say of it.
    pub fn checkpoints(&self) -> Result<BTreeMap<u64, Option<[Fingerprint; 2]>>> {
        let entries = std::fs::read_dir(self.path("checkpoints")).into_iter().flatten().flatten();
        let blocks = entries.filter_map(|entry| {
            entry.file_name().to_str()?.strip_prefix("block-")?.strip_suffix(".bin")?.parse().ok()
        });
        let noted =
            self.events()?.checkpoints().into_iter().map(|(block, hashes)| (block, Some(hashes)));
        Ok(blocks.map(|block| (block, None)).chain(noted).filter(|found| found.0 > 0).collect())
    }

    /// Writes the state that follows `row`, and notes it in the events.
    pub(crate) fn write_checkpoint(&self, row: &Row, state: State, wall_s: f64) -> Result<()> {
        let bytes = encode(&Checkpoint {
            magic: MAGIC,
            format: self.manifest.format,
            block: row.block,
            chain: row.chain.0,
            state,
        });
        files::create_folder(&self.path("checkpoints"))?;
        files::write(&self.checkpoint_path(row.block), &bytes)?;
        self.log(Event::Checkpoint {
            block: row.block,
            sha256: Fingerprint::of(bytes),
            chain_sha256: row.chain,
            wall_s,
        })
    }

    /// The state that follows `row`, once a fresh organism has taken it up and shown the row's
    /// fingerprint. `noted` is what `checkpoints` gave for it.
    pub fn read_checkpoint(
        &self,
        rig: &Rig,
        row: &Row,
        noted: Option<[Fingerprint; 2]>,
    ) -> Result<State, Damage> {
        let (path, block) = (self.checkpoint_path(row.block), row.block);
        let damaged = |error: Error| Damage { block: Some(block), ..Damage::file(&path, error) };
        let read = || {
            let bytes = std::fs::read(&path).context("it cannot be read")?;
            ensure!(
                noted.is_none_or(|[file, _]| file == Fingerprint::of(&bytes)),
                "its hash is not the one noted when it was written"
            );
            let checkpoint: Checkpoint = decode(&bytes)?;
            let own = (checkpoint.magic, checkpoint.format, checkpoint.block)
                == (MAGIC, self.manifest.format, block);
            ensure!(own, "it is not the checkpoint of block {block}");
            Ok(checkpoint)
        };
        let Checkpoint { chain, state, .. } = read().map_err(damaged)?;
        if noted.is_some_and(|[_, noted]| noted.0 == chain && noted != row.chain) {
            let message = format!(
                "{} has been edited and its chain made anew: at block {block} it is not the chain that the checkpoint and the events hold",
                self.path("ledger.csv").display()
            );
            return Err(Damage::new(Cause::EditedLedger, Some(block), message));
        }
        let reload = || {
            ensure!(chain == row.chain.0, "it belongs to another ledger");
            let mut organism = rig.organism()?;
            organism.load(&state)?;
            let same =
                organism.controller.save().fingerprint() == row.state && organism.save() == state;
            ensure!(same, "once loaded, it does not give the ledger's state fingerprint");
            Ok(())
        };
        reload().map_err(damaged)?;
        Ok(state)
    }
}
