//! The folder of `--out`, in which a command's results take the place of its earlier ones.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::{fs, io};

use itertools::Itertools;

use super::files;
use super::manifest::{Manifest, Record};
use super::status::Failure;
use crate::data::Ordered;
use crate::load::was_read;
use crate::syntax::{counted, printable};

/// In characters, so that a name in any script stays below the usual limit of 255 bytes.
const LONGEST_STEM: usize = 48;

/// The files that a command may save, as far as that is known before its work.
#[derive(Debug)]
pub(crate) struct Results {
    command: &'static str,
    extension: &'static str,
    names: BTreeSet<String>,
    /// The stem of each series, and its highest number.
    series: Vec<(String, usize)>,
    spares_other_names: bool,
}

impl Results {
    pub(crate) fn of(command: &'static str, extension: &'static str) -> Self {
        let (names, series) = Default::default();
        Self { command, extension, names, series, spares_other_names: false }
    }

    pub(crate) fn titled(mut self, titles: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        for title in titles {
            take_name(&mut self.names, title.as_ref(), self.extension);
        }
        self
    }

    /// Gives the later titles another extension.
    pub(crate) fn with_extension(self, extension: &'static str) -> Self {
        Self { extension, ..self }
    }

    /// The titles "`title` 1" up to "`title` `most`". If `most` is 0, they have no end.
    pub(crate) fn numbered(mut self, title: &str, most: usize) -> Self {
        self.series.push((stem(title), if most == 0 { usize::MAX } else { most }));
        self
    }

    /// Says whether the command's earlier results stay, if this run could not save their names.
    pub(crate) fn sparing_other_names(self, spares_other_names: bool) -> Self {
        Self { spares_other_names, ..self }
    }

    fn has(&self, name: &str) -> bool {
        let is_in = |(stem, most): &(String, usize)| {
            let rest = name.strip_prefix(stem)?.strip_prefix('-')?;
            let number = rest.strip_suffix(self.extension)?.strip_suffix('.')?;
            Some(!number.starts_with(['0', '+']) && number.parse::<usize>().ok()? <= *most)
        };
        self.names.contains(name) || self.series.iter().any(|one| is_in(one) == Some(true))
    }
}

/// A folder of results, in which no two files get the same name.
#[derive(Debug)]
pub(crate) struct Folder {
    path: PathBuf,
    results: Results,
    /// What the manifest had before the work, by name.
    earlier: HashMap<String, Vec<Record>>,
    taken: BTreeSet<String>,
    saved: BTreeSet<Record>,
}

impl Folder {
    /// Refuses a folder that cannot be written, or in which a result could replace a file of the
    /// user's. Call it when all input is read, and before the work.
    pub(crate) fn create_for(path: &Path, results: Results) -> Result<Self, Failure> {
        files::create_folder(path)?;
        Self::on_demand(path, results)
    }

    /// The same, for a folder that is made only when a file is saved.
    pub(crate) fn on_demand(path: &Path, results: Results) -> Result<Self, Failure> {
        let records = Manifest::of(path).read()?.into_iter();
        let earlier = records.map(|one| (one.name.clone(), one)).into_group_map();
        let (taken, saved) = Default::default();
        let folder = Self { path: path.to_owned(), results, earlier, taken, saved };
        // A folder that cannot be listed is still safe, since `save` checks each file again.
        let found = fs::read_dir(path).into_iter().flatten().flatten();
        let names = found.map(|entry| entry.file_name().to_string_lossy().to_lowercase());
        let mut names = names.filter(|name| folder.results.has(name)).ordered();
        names.try_for_each(|name| folder.admit(&name))?;
        Ok(folder)
    }

    fn admit(&self, name: &str) -> Result<(), Failure> {
        let mut records = self.earlier.get(name).into_iter().flatten();
        files::admit(&self.path.join(name), |_| Ok(records.any(|one| one.is_intact(&self.path))))
    }

    /// Writes a file whose name is made from `title`, which may be any text.
    pub(crate) fn save(
        &mut self,
        title: &str,
        extension: &str,
        contents: impl AsRef<[u8]>,
    ) -> Result<PathBuf, Failure> {
        let name = take_name(&mut self.taken, title, extension);
        debug_assert!(self.results.has(&name), "{name} was not announced");
        fs::create_dir_all(&self.path).map_err(|error| files::unwritable(&self.path, &error))?;
        self.admit(&name)?;
        let record = Record::new(self.results.command, &name, contents.as_ref());
        Manifest::of(&self.path).add(&record)?;
        self.saved.insert(record);
        let path = self.path.join(name);
        files::replace(&path, contents.as_ref()).map(|()| path)
    }

    /// Removes what is left of the command's earlier results, and says what was done. It comes
    /// last, so that a run which fails takes nothing away.
    pub(crate) fn finish(self) -> Result<String, Failure> {
        let mut removed = BTreeSet::new();
        for record in self.earlier.values().flatten().filter(|record| self.is_stale(record)) {
            let path = self.path.join(&record.name);
            match fs::remove_file(&path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    let path = printable(&path.to_string_lossy());
                    return Err(Failure::input(format!("cannot remove {path}: {error}")));
                }
                _ => removed.insert(&record.name),
            };
        }
        files::sweep(&self.path);
        Manifest::of(&self.path).prune(|record| match self.taken.contains(&record.name) {
            true => !self.saved.contains(record),
            false => {
                self.earlier.contains_key(&record.name) && !self.path.join(&record.name).exists()
            }
        })?;
        let saved = saved(self.taken.len(), &self.path);
        Ok(match removed.len() {
            0 => saved,
            count => format!("{saved} Removed {}.", counted(count, "earlier result")),
        })
    }

    fn is_stale(&self, record: &Record) -> bool {
        let file = fs::symlink_metadata(self.path.join(&record.name));
        record.command == self.results.command
            && !self.taken.contains(&record.name)
            && (!self.results.spares_other_names || self.results.has(&record.name))
            && file.is_ok_and(|file| file.is_file() && !was_read(&file))
            && record.is_intact(&self.path)
    }
}

/// What was saved, as a line for the user.
pub(crate) fn saved(count: usize, folder: &Path) -> String {
    format!("Saved {} in {}.", counted(count, "file"), printable(&folder.to_string_lossy()))
}

fn take_name(taken: &mut BTreeSet<String>, title: &str, extension: &str) -> String {
    let stem = stem(title);
    let mut name = format!("{stem}.{extension}");
    let mut copy = 1;
    while !taken.insert(name.clone()) {
        copy += 1;
        name = format!("{stem}-{copy}.{extension}");
    }
    name
}

/// The words of `title`, joined by hyphens. They are in lower case, since some file systems do not
/// tell cases apart.
fn stem(title: &str) -> String {
    let lower = title.to_lowercase();
    let mut words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.join("-").chars().take(LONGEST_STEM).collect()
}
