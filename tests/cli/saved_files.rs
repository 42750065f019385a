//! An app as people save, copy and mount it renders as the clean one does.

use serde_json::Value;

use crate::support::{App, Archive, deployer};

const CHART: [&str; 5] =
    ["Chart.yaml", "crds/limit.yaml", "templates/app.yaml", "templates/application.yaml", "templates/hooks.yaml"];
/// How macOS starts a file of attributes.
const APPLE_DOUBLE: &[u8] = b"\0\x05\x16\x07\0\x02\0\0Mac OS X\xff";

fn clean() -> App {
    App::case("helm-features")
}

#[track_caller]
fn objects(path: &str) -> Value {
    let mut objects = deployer(&["render", path, "--output", "json"]).succeeds().json();
    // Their content may be random.
    objects["items"].as_array_mut().unwrap().retain(|object| object["kind"] != "Secret");
    assert!(objects["items"][2].is_object(), "{objects}");
    objects
}

#[track_caller]
fn assert_as_clean(app: &App) {
    assert_eq!(objects(app.arg()), objects(clean().arg()));
}

/// The app with its chart moved into `archive`, below `top`.
fn archived(name: &str, top: &str, archive: Archive) -> App {
    let app = clean();
    let add = |archive: Archive, file| archive.file(&format!("{top}/{file}"), app.read(&format!("chart/demo/{file}")));
    let archive = CHART.into_iter().fold(archive, add).finish();
    std::fs::remove_dir_all(app.path().join("chart")).unwrap();
    app.write(&format!("chart/{name}"), archive)
}

#[test]
fn line_endings_and_byte_order_marks_change_nothing() {
    let forms: [fn(String) -> String; 4] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.trim_end().to_owned(),
        |text| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")),
    ];
    for form in forms {
        let files = CHART.map(|file| format!("chart/demo/{file}"));
        let files = files.iter().map(String::as_str).chain(["schema.yaml", "values.yaml"]);
        assert_as_clean(&files.fold(clean(), |app, file| {
            let text = form(app.read(file));
            app.write(file, text)
        }));
    }
}

#[test]
fn an_archive_may_have_either_ending_and_any_top_folder() {
    for (name, top) in [("demo.tar.gz", "chart"), ("demo-1.0.0.tgz", "demo"), ("my demo.tgz", "./my demo")] {
        assert_as_clean(&archived(name, top, Archive::new()));
    }
}

#[test]
fn what_macos_and_editors_add_is_passed_over() {
    let litter = ["._app.yaml", ".DS_Store", ".app.yaml.swp", "app.yaml~", "#app.yaml#", "app.yaml.bak"];
    let archive = Archive::new().file("._demo", APPLE_DOUBLE).file("__MACOSX/demo/._Chart.yaml", APPLE_DOUBLE);
    let archive = litter.iter().fold(archive, |it, name| it.file(&format!("demo/templates/{name}"), APPLE_DOUBLE));
    assert_as_clean(&archived("demo.tgz", "demo", archive).write("chart/._demo.tgz", APPLE_DOUBLE));
    for folder in ["chart", "chart/demo/templates", "chart/demo/crds", "manifest"] {
        assert_as_clean(&litter.iter().fold(clean(), |app, name| app.write(&format!("{folder}/{name}"), APPLE_DOUBLE)));
    }
}

#[test]
fn the_lock_that_emacs_leaves_is_passed_over() {
    for folder in ["chart/demo", "chart/demo/templates", "manifest"] {
        assert_as_clean(&clean().link(&format!("{folder}/.#app.yaml"), "user@host.1234"));
    }
}

#[test]
fn values_may_be_a_mounted_config_map() {
    let values = clean().read("values.yaml");
    let app = clean().remove("values.yaml").link("values/..data", "..2027_01_02");
    assert_as_clean(&values.lines().filter_map(|line| line.split_once(": ")).fold(app, |app, (name, value)| {
        app.write(&format!("values/..2027_01_02/{name}"), value)
            .link(&format!("values/{name}"), format!("..data/{name}"))
    }));
}

#[test]
fn paths_may_have_spaces() {
    let source = clean();
    let app = App::empty().copy(source.path(), "my apps/the app");
    let path = app.path().join("my apps/the app");
    std::fs::rename(path.join("chart/demo"), path.join("chart/my demo")).unwrap();
    assert_eq!(objects(path.to_str().unwrap()), objects(source.arg()));
}
