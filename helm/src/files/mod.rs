//! A chart's files in memory, read from a folder or an archive. A caller may change them before it builds the chart.

mod archive;
mod folder;
mod ignore;

use std::collections::BTreeMap;
use std::path::Path;

use crate::Error;

pub(crate) use archive::unpack;
pub use folder::{read_folder, read_folder_within};
pub use ignore::drop_ignored;

/// Each file's content by its path from the chart's top, such as `templates/web.yaml`.
pub type Files = BTreeMap<String, Vec<u8>>;

/// The most that a chart's files may hold once unpacked. Helm's limit is the same.
pub const MAX_BYTES: u64 = 100 << 20;

/// The most files, folders and links that a chart may have.
pub const MAX_ENTRIES: usize = 20_000;

/// Reads a chart's folder or archive, whichever `path` is.
pub fn read(path: &Path) -> Result<Files, Error> {
    if path.is_dir() { read_folder(path) } else { read_archive(path) }
}

/// Reads a `.tgz` or `.tar.gz`, leaving out its top folder's name. As in Helm, `.helmignore` is not applied:
/// call [`drop_ignored`] to get what unpacking it and reading the folder would give.
pub fn read_archive(path: &Path) -> Result<Files, Error> {
    let file = std::fs::File::open(path).map_err(|source| Error::Read { path: path.into(), source })?;
    unpack(file, &mut Allowance::default()).map_err(|message| Error::chart(path.display(), message))
}

/// What is left of the limits on size and entries.
pub(crate) struct Allowance {
    bytes: u64,
    entries: usize,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { bytes: MAX_BYTES, entries: MAX_ENTRIES }
    }
}

impl Allowance {
    /// Counts one entry of this size.
    fn take(&mut self, bytes: u64) -> Result<(), String> {
        let too_large = || format!("the chart holds more than {} MiB", MAX_BYTES >> 20);
        let too_many = || format!("the chart has more than {MAX_ENTRIES} files");
        self.bytes = self.bytes.checked_sub(bytes).ok_or_else(too_large)?;
        self.entries = self.entries.checked_sub(1).ok_or_else(too_many)?;
        Ok(())
    }
}

/// Whether macOS made this entry to hold another file's attributes.
fn is_macos_extra(name: &str) -> bool {
    name.starts_with("._") || name == "__MACOSX"
}

pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}
