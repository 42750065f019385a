//! Reading a package's files as people save them, within limits, and never from outside the package.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::problem::{Class, Problem};

/// The most bytes in one text file.
const MAX_FILE_BYTES: usize = 64 << 20;
/// The most files and folders under `manifest/`.
const MAX_FILES: usize = 20_000;
/// The most bytes in all of a folder's manifests and charts. Links could otherwise multiply them without end.
const MAX_TOTAL_BYTES: usize = 256 << 20;

/// A folder that holds a package or its test overlay.
pub(crate) struct Folder {
    /// With links resolved.
    path: PathBuf,
    /// Nothing is read from outside this.
    boundary: PathBuf,
    /// What messages put before the names of its files.
    label: String,
    bytes_read: Cell<usize>,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self, Problem> {
        let path = path.canonicalize().map_err(|error| unreadable(&shown(path), &error))?;
        Ok(Self { boundary: path.clone(), path, label: String::new(), bytes_read: Cell::new(0) })
    }

    /// The test overlay: the sibling `APP-test/`, or else `APP/apptest/deployer/`.
    pub fn overlay(&self) -> Result<Option<Self>, Problem> {
        let sibling = format!("{}-test", self.path.file_name().unwrap_or_default().display());
        let beside = self.path.with_file_name(&sibling);
        if beside.is_dir() {
            return Ok(Some(Self { label: format!("{sibling}/"), ..Self::open(&beside)? }));
        }
        let inside = "apptest/deployer/";
        let overlay =
            |path| Self { path, boundary: self.boundary.clone(), label: inside.to_owned(), bytes_read: Cell::new(0) };
        self.has(inside).then(|| self.locate(inside).map(overlay)).transpose()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn boundary(&self) -> &Path {
        &self.boundary
    }

    /// Whether there is anything of this name, even a broken link.
    pub fn has(&self, name: &str) -> bool {
        self.path.join(name).symlink_metadata().is_ok()
    }

    /// A file's name in messages.
    pub fn label(&self, name: &str) -> String {
        format!("{}{name}", self.label)
    }

    /// Where `name` really is.
    pub fn locate(&self, name: &str) -> Result<PathBuf, Problem> {
        let path = self.path.join(name).canonicalize().map_err(|error| unreadable(&self.label(name), &error))?;
        let problem = |message| Problem::new(Class::Package, message).file(self.label(name));
        if !path.starts_with(&self.boundary) {
            return Err(problem("this is a link that leads out of the package").fix("put a copy in its place"));
        }
        // Opening a named pipe would wait for ever.
        if path.is_file() || path.is_dir() { Ok(path) } else { Err(problem("this is neither a file nor a folder")) }
    }

    pub fn read_text(&self, name: &str) -> Result<String, Problem> {
        let text = read_text(&self.locate(name)?, &self.label(name))?;
        self.count(name, text.len()).map(|()| text)
    }

    /// Counts what was read from `name` against the limit for the whole folder.
    pub fn count(&self, name: &str, bytes: usize) -> Result<(), Problem> {
        self.bytes_read.update(|read| read.saturating_add(bytes));
        if self.is_spent() {
            let message = format!("the app's files hold more than the limit of {} MiB", MAX_TOTAL_BYTES >> 20);
            return Err(Problem::new(Class::Package, message).file(self.label(name)));
        }
        Ok(())
    }

    /// Whether that limit has been passed.
    pub fn is_spent(&self) -> bool {
        self.bytes_read.get() > MAX_TOTAL_BYTES
    }

    /// The names in the folder `dir`, sorted.
    pub fn names(&self, dir: &str) -> Result<Vec<String>, Problem> {
        let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
        let names: io::Result<Vec<String>> = fs::read_dir(self.locate(dir)?).and_then(|dir| dir.map(name).collect());
        let mut names = names.map_err(|error| unreadable(&self.label(dir), &error))?;
        names.sort();
        Ok(names)
    }

    /// The files below `dir`, sorted, but for those with a part of their path that `skip` refuses.
    pub fn walk(&self, dir: &str, skip: impl Fn(&str) -> bool) -> Result<Vec<String>, Problem> {
        let (mut pending, mut files) = (vec![dir.to_owned()], Vec::new());
        // A loop of links ends here too, if not sooner at the system's limit.
        for _ in 0..=MAX_FILES {
            let Some(name) = pending.pop() else { return Ok(files) };
            if self.locate(&name)?.is_dir() {
                let inside = self.names(&name)?.into_iter().rev().filter(|inner| !skip(inner));
                pending.extend(inside.map(|inner| format!("{name}/{inner}")));
            } else {
                files.push(name);
            }
        }
        Err(Problem::new(Class::Package, format!("the folder holds more than {MAX_FILES} files")).file(self.label(dir)))
    }
}

/// Whether an editor or a desktop left this file, or it is hidden.
pub fn is_litter(name: &str) -> bool {
    name.starts_with(['.', '#'])
        || ["~", ".swp", ".swo", ".bak", ".orig", ".rej"].iter().any(|end| name.ends_with(end))
        || ["__MACOSX", "Thumbs.db", "desktop.ini"].contains(&name)
}

/// A file's text: UTF-8, or UTF-16 if it starts with that mark. Messages call it `label`.
pub fn read_text(path: &Path, label: &str) -> Result<String, Problem> {
    read_text_from(File::open(path).map_err(|error| unreadable(label, &error))?, label)
}

/// As [`read_text`], from a stream.
pub fn read_text_from(stream: impl Read, label: &str) -> Result<String, Problem> {
    let mut bytes = Vec::new();
    let read = stream.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes);
    if read.map_err(|error| unreadable(label, &error))? > MAX_FILE_BYTES {
        let message = format!("the file is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Problem::new(Class::Package, message).file(label));
    }
    decode(&bytes, label)
}

pub(super) fn decode(bytes: &[u8], label: &str) -> Result<String, Problem> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let Some((before, _)) = text.split_once(['\u{fffd}', '\0']).filter(|_| malformed || text.contains('\0')) else {
        return Ok(text.into_owned());
    };
    let problem = Problem::new(Class::Package, "the file is not UTF-8 text").fix("save it as UTF-8");
    Err(problem.file(label).line(before.split('\n').count()))
}

pub(crate) fn unreadable(label: &str, error: &io::Error) -> Problem {
    Problem::new(Class::Package, format!("cannot read it: {error}")).file(label)
}

/// A path as messages show it.
pub(crate) fn shown(path: &Path) -> String {
    path.strip_prefix(".").ok().filter(|rest| *rest != Path::new("")).unwrap_or(path).display().to_string()
}
