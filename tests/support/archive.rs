//! Chart archives, with entries that a careful archiver would refuse to write.

use std::io::{self, Read};

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{EntryType, Header};

pub struct Archive(tar::Builder<GzEncoder<Vec<u8>>>);

impl Archive {
    pub fn new() -> Self {
        Self(tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast())))
    }

    pub fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        let content = content.as_ref();
        self.entry(EntryType::Regular, path, "", content.len() as u64, content)
    }

    pub fn link(self, kind: EntryType, path: &str, target: &str) -> Self {
        self.entry(kind, path, target, 0, io::empty())
    }

    /// `size` is what the header claims.
    pub fn entry(mut self, kind: EntryType, path: &str, target: &str, size: u64, content: impl Read) -> Self {
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_link_name_literal(target).unwrap();
        header.set_entry_type(kind);
        header.set_size(size);
        header.set_cksum();
        self.0.append(&header, content).unwrap();
        self
    }

    pub fn finish(self) -> Vec<u8> {
        self.0.into_inner().unwrap().finish().unwrap()
    }
}
