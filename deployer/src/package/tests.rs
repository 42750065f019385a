use std::fs;
use std::os::unix::fs::symlink;

use tempfile::TempDir;

use super::*;

/// A v2 schema to which a test appends properties.
pub const SCHEMA_START: &str = "\
x-google-marketplace:
  schemaVersion: v2
  publishedVersion: 1.10.0
  images:
    '': {properties: {image: {type: FULL}}}
properties:
  name: {type: string, x-google-marketplace: {type: NAME}}
  namespace: {type: string, x-google-marketplace: {type: NAMESPACE}}
";

/// Writes the files in a new folder, whose name has a space.
pub fn folder(files: &[(&str, &str)]) -> TempDir {
    let dir = TempDir::with_prefix("an app ").unwrap();
    for (name, text) in files {
        let path = dir.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    dir
}

pub fn schema(text: &str) -> Result<Schema> {
    Schema::read(&Document::parse(SCHEMA, text)?.root(), None)
}

fn for_tests() -> OpenOptions {
    OpenOptions { test: true, ..OpenOptions::default() }
}

fn files_of(package: &Package) -> Vec<&str> {
    package.manifests.iter().map(|template| &*template.file).collect()
}

#[test]
fn every_fault_of_a_schema_is_reported_with_its_field_and_line() {
    let properties = "  a: {type: strng}\n  b: {type: integer, default: many}\n  c:\n    type: string\n    \
                      x-google-marketplace: {type: GENERATED_PASWORD}\n";
    let problems = schema(&format!("{SCHEMA_START}{properties}")).unwrap_err();
    let places: Vec<_> =
        problems.iter().map(|problem| (problem.field.as_deref().unwrap(), problem.line.unwrap())).collect();
    assert_eq!(
        places,
        [("properties.a.type", 9), ("properties.b.default", 10), ("properties.c.x-google-marketplace.type", 13)]
    );
    assert_eq!(problems.0[2].fix.as_deref(), Some("did you mean `GENERATED_PASSWORD`?"));
    assert_eq!(problems.class(), Some(Class::Package));
}

#[test]
fn defaults_and_choices_take_the_propertys_type() {
    let properties = "  v: {type: string, default: 1.10}\n  n: {type: int, enum: ['3', 5], default: '3'}\n";
    let schema = schema(&format!("{SCHEMA_START}{properties}")).unwrap();
    assert_eq!(schema.property("v").unwrap().default, Some("1.10".into()));
    assert_eq!(schema.property("n").unwrap().default, Some(3.into()));
    assert_eq!(schema.property("n").unwrap().allowed, [3, 5]);
}

#[test]
fn the_overlay_replaces_properties_and_files_of_the_same_name() {
    let schema = format!("{SCHEMA_START}  size: {{type: integer, default: 9}}\n");
    for overlay in ["app-test", "app/apptest/deployer"] {
        let dir = folder(&[
            ("app/schema.yaml", &schema),
            ("app/manifest/a.yaml", ""),
            ("app/manifest/b.yaml", ""),
            (&format!("{overlay}/schema.yaml"), "required: [x]\nproperties: {size: {type: integer, default: 1}}"),
            (&format!("{overlay}/manifest/a.yaml"), ""),
        ]);
        let package = Package::open(&dir.path().join("app"), &for_tests()).unwrap();
        assert_eq!(package.schema.property("size").unwrap().default, Some(1.into()));
        assert!(package.schema.required.is_empty());
        let replaced = format!("{}/manifest/a.yaml", overlay.trim_start_matches("app/"));
        assert_eq!(files_of(&package), [&replaced, "manifest/b.yaml"]);
    }
}

#[test]
fn the_overlay_cannot_change_what_the_marketplace_does_for_a_property() {
    let overlay = ("apptest/deployer/schema.yaml", "properties: {name: {type: string}}");
    let dir = folder(&[("schema.yaml", SCHEMA_START), ("manifest/a.yaml", ""), overlay]);
    let problems = Package::open(dir.path(), &for_tests()).err().unwrap();
    assert!(problems.to_string().contains("changes this property's x-google-marketplace.type"), "{problems}");
}

#[test]
fn what_editors_leave_behind_is_not_a_template() {
    let litter = ["a.yaml~", ".a.yaml.swp", "#a.yaml#", "a.yaml.orig", "._a.yaml", "a.yaml"]
        .map(|name| format!("manifest/{name}"));
    let mut files: Vec<_> = litter.iter().map(|name| (name.as_str(), "")).collect();
    files.push(("schema.yaml", SCHEMA_START));
    assert_eq!(files_of(&Package::open(folder(&files).path(), &for_tests()).unwrap()), ["manifest/a.yaml"]);
}

#[test]
fn a_link_may_point_within_the_package_only() {
    let dir = folder(&[("app/schema.yaml", SCHEMA_START), ("app/manifest/a", ""), ("app/b", ""), ("private", "")]);
    let app = dir.path().join("app");
    symlink("../b", app.join("manifest/b")).unwrap();
    assert_eq!(files_of(&Package::open(&app, &for_tests()).unwrap()), ["manifest/a", "manifest/b"]);
    symlink("../../private", app.join("manifest/c")).unwrap();
    let problems = Package::open(&app, &for_tests()).err().unwrap();
    assert_eq!(problems.0[0].to_string(), "this is a link that leads out of the package (manifest/c)");
}

#[test]
fn a_loop_of_links_is_refused() {
    let dir = folder(&[("schema.yaml", SCHEMA_START), ("manifest/a", "")]);
    symlink(".", dir.path().join("manifest/again")).unwrap();
    assert_eq!(Package::open(dir.path(), &for_tests()).err().unwrap().class(), Some(Class::Package));
}

#[test]
fn text_is_utf8_or_marked_utf16() {
    assert_eq!(files::decode(b"\xef\xbb\xbfa: \xc3\xa9", "f").unwrap(), "a: é");
    assert_eq!(files::decode(b"\xff\xfea\0:\0", "f").unwrap(), "a:");
    assert_eq!(files::decode(b"a: b\nc: \xe9", "f").unwrap_err().to_string(), "the file is not UTF-8 text (f:2)");
}

#[test]
fn variables_are_found_as_envsubst_finds_them() {
    let text = "$a ${a}b $ab $$a ${a ${a:-x} $1 $ ${} $a.b $a_ é$aé$";
    let filled = substitute(text, |name| (name == "a").then_some("$a!"));
    assert_eq!(filled, "$a! $a!b $ab $$a! ${a ${a:-x} $1 $ ${} $a!.b $a_ é$a!é$");
}

#[test]
fn random_text_without_known_variables_stays_as_written() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..5_000 {
        let text: String =
            (0..random.usize(..12)).filter_map(|_| random.choice(['$', '{', '}', 'a', '_', '1', 'é'])).collect();
        assert_eq!(substitute(&text, |_| None::<&str>), text);
        assert!(substitute(&text, |_| Some("")).len() <= text.len());
    }
}

#[test]
fn an_image_name_splits_around_ports_and_digests() {
    use ImagePart::{Registry, RepoWithoutRegistry, Tag};
    let parts = |name| [Registry, RepoWithoutRegistry, Tag].map(|part| ImageName::new(name).part(part).unwrap_or("-"));
    assert_eq!(parts("host:5000/a/b:1.0"), ["host:5000", "a/b", "1.0"]);
    assert_eq!(parts("host:5000/a"), ["host:5000", "a", "-"]);
    assert_eq!(parts("host/a:1@sha256:ff"), ["host", "a", "1@sha256:ff"]);
    assert_eq!(parts("host:1/a@sha256:ff"), ["host:1", "a@sha256", "ff"]);
    assert_eq!(parts("a:1"), ["-", "-", "1"]);
}
