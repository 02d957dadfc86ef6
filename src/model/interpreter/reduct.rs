//! A step of the reduct of the rules: negation and aggregates are read from a candidate model.

use itertools::izip;

use super::Interpreter;
use super::choice::is_listed;
use super::eval_error::Failure;
use super::join::Scope;
use super::rule::{Groups, Planned, fold};
use super::table::Tuples;
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, Tuple, Value};
use crate::model::Transition;
use crate::model::trace::StepId;
use crate::program::{Function, Rule};

impl Interpreter {
    /// What follows from the `supported` facts at a step whose facts are taken to be `model`.
    pub(crate) fn step_of_reduct<'a>(
        &'a self,
        StepId { node, time }: StepId,
        model: &[Fact],
        supported: impl IntoIterator<Item = &'a Fact>,
        cancel: &CancelToken,
    ) -> Result<Transition, Stop> {
        let start = Fact::start();
        let restart = model.binary_search(&start).is_ok().then_some(&start);
        let supported = supported.into_iter().map(|fact| -> &Fact { fact }).chain(restart);
        let (negative, held) = (self.load(node, time, model), self.load(node, time, supported));
        let mut pick =
            |rule: &Rule, offers: &mut Vec<Tuple>| offers.retain(|row| is_listed(model, rule, row));
        self.step_under((Some(&negative), supported_rows), node, held, &mut pick, cancel)
    }
}

/// The rows that the rule has in the model, of which `groups` has all that the result depends on.
fn supported_rows(rule: &Planned, scope: Scope<'_>, groups: Groups) -> Vec<Result<Tuple, Failure>> {
    let in_model = rule.groups(Scope { positive: scope.negative, ..scope }, &mut Vec::new());
    let complete = in_model.iter().filter(|&(plain, all)| {
        groups.get(plain).is_some_and(|supported| {
            izip!(rule.functions(), supported, all).all(|(f, part, all)| suffices(f, part, all))
        })
    });
    complete.map(|(plain, all)| rule.aggregate(plain, all)).collect()
}

/// Whether `part`, which is not empty, has the tuples that the result over `all` depends on.
fn suffices(function: Function, part: &Tuples, all: &Tuples) -> bool {
    match function {
        Function::Count | Function::Set => part.len() == all.len(),
        Function::Sum => all.iter().all(|tuple| tuple[0] == Value::Int(0) || part.contains(tuple)),
        Function::Min | Function::Max => fold(function, part).ok() == fold(function, all).ok(),
    }
}
