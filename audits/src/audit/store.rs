//! `audits/NAME/`: an audit's design, the journals of its shards, and its tables.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use organism_base::{Context, Damage, Result, Watcher, ensure, files};
use organism_kernel::Fingerprint;
use organism_runs::{Lock, Run};
use serde::Serialize;

use super::bench::{Bench, Measured};
use super::design::{Design, Request};
use super::effects::Results;
use crate::replay::Replay;
use crate::shard::Shard;

const DESIGN: &str = "design.json";
const TRIALS: &str = "cells.csv";
/// Written last: an audit is finished when it has this.
const RESULTS: &str = "audit.json";

pub struct Audit {
    pub name: String,
    pub folder: PathBuf,
    pub design: Design,
    /// Of the design. Journals carry it, so that one from another audit is never merged.
    fingerprint: Fingerprint,
}

pub enum Found {
    Begun(Audit),
    New { name: String, design: Design },
}

/// A shard's results so far, a line each.
pub(super) struct Journal {
    file: File,
    path: PathBuf,
    design: Fingerprint,
    _lock: Lock,
}

impl Journal {
    /// The newline comes first, so that a line torn by a crash never swallows the next.
    pub fn note(&self, at: usize, measured: &Measured) -> Result<()> {
        let line = format!("\n{}", serde_json::to_string(&(self.design, at, measured))?);
        (&self.file)
            .write_all(line.as_bytes())
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// A row of `cells.csv`, apart from what was measured.
#[derive(Serialize)]
struct Place<'a> {
    organ: String,
    fraction: f64,
    situation: &'a str,
    checkpoint: u64,
    seed: u32,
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
            if (Design { active_types: Default::default(), ..audit.design.clone() }) == design {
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

    pub fn create(
        replay: &Replay,
        name: String,
        mut design: Design,
        watcher: &dyn Watcher,
    ) -> Result<Self> {
        let mut intact = Vec::new();
        if design.screen {
            (intact, design.active_types) =
                Bench::new(replay, &design)?.find_active_types(watcher)?;
            design
                .active_types
                .values_mut()
                .for_each(|types| types.retain(|found| !design.organs.contains(found)));
            design.check()?;
        }
        let (folder, text) =
            (folder(replay.run, &name)?, serde_json::to_string_pretty(&design)? + "\n");
        files::create_folder(&folder)?;
        files::write(&folder.join(DESIGN), &text)?;
        let audit = Self { name, folder, design, fingerprint: Fingerprint::of(text) };
        // The intact trials come first in the design. Of shards that start together, one keeps them.
        if let Some(journal) =
            (!intact.is_empty()).then(|| audit.journal(Shard::WHOLE).ok()).flatten()
        {
            intact.iter().enumerate().try_for_each(|(at, measured)| journal.note(at, measured))?;
        }
        Ok(audit)
    }

    pub fn open(run: &Run, name: &str) -> Result<Option<Self>> {
        let folder = folder(run, name)?;
        let path = folder.join(DESIGN);
        if !path.exists() {
            return Ok(None);
        }
        let bytes = files::read(&path)?;
        let design: Design =
            serde_json::from_slice(&bytes).map_err(|error| Damage::file(&path, error))?;
        design.check().map_err(|error| Damage::file(&path, error))?;
        Ok(Some(Self { name: name.into(), folder, design, fingerprint: Fingerprint::of(bytes) }))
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

    pub fn is_finished(&self) -> bool {
        self.folder.join(RESULTS).exists()
    }

    /// A finished audit's trials, and the results computed anew from them.
    pub fn results(&self) -> Result<(Vec<Measured>, Results)> {
        let measured = self.finished_trials()?;
        let results = Results::of(&self.name, &self.design, &measured);
        Ok((measured, results))
    }

    pub(super) fn journal(&self, shard: Shard) -> Result<Journal> {
        let path = self.folder.join("shards").join(shard.file_stem() + ".jsonl");
        files::create_folder(files::folder_of(&path))?;
        let lock = Lock::take(&path)?
            .with_context(|| format!("another process is computing the audit {}", self.name))?;
        Ok(Journal {
            file: File::options().append(true).open(&path)?,
            path,
            design: self.fingerprint,
            _lock: lock,
        })
    }

    /// Each trial's result, where there is one yet.
    pub(super) fn measured(&self) -> Result<Vec<Option<Measured>>> {
        if self.is_finished() {
            return Ok(self.finished_trials()?.into_iter().map(Some).collect());
        }
        let mut measured = vec![None; self.design.trials().len()];
        for entry in fs::read_dir(self.folder.join("shards")).into_iter().flatten().flatten() {
            if entry.path().extension().is_none_or(|ending| ending != "jsonl") {
                continue;
            }
            for line in files::read(&entry.path())?.split(|&byte| byte == b'\n') {
                if let Ok((design, at, result)) =
                    serde_json::from_slice::<(Fingerprint, usize, Measured)>(line)
                    && design == self.fingerprint
                    && let Some(place) = measured.get_mut(at)
                {
                    *place = Some(result);
                }
            }
        }
        Ok(measured)
    }

    pub(super) fn finished_trials(&self) -> Result<Vec<Measured>> {
        ensure!(
            self.is_finished(),
            "the audit {0} is unfinished; `organism audit DIR --name {0}` continues it",
            self.name
        );
        let path = self.folder.join(TRIALS);
        let rows =
            csv::Reader::from_path(&path).and_then(|reader| reader.into_deserialize().collect());
        let measured: Vec<Measured> = rows.map_err(|error| Damage::file(&path, error))?;
        let expected = self.design.trials().len();
        ensure!(
            measured.len() == expected,
            Damage::file(&path, format!("it has {} of {expected} rows", measured.len()))
        );
        Ok(measured)
    }

    /// The files of a finished audit, in the order in which they are written.
    fn tables(
        &self,
        measured: &[Measured],
        results: &Results,
    ) -> Result<Vec<(&'static str, Vec<u8>)>> {
        let trials = self.design.trials();
        let places = trials.iter().map(|trial| Place {
            organ: trial.condition.label(),
            fraction: trial.condition.dose().0,
            situation: trial.situation,
            checkpoint: trial.checkpoint,
            seed: trial.seed,
        });
        let mut tables =
            vec![(TRIALS, table(places.zip(measured))?), ("effects.csv", table(&results.effects)?)];
        if self.design.shapley {
            tables.push(("shapley.csv", table(&results.shapley)?));
        }
        tables.push((RESULTS, (serde_json::to_string_pretty(results)? + "\n").into()));
        Ok(tables)
    }

    pub(super) fn finish(&self, measured: &[Measured], results: &Results) -> Result<()> {
        if !self.is_finished() {
            self.tables(measured, results)?
                .iter()
                .try_for_each(|(name, bytes)| files::write(&self.folder.join(name), bytes))?;
        }
        // The journals now say nothing that `cells.csv` does not, and do no harm if they stay.
        let _ = fs::remove_dir_all(self.folder.join("shards"));
        Ok(())
    }

    pub(super) fn check_tables(&self, measured: &[Measured], results: &Results) -> Result<()> {
        for (name, bytes) in self.tables(measured, results)? {
            let path = self.folder.join(name);
            let same = fs::read(&path).is_ok_and(|stored| stored == bytes);
            ensure!(same, Damage::file(&path, "it is not what the audit's design and trials give"));
        }
        Ok(())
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

fn table(rows: impl IntoIterator<Item = impl Serialize>) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter().try_for_each(|row| writer.serialize(row))?;
    Ok(writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
}
