//! No log is accepted until the interpreter has replayed a trace that fits it.

use super::reconstruction::{Halt, Reconstruction};
use crate::data::{PerNode, Time};
use crate::model::interpreter::{EvalError, Interpreter, Transition, Violation};
use crate::model::trace::{Arrival, Faults, Step, Trace};

/// A prefix covers every loss and crash.
pub(super) const ANY_FAULTS: Faults = Faults { lose: usize::MAX, crash: usize::MAX };

pub(super) enum Objection {
    /// It is no window, or does not fit the log.
    Unfit(String),
    EvalError(EvalError),
}

impl Reconstruction<'_> {
    /// The steps that the log needs, whose arrivals must all be set.
    pub(super) fn into_window(mut self) -> Result<Trace, Objection> {
        let ends = self.needed();
        for (node, halt) in self.halts.iter_enumerated() {
            match halt.as_ref().filter(|(time, _)| *time < ends[node]) {
                Some((_, Halt::EvalError(eval_error))) => {
                    return Err(Objection::EvalError(eval_error.clone()));
                }
                Some((time, Halt::Differs)) => {
                    return Err(Objection::Unfit(format!("step {time} is not as logged")));
                }
                None => {}
            }
        }
        self.trace.truncate(&ends);
        self.trace.start_all(self.interpreter);
        let replayed = self.interpreter.replay(&self.trace, ANY_FAULTS);
        let replayed = replayed.map_err(|violation| Objection::Unfit(violation.to_string()))?;
        let eval_error = replayed.eval_errors.into_iter().next();
        eval_error.map_or(Ok(self.trace), |(_, eval_error)| Err(Objection::EvalError(eval_error)))
    }

    /// Where each node may end: after its log, and after each step that sends to one that is kept.
    fn needed(&self) -> PerNode<Time> {
        let mut ends: PerNode<_> = self.nodes().map(|x| Time::new(self.log.length(x))).collect();
        let further = self.trace.deliveries().filter(|(from, ..)| from.time >= ends[from.node]);
        let further: Vec<_> = further.map(|(from, to, _)| (from, to)).collect();
        while let Some((from, _)) = further
            .iter()
            .rfind(|(from, to)| from.time >= ends[from.node] && to.time < ends[to.node])
        {
            ends[from.node] = from.time + 1;
        }
        ends
    }

    /// The lasso that the log claims to be, or why it is none. `None` unless the log has loops, and
    /// gives every step and every arrival.
    pub(super) fn lasso(&self) -> Option<Result<Trace, Violation>> {
        let loops = self.log.loops.as_ref().filter(|_| self.is_whole())?;
        let mut trace = self.trace.clone();
        trace
            .node_traces
            .iter_mut()
            .zip(loops)
            .for_each(|(node_trace, start)| node_trace.loop_start = *start);
        for (at, _) in self.trace.steps() {
            let entry = self.log.entry(at);
            entry.received.as_ref()?;
            for message in &mut trace[at].sent {
                message.arrives = entry.arrival(message.to, &message.fact)?;
            }
        }
        Some(self.interpreter.replay(&trace, ANY_FAULTS).map(|_| trace))
    }
}

impl Trace {
    /// Gives each node that takes no step one with no receipts, since a window has a step of each.
    pub(super) fn start_all(&mut self, interpreter: &Interpreter) {
        for (node, node_trace) in self.node_traces.iter_mut_enumerated() {
            if node_trace.steps.is_empty() {
                let Transition { facts, sent, .. } = interpreter.step(node, Time::new(0), &[], &[]);
                node_trace.steps.push(Step { facts, received: Vec::new(), sent });
            }
        }
    }

    /// Keeps the steps before `ends`. What arrived later is in flight.
    pub(super) fn truncate(&mut self, ends: &PerNode<Time>) {
        for (node_trace, end) in self.node_traces.iter_mut().zip(ends) {
            node_trace.steps.truncate(end.index());
            for message in node_trace.steps.iter_mut().flat_map(|step| &mut step.sent) {
                if message.arrival().is_some_and(|to| to.time >= ends[to.node]) {
                    message.arrives = Arrival::InFlight;
                }
            }
        }
    }
}
