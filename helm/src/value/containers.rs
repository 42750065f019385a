//! Shared strings, lists and maps. Each counts its memory against the render's limit while it lives.

use std::borrow::{Borrow, Cow};
use std::cell::{Ref, RefCell};
use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::{Rc, Weak};

use super::Value;
use crate::failure::Result;
use crate::limits;

/// Roughly what the allocator takes for a string or list, a map, and a map's entry.
const HEADER_BYTES: usize = 48;
const MAP_BYTES: usize = 512;
const ENTRY_BYTES: usize = 64;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Str(Rc<[u8]>);

impl Str {
    pub fn new(bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        limits::hold(HEADER_BYTES + bytes.len());
        Self(bytes.into())
    }

    pub fn lossy(&self) -> Cow<'_, str> {
        crate::go::text::lossy(self)
    }
}

impl Drop for Str {
    #[inline]
    fn drop(&mut self) {
        if Rc::strong_count(&self.0) == 1 {
            limits::release(HEADER_BYTES + self.0.len());
        }
    }
}

impl Deref for Str {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Borrow<[u8]> for Str {
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl AsRef<[u8]> for Str {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ListType {
    Any,
    Strings,
    Ints,
    Lists,
    Maps,
    ApiVersions,
    Maintainers,
    Dependencies,
}

impl ListType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Any => "[]interface {}",
            Self::Strings => "[]string",
            Self::Ints => "[]int",
            Self::Lists => "[][]interface {}",
            Self::Maps => "[]map[string]interface {}",
            Self::ApiVersions => "chartutil.VersionSet",
            Self::Maintainers => "[]*chart.Maintainer",
            Self::Dependencies => "[]*chart.Dependency",
        }
    }
}

#[derive(Clone)]
pub(crate) struct List(Rc<ListData>);

struct ListData {
    go_type: ListType,
    /// A nil slice is empty, but is `null` in JSON and YAML.
    is_nil: bool,
    items: Vec<Value>,
}

impl List {
    pub fn new(go_type: ListType, items: Vec<Value>) -> Self {
        Self::build(ListData { go_type, is_nil: false, items })
    }

    pub fn nil(go_type: ListType) -> Self {
        Self::build(ListData { go_type, is_nil: true, items: Vec::new() })
    }

    fn build(data: ListData) -> Self {
        limits::hold(HEADER_BYTES + size_of_val(data.items.as_slice()));
        Self(Rc::new(data))
    }

    /// Collects a list whose length the chart chooses.
    pub fn collect(go_type: ListType, items: impl Iterator<Item: Into<Value>>) -> Result<Self> {
        limits::room_for(items.size_hint().0.saturating_mul(size_of::<Value>()))?;
        let mut list = Vec::with_capacity(items.size_hint().0);
        for item in items {
            list.push(item.into());
            limits::room_for(size_of_val(list.as_slice()))?;
        }
        Ok(Self::new(go_type, list))
    }

    /// Go code that appends to a nil slice returns nil when it had nothing to append.
    pub fn or_nil(self) -> Self {
        if self.is_empty() { Self::nil(self.go_type()) } else { self }
    }

    pub fn go_type(&self) -> ListType {
        self.0.go_type
    }

    pub fn is_nil(&self) -> bool {
        self.0.is_nil
    }
}

impl Deref for List {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0.items
    }
}

impl Drop for ListData {
    fn drop(&mut self) {
        limits::release(HEADER_BYTES + size_of_val(self.items.as_slice()));
        limits::with_stack(|| self.items.clear());
    }
}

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
