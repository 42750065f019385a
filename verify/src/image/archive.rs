//! An image as one file: an OCI layout, which containerd and Podman load, with the `manifest.json` that Docker wants.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::json;
use tar::EntryType;

use super::Built;
use super::layer::header;
use super::oci::{self, Blob};

/// Replaces `path` once the archive is whole.
pub fn write(image: &Built, path: &Path) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    // The user's umask narrows this, as for any new file.
    let file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    let mut tar = tar::Builder::new(BufWriter::new(file.as_file()));

    let tagged = image.names.iter().map(|name| {
        let mut entry = json!(image.manifest.descriptor);
        entry["annotations"] =
            json!({"io.containerd.image.name": name.to_string(), "org.opencontainers.image.ref.name": name.tag()});
        entry
    });
    let for_docker = json!([{
        "Config": blob_path(&image.config),
        "RepoTags": image.names.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "Layers": image.layers.iter().map(blob_path).collect::<Vec<_>>(),
    }]);
    for (name, document) in [
        ("oci-layout", json!({"imageLayoutVersion": "1.0.0"})),
        ("index.json", json!({"schemaVersion": 2, "mediaType": oci::INDEX, "manifests": tagged.collect::<Vec<_>>()})),
        ("manifest.json", for_docker),
    ] {
        let text = document.to_string();
        tar.append_data(&mut header(EntryType::Regular, 0o644, text.len() as u64), name, text.as_bytes())?;
    }

    // A base can have the same layer twice.
    let blobs = image.layers.iter().chain([&image.config, &image.manifest]);
    for (name, blob) in blobs.map(|blob| (blob_path(blob), blob)).collect::<BTreeMap<_, _>>() {
        tar.append_data(&mut header(EntryType::Regular, 0o644, blob.file.metadata()?.len()), name, blob.open()?)?;
    }
    tar.into_inner()?.flush()?;
    file.persist(path)?;
    Ok(())
}

fn blob_path(blob: &Blob) -> String {
    format!("blobs/{}", blob.descriptor.digest.replace(':', "/"))
}
