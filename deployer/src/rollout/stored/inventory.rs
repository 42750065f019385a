//! The list of what an Application installed.

use std::collections::BTreeMap;
use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::{Deserialize, Serialize};

use crate::object::Key;

/// Far above what the most objects that we allow unpack to.
const MAX_UNPACKED: u64 = 64 << 20;

/// Why an object is in the inventory.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// It is part of the app, and stale once the app drops it.
    App,
    /// It is a hook. It stays until `uninstall`, as not every run has it.
    Hook,
    /// The app uses it and does not own it. It is never deleted.
    Shared,
    /// It serves the install: an account, a role, a storage class or a stored Secret.
    Support,
}

/// What is known of one object.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Entry {
    /// Why it is listed.
    pub role: Role,
    /// Its uid; empty from just before its creation until the run's next record.
    pub uid: String,
}

/// What an Application installed.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Inventory {
    /// How many runs have succeeded. An install by Google's deployer counts as one.
    pub revision: u64,
    /// The objects.
    pub entries: BTreeMap<Key, Entry>,
}

/// Format 1: `[group, kind, namespace, name, role, uid]` for each object.
#[derive(Deserialize, Serialize)]
struct Stored<Text> {
    revision: u64,
    objects: Vec<(Text, Text, Text, Text, Role, Text)>,
}

impl Inventory {
    /// Adds, changes or, with `None`, removes an entry.
    pub fn enter(&mut self, key: &Key, entry: Option<Entry>) {
        match entry {
            Some(entry) => self.entries.insert(key.clone(), entry),
            None => self.entries.remove(key),
        };
    }

    /// Gzipped JSON.
    pub(super) fn pack(&self) -> Vec<u8> {
        let objects = self.entries.iter().map(|(Key { group, kind, namespace, name }, entry)| {
            (group, kind, namespace, name, entry.role, &entry.uid)
        });
        let json = serde_json::to_vec(&Stored { revision: self.revision, objects: objects.collect() });
        let mut packed = GzEncoder::new(Vec::new(), Compression::new(4));
        // Neither step can fail in memory.
        packed.write_all(&json.unwrap_or_default()).and_then(|()| packed.finish()).unwrap_or_default()
    }

    pub(super) fn unpack(packed: &[u8]) -> Option<Self> {
        let mut json = Vec::new();
        GzDecoder::new(packed).take(MAX_UNPACKED).read_to_end(&mut json).ok()?;
        let stored: Stored<String> = serde_json::from_slice(&json).ok()?;
        let entries = stored.objects.into_iter().map(|(group, kind, namespace, name, role, uid)| {
            (Key { group, kind, namespace, name }, Entry { role, uid })
        });
        Some(Self { revision: stored.revision, entries: entries.collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_inventory_survives_packing() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..50 {
            let mut inventory = Inventory { revision: random.u64(..), ..Inventory::default() };
            for _ in 0..random.usize(..40) {
                let role = [Role::App, Role::Hook, Role::Shared, Role::Support][random.usize(..4)];
                let mut text = || (0..random.usize(..12)).map(|_| random.char(..)).collect::<String>();
                let key = Key { group: text(), kind: text(), namespace: text(), name: text() };
                inventory.enter(&key, Some(Entry { role, uid: text() }));
            }
            assert_eq!(Inventory::unpack(&inventory.pack()), Some(inventory));
        }
    }

    #[test]
    fn format_1_opens_whole() {
        let json = r#"{"revision":3,"objects":[["apps","Deployment","shop","web","app","u1"],["","Secret","shop","s","support",""]]}"#;
        let mut packed = GzEncoder::new(Vec::new(), Compression::best());
        packed.write_all(json.as_bytes()).unwrap();
        let inventory = Inventory::unpack(&packed.finish().unwrap()).unwrap();
        let entries: Vec<_> =
            inventory.entries.iter().map(|(key, entry)| (key.to_string(), entry.role, &*entry.uid)).collect();
        assert_eq!(inventory.revision, 3);
        assert_eq!(
            entries,
            [("Secret shop/s".into(), Role::Support, ""), ("Deployment shop/web".into(), Role::App, "u1")]
        );
    }
}
