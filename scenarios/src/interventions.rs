//! An experiment's own lesions and activations, as users write them.

use organism_base::{Result, bail, ensure, within};
use organism_harness::{Mode, Organ, PARTS_OF_TICK, Pulses, Timing, ticks};
use organism_kernel::TICKS_PER_S;
use organism_kernel::settings::{one, one_or_more};
use serde::{Deserialize, Serialize};

use crate::blocks::BlockRange;

/// When, within a block, an intervention is on. The default is throughout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct When {
    /// From the start of the block.
    pub from_s: f64,
    /// To its end, if not given.
    pub for_s: Option<f64>,
    /// How often a pulse starts in that window, if it is a train.
    pub pulse_hz: Option<f64>,
    /// How long a pulse lasts.
    pub pulse_ms: Option<f64>,
}

impl When {
    /// In words, unless it is throughout.
    pub fn describe(&self) -> Option<String> {
        let length = self.for_s.map_or("on".into(), |length| format!("for {length} s"));
        let pulses = self
            .pulse_hz
            .zip(self.pulse_ms)
            .map_or(String::new(), |(hz, ms)| format!(", in pulses of {ms} ms at {hz} Hz"));
        (*self != Self::default()).then(|| format!("from {} s {length}{pulses}", self.from_s))
    }

    /// In ticks. It fails unless the window lies within a block of this length.
    pub fn timing(&self, block_s: f64) -> Result<Timing> {
        let (from, end) = (ticks("from_s", self.from_s)?, (block_s * TICKS_PER_S).round() as u64);
        let until = self
            .for_s
            .map(|length| ticks("for_s", length))
            .transpose()?
            .map(|length| from + length);
        ensure!(until != Some(from), "for_s is 0, so it would never be on");
        ensure!(from < end, "it starts at {} s, and a block ends at {block_s} s", self.from_s);
        ensure!(
            until.is_none_or(|until| until <= end),
            "it lasts until {} s, and a block ends at {block_s} s",
            until.unwrap_or(end) as f64 / TICKS_PER_S
        );
        let pulses = match (self.pulse_hz, self.pulse_ms) {
            (None, None) => None,
            (Some(hz), Some(ms)) => {
                within("pulse_hz", hz, 0.001, 1000.0)?;
                let (period, length) = (TICKS_PER_S / hz, ticks("pulse_ms", ms / 1000.0)?);
                ensure!(
                    length > 0 && length as f64 <= period,
                    "pulse_ms is {ms}, and at {hz} Hz must be above 0 and at most {}",
                    1000.0 / hz
                );
                Some(Pulses { period: (period * PARTS_OF_TICK as f64).round() as u64, length })
            }
            _ => bail!("a train needs both pulse_hz and pulse_ms"),
        };
        Ok(Timing { from, until, pulses })
    }
}

/// Adds to a row the keys that lesions and activations share. Serde cannot both flatten them in
/// and refuse unknown keys.
macro_rules! row {
    ($(#[$about:meta])* $name:ident { $($own:tt)* }) => {
        $(#[$about])*
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($own)*
            /// The share of the cells.
            #[serde(default = "one")]
            pub fraction: f64,
            /// Where it applies; in all if empty.
            #[serde(default)]
            pub situations: Vec<String>,
            /// When it applies; always if not given.
            pub blocks: Option<BlockRange>,
            /// As in [`When`].
            #[serde(default)]
            pub from_s: f64,
            /// As in [`When`].
            pub for_s: Option<f64>,
            /// As in [`When`].
            pub pulse_hz: Option<f64>,
            /// As in [`When`].
            pub pulse_ms: Option<f64>,
        }

        impl $name {
            /// When it is on, within a block.
            pub fn when(&self) -> When {
                When { from_s: self.from_s, for_s: self.for_s, pulse_hz: self.pulse_hz, pulse_ms: self.pulse_ms }
            }
        }
    };
}

row! {
    /// A row of `[[lesions]]`.
    Lesion {
        /// One of the experiment's organs.
        pub organ: Option<String>,
        /// Selectors of cells.
        #[serde(default, deserialize_with = "one_or_more")]
        pub cells: Vec<String>,
        /// Selectors of the sources of some connections.
        #[serde(default, deserialize_with = "one_or_more")]
        pub from: Vec<String>,
        /// Selectors of their targets.
        #[serde(default, deserialize_with = "one_or_more")]
        pub to: Vec<String>,
        /// Names of signals.
        #[serde(default, deserialize_with = "one_or_more")]
        pub senses: Vec<String>,
        /// What is left of them: 0 silences, and above 1 strengthens.
        #[serde(default)]
        pub scale: f64,
    }
}

row! {
    /// A row of `[[activations]]`.
    Activation {
        /// Selectors of the cells that are made to fire.
        #[serde(deserialize_with = "one_or_more")]
        pub cells: Vec<String>,
        /// Of each cell's Poisson train.
        pub rate_hz: f64,
        /// What becomes of their own activity.
        #[serde(default)]
        pub mode: Mode,
    }
}

impl Activation {
    /// Of all these cells, in every block.
    pub fn new(
        cells: Vec<String>,
        rate_hz: f64,
        mode: Mode,
        When { from_s, for_s, pulse_hz, pulse_ms }: When,
    ) -> Self {
        Self {
            cells,
            rate_hz,
            mode,
            fraction: 1.0,
            situations: Vec::new(),
            blocks: None,
            from_s,
            for_s,
            pulse_hz,
            pulse_ms,
        }
    }
}

impl Lesion {
    /// Of a selector's cells or the connections of `SELECTOR -> SELECTOR`, throughout every block.
    pub fn new(target: &str, scale: f64) -> Self {
        let (Organ { cells, from, to, senses, .. }, When { from_s, for_s, pulse_hz, pulse_ms }) =
            (Organ::parse(target), When::default());
        Self {
            organ: None,
            cells,
            from,
            to,
            senses,
            scale,
            fraction: 1.0,
            situations: Vec::new(),
            blocks: None,
            from_s,
            for_s,
            pulse_hz,
            pulse_ms,
        }
    }

    /// All that it names, given the organ that it names.
    pub(crate) fn with(&self, mut organ: Organ) -> Result<Organ> {
        ensure!(
            organ.from.is_empty() || self.from.is_empty(),
            "its organ already has connections; give the others a lesion of their own"
        );
        organ.cells.extend_from_slice(&self.cells);
        organ.from.extend_from_slice(&self.from);
        organ.to.extend_from_slice(&self.to);
        organ.senses.extend_from_slice(&self.senses);
        Ok(organ)
    }
}
