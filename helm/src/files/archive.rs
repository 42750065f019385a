//! Unpacks a gzipped tar archive into memory. Nothing is written to disk, and no entry can name a place outside it.

use std::io::Read;

use flate2::read::MultiGzDecoder;
use tar::EntryType;

use super::{Allowance, Files, MAX_BYTES, is_macos_extra};

/// Links may lead to links, this many deep.
const LINK_DEPTH: usize = 8;

pub(crate) fn unpack(compressed: impl Read, allowance: &mut Allowance) -> Result<Files, String> {
    let damaged = |error: std::io::Error| format!("not a readable .tar.gz archive: {error}");
    // The tar reader loads long names and skips data by itself, so the stream as a whole is bounded too.
    let mut archive = tar::Archive::new(MultiGzDecoder::new(compressed).take(MAX_BYTES + MAX_BYTES / 2));
    let mut files = Files::new();
    let mut links = Vec::new();
    for entry in archive.entries().map_err(damaged)? {
        let mut entry = entry.map_err(damaged)?;
        allowance.take(entry.size())?;
        let written = String::from_utf8_lossy(&entry.path_bytes()).replace('\\', "/");
        let outside = || format!("the entry {written} leads outside the chart");
        let kind = entry.header().entry_type();
        if kind.is_dir() || kind.is_pax_global_extensions() || written.split('/').any(is_macos_extra) {
            continue;
        }
        let path = normalize("", &written).ok_or_else(outside)?;
        match kind {
            EntryType::Symlink | EntryType::Link => {
                let target = String::from_utf8_lossy(&entry.link_name_bytes().unwrap_or_default()).into_owned();
                let folder = path.rsplit_once('/').filter(|_| kind.is_symlink()).map_or("", |(folder, _)| folder);
                links.push((normalize(folder, &target).ok_or_else(outside)?, path));
            }
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                let mut content = Vec::with_capacity(usize::try_from(entry.size()).unwrap_or(0));
                entry.read_to_end(&mut content).map_err(damaged)?;
                files.insert(path, content);
            }
            _ => return Err(format!("the entry {written} is neither a file, a folder nor a link")),
        }
    }
    copy_links(&mut files, &links, allowance)?;
    without_top_folder(files)
}

/// `path` as seen from `folder`, without `.` and `..`. `None` if it is absolute or climbs out of the archive.
fn normalize(folder: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            _ => parts.push(part),
        }
    }
    (!path.starts_with('/')).then(|| parts.join("/"))
}

/// Puts a copy of each link's file or folder in its place.
fn copy_links(files: &mut Files, links: &[(String, String)], allowance: &mut Allowance) -> Result<(), String> {
    for _ in 0..LINK_DEPTH {
        let mut copies = Vec::new();
        for (target, link) in links {
            let folder = format!("{target}/");
            let inside = files.range(folder.clone()..).take_while(|(path, _)| path.starts_with(&folder));
            for (path, content) in files.get_key_value(target).into_iter().chain(inside) {
                let copy = path.replacen(target, link, 1);
                if !files.contains_key(&copy) {
                    allowance.take(content.len() as u64)?;
                    copies.push((copy, content.clone()));
                }
            }
        }
        if copies.is_empty() {
            return Ok(());
        }
        files.extend(copies);
    }
    Err("the archive's links form a loop".to_owned())
}

fn without_top_folder(files: Files) -> Result<Files, String> {
    if files.is_empty() {
        return Err("the archive has no files".to_owned());
    }
    if files.contains_key("Chart.yaml") {
        return Err("Chart.yaml must be inside a top folder; archive the chart's folder, not its contents".to_owned());
    }
    Ok(files.into_iter().filter_map(|(path, content)| Some((path.split_once('/')?.1.to_owned(), content))).collect())
}
