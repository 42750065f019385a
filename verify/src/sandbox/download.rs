//! Fetches a package from conda-forge into the cache. Many processes may ask for the same one at once.

use std::error::Error;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use deployer::problem::{Class, Problem};
use rattler_conda_types::{Channel, ChannelConfig, Subdir};
use rattler_package_streaming::{read::stream_tar_bz2, seek::stream_conda_content};
use reqwest::Url;

use super::catalog::Package;
use super::{Event, failed};
use crate::checksum::Sha256;
use crate::http::explain;

const PATIENCE: Duration = Duration::from_secs(30);

/// The address of conda-forge's linux-64 packages.
pub fn channel() -> Url {
    Channel::from_name("conda-forge", &ChannelConfig::default_with_root_dir(PathBuf::new()))
        .platform_url(Subdir::Linux64)
}

/// Makes `folder` hold the programs of `package`.
pub async fn fetch(package: Package, folder: &Path, progress: &impl Fn(Event<'_>)) -> Result<(), Problem> {
    fetch_from(&channel(), package, folder, progress).await
}

async fn fetch_from(
    channel: &Url,
    package: Package,
    folder: &Path,
    progress: &impl Fn(Event<'_>),
) -> Result<(), Problem> {
    let unwritable = || failed(format!("write to {}", folder.display()));
    let lock = lock(folder, || progress(Event::Waiting { package: package.name })).await.map_err(unwritable())?;
    if folder.is_dir() {
        return Ok(());
    }

    let mut archive = tempfile::tempfile_in(folder.parent().unwrap_or(folder)).map_err(unwritable())?;
    let sha256 = download(channel, package, &mut archive, progress)
        .await
        .map_err(|error| failed(format!("download {}", package.name))(explain(&*error)))?;
    if sha256 != package.sha256 {
        let message = format!("the download of {} has the checksum {sha256}, not {}", package.name, package.sha256);
        return Err(Problem::new(Class::Unavailable, message));
    }

    progress(Event::Unpacking { package: package.name });
    // A thread, since the runtime would wait for a blocking task after Ctrl-C.
    let (done, result) = tokio::sync::oneshot::channel();
    let destination = folder.to_owned();
    std::thread::spawn(move || {
        let _lock = lock;
        done.send(unpack(package, archive, &destination))
    });
    result.await.map_err(io::Error::other).flatten().map_err(unwritable())
}

/// Waits until no other process is fetching into `folder`.
async fn lock(folder: &Path, on_wait: impl FnOnce()) -> io::Result<File> {
    fs::create_dir_all(folder.parent().unwrap_or(folder))?;
    let lock = File::create(folder.with_added_extension("lock"))?;
    let mut on_wait = Some(on_wait);
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => on_wait.take().into_iter().for_each(|tell| tell()),
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// Writes the package to `archive`, and gives the checksum of what arrived.
async fn download(
    channel: &Url,
    package: Package,
    archive: &mut File,
    progress: &impl Fn(Event<'_>),
) -> Result<String, Box<dyn Error + Send + Sync>> {
    let url = channel.join(&format!("{}.{}", package.name, package.extension))?;
    let client = reqwest::Client::builder().connect_timeout(PATIENCE).read_timeout(PATIENCE).build()?;
    let mut response = client.get(url).send().await?.error_for_status()?;
    let (mut sha256, mut received) = (Sha256::default(), 0);
    while received <= package.size
        && let Some(chunk) = response.chunk().await?
    {
        archive.write_all(&chunk)?;
        sha256.update(&chunk);
        received += chunk.len() as u64;
        progress(Event::Downloading { package: package.name, received, total: package.size });
    }
    Ok(sha256.hex())
}

fn unpack(package: Package, mut archive: File, folder: &Path) -> io::Result<()> {
    let partial = folder.with_added_extension("partial");
    if partial.exists() {
        fs::remove_dir_all(&partial)?;
    }
    fs::create_dir(&partial)?;
    archive.rewind()?;
    let archive = BufReader::new(archive);
    match package.extension {
        "conda" => extract(package, stream_conda_content(archive).map_err(io::Error::other)?, &partial)?,
        _ => extract(package, stream_tar_bz2(archive), &partial)?,
    }
    fs::rename(partial, folder)
}

/// Reads no further than the last program that is wanted: most of a package is other programs.
fn extract(package: Package, mut archive: tar::Archive<impl Read>, folder: &Path) -> io::Result<()> {
    let mut wanted = package.programs.to_vec();
    for entry in archive.entries()? {
        let mut entry = entry?;
        let path = entry.path()?.into_owned();
        if let Some((_, [name, aliases @ ..])) = wanted.extract_if(.., |(wanted, _)| path == Path::new(wanted)).next() {
            entry.unpack(folder.join(name))?;
            aliases.iter().try_for_each(|alias| fs::hard_link(folder.join(name), folder.join(alias)))?;
        }
        if wanted.is_empty() {
            return Ok(());
        }
    }
    Err(io::Error::other(format!("{} lacks a program", package.name)))
}

#[cfg(test)]
mod tests {
    use std::io::BufRead;
    use std::net::TcpListener;

    use super::super::catalog::ETCD_PACKAGE;
    use super::*;

    #[tokio::test]
    async fn a_download_with_the_wrong_checksum_is_not_cached() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let channel = Url::parse(&format!("http://{}/", server.local_addr().unwrap())).unwrap();
        std::thread::spawn(move || {
            let (mut stream, _) = server.accept().unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nother").unwrap();
        });
        let cache = tempfile::tempdir().unwrap();
        let folder = cache.path().join("etcd");

        let problem = fetch_from(&channel, ETCD_PACKAGE, &folder, &|_| {}).await.unwrap_err();

        assert!(problem.message.contains("has the checksum"), "{problem}");
        assert!(!folder.exists());
    }
}
