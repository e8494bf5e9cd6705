//! A controller with no mind of its own.

use organism_base::{Context, Result};

use super::interface::Controller;

/// Repeats one block's stored actions, so that the plant can be checked without their author.
#[derive(Clone)]
pub struct Recorded(pub std::vec::IntoIter<f64>);

impl Controller for Recorded {
    fn act(&mut self, _: &[f64], _: f64, action: &mut [f64]) -> Result<()> {
        for value in action {
            *value = self.0.next().context("the stored actions have run out")?;
        }
        Ok(())
    }

    fn copy(&self) -> Result<Box<dyn Controller>> {
        Ok(Box::new(self.clone()))
    }
}
