//! The run directory, and the scheduler that fills it block by block.

mod checkpoint;
mod damage;
mod directory;
mod events;
mod ledger;
mod manifest;
mod scheduler;
mod summary;
mod tape;

pub use damage::{Cause, Damage};
pub use directory::{Lock, Run, quoted};
pub use events::{Event, Events, Interruption, Logged, Omission, Reload, StopReason, Verification};
pub use ledger::{Ledger, Part, Row};
pub use manifest::{ControllerKind, FORMAT, Length, Machine, Manifest, Platform, Stored};
pub use scheduler::{Notice, Scheduler};
pub use summary::{SituationSummary, Summary};
pub use tape::Tape;
