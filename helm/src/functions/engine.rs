//! Functions that steer a render: calls into templates and the cluster, defaults, types and failure.

use std::borrow::Cow;

use super::Function;
use crate::failure::{Cause, Failure, Result};
use crate::template::Machine;
use crate::value::{Map, Str, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    function!("include", machine => |name: &[u8], data: &Value| machine.include(name, data)?),
    function!("tpl", machine => |text: &Str, data: &Value| machine.tpl(text, data)?),
    function!("lookup", machine => |api_version: Cow<str>, kind: Cow<str>, namespace: Cow<str>, name: Cow<str>| {
        lookup(machine, [&api_version, &kind, &namespace, &name])?
    }),
    function!("fail", |message: Cow<str>| refuse(&message)?),
    function!("required", |message: Cow<str>, value: &Value| {
        if value.is_nil() || value.as_bytes() == Some(b"") { refuse(&message)? } else { value.clone() }
    }),
    // Helm's answer unless it is run with `--enable-dns`.
    function!("getHostByName", |_name: &[u8]| ""),
    function!("default", |default: &Value, given: &[Value]| given.first().filter(|it| it.is_true()).unwrap_or(default)),
    function!("empty", |value: &Value| !value.is_true()),
    function!("coalesce", |values: &[Value]| values.iter().find(|value| value.is_true()).unwrap_or(&Value::Nil)),
    function!("all", |values: &[Value]| values.iter().all(Value::is_true)),
    function!("any", |values: &[Value]| values.iter().any(Value::is_true)),
    function!("ternary", |yes: &Value, no: &Value, test: bool| if test { yes } else { no }),
    function!("typeOf", |value: &Value| value.type_name()),
    function!("typeIs", |name: Cow<str>, value: &Value| name == value.type_name()),
    function!("typeIsLike", |name: Cow<str>, value: &Value| {
        name == value.type_name() || Some(name.as_ref()) == value.type_name().strip_prefix('*')
    }),
    function!("kindOf", |value: &Value| value.kind()),
    function!("kindIs", |name: Cow<str>, value: &Value| name == value.kind()),
    function!("deepEqual", |a: &Value, b: &Value| a.deep_equals(b, 0)?),
    function!("deepCopy" | "mustDeepCopy", |value: &Value| {
        if value.is_nil() { Err("nil cannot be copied")? } else { value.deep_copy(0)? }
    }),
];

fn refuse(message: &str) -> Result<Value> {
    Err(Failure::new(Cause::Chart, message))
}

fn lookup(machine: &Machine, [api_version, kind, namespace, name]: [&str; 4]) -> Result<Map> {
    let Some(cluster) = machine.resources.lookup else { return Ok(Map::new()) };
    let found =
        cluster.lookup(api_version, kind, namespace, name).map_err(|message| Failure::new(Cause::Lookup, message))?;
    Ok(found.as_object().map_or_else(Map::new, Map::from_json))
}
