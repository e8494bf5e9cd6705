//! The run directory, and the scheduler that fills it block by block.

mod checkpoint;
mod damage;
mod directory;
mod events;
mod evidence;
mod ledger;
mod lock;
mod manifest;
mod platform;
mod recovery;
mod scheduler;
mod summary;
mod tape;

pub use damage::{Cause, Damage};
pub use directory::{Run, quoted};
pub use events::{Event, Events, StopReason};
pub use evidence::{Interruption, Omission, Reload, Scope, Standing, Verification};
pub use ledger::{Ledger, Part, Row};
pub use lock::Lock;
pub use manifest::{ControllerKind, FORMAT, Length, Stored};
pub use platform::Platform;
pub use scheduler::{Notice, Scheduler};
pub use summary::SituationSummary;
pub use tape::Tape;
