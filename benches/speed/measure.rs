//! Timing a process, and its peak memory.

use std::process::{Command, Stdio};
use std::time::Instant;

use crate::support::Run;

/// The milliseconds from its start to its end, which must be with one of `codes`.
pub fn time_exiting(command: &mut Command, codes: &[i32]) -> f64 {
    let started = Instant::now();
    let run = Run::of(command.stdout(Stdio::null()));
    let elapsed = started.elapsed();
    assert!(codes.contains(&run.code), "{command:?}: {run}");
    elapsed.as_secs_f64() * 1000.0
}

pub fn time(command: &mut Command) -> f64 {
    time_exiting(command, &[0])
}

/// Its peak resident memory, in MiB.
pub fn memory(command: &Command) -> f64 {
    let mut timed = Command::new("time");
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args());
    timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let run = Run::of(timed.stdout(Stdio::null())).succeeds();
    run.stderr.lines().last().unwrap().parse::<f64>().unwrap() / 1024.0
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median of each contender over `rounds`, in each of which all take a turn, starting with another each time.
pub fn in_turns<const N: usize>(rounds: usize, contenders: [&dyn Fn() -> f64; N]) -> [f64; N] {
    let mut times = [const { Vec::new() }; N];
    for round in 0..rounds {
        for turn in (0..N).map(|turn| (turn + round) % N) {
            times[turn].push(contenders[turn]());
        }
    }
    times.map(median)
}

/// Starts a Markdown table.
pub fn table(title: &str, columns: &[&str]) {
    println!("\n{title}\n\n| {} |\n{}|", columns.join(" | "), "|---".repeat(columns.len()));
}
