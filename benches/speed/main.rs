//! Times whole processes in turns, ours beside Helm and kubectl, on a real control plane.
//!
//!     benches/run [PART...]
//!
//! The parts are `install`, `distant`, `again`, `scale`, `template` and `commands`.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::print_stdout,
    reason = "a failed run spoils the figures"
)]

#[path = "../../tests/support/mod.rs"]
mod support;

mod commands;
mod delay;
mod installs;
mod measure;
mod templates;
mod workload;

/// The sandbox turns this off to start sooner, and real clusters have it.
const FLAGS: [&str; 1] = ["--enable-priority-and-fairness=true"];

fn main() {
    let parts: [(&str, fn()); 6] = [
        ("install", installs::first),
        ("distant", installs::distant),
        ("again", installs::again),
        ("scale", installs::scale),
        ("template", templates::compare),
        ("commands", commands::time_each),
    ];
    let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, part) in parts {
        if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
            part();
        }
    }
}
