//! Reads a program's files, and puts each included file in the place of its `#include`.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Origin;
use crate::limits;
use crate::syntax::ast::{Statement, StatementKind};
use crate::syntax::{self, Code, Diagnostic, Dialect, Findings, Sources, Span, listed};

pub(super) struct Reader<'a> {
    dialect: Dialect,
    /// The folder of the first file, where Molly looks for what any file includes.
    root: Option<PathBuf>,
    sources: &'a mut Sources,
    errors: &'a mut Findings,
    statements: Vec<Statement>,
    seen: FxHashSet<PathBuf>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(
        dialect: Dialect,
        sources: &'a mut Sources,
        errors: &'a mut Findings,
    ) -> Self {
        Self {
            dialect,
            root: None,
            sources,
            errors,
            statements: Vec::new(),
            seen: FxHashSet::default(),
        }
    }

    pub(super) fn read_all(mut self, parts: &[Origin]) -> Vec<Statement> {
        parts.iter().for_each(|part| self.read(part, None, 0));
        let says_something = |statement: &Statement| match &statement.kind {
            StatementKind::Nodes { facts, .. } => !facts.is_empty(),
            kind => matches!(
                kind,
                StatementKind::Rule(_)
                    | StatementKind::Fact(_)
                    | StatementKind::Input(_)
                    | StatementKind::Property(_)
            ),
        };
        if self.errors.is_empty() && !self.statements.iter().any(says_something) {
            let names = listed(parts.iter().map(Origin::name), "or");
            let cause = format!("the program is empty: there is no rule or fact in {names}");
            let remedy = "write a rule, such as `T(x) <- Id(x).`, or name the file that has them";
            self.errors.push(Diagnostic::new(Code::EmptyProgram, cause, remedy));
        }
        self.statements
    }

    fn read(&mut self, origin: &Origin, named_at: Option<Span>, depth: usize) {
        let mut folder = Path::new("");
        if let Origin::File(path) = origin {
            // A pipe has no canonical path, and a missing file is reported when it is opened.
            if !self.seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
                return;
            }
            folder = path.parent().unwrap_or(folder);
        }
        self.root.get_or_insert_with(|| folder.to_owned());
        let read = origin.read(limits::FILE_SIZE, self.sources, named_at);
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
        let from_root = root.map(|root| root.join(path)).filter(|file| file.exists());
        from_root.unwrap_or_else(|| folder.join(path)).components().collect()
    }
}
