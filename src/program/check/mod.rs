//! Syntax tree to checked program.

mod auxiliary;
mod body;
mod constants;
mod declared;
mod dependencies;
mod directives;
mod equations;
mod graph;
mod growth;
mod input;
mod properties;
mod reading;
mod rules;
mod schema;
pub(super) mod slips;
#[cfg(test)]
mod tests;
mod views;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use index_vec::IndexVec;

use self::constants::Constants;
pub(super) use self::declared::Declared;
pub(super) use self::dependencies::stratify;
use self::input::Input;
use self::schema::Schema;
pub(crate) use self::slips::Role;
use self::slips::{Given, Subject, UndeclaredTable};
use super::{
    Body, Checked, ColumnType, Interpretation, Program, Property, Rule, RuleId, magnitude, question,
};
use crate::data::{Fact, Ordered, Relation, Text, Value};
use crate::syntax::ast::{Name, Statement, StatementKind};
use crate::syntax::{
    self, Code, Diagnostic, Diagnostics, Dialect, Findings, Source, Sources, Span,
};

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
    tabled: BTreeSet<Relation>,
    assertion: Option<Property>,
    interpretation: Interpretation,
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
            tabled: BTreeSet::new(),
            assertion: None,
            interpretation: Interpretation::default(),
        }
    }

    /// Adds the property that Molly's `pre` and `post` stand for.
    pub(super) fn asserting(self, assertion: Option<Property>) -> Self {
        Self { assertion, ..self }
    }

    /// Says what the statements were translated by.
    pub(crate) fn under(self, interpretation: Interpretation) -> Self {
        Self { interpretation, ..self }
    }

    /// The relation that a table fills, and its arity.
    pub(crate) fn table_relation(&mut self, name: &str) -> Checking<(Relation, usize)> {
        self.table_facts.get_or_insert(0);
        if self.interpretation.transducer
            && self.scope.schema.usage(name).is_some_and(|it| it.derived)
        {
            let cause = format!("in a transducer only input is given, and rules fill `{name}`");
            return Err(Diagnostic::new(
                Code::Transducer,
                cause,
                "give the table to an input relation",
            ));
        }
        self.scope.schema.give(name).inspect(|(relation, _)| _ = self.tabled.insert(*relation))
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
        self.given.undeclared.push(UndeclaredTable { relation, types, first_row: row });
    }

    /// Adds a table's row at `node`, or else at every node. In a program with no `#node`, the rows
    /// name the nodes.
    pub(crate) fn add_row(&mut self, node: Option<Text>, fact: Fact, span: Span) -> Checking<()> {
        *self.table_facts.get_or_insert(0) += 1;
        self.given.add_row(&fact, span);
        node.into_iter().for_each(|name| self.given.add_node(name, span));
        self.input.add_row(node, fact, span)
    }

    /// Names a node as a row does, but gives it no fact.
    pub(crate) fn name_node(&mut self, name: Text, span: Span) -> Checking<()> {
        self.table_facts.get_or_insert(0);
        self.given.add_node(name, span);
        self.input.node_of_row(name, span).map(drop)
    }

    /// The program, unless `errors` has any by then. It is for statements that were generated, or
    /// that have been read before, and so it looks for no slips.
    pub(crate) fn finish(self, errors: &mut Findings) -> Option<Program> {
        self.check(None, errors).program()
    }

    /// Makes the remaining checks. With a `role`, the text is a user's, and a likely slip is an error.
    pub(crate) fn check(self, role: Option<Role>, errors: &mut Findings) -> Partial {
        let Self {
            mut scope,
            statements,
            mut rules,
            mut input,
            mut given,
            table_facts,
            tabled,
            assertion,
            interpretation,
        } = self;
        input.close(errors);
        // A specification reads the relations of its program, whatever their names.
        let topology = match role {
            Some(Role::Specification) => Default::default(),
            _ => graph::topology(&mut scope, &input, statements, errors),
        };
        if interpretation.policy {
            graph::policies(&mut scope.schema, errors);
        }
        for statement in statements {
            if let StatementKind::Reliable(names) = &statement.kind {
                names
                    .iter()
                    .for_each(|name| _ = errors.ok(input.mark_reliable(&scope.constants, name)));
            }
        }
        let mut properties = properties::check(&scope, &input, statements, errors);
        properties.extend(assertion);
        let required = question::required(statements, errors);
        let only = question::only(statements, &properties, errors);
        let mut relations = scope.schema.signatures();
        let is_serial =
            directives::mark(&mut relations, &scope.schema, &rules.raw, statements, errors);
        let written_rules = rules.clone();
        auxiliary::add_rules(&mut rules, &mut relations, statements, errors);
        dependencies::mark_messages(&rules, &mut relations);
        properties::check_flying(&properties.raw, &relations, errors);
        let strata = dependencies::stratify(&rules, errors);
        for fact in statements.iter().flat_map(Statement::facts) {
            errors.ok(scope.schema.check_types(&scope.constants, fact));
        }
        let is_well_formed = errors.is_empty();
        if let Some(role) = role.filter(|_| is_well_formed) {
            given.add_facts(&scope.constants, statements);
            input.names().for_each(|(name, span)| given.add_node(name, span.unwrap_or_default()));
            for (name, span) in input.names().filter(|_| topology.has_neighbor) {
                given.add_row(
                    &Fact::new(Relation::neighbor(), [Value::Str(name)]),
                    span.unwrap_or_default(),
                );
            }
            given.add_notices(
                relations.iter().filter(|(_, it)| it.marks.detector).map(|(relation, _)| *relation),
            );
            Subject::new(&scope, statements, &written_rules.raw, &properties.raw, &given)
                .check(role, errors);
        }

        growth::mark_growing(&mut rules, &relations);
        let reads_start = scope.schema.is_read(Relation::start());
        let network = errors.is_empty().then(|| input.into_network(reads_start, errors));
        let network = network.unwrap_or_default();
        let in_properties = properties.iter().flat_map(Property::bodies).flat_map(Body::constants);
        let written = rules.iter().flat_map(Rule::constants).chain(in_properties);
        let mut checked = Checked {
            largest_constant: magnitude(written.chain(network.values())),
            dialect: if interpretation.transducer { Dialect::Transducer } else { Dialect::Native },
            interpretation,
            topology,
            sources: scope.sources.clone(),
            relations,
            rules,
            strata,
            network: Arc::new(network),
            declared: Declared::new(statements),
            properties,
            required,
            only,
            constants: scope.constants.all().collect_tree(),
            table_facts,
            tabled,
            column_types: scope.schema.types,
            loose: false,
            is_serial,
            restarts: false,
        };
        checked.wire();
        Partial { checked, is_well_formed, is_sound: errors.is_empty() }
    }
}

/// The relations of a text, and those of its rules and properties that have no error of their own.
pub(crate) struct Partial {
    checked: Checked,
    /// There was no error, unless it was a slip.
    is_well_formed: bool,
    /// There was no error at all. Otherwise there is no network, and the strata mean nothing.
    is_sound: bool,
}

impl Partial {
    pub(crate) fn is_well_formed(&self) -> bool {
        self.is_well_formed
    }

    /// As [`Program::stratum_numbers`], if it is well formed.
    pub(crate) fn stratum_numbers(&self) -> Option<BTreeMap<Relation, usize>> {
        self.is_well_formed.then(|| self.checked.stratum_numbers())
    }

    /// The only way to a [`Program`] from text.
    pub(crate) fn program(self) -> Option<Program> {
        self.is_sound.then(|| Program(Arc::new(self.checked)))
    }
}

impl Program {
    /// The program that had these [`Self::sources`], this [`Self::setting`] and this interpretation. It reads no file.
    pub(crate) fn restore(
        sources: Sources,
        setting: &str,
        interpretation: Interpretation,
    ) -> Result<Self, Diagnostics> {
        use StatementKind::{Input, Marks, Output, Persist, Reliable, Rule};
        let (mut all, mut errors) = (sources.clone(), Findings::default());
        let files = sources.iter().enumerate();
        let written: Vec<_> =
            files.flat_map(|(file, source)| syntax::parse(file, source, &mut errors)).collect();
        let written = interpretation.translate(&sources, written, &mut errors);
        let declared = Declared::new(&written);
        let file = all.add(Source::new("<setting>", setting.to_owned()));
        let mut kept = syntax::parse(file, &all[file], &mut errors);
        let is_kept = |it: &Statement| {
            matches!(it.kind, Rule(_) | Persist(_) | Input(_) | Output(_) | Marks(..) | Reliable(_))
        };
        kept.extend(written.into_iter().filter(is_kept));
        let program = Draft::new(&all, &kept, &Default::default(), &mut errors)
            .under(interpretation)
            .finish(&mut errors);
        let program = program.ok_or_else(|| Diagnostics::new(all, errors))?;
        Ok(program.changed(|checked| (checked.sources, checked.declared) = (sources, declared)))
    }
}

/// The one of `all` that is written as `word`. `what` says what they are.
fn one_of<T: Copy + ToString>(all: &[T], word: &Name, what: &str, remedy: &str) -> Checking<T> {
    all.iter().copied().find(|one| one.to_string() == *word.text).ok_or_else(|| {
        Diagnostic::new(Code::WrongValue, format!("`{}` is no {what}", word.text), remedy)
            .at(word.span)
    })
}

fn misplaced(span: Span, cause: &str, remedy: &str) -> Diagnostic {
    Diagnostic::new(Code::Misplaced, cause, remedy).at(span)
}
