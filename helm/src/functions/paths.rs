//! Go's functions on paths with slashes. The `os` forms are the same, as Helm runs on Linux here.

use bstr::ByteSlice;

use super::Function;

pub(super) const FUNCTIONS: &[Function] = &[
    function!("base" | "osBase", |path: &[u8]| base(path)),
    function!("dir" | "osDir", |path: &[u8]| clean(
        path.split_at(path.rfind_byte(b'/').map_or(0, |slash| slash + 1)).0
    )),
    function!("clean" | "osClean", |path: &[u8]| clean(path)),
    function!("ext" | "osExt", |path: &[u8]| {
        path.rfind_byteset("./")
            .and_then(|start| path.get(start..))
            .filter(|end| end.starts_with(b"."))
            .unwrap_or_default()
    }),
    function!("isAbs" | "osIsAbs", |path: &[u8]| path.starts_with(b"/")),
];

pub(super) fn base(path: &[u8]) -> &[u8] {
    path.rsplit_str("/").find(|part| !part.is_empty()).unwrap_or(if path.is_empty() { b"." } else { b"/" })
}

fn clean(path: &[u8]) -> Vec<u8> {
    let is_rooted = path.starts_with(b"/");
    let mut parts = Vec::new();
    for part in path.split_str("/") {
        match part {
            b"" | b"." => {}
            b".." if is_rooted || parts.last().is_some_and(|last| *last != b"..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let start = if is_rooted {
        "/"
    } else if parts.is_empty() {
        "."
    } else {
        ""
    };
    [start.as_bytes(), &parts.join(&b'/')].concat()
}
