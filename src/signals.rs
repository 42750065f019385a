//! Ctrl-C and SIGTERM as a future, so that a command can put things in order before it ends.

use deployer::problem::{Class, Problem, Result};
use tokio::signal::unix::{SignalKind, signal};

/// Starts to listen now, and ends at the first signal.
pub fn interrupted() -> Result<impl Future<Output = ()>> {
    let listen = |kind| {
        signal(kind).map_err(|error| Problem::new(Class::Internal, format!("cannot listen for signals: {error}")))
    };
    let (mut interrupt, mut terminate, mut hangup) =
        (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?, listen(SignalKind::hangup())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}
