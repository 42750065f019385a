//! One file per command. Each has its `Args` and a `run` that gives the exit code, or the problems that decide it.

use clap::Subcommand;
use deployer::problem::Result;

use crate::console::Console;

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub async fn run(self, console: &Console) -> Result<u8> {
        let _ = console;
        match self {}
    }
}
