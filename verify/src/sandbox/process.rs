//! A server that lives no longer than its handle, nor than this process.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;

use deployer::problem::{Class, Problem};

use super::failed;

const LOG_LINES: usize = 10;

pub struct Process {
    pub name: &'static str,
    child: Child,
    log: PathBuf,
    /// Keeps the thread that started the child alive.
    _parent: mpsc::Sender<()>,
}

impl Process {
    /// Starts the program `name` of the folder `binaries`, in `folder`, where it also logs.
    pub fn start(binaries: &Path, name: &'static str, flags: &[String], folder: &Path) -> Result<Self, Problem> {
        let log = folder.join(format!("{name}.log"));
        let start = || {
            let output = File::create(&log)?;
            let mut command = Command::new(binaries.join(name));
            command.args(flags).current_dir(folder).stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
            // The user's proxies and ETCD_* settings are not for these servers. Collecting less garbage starts them sooner.
            command.env_clear().env("GOGC", "300");
            // Ctrl-C goes to the terminal's group. The servers must outlast it, for whoever still has to clean up.
            command.process_group(0);
            spawn_tied(command)
        };
        let (child, parent) = start().map_err(failed(format!("start {}", binaries.join(name).display())))?;
        Ok(Self { name, child, log, _parent: parent })
    }

    pub fn has_ended(&mut self) -> bool {
        !matches!(self.child.try_wait(), Ok(None))
    }

    /// Says that the server `what`, with the end of its log.
    pub fn problem(&self, what: &str) -> Problem {
        let log = fs::read(&self.log).unwrap_or_default();
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<_> = log.lines().collect();
        let last = lines.rchunks(LOG_LINES).next().unwrap_or_default();
        Problem::new(Class::Unavailable, format!("the sandbox's {} {what}", self.name)).detail(last.join("\n"))
    }
}

impl Drop for Process {
    /// Its data is thrown away, so there is nothing to gain from letting it shut down.
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Linux kills the child when the *thread* that started it ends, so a thread is kept until the sender is dropped.
fn spawn_tied(mut command: Command) -> io::Result<(Child, mpsc::Sender<()>)> {
    #[cfg(target_os = "linux")]
    die_with_parent(&mut command);
    let (started, child) = mpsc::channel();
    let (keep, dropped) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let _ = started.send(command.spawn());
        let _ = dropped.recv();
    })?;
    Ok((child.recv().map_err(io::Error::other)??, keep))
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the death signal can be set only between fork and exec")]
fn die_with_parent(command: &mut Command) {
    let parent = std::process::id();
    // SAFETY: the closure makes two system calls that take no pointers, and neither allocates nor locks.
    unsafe {
        command.pre_exec(move || {
            if libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) != 0 {
                return Err(io::Error::last_os_error());
            }
            // The parent may have died before the signal was set.
            if std::os::unix::process::parent_id() == parent { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
        });
    }
}
