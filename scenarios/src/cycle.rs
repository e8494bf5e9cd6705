//! A cycle as users write it: situations, and phases that repeat some.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

const MAX_BLOCKS: usize = 100_000;

#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a situation's name, or a phase such as { repeat = 10, situations = [\"seek\", \"stand\"] }"
)]
enum Entry {
    Situation(String),
    Phase { repeat: u32, situations: Vec<Entry> },
    Repeated { repeat: u32, situations: String },
}

/// Reads a cycle, and writes its phases out.
pub fn written_out<'de, D: Deserializer<'de>>(written: D) -> Result<Vec<String>, D::Error> {
    blocks(Vec::deserialize(written)?).ok_or_else(|| {
        Error::custom(format!(
            "the limit for a cycle is {MAX_BLOCKS} blocks; repeat it with run.cycles"
        ))
    })
}

fn blocks(entries: Vec<Entry>) -> Option<Vec<String>> {
    let mut all = Vec::new();
    for entry in entries {
        let (repeat, once) = match entry {
            Entry::Situation(name) => (1, vec![name]),
            Entry::Repeated { repeat, situations } => (repeat, vec![situations]),
            Entry::Phase { repeat, situations } => (repeat, blocks(situations)?),
        };
        let length = once
            .len()
            .checked_mul(repeat as usize)
            .filter(|length| all.len() + length <= MAX_BLOCKS)?;
        all.extend(once.into_iter().cycle().take(length));
    }
    Some(all)
}
