//! Reads a chart's folder. Links are followed as long as they stay inside it.

use std::fs;
use std::path::{Path, PathBuf};

use super::ignore::{self, Rules};
use super::{Allowance, Files, is_macos_extra};
use crate::Error;

/// Reads the files under `folder`, less those that its `.helmignore` names. A link that leaves it is an error.
pub fn read_folder(folder: &Path) -> Result<Files, Error> {
    read_folder_within(folder, folder)
}

/// As [`read_folder`], for a chart that is part of a larger `package`: links may lead anywhere inside that.
pub fn read_folder_within(folder: &Path, package: &Path) -> Result<Files, Error> {
    let boundary = package.canonicalize().map_err(unreadable(package))?;
    let mut walk = Walk { boundary, rules: Rules::default(), allowance: Allowance::default(), files: Files::new() };
    let ignore_file = folder.join(ignore::FILE);
    if ignore_file.is_file() {
        walk.rules = Rules::parse(&walk.read(&walk.follow(&ignore_file)?)?)?;
    }
    let top = folder.canonicalize().map_err(unreadable(folder))?;
    walk.folder(&top, "", &mut Vec::new())?;
    Ok(walk.files)
}

struct Walk {
    boundary: PathBuf,
    rules: Rules,
    allowance: Allowance,
    files: Files,
}

impl Walk {
    /// `folder` has no links in it. `open` holds the folders that led here.
    fn folder(&mut self, folder: &Path, prefix: &str, open: &mut Vec<PathBuf>) -> Result<(), Error> {
        if open.iter().any(|above| above == folder) {
            return Err(Error::chart(prefix.trim_end_matches('/'), "this link leads back to a folder that holds it"));
        }
        open.push(folder.into());
        for entry in fs::read_dir(folder).map_err(unreadable(folder))? {
            let entry = entry.map_err(unreadable(folder))?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let (relative, mut path) = (format!("{prefix}{name}"), entry.path());
            let kind = entry.file_type().map_err(unreadable(&path))?;
            let is_folder = kind.is_dir() || (kind.is_symlink() && path.is_dir());
            // Emacs marks an open file with a link to nowhere.
            let is_lock = kind.is_symlink() && name.starts_with(".#");
            // A mounted ConfigMap keeps its files in `..data` and links to them by their own names.
            if name.starts_with("..") || is_lock || is_macos_extra(&name) || self.rules.ignores(&relative, is_folder) {
                continue;
            }
            if kind.is_symlink() {
                path = self.follow(&path)?;
            }
            if is_folder {
                self.allowance.take(0).map_err(|message| Error::chart(&relative, message))?;
                self.folder(&path, &format!("{relative}/"), open)?;
            } else {
                let content = self.read(&path)?;
                self.files.insert(relative, content);
            }
        }
        open.pop();
        Ok(())
    }

    fn follow(&self, link: &Path) -> Result<PathBuf, Error> {
        let target = link.canonicalize().map_err(unreadable(link))?;
        if !target.starts_with(&self.boundary) {
            return Err(Error::chart(link.display(), "this link leads outside the chart; put a copy in its place"));
        }
        Ok(target)
    }

    fn read(&mut self, path: &Path) -> Result<Vec<u8>, Error> {
        let metadata = fs::metadata(path).map_err(unreadable(path))?;
        if !metadata.is_file() {
            return Err(Error::chart(path.display(), "this is neither a file nor a folder"));
        }
        self.allowance.take(metadata.len()).map_err(|message| Error::chart(path.display(), message))?;
        fs::read(path).map_err(unreadable(path))
    }
}

fn unreadable(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |source| Error::Read { path: path.into(), source }
}
