//! An error on its way up through template calls, gathering their places.

use crate::{Error, Frame, TemplateError};

const MAX_FRAMES: usize = 50;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// Boxed, so that results stay small on the hot path.
#[derive(Debug)]
pub(crate) struct Failure(Box<Details>);

#[derive(Debug)]
struct Details {
    cause: Cause,
    message: String,
    frames: Vec<Frame>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    Fault,
    /// `fail` or `required`.
    Chart,
    Lookup,
    /// Never swallowed, even by the functions that swallow other errors.
    Limit,
}

impl Failure {
    pub fn new(cause: Cause, message: impl Into<String>) -> Self {
        Self(Box::new(Details { cause, message: message.into(), frames: Vec::new() }))
    }

    /// Names the function that failed, unless the failure came from a template that it ran.
    pub fn in_function(mut self, name: &str) -> Self {
        if self.0.frames.is_empty() && self.0.cause == Cause::Fault {
            self.0.message = format!("error calling {name}: {}", self.0.message);
        }
        self
    }

    /// Records a place that the failure passes through. Recursion is recorded once.
    pub fn through(mut self, frame: Frame) -> Self {
        if self.0.frames.len() < MAX_FRAMES && !self.0.frames.contains(&frame) {
            self.0.frames.push(frame);
        }
        self
    }

    /// The message, for the functions that return their error as text.
    pub fn swallow(self) -> Result<String> {
        if self.0.cause == Cause::Limit { Err(self) } else { Ok(self.0.message) }
    }
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::new(Cause::Fault, message)
    }
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        Self::new(Cause::Fault, message)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let Details { cause, message, frames } = *failure.0;
        let mut frames = frames.into_iter();
        // Only the merging of values runs outside every template.
        let Some(at) = frames.next() else { return Error::Values(message) };
        let error = TemplateError { message, raised_by_chart: cause == Cause::Chart, at, callers: frames.collect() };
        if cause == Cause::Lookup { Error::Lookup(error) } else { Error::Template(error) }
    }
}
