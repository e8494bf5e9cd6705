//! Transmitters: their names in tables, and what each does to its target.

use organism_base::{Result, bail};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sign {
    Excitatory,
    Inhibitory,
}

impl Sign {
    /// `None` for zero.
    pub fn of(number: f64) -> Option<Self> {
        (number != 0.0).then_some(if number < 0.0 { Self::Inhibitory } else { Self::Excitatory })
    }
}

pub struct Transmitter {
    /// What selectors call it.
    pub label: &'static str,
    other_names: &'static [&'static str],
    pub sign: Sign,
}

/// In the fly, glutamate and histamine open chloride channels, as GABA does.
const TRANSMITTERS: &[Transmitter] = &[
    Transmitter { label: "ACH", other_names: &["acetylcholine"], sign: Sign::Excitatory },
    Transmitter { label: "GABA", other_names: &[], sign: Sign::Inhibitory },
    Transmitter { label: "GLUT", other_names: &["glutamate", "glu"], sign: Sign::Inhibitory },
    Transmitter { label: "HIST", other_names: &["histamine", "his"], sign: Sign::Inhibitory },
    Transmitter { label: "DA", other_names: &["dopamine"], sign: Sign::Excitatory },
    Transmitter { label: "SER", other_names: &["serotonin"], sign: Sign::Excitatory },
    Transmitter { label: "OCT", other_names: &["octopamine"], sign: Sign::Excitatory },
    Transmitter { label: "TYR", other_names: &["tyramine"], sign: Sign::Excitatory },
];

impl Transmitter {
    /// `None` if the table does not know. The sign hangs on the name, so a misspelt one is an error.
    pub fn named(name: &str) -> Result<Option<&'static Self>> {
        let is = |other: &&str| name.eq_ignore_ascii_case(other);
        let found =
            TRANSMITTERS.iter().find(|known| is(&known.label) || known.other_names.iter().any(is));
        if found.is_none() && !["", "unknown", "unclear"].iter().any(is) {
            let labels: Vec<_> = TRANSMITTERS.iter().map(|known| known.label).collect();
            bail!("nt_type is `{name:.40}`; it can be blank or {}", labels.join(", "));
        }
        Ok(found)
    }
}
