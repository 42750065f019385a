//! Deployer images in a real registry, and as the Job on a real node.

use std::fs;
use std::process::Command;

use base64::prelude::*;
use serde_json::{Value, json};
use verify::image::{Image, Name, SERVICE_NAME_ANNOTATION};

use crate::support::node::{built, busybox, crane, registry, sample_prefix};
use crate::support::{App, Cluster, Run, command, unique};

/// The static binary packages `app` as release 1.0.0, with itself inside.
fn package(app: &App, prefix: &str, flags: &[&str]) -> Run {
    let mut package = Command::new(built("deployer"));
    Run::of(
        package
            .args(["package", app.arg(), "--registry", prefix, "--tag", "1.0.0", "--service-name", "demo"])
            .args(flags),
    )
}

/// Runs `image` as Marketplace runs a deployer, but with a read-only root, and gives the log of a run that succeeded.
fn run_job(image: &str, prefix: &str, command: Option<&str>) -> String {
    let cluster = Cluster::node();
    let namespace = cluster.namespace();
    let objects = |kind| format!("/api/v1/namespaces/{namespace}/{kind}");
    cluster.placeholder(&namespace, "demo");
    cluster.deployer_account(&namespace, "demo", &[]);
    let values = json!({"name": "demo", "namespace": namespace, "__image_repo_prefix__": prefix});
    let config =
        json!({"metadata": {"name": "demo-deployer-config"}, "stringData": {"values.yaml": values.to_string()}});
    cluster.create(&objects("secrets"), &config);
    let container = json!({
        "name": "deployer",
        "image": image,
        "command": command.map(|command| [command]),
        "env": [{"name": "DEPLOYER_SETTLE", "value": "0"}],
        "securityContext": {"readOnlyRootFilesystem": true, "runAsNonRoot": true},
        "volumeMounts": [{"name": "config", "mountPath": "/data/values.yaml", "subPath": "values.yaml", "readOnly": true}],
    });
    let spec = json!({
        "serviceAccountName": "demo-deployer-sa",
        "restartPolicy": "Never",
        "containers": [container],
        "volumes": [{"name": "config", "secret": {"secretName": "demo-deployer-config"}}],
    });
    cluster.create(&objects("pods"), &json!({"metadata": {"name": "job"}, "spec": spec}));

    let ended = |pod: &Value| matches!(pod["status"]["phase"].as_str(), Some("Succeeded" | "Failed"));
    let pod = cluster.wait_for(&objects("pods/job"), ended);
    let log = cluster.get(&objects("pods/job/log")).as_str().unwrap_or_default().to_owned();
    assert_eq!(pod["status"]["phase"], "Succeeded", "{log}\n{}", pod["status"]);
    assert_eq!(cluster.phase(&namespace, "demo"), "Success");
    log
}

/// The smoke run of a pushed sample app, whose deployer runs as the Job under its own account.
fn verify_sample(image: &str) {
    let run = Cluster::node().deployer(&["verify", "--deployer", image, "--settle", "1"]);
    run.succeeds().says("SMOKE_TEST ok: sidecar_writes_the_status");
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

fn fetch(name: &str) -> Result<Image, deployer::problem::Problem> {
    block_on(Image::fetch(&Name::parse(name)?))
}

/// The programs in an image, as another client sees it. Buildah leaves empty files where it mounted /etc/hosts and the like.
fn executables(image: &str) -> Vec<String> {
    let files = Command::new("crane").args(["export", image, "-"]).output().unwrap().stdout;
    let mut files = tar::Archive::new(&files[..]);
    let files = files.entries().unwrap().map(Result::unwrap).filter(|file| file.size() > 0);
    files
        .filter(|file| file.header().mode().unwrap() & 0o111 != 0)
        .map(|file| file.path().unwrap().display().to_string())
        .collect()
}

#[test]
#[ignore = "needs .ci/image and .ci/node"]
fn a_pushed_image_installs_and_tests_the_sample_app() {
    let prefix = sample_prefix();
    let digest = package(&App::sample(), &prefix, &["--push", "-o", "json"]).succeeds().json()["digest"].clone();
    package(&App::sample(), &prefix, &["--push"]).succeeds().says(digest.as_str().unwrap());
    for tag in ["1.0.0", "1.0"] {
        assert_eq!(crane(&["digest", &format!("{prefix}/deployer:{tag}")]).stdout.trim(), digest);
    }
    let image = format!("{prefix}/deployer:1.0");
    crane(&["validate", "--remote", &image]);
    assert_eq!(executables(&image), ["bin/deployer"]);

    verify_sample(&image);
}

#[test]
#[ignore = "needs .ci/image and .ci/node"]
fn an_archive_loads_into_containerd_and_reads_as_dockers() {
    let (app, prefix) = (App::sample(), format!("registry.example.com/{}", unique("archive")));
    let archive = format!("{}/image.tar", app.arg());
    package(&app, &prefix, &["--archive", &archive]).succeeds();
    crane(&["validate", "--tarball", &archive]);
    Run::of(Command::new("ctr").args(["--namespace", "k8s.io", "images", "import", &archive])).succeeds();
    run_job(&format!("{prefix}/deployer:1.0"), &sample_prefix(), None);
}

#[test]
#[ignore = "needs .ci/image and .ci/node"]
fn the_dockerfiles_images_install_their_apps() {
    for target in ["sample", "chart", "manifest"] {
        let prefix = sample_prefix();
        let image = format!("{prefix}/deployer:1.0.0");
        crane(&["push", &built(&format!("{target}.tar")), &image]);
        assert_eq!(executables(&image), ["bin/deployer"]);
        let files = block_on(async { Image::fetch(&Name::parse(&image)?).await?.filesystem().await }).unwrap();
        let schema = fs::read_to_string(files.unpack_app().unwrap().app().join("schema.yaml")).unwrap();
        assert!(schema.contains(r#"publishedVersion: "1.0.0""#), "{schema}");
        if target == "sample" {
            verify_sample(&image);
        } else {
            run_job(&image, &prefix, None);
        }
    }
}

#[test]
#[ignore = "needs .ci/image and .ci/node"]
fn a_binary_that_is_not_static_takes_the_one_in_the_base() {
    let (app, prefix) = (App::sample(), sample_prefix());
    // This base has another app in it, which must not be installed too.
    let base = format!("{prefix}/base:1");
    crane(&["push", &built("manifest.tar"), &base]);
    let package = ["package", app.arg(), "--registry", &prefix, "--tag", "1.0.0", "--push"];
    Run::of(&mut command(&package)).exits(2).says("--binary");
    Run::of(command(&package).args(["--base", &base])).succeeds();
    run_job(&format!("{prefix}/deployer:1.0.0"), &prefix, None);
}

#[test]
#[ignore = "needs .ci/image and .ci/node"]
fn a_base_keeps_its_programs_also_where_bin_is_a_link() {
    let app = App::sample().replace("apptest/deployer/schema.yaml", "$REGISTRY:", "$REGISTRY/deployer:");
    let prefix = sample_prefix();
    let (base, layer) = (format!("{prefix}/base:1"), format!("{}/../layer.tar", app.arg()));
    let script = r#"mkdir usr; crane export "$0" - | tar -x -C usr bin; ln -s usr/bin bin; tar -cf "$1" usr bin"#;
    Run::of(Command::new("sh").args(["-ec", script, &busybox(), &layer]).current_dir(app.path().join(".."))).succeeds();
    crane(&["append", "--new_layer", &layer, "--new_tag", &base]);
    package(&app, &prefix, &["--push", "--base", &base]).exits(11).says("Marketplace needs linux/amd64");
    crane(&["mutate", "--set-platform", "linux/amd64", "--user", "65532", &base]);

    package(&app, &prefix, &["--push", "--base", &base]).succeeds();
    let log = run_job(&format!("{prefix}/deployer:1.0.0"), &prefix, Some("/bin/deploy_with_tests.sh"));
    assert!(log.contains("ok: front_page_greets"), "{log}");

    let app = app.replace("apptest/deployer/sample/templates/tester.yaml", "- sh\n", "- kubectl\n");
    package(&app, &prefix, &["--push", "--base", &base]).exits(11).says("it runs `kubectl`");
}

#[test]
#[ignore = "needs .ci/node"]
fn an_index_gives_its_amd64_image_with_its_app_annotations_and_tags() {
    let (app, prefix) = (App::sample(), format!("{}/{}", registry(), unique("index")));
    let flags = ["--binary=/bin/busybox", "--push", "--service-name=demo", "--env=TESTER_TIMEOUT=9", "--tag=1.0.0"];
    Run::of(command(&["package", app.arg(), "--registry", &prefix]).args(flags)).succeeds();
    let [amd, arm, both, arm_only] = ["1.0.0", "arm", "both", "arm-only"].map(|tag| format!("{prefix}/deployer:{tag}"));
    crane(&["mutate", "--set-platform", "linux/arm64", "--tag", &arm, &busybox()]);
    crane(&["index", "append", "--manifest", &arm, "--manifest", &amd, "--tag", &both]);
    crane(&["index", "append", "--manifest", &arm, "--tag", &arm_only]);

    block_on(async {
        let digest = crane(&["digest", &both]).stdout.trim().to_owned();
        let image = Image::fetch(&Name::parse(&format!("{prefix}/deployer@{digest}")).unwrap()).await.unwrap();
        assert_eq!((&*image.platform, &image.digest), ("linux/amd64", &digest));
        assert_eq!(image.annotations[SERVICE_NAME_ANNOTATION], "services/demo");
        assert_eq!(image.variable("TESTER_TIMEOUT"), Some("9"));
        assert_eq!(image.digest_of_tag("both").await, Ok(Some(digest)));
        assert_eq!(image.digest_of_tag("2.0").await, Ok(None));
        let unpacked = image.filesystem().await.unwrap().unpack_app().unwrap();
        let tester = fs::read_to_string(unpacked.app().join("../data-test/sample/templates/tester.yaml")).unwrap();
        assert_eq!(tester, app.read("apptest/deployer/sample/templates/tester.yaml"));
    });
    assert!(fetch(&arm).unwrap().check_platform().is_err());
    assert!(fetch(&arm_only).err().unwrap().message.contains("built for linux/arm64"));
    assert!(fetch(&format!("{prefix}/missing:1")).err().unwrap().message.contains("no such image"));
}

#[test]
#[ignore = "needs .ci/node"]
fn a_missing_or_wrong_password_is_forbidden_and_never_shown() {
    let login = BASE64_STANDARD.encode("tests:canary");
    let app = App::sample().write("../wrong/config.json", json!({"auths": {registry(): {"auth": login}}}).to_string());
    for (config, reason) in [("../none", "gives no credentials"), ("../wrong", "does not accept the credentials")] {
        let mut push = command(&["package", app.arg(), "--binary=/bin/busybox", "--push", "--tag=1.0.0", "--registry"]);
        push.arg(format!("{}/refused", registry())).env("DOCKER_CONFIG", app.path().join(config));
        Run::of(&mut push).exits(15).says(reason).says("docker login").never_says("canary").never_says(&login);
    }
}
