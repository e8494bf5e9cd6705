//! A trial is one block. What it came to is a row of a table.

use std::path::Path;

use organism_base::{Context, Result};
use organism_connectome::{inert, inline_id_files};
use organism_harness::{Measure, Meter, Onlooker, Organism, Plan, run_block};
use organism_kernel::{Fingerprint, Hasher};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measured {
    /// The mean, in the study's window.
    pub reward: f64,
    /// `None` in a situation that has no test.
    pub success: Option<u8>,
    pub action_sha256: Fingerprint,
    pub trajectory_sha256: Fingerprint,
    /// Of the study's other measures, in their order.
    #[serde(default)]
    pub values: Vec<f64>,
    /// What a reader must know of the brain that gave it.
    #[serde(default)]
    pub caveat: String,
}

const COLUMNS: [&str; 4] = ["reward", "success", "action_sha256", "trajectory_sha256"];
pub const CAVEAT: &str = "caveat";

/// Those that have a place among a trial's `values`.
fn others(measures: &[Measure]) -> impl Iterator<Item = &Measure> {
    measures.iter().filter(|measure| !measure.is_always_taken())
}

/// Each of those asked for once, or reward if none is.
pub fn measures_for(asked: &[Measure]) -> Vec<Measure> {
    let firsts = asked.iter().enumerate().filter(|(at, measure)| !asked[..*at].contains(measure));
    firsts
        .map(|(_, measure)| measure.clone())
        .chain(asked.is_empty().then_some(Measure::Reward))
        .collect()
}

/// The same measures with the ids of any `id=@FILE` written out, so that they stand alone.
pub fn with_ids(measures: &[Measure]) -> Result<Vec<Measure>> {
    let inline = |measure: &Measure| match measure {
        Measure::Rate(cells) => inline_id_files(cells, ".".as_ref()).map(Measure::Rate),
        other => Ok(other.clone()),
    };
    measures.iter().map(inline).collect()
}

impl Measured {
    /// Runs a block.
    pub fn take(
        organism: &mut Organism,
        plan: &Plan,
        meter: &Meter,
        onlooker: &mut dyn Onlooker,
    ) -> Result<Self> {
        let mut meter = meter.clone();
        let record = run_block(organism, plan, &mut (&mut meter as &mut dyn Onlooker, onlooker))?;
        Ok(Self {
            reward: meter.reward(),
            success: record.outcome.success.map(u8::from),
            action_sha256: record.actions,
            trajectory_sha256: record.trajectory,
            values: meter.values(),
            caveat: String::new(),
        })
    }

    /// One of the study's `measures`. `None` for success where there is no test.
    pub fn value(&self, measure: &Measure, measures: &[Measure]) -> Option<f64> {
        match measure {
            Measure::Reward => Some(self.reward),
            Measure::Success => self.success.map(f64::from),
            _ => others(measures)
                .zip(&self.values)
                .find(|(own, _)| *own == measure)
                .map(|(_, &value)| value),
        }
    }

    /// Its fields under the names that [`columns`] gives.
    pub fn fields(&self) -> impl Serialize {
        (self.reward, self.success, self.action_sha256, self.trajectory_sha256, &self.values)
    }

    pub(super) fn add_to(&self, hasher: &mut Hasher) {
        hasher.numbers(&[self.reward, self.success.map_or(-1.0, f64::from)]);
        hasher.numbers(&self.values);
        hasher.bytes(self.action_sha256.0);
        hasher.bytes(self.trajectory_sha256.0);
        hasher.framed(&self.caveat);
    }
}

/// The names of a trial's fields.
pub fn columns(measures: &[Measure]) -> impl Iterator<Item = String> {
    COLUMNS.map(String::from).into_iter().chain(others(measures).map(Measure::to_string))
}

/// A CSV file's bytes.
pub fn table(
    header: impl IntoIterator<Item = String>,
    rows: impl IntoIterator<Item = impl Serialize>,
) -> Result<Vec<u8>> {
    let mut header = header.into_iter().map(|name| inert(&name).into_owned()).peekable();
    // With no header given, the rows' own names make one.
    let mut writer =
        csv::WriterBuilder::new().has_headers(header.peek().is_none()).from_writer(Vec::new());
    if header.peek().is_some() {
        writer.write_record(header)?;
    }
    rows.into_iter().try_for_each(|row| writer.serialize(row))?;
    Ok(writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
}

/// The trials of a table that has their `columns`, among any others.
pub(super) fn read(path: &Path, measures: &[Measure]) -> Result<Vec<Measured>> {
    let mut reader = csv::Reader::from_path(path)?;
    let header = reader.headers()?.clone();
    let find = |name: &str| header.iter().position(|own| own == name);
    let places = columns(measures)
        .map(|name| find(&name).with_context(|| format!("it has no column {name}")))
        .collect::<Result<Vec<_>>>()?;
    let trial = |record: csv::Result<csv::StringRecord>| {
        let record = record?;
        let mut own: csv::StringRecord = places.iter().map(|&place| &record[place]).collect();
        own.set_position(record.position().cloned());
        let (reward, success, action_sha256, trajectory_sha256) = own.deserialize(None)?;
        let values = own
            .iter()
            .skip(COLUMNS.len())
            .map(str::parse)
            .collect::<Result<_, _>>()
            .context("a measure")?;
        let caveat = find(CAVEAT).map_or("", |place| &record[place]).into();
        Ok(Measured { reward, success, action_sha256, trajectory_sha256, values, caveat })
    };
    reader.records().map(trial).collect()
}
