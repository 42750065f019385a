//! `deployer deploy`: the Job.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::FalseyValueParser;
use deployer::problem::{Problems, Result};
use deployer::rollout::{self, Options, Report};

use crate::console::Console;
use crate::flags::{ClusterFlags, DEFAULT_TIMEOUT, ParameterFlags, duration, timeout};
use crate::signals;

/// Where the app is in a deployer image.
const IN_IMAGE: &str = "/data";

/// As long as Marketplace's verification wants an app to stay ready.
pub const SETTLE: Duration = Duration::from_secs(30);

/// The most that the kubelet keeps of a termination message.
const MAX_TERMINATION_MESSAGE: usize = 4096;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  deployer deploy my-app --set name=demo --set namespace=shop --dry-run")]
pub struct Args {
    /// The app's folder.
    #[arg(default_value = IN_IMAGE, env = "DEPLOYER_APP")]
    app: PathBuf,
    /// Lay the test overlay over the app, wait until it is ready, and run its testers.
    #[arg(long, env = "DEPLOYER_TEST", value_parser = FalseyValueParser::new())]
    test: bool,
    /// With --test, stop once the app is applied.
    #[arg(long, env = "DEPLOYER_APPLY_ONLY", value_parser = FalseyValueParser::new())]
    apply_only: bool,
    /// Check everything against the cluster, and write nothing.
    #[arg(long, env = "DEPLOYER_DRY_RUN", value_parser = FalseyValueParser::new())]
    dry_run: bool,
    /// Wait until the app is ready.
    #[arg(long, env = "DEPLOYER_WAIT", value_parser = FalseyValueParser::new())]
    wait: bool,
    /// Delete what an earlier run installed and the app no longer has.
    #[arg(long, env = "DEPLOYER_PRUNE", value_parser = FalseyValueParser::new())]
    prune: bool,
    /// How long the app must stay ready [default: 30 with --test, else 0]
    #[arg(long, value_name = "SECONDS", env = "DEPLOYER_SETTLE", value_parser = duration)]
    settle: Option<Duration>,
    /// How long the app may take to become ready [default: --timeout]
    #[arg(long, value_name = "SECONDS", env = "WAIT_FOR_READY_TIMEOUT", value_parser = timeout)]
    ready_timeout: Option<Duration>,
    /// How long the testers may take [default: --timeout]
    #[arg(long, value_name = "SECONDS", env = "TESTER_TIMEOUT", value_parser = timeout)]
    tester_timeout: Option<Duration>,
    /// The file that a failure is summed up in, if it exists.
    #[arg(long, value_name = "FILE", env = "DEPLOYER_TERMINATION_LOG", default_value = "/dev/termination-log")]
    termination_log: PathBuf,
    #[command(flatten)]
    parameters: ParameterFlags,
    #[command(flatten)]
    cluster: ClusterFlags,
}

pub async fn run(args: Args, console: &Console) -> Result<u8> {
    let interrupted = signals::interrupted()?;
    let timeout = args.cluster.timeout.unwrap_or(DEFAULT_TIMEOUT);
    let options = Options {
        test: args.test,
        dry_run: args.dry_run,
        wait: args.wait || args.test && !args.apply_only,
        prune: args.prune,
        no_pods: false,
        in_own_image: args.app == Path::new(IN_IMAGE),
        settle: args.settle.unwrap_or(if args.test { SETTLE } else { Duration::ZERO }),
        ready_timeout: args.ready_timeout.unwrap_or(timeout),
        tester_timeout: args.tester_timeout.unwrap_or(timeout),
    };
    let load = args.parameters.loader(args.app, args.test);
    let report = match args.cluster.open(console).await {
        Ok(cluster) => rollout::deploy(&cluster, load, &options, interrupted).await,
        Err(mut problems) => {
            problems.keep(load().map_err(|unloaded| unloaded.problems));
            Report::default().failing(problems)
        }
    };
    write_termination_message(&args.termination_log, &report.problems);
    Ok(console.finish(&report, &verdict(&report), &report.problems))
}

/// Outside a pod there is no such file, and nobody to read it.
fn write_termination_message(path: &Path, problems: &Problems) {
    if let (false, Ok(mut file)) = (problems.is_empty(), std::fs::File::options().write(true).truncate(true).open(path))
    {
        let _ = file.write_all(rollout::summary(problems, MAX_TERMINATION_MESSAGE).as_bytes());
    }
}

/// The one line that ends a run which succeeded.
pub fn verdict(report: &Report) -> String {
    let (Some(name), Some(namespace), None) = (&report.name, &report.namespace, report.class) else {
        return String::new();
    };
    let mut counts = BTreeMap::new();
    report.objects.iter().for_each(|outcome| *counts.entry(outcome.action).or_insert(0) += 1);
    let pruned = report.stale.iter().filter(|stale| stale.pruned).count();
    let stale =
        [(pruned, "pruned"), (report.stale.len() - pruned, "stale")].into_iter().filter(|(count, _)| *count > 0);
    let counts = counts.iter().map(|(action, count)| format!("{count} {action}"));
    let counts: Vec<String> = counts.chain(stale.map(|(count, state)| format!("{count} {state}"))).collect();
    let outcome = if report.dry_run { "would be deployed (dry run)" } else { "is deployed" };
    match counts.is_empty() {
        true => format!("{namespace}/{name} {outcome}.\n"),
        false => format!("{namespace}/{name} {outcome}: {}.\n", counts.join(", ")),
    }
}
