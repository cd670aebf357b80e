//! From the paths and patterns in a manifest to files.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use sinew_core::diagnostic::{Diagnostic, Error, Result, listed};
use sinew_core::files::{self, TomlText};
use toml::Spanned;

use super::pattern::{Pattern, Search};
use super::shorthand::FileOrTable;
use crate::pipeline::output_tag;

type SpannedPath = Spanned<String>;

/// Finds a manifest's files, and records them. Paths start from the manifest's folder.
pub(super) struct Finder<'a> {
    pub(super) text: &'a TomlText,
    /// Whether files may be absent, as the inputs of other jobs are from a sandbox.
    is_partial: bool,
    outputs: [&'a Path; 2],
    search: RefCell<Search>,
    found: RefCell<BTreeSet<PathBuf>>,
    warnings: RefCell<Vec<Diagnostic>>,
}

impl<'a> Finder<'a> {
    /// Wildcards never enter `outputs`. Where a pattern starts in one, it passes over what this manifest made there.
    pub(super) fn new(text: &'a TomlText, outputs: [&'a Path; 2], is_partial: bool) -> Self {
        let search = Search::new(text.resolve(""), &outputs).into();
        Self { text, is_partial, outputs, search, found: RefCell::default(), warnings: RefCell::default() }
    }

    /// Every file that was found, every folder that was searched, and the warnings.
    pub(super) fn finish(self) -> (BTreeSet<PathBuf>, BTreeSet<PathBuf>, Vec<Diagnostic>) {
        (self.found.into_inner(), self.search.into_inner().searched, self.warnings.into_inner())
    }

    pub(super) fn file(&self, written: &SpannedPath) -> Result<PathBuf> {
        if !self.is_partial {
            self.text.existing_file(written)?;
        }
        let path = as_path(written.get_ref());
        self.found.borrow_mut().insert(path.clone());
        Ok(path)
    }

    /// Checks the paths inside option tables, which have no spans: an error finds its line by the text.
    pub(super) fn option_files<'p>(&self, paths: impl IntoIterator<Item = &'p mut PathBuf>) -> Result<()> {
        for path in paths {
            let written = path.to_string_lossy().into_owned();
            let name = written.rsplit(['/', '\\']).next().unwrap_or_default();
            let span = self.text.places_of(&written).chain(self.text.places_of(name)).next().unwrap_or_default();
            *path = self.file(&Spanned::new(span, written))?;
        }
        Ok(())
    }

    /// The files of each entry of a list. One that the list names outright is left out of its patterns.
    pub(super) fn list<T>(
        &self,
        entries: &[FileOrTable<T>],
        keys: fn(&T) -> (&Option<SpannedPath>, &Vec<SpannedPath>),
    ) -> Result<Vec<Vec<PathBuf>>> {
        let written = entries.iter().map(|entry| entry.file(keys(&entry.table).0, self.text));
        let written = written.collect::<Result<Vec<_>>>()?;
        let explicit: BTreeSet<_> = written.iter().map(|file| as_path(file.get_ref())).collect();
        let files = written.into_iter().zip(entries).map(|(file, entry)| {
            let mut files = self.files(file, keys(&entry.table).1)?;
            files.retain(|path| !(Pattern::has_wildcards(file.get_ref()) && explicit.contains(path)));
            Ok(files)
        });
        files.collect()
    }

    /// The files of an entry under a key, each with its name: the key, with the file's own name in place of a `*`.
    /// A name that is declared by a key of its own is left to that one.
    pub(super) fn named(
        &self,
        key: &str,
        written: &SpannedPath,
        exclude: &[SpannedPath],
        is_declared: impl Fn(&str) -> bool,
    ) -> Result<Vec<(String, PathBuf)>> {
        let fail = |message: String, help: String| {
            Err(self.text.point_at(written.span(), Error::new("malformed-toml", message).help(help)))
        };
        if !Pattern::has_wildcards(written.get_ref()) {
            return Ok(vec![(key.to_owned(), self.file(written)?)]);
        }
        if !key.contains('*') {
            let help = format!("put a `*` in the name, as in \"{key}_*\", to stand for the name of each file");
            return fail(format!("`{key}` is one name, and a pattern can match many files"), help);
        }
        let mut named = BTreeMap::new();
        for file in self.files(written, exclude)? {
            let name = key.replace('*', &files::stem_of(&file));
            if !is_declared(&name)
                && let Some(other) = named.insert(name.clone(), file.clone())
            {
                let message = format!("{} and {} would both be `{name}`", other.display(), file.display());
                return fail(message, "rename one of them, or leave it out with `exclude`".to_owned());
            }
        }
        Ok(named.into_iter().collect())
    }

    fn files(&self, written: &SpannedPath, exclude: &[SpannedPath]) -> Result<Vec<PathBuf>> {
        if !Pattern::has_wildcards(written.get_ref()) {
            return Ok(vec![self.file(written)?]);
        }
        let parse =
            |text: &SpannedPath| Pattern::new(text.get_ref()).map_err(|error| self.text.point_at(text.span(), error));
        let (pattern, exclude) = (parse(written)?, exclude.iter().map(parse).collect::<Result<Vec<_>>>()?);
        let mut search = self.search.borrow_mut();
        let mut files = search.matches(&pattern).map_err(|error| self.text.point_at(written.span(), error))?;
        let is_output = |folder: PathBuf| self.outputs.iter().any(|it| files::is_same_file(&it.join("."), &folder));
        files.retain(|file| !self.output_folder_of(file).is_some_and(is_output));
        let matched_any = !files.is_empty();
        files.retain(|file| !exclude.iter().any(|unwanted| unwanted.matches_end_of(file)));
        if files.is_empty() && !self.is_partial {
            let help = if matched_any {
                "`exclude` leaves them all out".to_owned()
            } else {
                search.help_for_no_match(&pattern)
            };
            let error = Error::new("no-match", format!("no file matches `{}`", written.get_ref())).help(help);
            return Err(self.text.point_at(written.span(), error));
        }
        let built: Vec<_> = files.iter().filter(|file| self.output_folder_of(file).is_some()).collect();
        if !built.is_empty() {
            let built = listed(built.into_iter().map(|file| files::slashed(file)));
            let message =
                format!("`{}` matches what a build wrote to another output folder: {built}", written.get_ref());
            let warning = Diagnostic::new("pattern-matches-output", message).in_file(&self.text.path);
            self.warnings.borrow_mut().push(warning.help("delete those files, or leave them out with `exclude`"));
        }
        self.found.borrow_mut().extend(files.iter().cloned());
        Ok(files)
    }

    fn output_folder_of(&self, file: &Path) -> Option<PathBuf> {
        output_tag::output_folder_of(&self.text.resolve("").join(file), &self.text.path)
    }
}

/// A path as a user wrote it, with either kind of slash, in one spelling.
pub(super) fn as_path(written: &str) -> PathBuf {
    let path = written.replace('\\', "/");
    Path::new(&path).components().filter(|part| *part != std::path::Component::CurDir).collect()
}
