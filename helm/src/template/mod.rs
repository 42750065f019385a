//! Go's `text/template`: a parser, and a machine that runs its trees.

mod ast;
mod eval;
mod expression;
mod lex;
mod machine;
mod parse;

pub(crate) use machine::Machine;
