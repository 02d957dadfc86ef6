//! A log that has `loop` claims to be a lasso, and is accepted only as one.

use super::inquiry::Inquiry;
use super::witness::ANY_FAULTS;
use super::{Doubt, Fault, Finding, Rejection};
use crate::model::interpreter::{Violation, ViolationKind};
use crate::model::trace::{StepId, Trace};

impl Inquiry<'_> {
    /// Gives the log's loops, if it has any, to a window that fits it. Some of the window was
    /// solved for, so another one might close where this one does not.
    pub(super) fn close_loops(self, window: Trace) -> Finding {
        let Some(loops) = &self.log.loops else { return Finding::Accepted(window) };
        let mut lasso = window.clone();
        lasso
            .node_traces
            .iter_mut()
            .zip(loops)
            .for_each(|(node_trace, start)| node_trace.loop_start = *start);
        match self.interpreter.replay(&lasso, ANY_FAULTS) {
            Ok(_) => Finding::Accepted(lasso),
            Err(violation) if self.is_certain(&violation, &window) => {
                self.broken_loop(violation, window).into()
            }
            Err(_) => Finding::Unknown(Doubt::Loops),
        }
    }

    /// Whether the loop fails in every window that fits. A node's receipts decide its memory.
    fn is_certain(self, violation: &Violation, window: &Trace) -> bool {
        let node = self.place(violation).node;
        let mut steps = window.node_traces[node].steps.indices().map(|time| StepId { node, time });
        let is_logged = steps.all(|at| self.log.entry(at).received.is_some());
        match violation.kind {
            ViolationKind::TimedAfterStem(_) => true,
            ViolationKind::MemoryOpen(_) | ViolationKind::EmptyLoop => is_logged,
            _ => false,
        }
    }

    pub(super) fn broken_loop(self, violation: Violation, run: Trace) -> Rejection {
        Rejection { at: self.place(&violation), fault: Fault::Loop(violation), run, under_sz: None }
    }

    fn place(self, violation: &Violation) -> StepId {
        let node = self.log.program.node_id(violation.node).unwrap_or(0.into());
        StepId { node, time: violation.step.unwrap_or(0.into()) }
    }
}
