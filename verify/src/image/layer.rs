//! Writes tar files that depend only on what is put in them: no times, no owners, no order of the disk.

use std::collections::BTreeMap;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{EntryType, Header};

use super::oci::{self, Blob};

pub enum Entry {
    Folder,
    File(Vec<u8>),
    Program(Vec<u8>),
    Link(&'static str),
}

/// Entries by path, with no leading `/`.
#[derive(Default)]
pub struct Layer(pub BTreeMap<String, Entry>);

impl Layer {
    /// Adds an entry and the folders that it is in.
    pub fn add(&mut self, path: &str, entry: Entry) {
        let folders = std::iter::successors(path.rsplit_once('/'), |(folder, _)| folder.rsplit_once('/'));
        self.0.extend(folders.map(|(folder, _)| (folder.to_owned(), Entry::Folder)));
        self.0.insert(path.to_owned(), entry);
    }

    /// The compressed layer, and the digest of the uncompressed one.
    pub fn finish(self) -> io::Result<(Blob, String)> {
        let mut tar = tar::Builder::new(Vec::new());
        for (path, entry) in self.0 {
            let mut file = |mode, content: &[u8]| {
                tar.append_data(&mut header(EntryType::Regular, mode, content.len() as u64), &path, content)
            };
            match entry {
                Entry::File(content) => file(0o644, &content),
                Entry::Program(content) => file(0o755, &content),
                Entry::Folder => tar.append_data(&mut header(EntryType::Directory, 0o755, 0), path + "/", io::empty()),
                Entry::Link(target) => tar.append_link(&mut header(EntryType::Symlink, 0o777, 0), path, target),
            }?;
        }
        let tar = tar.into_inner()?;
        let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
        gzip.write_all(&tar)?;
        Ok((Blob::new(oci::GZIP_LAYER, &gzip.finish()?)?, oci::digest(&tar)))
    }
}

pub fn header(kind: EntryType, mode: u32, size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(size);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}
