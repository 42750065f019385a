//! The parts of Go's standard library whose exact behaviour shows in a chart's output.

pub(crate) mod glob;
pub(crate) mod number;
