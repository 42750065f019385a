//! What downloads and registry calls share.

use std::error::Error;

/// An error with its causes. An HTTP client's own message says only that a request failed.
pub fn explain(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| (*error).source());
    let mut messages: Vec<_> = causes.map(ToString::to_string).collect();
    messages.dedup();
    messages.join(": ")
}
