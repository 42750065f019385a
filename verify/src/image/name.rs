//! The name of an image in a registry.

use std::fmt;
use std::net::IpAddr;

use deployer::problem::{Class, Problem};
use oci_client::Reference;
use semver::Version;

/// `registry[:port]/path[:tag][@digest]`, completed as Docker completes it.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct Name(pub(super) Reference);

impl Name {
    /// Reads a name that the user gave.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        // The parser lets capitals pass in the first part, even where that turns out to be no host.
        let reference = text.parse::<Reference>().ok().filter(|it| !it.repository().contains(char::is_uppercase));
        reference.map(Self).ok_or_else(|| {
            Problem::new(Class::Usage, format!("`{text}` is not an image's name"))
                .fix("write it as REGISTRY/PATH:TAG, in lower case and with no https://")
        })
    }

    /// The registry and the path in it.
    pub fn repository(&self) -> String {
        format!("{}/{}", self.0.registry(), self.0.repository())
    }

    /// For `PREFIX/deployer`, the prefix that the app's other images share.
    pub fn prefix(&self) -> Option<String> {
        self.repository().strip_suffix("/deployer").map(str::to_owned)
    }

    /// The tag. A name with neither tag nor digest has `latest`.
    pub fn tag(&self) -> Option<&str> {
        self.0.tag()
    }

    /// The digest, as `sha256:...`.
    pub fn digest(&self) -> Option<&str> {
        self.0.digest()
    }

    /// Another image of the same repository.
    pub fn with_tag(&self, tag: &str) -> Result<Self, Problem> {
        Self::parse(&format!("{}:{tag}", self.repository()))
    }

    /// Whether the registry is on this machine. Only then is it spoken to without TLS.
    pub(super) fn is_loopback(&self) -> bool {
        let host = self.0.registry().split(':').next().unwrap_or_default();
        host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    }
}

impl fmt::Display for Name {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

/// The tags that Marketplace wants for a release: `1.4.2`, and its track `1.4`. `None` if it is no such version.
pub fn release_tags(release: &str) -> Option<[String; 2]> {
    let version = Version::parse(release).ok()?;
    Some([release.to_owned(), format!("{}.{}", version.major, version.minor)])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_no_tag_and_a_digest_may_follow_either() {
        let digest = format!("sha256:{}", "a".repeat(64));
        for (ending, tag, has_digest) in [
            (String::new(), Some("latest"), false),
            (":1.4".to_owned(), Some("1.4"), false),
            (format!("@{digest}"), None, true),
            (format!(":1.4@{digest}"), Some("1.4"), true),
        ] {
            let name = Name::parse(&format!("registry.example.com:5000/acme/deployer{ending}")).unwrap();
            assert_eq!(name.prefix().as_deref(), Some("registry.example.com:5000/acme"));
            assert_eq!((name.tag(), name.digest()), (tag, has_digest.then_some(&*digest)));
        }
    }

    #[test]
    fn only_this_machine_is_loopback() {
        let loopback = |host| Name::parse(&format!("{host}/app")).unwrap().is_loopback();
        assert!(["localhost", "localhost:5000", "127.0.0.1:5000", "127.8.0.1"].into_iter().all(loopback));
        assert!(!["localhost.example.com", "127.0.0.1.example.com:5000", "192.0.2.1:5000"].into_iter().any(loopback));
    }

    #[test]
    fn any_text_is_refused_or_reads_back_the_same() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = ["a", "b.c", "/", ":", "5000", "@", "sha256:", &"f".repeat(64), "-", "é", "A", "localhost", "_"];
        for _ in 0..3000 {
            let text: String = (0..random.usize(..7)).map(|_| random.choice(pieces).unwrap()).collect();
            if let Ok(name) = Name::parse(&text) {
                assert_eq!(Name::parse(&name.to_string()), Ok(name), "{text}");
            }
        }
    }
}
