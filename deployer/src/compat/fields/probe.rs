//! Learns the shape of a `k8s-openapi` type from the questions that it asks a deserializer.
//!
//! The probe never produces a value. It leads the type down a path of field names and answers with an "error" that
//! says what was asked for there, so the code that builds the types is not linked in.

use std::fmt;

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Visitor};

/// What a field holds.
#[derive(Clone, Debug, Eq, PartialEq)]
pub(super) enum Shape {
    Any,
    Text,
    Integer,
    Boolean,
    Number,
    /// A quantity, or a port or count that may also be a name or a percentage.
    NumberOrText,
    List(Box<Shape>),
    Map(Box<Shape>),
    Record(Record),
}

/// A type with named fields. Its name alone is not unique across API groups.
#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(super) struct Record {
    pub name: &'static str,
    pub fields: &'static [&'static str],
}

/// The shape at a path of field names within `T`. Lists and maps on the way are passed through.
pub(super) fn shape_at<T: DeserializeOwned>(path: &[&'static str]) -> Shape {
    T::deserialize(Probe(path)).err().unwrap_or(Shape::Any)
}

#[derive(Clone, Copy)]
struct Probe<'a>(&'a [&'static str]);

impl Probe<'_> {
    /// What is found within a list or a map is wrapped only if the container is what was asked about.
    fn wrap(self, container: fn(Box<Shape>) -> Shape, inner: Shape) -> Shape {
        if self.0.is_empty() { container(Box::new(inner)) } else { inner }
    }
}

macro_rules! answer {
    ($shape:expr => $($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Shape> {
            Err($shape)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Probe<'_> {
    type Error = Shape;

    answer!(Shape::Text => deserialize_str deserialize_string);
    answer!(Shape::Integer => deserialize_i32 deserialize_i64);
    answer!(Shape::Number => deserialize_f64);
    answer!(Shape::Boolean => deserialize_bool);

    serde::forward_to_deserialize_any! {
        i8 i16 u8 u16 u32 u64 f32 char bytes byte_buf unit unit_struct tuple tuple_struct enum identifier ignored_any
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Shape> {
        let expected: &dyn de::Expected = &visitor;
        Err(if expected.to_string() == "IntOrString" { Shape::NumberOrText } else { Shape::Any })
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, _: V) -> Result<V::Value, Shape> {
        Err(match name {
            "Quantity" => Shape::NumberOrText,
            "Time" | "MicroTime" => Shape::Text,
            _ => Shape::Any,
        })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Shape> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Shape> {
        visitor.visit_seq(self).map_err(|item| self.wrap(Shape::List, item))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Shape> {
        visitor.visit_map(Entry("", self)).map_err(|value| self.wrap(Shape::Map, value))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Shape> {
        match self.0.split_first() {
            Some((field, rest)) => visitor.visit_map(Entry(field, Probe(rest))),
            None => Err(Shape::Record(Record { name, fields })),
        }
    }
}

impl<'de> de::SeqAccess<'de> for Probe<'_> {
    type Error = Shape;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Shape> {
        Err(seed.deserialize(*self).err().unwrap_or(Shape::Any))
    }
}

/// A key, and the probe for its value.
struct Entry<'a>(&'static str, Probe<'a>);

impl<'de> de::MapAccess<'de> for Entry<'_> {
    type Error = Shape;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Shape> {
        seed.deserialize(StrDeserializer::new(self.0)).map(Some)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Shape> {
        Err(seed.deserialize(self.1).err().unwrap_or(Shape::Any))
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Any => "any value",
            Self::Text => "text",
            Self::Integer => "a whole number",
            Self::Boolean => "true or false",
            Self::Number => "a number",
            Self::NumberOrText => "a number or text",
            Self::List(_) => "a list",
            Self::Map(_) | Self::Record(_) => "a map",
        })
    }
}

impl std::error::Error for Shape {}

impl de::Error for Shape {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::Any
    }
}
