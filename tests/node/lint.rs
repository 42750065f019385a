//! `deployer lint` on images in a real registry.

use verify::image::SERVICE_NAME_ANNOTATION;

use crate::support::node::{busybox, crane, registry};
use crate::support::{App, Run, deployer, unique};

/// Pushes `app` as release 1.0.0, and gives its prefix. Lint runs nothing, so any static program serves as the binary.
fn push(app: &App, flags: &[&str]) -> String {
    let prefix = format!("{}/{}", registry(), unique("lint"));
    let package = ["package", app.arg(), "--registry", &prefix, "--tag=1.0.0", "--binary=/bin/busybox", "--push"];
    deployer(&[&package, flags].concat()).succeeds();
    prefix
}

fn lint(image: &str) -> Run {
    deployer(&["lint", "--deployer", image])
}

#[test]
#[ignore = "needs .ci/node"]
fn a_packaged_image_passes_and_the_apps_other_images_are_advice() {
    let prefix = push(&App::case("kubectl-accepts-this"), &["--service-name=demo"]);
    let image = format!("{prefix}/deployer:1.0");
    lint(&image).succeeds().says("no such image");
    crane(&["copy", &busybox(), &format!("{prefix}:1.0.0")]);
    lint(&image).succeeds().says("is missing").says("no tag `1.0`");
}

#[test]
#[ignore = "needs .ci/node"]
fn an_images_faults_are_reported_with_its_apps() {
    let pushed = format!("{}/deployer:1.0.0", push(&App::case("sidecars"), &[]));
    let image = format!("{}/{}/installer:1.0.0", registry(), unique("lint"));
    let label = format!("{SERVICE_NAME_ANNOTATION}=services/demo");
    crane(&["mutate", "--set-platform", "linux/arm64", "--label", &label, "--tag", &image, &pushed]);
    lint(&image)
        .exits(11)
        .says("built for linux/arm64")
        .says("as a label, which does not count")
        .says("no tag `1.0`")
        .says("does not end in /deployer")
        .says("proxy:0.4");
    lint(&busybox()).exits(11).says("cannot run /bin/deploy.sh").says("no /data/schema.yaml");
}

#[test]
#[ignore = "needs .ci/node"]
fn a_command_that_the_image_lacks_is_an_error() {
    let properties = "\nproperties:\n  debug: {type: boolean, default: false}\n  \
                      me: {type: string, x-google-marketplace: {type: DEPLOYER_IMAGE}}\n";
    let workload = "{{#if debug}}\napiVersion: apps/v1\nkind: Deployment\nmetadata: {name: shell}\n\
                    spec: {template: {spec: {containers: [{name: shell, image: '{{me}}', command: [bash]}]}}}\n{{/if}}";
    let app = App::case("kubectl-accepts-this").replace("schema.yaml", "\nproperties:\n", properties);
    let prefix = push(&app.write("manifest/shell.hbs", workload), &["--service-name=demo"]);
    lint(&format!("{prefix}/deployer:1.0.0")).exits(11).says("for `bash`, which it lacks");
}
