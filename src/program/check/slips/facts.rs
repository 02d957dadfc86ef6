//! Bare names in facts, which are strings, where a constant or a variable was meant.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Subject;
use super::occurrences::occurrences;
use crate::data::{Relation, Text, Value};
use crate::syntax::ast::{Atom, Expr, ExprKind, Statement, StatementKind};
use crate::syntax::{Code, Diagnostic, Findings, Span, is_customary_variable};

pub(super) fn check(subject: &Subject<'_>, errors: &mut Findings) {
    check_constants(subject, errors);
    check_variables(subject, errors);
}

/// In clingo, `N(n).` reads the constant `n`. Here it has the string.
fn check_constants(subject: &Subject<'_>, errors: &mut Findings) {
    let statements = subject.statements.iter();
    let in_facts = statements.clone().flat_map(Statement::facts).flat_map(|fact| &fact.args);
    let in_definitions = statements.filter_map(|statement| match &statement.kind {
        StatementKind::Const(name, value) if value.name() != Some(name.text) => Some(value),
        _ => None,
    });
    for expr in in_facts.chain(in_definitions) {
        let Some(name) = expr.name() else { continue };
        let constant = subject.scope.constants.get(name);
        if constant.is_some_and(|value| value != Value::Str(name)) && !subject.is_node(name) {
            let cause = format!("`{name}` is a string here, and not the constant");
            let remedy = format!("write `${name}` for the constant, or \"{name}\" for the string");
            errors.push(Diagnostic::new(Code::BareConstant, cause, remedy).at(expr.span));
        }
    }
}

/// `path(X, X).` A name is taken for a variable only if it looks like one in every fact that has
/// it, and nothing else shows it to be a string.
fn check_variables(subject: &Subject<'_>, errors: &mut Findings) {
    let (mut variables, mut strings) = (FxHashSet::default(), FxHashSet::default());
    for occurrence in subject.statements.iter().flat_map(occurrences) {
        match occurrence.expr.kind {
            ExprKind::Name(name) => drop(variables.insert(name)),
            ExprKind::Str(text) => drop(strings.insert(text)),
            _ => {}
        }
    }
    let mut suspects = IndexMap::<Text, Span>::new();
    for fact in subject.statements.iter().flat_map(Statement::facts) {
        for arg in &fact.args {
            match arg.kind {
                ExprKind::Name(name)
                    if looks_variable(subject, fact, name, variables.contains(&name)) =>
                {
                    suspects.entry(name).or_insert(arg.span);
                }
                ExprKind::Name(text) | ExprKind::Str(text) => drop(strings.insert(text)),
                _ => {}
            }
        }
    }
    for (name, span) in suspects {
        let mut places = subject.given.columns.values().filter_map(|it| it.strings.get(&name));
        let in_table = places.any(|place| !subject.scope.sources.has(*place));
        if !strings.contains(&name) && !subject.is_node(name) && !in_table {
            let cause = format!("`{name}` looks like a variable, but in a fact it is a string");
            let remedy = format!(
                "for a variable, write a rule whose body gives `{name}` its values; for the string, \
                 write \"{name}\""
            );
            errors.push(Diagnostic::new(Code::VariableInFact, cause, remedy).at(span));
        }
    }
}

/// `in_rules` says whether some rule or property has a variable of this name.
fn looks_variable(subject: &Subject<'_>, fact: &Atom, name: Text, in_rules: bool) -> bool {
    let (capital, customary) = (name.starts_with(char::is_uppercase), is_customary_variable(&name));
    if !in_rules && !capital && !customary {
        return false;
    }
    let derived = subject.scope.schema.usage(&fact.relation.text).is_some_and(|it| it.derived);
    let repeated = fact.args.iter().filter(|arg| arg.name() == Some(name)).count() > 1;
    let base_case = derived && (capital || (customary && fact.suffix.is_none()));
    // `Allowed(X).` beside no other value is no list of data, as `Axis(X). Axis(Y).` is.
    let is_sole_value = || {
        let relation = Relation::new(&fact.relation.text);
        let mut columns = fact.args.iter().positions(|arg| arg.name() == Some(name));
        columns.all(|at| {
            subject.given.columns.get(&(relation, at)).is_some_and(|it| it.strings.len() == 1)
        })
    };
    let mut others = fact.args.iter().filter_map(Expr::name).filter(|other| *other != name);
    let has_capital_data =
        others.any(|it| it.starts_with(char::is_uppercase) && !is_customary_variable(&it));
    (repeated && (derived || in_rules))
        || (in_rules && (base_case || (capital && customary)))
        || (capital && (customary || in_rules) && !has_capital_data && is_sole_value())
}
