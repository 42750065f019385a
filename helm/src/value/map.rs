//! Shared, mutable maps. Each counts its memory against the render's limit while it lives.

use std::cell::{Ref, RefCell};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use super::{Str, Value};
use crate::failure::Result;
use crate::limits;

/// Roughly what the allocator takes for a map, and for each entry.
const MAP_BYTES: usize = 512;
const ENTRY_BYTES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum MapType {
    Any,
    /// `.Values` itself, which has methods.
    Values,
    Strings,
    Files,
}

impl MapType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Any => "map[string]interface {}",
            Self::Values => "chartutil.Values",
            Self::Strings => "map[string]string",
            Self::Files => "engine.files",
        }
    }
}

/// A reference to a map. Two references to one map may differ in type, as after a conversion in Go.
#[derive(Clone)]
pub(crate) struct Map {
    data: Rc<MapData>,
    go_type: MapType,
    /// A nil map is empty, cannot be written, and is `null` in JSON and YAML.
    is_nil: bool,
}

struct MapData(RefCell<BTreeMap<Str, Value>>);

/// A map that can still be emptied if a cycle keeps it alive.
pub(crate) struct WeakMap(Weak<MapData>);

impl Map {
    pub fn new() -> Self {
        Self::from_iter([])
    }

    pub fn nil() -> Self {
        Self { is_nil: true, ..Self::new() }
    }

    pub fn of<const N: usize>(entries: [(&str, Value); N]) -> Self {
        entries.into_iter().map(|(key, value)| (Str::new(key), value)).collect()
    }

    pub fn typed(self, go_type: MapType) -> Self {
        Self { go_type, ..self }
    }

    pub fn go_type(&self) -> MapType {
        self.go_type
    }

    pub fn is_nil(&self) -> bool {
        self.is_nil
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.data, &other.data)
    }

    pub fn len(&self) -> usize {
        self.entries().len()
    }

    /// The entries in key order. No map may be written while this is held: use [`snapshot`](Self::snapshot) for that.
    pub fn entries(&self) -> Ref<'_, BTreeMap<Str, Value>> {
        self.data.0.borrow()
    }

    pub fn snapshot(&self) -> Vec<(Str, Value)> {
        self.entries().iter().map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<Value> {
        self.entries().get(key.as_ref()).cloned()
    }

    /// What indexing gives: for a missing key, the zero of the map's element type.
    pub fn get_or_zero(&self, key: &[u8]) -> Value {
        self.get(key).unwrap_or_else(|| match self.go_type {
            MapType::Any | MapType::Values => Value::Nil,
            MapType::Strings => "".into(),
            MapType::Files => Value::Bytes(Str::new("")),
        })
    }

    pub fn get_map(&self, key: impl AsRef<[u8]>) -> Option<Self> {
        self.get(key)?.as_map().cloned()
    }

    /// The value at a dotted path.
    pub fn at_path(&self, path: &str) -> Option<Value> {
        path.split('.').try_fold(Value::Map(self.clone()), |value, key| value.as_map()?.get(key))
    }

    pub fn insert(&self, key: Str, value: Value) {
        let replaced = self.data.0.borrow_mut().insert(key, value);
        if replaced.is_none() {
            limits::hold(ENTRY_BYTES);
        }
    }

    pub fn remove(&self, key: &[u8]) {
        let removed = self.data.0.borrow_mut().remove(key);
        if removed.is_some() {
            limits::release(ENTRY_BYTES);
        }
    }

    pub fn deep_copy(&self, depth: usize) -> Result<Self> {
        limits::descend(depth, self.len(), |depth| {
            let mut entries = self.entries().clone();
            for value in entries.values_mut().filter(|value| matches!(value, Value::Map(_) | Value::List(_))) {
                *value = value.deep_copy(depth)?;
            }
            Ok(Self::holding(entries).typed(self.go_type))
        })
    }

    pub fn downgrade(&self) -> WeakMap {
        WeakMap(Rc::downgrade(&self.data))
    }

    fn holding(entries: BTreeMap<Str, Value>) -> Self {
        limits::hold(MAP_BYTES + entries.len() * ENTRY_BYTES);
        Self { data: Rc::new(MapData(entries.into())), go_type: MapType::Any, is_nil: false }
    }
}

impl FromIterator<(Str, Value)> for Map {
    fn from_iter<I: IntoIterator<Item = (Str, Value)>>(entries: I) -> Self {
        let mut map = BTreeMap::new();
        map.extend(entries);
        Self::holding(map)
    }
}

impl Drop for MapData {
    fn drop(&mut self) {
        let entries = self.0.get_mut();
        limits::release(MAP_BYTES + entries.len() * ENTRY_BYTES);
        limits::with_stack(|| entries.clear());
    }
}

impl WeakMap {
    pub fn address(&self) -> usize {
        self.0.as_ptr().addr()
    }

    pub fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }

    pub fn clear(&self) {
        drop(self.0.upgrade().map(|data| data.0.take()));
    }
}
