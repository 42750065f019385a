//! What a server serves, and how an object is made to fit it.

mod served;

pub use served::{KubeVersion, Resource, Served};
