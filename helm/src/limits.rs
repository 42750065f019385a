//! Bounds on one render, so that no chart can hang the process, fill its memory or overflow its stack.
//!
//! The counters are per thread, which lets every function and every value's destructor reach them.
#![allow(unexpected_cfgs, reason = "fuzz/instrument sets `fuzzing`")]

use std::cell::Cell;

use crate::failure::{Cause, Failure, Result};

/// Steps of work: an action, a turn of a loop, an item visited, or 32 bytes of text made.
/// A fuzzer gets fewer, so that only work that is not counted looks like a hang.
const MAX_STEPS: usize = if cfg!(fuzzing) { 100_000 } else { 100_000_000 };
/// Memory that live values may hold.
const MAX_MEMORY: usize = 256 << 20;
/// The longest string, and the most output of one template.
const MAX_TEXT: usize = 64 << 20;
/// Nested calls of `include`, `template` and `tpl`, nested blocks in one template, and nested lists and maps.
pub(crate) const MAX_DEPTH: usize = 1000;

const BYTES_PER_STEP: usize = 32;
/// Enough for the regular expression and schema libraries, which recurse without asking.
const STACK_RESERVE: usize = 1 << 20;
const STACK_GROWTH: usize = 16 << 20;

thread_local! {
    static STEPS: Cell<usize> = const { Cell::new(0) };
    static MEMORY: Cell<usize> = const { Cell::new(0) };
}

/// Runs `work` with fresh counters and enough stack.
pub(crate) fn bounded<T>(work: impl FnOnce() -> T) -> T {
    let outer = (STEPS.replace(0), MEMORY.replace(0));
    let result = stacker::maybe_grow(4 * STACK_RESERVE, STACK_GROWTH, work);
    STEPS.set(outer.0);
    MEMORY.set(outer.1);
    result
}

/// Runs one level of a recursion, on a new piece of stack if this one is nearly full.
#[inline]
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_RESERVE, STACK_GROWTH, work)
}

/// Counts work, and checks that neither work nor memory is past its limit.
#[inline]
pub(crate) fn spend(steps: usize) -> Result<()> {
    STEPS.set(STEPS.get().saturating_add(steps));
    if STEPS.get() > MAX_STEPS || MEMORY.get() > MAX_MEMORY { Err(exhausted()) } else { Ok(()) }
}

#[cold]
fn exhausted() -> Failure {
    exceeded(match STEPS.get() > MAX_STEPS {
        true => format!("rendering takes more than {} million steps; look for a runaway loop", MAX_STEPS / 1_000_000),
        false => format!("rendering needs more than {} MiB of memory", MAX_MEMORY >> 20),
    })
}

pub(crate) fn spend_on_bytes(bytes: usize) -> Result<()> {
    spend(1 + bytes / BYTES_PER_STEP)
}

/// Counts memory that a value takes, and the work of filling it. The next [`spend`] does the check.
#[inline]
pub(crate) fn hold(bytes: usize) {
    MEMORY.set(MEMORY.get().saturating_add(bytes));
    STEPS.set(STEPS.get().saturating_add(bytes / BYTES_PER_STEP));
}

#[inline]
pub(crate) fn release(bytes: usize) {
    MEMORY.set(MEMORY.get().saturating_sub(bytes));
}

/// Checks that `bytes` more would fit in memory.
pub(crate) fn room_for(bytes: usize) -> Result<()> {
    if MEMORY.get().saturating_add(bytes) > MAX_MEMORY { Err(exhausted()) } else { Ok(()) }
}

/// Checks the length of a text that is being made.
#[inline]
pub(crate) fn text(length: usize) -> Result<()> {
    if length > MAX_TEXT { Err(exceeded(format!("the text grows past {} MiB", MAX_TEXT >> 20))) } else { Ok(()) }
}

/// Visits what is inside a list or map at `depth`, passing on the depth of its items.
pub(crate) fn descend<T>(depth: usize, items: usize, visit: impl FnOnce(usize) -> Result<T>) -> Result<T> {
    if depth >= MAX_DEPTH {
        return Err(exceeded(format!("a value contains itself, or is nested more than {MAX_DEPTH} deep")));
    }
    spend(4 * (items + 1))?;
    with_stack(|| visit(depth + 1))
}

pub(crate) fn exceeded(message: String) -> Failure {
    Failure::new(Cause::Limit, message)
}
