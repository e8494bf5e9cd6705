//! An experiment's own lesions and activations, and the blocks in which they apply.

use organism_kernel::settings::{one, one_or_more};
use serde::{Deserialize, Serialize};

use crate::blocks::BlockRange;

/// A row of `[[lesions]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lesion {
    /// One of the experiment's organs.
    pub organ: Option<String>,
    /// Selectors of cells to silence.
    #[serde(default, deserialize_with = "one_or_more")]
    pub cells: Vec<String>,
    /// The share of the cells.
    #[serde(default = "one")]
    pub fraction: f64,
    /// Where it applies; in all if empty.
    #[serde(default)]
    pub situations: Vec<String>,
    /// When it applies; always if not given.
    pub blocks: Option<BlockRange>,
}

/// A row of `[[activations]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Activation {
    /// Selectors of the cells that are made to fire.
    #[serde(deserialize_with = "one_or_more")]
    pub cells: Vec<String>,
    /// Of each cell's Poisson train.
    pub rate_hz: f64,
    /// Where it applies; in all if empty.
    #[serde(default)]
    pub situations: Vec<String>,
    /// When it applies; always if not given.
    pub blocks: Option<BlockRange>,
}
