//! The interruption test: two cycles in one go, and one and one through a checkpoint.

use organism_base::{Counter, Result, Watcher, ensure};
use organism_harness::run_block;
use organism_kernel::{Fingerprint, State, decode, encode};
use organism_runs::{Interruption, Omission};
use organism_scenarios::Rig;

use crate::workers;

/// Each section of the checkpoint is also left out in turn, the reinforcement state first, to show
/// that the test can fail.
pub fn interruption_test(rig: &Rig, watcher: &dyn Watcher) -> Result<Interruption> {
    ensure!(
        rig.circuit().is_some(),
        "an outside controller starts each block afresh, so it has no state to interrupt"
    );
    let (half, fresh) = (rig.experiment.cycle.len() as u64, rig.organism()?.save());
    let counter = Counter::new(watcher, "blocks", half * (3 + fresh.sections.len() as u64));
    let run_half = |organism: &mut organism_harness::Organism, after: u64| -> Result<State> {
        for block in after + 1..=after + half {
            run_block(organism, &rig.plan(block)?, &mut ())?;
            counter.tick()?;
        }
        Ok(organism.save())
    };
    let mut organism = rig.organism()?;
    let checkpoint = run_half(&mut organism, 0)?;
    let unbroken = [checkpoint.fingerprint(), run_half(&mut organism, half)?.fingerprint()];

    let mut sections: Vec<Option<&String>> =
        checkpoint.sections.keys().map(Some).chain([None]).collect();
    sections.sort_by_key(|section| section.map(|name| name != "reinforcement"));
    let states = workers::in_order(&sections, |section| -> Result<[Fingerprint; 2]> {
        let mut state: State = decode(&encode(&checkpoint))?;
        state.sections.retain(|name, _| Some(name) != *section);
        let mut organism = rig.organism()?;
        organism.load(&state)?;
        Ok([organism.save().fingerprint(), run_half(&mut organism, half)?.fingerprint()])
    })?;
    let omissions: Vec<Omission> = (sections.iter().zip(&states))
        .filter_map(|(&section, &states)| {
            let in_use = checkpoint.sections[section?] != fresh.sections[section?];
            Some(Omission { section: section?.clone(), in_use, states })
        })
        .collect();
    let noticed = |omission: &Omission| !omission.in_use || omission.states[0] != unbroken[0];
    let passed = states[0] == unbroken && omissions.iter().all(noticed);
    Ok(Interruption { passed, half, unbroken, resumed: states[0], omissions })
}
