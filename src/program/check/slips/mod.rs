//! Slips: programs that are well formed, but very likely say something else than was meant.
//!
//! A slip tends to make a rule fire never or always, and a property then holds for no good reason.
//! So each is an error. Each is drawn narrowly, and its message says how to write either meaning.
//!
//! The [`Domains`] and the [`Variables`] of a text serve both dialects. What counts as a slip differs,
//! since Molly's programs have other customs: see `molly::slips`.

mod domains;
mod facts;
mod given;
mod kinds;
mod occurrences;
mod relations;
mod strings;
mod variables;

use rustc_hash::FxHashSet;

pub(in crate::program) use self::domains::{Domain, Domains, look_alikes};
pub(super) use self::given::{Given, UndeclaredTable, written_strings};
pub(in crate::program) use self::occurrences::{Place, Slot, Variables};
use self::occurrences::{column, node_column};
use super::Scope;
use crate::data::{Relation, Text};
use crate::program::{Body, Property, Rule, Term, Var};
use crate::syntax::ast::Statement;
use crate::syntax::{Findings, Span};

/// An argument of a relation.
pub(in crate::program) type Column = (Relation, usize);

/// What a text is read for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Program,
    /// A query over the input of a program, which it reads without declaring it.
    Specification,
}

/// A rule or a property.
#[derive(Clone, Copy)]
struct Clause<'a> {
    body: &'a Body,
    /// None for a property, whose atoms have their location as an extra first argument.
    rule: Option<&'a Rule>,
    span: Span,
}

impl Clause<'_> {
    /// The column that an atom of `relation` in this body reads with its argument at `position`.
    fn column(&self, relation: Relation, position: usize) -> Column {
        let position = position.checked_sub(usize::from(self.rule.is_none()));
        position.map_or_else(node_column, |position| column(relation, position))
    }

    /// A slot in the domain of `var`. A variable that stands for arithmetic has no slot of its own.
    fn slot(&self, var: Var) -> Slot {
        let column = self.body.positive.iter().find_map(|atom| {
            Some(self.column(atom.relation, atom.args.iter().position(|it| *it == Term::Var(var))?))
        });
        column.map_or(
            Slot::Variable(self.span, self.body.variables[var].as_str().into()),
            Slot::Column,
        )
    }
}

/// A program with no other error, as the search for slips sees it.
pub(super) struct Subject<'a> {
    scope: &'a Scope<'a>,
    statements: &'a [Statement],
    clauses: Vec<Clause<'a>>,
    given: &'a Given,
    domains: Domains,
    /// The strings that the program's own text has, as opposed to its tables.
    written: FxHashSet<Text>,
}

impl<'a> Subject<'a> {
    pub(super) fn new(
        scope: &'a Scope<'a>,
        statements: &'a [Statement],
        rules: &'a [Rule],
        properties: &'a [Property],
        given: &'a Given,
    ) -> Self {
        let rules = rules.iter().map(|it| Clause { body: &it.body, rule: Some(it), span: it.span });
        let properties = properties
            .iter()
            .flat_map(|it| it.bodies().map(|body| Clause { body, rule: None, span: it.span }));
        let written = written_strings(&scope.constants, statements).collect();
        let clauses: Vec<_> = rules.chain(properties).collect();
        let bindings = clauses.iter().flat_map(|clause| &clause.body.bindings);
        let bindings = bindings.map(|binding| binding.span).collect();
        let domains = Domains::native(scope, statements, given, &bindings);
        Self { scope, statements, clauses, given, domains, written }
    }

    pub(super) fn check(&self, role: Role, errors: &mut Findings) {
        relations::check(self, role, errors);
        facts::check(self, errors);
        let kinds = kinds::Inference::new(self);
        variables::check(self, &kinds, errors);
        // A slip above leaves a column without the values that it was meant to have.
        if errors.goes_on(0) && errors.is_empty() {
            kinds.check(errors);
            strings::check(self, errors);
        }
    }

    fn rules(&self) -> impl Iterator<Item = &'a Rule> + Clone {
        self.clauses.iter().filter_map(|clause| clause.rule)
    }

    fn is_node(&self, name: Text) -> bool {
        self.given.has(node_column(), name)
    }
}
