//! Black-box tests of the binary, against real API servers. One module for each topic.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test fails by panicking")]

#[path = "../support/mod.rs"]
mod support;

mod compat;
mod install;
mod job;
mod limits;
mod lint;
mod package;
mod registry;
mod rights;
mod sample;
mod sandbox;
mod saved_files;
mod shared_render;
mod template;
mod verify;
