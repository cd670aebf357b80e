//! Patterns such as `moves/**/*.fbx`, which match alike on every system.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use sinew_core::diagnostic::{Error, Result, did_you_mean, listed};

use super::finder::as_path;

const ANY_CASE: glob::MatchOptions =
    glob::MatchOptions { case_sensitive: false, require_literal_separator: true, require_literal_leading_dot: true };

pub(in crate::pipeline) struct Pattern(Vec<Step>);

enum Step {
    /// A name without `*` or `?`, in which brackets are plain text.
    Exact(OsString),
    Wildcard(glob::Pattern),
    AnyFolders,
}

impl Pattern {
    pub(super) fn has_wildcards(written: &str) -> bool {
        written.contains(['*', '?'])
    }

    pub(in crate::pipeline) fn new(written: &str) -> Result<Self> {
        let path = as_path(written);
        let steps = path.iter().map(|name| match &*name.to_string_lossy() {
            "**" => Ok(Step::AnyFolders),
            text if Self::has_wildcards(text) => glob::Pattern::new(text).map(Step::Wildcard).map_err(|cause| {
                Error::new("malformed-pattern", format!("`{text}` is not a pattern: {}", cause.msg))
                    .help("`**` stands between slashes, as in `moves/**/*.fbx`, and a plain `[` is written `[[]`")
            }),
            _ => Ok(Step::Exact(name.to_owned())),
        });
        let mut steps = steps.collect::<Result<Vec<_>>>()?;
        if matches!(steps.last(), Some(Step::AnyFolders)) {
            steps.extend(glob::Pattern::new("*").map(Step::Wildcard));
        }
        Ok(Self(steps))
    }

    /// Whether it matches the file's name, or its last few names, or all of them.
    pub(super) fn matches_end_of(&self, file: &Path) -> bool {
        fn ends(steps: &[Step], names: &[&std::ffi::OsStr]) -> bool {
            match (steps, names) {
                ([], _) => true,
                ([earlier @ .., Step::AnyFolders], _) => (0..=names.len()).any(|end| ends(earlier, &names[..end])),
                (_, []) => false,
                ([earlier @ .., Step::Exact(text)], [above @ .., name]) => {
                    text.eq_ignore_ascii_case(name) && ends(earlier, above)
                }
                ([earlier @ .., Step::Wildcard(glob)], [above @ .., name]) => {
                    glob.matches_with(&name.to_string_lossy(), ANY_CASE) && ends(earlier, above)
                }
            }
        }
        ends(&self.0, &file.iter().collect::<Vec<_>>())
    }
}

/// Looks for files under one folder, from which all its paths start.
pub(in crate::pipeline) struct Search {
    base: PathBuf,
    /// Canonical paths of the folders that wildcards do not enter.
    excluded: Vec<PathBuf>,
    pub(super) searched: BTreeSet<PathBuf>,
}

impl Search {
    pub(in crate::pipeline) fn new(base: PathBuf, excluded: &[&Path]) -> Self {
        let excluded = excluded.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
        Self { base, excluded, searched: BTreeSet::new() }
    }

    /// Sorted. Wildcards pass over hidden files and folders.
    pub(in crate::pipeline) fn matches(&mut self, pattern: &Pattern) -> Result<Vec<PathBuf>> {
        let mut found = BTreeSet::new();
        self.walk(PathBuf::new(), &pattern.0, &mut Vec::new(), &mut found)?;
        Ok(found.into_iter().collect())
    }

    /// `entered` has the folders that `**` has gone through on the way, so that a link back to one ends the walk.
    fn walk(
        &mut self,
        at: PathBuf,
        steps: &[Step],
        entered: &mut Vec<PathBuf>,
        found: &mut BTreeSet<PathBuf>,
    ) -> Result<()> {
        match steps {
            [] => found.extend(self.base.join(&at).is_file().then_some(at)),
            [Step::Exact(name), rest @ ..] => {
                let next = at.join(name);
                if !self.base.join(&next).exists() {
                    self.searched.insert(at);
                    return Ok(());
                }
                self.walk(next, rest, entered, found)?;
            }
            [Step::Wildcard(glob), rest @ ..] => {
                for name in self.names_in(&at)? {
                    let next = at.join(&name);
                    let is_open = || rest.is_empty() || self.enterable_folder(&next).is_some();
                    if glob.matches_with(&name.to_string_lossy(), ANY_CASE) && is_open() {
                        self.walk(next, rest, entered, found)?;
                    }
                }
            }
            [Step::AnyFolders, rest @ ..] => {
                entered.push(self.base.join(&at).join(".").canonicalize().unwrap_or_default());
                for name in self.names_in(&at)?.into_iter().filter(|name| !name.to_string_lossy().starts_with('.')) {
                    let next = at.join(name);
                    if self.enterable_folder(&next).is_some_and(|real| !entered.contains(&real)) {
                        self.walk(next, steps, entered, found)?;
                    }
                }
                entered.pop();
                self.walk(at, rest, entered, found)?;
            }
        }
        Ok(())
    }

    /// The canonical path, if this is a folder that wildcards may enter.
    fn enterable_folder(&self, path: &Path) -> Option<PathBuf> {
        let real = Some(self.base.join(path)).filter(|path| path.is_dir())?.canonicalize().ok()?;
        (!self.excluded.contains(&real)).then_some(real)
    }

    fn names_in(&mut self, folder: &Path) -> Result<Vec<OsString>> {
        self.searched.insert(folder.to_owned());
        let entries = self.base.join(folder).join(".").read_dir();
        match entries.and_then(|entries| entries.map(|entry| Ok(entry?.file_name())).collect()) {
            Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Vec::new()),
            names => names.map_err(|cause| {
                Error::new("unreadable-file", format!("cannot list the folder `{}`: {cause}", folder.display()))
                    .help("check its permissions")
            }),
        }
    }

    /// Help for a pattern that matches nothing.
    pub(super) fn help_for_no_match(&mut self, pattern: &Pattern) -> String {
        let mut at = PathBuf::new();
        for step in &pattern.0 {
            let names = self.names_in(&at).unwrap_or_default();
            let mut names: Vec<_> = names.iter().map(|name| name.to_string_lossy()).collect();
            names.sort();
            match step {
                Step::Exact(name) if self.base.join(&at).join(name).exists() => at.push(name),
                Step::Exact(name) => return did_you_mean(&name.to_string_lossy(), names.iter().map(|name| &**name)),
                _ => {
                    return format!("`*` stays in one folder and `**/` goes deeper; the folder has: {}", listed(names));
                }
            }
        }
        "paths start from the folder that this file is in".to_owned()
    }
}
