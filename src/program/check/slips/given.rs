//! The values that facts and tables put in each column, with their places.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Column;
use super::occurrences::{node_column, occurrences};
use crate::data::{Fact, Relation, Text, Value};
use crate::program::ColumnType;
use crate::program::check::constants::Constants;
use crate::syntax::Span;
use crate::syntax::ast::{ExprKind, Statement};

/// Strings, each with the first place that has it.
pub(super) type Strings = IndexMap<Text, Span, FxBuildHasher>;

#[derive(Default)]
pub(in crate::program::check) struct Given {
    pub(super) columns: IndexMap<Column, Contents, FxBuildHasher>,
    /// The columns in which facts name each constant.
    pub(super) constants: FxHashSet<(Column, Text)>,
    pub(in crate::program::check) undeclared: Vec<UndeclaredTable>,
}

#[derive(Default)]
pub(super) struct Contents {
    /// The first integer.
    pub(super) integer: Option<Span>,
    pub(super) strings: Strings,
}

/// A table whose types were told from its cells.
pub(in crate::program::check) struct UndeclaredTable {
    pub(in crate::program::check) relation: Relation,
    pub(in crate::program::check) types: Vec<ColumnType>,
    pub(in crate::program::check) first_row: Span,
}

impl Given {
    /// Notes the facts of a program that has no errors.
    pub(in crate::program::check) fn add_facts(
        &mut self,
        constants: &Constants,
        statements: &[Statement],
    ) {
        for fact in statements.iter().flat_map(Statement::facts) {
            let relation = Relation::new(&fact.relation.text);
            for (position, arg) in fact.args.iter().enumerate() {
                if let ExprKind::Const(name) = arg.kind {
                    self.constants.insert(((relation, position), name));
                }
                if let Some(value) = constants.first_value(arg) {
                    self.add((relation, position), value, arg.span);
                }
            }
        }
    }

    pub(in crate::program::check) fn add_row(&mut self, fact: &Fact, span: Span) {
        for (position, &value) in fact.args.iter().enumerate() {
            self.add((fact.relation, position), value, span);
        }
    }

    pub(in crate::program::check) fn add_node(&mut self, name: Text, span: Span) {
        self.add(node_column(), Value::Str(name), span);
    }

    fn add(&mut self, column: Column, value: Value, span: Span) {
        let contents = self.columns.entry(column).or_default();
        for leaf in value.leaves() {
            match leaf.as_text() {
                Some(text) => contents.strings.entry(text).or_insert(span),
                None => contents.integer.get_or_insert(span),
            };
        }
    }

    /// Notes that each of the `detectors` may name any node.
    pub(in crate::program::check) fn add_notices(
        &mut self,
        detectors: impl Iterator<Item = Relation>,
    ) {
        for relation in detectors {
            let nodes = self.nodes().clone();
            self.columns.entry((relation, 0)).or_default().strings.extend(nodes);
        }
    }

    pub(super) fn has(&self, column: Column, text: Text) -> bool {
        self.columns.get(&column).is_some_and(|contents| contents.strings.contains_key(&text))
    }

    pub(super) fn nodes(&self) -> &Strings {
        &self.columns[&node_column()].strings
    }
}

/// The strings in the facts, rules and properties of a program, with repeats.
pub(in crate::program::check) fn written_strings(
    constants: &Constants,
    statements: &[Statement],
) -> impl Iterator<Item = Text> {
    let in_facts = statements.iter().flat_map(Statement::facts).flat_map(|fact| &fact.args);
    let in_clauses = statements.iter().flat_map(occurrences).map(|it| it.expr);
    let in_clauses =
        in_clauses.filter(|leaf| matches!(leaf.kind, ExprKind::Str(_) | ExprKind::Const(_)));
    let values = in_facts.chain(in_clauses).filter_map(|expr| constants.value(expr).ok());
    values.flat_map(Value::leaves).filter_map(Value::as_text)
}
