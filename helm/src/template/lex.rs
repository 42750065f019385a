//! Cuts a template into text and the tokens of its actions.

use std::ops::Range;

use bstr::{ByteSlice, Finder};

use super::ast::SyntaxError;
use crate::go::text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// `}}`
    End,
    Word,
    /// `.name`
    Field,
    Variable,
    Dot,
    Number,
    /// Between `"`, `'` or backquotes, marks included.
    Quoted,
    Declare,
    Assign,
    Pipe,
    Comma,
    Open,
    Close,
}

#[derive(Clone, Copy)]
pub(super) struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
    pub after_space: bool,
}

impl Token {
    pub fn error(self, message: &'static str) -> SyntaxError {
        SyntaxError { at: self.start, message, subject: self.start..self.end }
    }
}

pub(super) struct Lexer<'a> {
    source: &'a [u8],
    opener: Finder<'static>,
    at: usize,
    /// Where the current action starts.
    pub action: usize,
    /// Whether the last action ended with `-}}`.
    trims: bool,
}

fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | b'\n')
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        Self { source, opener: Finder::new("{{"), at: 0, action: 0, trims: false }
    }

    pub fn slice(&self, range: Range<usize>) -> &'a [u8] {
        self.source.get(range).unwrap_or_default()
    }

    fn rest(&self) -> &'a [u8] {
        self.slice(self.at..self.source.len())
    }

    fn skip(&mut self, wanted: impl Fn(&u8) -> bool) {
        self.at += self.rest().iter().take_while(|byte| wanted(byte)).count();
    }

    pub fn error(&self, message: &'static str) -> SyntaxError {
        SyntaxError { at: self.action, message, subject: 0..0 }
    }

    /// Reads the text up to the next action, and steps into that. The flag is false at the end of the source.
    pub fn text(&mut self) -> (Range<usize>, bool) {
        if self.trims {
            self.skip(is_space);
        }
        let start = self.at;
        let Some(length) = self.opener.find(self.rest()) else {
            self.at = self.source.len();
            return (start..self.at, false);
        };
        self.action = start + length;
        self.at = self.action + 2;
        let mut end = self.action;
        if matches!(self.rest(), [b'-', next, ..] if is_space(next)) {
            self.at += 2;
            end -= self.slice(start..end).iter().rev().take_while(|byte| is_space(byte)).count();
        }
        (start..end, true)
    }

    /// Skips the action that was just entered if it is a comment.
    pub fn comment(&mut self) -> Result<bool, SyntaxError> {
        let Some(inside) = self.rest().strip_prefix(b"/*") else { return Ok(false) };
        self.at += inside.find("*/").ok_or_else(|| self.error("unclosed comment"))? + 4;
        if self.end_of_action() { Ok(true) } else { Err(self.error("comment ends before closing delimiter")) }
    }

    fn end_of_action(&mut self) -> bool {
        (self.trims, self.at) = match self.rest() {
            [b'}', b'}', ..] => (false, self.at + 2),
            [space, b'-', b'}', b'}', ..] if is_space(space) => (true, self.at + 4),
            _ => return false,
        };
        true
    }

    /// Reads all of the current action into `tokens`, last token first, so that the parser can pop them.
    pub fn tokens(&mut self, tokens: &mut Vec<Token>) -> Result<(), SyntaxError> {
        tokens.clear();
        let mut after_space = false;
        loop {
            let start = self.at;
            if self.end_of_action() {
                tokens.push(Token { kind: Kind::End, start, end: self.at, after_space });
                tokens.reverse();
                return Ok(());
            }
            let first = self.rest().first().ok_or_else(|| self.error("unclosed action"))?;
            if is_space(first) {
                self.at += 1;
            } else {
                let kind = self.token(*first)?;
                tokens.push(Token { kind, start, end: self.at, after_space });
            }
            after_space = is_space(first);
        }
    }

    fn token(&mut self, first: u8) -> Result<Kind, SyntaxError> {
        let start = self.at;
        let refuse = |message| SyntaxError { at: start, message, subject: start..start + 1 };
        self.at += 1;
        Ok(match (first, self.rest().first()) {
            (b'=', _) => Kind::Assign,
            (b':', Some(b'=')) => {
                self.at += 1;
                Kind::Declare
            }
            (b'|', _) => Kind::Pipe,
            (b',', _) => Kind::Comma,
            (b'(', _) => Kind::Open,
            (b')', _) => Kind::Close,
            (b'"' | b'\'' | b'`', _) => self.quoted(first).ok_or_else(|| refuse("unterminated quoted string after"))?,
            (b'.', Some(b'0'..=b'9')) | (b'+' | b'-' | b'0'..=b'9', _) => self.number(),
            (b'$', _) => self.name().map(|_| Kind::Variable)?,
            (b'.', _) => self.name().map(|length| if length == 0 { Kind::Dot } else { Kind::Field })?,
            _ => {
                self.at = start;
                self.name().map(|length| (length > 0).then_some(Kind::Word))?.ok_or_else(|| refuse("unexpected"))?
            }
        })
    }

    fn name(&mut self) -> Result<usize, SyntaxError> {
        let start = self.at;
        loop {
            self.skip(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
            match self.rest() {
                []
                | [b' ' | b'\t' | b'\r' | b'\n' | b'.' | b',' | b'|' | b':' | b')' | b'(', ..]
                | [b'}', b'}', ..] => {
                    return Ok(self.at - start);
                }
                rest => match text::runes(rest).next().unwrap_or_default() {
                    (c, bytes) if c.is_alphanumeric() => self.at += bytes.len(),
                    (_, bytes) => {
                        let subject = self.at..self.at + bytes.len();
                        return Err(SyntaxError { at: self.at, message: "bad character", subject });
                    }
                },
            }
        }
    }

    /// Takes all that could be part of a number. The parser decides whether it is one.
    fn number(&mut self) -> Kind {
        loop {
            self.skip(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte));
            match self.slice(self.at - 1..self.at + 1) {
                [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] => self.at += 1,
                _ => return Kind::Number,
            }
        }
    }

    fn quoted(&mut self, mark: u8) -> Option<Kind> {
        let mut escaped = false;
        for (length, &byte) in self.rest().iter().enumerate() {
            if byte == mark && !escaped {
                self.at += length + 1;
                return Some(Kind::Quoted);
            }
            if byte == b'\n' && mark != b'`' {
                break;
            }
            escaped = !escaped && byte == b'\\' && mark != b'`';
        }
        None
    }
}
