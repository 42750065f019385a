//! The files that a container of an image would see.
//!
//! Layers are laid over each other in memory, and links are followed there. So no path or link in an image can make
//! us read or write outside the folder that we unpack to.

mod layers;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use deployer::problem::Problem;
use tempfile::TempDir;

use super::Name;
use super::oci::Blob;
use super::remote::faulty;

/// The folders of a deployer image that hold the app. Only their files' content is kept.
pub(super) const APP_FOLDERS: [&str; 2] = ["data", "data-test"];
const MAX_APP_BYTES: u64 = 256 << 20;
const MAX_APP_FILES: u64 = 100_000;
/// As in Linux.
const MAX_LINKS: usize = 40;
const MAX_DEPTH: usize = 64;

/// An image's tree of files.
pub struct Filesystem {
    name: Name,
    /// By path, with no `/` at either end. No path leads through a link.
    nodes: BTreeMap<String, Node>,
}

#[derive(Clone)]
enum Node {
    Folder,
    File { executable: bool, content: Option<Arc<[u8]>> },
    Link(String),
}

/// A temporary copy of an image's `/data` and `/data-test`, removed when this is dropped.
pub struct Unpacked {
    app: PathBuf,
    _folder: TempDir,
}

impl Unpacked {
    /// The app's folder. The test overlay is beside it, where a package looks for it.
    pub fn app(&self) -> &Path {
        &self.app
    }
}

impl Filesystem {
    pub(super) fn empty(name: Name) -> Self {
        Self { name, nodes: BTreeMap::from([(String::new(), Node::Folder)]) }
    }

    pub(super) fn from_layers(name: &Name, layers: &[Blob]) -> Result<Self, Problem> {
        let mut filesystem = Self::empty(name.clone());
        let mut budget = layers::Budget::default();
        for layer in layers {
            let unreadable =
                |error| faulty(name, format!("cannot read the layer {}: {error}", layer.descriptor.digest));
            filesystem.lay(layer, &mut budget).map_err(unreadable)?;
        }
        Ok(filesystem)
    }

    /// Whether there is a file at `path` itself, and not a link to one.
    pub fn is_regular_file(&self, path: &str) -> bool {
        matches!(self.place(path).and_then(|path| self.nodes.get(&path)), Some(Node::File { .. }))
    }

    /// Whether `path` leads to anything.
    pub fn exists(&self, path: &str) -> bool {
        self.node(path).is_some()
    }

    /// Whether a container could start `command`: a path, or a name to look for in the folders of `search_path`.
    pub fn has_command(&self, command: &str, search_path: &str) -> bool {
        let runs = |path: &str| matches!(self.node(path), Some(Node::File { executable: true, .. }));
        if command.contains('/') {
            return runs(command);
        }
        search_path.split(':').any(|folder| runs(&format!("{folder}/{command}")))
    }

    /// Copies `/data` and `/data-test` to a temporary folder, with each link replaced by what it leads to.
    pub fn unpack_app(&self) -> Result<Unpacked, Problem> {
        if !self.exists("/data/schema.yaml") {
            let problem = faulty(&self.name, "it has no /data/schema.yaml, so it is no deployer");
            return Err(problem.fix("name the image PREFIX/deployer, which `deployer package` builds"));
        }
        let unpack = || {
            let folder = tempfile::Builder::new().prefix("deployer-image-").tempdir()?;
            let mut budget = Allowance::default();
            for name in APP_FOLDERS.into_iter().filter(|name| self.exists(name)) {
                self.copy(name, &folder.path().join(name), 0, &mut budget)?;
            }
            Ok(Unpacked { app: folder.path().join("data"), _folder: folder })
        };
        unpack().map_err(|error: io::Error| faulty(&self.name, format!("cannot unpack it: {error}")))
    }

    fn copy(&self, path: &str, to: &Path, depth: usize, allowance: &mut Allowance) -> io::Result<()> {
        let real = self.resolve(path).filter(|_| depth <= MAX_DEPTH);
        match real.as_ref().and_then(|real| Some((real, self.nodes.get(real)?))) {
            Some((_, Node::File { content: Some(content), .. })) => {
                allowance.spend(content.len() as u64)?;
                fs::write(to, content)
            }
            Some((real, Node::Folder)) => {
                allowance.spend(0)?;
                fs::create_dir(to)?;
                let start = join(real, "");
                let names = self.below(real).filter_map(|path| path.strip_prefix(&start));
                let mut children = names.filter(|name| !name.is_empty() && !name.contains('/'));
                children.try_for_each(|name| self.copy(&join(real, name), &to.join(name), depth + 1, allowance))
            }
            _ => Err(io::Error::other(format!("/{path} does not lead to a file within /data or /data-test"))),
        }
    }

    fn node(&self, path: &str) -> Option<&Node> {
        self.nodes.get(&self.resolve(path)?)
    }

    /// All the paths within `folder`, at any depth.
    fn below(&self, folder: &str) -> impl Iterator<Item = &String> {
        let start = join(folder, "");
        self.nodes.range(start.clone()..).map(|(path, _)| path).take_while(move |path| path.starts_with(&start))
    }

    /// Where the last part of `path` is, be it a link or not.
    fn place(&self, path: &str) -> Option<String> {
        let (folder, name) = split(path);
        Some(join(&self.resolve(folder)?, name))
    }

    /// `path` with every link followed, whether or not anything is there. `None` for a loop of links.
    pub(super) fn resolve(&self, path: &str) -> Option<String> {
        let mut left: Vec<&str> = path.rsplit('/').collect();
        let (mut real, mut links) = (String::new(), 0..MAX_LINKS);
        while let Some(part) = left.pop() {
            match part {
                "" | "." => {}
                ".." => real.truncate(split(&real).0.len()),
                name => {
                    let next = join(&real, name);
                    let Some(Node::Link(target)) = self.nodes.get(&next) else {
                        real = next;
                        continue;
                    };
                    links.next()?;
                    left.extend(target.rsplit('/'));
                    if target.starts_with('/') {
                        real.clear();
                    }
                }
            }
        }
        Some(real)
    }
}

/// Counts an app's files against the limits.
#[derive(Default)]
struct Allowance {
    files: u64,
    bytes: u64,
}

impl Allowance {
    fn spend(&mut self, bytes: u64) -> io::Result<()> {
        self.files += 1;
        self.bytes = self.bytes.saturating_add(bytes);
        if self.files > MAX_APP_FILES || self.bytes > MAX_APP_BYTES {
            return Err(io::Error::other(format!("the app is past the limit of {MAX_APP_FILES} files and 256 MiB")));
        }
        Ok(())
    }
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// The folder and the name.
fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
