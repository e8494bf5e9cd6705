//! The right to write something, which outlives no process that held it.
//!
//! `flock` does this where it works. Some cluster file systems lack it, or have it on some nodes
//! only, so a holder also leaves a claim: an empty file beside the lock's, named for its process.
//! A writer makes its claim first and looks for others after, so of two writers at least one sees
//! the other. Nothing is ever read from or written to the locked file, which SMB would refuse.

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

use organism_base::{Context, Result, bail, ensure, files};
use organism_kernel::Fingerprint;

/// Another machine's process cannot be looked up, so its claim lapses once it is this old.
/// NFS may show a file's time up to a minute late.
const LEASE: Duration = Duration::from_secs(120);
const RENEWAL: Duration = Duration::from_secs(10);
const CLAIM: &str = ".claim-";

pub struct Lock {
    claim: Claim,
    /// After the claim, so that it is released last.
    _file: File,
}

impl Lock {
    /// Locks a file, creating it if need be. `None` if another process holds it.
    pub fn take(path: &Path) -> Result<Option<Self>> {
        Self::try_take(path).with_context(|| format!("cannot lock {}", path.display()))
    }

    fn try_take(path: &Path) -> Result<Option<Self>> {
        let file = File::options().append(true).create(true).open(path)?;
        let mut rival = None;
        // A few tries, because `is_held` holds the lock for an instant, and two writers that
        // claim at once both give way. Their pauses differ, so that one then wins.
        for attempt in 0..10 {
            let flocked = match file.try_lock() {
                Ok(()) => Some(true),
                Err(TryLockError::Error(_)) => Some(false),
                Err(TryLockError::WouldBlock) => None,
            };
            if let Some(flocked) = flocked {
                let claim = Claim::make(path, flocked)?;
                rival = claim.living_rival(path, flocked)?;
                if rival.is_none() {
                    return Ok(Some(Self { claim, _file: file }));
                }
            }
            let scatter = Fingerprint::of(format!("{} {attempt}", std::process::id())).0[0] % 32;
            std::thread::sleep(Duration::from_millis(10 + u64::from(scatter)));
        }
        if rival.is_some_and(|rival| !rival.is_local()) {
            bail!(
                "a process on another machine holds it; if that has died, try again in {} s",
                LEASE.as_secs()
            );
        }
        Ok(None)
    }

    /// Fails if this process stood still for so long that another machine took it for dead.
    pub fn check_held(&self) -> Result<()> {
        ensure!(
            self.claim.path.exists(),
            "{} is gone, so another process may be writing here; was this one suspended?",
            self.claim.path.display()
        );
        Ok(())
    }

    pub(crate) fn is_held(path: &Path) -> bool {
        let flock_is_free = match File::open(path).map(|file| file.try_lock_shared()) {
            Ok(Err(TryLockError::WouldBlock)) => return true,
            Ok(locked) => locked.is_ok(),
            Err(_) => return false,
        };
        let claims = claims(path).unwrap_or_default();
        claims.iter().any(|(path, holder)| holder.lives(path, flock_is_free, SystemTime::now()))
    }
}

/// This process's claim, which a thread renews until it is dropped.
struct Claim {
    path: PathBuf,
    /// By the file system's clock, which other machines' claims share.
    made: SystemTime,
    renewer: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Claim {
    fn make(lock: &Path, flocked: bool) -> Result<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let (process, serial) = (std::process::id(), SERIAL.fetch_add(1, Ordering::Relaxed));
        let (machine, started) = (this_machine(), start_of(process).unwrap_or_default());
        let mut name = lock.as_os_str().to_owned();
        name.push(format!("{CLAIM}{machine}-{process}-{started}-{flocked}-{serial}"));
        let file = File::create(&name)?;
        let mut claim =
            Self { path: name.into(), made: file.metadata()?.modified()?, renewer: None };
        let (stop, stopped) = channel();
        let renewer = std::thread::Builder::new().spawn(move || {
            while stopped.recv_timeout(RENEWAL) == Err(RecvTimeoutError::Timeout) {
                let _ = file.write_all_at(b"\n", 0).and_then(|()| file.sync_all());
            }
        })?;
        claim.renewer = Some((stop, renewer));
        Ok(claim)
    }

    /// The holder of another claim, if one lives. The claims of the dead are removed.
    fn living_rival(&self, lock: &Path, flock_is_free: bool) -> Result<Option<Holder>> {
        for (path, holder) in claims(lock)? {
            if path.file_name() == self.path.file_name() {
                continue;
            } else if holder.lives(&path, flock_is_free, self.made) {
                return Ok(Some(holder));
            }
            let _ = fs::remove_file(path);
        }
        Ok(None)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // The file is closed first, or NFS would keep it under another name.
        if let Some((stop, renewer)) = self.renewer.take() {
            drop(stop);
            let _ = renewer.join();
        }
        let _ = fs::remove_file(&self.path);
    }
}

/// Who made a claim, as its name tells.
struct Holder {
    machine: String,
    process: u32,
    /// It tells the process from a later one with the same number.
    started: String,
    flocked: bool,
}

impl Holder {
    fn of(lock: &OsStr, claim: &OsStr) -> Option<Self> {
        let rest = claim.to_str()?.strip_prefix(lock.to_str()?)?.strip_prefix(CLAIM)?;
        let [machine, process, started, flocked, _serial] = rest.split('-').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some(Self {
            machine: machine.into(),
            process: process.parse().ok()?,
            started: started.into(),
            flocked: flocked.parse().ok()?,
        })
    }

    fn is_local(&self) -> bool {
        !self.started.is_empty() && self.machine == this_machine()
    }

    fn lives(&self, claim: &Path, flock_is_free: bool, now: SystemTime) -> bool {
        if self.flocked && flock_is_free {
            false
        } else if self.is_local() {
            start_of(self.process).is_some_and(|started| started == self.started)
        } else {
            let renewed = claim.metadata().and_then(|about| about.modified());
            renewed.is_ok_and(|renewed| now < renewed + LEASE)
        }
    }
}

fn claims(lock: &Path) -> Result<Vec<(PathBuf, Holder)>> {
    let mut claims = Vec::new();
    for entry in fs::read_dir(files::folder_of(lock))? {
        let entry = entry?;
        let holder = Holder::of(lock.file_name().unwrap_or_default(), &entry.file_name());
        claims.extend(holder.map(|holder| (entry.path(), holder)));
    }
    Ok(claims)
}

/// Equal for processes that can see each other in /proc: one boot, one container and one user.
fn this_machine() -> String {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok();
    let container = fs::read_link("/proc/self/ns/pid").ok();
    let user = fs::metadata("/proc/self").map(|about| about.uid()).ok();
    format!("{:.16}", Fingerprint::of(format!("{boot:?} {container:?} {user:?}")))
}

/// When a process of this machine started, in ticks since boot. `None` if it has ended.
fn start_of(process: u32) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    // After the name come the state, which is field 3 of proc_pid_stat(5), and the start, field 22.
    let mut fields = status.rsplit_once(')')?.1.split_whitespace();
    let (state, started) = (fields.next()?, fields.nth(18)?);
    (state != "Z").then(|| started.into())
}
