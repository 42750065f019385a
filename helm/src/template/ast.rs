//! A parsed template. Functions and variables are already resolved, and text is a range of the source.
//!
//! It holds no file name, so files with the same content share one tree.

use std::ops::Range;
use std::rc::Rc;

use crate::functions::Function;
use crate::value::{Str, Value};

/// A file's own content and its `define`s.
pub(super) struct Parsed {
    pub main: Rc<Tree>,
    pub definitions: Vec<(Str, Rc<Tree>)>,
}

pub(super) struct Tree {
    pub body: Vec<Node>,
    /// How many variables it declares. The first is `$`.
    pub slots: usize,
    /// Whether it is only white space, in which case it does not replace another of its name.
    pub is_blank: bool,
}

pub(super) enum Node {
    Text(Range<usize>),
    Action(Pipeline),
    /// `if` or `with`, with each `else if` or `else with`.
    Choice {
        branches: Vec<Branch>,
        otherwise: Vec<Node>,
        sets_dot: bool,
    },
    Range {
        each: Box<Branch>,
        otherwise: Vec<Node>,
    },
    Template {
        at: usize,
        name: Str,
        data: Option<Pipeline>,
    },
    Break,
    Continue,
}

pub(super) struct Branch {
    pub pipeline: Pipeline,
    pub body: Vec<Node>,
}

pub(super) struct Pipeline {
    /// The variables before `:=` or `=`.
    pub targets: Vec<Slot>,
    pub commands: Vec<Command>,
}

/// A variable's place. Go's parser lets a few undefined ones through, and they fail when they are reached.
pub(super) type Slot = Option<usize>;

pub(super) struct Command {
    pub head: Operand,
    pub arguments: Vec<Operand>,
}

pub(super) struct Operand {
    pub at: usize,
    pub term: Term,
    /// The chain after the term, such as `a.b` in `$x.a.b`. Often empty.
    pub fields: Range<usize>,
}

pub(super) enum Term {
    Dot,
    Nil,
    Constant(Value),
    Variable(Slot),
    Function(&'static Function),
    Group(Box<Pipeline>),
}

/// Why a template does not parse.
pub(super) struct SyntaxError {
    pub at: usize,
    pub message: &'static str,
    /// The source that the message is about, kept apart because the text passed to `tpl` may be a secret.
    pub subject: Range<usize>,
}
