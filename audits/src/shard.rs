//! One of N parts of a job, for a cluster's scheduler to run.

use std::fmt;
use std::str::FromStr;

use organism_base::{Result, ensure};

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };
    pub const MAX: u32 = 10_000;

    /// The shard that does piece `at` of the work, counting from 0.
    pub fn of(at: usize, count: u32) -> Self {
        Self { index: (at % count as usize) as u32 + 1, count }
    }

    pub fn has(self, at: usize) -> bool {
        Self::of(at, self.count) == self
    }

    pub(crate) fn file_stem(self) -> String {
        format!("{}-of-{}", self.index, self.count)
    }

    /// Removes the files in a folder that are named after shards, and then the folder if it is empty.
    pub(crate) fn remove_files(folder: &std::path::Path) -> std::io::Result<()> {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let stem = name.split('.').next().unwrap_or_default();
            if stem.replace("-of-", "/").parse::<Self>().is_ok() {
                std::fs::remove_file(entry.path())?;
            }
        }
        let _ = std::fs::remove_dir(folder);
        Ok(())
    }

    /// An error that names the `missing` shards, if there are any.
    pub(crate) fn require_none(missing: impl IntoIterator<Item = Self>) -> Result<()> {
        let mut missing: Vec<Self> = missing.into_iter().collect();
        missing.sort_by_key(|shard| shard.index);
        missing.dedup();
        let names: Vec<_> = missing.iter().map(Self::to_string).collect();
        ensure!(
            names.is_empty(),
            "nothing was merged, because these shards are missing or unfinished: {}. Run each again with --shard, and then --merge",
            names.join(", ")
        );
        Ok(())
    }
}

impl FromStr for Shard {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('/').map(|(index, count)| (index.parse(), count.parse())) {
            Some((Ok(index @ 1..), Ok(count @ ..=Self::MAX))) if index <= count => {
                Ok(Self { index, count })
            }
            _ => Err(format!(
                "expected I/N such as 2/8, with I from 1 to N and N at most {}",
                Self::MAX
            )),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}
