//! `deployer package`, as far as it goes without a registry. `tests/node` pushes the images and runs them.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{App, Run, command, deployer, shared};

const ANNOTATION: &str = "com.googleapis.cloudmarketplace.product.service.name";

/// As much of an executable as tells its processor, and by its one segment whether it needs a loader.
pub fn program(machine: u8, segment: u8) -> Vec<u8> {
    let mut program = vec![0; 120];
    program[..6].copy_from_slice(b"\x7fELF\x02\x01");
    for (at, byte) in [(18, machine), (32, 64), (54, 56), (56, 1), (64, segment)] {
        program[at] = byte;
    }
    program
}

/// Packages `app` as release 1.4.2 into `image.tar` beside it. Later flags win.
fn package(app: &App, flags: &[&str]) -> Run {
    let beside = app.path().parent().unwrap();
    fs::write(beside.join("static"), program(62, 1)).unwrap();
    let mut package = command(&["package", app.arg()]);
    for (flag, value) in [
        ("--registry", "registry.example.com:5000/acme"),
        ("--tag", "1.4.2"),
        ("--binary", "static"),
        ("--archive", "image.tar"),
    ] {
        if !flags.contains(&flag) {
            package.args([flag, value]);
        }
    }
    Run::of(package.args(flags).current_dir(beside))
}

/// Each entry's mode, and its content or where it links to.
type Entries = BTreeMap<String, (u32, Vec<u8>)>;

fn untar(archive: impl Read) -> Entries {
    let mut archive = tar::Archive::new(archive);
    let read = |mut entry: tar::Entry<_>| {
        let mut content = entry.link_name_bytes().unwrap_or_default().into_owned();
        entry.read_to_end(&mut content).unwrap();
        (entry.path().unwrap().display().to_string(), (entry.header().mode().unwrap(), content))
    };
    archive
        .entries()
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| !entry.header().entry_type().is_dir())
        .map(read)
        .collect()
}

struct Image {
    index: Value,
    manifest: Value,
    config: Value,
    files: Entries,
}

impl Image {
    fn of(app: &App) -> Self {
        let archive = untar(fs::File::open(app.path().join("../image.tar")).unwrap());
        let blob = |it: &Value| &archive[&format!("blobs/{}", it["digest"].as_str().unwrap().replace(':', "/"))].1[..];
        let parse = |bytes| serde_json::from_slice::<Value>(bytes).unwrap();
        let index = parse(&archive["index.json"].1);
        let manifest = parse(blob(&index["manifests"][0]));
        let layers = manifest["layers"].as_array().unwrap().iter();
        let files = layers.flat_map(|layer| untar(flate2::read::GzDecoder::new(blob(layer)))).collect();
        Self { config: parse(blob(&manifest["config"])), index, manifest, files }
    }

    fn text(&self, path: &str) -> &str {
        str::from_utf8(&self.files[path].1).unwrap()
    }

    /// The app as the Job sees it.
    fn unpack(&self) -> App {
        self.files.iter().fold(App::empty(), |app, (path, (_, content))| app.write(&format!("../{path}"), content))
    }
}

#[test]
fn the_image_has_one_executable_both_tags_the_annotation_and_a_filled_schema() {
    let app = App::sample();
    let run =
        package(&app, &["--service-name", "demo.example.com", "--env", "TESTER_TIMEOUT=900", "-o", "json"]).succeeds();
    let image = Image::of(&app);

    for (entry, tag) in [(0, "1.4.2"), (1, "1.4")] {
        let entry = &image.index["manifests"][entry];
        assert_eq!(
            entry["annotations"]["io.containerd.image.name"],
            format!("registry.example.com:5000/acme/deployer:{tag}")
        );
        assert_eq!(entry["digest"], run.json()["digest"]);
    }
    assert_eq!(image.manifest["annotations"][ANNOTATION], "services/demo.example.com");
    assert_eq!([&image.config["os"], &image.config["architecture"]], ["linux", "amd64"]);
    let settings = &image.config["config"];
    assert_eq!((&settings["User"], &settings["Entrypoint"]), (&json!("65532:65532"), &json!(["/bin/deploy.sh"])));
    assert!(settings["Env"].as_array().unwrap().contains(&json!("TESTER_TIMEOUT=900")));

    let with_mode = |wanted| image.files.iter().filter(move |(_, (mode, _))| *mode == wanted).map(|(path, _)| path);
    assert!(with_mode(0o755).eq(["bin/deployer"]));
    assert_eq!(with_mode(0o644).count(), image.files.len() - 3);
    assert_eq!([image.text("bin/deploy.sh"), image.text("bin/deploy_with_tests.sh")], ["deployer"; 2]);
    assert!(image.text("data/schema.yaml").contains(r#"publishedVersion: "1.4.2""#));
    assert!(image.text("data-test/schema.yaml").contains("default: registry.example.com:5000/acme:1.4.2"));
}

#[test]
fn parameters_and_files_that_the_job_does_not_read_stay_out() {
    let mut app = App::sample().write("chart/sample/.helmignore", "*.key\n");
    for file in [
        "values/web.password",
        ".env",
        "notes/todo",
        "chart/values.yaml",
        "chart/sample/tls.key",
        "manifest/.app.yaml.swp",
        "apptest/deployer/values.yaml",
    ] {
        app = app.write(file, "secret: canary\n");
    }
    let app = app.write("values.yaml", "name: canary\n");
    package(&app, &[]).succeeds().says("--service-name");
    let image = Image::of(&app);
    let leaks = image.files.iter().filter(|(_, (_, content))| String::from_utf8_lossy(content).contains("canary"));
    assert_eq!(leaks.map(|(path, _)| path).collect::<Vec<_>>(), Vec::<&String>::new());
}

#[test]
fn packaging_twice_gives_one_archive_whatever_the_files_times_and_modes() {
    let (first, second) = (App::sample(), App::sample());
    let file = fs::File::open(second.path().join("chart/sample/Chart.yaml")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    file.set_permissions(fs::Permissions::from_mode(0o700)).unwrap();
    let archive = |app: &App| (package(app, &[]).succeeds().stdout, fs::read(app.path().join("../image.tar")).unwrap());
    assert!(archive(&first) == archive(&second));
    assert_ne!(archive(&first).0, archive(&second.append("chart/sample/values.yaml", "# changed\n")).0);
}

/// The kind and name of each object that `app` gives in test mode.
fn objects(app: &Path, flags: &[&str]) -> Vec<String> {
    let run = deployer(&[&["render", app.to_str().unwrap(), "--test"], flags].concat()).succeeds();
    run.stdout.lines().filter(|line| line.starts_with("kind: ")).map(str::to_owned).collect()
}

#[test]
fn the_app_in_the_image_renders_as_its_source_does() {
    let app = App::sample();
    package(&app, &[]).succeeds();
    let values = format!("--values={}/values.yaml", app.arg());
    let packaged = objects(Image::of(&app).unpack().path(), &[&values, "--registry=registry.example.com/acme"]);
    assert!(packaged.contains(&"kind: Pod".to_owned()));
    assert_eq!(packaged, objects(app.path(), &["--registry=registry.example.com/acme", "--tag=1.4.2"]));
}

#[test]
fn what_would_make_a_broken_image_is_refused() {
    let app = App::sample()
        .write("../dynamic", program(62, 3))
        .write("../arm", program(183, 1))
        .write("../short", b"\x7fELF\x02\x01");
    for binary in ["dynamic", "arm", "short"] {
        package(&app, &["--binary", binary]).exits(2).says("not a static linux/amd64 program");
    }
    package(&app, &["--tag", "1.4"]).exits(2).says("not a release's version");
    package(&app, &["--registry", "https://registry.example.com"]).exits(2).says("not an image's name");
    package(&app, &["--env", "TIMEOUT"]).exits(2).says("NAME=VALUE");
    package(&app, &["--archive", "missing/image.tar"]).exits(2).says("cannot write missing/image.tar");
    package(&App::case("sidecars"), &[]).exits(11).says("publishedVersion").says("1.0.0");
    package(&App::empty(), &[]).exits(11).says("no schema.yaml");
    std::os::unix::fs::symlink("../../../arm", app.path().join("chart/sample/outside")).unwrap();
    package(&app, &[]).exits(11).says("link");
    assert!(!app.path().join("../image.tar").exists());
}

#[test]
fn an_app_that_runs_a_shell_in_the_deployers_image_needs_a_base() {
    let app = App::sample().replace("apptest/deployer/schema.yaml", "$REGISTRY:", "$REGISTRY/deployer:");
    package(&app, &[]).exits(11).says("Pod sample-tester").says("it runs `sh`").says("--base");
}

#[test]
fn a_machine_with_no_certificate_authorities_gets_a_message() {
    let (app, nowhere) = (App::sample(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let base = format!("--base={}/base:1", nowhere.local_addr().unwrap());
    let mut package =
        command(&["package", app.arg(), "--registry=example.com/a", "--tag=1.0.0", "--archive=unused", &base]);
    package.env("SSL_CERT_FILE", app.path().join("none")).env("SSL_CERT_DIR", app.path().join("none"));
    Run::of(&mut package).exits(2).says("SSL_CERT_FILE");
}

#[test]
fn a_dockerfile_gets_its_schema_filled_or_a_message() {
    let app = App::sample();
    fs::set_permissions(app.path().join("chart"), fs::Permissions::from_mode(0o700)).unwrap();
    let finish = |tag| Run::of(command(&["finish-image", app.arg()]).env("REGISTRY", "example.com/a").env("TAG", tag));
    finish("").exits(11).says("--build-arg TAG");
    finish("2.0.1").succeeds();
    assert!(app.read("schema.yaml").contains(r#"publishedVersion: "2.0.1""#));
    assert!(app.read("apptest/deployer/schema.yaml").contains("default: example.com/a:2.0.1"));
    assert_eq!(fs::metadata(app.path().join("chart")).unwrap().permissions().mode() & 0o777, 0o755);
}

#[test]
fn shells_get_completions() {
    for shell in ["bash", "fish", "zsh"] {
        deployer(&["completions", shell]).succeeds().says("service-name");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn real_apps_are_packaged_whole_but_for_the_six_that_need_a_base() {
    let mut refused = Vec::new();
    for entry in fs::read_dir(shared("apps")).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_dir()) {
        let name = entry.file_name().into_string().unwrap();
        let app = App::real(&name);
        let run = package(&app, &["--tag", "1.2.3"]).never_says("does not render");
        if run.code != 0 {
            run.exits(11).says("--base");
            refused.push(name);
            continue;
        }
        let (packaged, values) = (Image::of(&app).unpack(), format!("--values={}/values.yaml", app.arg()));
        assert_eq!(objects(packaged.path(), &[&values]), objects(app.path(), &[]), "{name}");
    }
    refused.sort();
    assert_eq!(
        refused,
        ["flink-operator", "jaeger-operator", "nuclio", "orientdb", "prometheus-operator", "sonarqube"]
    );
}
