//! YAML as Helm and kubectl read and write it.
//!
//! Both use go-yaml v2, a port of libyaml that follows YAML 1.1: `yes` is true, `0644` is octal, `<<` merges, and
//! the last of two equal keys wins. The serde YAML crates follow YAML 1.2 and would read such manifests differently,
//! so this module takes libyaml's events and gives them go-yaml's meaning.
//!
//! ```
//! let node = helm::yaml::parse("mode: 0644\nversion: 1.10\n")?;
//! assert_eq!(node.to_json()?, serde_json::json!({"mode": 420, "version": 1.1}));
//! assert_eq!(node.get("version").and_then(|version| version.as_text()), Some("1.10"));
//! # Ok::<(), helm::yaml::Error>(())
//! ```

pub(crate) mod emit;
mod events;
mod node;
mod read;
mod resolve;
mod stand_ins;
mod write;

pub use node::{Entry, Kind, Node, Scalar, Tag};
pub(crate) use node::{float_text, json_number};
pub(crate) use read::first;
pub use read::{Documents, MAX_ALIAS_BYTES, MAX_DEPTH, documents, parse};
pub use resolve::Resolved;
pub use write::to_string;

/// Why a text is not usable YAML. The message never quotes a value, since a value may be a secret.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct Error {
    /// The line in the text, from 1.
    pub line: usize,
    /// The column in that line, from 1.
    pub column: usize,
    /// What is wrong there.
    pub message: String,
}

/// Reads a text of at most one document as kubectl would. An empty text is null.
pub fn to_json(text: &str) -> Result<serde_json::Value, Error> {
    parse(text)?.to_json()
}
