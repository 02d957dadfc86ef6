//! The files that one run of `--watch` has tried to read, each as it was just before.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use itertools::Itertools;

/// Where this process keeps its journal, if it is such a run. A NUL ends each path and each stamp.
static KEPT: OnceLock<File> = OnceLock::new();

pub(crate) struct Journal(Vec<(PathBuf, Vec<u8>)>);

impl Journal {
    /// From now on, this process adds to the file at `path`.
    pub(crate) fn keep(path: &Path) -> io::Result<()> {
        let file = File::options().append(true).open(path)?;
        KEPT.get_or_init(|| file);
        Ok(())
    }

    /// Notes that a file is about to be read, or with no `path`, standard input. A pipe is refused,
    /// since the next run would find it empty and might take that for an empty table.
    pub(super) fn note(path: Option<&Path>) -> io::Result<()> {
        path.map(Self::note_path).transpose()?;
        match KEPT.get().is_none() || path.is_some_and(|path| path.is_file() || !path.exists()) {
            true => Ok(()),
            false => Err(io::Error::other("`--watch` reads it again, so it must be a plain file")),
        }
    }

    /// Notes a file, or a folder that is about to be listed.
    pub(super) fn note_path(path: &Path) -> io::Result<()> {
        let Some(mut journal) = KEPT.get() else { return Ok(()) };
        journal.write_all(&[path.as_os_str().as_bytes(), &stamp(path), b""].join(&0))
    }

    /// The journal that another process keeps, as far as it has been written.
    pub(crate) fn read(path: &Path) -> io::Result<Self> {
        let bytes = fs::read(path)?;
        let fields =
            bytes.split_inclusive(|byte| *byte == 0).filter_map(|it| it.strip_suffix(&[0]));
        let entries =
            fields.tuples().map(|(path, was)| (OsStr::from_bytes(path).into(), was.into()));
        Ok(Self(entries.collect()))
    }

    /// How many files it has.
    pub(crate) fn len(&self) -> usize {
        self.0.iter().map(|(path, _)| path).unique().count()
    }

    /// A file that has since been changed, replaced, made or removed.
    pub(crate) fn changed(&self) -> Option<&Path> {
        self.0.iter().find(|(path, was)| stamp(path) != *was).map(|(path, _)| path.as_path())
    }
}

/// It changes whenever the file does, even if the time of modification is set back.
fn stamp(path: &Path) -> Vec<u8> {
    let stamp = fs::metadata(path).map(|it| (it.ino(), it.len(), it.ctime(), it.ctime_nsec()));
    format!("{:?}", stamp.ok()).into_bytes()
}
