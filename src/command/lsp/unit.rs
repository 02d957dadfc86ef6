//! The program that a file belongs to: a root file, and all that it includes.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::documents::Documents;
use super::protocol::{Location, Position, Range, Uri};
use super::symbols::{self, Occurrence};
use crate::cancel::{CancelToken, Stop};
use crate::load::{Inspection, Written, mentions};
use crate::syntax::{Findings, Source, Span};

/// The root is file 0.
pub(super) struct Unit {
    pub(super) written: Written,
    /// For each file.
    pub(super) uris: Vec<Uri>,
    occurrences: OnceLock<Vec<Occurrence>>,
}

/// A file, in its unit.
pub(super) struct Member {
    pub(super) unit: Unit,
    pub(super) file: usize,
    pub(super) inspection: Inspection,
    /// It is no program by itself, and the unit is only one of several that include it.
    pub(super) is_shared: bool,
}

impl Unit {
    pub(super) fn read(all: &Documents, root: &Path, cancel: &CancelToken) -> Result<Self, Stop> {
        let written = Written::read(root, all, Findings::until(cancel))?;
        let uris = written.paths.iter().map(|path| all.uri(path)).collect();
        Ok(Self { written, uris, occurrences: OnceLock::new() })
    }

    /// The units of those `roots` that include the file at `path` by name.
    fn including(
        all: &Documents,
        path: &Path,
        roots: &[PathBuf],
        cancel: &CancelToken,
    ) -> Result<Vec<Self>, Stop> {
        let (name, mut units) =
            (path.file_name().unwrap_or_default().to_string_lossy(), Vec::new());
        for root in roots.iter().filter(|root| *root != path) {
            cancel.check()?;
            if mentions(root, all, &name) {
                units.push(Self::read(all, root, cancel)?);
            }
        }
        let uri = all.uri(path);
        units.retain(|unit| unit.file(&uri).is_some());
        Ok(units)
    }

    pub(super) fn file(&self, uri: &str) -> Option<usize> {
        self.uris.iter().position(|own| own == uri)
    }

    pub(super) fn occurrences(&self) -> &[Occurrence] {
        self.occurrences.get_or_init(|| symbols::occurrences(&self.written))
    }

    pub(super) fn location(&self, span: Span) -> Location {
        let range = Range::of(&self.written.sources[span.file], span.start..span.end);
        Location { uri: self.uris[span.file].clone(), range }
    }

    /// The same for many spans of names, in time that grows only with the length of their lines.
    pub(super) fn locations(&self, mut spans: Vec<Span>) -> Vec<Location> {
        spans.sort_unstable();
        let mut locations = Vec::new();
        for in_file in spans.chunk_by(|one, other| one.file == other.file) {
            let (source, mut last) = (&self.written.sources[in_file[0].file], Default::default());
            for span in in_file {
                let [start, end] = [span.start, span.end].map(|offset| {
                    last = (offset, Position::after(last, source, offset));
                    last.1
                });
                locations.push(Location {
                    uri: self.uris[span.file].clone(),
                    range: Range { start, end },
                });
            }
        }
        locations
    }
}

impl Member {
    /// A file that is no program by itself is read as a part of one nearby that includes it. None if
    /// the file cannot be read at all.
    pub(super) fn read(
        all: &Documents,
        path: &Path,
        cancel: &CancelToken,
    ) -> Result<Option<Self>, Stop> {
        let (mut unit, mut tried) = (Unit::read(all, path, cancel)?, vec![path.to_owned()]);
        let mut is_shared = false;
        loop {
            let inspection = unit.written.inspect(all, Findings::until(cancel))?;
            let root = &tried[tried.len() - 1];
            let mut others = if inspection.errors.is_some() { all.near(root) } else { Vec::new() };
            others.retain(|other| !tried.contains(other));
            let mut outer = Unit::including(all, root, &others, cancel)?.into_iter();
            let Some(first) = outer.next() else {
                let file = unit.file(&all.uri(path));
                return Ok(file.map(|file| Self { unit, file, inspection, is_shared }));
            };
            (unit, is_shared) = (first, is_shared || outer.next().is_some());
            tried.push(unit.written.paths[0].clone());
        }
    }

    pub(super) fn source(&self) -> &Source {
        &self.unit.written.sources[self.file]
    }

    /// Whether the cursor is in `span`, or at either end of it.
    pub(super) fn is_at(&self, cursor: Position) -> impl Fn(Span) -> bool + use<> {
        let (file, offset) = (self.file, cursor.offset(self.source()));
        move |span| span.file == file && (span.start..=span.end).contains(&offset)
    }

    /// The place for a mark that has none of its own.
    pub(super) fn first_line(&self) -> Span {
        Span::new(self.file, self.source().line_bytes(0))
    }
}
