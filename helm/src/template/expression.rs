//! Parses pipelines, and gives each variable its slot.

use super::ast::{Command, Operand, Pipeline, Slot, Term};
use super::lex::{Kind, Token};
use super::parse::{Parse, Parser};
use crate::functions;
use crate::go::{number, text};
use crate::value::{Str, Value};

/// The variables in sight, innermost last.
pub(super) struct Scope<'a> {
    variables: Vec<(&'a [u8], Slot)>,
    pub slots: usize,
    /// How many `range`s are open.
    pub loops: usize,
}

impl<'a> Scope<'a> {
    pub fn new() -> Self {
        Self { variables: vec![(b"$", Some(0))], slots: 1, loops: 0 }
    }

    pub fn mark(&self) -> usize {
        self.variables.len()
    }

    pub fn forget(&mut self, mark: usize) {
        self.variables.truncate(mark);
    }

    /// Leaves the names since `mark` known but without a value, as an `else` sees those of its `if`.
    pub fn unset(&mut self, mark: usize) {
        self.variables.iter_mut().skip(mark).for_each(|(_, slot)| *slot = None);
    }

    fn declare(&mut self, name: &'a [u8]) -> Slot {
        self.variables.push((name, Some(self.slots)));
        self.slots += 1;
        Some(self.slots - 1)
    }

    fn find(&self, name: &[u8]) -> Option<Slot> {
        let mut named = self.variables.iter().rev().filter(|(known, _)| *known == name).map(|(_, slot)| *slot);
        let innermost = named.next()?;
        Some(innermost.or_else(|| named.flatten().next()))
    }
}

impl<'a> Parser<'a> {
    /// Reads a pipeline and the token that closes it.
    pub fn pipeline(&mut self, closer: Kind, max_targets: usize) -> Parse<Pipeline> {
        let (names, declares) = self.targets(max_targets)?;
        for name in &names {
            if self.scope.find(name).is_none() {
                self.scope.variables.push((name, None));
            }
        }
        let mut commands = Vec::with_capacity(1);
        while self.peek().kind != closer {
            let first = self.peek();
            let command = self.command()?;
            let is_plain = matches!(command.head.term, Term::Dot | Term::Nil | Term::Constant(_));
            if is_plain && command.head.fields.is_empty() && !commands.is_empty() {
                return Err(first.error("a pipeline cannot lead into"));
            }
            commands.push(command);
        }
        let closing = self.next();
        if commands.is_empty() {
            return Err(closing.error("missing value before"));
        }
        let slot = |name| if declares { self.scope.declare(name) } else { self.scope.find(name).flatten() };
        Ok(Pipeline { targets: names.into_iter().map(slot).collect(), commands })
    }

    /// Reads `$a :=`, `$a =` or `$a, $b :=`, and says whether the variables are new.
    fn targets(&mut self, max_targets: usize) -> Parse<(Vec<&'a [u8]>, bool)> {
        let mut names = Vec::new();
        while let [.., after, variable] = *self.tokens.as_slice()
            && variable.kind == Kind::Variable
            && matches!(after.kind, Kind::Declare | Kind::Assign | Kind::Comma)
        {
            names.push(self.source_of(variable));
            self.tokens.truncate(self.tokens.len() - 2);
            if after.kind != Kind::Comma {
                return Ok((names, after.kind == Kind::Declare));
            }
            if names.len() >= max_targets || self.peek().kind != Kind::Variable {
                return Err(after.error("too many declarations at"));
            }
        }
        Ok((names, true))
    }

    /// Reads a command, and the `|` after it if there is one.
    fn command(&mut self) -> Parse<Command> {
        let mut command = Command { head: self.operand()?, arguments: Vec::new() };
        loop {
            let token = self.peek();
            match token.kind {
                Kind::Pipe => {
                    self.next();
                    return Ok(command);
                }
                Kind::End | Kind::Close => return Ok(command),
                _ if token.after_space => command.arguments.push(self.operand()?),
                _ => return Err(token.error("unexpected")),
            }
        }
    }

    fn operand(&mut self) -> Parse<Operand> {
        let token = self.next();
        let term = self.term(token)?;
        let mut fields = if token.kind == Kind::Field { token.start + 1..token.end } else { 0..0 };
        while let field @ Token { kind: Kind::Field, after_space: false, .. } = self.peek() {
            if token.kind == Kind::Dot || matches!(term, Term::Nil | Term::Constant(_)) {
                return Err(token.error("unexpected . after"));
            }
            fields = if fields.is_empty() { field.start + 1 } else { fields.start }..field.end;
            self.next();
        }
        Ok(Operand { at: token.start, term, fields })
    }

    fn term(&mut self, token: Token) -> Parse<Term> {
        let source = self.source_of(token);
        Ok(match (token.kind, source) {
            (Kind::Dot | Kind::Field, _) => Term::Dot,
            (Kind::Word, b"nil") => Term::Nil,
            (Kind::Word, b"true" | b"false") => Term::Constant((source == b"true").into()),
            (Kind::Word, _) => Term::Function(functions::find(source).ok_or(token.error("function not defined:"))?),
            (Kind::Variable, _) => Term::Variable(self.scope.find(source).ok_or(token.error("undefined variable"))?),
            (Kind::Number, _) => Term::Constant(number_constant(source).ok_or(token.error("bad number syntax:"))?),
            (Kind::Quoted, [b'\'', inside @ .., _]) => {
                Term::Constant(character(inside).ok_or(token.error("malformed character constant:"))?)
            }
            (Kind::Quoted, _) => Term::Constant(self.string(token).ok_or(token.error("invalid escape in"))?.into()),
            (Kind::Open, _) => Term::Group(self.nested(|parser| parser.pipeline(Kind::Close, 1))?.into()),
            (Kind::End, _) => return Err(token.error("unclosed left paren before")),
            _ => return Err(token.error("unexpected")),
        })
    }

    pub fn string(&self, token: Token) -> Option<Str> {
        match self.source_of(token) {
            [b'"', inside @ .., _] if !inside.contains(&b'\\') => Some(Str::new(inside)),
            [b'"', inside @ .., _] => text::unquote(inside, b'"').map(Str::new),
            [b'`', inside @ .., _] => Some(Str::new(bstr::ByteSlice::replace(inside, "\r", ""))),
            _ => None,
        }
    }
}

fn number_constant(source: &[u8]) -> Option<Value> {
    let text = str::from_utf8(source).ok()?;
    match number::parse_int(text) {
        Some(value) => i64::try_from(value).ok().map(Value::int),
        None if text.contains(['.', 'e', 'E', 'p', 'P']) => number::parse_float(text).map(Value::Float),
        None => None,
    }
}

fn character(inside: &[u8]) -> Option<Value> {
    let bytes = text::unquote(inside, b'\'')?;
    match (bytes.as_slice(), bstr::decode_utf8(&bytes)) {
        ([byte], _) => Some(Value::int(*byte)),
        (_, (c, length)) => c.filter(|_| length == bytes.len()).map(|c| Value::int(u32::from(c))),
    }
}
