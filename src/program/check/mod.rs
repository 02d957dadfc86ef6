//! Syntax tree to checked program.

mod body;
mod constants;
mod dependencies;
mod equations;
mod graph;
mod growth;
mod input;
mod properties;
mod reading;
mod rules;
mod schema;
mod slips;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use index_vec::IndexVec;

use self::constants::Constants;
pub(crate) use self::graph::Components;
use self::input::Input;
use self::schema::Schema;
pub(crate) use self::slips::Role;
use self::slips::{Given, Subject};
use super::{Checked, ColumnType, Program, Property, PropertyId, Rule, RuleId, question};
use crate::data::{Fact, Relation, Text, Value};
use crate::syntax::ast::Statement;
use crate::syntax::{Code, Diagnostic, Findings, Sources, Span};

type Checking<T> = Result<T, Diagnostic>;

/// What a statement is checked against.
struct Scope<'a> {
    sources: &'a Sources,
    constants: Constants,
    schema: Schema,
}

/// A program whose rules have been checked, and whose input may still grow from tables.
pub(crate) struct Draft<'a> {
    scope: Scope<'a>,
    statements: &'a [Statement],
    rules: IndexVec<RuleId, Rule>,
    input: Input,
    given: Given,
    table_facts: Option<usize>,
    assertion: Option<Property>,
}

impl<'a> Draft<'a> {
    /// `overrides` gives constants new values, as text. What is wrong adds to `errors`.
    pub(crate) fn new(
        sources: &'a Sources,
        statements: &'a [Statement],
        overrides: &BTreeMap<String, String>,
        errors: &mut Findings,
    ) -> Self {
        let constants = Constants::new(statements, overrides, errors);
        let scope = Scope { sources, constants, schema: Schema::new(statements, errors) };
        let rules = rules::check(&scope, statements, errors);
        let input = Input::new(&scope.constants, statements, errors);
        Self {
            scope,
            statements,
            rules,
            input,
            given: Given::default(),
            table_facts: None,
            assertion: None,
        }
    }

    /// Adds the property that Molly's `pre` and `post` stand for.
    pub(super) fn asserting(self, assertion: Option<Property>) -> Self {
        Self { assertion, ..self }
    }

    /// The relation that a table fills, and its arity.
    pub(crate) fn table_relation(&mut self, name: &str) -> Checking<(Relation, usize)> {
        self.table_facts.get_or_insert(0);
        self.scope.schema.give(name)
    }

    /// The types that `#input` gives to the relation.
    pub(crate) fn column_types(&self, relation: Relation) -> Option<&[ColumnType]> {
        self.scope.schema.types.get(&relation).map(Vec::as_slice)
    }

    /// Whether `#input` names the relation.
    pub(crate) fn is_input(&self, relation: Relation) -> bool {
        self.scope.schema.relations[&relation].input
    }

    /// The strings of the program's text and the nodes so far, with repeats.
    pub(crate) fn strings(&self) -> impl Iterator<Item = Text> {
        let nodes = self.input.names().map(|(name, _)| name);
        slips::written_strings(&self.scope.constants, self.statements).chain(nodes)
    }

    /// Notes that a table was read with types that only its cells suggest.
    pub(crate) fn assume_types(&mut self, relation: Relation, types: Vec<ColumnType>, row: Span) {
        self.given.add_undeclared(relation, types, row);
    }

    /// Adds a table's row at `node`, or else at every node. In a program with no `#node`, the rows
    /// name the nodes.
    pub(crate) fn add_row(&mut self, node: Option<Text>, fact: Fact, span: Span) -> Checking<()> {
        *self.table_facts.get_or_insert(0) += 1;
        self.given.add_row(&fact, span);
        node.into_iter().for_each(|name| self.given.add_node(name, span));
        self.input.add_row(node, fact, span)
    }

    /// The program, unless `errors` has any by then. It is for statements that were generated, or
    /// that have been read before, and so it looks for no slips.
    pub(crate) fn finish(self, errors: &mut Findings) -> Option<Program> {
        self.build(None, errors)
    }

    /// As [`Self::finish`], for what a user wrote: a likely slip is an error.
    pub(crate) fn finish_as(self, role: Role, errors: &mut Findings) -> Option<Program> {
        self.build(Some(role), errors)
    }

    fn build(self, role: Option<Role>, errors: &mut Findings) -> Option<Program> {
        let Self { scope, statements, mut rules, mut input, mut given, table_facts, assertion } =
            self;
        input.close(errors);
        let mut properties = properties::check(&scope, &input, statements, errors);
        properties.extend(assertion);
        let required = question::required(statements, errors);
        let only = question::only(statements, &properties, errors);
        let strata = dependencies::stratify(&rules, errors);
        if let Some(role) = role.filter(|_| errors.is_empty()) {
            for fact in statements.iter().flat_map(slips::facts_of) {
                errors.ok(scope.schema.check_types(&scope.constants, fact));
            }
            given.add_facts(&scope.constants, statements);
            input.names().for_each(|(name, span)| given.add_node(name, span.unwrap_or_default()));
            Subject::new(&scope, statements, &rules.raw, &properties.raw, &given)
                .check(role, errors);
        }
        if !errors.is_empty() {
            return None;
        }

        let mut relations = scope.schema.signatures();
        dependencies::mark_messages(&rules, &mut relations);
        growth::mark_growing(&mut rules, &relations);
        let values =
            written_values(&rules, &properties).chain(input.facts().flat_map(|fact| fact.args));
        let largest_constant = values.filter_map(Value::as_int).map(i32::unsigned_abs).max();
        let (nodes, node_ids) = input.into_nodes(scope.schema.is_read(Relation::start()));
        Some(Program(Arc::new(Checked {
            dialect: Default::default(),
            sources: scope.sources.clone(),
            relations,
            rules,
            strata,
            nodes,
            node_ids,
            properties,
            required,
            only,
            constants: scope.constants.all().collect(),
            largest_constant: largest_constant.unwrap_or(0),
            table_facts,
            column_types: scope.schema.types,
            loose: false,
        })))
    }
}

fn written_values<'a>(
    rules: &'a IndexVec<RuleId, Rule>,
    properties: &'a IndexVec<PropertyId, Property>,
) -> impl Iterator<Item = Value> + 'a {
    let in_properties = properties.iter().flat_map(|property| property.body.constants());
    rules.iter().flat_map(Rule::constants).chain(in_properties)
}

fn misplaced(span: Span, cause: &str, remedy: &str) -> Diagnostic {
    Diagnostic::new(Code::Misplaced, cause, remedy).at(span)
}
