//! Collects statements, and marks each rule with where it comes from.

use super::names::Names;
use crate::asp::{Literal, Statement, Term, Text};
use crate::program::Program;
use crate::syntax::Span;

/// The location and timestamp of a body.
pub(super) fn here() -> [Term; 2] {
    [Term::var("X"), Term::var("S")]
}

pub(super) struct Writer<'a> {
    pub(super) program: &'a Program,
    pub(super) names: &'a Names,
    pub(super) text: Text,
    /// The line that the rules under the current heading come from.
    source: Option<String>,
}

impl<'a> Writer<'a> {
    pub(super) fn new(program: &'a Program, names: &'a Names) -> Self {
        Self { program, names, text: Text::default(), source: None }
    }

    pub(super) fn heading(&mut self, text: impl Into<String>) {
        self.source = None;
        self.text.statements.push(Statement::Heading(text.into()));
    }

    /// Starts the rules for what is written at `span`.
    pub(super) fn source(&mut self, span: Span) {
        let line = self.program.cite(span);
        self.heading(format!("{line}: {}", self.program.quote(span)));
        self.source = Some(line);
    }

    pub(super) fn constant(&mut self, name: &'static str, value: usize) {
        self.text.statements.push(Statement::Constant(name, Term::index(value)));
    }

    pub(super) fn encoding(&mut self, text: &'static str) {
        self.text.statements.push(Statement::Encoding(text));
    }

    /// `mark` is the thesis's number for the rule, or else its purpose, or empty.
    pub(super) fn rule(&mut self, head: Term, body: impl IntoIterator<Item = Literal>, mark: &str) {
        let (body, origin) = (body.into_iter().collect(), self.origin(mark));
        self.text.statements.push(Statement::Rule { head, body, origin });
    }

    /// The same, for a head that may hold or not.
    pub(super) fn choice(&mut self, head: Term, body: Vec<Literal>, mark: &str) {
        self.text.statements.push(Statement::Choice { head, body, origin: self.origin(mark) });
    }

    fn origin(&self, mark: &str) -> Option<String> {
        match &self.source {
            Some(line) => Some(format!("{mark}, {line}")),
            None => (!mark.is_empty()).then(|| mark.to_owned()),
        }
    }
}
