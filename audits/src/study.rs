//! A study is conditions, by trials, by measures. This one engine runs, resumes, shards, stores and
//! verifies them all; an audit or a sweep gives only its [`Design`], and a way to run its trials.

mod journal;
pub mod trial;

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use organism_base::{Cause, Context, Counter, Damage, Result, Watcher, ensure, files};
use organism_harness::Measure;
use organism_kernel::{Fingerprint, Hasher};
use organism_runs::{Events, Scope, Verification};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::journal::Journal;
use self::trial::Measured;
use crate::shard::Shard;
use crate::verify::finding;

pub(crate) const DESIGN: &str = "design.json";

/// What a study is to do. It is stored first, and never changes.
pub trait Design: Serialize + DeserializeOwned + Sync {
    /// Such as `audit`. The study is finished when it has `KIND.json`, which is written last.
    const KIND: &str;
    /// The table with a row for each trial.
    const TRIALS: &str;
    type Results: Serialize;

    /// Holds it to its limits, also if a stranger wrote it.
    fn check(&self) -> Result<()>;
    fn measures(&self) -> &[Measure];
    /// The numbers of all trials, in stretches that are run together.
    fn units(&self) -> Vec<Range<usize>>;
    /// `seal` is a hash of the design and the trials.
    fn results(&self, name: &str, measured: &[Measured], seal: Fingerprint) -> Self::Results;
    /// The files of a finished study, apart from the last.
    fn tables(
        &self,
        measured: &[Measured],
        results: &Self::Results,
    ) -> Result<Vec<(&'static str, Vec<u8>)>>;
}

/// Takes a trial's number and result, from any thread.
pub type Take<'a> = &'a (dyn Fn(usize, &Measured) -> Result<()> + Sync);

/// A study's folder.
pub struct Study<D> {
    pub name: String,
    pub folder: PathBuf,
    pub design: D,
    /// Of the design. Journals carry it, so that one from another study is never merged.
    fingerprint: Fingerprint,
    /// The folder whose events hold its checks.
    home: PathBuf,
}

/// Refuses a folder that holds no study, but files of the user's that a study could replace.
pub(crate) fn check_vacant(folder: &Path) -> Result<()> {
    let mut names =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let is_harmless =
        |name: std::ffi::OsString| name == "inputs" || name.to_string_lossy().starts_with('.');
    ensure!(
        !folder.is_file() && (names.all(is_harmless) || folder.join(DESIGN).exists()),
        "{} is not empty, and nothing is overwritten; give a new name",
        folder.display()
    );
    Ok(())
}

impl<D: Design> Study<D> {
    /// Stores a design, unless the folder has one. Gives the study that is there afterwards, which
    /// is another's if that came first.
    pub(crate) fn claim(name: &str, folder: &Path, home: &Path, design: &D) -> Result<Self> {
        files::create_folder(folder)?;
        files::write_new(&folder.join(DESIGN), serde_json::to_string_pretty(design)? + "\n")?;
        Self::read(name, folder, home)?.context("its design has been removed")
    }

    pub(crate) fn read(name: &str, folder: &Path, home: &Path) -> Result<Option<Self>> {
        let path = folder.join(DESIGN);
        if !path.exists() {
            return Ok(None);
        }
        let [text, _] = files::with_either_line_end(&files::read(&path)?);
        let design: D =
            serde_json::from_slice(&text).map_err(|error| Damage::file(&path, error))?;
        design.check().map_err(|error| Damage::file(&path, error))?;
        Ok(Some(Self {
            name: name.into(),
            folder: folder.into(),
            design,
            fingerprint: Fingerprint::of(text),
            home: home.into(),
        }))
    }

    /// Of its design.
    pub fn fingerprint(&self) -> Fingerprint {
        self.fingerprint
    }

    fn last_file(&self) -> PathBuf {
        self.folder.join(format!("{}.json", D::KIND))
    }

    pub fn is_finished(&self) -> bool {
        self.last_file().exists()
    }

    fn trial_count(&self) -> usize {
        self.design.units().iter().map(Range::len).sum()
    }

    /// How many trials are done, of how many.
    pub fn progress(&self) -> Result<[usize; 2]> {
        let measured = self.measured()?;
        Ok([measured.iter().flatten().count(), measured.len()])
    }

    /// Has `run` compute those of a shard's units that no one has yet, until the watcher wants a stop.
    pub(crate) fn compute_with(
        &self,
        shard: Shard,
        watcher: &dyn Watcher,
        run: impl FnOnce(&[usize], Take) -> Result<()>,
    ) -> Result<()> {
        if self.is_finished() {
            return Ok(());
        }
        let journal = self.journal(shard)?;
        let (units, done) = (self.design.units(), self.measured()?);
        let is_due = |unit: &usize| shard.has(*unit) && done[units[*unit].clone()].contains(&None);
        let due: Vec<usize> = (0..units.len()).filter(is_due).collect();
        let counter =
            Counter::new(watcher, "blocks", due.iter().map(|&unit| units[unit].len() as u64).sum());
        run(&due, &|at, measured| {
            journal.note(at, measured)?;
            counter.tick().with_context(|| {
                format!("the {} is unfinished, and the same command continues it", D::KIND)
            })
        })
    }

    fn journal(&self, shard: Shard) -> Result<Journal> {
        Journal::open(&self.folder, shard, self.fingerprint)?
            .with_context(|| format!("another process is computing the {} {}", D::KIND, self.name))
    }

    /// Writes the tables, if each of `shards` shards has computed all its trials.
    pub fn merge(&self, shards: u32) -> Result<D::Results> {
        if !self.is_finished() {
            let measured = self.measured()?;
            let units = self.design.units().into_iter().enumerate();
            Shard::require_none(
                units
                    .filter(|(_, trials)| measured[trials.clone()].contains(&None))
                    .map(|(unit, _)| Shard::of(unit, shards)),
            )?;
            let measured: Vec<Measured> = measured.into_iter().flatten().collect();
            let (results, tables) = self.tabulate(&measured)?;
            tables.iter().try_for_each(|(path, bytes)| files::write(path, bytes))?;
            Journal::remove_all(&self.folder);
            return Ok(results);
        }
        Ok(self.results()?.1)
    }

    /// A finished study's trials and results. It fails if the stored tables are not those that the
    /// trials give, or if the last replay of these trials gave others.
    pub fn results(&self) -> Result<(Vec<Measured>, D::Results)> {
        let (measured, results) = self.consistent()?;
        if let Some((time, check)) = self.last_check(&measured)?
            && let Some(failure) =
                check.findings.iter().find(|finding| finding.cause == Cause::ReplayDiffers)
        {
            return Err(Damage {
                message: format!("{failure}, as a check found at {time}"),
                ..failure.clone()
            }
            .into());
        }
        Ok((measured, results))
    }

    /// The last replay of just these trials, with its time.
    pub fn last_check(&self, measured: &[Measured]) -> Result<Option<(String, Verification)>> {
        let (events, seal) = (Events::read(&self.home)?, self.seal(measured));
        let own = events.verifications().rfind(|(_, check)| check.contents_sha256 == Some(seal));
        Ok(own.map(|(time, check)| (time.into(), check.clone())))
    }

    /// Has `run` compute every unit again, and checks the trials and the tables made from them.
    pub(crate) fn verify_with(
        &self,
        watcher: &dyn Watcher,
        run: impl FnOnce(&[usize], Take) -> Result<()>,
    ) -> Result<Verification> {
        let (mut findings, mut contents_sha256) = (Vec::new(), None);
        let recheck = || {
            let (stored, _) = self.consistent()?;
            contents_sha256 = Some(self.seal(&stored));
            let counter = Counter::new(watcher, "blocks", stored.len() as u64);
            run(&Vec::from_iter(0..self.design.units().len()), &|at, measured| {
                counter.tick()?;
                self.confirm(at, &stored[at], measured)
            })
        };
        finding(recheck(), &mut findings)?;
        Ok(Verification { contents_sha256, ..Verification::new(Scope::WholeLoop, findings) })
    }

    /// Fails unless a trial came out the same when it was computed again.
    pub fn confirm(&self, at: usize, stored: &Measured, again: &Measured) -> Result<()> {
        let message = || {
            format!("{} {}: line {} of {} does not replay", D::KIND, self.name, at + 2, D::TRIALS)
        };
        // A caveat's wording is free to change.
        ensure!(
            *stored == Measured { caveat: stored.caveat.clone(), ..again.clone() },
            Damage::new(Cause::ReplayDiffers, None, message())
        );
        Ok(())
    }

    /// Each trial's result, where there is one yet.
    fn measured(&self) -> Result<Vec<Option<Measured>>> {
        if !self.is_finished() {
            let journals = Journal::read_all(&self.folder, self.fingerprint, self.trial_count());
            // Unless another process has finished it, and removed them meanwhile.
            if !self.is_finished() {
                return journals;
            }
        }
        Ok(self.results()?.0.into_iter().map(Some).collect())
    }

    /// The stored trials, if every table is what they give.
    fn consistent(&self) -> Result<(Vec<Measured>, D::Results)> {
        ensure!(
            self.is_finished(),
            "the {} {} is unfinished; the command that began it continues it",
            D::KIND,
            self.name
        );
        let path = self.folder.join(D::TRIALS);
        let measured = trial::read(&path, self.design.measures())
            .map_err(|error| Damage::file(&path, error))?;
        let expected = self.trial_count();
        ensure!(
            measured.len() == expected,
            Damage::file(&path, format!("it has {} of {expected} rows", measured.len()))
        );
        let (results, tables) = self.tabulate(&measured)?;
        for (path, bytes) in tables {
            let same = fs::read(&path).is_ok_and(|stored| {
                stored == bytes || files::with_either_line_end(&stored)[0] == bytes
            });
            let what = format!(
                "it is not what the {}'s design and {} give, so one of them has been edited",
                D::KIND,
                D::TRIALS
            );
            ensure!(same, Damage::file(&path, what));
        }
        Ok((measured, results))
    }

    /// The results, and the files in the order in which they are written.
    fn tabulate(&self, measured: &[Measured]) -> Result<(D::Results, Tables)> {
        let results = self.design.results(&self.name, measured, self.seal(measured));
        let tables = self
            .design
            .tables(measured, &results)?
            .into_iter()
            .map(|(name, bytes)| (self.folder.join(name), bytes));
        let last = (self.last_file(), (serde_json::to_string_pretty(&results)? + "\n").into());
        let tables = tables.chain([last]).collect();
        Ok((results, tables))
    }

    fn seal(&self, measured: &[Measured]) -> Fingerprint {
        let mut hasher = Hasher::default();
        hasher.bytes(self.fingerprint.0);
        measured.iter().for_each(|trial| trial.add_to(&mut hasher));
        hasher.finish()
    }
}

type Tables = Vec<(PathBuf, Vec<u8>)>;
