//! The provider that reads the disk and standard input.

use std::collections::BTreeSet;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::origin::Provider;

pub(crate) struct Disk;

impl Provider for Disk {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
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
        Ok(Box::new(recorded(io::stdin())?))
    }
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
