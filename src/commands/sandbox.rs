//! `deployer sandbox`: runs a command against a throwaway control plane.

use std::ffi::OsString;
use std::path::PathBuf;

use deployer::event::Event;
use deployer::problem::{Class, Problem, Result};
use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};
use verify::sandbox::{self, Options};

use crate::console::Console;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  deployer sandbox 1.29 -- kubectl api-versions")]
pub struct Args {
    /// The version of Kubernetes: 1.15, 1.21, 1.25, 1.29 or 1.34 [default: the newest]
    version: Option<String>,
    #[command(flatten)]
    source: Source,
    /// One more flag for the API server, such as --runtime-config=batch/v1=false. May be repeated.
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    api_server_flag: Vec<String>,
    /// The command to run, with KUBECONFIG set. Its exit code is passed on.
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// Where a sandbox's programs come from.
#[derive(clap::Args)]
pub struct Source {
    /// A folder with etcd, kube-apiserver and kube-controller-manager, to use instead of fetching them.
    #[arg(long, value_name = "FOLDER", env = "DEPLOYER_SANDBOX_BINARIES")]
    pub sandbox_binaries: Option<PathBuf>,
}

pub async fn run(args: Args, console: &Console) -> Result<u8> {
    let (program, arguments) = args.command.split_first().ok_or(Problem::new(Class::Usage, "name a command to run"))?;
    let options = Options {
        version: args.version,
        binaries: args.source.sandbox_binaries,
        api_server_flags: args.api_server_flag,
    };
    sandbox::run(&options, progress(console), program, arguments).await
}

/// Shows a sandbox's start: a line for each step, and in a terminal a bar for each download.
pub fn progress(console: &Console) -> impl Fn(sandbox::Event<'_>) {
    let downloading = std::cell::RefCell::new(None);
    move |event| {
        let step = match event {
            sandbox::Event::Downloading { package, received, total } => {
                let mut downloading = downloading.borrow_mut();
                let bar = downloading.get_or_insert_with(|| {
                    console.events().emit(Event::Step, format!("Downloading {package} ({})", HumanBytes(total)));
                    bar(total)
                });
                return bar.set_position(received);
            }
            sandbox::Event::Unpacking { package } => format!("Unpacking {package}"),
            sandbox::Event::Waiting { package } => format!("Waiting for another process to fetch {package}"),
            sandbox::Event::Starting { version } => format!("Starting Kubernetes {version}"),
        };
        downloading.take();
        console.events().emit(Event::Step, step);
    }
}

fn bar(total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("  {bar:40} {bytes}/{total_bytes}, {bytes_per_sec}");
    ProgressBar::new(total)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear)
}
