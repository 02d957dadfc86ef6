//! Reads a program's files, and puts each included file in the place of its `#include`.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::origin::{Origin, Provider};
use crate::limits;
use crate::syntax::ast::{Statement, StatementKind};
use crate::syntax::{self, Code, Diagnostic, Dialect, Findings, Sources, Span, listed};

struct Reader<'a> {
    dialect: Dialect,
    provider: &'a dyn Provider,
    /// The folder of the first file, where Molly looks for what any file includes.
    root: Option<PathBuf>,
    errors: &'a mut Findings,
    files: Files,
    seen: FxHashSet<PathBuf>,
}

#[derive(Default)]
pub(super) struct Files {
    pub(super) sources: Sources,
    /// For each of the sources. One that is no file has its name here.
    pub(super) paths: Vec<PathBuf>,
    /// The path of each `#include` by which a file is first read, and that file.
    pub(super) includes: Vec<(Span, usize)>,
    /// Those that are well formed.
    pub(super) statements: Vec<Statement>,
}

/// As [`read`], but the files need not say anything.
pub(super) fn read_files(
    dialect: Dialect,
    parts: &[Origin],
    provider: &dyn Provider,
    errors: &mut Findings,
) -> Files {
    let (root, files, seen) = Default::default();
    let mut reader = Reader { dialect, provider, root, errors, files, seen };
    parts.iter().for_each(|part| reader.read(part, None, 1));
    reader.files
}

/// The texts of `parts` and of all that they include, and their well-formed statements.
pub(super) fn read(
    dialect: Dialect,
    parts: &[Origin],
    provider: &dyn Provider,
    errors: &mut Findings,
) -> (Sources, Vec<Statement>) {
    let Files { sources, statements, .. } = read_files(dialect, parts, provider, errors);
    let says_something = |statement: &Statement| {
        use StatementKind::{Input, Property, Rule};
        matches!(statement.kind, Rule(_) | Input(_) | Property(_)) || !statement.facts().is_empty()
    };
    if errors.is_empty() && !statements.iter().any(says_something) {
        let names = listed(parts.iter().map(Origin::name), "or");
        let cause = format!("the program is empty: there is no rule or fact in {names}");
        let remedy = "write a rule, such as `T(x) <- Id(x).`, or name the file that has them";
        errors.push(Diagnostic::new(Code::EmptyProgram, cause, remedy));
    }
    errors.end_reading();
    (sources, statements)
}

impl Reader<'_> {
    /// `depth` is the length of the chain of includes that ends with this file.
    fn read(&mut self, origin: &Origin, named_at: Option<Span>, depth: usize) {
        let mut folder = Path::new("");
        if let Origin::File(path) = origin {
            // A pipe has no canonical path, and a missing file is reported when it is opened.
            if !self.seen.insert(self.provider.canonical(path).unwrap_or_else(|| path.clone())) {
                return;
            }
            folder = path.parent().unwrap_or(folder);
        }
        self.root.get_or_insert_with(|| folder.to_owned());
        let read = origin.read(self.provider, &mut self.files.sources, named_at);
        // Even a file that is not text is a source, for its error to show.
        let path =
            if let Origin::File(path) = origin { path.clone() } else { origin.name().into() };
        if self.files.sources.has(Span::new(self.files.paths.len(), 0..0)) {
            self.files.includes.extend(named_at.map(|span| (span, self.files.paths.len())));
            self.files.paths.push(path);
        }
        let Some(file) = self.errors.ok(read) else { return };
        for statement in self.parse(file) {
            match statement.kind {
                StatementKind::Include(path) if depth == limits::INCLUDE_DEPTH.max => {
                    let remedy = "include the files from one place";
                    let error = Diagnostic::limit("this file", limits::INCLUDE_DEPTH, remedy);
                    self.errors.push(error.at(path.span));
                }
                StatementKind::Include(path) => {
                    let included = Origin::File(self.resolve(folder, &path.text));
                    self.read(&included, Some(path.span), depth + 1);
                }
                _ => self.files.statements.push(statement),
            }
        }
    }

    /// A file in a dialect that is not read gets one error, in place of one for each statement.
    fn parse(&mut self, file: usize) -> Vec<Statement> {
        let (source, before) = (&self.files.sources[file], self.errors.clone());
        let statements = syntax::parse_as(self.dialect, file, source, self.errors);
        if self.errors.len() > before.len()
            && let Some(error) = syntax::foreign_dialect(file, source)
        {
            *self.errors = before;
            self.errors.push(error);
            return Vec::new();
        }
        statements
    }

    /// The file that one in `folder` means by `path`.
    fn resolve(&self, folder: &Path, path: &str) -> PathBuf {
        let root = self.root.as_ref().filter(|_| self.dialect == Dialect::Molly);
        let from_root = root.map(|root| root.join(path));
        let from_root = from_root.filter(|file| self.provider.canonical(file).is_some());
        from_root.unwrap_or_else(|| folder.join(path)).components().collect()
    }
}
