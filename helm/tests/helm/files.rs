//! Reading folders and archives.

use std::fs;
use std::os::unix::fs::symlink;

use helm::files::{self, Files};
use tar::EntryType::{self, Link, Regular, Symlink, XGlobalHeader};

/// Reads an archive of entries, each a path, a type, and the content or the link's target.
fn read_archive(entries: &[(&str, EntryType, &str)], claimed_size: Option<u64>) -> Result<Files, String> {
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (path, kind, text) in entries {
        let (target, content) = if matches!(kind, Link | Symlink) { (*text, "") } else { ("", *text) };
        let mut header = tar::Header::new_gnu();
        // Written directly, since the library refuses the paths that these tests are about.
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(*kind);
        header.set_size(claimed_size.unwrap_or(content.len() as u64));
        header.set_cksum();
        archive.append(&header, content.as_bytes()).unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, archive.into_inner().unwrap().finish().unwrap()).unwrap();
    files::read(file.path()).map_err(|error| error.to_string())
}

fn listing(files: &Files) -> Vec<String> {
    files.iter().map(|(path, content)| format!("{path}={}", content.escape_ascii())).collect()
}

#[test]
fn an_archive_loses_its_top_folder_and_what_macos_and_git_add() {
    let entries = [
        ("pax_global_header", XGlobalHeader, ""),
        ("./._app", Regular, ""),
        ("./app/._a", Regular, ""),
        ("./app/a", Regular, "1"),
    ];
    assert_eq!(listing(&read_archive(&entries, None).unwrap()), ["a=1"]);
}

#[test]
fn links_inside_an_archive_are_followed() {
    let entries =
        [("app/d/a", Regular, "1"), ("app/b", Symlink, "e/a"), ("app/c", Link, "app/d/a"), ("app/e", Symlink, "d")];
    assert_eq!(listing(&read_archive(&entries, None).unwrap()), ["b=1", "c=1", "d/a=1", "e/a=1"]);
}

#[test]
fn an_entry_cannot_lead_outside_its_archive() {
    for entry in
        [("app/../../a", Regular, ""), ("/app/a", Regular, ""), ("app/a", Symlink, "/a"), ("app/a", Symlink, "../../a")]
    {
        assert!(read_archive(&[entry], None).unwrap_err().contains("outside the chart"), "{entry:?}");
    }
    assert!(read_archive(&[("app/a", Regular, ""), ("app/loop", Symlink, ".")], None).unwrap_err().contains("loop"));
}

#[test]
fn an_archive_past_a_limit_is_refused() {
    assert!(read_archive(&[("app/a", Regular, "")], Some(1 << 40)).unwrap_err().contains("more than 100 MiB"));
    assert!(read_archive(&vec![("app/a", Regular, ""); files::MAX_ENTRIES + 1], None).unwrap_err().contains("files"));
}

#[test]
fn a_mounted_config_map_reads_as_its_files() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("..2026_01_01")).unwrap();
    fs::write(folder.path().join("..2026_01_01/a"), "1").unwrap();
    symlink("..2026_01_01", folder.path().join("..data")).unwrap();
    symlink("..data/a", folder.path().join("a")).unwrap();
    assert_eq!(listing(&files::read(folder.path()).unwrap()), ["a=1"]);
}

#[test]
fn a_link_cannot_leave_its_package_or_loop() {
    let package = tempfile::tempdir().unwrap();
    let chart = package.path().join("chart");
    fs::create_dir(&chart).unwrap();
    fs::write(package.path().join("shared"), "1").unwrap();
    symlink("../shared", chart.join("a")).unwrap();
    assert!(files::read(&chart).unwrap_err().to_string().contains("outside the chart"));
    assert_eq!(listing(&files::read_folder_within(&chart, package.path()).unwrap()), ["a=1"]);
    symlink(".", chart.join("loop")).unwrap();
    assert!(files::read_folder_within(&chart, package.path()).unwrap_err().to_string().contains("leads back"));
}

#[test]
fn helmignore_can_be_applied_to_files_in_memory() {
    let mut files = crate::files(&[
        (".helmignore", "\u{feff}.*\r\n*.yaml\r\nold/"),
        ("old/a", ""),
        ("b/old", ""),
        ("b/c.yaml", ""),
    ]);
    files::drop_ignored(&mut files).unwrap();
    assert_eq!(listing(&files), ["b/old="]);
}
