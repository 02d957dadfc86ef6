//! Which columns and variables hold the same sort of value, such as a term or a node, as the rules
//! join and compare them. A slip may have removed the only join, so there is also a coarse reading, in
//! which columns are alike if runs show integers in both, or the same string.

use itertools::Itertools;

use super::written::{Written, addressee};
use crate::data::{Text, Value};
use crate::model::trace::Trace;
use crate::program::Components;
use crate::query::repair::version::Version;
use crate::syntax::Span;
use crate::syntax::ast::{Expr, ExprKind, Literal, LiteralKind, Operator, Statement};

/// Where a value may stand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Column(Text, usize),
    /// With the span of its rule.
    Variable(Span, Text),
    /// Where this value has been seen. 0 stands for all integers.
    Value(Value),
}

pub(super) struct Sorts {
    components: Components<Place>,
    /// The constants that are written at each place.
    constants: Vec<(Place, String)>,
    pub(super) is_coarse: bool,
}

impl Sorts {
    /// With `runs`, the coarse reading.
    pub(super) fn new(version: &Version, runs: Option<&[&Trace]>) -> Self {
        let node = Place::Column("Id".into(), 0);
        let (mut joins, mut constants) =
            (vec![(node, Place::Column("Node".into(), 0))], Vec::new());
        let mut meet = |place: Place, rule: Span, expr: &Expr| match expr.kind {
            ExprKind::Int(_) | ExprKind::Str(_) | ExprKind::Const(_) => {
                constants.push((place, version.program.quote(expr.span)));
            }
            _ => joins.extend(carrier(expr).map(|name| (place, Place::Variable(rule, name)))),
        };
        for (span, rule) in version.rules() {
            for atom in rule.body.iter().filter_map(Literal::atom).chain([&rule.head]) {
                for (column, arg) in atom.args.iter().enumerate() {
                    meet(Place::Column(atom.relation.text, column), span, arg);
                }
            }
            addressee(rule).into_iter().for_each(|to| meet(node, span, to));
            for literal in &rule.body {
                let (LiteralKind::Comparison(left, _, right) | LiteralKind::Equation(left, right)) =
                    &literal.kind
                else {
                    continue;
                };
                for (one, other) in [(left, right), (right, left)] {
                    carrier(one)
                        .into_iter()
                        .for_each(|it| meet(Place::Variable(span, it), span, other));
                }
            }
        }
        for fact in version.statements.iter().flat_map(Statement::facts) {
            let numbers =
                fact.args.iter().enumerate().filter(|(_, it)| matches!(it.kind, ExprKind::Int(0)));
            numbers.for_each(|(column, arg)| {
                meet(Place::Column(fact.relation.text, column), Span::default(), arg)
            });
        }
        let steps = runs.into_iter().flatten().flat_map(|run| run.steps());
        let input =
            runs.into_iter().flat_map(|_| version.program.nodes()).flat_map(|node| &node.facts);
        for fact in steps.flat_map(|(_, step)| step.shown()).chain(input).unique() {
            joins.extend(fact.args.iter().enumerate().map(|(column, &value)| {
                let sort = Place::Value(value.as_int().map_or(value, |_| Value::Int(0)));
                (Place::Column(fact.relation.name().into(), column), sort)
            }));
        }
        let edges =
            joins.into_iter().unique().flat_map(|(one, other)| [(one, other), (other, one)]);
        Self { components: Components::new(edges), constants, is_coarse: runs.is_some() }
    }

    pub(super) fn are_alike(&self, one: Place, other: Place) -> bool {
        let sort = self.components.of(one);
        one == other || sort.is_some() && sort == self.components.of(other)
    }

    /// The variables of `rule` that could stand at `place`.
    pub(super) fn variables(&self, rule: &Written<'_>, place: Place) -> Vec<Text> {
        rule.variables()
            .filter(|it| self.are_alike(place, Place::Variable(rule.span, *it)))
            .collect()
    }

    /// The constants that could stand at `place`, as they are written.
    pub(super) fn constants(&self, place: Place) -> Vec<&str> {
        let alike = self.constants.iter().filter(|(other, _)| self.are_alike(place, *other));
        alike.map(|(_, text)| text.as_str()).unique().collect()
    }
}

/// The variable whose sort the expression has.
pub(super) fn carrier(expr: &Expr) -> Option<Text> {
    match &expr.kind {
        ExprKind::Name(name) => Some(*name),
        ExprKind::Binary(left, Operator::Add | Operator::Sub, _) => carrier(left),
        ExprKind::Aggregate(function, over)
            if function.text != "count" && function.text != "set" =>
        {
            carrier(over.first()?)
        }
        _ => None,
    }
}
