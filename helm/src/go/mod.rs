//! The parts of Go and its standard library whose exact behaviour shows in a chart's output.

pub(crate) mod duration;
pub(crate) mod fmt;
pub(crate) mod glob;
pub(crate) mod number;
mod printf;
pub(crate) mod regexp;
pub(crate) mod text;
pub(crate) mod time;
