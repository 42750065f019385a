//! One file per command. Each has its `Args` and a `run` that gives the exit code, or the problems that decide it.

mod sandbox;

use clap::Subcommand;
use deployer::problem::Result;

use crate::console::Console;

#[derive(Subcommand)]
pub enum Command {
    /// Run a command against a throwaway local control plane.
    Sandbox(sandbox::Args),
}

impl Command {
    pub async fn run(self, console: &Console) -> Result<u8> {
        match self {
            Self::Sandbox(args) => sandbox::run(args, console).await,
        }
    }
}
