//! `ledger.csv`: a row for each block, each chained to the one before.

use std::io::ErrorKind;
use std::path::Path;

use organism_base::{Cause, Context, Damage, Part, Result, ensure};
use organism_harness::{Onlooker, Organism, Record, run_block};
use organism_kernel::Fingerprint;
use organism_scenarios::Rig;
use serde::Serialize;

pub const COLUMNS: [&str; 11] = [
    "block",
    "cycle",
    "slot",
    "situation",
    "reward",
    "success",
    "displacement_m",
    "action_sha256",
    "trajectory_sha256",
    "state_sha256",
    "chain_sha256",
];

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Row {
    pub block: u64,
    pub cycle: u64,
    pub slot: u64,
    pub situation: String,
    pub reward: f64,
    /// `None` in a situation that has no test.
    pub success: Option<bool>,
    pub displacement_m: f64,
    pub actions: Fingerprint,
    pub trajectory: Fingerprint,
    pub state: Fingerprint,
    pub chain: Fingerprint,
}

impl Row {
    /// Runs one of the experiment's blocks, and gives its row as it follows `previous_chain`.
    pub fn compute(
        rig: &Rig,
        organism: &mut Organism,
        block: u64,
        previous_chain: Fingerprint,
        onlooker: &mut dyn Onlooker,
    ) -> Result<(Self, Record)> {
        let slot = rig.experiment.slot(block);
        let record = run_block(organism, &rig.plan(block)?, onlooker)
            .with_context(|| format!("block {block} ({})", slot.situation))?;
        let mut row = Self {
            block: slot.block,
            cycle: slot.cycle,
            slot: slot.slot,
            situation: slot.situation.into(),
            reward: record.reward,
            success: record.outcome.success,
            displacement_m: record.outcome.displacement_m,
            actions: record.actions,
            trajectory: record.trajectory,
            state: organism.controller.save().fingerprint(),
            chain: previous_chain,
        };
        row.chain = link(previous_chain, row.fields().iter().map(String::as_bytes));
        Ok((row, record))
    }

    /// Fails, saying what parted, unless the block came out the same when it was computed again.
    pub fn confirm(&self, again: &Self) -> Result<(), Damage> {
        let shown = |(column, ledger, replay): (&str, String, String)| match column
            .ends_with("sha256")
        {
            true => format!("{column} is {ledger:.16} in the ledger and {replay:.16} on replay"),
            false => format!("{column} is {ledger} in the ledger and {replay} on replay"),
        };
        let differences: Vec<_> = self.differences(again).into_iter().map(shown).collect();
        if differences.is_empty() {
            return Ok(());
        }
        let (Self { block, situation, .. }, parted) = (self, self.parted(again));
        let part = parted.map_or("schedule".into(), |part| part.to_string());
        let message =
            format!("block {block} ({situation}) parts in the {part}: {}", differences.join("; "));
        Err(Damage { parted, ..Damage::new(Cause::ReplayDiffers, Some(*block), message) })
    }

    /// As written. Numbers have the fewest digits that read back exactly.
    pub fn fields(&self) -> [String; COLUMNS.len()] {
        let Self {
            block,
            cycle,
            slot,
            situation,
            reward,
            displacement_m,
            actions,
            trajectory,
            state,
            chain,
            ..
        } = self;
        let success = &self.success.map_or("", |passed| if passed { "1" } else { "0" });
        let fields: [&dyn ToString; COLUMNS.len()] = [
            block,
            cycle,
            slot,
            situation,
            reward,
            success,
            displacement_m,
            actions,
            trajectory,
            state,
            chain,
        ];
        fields.map(ToString::to_string)
    }

    /// `(column, own value, other's value)` wherever two rows differ, the chain apart.
    pub fn differences(&self, other: &Self) -> Vec<(&'static str, String, String)> {
        let pairs =
            COLUMNS.into_iter().zip(self.fields()).zip(other.fields()).take(COLUMNS.len() - 1);
        pairs
            .map(|((column, own), other)| (column, own, other))
            .filter(|(_, own, other)| own != other)
            .collect()
    }

    /// What parted first, supposing that the same actions would give the same motion.
    fn parted(&self, other: &Self) -> Option<Part> {
        let differs =
            |column| self.differences(other).iter().any(|difference| difference.0 == column);
        let order = [
            ("action_sha256", Part::Brain),
            ("trajectory_sha256", Part::Body),
            ("displacement_m", Part::Body),
            ("reward", Part::Reward),
            ("success", Part::Reward),
            ("state_sha256", Part::Brain),
        ];
        order.into_iter().find(|(column, _)| differs(*column)).map(|found| found.1)
    }

    fn parse(record: &csv::ByteRecord) -> Result<Self> {
        ensure!(
            record.len() == COLUMNS.len(),
            "it has {} fields, not {}",
            record.len(),
            COLUMNS.len()
        );
        fn field<T: std::str::FromStr>(record: &csv::ByteRecord, at: usize) -> Result<T> {
            let value = str::from_utf8(&record[at]).ok().and_then(|text| text.parse().ok());
            value.with_context(|| format!("its {} cannot be read", COLUMNS[at]))
        }
        Ok(Self {
            block: field(record, 0)?,
            cycle: field(record, 1)?,
            slot: field(record, 2)?,
            situation: field(record, 3)?,
            reward: field(record, 4)?,
            success: (!record[5].is_empty())
                .then(|| field::<u8>(record, 5))
                .transpose()?
                .map(|flag| flag != 0),
            displacement_m: field(record, 6)?,
            actions: field(record, 7)?,
            trajectory: field(record, 8)?,
            state: field(record, 9)?,
            chain: field(record, 10)?,
        })
    }
}

/// The hash of the previous chain value and the row's first ten fields, joined by commas.
fn link<'a>(previous: Fingerprint, fields: impl Iterator<Item = &'a [u8]>) -> Fingerprint {
    let mut text = previous.to_string().into_bytes();
    for field in fields.take(COLUMNS.len() - 1) {
        text.push(b',');
        text.extend(field);
    }
    Fingerprint::of(text)
}

/// One line of the file.
pub fn line(fields: &[impl AsRef<[u8]>]) -> Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(fields)?;
    Ok(writer.into_inner().map_err(csv::IntoInnerError::into_error)?)
}

/// As much of a ledger as can be read.
#[derive(Debug, Default)]
pub struct Ledger {
    /// Block `n` is `rows[n - 1]`. After an edit, the last row is the first that breaks the chain.
    pub rows: Vec<Row>,
    /// Why the rows stop before the file does.
    pub damage: Option<Damage>,
    /// Where a write that a crash cut short begins. It is not damage, and `resume` repairs it.
    pub torn_at: Option<u64>,
}

impl Ledger {
    pub(crate) fn read(path: &Path, chain_start: Fingerprint) -> Result<Self> {
        match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            bytes => Ok(Self::parse(
                path,
                &bytes.with_context(|| format!("cannot read {}", path.display()))?,
                chain_start,
            )),
        }
    }

    pub fn parse(path: &Path, bytes: &[u8], chain_start: Fingerprint) -> Self {
        // A kill leaves a last line with no end. A power cut can leave zeros where rows were.
        let written = bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len());
        let whole =
            bytes[..written].iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
        let mut ledger =
            Self { torn_at: (whole < bytes.len()).then_some(whole as u64), ..Self::default() };
        let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(&bytes[..whole]);
        if whole > 0 && !reader.byte_headers().is_ok_and(|header| header == COLUMNS[..]) {
            let what = "line 1 is not its header; has a spreadsheet saved it?";
            return Self { damage: Some(Damage::file(path, what)), ..ledger };
        }
        let mut record = csv::ByteRecord::new();
        while ledger.damage.is_none() && reader.read_byte_record(&mut record).unwrap_or(false) {
            let (block, previous) = (ledger.blocks() + 1, ledger.head().unwrap_or(chain_start));
            let place = || format!("line {} (block {block})", block + 1);
            match Row::parse(&record) {
                Ok(row) => {
                    if row.chain != link(previous, record.iter()) || row.block != block {
                        let message = format!(
                            "{} has been edited: the hash chain breaks at {}",
                            path.display(),
                            place()
                        );
                        ledger.damage =
                            Some(Damage::new(Cause::EditedLedger, Some(block), message));
                    }
                    ledger.rows.push(row);
                }
                Err(error) => {
                    let damage = Damage::file(path, format!("{}: {error}", place()));
                    ledger.damage = Some(Damage { block: Some(block), ..damage });
                }
            }
        }
        ledger
    }

    /// Itself, unless it is damaged.
    pub fn sound(mut self) -> Result<Self, Damage> {
        self.damage.take().map_or(Ok(self), Err)
    }

    pub fn blocks(&self) -> u64 {
        self.rows.len() as u64
    }

    pub fn row(&self, block: u64) -> Option<&Row> {
        self.rows.get(usize::try_from(block.checked_sub(1)?).ok()?)
    }

    pub fn head(&self) -> Option<Fingerprint> {
        self.rows.last().map(|row| row.chain)
    }
}
