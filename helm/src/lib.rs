//! Renders Helm charts as Helm 3.19 does, without Helm.

mod go;
pub mod version;
pub mod yaml;
