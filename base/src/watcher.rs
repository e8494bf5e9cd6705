//! How long work tells its caller of its progress, and how the caller stops it.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::ensure;
use crate::error::{Error, ErrorKind, Result};

/// Follows long work, from any of its threads. `()` is one that does nothing.
pub trait Watcher: Sync {
    /// So many of these units are done, such as `blocks`, or `bytes of FILE`.
    fn progress(&self, _units: &str, _done: u64, _total: u64) {}

    /// Something that a person should read, but that is no failure.
    fn note(&self, _message: &str) {}

    /// Whether to stop at the next safe place.
    fn wants_stop(&self) -> bool {
        false
    }
}

impl Watcher for () {}

/// Counts units of work as threads finish them.
pub struct Counter<'a> {
    watcher: &'a dyn Watcher,
    units: &'a str,
    done: AtomicU64,
    total: u64,
}

impl<'a> Counter<'a> {
    /// With none of `total` done.
    pub fn new(watcher: &'a dyn Watcher, units: &'a str, total: u64) -> Self {
        Self { watcher, units, done: AtomicU64::new(0), total }
    }

    /// One more is done. It fails if the watcher wants a stop.
    pub fn tick(&self) -> Result<()> {
        self.watcher.progress(
            self.units,
            self.done.fetch_add(1, Ordering::Relaxed) + 1,
            self.total,
        );
        ensure!(
            !self.watcher.wants_stop(),
            Error::new(ErrorKind::Interrupted, "it was interrupted")
        );
        Ok(())
    }
}
