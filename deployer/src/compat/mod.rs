//! What a server serves, and how an object is made to fit it.
//!
//! All of it is pure functions over JSON. A problem names its field; the caller adds the object and its file.

mod catalog;
mod constraints;
mod convert;
mod fields;
mod fit;
mod references;
mod served;

pub use catalog::{canonical_group, is_built_in};
pub use constraints::{amount, check_constraints, needs_nodes};
pub use fields::{check_custom, knows_fields_of, newer_fields, unknown_fields};
pub use fit::{Conversion, fit};
pub use served::{KubeVersion, Resource, Served};
