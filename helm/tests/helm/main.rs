//! The crate's behaviour through its public interface.
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod yaml;
