//! What a study can score in a block.

use std::fmt;
use std::str::FromStr;

use organism_base::{Error, Result, bail, ensure, suggest};
use organism_kernel::TICKS_PER_S;
use serde::{Deserialize, Serialize};

/// One number that a block comes to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Measure {
    /// The mean.
    Reward,
    /// 1 if the whole block passed its situation's test, and otherwise 0.
    Success,
    /// From where the body is at the start to where it is at the end.
    Displacement,
    /// The mean, along the body. Backwards is negative.
    Speed,
    /// The mean, to the left.
    Turn,
    /// The mean over the cells of a selector, in Hz.
    Rate(String),
}

const NAMED: [(&str, &str, Measure); 5] = [
    ("reward", "mean reward", Measure::Reward),
    ("success", "share of successes", Measure::Success),
    ("displacement_m", "displacement (m)", Measure::Displacement),
    ("speed_m_s", "speed (m/s)", Measure::Speed),
    ("turn_deg_s", "turning to the left (°/s)", Measure::Turn),
];

impl Measure {
    /// In words, with its unit.
    pub fn title(&self) -> String {
        match self {
            Self::Rate(cells) => format!("rate of {cells} (Hz)"),
            _ => NAMED.iter().filter(|named| named.2 == *self).map(|named| named.1).collect(),
        }
    }

    /// Whether every trial has it, asked for or not.
    pub fn is_always_taken(&self) -> bool {
        matches!(self, Self::Reward | Self::Success)
    }
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        if let Some(cells) = name.strip_prefix("rate:") {
            return Ok(Self::Rate(cells.into()));
        } else if let Some((.., measure)) = NAMED.into_iter().find(|named| named.0 == name) {
            return Ok(measure);
        }
        let known: Vec<String> =
            NAMED.iter().map(|named| named.0).chain(["rate:SELECTOR"]).map(String::from).collect();
        bail!("there is no measure `{name}`{}", suggest(name, &known))
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Rate(cells) => write!(formatter, "rate:{cells}"),
            _ => NAMED
                .iter()
                .filter(|named| named.2 == *self)
                .try_for_each(|named| named.0.fmt(formatter)),
        }
    }
}

impl TryFrom<String> for Measure {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl From<Measure> for String {
    fn from(measure: Measure) -> Self {
        measure.to_string()
    }
}

/// The part of a block that is measured, in ticks of 0.1 ms. `until` is the first after it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// Its first tick.
    pub from: u64,
    /// The first tick after it.
    pub until: u64,
}

/// A time as whole ticks. `name` is the setting's, for the error.
pub fn ticks(name: &str, seconds: f64) -> Result<u64> {
    let ticks = seconds * TICKS_PER_S;
    ensure!(
        (0.0..=1e10).contains(&ticks),
        "{name} is {seconds} s, and must be from 0 to 1000000 s"
    );
    ensure!(
        (ticks - ticks.round()).abs() < 1e-4,
        "{name} is {seconds} s, and times are whole ticks of 0.1 ms"
    );
    Ok(ticks.round() as u64)
}

impl FromStr for Window {
    type Err = Error;

    /// `FROM-TO`, in seconds.
    fn from_str(text: &str) -> Result<Self> {
        let bounds =
            text.split_once('-').map(|(from, to)| (from.trim().parse(), to.trim().parse()));
        let Some((Ok(from), Ok(to))) = bounds else {
            bail!("a window is FROM-TO in seconds, such as 2-3.5")
        };
        let (from, until) = (ticks("its start", from)?, ticks("its end", to)?);
        ensure!(from < until, "a window must end after it starts");
        Ok(Self { from, until })
    }
}

impl fmt::Display for Window {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{} to {} s",
            self.from as f64 / TICKS_PER_S,
            self.until as f64 / TICKS_PER_S
        )
    }
}
