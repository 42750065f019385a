use tar::EntryType;

use super::*;
use crate::image::oci::PLAIN_LAYER;

/// Each entry is `path=content`, `path->target` for a link, `path=>target` for a hard link, or a folder's path.
fn layer(entries: &[impl AsRef<str>]) -> Blob {
    let mut tar = tar::Builder::new(Vec::new());
    for entry in entries.iter().map(AsRef::as_ref) {
        let kinds = [("->", EntryType::Symlink), ("=>", EntryType::Link), ("=", EntryType::Regular)];
        let found = kinds.into_iter().find_map(|(sign, kind)| Some((kind, entry.split_once(sign)?)));
        let (kind, (path, rest)) = found.unwrap_or((EntryType::Directory, (entry, "")));
        let (content, target) = if kind == EntryType::Regular { (rest, "") } else { ("", rest) };
        // Written raw, since the builder refuses the paths that some of these tests are about.
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
        header.set_entry_type(kind);
        header.set_mode(0o755);
        header.set_size(content.len() as u64);
        header.set_cksum();
        tar.append(&header, content.as_bytes()).unwrap();
    }
    Blob::new(PLAIN_LAYER, &tar.into_inner().unwrap()).unwrap()
}

fn image(layers: &[Blob]) -> Result<Filesystem, Problem> {
    Filesystem::from_layers(&Name::parse("registry.example.com/deployer").unwrap(), layers)
}

#[test]
fn whiteouts_remove_only_what_is_below_them() {
    let files = image(&[
        layer(&["./data/schema.yaml=old", "data/chart/old=1", "data/gone/a=1", "data/gone-not=1", "data-test/a/b=1"]),
        layer(&[
            "data/chart/new=2",
            "data/chart/.wh..wh..opq=",
            "data/.wh.gone=",
            "/data/schema.yaml=new",
            "data-test/a=2",
        ]),
    ])
    .unwrap();
    let unpacked = files.unpack_app().unwrap();
    let read = |path| fs::read_to_string(unpacked.app().join(path)).ok();

    assert_eq!(read("schema.yaml").as_deref(), Some("new"));
    assert_eq!(
        ["chart/new", "gone-not", "../data-test/a"].map(read),
        ["2", "1", "2"].map(|text| Some(text.to_owned()))
    );
    assert_eq!(["chart/old", "gone/a", "chart/.wh..wh..opq"].map(read), [None, None, None]);
}

#[test]
fn links_are_followed_within_the_image() {
    let files = image(&[
        layer(&["usr/bin/bash=", "bin->usr/bin", "usr/bin/sh->/bin/bash", "data/real=schema"]),
        layer(&["bin/kubectl=", "data/schema.yaml->../../data/real", "data/same=>data/real"]),
    ])
    .unwrap();

    assert!(files.has_command("sh", "/sbin:/bin") && files.has_command("/usr/bin/kubectl", ""));
    assert!(!files.has_command("helm", "/bin") && !files.has_command("/bin", ""));
    assert!(files.is_regular_file("/data/same") && !files.is_regular_file("/data/schema.yaml"));
    assert_eq!(fs::read_to_string(files.unpack_app().unwrap().app().join("schema.yaml")).unwrap(), "schema");
}

#[test]
fn a_path_or_link_that_leaves_the_app_is_refused() {
    for (entry, complaint) in [
        ("data/../../outside=1", "has a `..`"),
        ("data/values.yaml->/etc/hostname", "/data/values.yaml does not lead to a file"),
        ("data/loop->loop", "/data/loop does not lead to a file"),
        ("data/again->.", "does not lead to a file"),
    ] {
        let unpacked = image(&[layer(&["data/schema.yaml=1", entry])]).and_then(|files| files.unpack_app());
        let problem = unpacked.err().unwrap();
        assert!(problem.message.contains(complaint), "{entry}: {problem}");
    }
}

#[test]
fn a_huge_app_is_refused_before_it_is_read() {
    let mut header = tar::Header::new_gnu();
    header.set_path("data/huge").unwrap();
    header.set_size(MAX_APP_BYTES + 1);
    header.set_cksum();
    let problem = image(&[Blob::new(PLAIN_LAYER, header.as_bytes()).unwrap()]).err().unwrap();
    assert!(problem.message.contains("past the limit"), "{problem}");
}

#[test]
fn any_layers_give_a_tree() {
    let mut random = fastrand::Rng::with_seed(2);
    let path = |random: &mut fastrand::Rng| {
        let parts = ["data", "a", "b", ".", "", ".wh.a", ".wh.", ".wh..", ".wh...", ".wh..wh..opq"];
        (0..random.usize(1..4)).map(|_| random.choice(parts).unwrap()).collect::<Vec<_>>().join("/")
    };
    for _ in 0..500 {
        let mut entry = || {
            let (from, to) = (path(&mut random), path(&mut random));
            from + &[String::new(), "=x".into(), format!("->{to}"), format!("->../{to}"), format!("=>{to}")]
                [random.usize(..5)]
        };
        let files = image(&[(); 3].map(|()| layer(&[(); 4].map(|()| entry())))).unwrap();
        for path in files.nodes.keys().filter(|path| path.contains('/')) {
            assert!(matches!(files.nodes.get(split(path).0), Some(Node::Folder)), "{path} is in no folder");
        }
    }
}
