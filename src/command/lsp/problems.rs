//! The errors of a file, as marks in the editor.

use std::path::Path;

use super::documents::Documents;
use super::protocol::{Location, Mark, Range, Related, Severity};
use super::unit::Member;
use crate::cancel::CancelToken;
use crate::syntax::{Diagnostics, Span};

/// Those of the program that the file at `path` belongs to.
pub(super) fn marks(all: &Documents, path: &Path, cancel: &CancelToken) -> Vec<Mark> {
    let (severity, cause) = match Member::read(all, path, cancel) {
        Ok(Some(member)) => {
            return member.inspection.errors.iter().flat_map(|it| member.errors(it)).collect();
        }
        Ok(None) => (Severity::Error, "this file cannot be read as a program"),
        Err(_) => (Severity::Information, "this program is too large to be checked as you type"),
    };
    let start = Location { uri: all.uri(path), range: Range::default() };
    vec![Mark::new(start, severity, "limit", format!("{cause}; `dedalus-sm check` says more"))]
}

impl Member {
    fn errors(&self, errors: &Diagnostics) -> Vec<Mark> {
        let (sources, mut marks) = (&self.unit.written.sources, Vec::new());
        for problem in errors.iter() {
            let mut labels = problem.labels.iter().filter(|(span, _)| sources.has(*span));
            let span = labels.next().map_or(self.first_line(), |(span, _)| *span);
            let mark = |span, text| {
                Mark::new(self.unit.location(span), Severity::Error, problem.code, text)
            };
            let related = |span, text: &str| Related {
                location: self.unit.location(span),
                message: text.to_owned(),
            };
            let mut own = mark(span, format!("{}\nhelp: {}", problem.cause, problem.remedy));
            own.related_information.extend(labels.map(|(span, text)| related(*span, text)));
            marks.push(own);
            // The other file may not be open, and then this one would look sound.
            if let Some(include) = self.include_of(span.file) {
                let (file, line) = sources.place(span);
                let mut pointer = mark(include, format!("{file}, line {line}: {}", problem.cause));
                pointer.related_information.push(related(span, "the error is here"));
                marks.push(pointer);
            }
        }
        marks
    }

    /// The `#include` of this file by which `file` is first read, perhaps through others.
    fn include_of(&self, file: usize) -> Option<Span> {
        let includes = &self.unit.written.includes;
        let naming =
            |file| includes.iter().find(|(_, named)| *named == file).map(|(path, _)| *path);
        std::iter::successors(naming(file), |path| naming(path.file))
            .find(|path| path.file == self.file)
    }
}
