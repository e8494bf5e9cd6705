//! What every crate above the kernel shares: the error type, files, progress, and checks of settings.

mod damage;
mod error;
pub mod files;
mod names;
mod outputs;
mod ranges;
mod watcher;

pub use damage::{Cause, Damage, Part};
pub use error::{Context, Error, ErrorKind, Result};
pub use names::{check_name, counted, decimal, shortened, suggest};
pub use outputs::Outputs;
pub use ranges::within;
pub use watcher::{Counter, Watcher};
