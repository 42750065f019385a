//! What the black-box tests share: real clusters, a small API client, test apps and the binary itself.
//!
//! ```ignore
//! let cluster = Cluster::newest();
//! let namespace = cluster.namespace();
//! cluster.placeholder(&namespace, "demo");
//! let app = App::case("sidecars").in_namespace(&namespace);
//! cluster.deployer(&["deploy", app.arg()]).succeeds();
//! ```

#![allow(dead_code, unused_imports, reason = "each test binary uses a part")]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic, reason = "a helper fails its test by panicking")]

mod api;
mod app;
mod archive;
mod cluster;
mod http;
pub mod node;
pub mod objects;
mod proxy;
mod run;
mod site;
mod webhook;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use api::Api;
pub use app::App;
pub use archive::Archive;
pub use cluster::{Account, Cluster, VERSIONS, application_path};
pub use http::{Listener, Request, respond};
pub use proxy::{Fault, Proxy};
pub use run::{Run, command, deployer};
pub use site::{OBJECTS, Running, Site, rule};
pub use webhook::Webhook;

/// The top of the repository, which is also the sample app.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// `path` within the real apps and charts that are kept beside the repository. A test that needs it is `#[ignore]`d.
pub fn shared(path: &str) -> PathBuf {
    let path = root().join("../shared").join(path);
    assert!(path.exists(), "this test needs {}", path.display());
    path
}

/// `prefix` with a random ending, for a name that no other test uses.
pub fn unique(prefix: &str) -> String {
    format!("{prefix}-{}", std::iter::repeat_with(fastrand::lowercase).take(8).collect::<String>())
}

/// Asks until there is an answer. The limit is long, since it only has to end a test that would hang.
#[track_caller]
pub fn wait_for<T>(what: &str, mut answer: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(answer) = answer() {
            return answer;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Waits until `holds`.
#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}
