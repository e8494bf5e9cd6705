//! Putting a run in order after whatever stopped it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;

use organism_base::{Cause, Context, Damage, Result, bail, ensure};
use organism_kernel::{Fingerprint, State};
use organism_scenarios::Rig;

use crate::directory::Run;
use crate::ledger::{self, COLUMNS, Ledger};

pub struct Recovered {
    /// The last sound checkpoint; 0 is a fresh organism.
    pub block: u64,
    pub state: State,
    /// The later checkpoints, with the chain that the events say each had.
    pub lost: BTreeMap<u64, Option<Fingerprint>>,
    /// Open for appending.
    pub ledger: File,
}

type Report<'a> = &'a mut dyn FnMut(String) -> Result<()>;

/// Finds the last sound checkpoint, makes any unsound ones before it again, and repairs a torn
/// ledger. `report` is told of each thing that was wrong.
pub fn recover(run: &Run, rig: &Rig, ledger: &Ledger, report: Report) -> Result<Recovered> {
    run.check_recordings(&rig.columns, ledger)?;
    let (mut sound, mut lost) = ((0, State::default()), BTreeMap::new());
    for (block, noted) in run.checkpoints()? {
        let Some(row) = ledger.row(block) else {
            // These rows had reached the disk, so no crash lost them. Only a controller that the
            // run holds is sure to give them again.
            let what = format!(
                "it reads only up to block {}, and there is a checkpoint of block {block}",
                ledger.blocks()
            );
            let damage = Damage::file(&run.path("ledger.csv"), what);
            ensure!(rig.command().is_none(), damage);
            report(format!("{damage}; the lost rows will be computed again"))?;
            lost.insert(block, noted.map(|[_, chain]| chain));
            continue;
        };
        match run.read_checkpoint(rig, row, noted) {
            Ok(state) => {
                rebuild(run, rig, ledger, &sound, &std::mem::take(&mut lost))?;
                sound = (block, state);
            }
            Err(damage) if damage.cause == Cause::EditedLedger => bail!(damage),
            Err(damage) => {
                report(format!("{damage}; it will be made again from the checkpoint before it"))?;
                lost.insert(block, None);
            }
        }
    }
    run.trim_recordings(
        &rig.columns,
        ledger.blocks().max(lost.keys().copied().max().unwrap_or(0)),
    )?;
    let ledger = open_ledger(run, ledger, report).with_context(|| run.cannot_write_ledger())?;
    Ok(Recovered { block: sound.0, state: sound.1, lost, ledger })
}

/// Writes the `lost` checkpoints again, by replaying from the sound one before them.
fn rebuild<T>(
    run: &Run,
    rig: &Rig,
    ledger: &Ledger,
    (after, state): &(u64, State),
    lost: &BTreeMap<u64, T>,
) -> Result<()> {
    let Some((&last, _)) = lost.last_key_value() else { return Ok(()) };
    let (mut organism, wall_s) = (rig.organism()?, run.events()?.wall_s());
    organism.load(state)?;
    for known in &ledger.rows[*after as usize..last as usize] {
        if rig.carries_state() {
            run.repeat(rig, &mut organism, known, &mut ())?;
        }
        if lost.contains_key(&known.block) {
            run.write_checkpoint(known, organism.save(), wall_s)?;
        }
    }
    Ok(())
}

/// With its header, and without any torn end.
fn open_ledger(run: &Run, ledger: &Ledger, report: Report) -> Result<File> {
    let mut file = File::options().append(true).create(true).open(run.path("ledger.csv"))?;
    if let Some(whole) = ledger.torn_at {
        let torn = file.metadata()?.len() - whole;
        report(format!(
            "dropped {torn} bytes of a torn write from the ledger, after block {}",
            ledger.blocks()
        ))?;
        file.set_len(whole)?;
    }
    if file.metadata()?.len() == 0 {
        file.write_all(&ledger::line(&COLUMNS)?)?;
        organism_base::files::sync_folder(&run.folder)?;
    }
    Ok(file)
}
