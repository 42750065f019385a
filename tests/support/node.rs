//! What `.ci/node` provides besides the cluster.

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("this test needs {name}: run it as .ci/run does"))
}

/// The host and port of the registry. The binary finds its password in `DOCKER_CONFIG`.
pub fn registry() -> String {
    variable("NODE_REGISTRY")
}

/// An image that the node can run.
pub fn busybox() -> String {
    variable("NODE_BUSYBOX")
}

/// A new prefix in the registry, with busybox as the sample app's images and no deployer yet.
pub fn sample_prefix() -> String {
    let prefix = format!("{}/{}", registry(), super::unique("sample"));
    for image in ["", "/sidecar"] {
        crane(&["copy", &busybox(), &format!("{prefix}{image}:1.0.0")]);
    }
    prefix
}

/// Runs `crane`, a registry client that shares nothing with ours.
#[track_caller]
pub fn crane(arguments: &[&str]) -> super::Run {
    super::Run::of(std::process::Command::new("crane").args(arguments)).succeeds()
}

/// The path of what `.ci/image` has built: `deployer`, a static binary, or an image such as `sample.tar`.
pub fn built(file: &str) -> String {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("image").join(file);
    assert!(path.exists(), "this test needs {}: run .ci/image", path.display());
    path.to_str().unwrap().to_owned()
}
