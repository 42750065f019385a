//! The `deployer` command line: arguments in, one file per command, reports out.

mod commands;
mod console;
mod flags;
mod junit;
mod signals;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use deployer::problem::{Class, Problem};

use crate::commands::Command;
use crate::console::{Console, Output};

/// Installs, verifies and packages Kubernetes apps for Google Cloud Marketplace.
#[derive(Parser)]
#[command(name = "deployer", bin_name = "deployer", version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The form of the result on stdout.
    #[arg(long, short, global = true, value_enum, default_value_t, env = "DEPLOYER_OUTPUT")]
    output: Output,
}

fn main() -> ExitCode {
    let cli = Cli::parse_from(arguments());
    let console = Console::new(cli.output);
    let result = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let result = runtime.block_on(cli.command.run(&console));
            // An interrupted render may still be running, and nothing needs its result.
            runtime.shutdown_background();
            result
        }
        Err(error) => Err(Problem::new(Class::Internal, format!("cannot start: {error}")).into()),
    };
    ExitCode::from(result.unwrap_or_else(|problems| console.fail(problems)))
}

/// Marketplace starts the Job as `/bin/deploy.sh` or `/bin/deploy_with_tests.sh`, which are links to this binary.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let implied: &[&str] = match arguments.first().and_then(|program| Path::new(program).file_name()?.to_str()) {
        Some("deploy.sh") => &["deploy"],
        Some("deploy_with_tests.sh") => &["deploy", "--test"],
        _ => return arguments,
    };
    arguments.splice(1..1, implied.iter().map(OsString::from));
    arguments
}
