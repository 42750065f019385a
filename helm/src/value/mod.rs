//! The values that templates work on. They keep their Go types, since templates can see those.

mod convert;
mod map;
mod record;
mod sequences;

use std::rc::Rc;

use crate::failure::Result;
use crate::go::time::Time;
use crate::limits;
use crate::version::Version;

pub(crate) use map::{Map, MapType, WeakMap};
pub(crate) use record::{Fields, Record, RecordType};
pub(crate) use sequences::{List, ListType, Str};

/// Cloning is cheap, and a cloned map is the same map.
#[derive(Clone, Default)]
pub(crate) enum Value {
    /// A nil that a map or list holds, or a missing key. Taking a field of it is an error.
    #[default]
    Nil,
    /// What a pipeline makes of nil. Taking a field of it gives the same again, hence `(.a).b`. It is never stored.
    Absent,
    Bool(bool),
    Int(i64, IntType),
    Float(f64),
    /// Bytes, as in Go: `b64dec` and `trunc` need not give UTF-8.
    Str(Str),
    /// `[]byte`
    Bytes(Str),
    List(List),
    Map(Map),
    Record(Rc<Record>),
    Time(Rc<Time>),
    /// A version and the text that it was read from.
    Version(Rc<(Version, String)>, Indirection),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IntType {
    Int,
    Int64,
    Uint8,
    /// Held in the same 64 bits.
    Uint64,
    Duration,
    Month,
    Weekday,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Indirection {
    Direct,
    Pointer,
}

impl IntType {
    pub fn widen(self, bits: i64) -> i128 {
        if self == Self::Uint64 { bits.cast_unsigned().into() } else { bits.into() }
    }
}

impl Value {
    /// A Go `int`. Plain `i64` converts to `int64`.
    pub fn int(value: impl TryInto<i64>) -> Self {
        Self::Int(value.try_into().unwrap_or(i64::MAX), IntType::Int)
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Nil | Self::Absent)
    }

    /// What `if` tests. Sprig's `empty` is the opposite.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Nil | Self::Absent => false,
            Self::Bool(value) => *value,
            Self::Int(value, _) => *value != 0,
            Self::Float(value) => *value != 0.0,
            Self::Str(text) | Self::Bytes(text) => !text.is_empty(),
            Self::List(list) => !list.is_empty(),
            Self::Map(map) => map.len() > 0,
            Self::Record(_) | Self::Time(_) | Self::Version(..) => true,
        }
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(map) = self { Some(map) } else { None }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Self::Str(text) = self { Some(text) } else { None }
    }

    /// The items of any kind of slice.
    pub fn to_list(&self) -> Result<Option<List>> {
        Ok(match self {
            Self::List(list) => Some(list.clone()),
            Self::Bytes(bytes) => {
                Some(List::collect(ListType::Any, bytes.iter().map(|&byte| Self::Int(byte.into(), IntType::Uint8)))?)
            }
            _ => None,
        })
    }

    /// What `%T` prints.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Int(_, IntType::Duration) => "time.Duration",
            Self::Int(_, IntType::Month) => "time.Month",
            Self::Int(_, IntType::Weekday) => "time.Weekday",
            Self::Nil | Self::Absent => "<nil>",
            Self::Bytes(_) => "[]uint8",
            Self::List(list) => list.go_type().name(),
            Self::Map(map) => map.go_type().name(),
            Self::Record(record) => record.go_type.name(),
            Self::Time(_) => "time.Time",
            Self::Version(_, Indirection::Pointer) => "*semver.Version",
            Self::Version(_, Indirection::Direct) => "semver.Version",
            _ => self.kind(),
        }
    }

    /// What `kindOf` prints.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Nil | Self::Absent => "invalid",
            Self::Bool(_) => "bool",
            Self::Int(_, IntType::Int | IntType::Month | IntType::Weekday) => "int",
            Self::Int(_, IntType::Int64 | IntType::Duration) => "int64",
            Self::Int(_, IntType::Uint8) => "uint8",
            Self::Int(_, IntType::Uint64) => "uint64",
            Self::Float(_) => "float64",
            Self::Str(_) => "string",
            Self::Bytes(_) | Self::List(_) => "slice",
            Self::Map(_) => "map",
            Self::Record(_) | Self::Time(_) | Self::Version(..) if self.type_name().starts_with('*') => "ptr",
            Self::Record(_) | Self::Time(_) | Self::Version(..) => "struct",
        }
    }

    /// Go's `reflect.DeepEqual`: the types must be the same too, so `1` is not `1.0`.
    pub fn deep_equals(&self, other: &Self, depth: usize) -> Result<bool> {
        fn all_equal<'a>(pairs: impl ExactSizeIterator<Item = (&'a Value, &'a Value)>, depth: usize) -> Result<bool> {
            limits::descend(depth, pairs.len(), |depth| {
                pairs.map(|(a, b)| a.deep_equals(b, depth)).find(|equal| !matches!(equal, Ok(true))).unwrap_or(Ok(true))
            })
        }
        Ok(match (self, other) {
            (Self::Str(a), Self::Str(b)) | (Self::Bytes(a), Self::Bytes(b)) => {
                limits::spend_on_bytes(a.len().min(b.len()))?;
                a == b
            }
            _ if self.type_name() != other.type_name() => false,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a, _), Self::Int(b, _)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::List(a), Self::List(b)) => {
                (a.len(), a.is_nil()) == (b.len(), b.is_nil()) && all_equal(a.iter().zip(b.iter()), depth)?
            }
            (Self::Map(a), Self::Map(b)) if a.is_same(b) => true,
            (Self::Map(a), Self::Map(b)) if (a.len(), a.is_nil()) == (b.len(), b.is_nil()) => {
                let (a, b) = (a.entries(), b.entries());
                all_equal(a.values().zip(b.values()), depth)? && a.keys().eq(b.keys())
            }
            (Self::Record(a), Self::Record(b)) => {
                all_equal(a.fields()?.iter().zip(b.fields()?).map(|(a, b)| (&a.value, &b.value)), depth)?
            }
            (Self::Time(a), Self::Time(b)) => a == b,
            (Self::Version(a, _), Self::Version(b, _)) => a == b,
            _ => self.is_nil(),
        })
    }

    /// A copy that shares no map with this value.
    pub fn deep_copy(&self, depth: usize) -> Result<Self> {
        Ok(match self {
            Self::List(list) if !list.is_empty() => limits::descend(depth, list.len(), |depth| {
                let items = list.iter().map(|item| item.deep_copy(depth)).collect::<Result<_>>()?;
                Ok(List::new(list.go_type(), items).into())
            })?,
            Self::Map(map) if !map.is_nil() => map.deep_copy(depth)?.into(),
            _ => self.clone(),
        })
    }
}
