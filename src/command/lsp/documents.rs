//! The files as the editor has them, saved or not.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use itertools::Itertools;

use super::protocol::{Uri, path_of, uri_of};
use crate::cancel::{CancelToken, Stop};
use crate::load::{Provider, is_program, programs_under};

#[derive(Default)]
pub(super) struct Documents {
    /// The open ones, by their canonical paths.
    open: BTreeMap<PathBuf, (Uri, String)>,
    /// The folders of the editor's workspace.
    pub(super) folders: Vec<PathBuf>,
}

/// The path by which a document is known. One that was never saved has its URI for a path.
pub(super) fn key(uri: &str) -> PathBuf {
    path_of(uri).map_or_else(|| uri.into(), |path| resolved(&path))
}

fn resolved(path: &Path) -> PathBuf {
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

impl Documents {
    pub(super) fn set(&mut self, uri: Uri, text: String) {
        self.open.insert(key(&uri), (uri, text));
    }

    pub(super) fn close(&mut self, uri: &str) {
        self.open.retain(|_, (own, _)| own != uri);
    }

    pub(super) fn is_open(&self, uri: &str) -> bool {
        self.open.contains_key(&key(uri))
    }

    /// Whether the document is open, with another text than its file has.
    pub(super) fn is_unsaved(&self, uri: &str) -> bool {
        let path = key(uri);
        let saved = || path.is_file().then(|| fs::read(&path).ok()).flatten();
        let is_saved = |text| saved().is_some_and(|bytes| UTF_8.decode(&bytes).0 == text);
        self.open.get(&path).is_some_and(|(_, text)| !is_saved(text.as_str()))
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.open.keys()
    }

    /// The URI by which the editor knows the file, or would know it.
    pub(super) fn uri(&self, path: &Path) -> Uri {
        let path = resolved(path);
        self.open.get(&path).map_or_else(|| uri_of(&path), |(uri, _)| uri.clone())
    }

    /// The open programs, and those in the folder of `path` and in the one above.
    pub(super) fn near(&self, path: &Path) -> Vec<PathBuf> {
        let entries = path.ancestors().skip(1).take(2).flat_map(fs::read_dir).flatten().flatten();
        let saved = entries.map(|it| it.path()).filter(|it| is_program(it)).sorted();
        self.paths().cloned().chain(saved.map(|it| resolved(&it))).unique().collect()
    }

    /// Those, and all the programs of the workspace.
    pub(super) fn all(&self, path: &Path, cancel: &CancelToken) -> Result<Vec<PathBuf>, Stop> {
        let mut all = self.near(path);
        for found in self.folders.iter().flat_map(|folder| programs_under(folder)).flatten() {
            cancel.check()?;
            all.push(resolved(&found));
        }
        Ok(all.into_iter().unique().collect())
    }
}

impl Provider for Documents {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        match self.open.get(&resolved(path)) {
            // The decoder takes this mark, and so leaves one that the editor counts as text.
            Some((_, text)) => Ok(Box::new("\u{feff}".as_bytes().chain(text.as_bytes()))),
            // A pipe or a device could block the server, or take the editor's own messages.
            None if !fs::metadata(path)?.is_file() => Err(io::Error::other("it is no plain file")),
            None => Ok(Box::new(File::open(path)?)),
        }
    }

    fn canonical(&self, path: &Path) -> Option<PathBuf> {
        Some(resolved(path)).filter(|path| self.open.contains_key(path) || path.exists())
    }
}
