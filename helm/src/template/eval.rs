//! Runs one template's tree, with Go's rules for nil, arguments and fields.

use super::ast::{Branch, Command, Node, Operand, Pipeline, Slot, Term};
use super::machine::{Machine, NO_VALUE, Template};
use crate::failure::Result;
use crate::functions::{self, Body, Function, Type};
use crate::go::fmt;
use crate::go::text::lossy;
use crate::limits;
use crate::value::{RecordType, Value};

/// One running template.
pub(super) struct Call<'c, 'a> {
    machine: &'c mut Machine<'a>,
    source: &'c [u8],
    variables: Vec<Value>,
    /// The byte of the source that an error is about.
    at: usize,
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

/// What a command gives to its function: the operands written, then the result of the command before.
#[derive(Default)]
struct Arguments<'t> {
    written: &'t [Operand],
    piped: Option<Value>,
}

impl Arguments<'_> {
    fn len(&self) -> usize {
        self.written.len() + usize::from(self.piped.is_some())
    }
}

impl<'c, 'a> Call<'c, 'a> {
    pub fn run(machine: &'c mut Machine<'a>, template: &'c Template, data: Value) -> Result<()> {
        let dot = unwrap_nil(data);
        let mut variables = Vec::with_capacity(template.tree.slots);
        variables.push(dot.clone());
        variables.resize(template.tree.slots, Value::Absent);
        let mut call = Call { machine, source: &template.source.text, variables, at: 0 };
        let result = limits::spend(template.tree.slots).and_then(|()| call.nodes(&template.tree.body, &dot));
        result.map(drop).map_err(|failure| failure.through(template.source.frame(call.at, true)))
    }

    fn nodes(&mut self, nodes: &[Node], dot: &Value) -> Result<Flow> {
        limits::spend(1 + nodes.len())?;
        limits::with_stack(|| {
            for node in nodes {
                let flow = self.node(node, dot)?;
                if flow != Flow::Next {
                    return Ok(flow);
                }
            }
            Ok(Flow::Next)
        })
    }

    fn node(&mut self, node: &Node, dot: &Value) -> Result<Flow> {
        match node {
            Node::Text(range) => {
                limits::text(self.machine.out.len() + range.len())?;
                limits::spend_on_bytes(range.len())?;
                self.machine.out.extend_from_slice(self.source.get(range.clone()).unwrap_or_default());
            }
            Node::Action(pipeline) => {
                let value = self.pipeline(pipeline, dot)?;
                if pipeline.targets.is_empty() {
                    self.print(&value)?;
                }
            }
            Node::Choice { branches, otherwise, sets_dot } => {
                for branch in branches {
                    let value = self.pipeline(&branch.pipeline, dot)?;
                    if value.is_true() {
                        return self.nodes(&branch.body, if *sets_dot { &value } else { dot });
                    }
                }
                if !otherwise.is_empty() {
                    return self.nodes(otherwise, dot);
                }
            }
            Node::Range { each, otherwise } => {
                // In Go a `break` in the `else` ends this range, and a `continue` there goes to the one outside.
                if !self.range(each, dot)? && self.nodes(otherwise, dot)? == Flow::Continue {
                    return Ok(Flow::Continue);
                }
            }
            Node::Template { at, name, data } => {
                let data = data.as_ref().map(|pipeline| self.pipeline(pipeline, dot)).transpose()?;
                self.at = *at;
                self.machine.call(name, data.unwrap_or_default())?;
            }
            Node::Break => return Ok(Flow::Break),
            Node::Continue => return Ok(Flow::Continue),
        }
        Ok(Flow::Next)
    }

    fn print(&mut self, value: &Value) -> Result<()> {
        let out = &mut self.machine.out;
        let start = out.len();
        match value {
            Value::Absent => out.extend(NO_VALUE),
            // Its `String` method is on the pointer, which an action reaches and `printf` does not.
            Value::Record(record) if record.go_type == RecordType::KubeVersion => {
                fmt::append(out, record.get(b"Version")?.unwrap_or(value))?;
            }
            // An action follows a pointer before it prints.
            Value::Record(_) => out.extend(fmt::to_text(value)?.iter().skip_while(|&&byte| byte == b'&')),
            _ => fmt::append(out, value)?,
        }
        limits::spend_on_bytes(out.len() - start)
    }

    /// Returns whether there was anything to range over.
    fn range(&mut self, each: &Branch, dot: &Value) -> Result<bool> {
        let subject = self.pipeline(&each.pipeline, dot)?;
        let numbered = |(index, item)| (Value::int(index), item);
        match (&subject, subject.to_list()?) {
            (_, Some(list)) => self.repeat(each, list.iter().cloned().enumerate().map(numbered)),
            (Value::Map(map), _) => {
                limits::spend(map.len())?;
                self.repeat(each, map.snapshot().into_iter().map(|(key, value)| (key.into(), value)))
            }
            (Value::Int(count, go_type), _) if each.pipeline.targets.len() < 2 => {
                self.repeat(each, (0..*count).map(|index| (Value::Nil, Value::Int(index, *go_type))))
            }
            (Value::Int(..), _) => Err("range over a number gives only one variable".into()),
            (Value::Absent, _) => Ok(false),
            _ => Err(format!("range can't iterate over a value of type {}", subject.type_name()).into()),
        }
    }

    fn repeat(&mut self, each: &Branch, items: impl Iterator<Item = (Value, Value)>) -> Result<bool> {
        let mut ran = false;
        for (key, item) in items {
            ran = true;
            for (slot, value) in each.pipeline.targets.iter().rev().zip([&item, &key]) {
                *self.variable(*slot)? = value.clone();
            }
            if self.nodes(&each.body, &item)? == Flow::Break {
                break;
            }
        }
        Ok(ran)
    }

    fn variable(&mut self, slot: Slot) -> Result<&mut Value> {
        slot.and_then(|slot| self.variables.get_mut(slot)).ok_or_else(|| "undefined variable".into())
    }

    fn pipeline(&mut self, pipeline: &Pipeline, dot: &Value) -> Result<Value> {
        let mut piped = None;
        for Command { head, arguments } in &pipeline.commands {
            piped = Some(unwrap_nil(self.evaluate(head, Arguments { written: arguments, piped }, dot)?));
        }
        let value = piped.unwrap_or_default();
        for slot in &pipeline.targets {
            *self.variable(*slot)? = value.clone();
        }
        Ok(value)
    }

    /// The arguments go to the operand's last field, or else to its function.
    fn evaluate(&mut self, operand: &Operand, arguments: Arguments, dot: &Value) -> Result<Value> {
        self.at = operand.at;
        let mut value = match &operand.term {
            Term::Function(function) if operand.fields.is_empty() => return self.call(function, None, arguments, dot),
            _ if operand.fields.is_empty() && arguments.len() > 0 => {
                return Err("can't give argument to non-function".into());
            }
            Term::Function(function) => self.call(function, None, Arguments::default(), dot)?,
            Term::Dot => dot.clone(),
            Term::Nil => return Err("nil is not a command".into()),
            Term::Constant(value) => value.clone(),
            Term::Variable(slot) => self.variable(*slot)?.clone(),
            Term::Group(pipeline) => limits::with_stack(|| self.pipeline(pipeline, dot))?,
        };
        if operand.fields.is_empty() {
            return Ok(value);
        }
        self.at = operand.at;
        let mut names = self.source.get(operand.fields.clone()).unwrap_or_default().split(|&byte| byte == b'.');
        let last = names.next_back().unwrap_or_default();
        for name in names {
            value = self.field(value, name, Arguments::default(), dot)?;
        }
        self.field(value, last, arguments, dot)
    }

    fn field(&mut self, owner: Value, name: &[u8], arguments: Arguments, dot: &Value) -> Result<Value> {
        if let Some(method) = functions::find_method(&owner, name) {
            return self.call(method, Some(owner), arguments, dot);
        }
        let found = match &owner {
            Value::Absent => return Ok(owner),
            Value::Nil => return Err(format!("nil pointer evaluating interface {{}}.{}", lossy(name)).into()),
            Value::Map(map) => Some(map.get_or_zero(name)),
            Value::Record(record) => record.get(name)?.cloned(),
            _ => None,
        };
        match found {
            Some(value) if arguments.len() == 0 => Ok(value),
            Some(_) => Err(format!("{} is not a method but has arguments", lossy(name)).into()),
            None => Err(format!("can't evaluate field {} in type {}", lossy(name), owner.type_name()).into()),
        }
    }

    /// A method's first parameter is its `receiver`.
    fn call(
        &mut self,
        function: &Function,
        receiver: Option<Value>,
        arguments: Arguments,
        dot: &Value,
    ) -> Result<Value> {
        let at = self.at;
        let mut types = function.parameter_types(usize::from(receiver.is_some()), arguments.len())?;
        let run = match function.body {
            Body::Run(run) => run,
            Body::StopAt(truth) => return self.short_circuit(truth, arguments, dot),
        };
        let mut values = Vec::with_capacity(arguments.len() + 1);
        values.extend(receiver);
        for (operand, wanted) in arguments.written.iter().zip(&mut types) {
            values.push(self.argument(operand, wanted, dot)?);
        }
        self.at = at;
        if let Some((value, wanted)) = arguments.piped.zip(types.next()) {
            values.push(wanted.admit(value)?);
        }
        limits::spend_on_bytes(values.iter().map(|value| 32 + value.as_bytes().map_or(0, <[u8]>::len)).sum())?;
        let result = run(self.machine, &values).map_err(|failure| failure.in_function(function.name))?;
        limits::text(result.as_bytes().map_or(0, <[u8]>::len)).map(|()| result)
    }

    /// `and` and `or`: the first argument whose truth is `stop_at`, or else the last.
    fn short_circuit(&mut self, stop_at: bool, arguments: Arguments, dot: &Value) -> Result<Value> {
        let mut value = Value::Nil;
        for operand in arguments.written {
            value = self.argument(operand, Type::Any, dot)?;
            if value.is_true() == stop_at {
                return Ok(value);
            }
        }
        Ok(arguments.piped.unwrap_or(value))
    }

    fn argument(&mut self, operand: &Operand, wanted: Type, dot: &Value) -> Result<Value> {
        self.at = operand.at;
        let value = match &operand.term {
            Term::Nil => Value::Absent,
            Term::Constant(constant) => wanted.convert_constant(constant),
            _ => self.evaluate(operand, Arguments::default(), dot)?,
        };
        self.at = operand.at;
        wanted.admit(value)
    }
}

fn unwrap_nil(value: Value) -> Value {
    if let Value::Nil = value { Value::Absent } else { value }
}
