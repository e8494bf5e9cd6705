//! Settings that are valid, and will do nothing.

use organism_base::Result;

use crate::blocks::BlockRange;
use crate::experiment::Experiment;

impl Experiment {
    /// A note on each. They are no errors, since an audit or a longer run may yet use them.
    pub fn idle_settings(&self) -> Result<Vec<String>> {
        let defaults_of = |world: &str| Self::load(None, &[format!("body.model='{world}'")]);
        let (kind, mut notes) = (self.body.kind(), Vec::new());
        let defaults = defaults_of(kind.name)?;
        for (name, situation) in &self.situations {
            if !self.cycle.contains(name) {
                let is_own =
                    self.legacy.is_empty() && defaults.situations.get(name) != Some(situation);
                notes.extend(is_own.then(|| {
                    format!("situations.{name} is not in the cycle, so only an audit can use it")
                }));
            } else if situation.last_event_s() >= self.block_s() {
                notes.push(format!("situations.{name} has a cue, threat, push or darkness after its block has ended"));
            }
        }
        for (world, values) in self
            .parameters
            .iter()
            .filter(|(world, _)| *world != kind.name && self.legacy.is_empty())
        {
            let usual = &defaults_of(world)?.parameters[world];
            if values.iter().any(|(name, value)| usual.get(name) != Some(value)) {
                notes.push(format!("the {world} settings apply only to --body {world}"));
            }
        }
        notes.extend(self.idle_rows());
        Ok(notes)
    }

    /// The same for only its lesions and activations.
    pub fn idle_rows(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let lesions = self
            .lesions
            .iter()
            .enumerate()
            .map(|(at, row)| (format!("lesions.{at}"), &row.situations, row.blocks));
        let activations = self
            .activations
            .iter()
            .enumerate()
            .map(|(at, row)| (format!("activations.{at}"), &row.situations, row.blocks));
        for (name, situations, blocks) in lesions.chain(activations) {
            if !self.reaches(situations, blocks) {
                notes.push(format!(
                    "{name} applies in none of the {} blocks planned",
                    self.planned_blocks()
                ));
            }
        }
        notes
    }

    fn reaches(&self, situations: &[String], blocks: Option<BlockRange>) -> bool {
        let BlockRange { first, last } = blocks.unwrap_or(BlockRange { first: 1, last: u64::MAX });
        let mut blocks = (first..=last.min(self.planned_blocks())).take(self.cycle.len());
        blocks.any(|block| {
            situations.is_empty()
                || situations.iter().any(|name| name == self.slot(block).situation)
        })
    }
}
