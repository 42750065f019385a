//! An app in a temporary folder, which a test may change.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{root, shared};

/// Files are named relative to the app, so its test overlay is `../data-test/`.
pub struct App {
    path: PathBuf,
    _folder: TempDir,
}

impl App {
    /// An app with no files yet.
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("data");
        fs::create_dir(&path).unwrap();
        Self { path, _folder: folder }
    }

    /// A folder of `tests/cases`, laid over `tests/cases/common`. Its name is `demo` and its namespace `shop`.
    pub fn case(name: &str) -> Self {
        let cases = root().join("tests/cases");
        Self::empty().copy(&cases.join("common"), "").copy(&cases.join(name), "")
    }

    /// The sample app. Its name is `sample` and its namespace `default`.
    pub fn sample() -> Self {
        ["schema.yaml", "values.yaml", "chart", "apptest"]
            .iter()
            .fold(Self::empty(), |app, part| app.copy(&root().join(part), part))
    }

    /// A real Marketplace app, with its test overlay. A test that needs it is `#[ignore]`d.
    pub fn real(name: &str) -> Self {
        let source = shared("apps").join(name);
        let app = Self::empty().copy(&source.join("data"), "");
        if source.join("data-test").exists() { app.copy(&source.join("data-test"), "../data-test") } else { app }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The path, as an argument.
    pub fn arg(&self) -> &str {
        self.path.to_str().unwrap()
    }

    /// Moves a case out of `shop`, so that it can share a cluster with other tests.
    pub fn in_namespace(self, namespace: &str) -> Self {
        self.replace("values.yaml", "namespace: shop", &format!("namespace: {namespace}"))
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path.join(file)).unwrap()
    }

    pub fn write(self, file: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.path.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Makes `file` a symbolic link.
    pub fn link(self, file: &str, target: impl AsRef<Path>) -> Self {
        let app = self.write(file, "").remove(file);
        std::os::unix::fs::symlink(target, app.path.join(file)).unwrap();
        app
    }

    pub fn append(self, file: &str, text: &str) -> Self {
        let content = self.read(file) + text;
        self.write(file, content)
    }

    /// Replaces every `old`, of which there must be one at least.
    #[track_caller]
    pub fn replace(self, file: &str, old: &str, new: &str) -> Self {
        let content = self.read(file);
        assert!(content.contains(old), "{file} has no {old:?}");
        self.write(file, content.replace(old, new))
    }

    pub fn remove(self, file: &str) -> Self {
        fs::remove_file(self.path.join(file)).unwrap();
        self
    }

    /// Copies the file or folder `source` to `destination`.
    pub fn copy(self, source: &Path, destination: &str) -> Self {
        if source.is_file() {
            return self.write(destination, fs::read(source).unwrap());
        }
        let entries = fs::read_dir(source).unwrap_or_else(|error| panic!("{}: {error}", source.display()));
        entries.map(Result::unwrap).fold(self, |app, entry| {
            app.copy(&entry.path(), Path::new(destination).join(entry.file_name()).to_str().unwrap())
        })
    }
}
