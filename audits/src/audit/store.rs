//! `audits/NAME/`: finding, making and tabulating a run's audits.

use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use organism_base::{Result, Watcher, bail, ensure};
use organism_harness::Measure;
use organism_kernel::Fingerprint;
use organism_runs::Run;

use super::bench::Bench;
use super::design::Design;
use super::effects::Results;
use super::request::Request;
use crate::replay::Replay;
use crate::study::trial::{self, Measured, table};
use crate::study::{self, Study};

pub type Audit = Study<Design>;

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
    /// The audit that a request means: one already begun with the same design or, if `may_create`, a
    /// new one. A name with no other request means that audit as it stands.
    pub fn of_request(
        replay: &Replay,
        name: Option<&str>,
        request: &Request,
        may_create: bool,
        watcher: &dyn Watcher,
    ) -> Result<Self> {
        let named = name
            .filter(|_| *request == Request::default())
            .map(|name| Self::open(replay.run, name));
        match named.transpose()?.flatten() {
            Some(audit) => Ok(audit),
            None => Self::of_design(
                replay,
                name,
                "organs",
                &Design::new(replay, request)?,
                may_create,
                watcher,
            ),
        }
    }

    /// The same for a design. With no name, it is `stem`, or the first of `stem-2` and so on that is free.
    pub(crate) fn of_design(
        replay: &Replay,
        name: Option<&str>,
        stem: &str,
        design: &Design,
        may_create: bool,
        watcher: &dyn Watcher,
    ) -> Result<Self> {
        let mut number = 1;
        loop {
            let numbered = if number == 1 { stem.into() } else { format!("{stem}-{number}") };
            let candidate = name.map_or(numbered, String::from);
            let audit = match Self::open(replay.run, &candidate)? {
                Some(audit) => audit,
                None if may_create => Self::create(replay, &candidate, design.clone(), watcher)?,
                None => bail!("there is no audit {candidate} with these settings to merge"),
            };
            if audit.design.answers(design) {
                return Ok(audit);
            }
            ensure!(
                name.is_none(),
                "the audit {candidate} exists with other settings or checkpoints, and is not overwritten; give another --name"
            );
            number += 1;
        }
    }

    /// Gives another audit if a process has meanwhile taken the name for that.
    fn create(
        replay: &Replay,
        name: &str,
        mut design: Design,
        watcher: &dyn Watcher,
    ) -> Result<Self> {
        let folder = folder(replay.run, name)?;
        study::check_vacant(&folder)?;
        if design.screen {
            design.active_types = Bench::new(replay, &design)?.find_active_types(watcher)?;
            design
                .active_types
                .values_mut()
                .for_each(|types| types.retain(|found| !design.organs.contains(found)));
            design.choose_seeds();
            design.check_limits()?;
        }
        design.touched = Bench::new(replay, &design)?.touched(watcher)?;
        Self::claim(name, &folder, &replay.run.folder, &design)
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
