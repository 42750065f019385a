//! Checks an object's fields without a server.
//!
//! A server names only the first fault of an object, and Kubernetes 1.15 drops unknown fields without a word. These
//! checks find all the faults, and keep quiet wherever they cannot be sure.

mod built_in;
mod custom;
mod history;
mod path;
mod placement;
mod probe;
mod types;

pub use built_in::{knows_fields_of, newer_fields, unknown_fields};
pub use custom::check_custom;
