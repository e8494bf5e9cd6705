//! `audits/NAME/`: finding, making and tabulating a run's audits.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use organism_base::{Result, Watcher, ensure};
use organism_harness::Measure;
use organism_kernel::Fingerprint;
use organism_runs::Run;

use super::bench::Bench;
use super::design::Design;
use super::effects::Results;
use super::request::Request;
use crate::replay::Replay;
use crate::shard::Shard;
use crate::study::trial::{self, Measured, table};
use crate::study::{self, Study};

pub type Audit = Study<Design>;

pub enum Found {
    Begun(Audit),
    New { name: String, design: Design },
}

impl study::Design for Design {
    const KIND: &str = "audit";
    const TRIALS: &str = "cells.csv";
    type Results = Results;

    fn check(&self) -> Result<()> {
        self.check_limits()
    }

    fn measures(&self) -> &[Measure] {
        &self.measures
    }

    fn units(&self) -> Vec<Range<usize>> {
        (0..self.trials().len()).map(|at| at..at + 1).collect()
    }

    fn results(&self, name: &str, measured: &[Measured], seal: Fingerprint) -> Results {
        Results::of(name, self, measured, seal)
    }

    fn tables(
        &self,
        measured: &[Measured],
        results: &Results,
    ) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let header = ["organ", "fraction", "situation", "checkpoint", "seed"].map(String::from);
        let trials = self.trials();
        let rows = trials.iter().zip(measured).map(|(trial, measured)| {
            (
                trial.condition.label(),
                trial.condition.dose().0,
                trial.situation,
                trial.checkpoint,
                trial.seed,
                measured.fields(),
            )
        });
        let mut tables = vec![
            (Self::TRIALS, table(header.into_iter().chain(trial::columns(&self.measures)), rows)?),
            ("effects.csv", table([], &results.effects)?),
        ];
        if self.shapley {
            tables.push(("shapley.csv", table([], &results.shapley)?));
        }
        Ok(tables)
    }
}

impl Audit {
    /// The audit that a request means: one already begun with the same design, or a new one.
    /// A name with no other request means that audit as it stands.
    pub fn find(replay: &Replay, name: Option<&str>, request: &Request) -> Result<Found> {
        let existing = |name: &str| Self::open(replay.run, name);
        if let Some(audit) =
            name.filter(|_| *request == Request::default()).map(existing).transpose()?.flatten()
        {
            return Ok(Found::Begun(audit));
        }
        let design = Design::new(replay, request)?;
        let mut number = 1;
        let name = loop {
            let numbered = if number == 1 { "organs".into() } else { format!("organs-{number}") };
            let candidate = name.map_or(numbered, String::from);
            let Some(audit) = existing(&candidate)? else { break candidate };
            if audit.design.answers(&design) {
                return Ok(Found::Begun(audit));
            }
            ensure!(
                name.is_none(),
                "the audit {candidate} exists with other settings or checkpoints, and is not overwritten; give another --name"
            );
            number += 1;
        };
        Ok(Found::New { name, design })
    }

    /// `None` if another process has meanwhile taken the name for another design.
    pub fn create(
        replay: &Replay,
        name: &str,
        mut design: Design,
        watcher: &dyn Watcher,
    ) -> Result<Option<Self>> {
        let (folder, mut intact) = (folder(replay.run, name)?, Vec::new());
        if design.screen {
            (intact, design.active_types) =
                Bench::new(replay, &design)?.find_active_types(watcher)?;
            design
                .active_types
                .values_mut()
                .for_each(|types| types.retain(|found| !design.organs.contains(found)));
            design.check_limits()?;
        }
        design.touched = Bench::new(replay, &design)?.touched()?;
        study::check_vacant(&folder)?;
        let audit = Self::claim(name, &folder, &replay.run.folder, &design)?;
        if audit.design != design {
            return Ok(None);
        }
        // The intact trials come first in the design. Of shards that start together, one keeps them.
        if let Some(journal) =
            (!intact.is_empty()).then(|| audit.journal(Shard::WHOLE).ok()).flatten()
        {
            intact.iter().enumerate().try_for_each(|(at, measured)| journal.note(at, measured))?;
        }
        Ok(Some(audit))
    }

    pub fn open(run: &Run, name: &str) -> Result<Option<Self>> {
        Self::read(name, &folder(run, name)?, &run.folder)
    }

    /// All of a run's audits, by name.
    pub fn all(run: &Run) -> Result<Vec<Self>> {
        let entries = fs::read_dir(run.path("audits")).into_iter().flatten().flatten();
        let mut names: Vec<String> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.retain(|name| folder(run, name).is_ok());
        names.sort();
        names.iter().filter_map(|name| Self::open(run, name).transpose()).collect()
    }
}

fn folder(run: &Run, name: &str) -> Result<PathBuf> {
    let plain = name.starts_with(|first| !".-".contains(first))
        && !name.contains(|c: char| c == '/' || c.is_control());
    ensure!(
        plain && name.len() <= 200,
        "an audit's name is that of a folder: no slash, and no dot or dash at its start"
    );
    Ok(run.path("audits").join(name))
}
