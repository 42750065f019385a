//! Sprig's dictionary functions. `set`, `unset` and the merges change their first map, for all who hold it.

use super::{Function, Resources};
use crate::failure::Result;
use crate::go::fmt;
use crate::limits;
use crate::value::{List, ListType, Map, MapType, Str, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    function!("dict", |items: &[Value]| items.chunks(2).filter_map(entry).collect::<Result<Map>>()?),
    function!("get", |map: &Map, key: &[u8]| map.get(key).unwrap_or_else(|| "".into())),
    function!("set", machine => |map: &Map, key: &Str, value: &Value| {
        set(&mut machine.resources, map, key.clone(), value.clone()).map(|()| map.clone())?
    }),
    function!("unset", |map: &Map, key: &[u8]| {
        map.remove(key);
        map.clone()
    }),
    function!("hasKey", |map: &Map, key: &[u8]| map.get(key).is_some()),
    function!("pluck", |key: &[u8], maps: Vec<&Map>| maps.iter().filter_map(|map| map.get(key)).collect::<Vec<_>>()),
    function!("keys", |maps: Vec<&Map>| {
        List::collect(ListType::Strings, maps.iter().flat_map(|map| map.snapshot()).map(|(key, _)| key))?
    }),
    function!("values", |map: &Map| map.entries().values().cloned().collect::<Vec<_>>()),
    function!("pick", |map: &Map, keys: Vec<&Str>| {
        keys.into_iter().filter_map(|key| Some((key.clone(), map.get(key)?))).collect::<Map>()
    }),
    function!("omit", |map: &Map, keys: Vec<&Str>| {
        map.snapshot().into_iter().filter(|(key, _)| !keys.contains(&key)).collect::<Map>()
    }),
    function!("merge" | "mustMerge", machine => |target: &Map, sources: Vec<&Map>| {
        Merge { resources: &mut machine.resources, overwrite: false }.all(target, &sources)?
    }),
    function!("mergeOverwrite" | "mustMergeOverwrite", machine => |target: &Map, sources: Vec<&Map>| {
        Merge { resources: &mut machine.resources, overwrite: true }.all(target, &sources)?
    }),
    function!("dig", |arguments: &[Value]| dig(arguments)?),
];

fn entry(pair: &[Value]) -> Option<Result<(Str, Value)>> {
    let key = match pair.first()? {
        Value::Str(key) => Ok(key.clone()),
        key => fmt::to_text(key).map(Str::new),
    };
    Some(key.map(|key| (key, pair.get(1).cloned().unwrap_or_else(|| "".into()))))
}

fn set(resources: &mut Resources, map: &Map, key: Str, value: Value) -> Result<()> {
    if map.is_nil() {
        return Err("assignment to entry in nil map".into());
    }
    if matches!(value, Value::Map(_) | Value::List(_)) {
        resources.note_linked(map);
    }
    map.insert(key, value);
    Ok(())
}

/// The rules of the mergo library. Without `overwrite`, an empty value such as `false` or `0` is still replaced.
struct Merge<'r, 'a> {
    resources: &'r mut Resources<'a>,
    overwrite: bool,
}

impl Merge<'_, '_> {
    fn all(&mut self, target: &Map, sources: &[&Map]) -> Result<Map> {
        let is_needed = target.is_nil() && sources.iter().any(|source| !source.is_nil());
        let target = if is_needed { Map::new() } else { target.clone() };
        sources.iter().try_for_each(|source| self.one(&target, source, 0))?;
        Ok(target)
    }

    fn one(&mut self, target: &Map, source: &Map, depth: usize) -> Result<()> {
        limits::descend(depth, source.len(), |depth| {
            for (key, value) in source.snapshot() {
                let present = target.get(&key).unwrap_or_default();
                let replaces = match (&present, &value) {
                    (_, Value::Nil) => self.overwrite,
                    (Value::Map(inner), Value::Map(from)) if !inner.is_nil() => {
                        self.one(inner, from, depth)?;
                        inner.len() == 0
                    }
                    _ => self.overwrite || !present.is_true(),
                };
                if replaces {
                    set(self.resources, target, key, value)?;
                }
            }
            Ok(())
        })
    }
}

fn dig(arguments: &[Value]) -> Result<Value> {
    let [keys @ .., _, default, root] = arguments else { return Err("dig needs at least three arguments".into()) };
    let keys = arguments.iter().take(keys.len() + 1).map(Value::as_bytes).collect::<Option<Vec<_>>>();
    let mut value = root.clone();
    for key in keys.ok_or("each key must be a string")? {
        // Sprig asserts the exact type, which `.Values` itself does not have; `.Values.AsMap` does.
        let map = value.as_map().filter(|map| map.go_type() == MapType::Any);
        match map.ok_or_else(|| format!("{} is not {}", value.type_name(), MapType::Any.name()))?.get(key) {
            Some(inner) => value = inner,
            None => return Ok(default.clone()),
        }
    }
    Ok(value)
}
