//! `.helmignore`, which looks like `.gitignore` but has rules of its own.

use super::{Files, without_bom};
use crate::Error;
use crate::go::glob::Glob;

pub(super) const FILE: &str = ".helmignore";

/// Removes the files that Helm leaves out when it reads a folder: those named in `.helmignore`, and hidden templates.
pub fn drop_ignored(files: &mut Files) -> Result<(), Error> {
    let rules = Rules::parse(files.get(FILE).map_or(&[], Vec::as_slice))?;
    files.retain(|path, _| {
        let mut folders = path.match_indices('/').filter_map(|(end, _)| path.get(..end));
        !rules.ignores(path, false) && !folders.any(|folder| rules.ignores(folder, true))
    });
    Ok(())
}

#[derive(Default)]
pub(super) struct Rules(Vec<Rule>);

struct Rule {
    glob: Glob,
    negated: bool,
    folders_only: bool,
    whole_path: bool,
}

impl Rules {
    pub fn parse(text: &[u8]) -> Result<Self, Error> {
        let text = String::from_utf8_lossy(without_bom(text));
        let lines = text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        let rules = lines.map(|(line, number)| {
            Rule::parse(line).map_err(|message| Error::chart(FILE, format!("line {number}: {message}")))
        });
        rules.collect::<Result<_, _>>().map(Self)
    }

    pub fn ignores(&self, path: &str, is_folder: bool) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        let hidden_template = name.starts_with('.') && path.strip_prefix("templates/") == Some(name);
        // In Helm `!` does not bring a file back: it ignores everything that the rest of the rule does not match.
        let applies = |rule: &Rule| {
            let matches = rule.glob.matches(if rule.whole_path { path } else { name }.as_bytes());
            (matches && (is_folder || !rule.folders_only)) != rule.negated
        };
        hidden_template || self.0.iter().any(applies)
    }
}

impl Rule {
    fn parse(line: &str) -> Result<Self, &'static str> {
        if line.contains("**") {
            return Err("Helm does not support `**` here");
        }
        let pattern = line.strip_prefix('!').unwrap_or(line);
        let pattern = pattern.strip_suffix('/').unwrap_or(pattern);
        Ok(Self {
            glob: Glob::simple(pattern.strip_prefix('/').unwrap_or(pattern)).ok_or("this is not a valid pattern")?,
            negated: line.starts_with('!'),
            folders_only: line.ends_with('/'),
            whole_path: pattern.contains('/'),
        })
    }
}
