//! Black-box tests in which pods run. They need root: `.ci/node cargo test --test node -- --ignored`.

#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a test fails by panicking")]

#[path = "../support/mod.rs"]
mod support;

mod health;
mod images;
mod lint;
mod verify;
