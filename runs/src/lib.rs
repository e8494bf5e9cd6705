//! The run directory, and the scheduler that fills it block by block.

mod checkpoint;
mod directory;
mod events;
mod evidence;
mod format1;
mod inputs;
mod inspection;
mod ledger;
mod lock;
mod manifest;
mod physics;
mod platform;
mod recording;
mod recovery;
mod scheduler;
mod standing;
mod summary;

pub use directory::{Run, check_plain, keep_git_off, quoted};
pub use events::{Event, Events, StopReason};
pub use evidence::{Interruption, Omission, Reload, Scope, Verification};
pub use inputs::read_hashed;
pub use ledger::{Ledger, Row};
pub use lock::Lock;
pub use manifest::{ControllerKind, FORMAT, Length, Manifest, Stored};
pub use physics::platform_differs;
pub use platform::Platform;
pub use recording::Recording;
pub use scheduler::{Scheduler, Stop};
pub use standing::Standing;
pub use summary::{SituationSummary, Summary};
