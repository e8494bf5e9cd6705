//! An outside process as controller: a line of observations out and a line of actions back.

use std::fmt::Write as _;
use std::io::{ErrorKind, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use organism_base::{Context, Error, Result, ensure};
use organism_core::Conditions;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process_group, set_parent_process_death_signal, waitid,
};

use super::interface::{CANNOT_COPY, Controller};

const MAX_LINE_BYTES: usize = 1 << 20;
/// How much of the end of its standard error a fault shows.
const KEPT_ERROR_BYTES: usize = 2000;
/// How long it has to say more once it has gone wrong.
const GRACE: Duration = Duration::from_millis(200);

/// A shell command, started afresh for each block.
pub struct Process {
    command: String,
    /// For each answer, and for its exit.
    timeout: Duration,
    /// Whether it must exit well.
    strict: bool,
    running: Option<Running>,
    line: String,
}

struct Running {
    child: Child,
    group_alive: bool,
    input: Option<ChildStdin>,
    /// `None` once closed.
    output: Option<ChildStdout>,
    errors: Option<ChildStderr>,
    unread: Vec<u8>,
    error_tail: Vec<u8>,
}

impl Process {
    /// Nothing is started yet. `timeout` is for each answer and, if it is `strict`, for a clean exit.
    pub fn new(command: &str, timeout: Duration, strict: bool) -> Self {
        Self { command: command.into(), timeout, strict, running: None, line: String::new() }
    }

    /// One exchange. The error says what the controller did.
    fn exchange(&mut self, action: &mut [f64]) -> Result<(), String> {
        let running = self.running.as_mut().ok_or("is not running")?;
        let deadline = Instant::now() + self.timeout;
        let sent = running.input.as_mut().map(|input| input.write_all(self.line.as_bytes()));
        if sent.and_then(Result::err).is_some_and(|error| error.kind() == ErrorKind::WouldBlock) {
            return Err("does not read its input; it must read one line before each answer".into());
        }
        while !running.unread.contains(&b'\n') {
            if running.unread.len() > MAX_LINE_BYTES {
                return Err("floods its output: over 1 MiB with no end of line".into());
            } else if running.output.is_none() {
                return Err("ended before it answered".into());
            } else if !running.receive(deadline) {
                return Err(format!(
                    "gave no answer in {:?}. Does it flush its output after each line? In Python, \
                     print(..., flush=True); in C, fflush(stdout). If it is only slow, raise \
                     --controller-timeout",
                    self.timeout
                ));
            }
        }
        let text = String::from_utf8_lossy(&running.unread);
        let (answer, rest) = text.split_once('\n').unwrap_or_default();
        let numbers = numbers(answer)?;
        if numbers.len() != action.len() {
            return Err(format!(
                "answered {} numbers, and this body takes {}",
                numbers.len(),
                action.len()
            ));
        } else if !rest.is_empty() {
            return Err(SURPLUS.into());
        }
        action.copy_from_slice(&numbers);
        running.unread.clear();
        Ok(())
    }
}

const SURPLUS: &str =
    "floods its output: it wrote more lines than it was sent (logs go to standard error)";

fn numbers(line: &str) -> Result<Vec<f64>, String> {
    if line.trim().is_empty() {
        return Err("answered with a blank line".into());
    }
    let wrong = |_| {
        format!(
            "answered `{:.80}`, which is not numbers between spaces",
            line.trim().escape_debug().to_string()
        )
    };
    line.split_whitespace().map(|word| word.parse().map_err(wrong)).collect()
}

impl Controller for Process {
    fn begin(&mut self, _: &Conditions) -> Result<()> {
        let mut command = Command::new("/bin/sh");
        command.arg("-c").arg(&self.command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // In a group of its own, its children can be ended with it, and Ctrl-C lets the block finish.
        command.process_group(0);
        // SAFETY: the closure makes one system call and allocates nothing.
        unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
        let mut child = command.spawn().context("cannot start the controller")?;
        let (input, output, errors) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let running = Running {
            child,
            group_alive: true,
            input,
            output,
            errors,
            unread: Vec::new(),
            error_tail: Vec::new(),
        };
        if let Some(input) = &self.running.insert(running).input {
            rustix::io::ioctl_fionbio(input, true).map_err(std::io::Error::from)?;
        }
        Ok(())
    }

    fn act(&mut self, observation: &[f64], _: f64, action: &mut [f64]) -> Result<()> {
        self.line.clear();
        observation.iter().try_for_each(|value| write!(self.line, "{value:?} "))?;
        self.line.pop();
        self.line.push('\n');
        self.exchange(action).map_err(|what| self.fault(&what))
    }

    fn end(&mut self) -> Result<()> {
        let Some(running) = &mut self.running else { return Ok(()) };
        let status = running.wait(if self.strict { self.timeout } else { Duration::from_secs(2) });
        // An answer left over means that every answer since some step was a step late.
        if String::from_utf8_lossy(&running.unread).lines().any(|line| numbers(line).is_ok())
            || running.unread.len() > MAX_LINE_BYTES
        {
            return Err(self.fault(SURPLUS));
        }
        match status {
            _ if !self.strict => {}
            Some(true) => {}
            Some(false) => return Err(self.fault("failed after its last answer")),
            None => {
                let timeout = self.timeout;
                return Err(self.fault(&format!(
                    "had not exited {timeout:?} after its input ended. It must exit then; if it is only slow, raise --controller-timeout"
                )));
            }
        }
        self.running = None;
        Ok(())
    }

    fn copy(&self) -> Result<Box<dyn Controller>> {
        ensure!(self.running.is_none(), "{CANNOT_COPY}");
        Ok(Box::new(Self::new(&self.command, self.timeout, self.strict)))
    }

    fn fault(&mut self, what: &str) -> Error {
        let mut message = format!("the controller `{}` {what}", self.command);
        if let Some(mut running) = self.running.take() {
            let ended = running.output.is_none() || running.exited_well().is_some();
            running.finish(GRACE);
            if ended && let Ok(status) = running.kill() {
                message += &format!(" ({status})");
            }
            let said = String::from_utf8_lossy(&running.error_tail)
                .replace(|c: char| c.is_control() && c != '\n', " ");
            message += &match said.trim_end() {
                "" => "; its standard error is empty".into(),
                said => format!("; its standard error ends:\n{said}"),
            };
        }
        Error::new(organism_base::ErrorKind::Controller, message)
    }
}

impl Running {
    /// Waits for more of either stream. False once the deadline has passed.
    fn receive(&mut self, deadline: Instant) -> bool {
        let left = deadline.checked_duration_since(Instant::now());
        let Some(Ok(left)) = left.map(Timespec::try_from) else { return false };
        let output = self.output.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::IN));
        let errors = self.errors.as_ref().map(|pipe| PollFd::new(pipe, PollFlags::IN));
        let mut pipes: Vec<PollFd> = output.into_iter().chain(errors).collect();
        // A failure here is a signal's interruption; the caller comes back.
        let _ = poll(&mut pipes, Some(&left));
        let ready = |pipe: Option<&PollFd>| pipe.is_some_and(|pipe| !pipe.revents().is_empty());
        let ready = [ready(pipes.first()), ready(pipes.last())];
        if ready[0] {
            read_some(&mut self.output, &mut self.unread);
        }
        if ready[1] {
            read_some(&mut self.errors, &mut self.error_tail);
            self.error_tail.drain(..self.error_tail.len().saturating_sub(KEPT_ERROR_BYTES));
        }
        true
    }

    /// Ends its input, and collects what it still has to say.
    fn finish(&mut self, grace: Duration) {
        self.input = None;
        let deadline = Instant::now() + grace;
        while (self.output.is_some() || self.errors.is_some())
            && self.unread.len() <= MAX_LINE_BYTES
            && self.receive(deadline)
        {}
    }

    /// Ends its input, and gives whether it exited well, if it did so in time.
    fn wait(&mut self, timeout: Duration) -> Option<bool> {
        let (deadline, mut pause) = (Instant::now() + timeout, Duration::from_micros(50));
        // A child of its own may hold its pipes open, and it may close them and go on working.
        while self.exited_well().is_none()
            && Instant::now() < deadline
            && self.unread.len() <= MAX_LINE_BYTES
        {
            match self.output.is_some() || self.errors.is_some() {
                true => self.finish(Duration::from_millis(20)),
                false => std::thread::sleep(pause),
            }
            pause = (2 * pause).min(Duration::from_millis(20));
        }
        self.finish(GRACE);
        self.exited_well()
    }

    /// `None` until it has exited. It is not reaped.
    fn exited_well(&self) -> Option<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = waitid(WaitId::Pid(Pid::from_child(&self.child)), options).ok()??;
        Some(status.exit_status() == Some(0))
    }

    /// The group is killed before its leader is reaped, while its number cannot be another's.
    fn kill(&mut self) -> std::io::Result<std::process::ExitStatus> {
        if self.group_alive {
            self.group_alive = false;
            let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
        self.child.wait()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.kill();
    }
}

/// Appends what a ready pipe holds, or closes it at its end.
fn read_some(pipe: &mut Option<impl Read>, into: &mut Vec<u8>) {
    let mut chunk = [0; 4096];
    match pipe.as_mut().map(|pipe| pipe.read(&mut chunk)) {
        Some(Ok(length @ 1..)) => into.extend(&chunk[..length]),
        _ => *pipe = None,
    }
}
