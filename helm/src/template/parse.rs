//! Parses a template's structure: text, `if`, `with`, `range` and definitions.

use std::collections::HashMap;
use std::mem;
use std::rc::Rc;

use bstr::ByteSlice;

use super::ast::{Branch, Node, Parsed, SyntaxError, Tree};
use super::expression::Scope;
use super::lex::{Kind, Lexer, Token};
use crate::limits;
use crate::value::Str;

pub(super) type Parse<T> = Result<T, SyntaxError>;

pub(super) fn parse(source: &[u8]) -> Parse<Parsed> {
    let mut parser = Parser {
        lexer: Lexer::new(source),
        tokens: Vec::new(),
        scope: Scope::new(),
        depth: 0,
        definitions: HashMap::new(),
    };
    let main = parser.tree(Stop::EndOfFile)?;
    Ok(Parsed { main, definitions: parser.definitions.into_iter().collect() })
}

pub(super) struct Parser<'a> {
    pub lexer: Lexer<'a>,
    /// What is left of the current action, last token first.
    pub tokens: Vec<Token>,
    pub scope: Scope<'a>,
    depth: usize,
    definitions: HashMap<Str, Rc<Tree>>,
}

/// What ends a run of nodes. After `Else` the rest of its action is still to be read.
#[derive(PartialEq)]
enum Stop {
    EndOfFile,
    End,
    Else,
}

impl<'a> Parser<'a> {
    pub fn peek(&self) -> Token {
        let at = self.lexer.action;
        self.tokens.last().copied().unwrap_or(Token { kind: Kind::End, start: at, end: at, after_space: false })
    }

    pub fn next(&mut self) -> Token {
        let token = self.peek();
        self.tokens.pop();
        token
    }

    pub fn source_of(&self, token: Token) -> &'a [u8] {
        self.lexer.slice(token.start..token.end)
    }

    /// Runs one level of the parser's recursion.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.depth > limits::MAX_DEPTH {
            return Err(self.lexer.error("blocks and parentheses are nested more than 1000 deep"));
        }
        self.depth += 1;
        let result = limits::with_stack(|| parse(self));
        self.depth -= 1;
        result
    }

    fn end_of_action(&mut self) -> Parse<()> {
        let token = self.next();
        if token.kind == Kind::End { Ok(()) } else { Err(token.error("unexpected")) }
    }

    /// A file or a definition. It sees no variables from outside.
    fn tree(&mut self, stop: Stop) -> Parse<Rc<Tree>> {
        let outer = mem::replace(&mut self.scope, Scope::new());
        let body = self.nodes_until(stop, self.lexer.action)?;
        let is_blank = |node: &Node| matches!(node, Node::Text(range) if self.lexer.slice(range.clone()).chars().all(char::is_whitespace));
        let is_blank = body.iter().all(is_blank);
        Ok(Tree { body, slots: mem::replace(&mut self.scope, outer).slots, is_blank }.into())
    }

    fn nodes_until(&mut self, wanted: Stop, opened_at: usize) -> Parse<Vec<Node>> {
        let (nodes, stop) = self.nodes()?;
        self.expect(stop, wanted, opened_at).map(|()| nodes)
    }

    fn expect(&self, stop: Stop, wanted: Stop, opened_at: usize) -> Parse<()> {
        match stop {
            _ if stop == wanted => Ok(()),
            Stop::EndOfFile => {
                Err(SyntaxError { at: opened_at, ..self.lexer.error("unexpected EOF: this has no {{end}}") })
            }
            Stop::End => Err(self.lexer.error("unexpected {{end}}")),
            Stop::Else => Err(self.lexer.error("unexpected {{else}}")),
        }
    }

    fn nodes(&mut self) -> Parse<(Vec<Node>, Stop)> {
        self.nested(|parser| {
            let mut nodes = Vec::new();
            loop {
                let (text, has_action) = parser.lexer.text();
                if !text.is_empty() {
                    nodes.push(Node::Text(text));
                }
                if !has_action {
                    return Ok((nodes, Stop::EndOfFile));
                }
                if !parser.lexer.comment()?
                    && let Some(stop) = parser.action(&mut nodes)?
                {
                    return Ok((nodes, stop));
                }
            }
        })
    }

    fn action(&mut self, nodes: &mut Vec<Node>) -> Parse<Option<Stop>> {
        self.lexer.tokens(&mut self.tokens)?;
        let first = self.next();
        nodes.push(match self.source_of(first) {
            b"end" => return self.end_of_action().map(|()| Some(Stop::End)),
            b"else" => return Ok(Some(Stop::Else)),
            b"define" if self.depth == 1 => {
                let name = self.template_name()?;
                self.end_of_action()?;
                return self.define(name).map(|()| None);
            }
            keyword @ (b"if" | b"with") => self.choice(keyword)?,
            b"range" => self.range()?,
            b"template" => {
                let name = self.template_name()?;
                let data = (self.peek().kind != Kind::End).then(|| self.pipeline(Kind::End, 1)).transpose()?;
                Node::Template { at: first.start, name, data }
            }
            b"block" => {
                let (name, data) = (self.template_name()?, Some(self.pipeline(Kind::End, 1)?));
                self.define(name.clone())?;
                Node::Template { at: first.start, name, data }
            }
            b"break" | b"continue" if self.scope.loops == 0 => return Err(first.error("only {{range}} can hold")),
            b"break" => self.end_of_action().map(|()| Node::Break)?,
            b"continue" => self.end_of_action().map(|()| Node::Continue)?,
            _ => {
                self.tokens.push(first);
                Node::Action(self.pipeline(Kind::End, 1)?)
            }
        });
        Ok(None)
    }

    fn template_name(&mut self) -> Parse<Str> {
        let token = self.next();
        self.string(token).ok_or(token.error("a template's name must be in quotes, not"))
    }

    fn define(&mut self, name: Str) -> Parse<()> {
        let twice = self.lexer.error("multiple definition of this template in one file");
        let tree = self.tree(Stop::End)?;
        match self.definitions.get(&name) {
            Some(earlier) if !earlier.is_blank && !tree.is_blank => return Err(twice),
            Some(earlier) if !earlier.is_blank => {}
            _ => drop(self.definitions.insert(name, tree)),
        }
        Ok(())
    }

    fn choice(&mut self, keyword: &[u8]) -> Parse<Node> {
        let (opened_at, outer) = (self.lexer.action, self.scope.mark());
        let mut branches = Vec::new();
        let stop = loop {
            let (branch, stop) = self.branch(1)?;
            branches.push(branch);
            if stop != Stop::Else || self.source_of(self.peek()) != keyword {
                break stop;
            }
            self.next();
        };
        let otherwise = self.otherwise(stop, opened_at)?;
        self.scope.forget(outer);
        Ok(Node::Choice { branches, otherwise, sets_dot: keyword == b"with" })
    }

    fn range(&mut self) -> Parse<Node> {
        let (opened_at, outer) = (self.lexer.action, self.scope.mark());
        self.scope.loops += 1;
        let (each, stop) = self.branch(2)?;
        self.scope.loops -= 1;
        let otherwise = self.otherwise(stop, opened_at)?;
        self.scope.forget(outer);
        Ok(Node::Range { each: each.into(), otherwise })
    }

    fn branch(&mut self, max_targets: usize) -> Parse<(Branch, Stop)> {
        let pipeline = self.pipeline(Kind::End, max_targets)?;
        let before_body = self.scope.mark();
        let (body, stop) = self.nodes()?;
        self.scope.unset(before_body);
        Ok((Branch { pipeline, body }, stop))
    }

    fn otherwise(&mut self, stop: Stop, opened_at: usize) -> Parse<Vec<Node>> {
        if stop != Stop::Else {
            return self.expect(stop, Stop::End, opened_at).map(|()| Vec::new());
        }
        self.end_of_action()?;
        self.nodes_until(Stop::End, opened_at)
    }
}
