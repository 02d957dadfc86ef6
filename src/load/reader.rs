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
    sources: Sources,
    errors: &'a mut Findings,
    statements: Vec<Statement>,
    seen: FxHashSet<PathBuf>,
}

/// The texts of `parts` and of all that they include, and their well-formed statements.
pub(super) fn read(
    dialect: Dialect,
    parts: &[Origin],
    provider: &dyn Provider,
    errors: &mut Findings,
) -> (Sources, Vec<Statement>) {
    let (root, sources, statements, seen) = Default::default();
    let mut reader = Reader { dialect, provider, root, sources, errors, statements, seen };
    parts.iter().for_each(|part| reader.read(part, None, 1));
    let Reader { sources, statements, .. } = reader;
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
        let read = origin.read(self.provider, &mut self.sources, named_at);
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
                _ => self.statements.push(statement),
            }
        }
    }

    /// A file in a dialect that is not read gets one error, in place of one for each statement.
    fn parse(&mut self, file: usize) -> Vec<Statement> {
        let (source, before) = (&self.sources[file], self.errors.clone());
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
