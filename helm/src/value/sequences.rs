//! Shared strings and lists. Each counts its memory against the render's limit while it lives.

use std::borrow::{Borrow, Cow};
use std::ops::Deref;
use std::rc::Rc;

use super::Value;
use crate::failure::Result;
use crate::limits;

/// Roughly what the allocator takes for a string or list, besides its content.
const HEADER_BYTES: usize = 48;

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
