//! The terminal as a watcher of long work: a progress bar, notes, and Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use organism::{Result, Watcher};
use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};

use crate::output::{self, Status};

pub struct Terminal {
    /// It shows only on a terminal, and clears itself when dropped.
    bar: ProgressBar,
    stop: Arc<AtomicBool>,
}

impl Terminal {
    pub fn new() -> Result<Self> {
        // With the signal caught, a file-size limit is an error like a full disk's.
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        let style =
            ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}, {eta} left")
                .expect("a fixed template");
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        Ok(Self { bar, stop: Arc::default() })
    }

    /// From now on Ctrl-C or SIGTERM asks the work to stop. A second signal ends the process at
    /// once, which is safe too.
    pub fn stop_gently(&self) -> Result<()> {
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_conditional_shutdown(
                signal,
                Status::Failed as i32,
                Arc::clone(&self.stop),
            )?;
            signal_hook::flag::register(signal, Arc::clone(&self.stop))?;
        }
        Ok(())
    }
}

impl Watcher for Terminal {
    fn progress(&self, units: &str, done: u64, total: u64) {
        if self.bar.is_hidden() {
            return;
        }
        if self.bar.length() != Some(total) || self.bar.message() != units {
            self.bar.set_length(total);
            self.bar.set_message(units.to_owned());
            self.bar.set_position(done);
            self.bar.reset_eta();
        }
        self.bar.set_position(done);
    }

    fn note(&self, message: &str) {
        match self.bar.length() {
            Some(_) => self.bar.suspend(|| output::note(message)),
            None => output::note(message),
        }
    }

    fn wants_stop(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}
