//! The parts of an image's name, which may have a registry port, a tag and a digest.

use super::ImagePart;

/// An image's name, split.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct ImageName<'a> {
    /// All of it.
    pub full: &'a str,
    /// The registry and the path in it.
    pub repository: &'a str,
    /// The tag, the digest, or both, with the `:` or `@` before it. It may be empty.
    pub version: &'a str,
}

impl<'a> ImageName<'a> {
    /// Splits `full`.
    pub fn new(full: &'a str) -> Self {
        let named = full.split('@').next().unwrap_or(full);
        let repository = named.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(named, |(start, _)| start);
        Self { full, repository, version: full.strip_prefix(repository).unwrap_or_default() }
    }

    /// A part, if the name has it. Templates join the parts as `repo:tag`, so a name with only a digest is split
    /// inside the digest, and joins up again.
    pub fn part(&self, part: ImagePart) -> Option<&'a str> {
        let tag = self.version.split_once(':').map(|(_, tag)| tag);
        let before = tag.and_then(|tag| self.full.strip_suffix(tag)?.strip_suffix(':')).unwrap_or(self.full);
        match part {
            ImagePart::Full => Some(self.full),
            ImagePart::Registry => before.split_once('/').map(|(registry, _)| registry),
            ImagePart::RepoWithRegistry => Some(before),
            ImagePart::RepoWithoutRegistry => before.split_once('/').map(|(_, path)| path),
            ImagePart::Tag => tag,
        }
    }
}
