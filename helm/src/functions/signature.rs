//! How a function declares its parameters, and how Go checks arguments against them.

use std::borrow::Cow;
use std::rc::Rc;

use crate::failure::Result;
use crate::go::time::Time;
use crate::template::Machine;
use crate::value::{Indirection, IntType, Map, MapType, Record, RecordType, Str, Value};
use crate::version::Version;

/// An entry of a table: `function!("name" | "alias", |count: i64, text: &[u8]| result)`.
/// With `machine =>` before the closure, that name is the running [`Machine`].
macro_rules! function {
    ($name:literal $(| $alias:literal)*, || $body:expr) => {
        function!($name $(| $alias)*, _machine => | | $body)
    };
    ($name:literal $(| $alias:literal)*, |$($parameter:ident: $type:ty),*| $body:expr) => {
        function!($name $(| $alias)*, _machine => |$($parameter: $type),*| $body)
    };
    ($name:literal $(| $alias:literal)*, $machine:ident => |$($parameter:ident: $type:ty),*| $body:expr) => {
        $crate::functions::Function {
            name: $name,
            aliases: &[$($alias),*],
            parameters: &[$(<$type as $crate::functions::signature::Parameter>::TYPE),*],
            is_variadic: false $(|| <$type as $crate::functions::signature::Parameter>::IS_VARIADIC)*,
            body: $crate::functions::Body::Run(|$machine, mut _values| {
                $(let $parameter: $type = $crate::functions::signature::take(&mut _values)?;)*
                let result = $body;
                Ok(result.into())
            }),
        }
    };
}

pub(crate) struct Function {
    pub name: &'static str,
    /// Other names. Most of Sprig's `must` forms are here: they return an error where the plain form panics.
    pub aliases: &'static [&'static str],
    pub parameters: &'static [Type],
    /// Whether the last parameter takes any number of arguments.
    pub is_variadic: bool,
    pub body: Body,
}

pub(crate) enum Body {
    Run(fn(&mut Machine, &[Value]) -> Result<Value>),
    /// `and` and `or`, which stop evaluating at the first argument with this truth.
    StopAt(bool),
}

impl Function {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    /// The type of each of `count` arguments, after `skip` parameters that are already filled.
    pub fn parameter_types(&self, skip: usize, count: usize) -> Result<impl Iterator<Item = Type> + use<>> {
        let least = self.parameters.len().saturating_sub(skip + usize::from(self.is_variadic));
        if count < least || (count > least && !self.is_variadic) {
            let at_least = if self.is_variadic { "at least " } else { "" };
            return Err(format!("wrong number of args for {}: want {at_least}{least} got {count}", self.name).into());
        }
        let parameters = self.parameters;
        Ok(parameters.iter().skip(skip).chain(parameters.last().into_iter().cycle()).copied())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Type {
    Any,
    Bool,
    Int,
    Uint32,
    Duration,
    Float,
    Str,
    Map,
    Time,
    Version,
    Certificate,
}

impl Type {
    /// A number that is written in the call takes the parameter's type if it can. No other value is converted.
    pub fn convert_constant(self, constant: &Value) -> Value {
        let whole = match *constant {
            Value::Int(value, _) if self == Self::Float => return Value::Float(value as f64),
            Value::Int(value, _) => value,
            Value::Float(value) if value.fract() == 0.0 && value.abs() < i64::MAX as f64 => value as i64,
            _ => return constant.clone(),
        };
        match self {
            Self::Int => Value::int(whole),
            Self::Uint32 if whole >= 0 => Value::Int(whole, IntType::Uint64),
            Self::Duration => Value::Int(whole, IntType::Duration),
            _ => constant.clone(),
        }
    }

    pub fn admit(self, value: Value) -> Result<Value> {
        match (self, &value) {
            (Self::Any, Value::Absent) => Ok(Value::Nil),
            (Self::Map, Value::Absent) => Ok(Map::nil().into()),
            (Self::Map, Value::Map(map)) if map.go_type() == MapType::Values => {
                Ok(map.clone().typed(MapType::Any).into())
            }
            (Self::Any, _) | (Self::Str, Value::Str(_)) | (Self::Uint32, Value::Int(_, IntType::Uint64)) => Ok(value),
            (Self::Version, Value::Version(_, Indirection::Direct)) => Ok(value),
            _ if self.name() == value.type_name() => Ok(value),
            _ => {
                let got = if value.is_nil() { "nil" } else { value.type_name() };
                Err(format!("wrong type for value; expected {}; got {got}", self.name()).into())
            }
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Any => "interface {}",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint32 => "uint32",
            Self::Duration => "time.Duration",
            Self::Float => "float64",
            Self::Str => "string",
            Self::Map => MapType::Any.name(),
            Self::Time => "time.Time",
            Self::Version => "*semver.Version",
            Self::Certificate => RecordType::Certificate.name(),
        }
    }
}

/// A Rust type that stands for a Go parameter.
pub(super) trait Parameter<'v>: Sized {
    const TYPE: Type;
    const IS_VARIADIC: bool = false;

    fn take(values: &mut &'v [Value]) -> Option<Self>;
}

pub(super) fn take<'v, P: Parameter<'v>>(values: &mut &'v [Value]) -> Result<P> {
    P::take(values).ok_or_else(|| "an argument has the wrong type".into())
}

/// A `time.Duration`.
pub(super) struct Nanoseconds(pub i64);

macro_rules! parameters {
    ($($rust:ty: $go:ident, $pattern:pat => $result:expr;)*) => {$(
        impl<'v> Parameter<'v> for $rust {
            const TYPE: Type = Type::$go;

            #[allow(irrefutable_let_patterns)]
            fn take(values: &mut &'v [Value]) -> Option<Self> {
                if let $pattern = values.split_off_first()? { Some($result) } else { None }
            }
        }
    )*};
}

parameters! {
    &'v Value: Any, value => value;
    bool: Bool, Value::Bool(value) => *value;
    i64: Int, Value::Int(value, _) => *value;
    u32: Uint32, Value::Int(value, _) => *value as u32;
    Nanoseconds: Duration, Value::Int(value, _) => Nanoseconds(*value);
    f64: Float, Value::Float(value) => *value;
    &'v Str: Str, Value::Str(text) => text;
    &'v [u8]: Str, Value::Str(text) => text;
    Cow<'v, str>: Str, Value::Str(text) => text.lossy();
    &'v Map: Map, Value::Map(map) => map;
    &'v Time: Time, Value::Time(time) => time;
    &'v (Version, String): Version, Value::Version(version, _) => version;
    &'v Rc<Record>: Certificate, Value::Record(record) => record;
}

impl<'v> Parameter<'v> for &'v [Value] {
    const TYPE: Type = Type::Any;
    const IS_VARIADIC: bool = true;

    fn take(values: &mut &'v [Value]) -> Option<Self> {
        Some(std::mem::take(values))
    }
}

impl<'v, P: Parameter<'v>> Parameter<'v> for Vec<P> {
    const TYPE: Type = P::TYPE;
    const IS_VARIADIC: bool = true;

    fn take(values: &mut &'v [Value]) -> Option<Self> {
        (0..values.len()).map(|_| P::take(values)).collect()
    }
}
