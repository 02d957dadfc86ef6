//! Finds a wrong step beyond a gap, with no solver.
//!
//! A step that logs all its facts needs no history: they must be closed under the rules, and they
//! decide its messages and the memory of the next step.

use super::reconstruction::Reconstruction;
use super::{Fault, Rejection};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId};
use crate::model::interpreter::Transition;
use crate::model::trace::{Step, StepId};
use crate::query::difference;

impl Reconstruction<'_> {
    /// The first such step that is wrong whatever happened in the gaps before it.
    pub(super) fn slip_beyond_gaps(&self, cancel: &CancelToken) -> Result<Option<Rejection>, Stop> {
        let mut relations = self.log.program.relations().iter();
        if relations.any(|(name, one)| one.derived && !self.log.observed.contains(name)) {
            return Ok(None);
        }
        let (mut sketch, mut slips) = (self.clone(), Vec::new());
        for node in self.nodes() {
            slips.extend(sketch.sketch(node, cancel)?);
        }
        let first = slips.into_iter().min_by_key(|(at, _)| *at);
        Ok(first.map(|(at, fault)| self.rejection(at, fault)))
    }

    /// Extends the node's lane up to its first wrong step. A step that the log leaves open stays
    /// empty, so the trace is no longer a run.
    fn sketch(
        &mut self,
        node: NodeId,
        cancel: &CancelToken,
    ) -> Result<Option<(StepId, Fault)>, Stop> {
        let mut memory: Option<Vec<Fact>> = None;
        while self.end(node).time < self.log.length(node) {
            cancel.check()?;
            let at = self.end(node);
            let entry = self.log.entry(at);
            let held = match memory.take() {
                Some(memory) if entry.received.is_some() => Some(memory),
                memory => entry
                    .facts
                    .as_ref()
                    .map(|all| [memory.unwrap_or_default(), all.clone()].concat()),
            };
            let received = entry.received.clone().unwrap_or_default();
            let next = held.map(|held| self.interpreter.step(node, at.time, &held, &received));
            let next = next.filter(|next| next.eval_errors.is_empty());
            let is_known = next.is_some();
            let Transition { facts, sent, memory: kept, .. } = next.unwrap_or_default();
            self.trace.node_traces[node].steps.push(Step { facts, received, sent });
            if !is_known {
                continue;
            }
            let found = self.differences(at);
            if !found.is_empty() {
                let differences = difference::explain(self.interpreter, &self.trace, at, found);
                return Ok(Some((at, Fault::Differs { differences, several: false })));
            }
            memory = Some(kept);
        }
        Ok(None)
    }
}
