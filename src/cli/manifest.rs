//! The list of the files that were saved in a folder.
//!
//! Neither its name nor its text shows that a file is ours: a user's own trace looks the same. So
//! the folder has a hidden file with a line for each result, such as
//! `check 9f3c0a51e2d47b68 causal-1.json`: the command, a checksum and the name.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::files;
use super::status::Failure;
use crate::data::Ordered;

const NAME: &str = ".dedalus-sm-saved";

const HEADING: &str = "# dedalus-sm saved these files. It replaces or removes no others.\n";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Record {
    pub(super) name: String,
    pub(super) command: String,
    checksum: u64,
}

impl Record {
    pub(super) fn new(command: &str, name: &str, contents: &[u8]) -> Self {
        Self { name: name.to_owned(), command: command.to_owned(), checksum: checksum(contents) }
    }

    /// A name that leads out of the folder is none that we wrote.
    fn parse(line: &str) -> Option<Self> {
        let (command, checksum, name) = line.split(' ').collect_tuple()?;
        let checksum = u64::from_str_radix(checksum, 16).ok()?;
        (!name.contains('/')).then(|| Self { name: name.into(), command: command.into(), checksum })
    }

    /// Whether the file in `folder` still is as it was saved.
    pub(super) fn is_intact(&self, folder: &Path) -> bool {
        let path = folder.join(&self.name);
        // A link leads to a file that the user has moved away to keep.
        let is_plain = fs::symlink_metadata(&path).is_ok_and(|file| file.is_file());
        is_plain && fs::read(path).is_ok_and(|found| checksum(&found) == self.checksum)
    }
}

impl fmt::Display for Record {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "{} {:016x} {}", self.command, self.checksum, self.name)
    }
}

#[derive(Debug)]
pub(super) struct Manifest(PathBuf);

impl Manifest {
    pub(super) fn of(folder: &Path) -> Self {
        Self(folder.join(NAME))
    }

    pub(super) fn read(&self) -> Result<BTreeSet<Record>, Failure> {
        if fs::symlink_metadata(&self.0).is_err() {
            return Ok(BTreeSet::new());
        }
        files::admit(&self.0, |path| files::opens_with(path, HEADING.trim_end()))?;
        let text = fs::read(&self.0).map_err(|error| self.unwritable(&error))?;
        Ok(String::from_utf8_lossy(&text).lines().filter_map(Record::parse).collect_tree())
    }

    /// Call it before the file is written, so that a run which is killed leaves none unlisted.
    pub(super) fn add(&self, record: &Record) -> Result<(), Failure> {
        let _lock = self.lock();
        let append = || {
            let mut file = File::options().append(true).create(true).open(&self.0)?;
            let heading = if file.metadata()?.len() == 0 { HEADING } else { "" };
            file.write_all(format!("{heading}{record}").as_bytes())
        };
        append().map_err(|error| self.unwritable(&error))
    }

    /// Drops each line that `is_outdated`, and with the last one the file.
    pub(super) fn prune(&self, is_outdated: impl Fn(&Record) -> bool) -> Result<(), Failure> {
        let _lock = self.lock();
        let mut records = self.read()?;
        records.retain(|record| !is_outdated(record));
        if !records.is_empty() {
            let text = format!("{HEADING}{}", records.iter().format(""));
            return files::replace(&self.0, text.as_bytes());
        }
        if self.0.exists() {
            fs::remove_file(&self.0).map_err(|error| self.unwritable(&error))?;
        }
        Ok(())
    }

    /// Keeps commands that share the folder from losing each other's lines. Where a folder cannot be
    /// locked, a lost line only makes a later run refuse that file.
    fn lock(&self) -> Option<File> {
        let folder = File::open(files::folder_of(&self.0)).ok()?;
        folder.lock().ok().map(|()| folder)
    }

    fn unwritable(&self, error: &io::Error) -> Failure {
        files::unwritable(&self.0, error)
    }
}

/// FNV-1a. The hashers of the standard library may change from one release to the next.
fn checksum(bytes: &[u8]) -> u64 {
    let add = |sum: u64, byte: &u8| (sum ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, add)
}
