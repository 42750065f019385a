//! Lays one layer over those below it.

use std::io::{self, BufReader, Read};

use flate2::bufread::MultiGzDecoder;
use tar::EntryType;

use super::{APP_FOLDERS, Allowance, Filesystem, Node, join, split};
use crate::image::oci::{self, Blob, OPAQUE, WHITEOUT};

const MAX_ENTRIES: usize = 1_000_000;
const MAX_PATH: usize = 4096;
const MAX_UNPACKED_BYTES: u64 = 16 << 30;

/// What the layers so far have used.
#[derive(Default)]
pub struct Budget {
    app: Allowance,
    entries: usize,
    unpacked: u64,
}

enum Change {
    Add(Node),
    /// The same file as the one at this path.
    HardLink(String),
}

impl Filesystem {
    pub(super) fn lay(&mut self, layer: &Blob, budget: &mut Budget) -> io::Result<()> {
        let file = BufReader::new(layer.open()?);
        let changes = match layer.descriptor.media_type.as_str() {
            oci::GZIP_LAYER | oci::DOCKER_GZIP_LAYER => read(MultiGzDecoder::new(file), budget)?,
            oci::PLAIN_LAYER => read(file, budget)?,
            other => return Err(io::Error::other(format!("it is {other}, and only gzip is supported"))),
        };
        // Wherever they stand in the layer, whiteouts do not touch the layer's own files.
        let (whiteouts, others): (Vec<_>, _) =
            changes.into_iter().partition(|(path, _)| split(path).1.starts_with(WHITEOUT));
        for path in whiteouts.iter().filter_map(|(path, _)| self.place(path)).collect::<Vec<_>>() {
            match split(&path) {
                (folder, OPAQUE) => self.clear(folder),
                (folder, name) => self.remove(&join(folder, name.strip_prefix(WHITEOUT).unwrap_or(name))),
            }
        }
        for (path, change) in others {
            let node = match change {
                Change::Add(node) => Some(node),
                Change::HardLink(target) => self.place(&target).and_then(|target| self.nodes.get(&target).cloned()),
            };
            if let Some((path, node)) = self.place(&path).zip(node) {
                self.add(path, node);
            }
        }
        Ok(())
    }

    fn add(&mut self, path: String, node: Node) {
        if !matches!(node, Node::Folder) {
            self.clear(&path);
        }
        // A layer need not list the folders that its files are in.
        let mut folder = split(&path).0;
        while !folder.is_empty() && !matches!(self.nodes.insert(folder.to_owned(), Node::Folder), Some(Node::Folder)) {
            folder = split(folder).0;
        }
        self.nodes.insert(path, node);
    }

    fn remove(&mut self, path: &str) {
        self.clear(path);
        self.nodes.remove(path);
    }

    fn clear(&mut self, folder: &str) {
        for path in self.below(folder).filter(|path| !path.is_empty()).cloned().collect::<Vec<_>>() {
            self.nodes.remove(&path);
        }
    }
}

fn read(layer: impl Read, budget: &mut Budget) -> io::Result<Vec<(String, Change)>> {
    let mut changes = Vec::new();
    for entry in tar::Archive::new(layer).entries()? {
        let mut entry = entry?;
        let raw_path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let target = String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
        budget.entries += 1;
        budget.unpacked = budget.unpacked.saturating_add(entry.size());
        if budget.entries > MAX_ENTRIES
            || budget.unpacked > MAX_UNPACKED_BYTES
            || raw_path.len().max(target.len()) > MAX_PATH
        {
            return Err(io::Error::other(format!(
                "the image is past the limit of {MAX_ENTRIES} files, 16 GiB unpacked and {MAX_PATH} bytes in a path"
            )));
        }
        let parts: Vec<_> = raw_path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if parts.contains(&"..") {
            return Err(io::Error::other(format!("the path {raw_path} has a `..`")));
        }
        let Some(top) = parts.first() else { continue };
        let change = match entry.header().entry_type() {
            EntryType::Directory => Change::Add(Node::Folder),
            EntryType::Symlink => Change::Add(Node::Link(target)),
            EntryType::Link => Change::HardLink(target),
            _ => {
                let mut content = None;
                if APP_FOLDERS.contains(top) {
                    budget.app.spend(entry.size())?;
                    entry.read_to_end(content.insert(Vec::new()))?;
                }
                let executable = entry.header().mode().is_ok_and(|mode| mode & 0o111 != 0);
                Change::Add(Node::File { executable, content: content.map(Into::into) })
            }
        };
        changes.push((parts.join("/"), change));
    }
    Ok(changes)
}
