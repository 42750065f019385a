//! The sandbox's private folder. A process that is killed cannot remove its own, so the next one does.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use tempfile::TempDir;

const PREFIX: &str = "deployer-sandbox-";
/// Locked for as long as the folder's owner lives.
const IN_USE: &str = "in-use";

pub struct Folder {
    folder: TempDir,
    _in_use: File,
}

impl Folder {
    pub fn create() -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix(PREFIX).permissions(Permissions::from_mode(0o700)).tempdir()?;
        // The file gets its name only once it is locked, or another process could take the folder for abandoned.
        let unnamed = folder.path().join("new");
        let in_use = File::create(&unnamed)?;
        in_use.lock()?;
        fs::rename(unnamed, folder.path().join(IN_USE))?;
        remove_abandoned(in_use.metadata()?.uid());
        Ok(Self { folder, _in_use: in_use })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn remove_abandoned(user: u32) {
    for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.metadata().is_ok_and(|folder| folder.is_dir() && folder.uid() == user)
            && File::open(entry.path().join(IN_USE)).is_ok_and(|in_use| in_use.try_lock().is_ok())
        {
            // Another process may be removing it too.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
