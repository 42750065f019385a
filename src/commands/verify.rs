//! `deployer verify`: the smoke run.

use std::path::PathBuf;

use deployer::problem::{Class, Problem, Problems, Result};
use deployer::rollout::interruption;
use futures::FutureExt;
use verify::sandbox;
use verify::smoke::{Outcome, Stage, Verification, verify, verify_in_sandbox};

use super::install::Common;
use crate::console::Console;
use crate::flags::DEFAULT_TIMEOUT;
use crate::{junit, signals};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  deployer verify --sandbox=1.21,1.34\n  deployer verify --deployer registry.example.com/acme/shop/deployer:1.4 --junit report.xml"
)]
pub struct Args {
    /// Use throwaway local control planes of these Kubernetes versions, where no pod runs [default: the newest]
    #[arg(long, value_name = "VERSIONS", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    sandbox: Option<Vec<String>>,
    #[command(flatten)]
    binaries: super::sandbox::Source,
    /// Also write the result to this file, as JUnit XML.
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

pub async fn run(args: Args, console: &Console) -> Result<u8> {
    let (mut runs, mut problems) = (Vec::new(), Problems::default());
    problems.keep(verify_all(&args, console, &mut runs).await);
    problems.mask(console.events().secrets());
    let verification = Verification::of(runs, problems);
    let code = console.finish(&verification, &table(&verification), &verification.problems);
    if let Some(path) = &args.junit {
        let unwritten =
            |error| Problem::new(Class::Usage, format!("cannot write the JUnit report: {error}")).file(path.display());
        junit::write(&verification, path).map_err(unwritten)?;
    }
    Ok(code)
}

async fn verify_all(args: &Args, console: &Console, runs: &mut Vec<verify::smoke::Run>) -> Result<()> {
    let (source, options) = (args.common.source(true, args.sandbox.is_some()).await?, args.common.options(true));
    let interrupted = signals::interrupted()?.shared();
    let Some(versions) = &args.sandbox else {
        let cluster = args.common.cluster.open(console).await?;
        // The first signal starts the cleanup. A second gives it up.
        let again = async {
            interrupted.clone().map(|()| signals::interrupted()).await?.await;
            Ok::<_, Problems>(())
        };
        return tokio::select! {
            run = verify(&cluster, &source, &options, interrupted.clone()) => { runs.push(run); Ok(()) }
            Ok(()) = again => Err(interruption().fix("Delete the run's namespace, and the cluster removes the rest.").into()),
        };
    };
    let versions: Vec<Option<&String>> =
        if versions.is_empty() { vec![None] } else { versions.iter().map(Some).collect() };
    let timeout = args.common.cluster.timeout.unwrap_or(DEFAULT_TIMEOUT);
    for version in versions.into_iter().take_while(|_| interrupted.peek().is_none()) {
        let sandbox = sandbox::Options {
            version: version.cloned(),
            binaries: args.binaries.sandbox_binaries.clone(),
            ..Default::default()
        };
        let start = (&sandbox, super::sandbox::progress(console));
        runs.push(verify_in_sandbox(start, &source, &options, (timeout, console.events()), interrupted.clone()).await?);
    }
    Ok(())
}

/// Versions against steps, and the verdict.
fn table(verification: &Verification) -> String {
    let width = verification.runs.iter().map(|run| run.server_version.len()).max().unwrap_or(0).max("Kubernetes".len());
    let row = |first: &str, cells: Vec<&str>| {
        let cells: String = cells.iter().map(|cell| format!("  {cell:<8}")).collect();
        format!("{first:<width$}{}\n", cells.trim_end())
    };
    let mut text = String::new();
    if !verification.runs.is_empty() {
        text = format!("\n{}", row("Kubernetes", Stage::ALL.map(Into::into).into()));
    }
    for run in &verification.runs {
        let cells = run.steps.iter().map(|step| match step.status {
            Outcome::Passed => "passed",
            Outcome::Failed => "FAILED",
            Outcome::Skipped => "skipped",
        });
        text += &row(&run.server_version, cells.collect());
    }
    let mut reasons: Vec<&str> =
        verification.runs.iter().flat_map(|run| &run.steps).filter_map(|step| step.reason).collect();
    reasons.dedup();
    text + &match (verification.class, reasons.first()) {
        (Some(class), _) => format!("\nFAILED ({class})\n"),
        (None, Some(reason)) => format!("\nPASSED, with steps skipped: {reason}\n"),
        (None, None) => "\nPASSED\n".to_owned(),
    }
}
