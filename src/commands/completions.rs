//! `deployer completions`: prints the script that lets a shell complete our commands and flags.

use clap::CommandFactory;
use clap_complete::Shell;
use deployer::problem::Result;

use crate::console::Console;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(deployer completions bash)")]
pub struct Args {
    /// The shell.
    shell: Shell,
}

pub fn run(args: Args, console: &Console) -> Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "deployer", &mut script);
    console.print(&String::from_utf8_lossy(&script));
    Ok(0)
}
