//! Writes one file, whole or not at all, and never in the place of a file that is the user's.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use super::status::{Failure, Status};
use crate::load::was_read;
use crate::syntax::printable;

/// A temporary file's name has random letters between these two.
const DRAFT: (&str, &str) = (".dedalus-sm-", ".tmp");

/// What every page of `--html` starts with.
pub(super) const PAGE: &str = "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
    <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
    <meta http-equiv=\"Content-Security-Policy\" \
    content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// The temporary files that this process may have. One is made or renamed only under this lock.
fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends the process while another thread may be writing a file, and leaves no part of that file.
pub(super) fn discard_drafts_and_exit(status: Status) -> ! {
    let drafts = drafts();
    drafts.iter().for_each(|path| drop(fs::remove_file(path)));
    status.exit()
}

/// Refuses a path that cannot take a file of the kind that has this `opening`. Call it before the work.
pub(crate) fn probe(path: &Path, opening: &str) -> Result<(), Failure> {
    admit(path, |path| opens_with(path, opening))?;
    draft(path).map(drop).map_err(|error| unwritable(path, &error))
}

/// Saves such a file.
pub(crate) fn write(path: &Path, opening: &str, contents: &[u8]) -> Result<(), Failure> {
    admit(path, |path| opens_with(path, opening))?;
    sweep(folder_of(&path.canonicalize().unwrap_or_else(|_| path.to_owned())));
    replace(path, contents)
}

/// Refuses `path` unless nothing is lost by writing it: there is no such file, or the file was not
/// read and is empty or ours.
pub(crate) fn admit(
    path: &Path,
    is_ours: impl FnOnce(&Path) -> io::Result<bool>,
) -> Result<(), Failure> {
    let check = || {
        let refuse = |cause| Err(io::Error::other(cause));
        let older = match fs::metadata(path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            Err(_) if path.is_symlink() => return refuse("it is a link to a missing file"),
            Err(_) => return Ok(()),
            Ok(older) => older,
        };
        if !older.is_file() {
            return refuse("it is no plain file");
        }
        if was_read(&older) {
            return refuse("this command reads that file; save the result somewhere else");
        }
        if older.len() > 0 && !is_ours(path)? {
            return refuse(
                "that would replace a file which this version of dedalus-sm did not save there, or \
                 which has changed since; save the result somewhere else",
            );
        }
        // A rename would replace even a file that is read-only.
        File::options().write(true).open(path).map(drop)
    };
    check().map_err(|error| unwritable(path, &error))
}

pub(crate) fn opens_with(path: &Path, opening: &str) -> io::Result<bool> {
    let mut found = Vec::new();
    File::open(path)?.take(opening.len() as u64).read_to_end(&mut found)?;
    Ok(found == opening.as_bytes())
}

/// Replaces a user's file, on their order, if it still holds the `old` bytes.
pub(crate) fn rewrite(path: &Path, old: &[u8], new: &[u8]) -> Result<(), Failure> {
    let check = || match path.is_file() {
        false => Err(io::Error::other("it is no plain file")),
        true if fs::read(path)? != old => Err(io::Error::other("it has changed since it was read")),
        // A rename would replace even a file that is read-only.
        true => File::options().write(true).open(path).map(drop),
    };
    check().map_err(|error| unwritable(path, &error))?;
    replace(path, new)
}

/// Replaces a file that [`admit`] has passed, in one step. If that fails, it is left whole.
pub(crate) fn replace(path: &Path, contents: &[u8]) -> Result<(), Failure> {
    let attempt = || {
        let (file, path) = draft(path)?;
        file.as_file().write_all(contents)?;
        file.as_file().sync_all()?;
        let mut drafts = drafts();
        drafts.retain(|draft| draft != file.path());
        file.persist(path)?;
        Ok(())
    };
    attempt().map_err(|error| unwritable(path, &error))
}

/// Makes a folder, and refuses one in which no file can be written.
pub(crate) fn create_folder(path: &Path) -> Result<(), Failure> {
    let probe = fs::create_dir_all(path).and_then(|()| temporary(path));
    probe.map(drop).map_err(|error| unwritable(path, &error))
}

/// Removes the temporary files of runs that were killed. A living run holds a lock on its own.
pub(crate) fn sweep(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let is_draft =
            name.to_str().is_some_and(|name| name.starts_with(DRAFT.0) && name.ends_with(DRAFT.1));
        if is_draft
            && entry.metadata().is_ok_and(|file| file.is_file() && !was_read(&file))
            && let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            // In a shared folder it may be another user's, which is no reason to fail.
            fs::remove_file(entry.path()).ok();
        }
    }
}

/// A temporary file, and the file that it is to replace: the one that `path` names or links to.
fn draft(path: &Path) -> io::Result<(NamedTempFile, PathBuf)> {
    let (path, permissions) = match fs::metadata(path) {
        Ok(older) => (path.canonicalize()?, Some(older.permissions())),
        Err(_) => (path.to_owned(), None),
    };
    let file = temporary(folder_of(&path))?;
    permissions.map_or(Ok(()), |permissions| file.as_file().set_permissions(permissions))?;
    Ok((file, path))
}

fn temporary(folder: &Path) -> io::Result<NamedTempFile> {
    let mut drafts = drafts();
    let file =
        tempfile::Builder::new().prefix(DRAFT.0).suffix(DRAFT.1).make_in(folder, |path| {
            // A file made in the usual way gets the permissions that the user's umask asks for.
            let file = File::create_new(path)?;
            // Where the file system has no locks, `sweep` gets none either, and removes nothing.
            file.lock().ok();
            // Another run may have swept it before it was locked. This error asks for another name.
            if path.exists() { Ok(file) } else { Err(io::ErrorKind::AlreadyExists.into()) }
        })?;
    drafts.push(file.path().to_owned());
    Ok(file)
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub(super) fn unwritable(path: &Path, error: &io::Error) -> Failure {
    Failure::input(format!("cannot write {}: {error}", printable(&path.to_string_lossy())))
}
