//! The provider that reads the disk and standard input.

use std::collections::BTreeSet;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use walkdir::{DirEntry, WalkDir};

use super::journal::Journal;
use super::origin::Provider;

pub(crate) struct Disk;

impl Provider for Disk {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        Journal::note(Some(path))?;
        Ok(Box::new(recorded(File::open(path)?)?))
    }

    fn canonical(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }

    /// A second reader would find it empty, and might take that for an empty table.
    fn standard_input(&self) -> io::Result<Box<dyn Read + '_>> {
        static TAKEN: AtomicBool = AtomicBool::new(false);
        if TAKEN.swap(true, Ordering::Relaxed) {
            return Err(io::Error::other("`-` may stand for only one file"));
        }
        Journal::note(None)?;
        Ok(Box::new(recorded(io::stdin())?))
    }
}

/// The .ded and .dl files under `folder`, in order. Links, and what is hidden, are passed over.
pub(crate) fn programs_under(folder: &Path) -> impl Iterator<Item = io::Result<PathBuf>> + use<> {
    let is_shown = |it: &DirEntry| it.depth() == 0 || it.file_name().as_encoded_bytes()[0] != b'.';
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_shown);
    entries.filter_map(|entry| match entry {
        Ok(it) if it.file_type().is_dir() => Journal::note_path(it.path()).err().map(Err),
        Ok(it) => (it.file_type().is_file() && is_program(it.path())).then(|| Ok(it.into_path())),
        Err(error) => Some(Err(error.into())),
    })
}

pub(crate) fn is_program(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "ded" || it == "dl")
}

/// Whether this process has read the file. The command line never writes or removes such a one.
pub(crate) fn was_read(file: &Metadata) -> bool {
    opened().contains(&(file.dev(), file.ino()))
}

/// The device and the inode of each file read, which are the same by any path or link.
fn opened() -> MutexGuard<'static, BTreeSet<(u64, u64)>> {
    static OPENED: Mutex<BTreeSet<(u64, u64)>> = Mutex::new(BTreeSet::new());
    OPENED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn recorded<T: AsFd>(stream: T) -> io::Result<T> {
    let file = File::from(stream.as_fd().try_clone_to_owned()?).metadata()?;
    opened().insert((file.dev(), file.ino()));
    Ok(stream)
}
