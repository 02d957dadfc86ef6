//! The differential tests can fail. Without any one of its conditions, the literal encoding gives
//! one of their programs an output that brute force does not, and the replay rejects its witness.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use super::Trial;
use super::differential::with_brute_force;
use crate::asp::Statement;
use crate::cancel::CancelToken;
use crate::encode::literal::{LASSO_CONDITIONS, Names, decode, rewrite};
use crate::encode::{Goal, Question};
use crate::judge::ViolationKind;
use crate::judge::replay;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Output, Semantics, Trace};
use crate::query::Encoding;
use crate::solver;

/// The causal outputs of the literal encoding without the file `removed`, each with its model.
fn outputs_without(trial: &Trial, removed: &str) -> BTreeMap<Output, Trace> {
    let Trial { program, scope, .. } = trial;
    let (names, semantics) = (Names::new(program), Semantics::Causal);
    let bounds = scope.options(Encoding::Literal).bounds(program).unwrap();
    let question = Question { semantics, faults: scope.faults, goal: Goal::Outputs };
    let mut text = rewrite(program, &names, bounds, question, &CancelToken::default()).unwrap();
    let whole = text.statements.len();
    text.statements.retain(|one| !matches!(one, Statement::Encoding(file) if *file == removed));
    assert_eq!(text.statements.len(), whole - 1);
    let mut found = BTreeMap::new();
    let visit = |atoms: Vec<_>| {
        let trace = decode(program, &names, semantics, &atoms).unwrap();
        let output = trace.output(|relation| program.signature(relation).output, scope.per_node);
        found.insert(output, trace);
        ControlFlow::Continue(())
    };
    solver::enumerate(&text, &CancelToken::default(), visit).unwrap();
    found
}

/// What the replay says of the first output that only the mutant has.
fn caught_without(removed: &str) -> ViolationKind {
    let mut trials = with_brute_force(100, 4, 9).filter(|(_, brute)| !brute.meets_eval_error());
    let caught = trials.find_map(|(trial, brute)| {
        let real = brute.outputs(Semantics::Causal, trial.scope);
        let mut mutant = outputs_without(&trial, removed).into_iter();
        let (_, witness) = mutant.find(|(output, _)| !real.contains(output))?;
        let max_int = trial.program.default_max_int(trial.scope.horizon);
        Some(replay(&Interpreter::new(&trial.program, max_int), &witness, trial.scope.faults))
    });
    caught.expect("no program tells the mutant from brute force").unwrap_err().kind
}

#[test]
fn memory_that_does_not_close_is_caught() {
    let kind = caught_without(LASSO_CONDITIONS[0]);
    assert!(matches!(kind, ViolationKind::MemoryOpen(_) | ViolationKind::TimedAfterStem(_)));
}

#[test]
fn unfair_delivery_is_caught() {
    assert!(matches!(caught_without(LASSO_CONDITIONS[1]), ViolationKind::Unfair(_)));
}

#[test]
fn a_loop_that_does_not_pay_is_caught() {
    assert!(matches!(caught_without(LASSO_CONDITIONS[2]), ViolationKind::Unpaid(_)));
}

#[test]
fn a_message_into_the_past_is_caught() {
    let kind = caught_without(include_str!("../../encodings/causality.lp"));
    assert!(matches!(kind, ViolationKind::IntoThePast { .. }));
}
