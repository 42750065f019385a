//! The Marketplace deployer Job.
//!
//! Data runs one way: package + values → parameters → objects → plan → preflight → apply → report.
//! Nothing here prints: results come back as data, and progress as events.

pub mod cluster;
pub mod compat;
pub mod event;
pub mod health;
pub mod object;
pub mod package;
pub mod params;
pub mod plan;
pub mod problem;
pub mod render;
pub mod rights;
pub mod rollout;
pub mod secrets;
