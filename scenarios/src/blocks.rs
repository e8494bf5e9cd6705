//! A range of blocks, as users write it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Blocks `A-B`, both included, or the one block `A`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct BlockRange {
    /// From 1.
    pub first: u64,
    /// Included.
    pub last: u64,
}

impl BlockRange {
    /// Each of them.
    pub fn blocks(self) -> std::ops::RangeInclusive<u64> {
        self.first..=self.last
    }
}

impl FromStr for BlockRange {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first), Ok(last)) if 1 <= first && first <= last => Ok(Self { first, last }),
            _ => Err("expected blocks such as 31-60, or one such as 7; they count from 1".into()),
        }
    }
}

impl fmt::Display for BlockRange {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}", self.first, self.last)
    }
}

impl TryFrom<String> for BlockRange {
    type Error = String;
    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<BlockRange> for String {
    fn from(range: BlockRange) -> Self {
        range.to_string()
    }
}
