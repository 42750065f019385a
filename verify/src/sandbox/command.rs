//! Runs a user's command against a sandbox, so that a signal stops both.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use deployer::problem::{Class, Problem, Result};
use tokio::process::{Child, Command};
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::{Event, Options, Sandbox, failed};

/// How long an interrupted command may still use the sandbox, to clean up.
const GRACE: Duration = Duration::from_secs(10);

/// Starts a sandbox, runs `program` with `KUBECONFIG` set, stops the sandbox, and gives the program's exit code.
///
/// It takes over SIGINT, SIGTERM and SIGHUP for the rest of the process's life.
pub async fn run(
    options: &Options,
    progress: impl Fn(Event<'_>),
    program: &OsString,
    arguments: &[OsString],
) -> Result<u8> {
    let interrupted = || Problem::new(Class::Unavailable, "interrupted").into();
    let mut signals = Signals::listen().map_err(failed("listen for signals"))?;
    let sandbox = tokio::select! {
        sandbox = Sandbox::start(options, progress) => sandbox?,
        _ = signals.next() => return Err(interrupted()),
    };
    let mut child = Command::new(program)
        .args(arguments)
        .env("KUBECONFIG", sandbox.kubeconfig())
        .kill_on_drop(true)
        .spawn()
        .map_err(|error| Problem::new(Class::Usage, format!("cannot run {}: {error}", program.display())))?;
    tokio::select! {
        biased;
        signal = signals.next() => {
            // A terminal has already sent its Ctrl-C to the command, which could take a second one as "skip the cleanup".
            if signal != libc::SIGINT || !io::stdin().is_terminal() {
                send(signal, &child);
            }
            tokio::select! {
                _ = tokio::time::timeout(GRACE, child.wait()) => {}
                _ = signals.next() => {}
            }
            Err(interrupted())
        }
        status = child.wait() => {
            let status = status.map_err(failed("wait for the command"))?;
            // As a shell reports a death by signal.
            let code = status.code().or(status.signal().map(|signal| 128 + signal));
            Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX))
        }
    }
}

struct Signals {
    interrupt: Signal,
    terminate: Signal,
    hangup: Signal,
}

impl Signals {
    fn listen() -> io::Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hangup: signal(SignalKind::hangup())?,
        })
    }

    async fn next(&mut self) -> libc::c_int {
        tokio::select! {
            _ = self.interrupt.recv() => libc::SIGINT,
            _ = self.terminate.recv() => libc::SIGTERM,
            _ = self.hangup.recv() => libc::SIGHUP,
        }
    }
}

#[expect(unsafe_code, reason = "the standard library can send only SIGKILL")]
fn send(signal: libc::c_int, child: &Child) {
    if let Some(id) = child.id().and_then(|id| libc::pid_t::try_from(id).ok()) {
        // SAFETY: `kill` takes no pointers. The child has not been reaped, so the id is still its own.
        unsafe { libc::kill(id, signal) };
    }
}
