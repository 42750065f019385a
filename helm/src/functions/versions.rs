//! `semver`, `semverCompare`, and the methods of a version.

use std::borrow::Cow;

use super::Function;
use crate::failure::Result;
use crate::value::{Indirection, IntType, Value};
use crate::version::{self, Constraint, Version};

/// A version and the text that it was read from.
type Parsed = (Version, String);

pub(super) const FUNCTIONS: &[Function] = &[
    function!("semver", |text: Cow<str>| Value::Version((parse(&text)?, text.into()).into(), Indirection::Pointer)),
    function!("semverCompare", |constraint: Cow<str>, text: Cow<str>| parse::<Constraint>(&constraint)?
        .matches(&parse(&text)?)),
];

pub(super) const METHODS: &[Function] = &[
    function!("Major", |it: &Parsed| unsigned(it.0.major)),
    function!("Minor", |it: &Parsed| unsigned(it.0.minor)),
    function!("Patch", |it: &Parsed| unsigned(it.0.patch)),
    function!("Prerelease", |it: &Parsed| &it.0.pre),
    function!("Metadata", |it: &Parsed| &it.0.build),
    function!("Original", |it: &Parsed| &it.1),
    function!("String", |it: &Parsed| it.0.to_string()),
    function!("Compare", |it: &Parsed, other: &Parsed| Value::int(it.0.precedence(&other.0) as i8)),
    function!("Equal", |it: &Parsed, other: &Parsed| it.0.precedence(&other.0).is_eq()),
    function!("LessThan", |it: &Parsed, other: &Parsed| it.0.precedence(&other.0).is_lt()),
    function!("LessThanEqual", |it: &Parsed, other: &Parsed| it.0.precedence(&other.0).is_le()),
    function!("GreaterThan", |it: &Parsed, other: &Parsed| it.0.precedence(&other.0).is_gt()),
    function!("GreaterThanEqual", |it: &Parsed, other: &Parsed| it.0.precedence(&other.0).is_ge()),
    function!("IncMajor", |it: &Parsed| derived(it, Version::new(it.0.major.wrapping_add(1), 0, 0))),
    function!("IncMinor", |it: &Parsed| derived(it, Version::new(it.0.major, it.0.minor.wrapping_add(1), 0))),
    function!("IncPatch", |it: &Parsed| {
        derived(it, Version::new(it.0.major, it.0.minor, it.0.patch.wrapping_add(it.0.pre.is_empty().into())))
    }),
    function!("SetPrerelease", |it: &Parsed, pre: Cow<str>| {
        derived(it, parse(&Version { pre: pre.into(), ..it.0.clone() }.to_string())?)
    }),
    function!("SetMetadata", |it: &Parsed, build: Cow<str>| {
        derived(it, parse(&Version { build: build.into(), ..it.0.clone() }.to_string())?)
    }),
];

fn parse<T: std::str::FromStr<Err = version::Error>>(text: &str) -> Result<T> {
    text.parse().map_err(|error: version::Error| error.to_string().into())
}

fn unsigned(number: u64) -> Value {
    Value::Int(number.cast_signed(), IntType::Uint64)
}

fn derived(from: &Parsed, version: Version) -> Value {
    let text = format!("{}{version}", if from.1.starts_with('v') { "v" } else { "" });
    Value::Version((version, text).into(), Indirection::Direct)
}
