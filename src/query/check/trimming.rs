//! Shortens the witnesses that a reader will be shown.

use super::{Report, Witnessed};
use crate::cancel::CancelToken;
use crate::encode::Question;
use crate::encode::tuned::{Precision, Shape};
use crate::ground::Circuit;
use crate::judge::replay;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Semantics, Trace};
use crate::query::compare::plainer;
use crate::query::fewest::{Aim, Search};
use crate::query::trim::trim;

// What a search for fewer messages into the past may take: looks at its token, literals of one encoding, and
// conflicts of one call. More helps larger programs, and delays their reports.
const CHECKS: usize = 5_000;
const MOST_LITERALS: usize = 50_000;
const CONFLICTS: u32 = 2_000;

/// How many steps more than a witness such a search may give a node.
const SLACK: usize = 2;

impl Report {
    /// If the report `is_read` by a person, an SZ-model also gets fewer messages into the past.
    pub(super) fn trim(&mut self, is_read: bool, cancel: &CancelToken) {
        if self.counterexample.is_none()
            && self.properties.iter().all(|judged| judged.witness.is_none())
        {
            return;
        }
        let (program, faults, per_node) = (&self.program, self.faults, self.per_node);
        let interpreter = Interpreter::new(program, self.max_int);
        let horizon = if self.has_horizon { self.horizon } else { usize::MAX };
        let simplest = |witness: Trace, aim: Aim<'_>, keeps: &dyn Fn(&Trace) -> bool| {
            let trimmed = trim(&interpreter, witness, faults, keeps, cancel);
            let fewer = is_read
                .then(|| fewer_into_past(&interpreter, &trimmed, (aim, per_node), horizon, cancel));
            fewer.flatten().filter(keeps).map_or(trimmed, |fewer| {
                let most = fewer.messages_into_past().count();
                let keeps = |it: &Trace| keeps(it) && it.messages_into_past().count() <= most;
                trim(&interpreter, fewer, faults, &keeps, cancel)
            })
        };
        for Witnessed { output, witness } in self.counterexample.iter_mut().flatten() {
            let keeps_output = |trace: &Trace| {
                trace.output(|relation| program.signature(relation).output, per_node) == *output
            };
            let trimmed = simplest(witness.clone(), Aim::Output(output), &keeps_output);
            *witness = plainer(&interpreter, trimmed, faults);
            for (semantics, outputs) in
                [(Semantics::Causal, &mut self.causal), (Semantics::Sz, &mut self.sz)]
            {
                if let Some(listed) =
                    outputs.listed.iter_mut().find(|listed| listed.output == *output)
                {
                    listed.witness = Trace { semantics, node_traces: witness.node_traces.clone() };
                }
            }
        }
        for judged in &mut self.properties {
            let property = &program.properties()[judged.property];
            let satisfies = |trace: &Trace| interpreter.satisfies(trace, property).found.is_some();
            judged.witness = judged.witness.take().map(|witness| {
                let trimmed = simplest(witness, Aim::Property(judged.property), &satisfies);
                let plain = (trimmed.semantics == Semantics::Sz)
                    .then(|| plainer(&interpreter, trimmed.clone(), faults));
                plain.filter(satisfies).unwrap_or(trimmed)
            });
        }
    }
}

/// A window that has fewer messages into the past than `witness`, if that has several and a short search finds one.
fn fewer_into_past(
    interpreter: &Interpreter,
    witness: &Trace,
    (aim, per_node): (Aim<'_>, bool),
    horizon: usize,
    cancel: &CancelToken,
) -> Option<Trace> {
    let count = |trace: &Trace| trace.messages_into_past().count();
    (witness.semantics == Semantics::Sz && count(witness) > 1).then_some(())?;
    let (program, cancel) = (interpreter.program(), &cancel.with_budget(CHECKS));
    let (horizon, faults) = (horizon.min(witness.horizon() + SLACK), witness.faults(program));
    let circuit =
        &Circuit::new(&faults.prepare(program), horizon, interpreter.max_int(), cancel).ok()?;
    let question = Question { semantics: Semantics::Sz, faults, goal: aim.goal() };
    let shape = Shape::new(program, question, horizon, Precision::Paired);
    (shape.size(circuit) <= MOST_LITERALS).then_some(())?;
    let mut best = None;
    let offer = &mut |window| {
        best = Some(window);
        Ok(())
    };
    // What was offered before a limit is still of use.
    _ = Search { circuit, shape, aim, per_node, conflicts: CONFLICTS }.run(offer, cancel);
    best.filter(|it| count(it) < count(witness) && replay(interpreter, it, faults).is_ok())
}
