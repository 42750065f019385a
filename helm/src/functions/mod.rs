//! Every function and method that a chart can call: Go's own, Sprig's and Helm's.
//!
//! Each file has a table of functions, written as closures whose parameter types are the Go types that they demand.

#[macro_use]
mod signature;

mod builtin;
mod case;
mod certificates;
mod crypto;
mod dates;
mod dicts;
mod encoding;
mod engine;
mod keys;
mod lists;
mod math;
mod methods;
mod paths;
mod random;
mod regexes;
mod strings;
mod urls;
mod versions;

use std::rc::Rc;
use std::sync::LazyLock;

use foldhash::HashMap;

use crate::Lookup;
use crate::value::{Map, Str, WeakMap};

pub(crate) use methods::find_method;
pub(crate) use signature::{Body, Function, Type};

const TABLES: [&[Function]; 16] = [
    builtin::FUNCTIONS,
    case::FUNCTIONS,
    certificates::FUNCTIONS,
    crypto::FUNCTIONS,
    dates::FUNCTIONS,
    dicts::FUNCTIONS,
    encoding::FUNCTIONS,
    engine::FUNCTIONS,
    lists::FUNCTIONS,
    math::FUNCTIONS,
    paths::FUNCTIONS,
    random::FUNCTIONS,
    regexes::FUNCTIONS,
    strings::FUNCTIONS,
    urls::FUNCTIONS,
    versions::FUNCTIONS,
];

static BY_NAME: LazyLock<HashMap<&[u8], &Function>> = LazyLock::new(|| {
    let names = |function: &'static Function| function.names().map(move |name| (name.as_bytes(), function));
    TABLES.into_iter().flatten().flat_map(names).collect()
});

pub(crate) fn find(name: &[u8]) -> Option<&'static Function> {
    BY_NAME.get(name).copied()
}

/// The name of every function that templates can call, in no order.
pub fn function_names() -> impl Iterator<Item = &'static str> {
    TABLES.into_iter().flatten().flat_map(Function::names)
}

/// What functions keep for the length of a render.
#[derive(Default)]
pub(crate) struct Resources<'a> {
    lookup: Option<&'a dyn Lookup>,
    regexes: HashMap<Str, Rc<regex::bytes::Regex>>,
    rsa_keys: Rc<keys::RsaSupply>,
    /// Maps that were given a list or a map, and so may be part of a cycle that only emptying them frees.
    linked: Vec<WeakMap>,
}

impl<'a> Resources<'a> {
    pub fn new(lookup: Option<&'a dyn Lookup>) -> Self {
        let mut resources = Self::default();
        resources.lookup = lookup;
        resources
    }

    fn note_linked(&mut self, map: &Map) {
        if self.linked.len() == self.linked.capacity() {
            self.linked.sort_unstable_by_key(WeakMap::address);
            self.linked.dedup_by_key(|map| map.address());
            self.linked.retain(WeakMap::is_alive);
            self.linked.reserve(self.linked.len());
        }
        self.linked.push(map.downgrade());
    }
}

impl Drop for Resources<'_> {
    fn drop(&mut self) {
        self.linked.iter().for_each(WeakMap::clear);
    }
}
