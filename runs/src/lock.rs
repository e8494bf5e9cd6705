//! The right to write something. The system takes it back when the process ends, however it ends.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use organism_base::{Context, Result};

pub struct Lock(#[expect(dead_code, reason = "it is held, not read")] File);

impl Lock {
    /// Locks a file, creating it if need be. `None` if another process holds it.
    pub fn take(path: &Path) -> Result<Option<Self>> {
        let failed = || format!("cannot lock {}", path.display());
        let file = File::options().append(true).create(true).open(path).with_context(failed)?;
        // A few tries, because `is_held` holds the lock for an instant.
        for _ in 0..10 {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self(file))),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
                Err(TryLockError::Error(error)) => return Err(error).with_context(failed),
            }
        }
        Ok(None)
    }

    pub(crate) fn is_held(path: &Path) -> bool {
        File::open(path)
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}
