//! The terminal as a watcher of long work: a progress bar, notes, and Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use organism::{Result, Watcher};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

use crate::output::{self, Status};

pub struct Terminal {
    /// It shows only on a terminal, and clears itself when dropped.
    bar: ProgressBar,
    stop: Arc<AtomicBool>,
    /// Whether the work can stop at a safe place.
    gentle: Arc<AtomicBool>,
}

impl Terminal {
    pub fn new() -> Result<Self> {
        // With the signal caught, a file-size limit is an error like a full disk's.
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
        let style =
            ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}, {eta} left")
                .expect("a fixed template");
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        let terminal = Self { bar, stop: Arc::default(), gentle: Arc::default() };
        let (stop, gentle) = (Arc::clone(&terminal.stop), Arc::clone(&terminal.gentle));
        let mut signals = Signals::new(
            [SIGINT, SIGTERM].into_iter().chain((!is_under_nohup()).then_some(SIGHUP)),
        )?;
        std::thread::Builder::new().stack_size(1 << 16).spawn(move || {
            for signal in &mut signals {
                let is_gentle = gentle.load(Ordering::Relaxed);
                if stop.swap(true, Ordering::Relaxed) || !is_gentle {
                    organism::discard_unfinished(|| match is_gentle {
                        true => low_level::exit(Status::Failed as i32),
                        false => drop(low_level::emulate_default_handler(signal)),
                    });
                }
            }
        })?;
        Ok(terminal)
    }

    /// From now on Ctrl-C or SIGTERM asks the work to stop. Before, and at a second signal, it ends
    /// the process at once, which is safe too.
    pub fn stop_gently(&self) {
        self.gentle.store(true, Ordering::Relaxed);
    }
}

fn is_under_nohup() -> bool {
    // SAFETY: with no new action given, the call only fills in the old one, which is plain data.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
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
