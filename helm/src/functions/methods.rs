//! The methods of Helm's own objects: `.Files`, `.Values` and `.Capabilities`.

use std::borrow::Cow;
use std::rc::Rc;

use bstr::ByteSlice;
use data_encoding::BASE64;

use super::{Function, dates, paths, versions};
use crate::failure::Result;
use crate::formats;
use crate::go::fmt;
use crate::go::glob::Glob;
use crate::limits;
use crate::value::{IntType, List, ListType, Map, MapType, Record, RecordType, Str, Value};

/// A method hides a map's key of the same name.
#[inline]
pub(crate) fn find_method(owner: &Value, name: &[u8]) -> Option<&'static Function> {
    let methods = match owner {
        Value::Map(map) if map.go_type() == MapType::Values => VALUES,
        Value::Map(map) if map.go_type() == MapType::Files => FILES,
        Value::List(list) if list.go_type() == ListType::ApiVersions => API_VERSIONS,
        Value::Record(record) if record.go_type == RecordType::KubeVersion => KUBE_VERSION,
        Value::Record(record) if record.go_type == RecordType::Capabilities => CAPABILITIES,
        Value::Time(_) => dates::TIME_METHODS,
        Value::Int(_, IntType::Duration) => dates::DURATION_METHODS,
        Value::Int(_, IntType::Month | IntType::Weekday) => NAMED_NUMBER,
        Value::Version(..) => versions::METHODS,
        _ => return None,
    };
    methods.iter().find(|method| method.name.as_bytes() == name)
}

const FILES: &[Function] = &[
    function!("Get", |files: &Map, path: &[u8]| content(&files.get_or_zero(path))),
    function!("GetBytes", |files: &Map, path: &[u8]| files.get_or_zero(path)),
    function!("Lines", |files: &Map, path: &[u8]| {
        let text = content(&files.get_or_zero(path));
        let lines = text.strip_suffix(b"\n").unwrap_or(&text).split_str("\n").filter(|_| !text.is_empty());
        List::collect(ListType::Strings, lines)?
    }),
    function!("Glob", |files: &Map, pattern: Cow<str>| {
        limits::spend(5_000 + 10 * files.len())?;
        // In Helm a pattern that is not valid matches every file.
        let glob = Glob::extended(&pattern);
        let matching =
            files.snapshot().into_iter().filter(|(path, _)| glob.as_ref().is_none_or(|glob| glob.matches(path)));
        matching.collect::<Map>().typed(MapType::Files)
    }),
    function!("AsConfig", |files: &Map| by_base_name(files, Value::Str)?),
    function!("AsSecrets", |files: &Map| by_base_name(files, |content| BASE64.encode(&content).into())?),
];

const VALUES: &[Function] = &[
    function!("AsMap", |values: &Map| if values.len() == 0 { Map::new() } else { values.clone().typed(MapType::Any) }),
    function!("YAML", |values: &Value| formats::yaml::write(values)?),
    function!("Table", |values: &Map, path: Cow<str>| {
        let table = values.at_path(&path).and_then(|value| value.as_map().cloned());
        table.ok_or_else(|| format!("{path:?} is not a table"))?.typed(MapType::Values)
    }),
    function!("PathValue", |values: &Map, path: Cow<str>| {
        values
            .at_path(&path)
            .filter(|value| value.as_map().is_none())
            .ok_or_else(|| format!("{path:?} is not a value"))?
    }),
];

const API_VERSIONS: &[Function] = &[function!("Has", |versions: &Value, wanted: &[u8]| {
    versions.to_list()?.is_some_and(|list| list.iter().any(|version| version.as_bytes() == Some(wanted)))
})];

const KUBE_VERSION: &[Function] = &[
    function!("String", |it: &Rc<Record>| it.get(b"Version")?.unwrap_or(&Value::Nil)),
    function!("GitVersion", |it: &Rc<Record>| it.get(b"Version")?.unwrap_or(&Value::Nil)),
];

const CAPABILITIES: &[Function] = &[function!("Copy", |it: &Value| it)];

const NAMED_NUMBER: &[Function] = &[function!("String", |it: &Value| fmt::stringer(it).unwrap_or_default())];

fn content(file: &Value) -> Str {
    if let Value::Bytes(content) = file { content.clone() } else { Str::new("") }
}

/// The `data` of a ConfigMap or Secret.
fn by_base_name(files: &Map, encode: fn(Str) -> Value) -> Result<String> {
    let data: Map =
        files.entries().iter().map(|(path, file)| (Str::new(paths::base(path)), encode(content(file)))).collect();
    formats::yaml::to_yaml(&data.into())
}
