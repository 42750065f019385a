//! What a vendor runs: install, verify, the sandbox, lint and images.

mod checksum;
mod http;
pub mod image;
pub mod install;
pub mod lint;
pub mod sandbox;
pub mod smoke;
