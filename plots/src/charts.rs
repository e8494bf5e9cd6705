//! The kinds of panel that figures are made of.

mod axes;
mod fingerprints;
mod heat;
mod intervals;
mod lines;

pub use self::axes::span;
pub use self::fingerprints::fingerprint_map;
pub use self::heat::{Heat, Tile};
pub use self::intervals::{Estimate, Intervals};
pub use self::lines::{Lines, Series};
