//! Whether `pre` implies `post` at the end of every causal lasso of a Molly program.
//!
//! The judge reads only what lassos end with, so one lasso for each distinct ending decides it.

#[cfg(test)]
mod tests;

use super::{Inquiry, Note};
use crate::encode::{Bounds, Goal};
use crate::engine::{Query, Tally, Task};
use crate::model::interpreter::EvalErrorKind;
use crate::model::trace::{Output, Semantics, Trace};
use crate::program::{Assertion, Program, PropertyId};
use crate::query::{Error, no_lasso};

/// Endings are sought in growing batches, so that an early counterexample spares the rest.
const FIRST_BATCH: usize = 8;

impl Inquiry<'_> {
    /// Settles the property with a lasso that fails, or with none. A note says why it is left open.
    pub(super) async fn assertion(
        &self,
        assertion: &Assertion,
        id: PropertyId,
        task: &Task,
    ) -> Result<Option<Note>, Error> {
        let (search, tally) = (&self.search, &self.properties[id]);
        let bounds @ Bounds { horizon, max_int, .. } = Bounds { per_node: true, ..search.bounds() };
        let endings = search.of_variant(&assertion.observed, bounds);
        let question = self.question(Semantics::Causal, Goal::Outputs);
        let (mut query, mut owes) =
            (Query { most: FIRST_BATCH, ..self.query(id, Goal::Outputs) }, false);
        loop {
            let batch = Tally::default();
            let ended = endings.find_in_turns(&query, &batch, task).await;
            let batch = batch.take();
            let is_full = batch.witnesses.len() == query.most;
            let by = batch.settled_by.unwrap_or_default();
            for (ending, lasso) in batch.witnesses {
                let lasso = unobserved(lasso, self.program);
                let judgement = search.interpreter().judge(&lasso, assertion);
                match judgement.eval_error {
                    Some(eval_error) if eval_error.kind == EvalErrorKind::PastMaxInt => {
                        let (semantics, rule) = (Semantics::Causal, eval_error.span);
                        return Ok(Some(Note::PastMaxInt { semantics, rule, max_int }));
                    }
                    Some(eval_error) => return Err(Error::arithmetic(self.program, &eval_error)),
                    None if judgement.unmet.is_some() => {
                        search.confirm(question, &lasso)?;
                        tally.add(Output::default(), lasso, by);
                        return Ok(None);
                    }
                    None => owes |= judgement.owes,
                }
                query.besides.push(ending);
            }
            ended?;
            if batch.exhausted && owes {
                tally.exhaust(by, batch.unbounded);
                return Ok(None);
            } else if batch.exhausted && !query.besides.is_empty() {
                return Ok(Some(Note::Vacuous));
            } else if batch.exhausted && bounds.has_horizon() {
                // A time that the judge reads must lie in the stem, which the horizon may not allow.
                let note = no_lasso::explain(&assertion.observed, horizon, search.cancel());
                return Ok(Some(note?));
            } else if !is_full {
                return Ok(None);
            }
            query.most *= 4;
        }
    }
}

/// The lasso of `protocol` itself, without the facts that were added to observe it.
fn unobserved(mut lasso: Trace, protocol: &Program) -> Trace {
    for step in lasso.node_traces.iter_mut().flat_map(|node_trace| &mut node_trace.steps) {
        step.facts.retain(|fact| protocol.relations().contains_key(&fact.relation));
    }
    lasso
}
