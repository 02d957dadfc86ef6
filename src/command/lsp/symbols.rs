//! Each use of a relation, a constant or a variable in the statements that parse.

use crate::data::{Relation, Text};
use crate::load::Written;
use crate::program::queried_relation;
use crate::syntax::ast::{
    Atom, Declaration, Expr, ExprKind, Form, Literal, LiteralKind, Mark, Name, NodeName, Rule,
    Statement, StatementKind, Suffix,
};
use crate::syntax::{Dialect, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Symbol {
    pub(super) namespace: Namespace,
    pub(super) name: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Namespace {
    Relations,
    Constants,
    /// Those of the statement at this span.
    Variables(Span),
}

/// What one place does with a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// It gives a relation facts, a constant its value, or a variable its values.
    Defines(Kind),
    /// A directive says this of a relation.
    Marks(Kind),
    Reads,
}

/// A word for a relation, as the manual has it.
pub(super) type Kind = &'static str;

#[derive(Clone, Copy, Debug)]
pub(super) struct Occurrence {
    pub(super) symbol: Symbol,
    pub(super) role: Role,
    /// Of the name alone: without the `$` of a constant, or the `_out` of a transducer's head.
    pub(super) span: Span,
    pub(super) statement: Span,
    /// Of a relation, if this place tells it.
    pub(super) arity: Option<usize>,
}

impl Occurrence {
    pub(super) fn defines(&self) -> bool {
        matches!(self.role, Role::Defines(_))
    }
}

/// The relations that a program reads and never gives, with their arities.
pub(super) fn built_in(written: &Written) -> Vec<(Relation, usize)> {
    if written.dialect == Dialect::Molly {
        return vec![(Relation::crash(), 3), (Relation::clock(), 3)];
    }
    let mut all = vec![(Relation::id(), 1), (Relation::node(), 1), (Relation::start(), 0)];
    all.push((Relation::new("All"), 1));
    let has_edges = written.statements.iter().any(|it| matches!(it.kind, StatementKind::Edges(_)));
    let is_wired = has_edges || written.dialect == Dialect::Transducer;
    all.extend(is_wired.then(|| (Relation::neighbor(), 1)));
    all
}

pub(super) fn occurrences(written: &Written) -> Vec<Occurrence> {
    let mut walker = Walker { written, statement: Span::default(), found: Vec::new() };
    written.statements.iter().for_each(|statement| walker.statement(statement));
    walker.found
}

struct Walker<'a> {
    written: &'a Written,
    statement: Span,
    found: Vec<Occurrence>,
}

impl Walker<'_> {
    fn statement(&mut self, statement: &Statement) {
        use StatementKind::*;
        self.statement = statement.span;
        for fact in statement.facts() {
            self.atom(fact, Role::Defines("given"), None);
        }
        match &statement.kind {
            Fact(_) | Include(_) | Require(_) | Only(_) => {}
            Transducer(Declaration::Epidemic | Declaration::Addressing) => {}
            Rule(rule) => self.rule(rule),
            Property(property) => {
                property.body.iter().chain(&property.response).for_each(|it| self.literal(it));
            }
            Const(name, value) => {
                self.add(Namespace::Constants, *name, Role::Defines("constant"), None);
                self.expr(value, None);
            }
            Input(inputs) => inputs.iter().for_each(|input| {
                let arity = input.arity.try_into().ok();
                self.add(Namespace::Relations, input.name, Role::Defines("input"), arity);
            }),
            Nodes { names, .. } | Reliable(names) => self.nodes(names),
            Edges(paths) => paths.iter().for_each(|path| self.nodes(path)),
            Output(names) => self.relations(names, Role::Marks("output")),
            Persist(items) => items.iter().for_each(|item| {
                self.relations(&[item.name], Role::Marks("persisted"));
                item.columns.iter().flatten().for_each(|column| self.expr(column, None));
            }),
            Marks(mark, names) => self.relations(names, role_of(*mark)),
            Transducer(Declaration::Messages(names)) => {
                self.relations(names, Role::Defines("message"));
            }
            Transducer(Declaration::Memory(names)) => {
                self.relations(names, Role::Defines("memory"));
            }
        }
    }

    fn rule(&mut self, Rule { head, body, form, .. }: &Rule) {
        let role = match (form, &head.suffix) {
            (Form::Deletion, _) => Role::Reads,
            (Form::Optional, _) => Role::Defines("optional"),
            (Form::Plain, None) => Role::Defines("deduced"),
            (Form::Plain, Some((suffix, _))) if suffix.is_next() => Role::Defines("memory"),
            (Form::Plain, Some(_)) => Role::Defines("message"),
        };
        self.add(Namespace::Relations, head.relation, role, Some(head.args.len()));
        head.args.iter().for_each(|arg| self.expr(arg, Some(Role::Reads)));
        // The word after a head's `@` is `next` or `async`.
        if let Some((Suffix::To(addressee), _)) = &head.suffix {
            self.expr(addressee, Some(Role::Reads));
        }
        body.iter().for_each(|literal| self.literal(literal));
    }

    fn literal(&mut self, literal: &Literal) {
        use LiteralKind::*;
        let binds = matches!(
            literal.kind,
            Positive(_) | Equation(..) | Flying(true, _) | Member(true, ..) | Aggregate { .. }
        );
        let variables = Some(if binds { Role::Defines("variable") } else { Role::Reads });
        match literal.atom() {
            Some(atom) => self.atom(atom, Role::Reads, variables),
            None => literal.operands().into_iter().for_each(|it| self.expr(it, variables)),
        }
        if let Aggregate { function, body, .. } = &literal.kind {
            self.expr(function, Some(Role::Reads));
            body.iter().for_each(|inner| self.literal(inner));
        }
    }

    fn atom(&mut self, atom: &Atom, role: Role, variables: Option<Role>) {
        self.add(Namespace::Relations, atom.relation, role, Some(atom.args.len()));
        atom.args.iter().for_each(|arg| self.expr(arg, variables));
        if let Some((Suffix::At(place) | Suffix::To(place), _)) = &atom.suffix {
            self.expr(place, variables);
        }
    }

    fn nodes(&mut self, names: &[NodeName]) {
        for NodeName { stem, numbers } in names {
            [stem].into_iter().chain(numbers).for_each(|it| self.expr(it, None));
        }
    }

    fn relations(&mut self, names: &[Name], role: Role) {
        names.iter().for_each(|name| self.add(Namespace::Relations, *name, role, None));
    }

    /// With no role for `variables`, a bare name is a string.
    fn expr(&mut self, expr: &Expr, variables: Option<Role>) {
        let name = |text| Name { text, span: self.written.sources.name_in(expr.span) };
        match (&expr.kind, variables) {
            (ExprKind::Name(text), Some(role)) => {
                self.add(Namespace::Variables(self.statement), name(*text), role, None);
            }
            (ExprKind::Const(text), _) => {
                self.add(Namespace::Constants, name(*text), Role::Reads, None);
            }
            (ExprKind::Binary(left, _, right) | ExprKind::Range(left, right), _) => {
                [left, right].into_iter().for_each(|it| self.expr(it, variables));
            }
            (ExprKind::Aggregate(_, items) | ExprKind::Tuple(items) | ExprKind::Set(items), _) => {
                items.iter().for_each(|item| self.expr(item, variables));
            }
            (ExprKind::Name(_) | ExprKind::Int(_) | ExprKind::Str(_) | ExprKind::Any, _) => {}
        }
    }

    fn add(&mut self, namespace: Namespace, name: Name, role: Role, arity: Option<usize>) {
        let stem = (namespace == Namespace::Relations).then(|| self.stem(name)).flatten();
        // A query has an arity and a kind of its own, which say nothing of its relation.
        let (name, role, arity) = match (stem, role) {
            (None, _) => (name, role, arity),
            (Some(stem), Role::Defines(_)) => (stem, Role::Defines(""), None),
            (Some(stem), _) => (stem, role, None),
        };
        let (symbol, statement) = (Symbol { namespace, name: name.text }, self.statement);
        self.found.push(Occurrence { symbol, role, span: name.span, statement, arity });
    }

    /// The `T` of a transducer's `T_out`, or the `R` of `policy_R`.
    fn stem(&self, Name { text, span }: Name) -> Option<Name> {
        if let Some(input) =
            text.strip_prefix(Relation::POLICY_PREFIX).filter(|_| self.written.has_policy)
        {
            let span = Span { start: span.start + Relation::POLICY_PREFIX.len(), ..span };
            return Some(Name { text: input.into(), span });
        }
        let text =
            queried_relation(&text).filter(|_| self.written.dialect == Dialect::Transducer)?;
        Some(Name { text, span: Span { end: span.start + text.len(), ..span } })
    }
}

fn role_of(mark: Mark) -> Role {
    Role::Marks(match mark {
        Mark::Detector => return Role::Defines("failure detector"),
        Mark::Fair => "fair",
        Mark::Serial => "serial",
        Mark::Fifo => "FIFO",
        Mark::Lossy => "lossy",
        Mark::Duplicating => "duplicating",
        Mark::Durable => "durable",
        Mark::Logged => "logged",
    })
}
