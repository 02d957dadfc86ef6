//! The files that this process has read, so that the command line never writes or removes one.

use std::collections::BTreeSet;
use std::fs::{File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The device and the inode of each, which are the same by any path or link.
fn opened() -> MutexGuard<'static, BTreeSet<(u64, u64)>> {
    static OPENED: Mutex<BTreeSet<(u64, u64)>> = Mutex::new(BTreeSet::new());
    OPENED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Remembers the file behind `stream`, and gives the stream back.
pub(super) fn noted<T: AsFd>(stream: T) -> io::Result<T> {
    let file = File::from(stream.as_fd().try_clone_to_owned()?).metadata()?;
    opened().insert((file.dev(), file.ino()));
    Ok(stream)
}

pub(crate) fn was_read(file: &Metadata) -> bool {
    opened().contains(&(file.dev(), file.ino()))
}
