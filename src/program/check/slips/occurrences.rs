//! Where the values and variables of a rule or a property stand.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::Column;
use crate::data::{Relation, Text};
use crate::program::check::schema;
use crate::syntax::ast::{
    Atom, Comparator, Expr, ExprKind, Form, LiteralKind, Statement, StatementKind, Suffix,
};
use crate::syntax::{Span, is_misspelling, stem};

/// `Id` and `Node` count as one column, which holds the nodes.
pub(super) fn column(relation: Relation, position: usize) -> Column {
    (if relation == Relation::id() { Relation::node() } else { relation }, position)
}

pub(super) fn node_column() -> Column {
    (Relation::node(), 0)
}

/// Something that holds values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::program) enum Slot {
    Column(Column),
    /// Of the statement at this span.
    Variable(Span, Text),
    /// Both sides of the comparison at this span.
    Comparison(Span),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::program) enum Place {
    Head,
    Addressee,
    /// After `@` in a property.
    Location,
    /// In an atom of the body.
    Argument(Column),
    /// One side of a comparison.
    Compared,
    /// One side of a `=` whose other side is a bare name.
    Equated,
    /// Inside arithmetic or an aggregate.
    Operand,
}

/// What an expression has in common with its slot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shares {
    /// It is only counted.
    Nothing,
    /// It is ordered against the slot's values, or they are computed from it.
    Type,
    Value,
}

/// An expression, or a part of one.
#[derive(Clone, Copy)]
pub(super) struct Occurrence<'a> {
    pub(super) expr: &'a Expr,
    pub(super) place: Place,
    pub(super) slot: Slot,
    pub(super) shares: Shares,
}

/// Those of a rule or a property, in the order in which they are written.
pub(super) fn occurrences(statement: &Statement) -> Vec<Occurrence<'_>> {
    let mut found = Occurrences(Vec::new());
    let body: Vec<_> = match &statement.kind {
        StatementKind::Rule(rule) if rule.form == Form::Deletion => {
            found.add_arguments(&rule.head, false);
            rule.body.iter().collect()
        }
        StatementKind::Rule(rule) => {
            found.add_atom(&rule.head, true);
            rule.body.iter().collect()
        }
        StatementKind::Property(property) => property.literals().collect(),
        _ => return Vec::new(),
    };
    for literal in body {
        let (left, right, shares, is_equation) = match &literal.kind {
            LiteralKind::Positive(atom)
            | LiteralKind::Negative(atom)
            | LiteralKind::Flying(_, atom) => {
                found.add_atom(atom, false);
                continue;
            }
            LiteralKind::Equation(left, right) => (left, right, Shares::Value, true),
            LiteralKind::Comparison(left, Comparator::Eq | Comparator::Ne, right)
            | LiteralKind::Member(_, left, right)
            | LiteralKind::Aggregate { result: left, function: right, .. } => {
                (left, right, Shares::Value, false)
            }
            LiteralKind::Comparison(left, _, right) => (left, right, Shares::Type, false),
        };
        for (side, other) in [(left, right), (right, left)] {
            let equated = is_equation && other.name().is_some();
            let place = if equated { Place::Equated } else { Place::Compared };
            found.add(side, place, Slot::Comparison(literal.span), shares);
        }
    }
    found.0
}

struct Occurrences<'a>(Vec<Occurrence<'a>>);

impl<'a> Occurrences<'a> {
    fn add_arguments(&mut self, atom: &'a Atom, is_head: bool) {
        let relation = schema::relation(&atom.relation.text);
        for (position, arg) in atom.args.iter().enumerate() {
            let column = column(relation, position);
            let place = if is_head { Place::Head } else { Place::Argument(column) };
            self.add(arg, place, Slot::Column(column), Shares::Value);
        }
    }

    fn add_atom(&mut self, atom: &'a Atom, is_head: bool) {
        self.add_arguments(atom, is_head);
        let (node, place) = match &atom.suffix {
            Some((Suffix::To(node), _)) => (node, Place::Addressee),
            // An integer there is a time of Molly's.
            Some((Suffix::At(node), _)) if !is_head && !matches!(node.kind, ExprKind::Int(_)) => {
                (node, Place::Location)
            }
            _ => return,
        };
        self.add(node, place, Slot::Column(node_column()), Shares::Value);
    }

    fn add(&mut self, expr: &'a Expr, place: Place, slot: Slot, shares: Shares) {
        self.0.push(Occurrence { expr, place, slot, shares });
        match &expr.kind {
            ExprKind::Binary(left, _, right) => {
                self.add(left, Place::Operand, slot, Shares::Type);
                self.add(right, Place::Operand, slot, Shares::Type);
            }
            // The items of a tuple or a set count as values of the column that holds it.
            ExprKind::Tuple(items) | ExprKind::Set(items) => {
                let place = if place == Place::Equated { Place::Compared } else { place };
                items.iter().for_each(|item| self.add(item, place, slot, shares));
            }
            ExprKind::Aggregate(function, over) => {
                for (position, item) in over.iter().enumerate() {
                    let shares = match (function.text.as_str(), position) {
                        ("min" | "max", 0) | ("set" | "choose", _) => Shares::Value,
                        ("sum", 0) => Shares::Type,
                        _ => Shares::Nothing,
                    };
                    self.add(item, Place::Operand, slot, shares);
                }
            }
            _ => {}
        }
    }
}

/// The variables of a statement, each with its first span and all its places.
pub(in crate::program) struct Variables(
    pub(in crate::program) IndexMap<Text, (Span, Vec<Place>), FxBuildHasher>,
);

impl Variables {
    pub(in crate::program) fn of(statement: &Statement) -> Self {
        let mut variables = Self(IndexMap::default());
        for Occurrence { expr, place, .. } in occurrences(statement) {
            if let Some(name) = expr.name() {
                variables.0.entry(name).or_insert((expr.span, Vec::new())).1.push(place);
            }
        }
        variables
    }

    /// Those that `name` may misspell. `id` and `id2`, or `val` and `valA`, differ on purpose.
    pub(in crate::program) fn near(&self, name: Text) -> impl Iterator<Item = Text> {
        // This keeps the search linear, and misses a slip only in a statement of more variables.
        const MOST_SEARCHED: usize = 200;
        let root = |name: Text| {
            let stem = stem(name.as_str());
            stem.strip_suffix(char::is_uppercase).filter(|root| !root.is_empty()).unwrap_or(stem)
        };
        let others = self.0.keys().copied().take(MOST_SEARCHED);
        others.filter(move |&other| root(name) != root(other) && is_misspelling(&name, &other))
    }
}
