//! A run whose facts may be too many to list.
//!
//! If memory grows, the facts of all steps together grow with the square of the log's length. Each step
//! follows from its input, so an *abridged* run leaves them out, and they can be derived again.

use std::sync::OnceLock;

use crate::cancel::{CancelToken, Stop};
use crate::data::Fact;
use crate::limits::WITNESS_SIZE;
use crate::model::interpreter::{Incremental, Interpreter, NodeState};
use crate::model::trace::{StepId, Trace};
use crate::program::Program;

#[derive(Clone, Debug)]
pub(super) struct Run {
    /// If it is abridged, some steps list only the facts that are chosen or are events.
    pub(super) trace: Trace,
    /// If it is abridged, about how many facts it has in all.
    pub(super) abridged: Option<usize>,
    whole: OnceLock<Trace>,
}

impl From<Trace> for Run {
    fn from(trace: Trace) -> Self {
        Self::new(trace, None)
    }
}

impl Run {
    pub(super) fn new(trace: Trace, abridged: Option<usize>) -> Self {
        Self { trace, abridged, whole: OnceLock::new() }
    }

    /// The trace with all its facts. `None` if it is abridged, and they pass this share of their limit.
    pub(super) fn whole(&self, program: &Program, share: usize) -> Option<&Trace> {
        let Some(size) = self.abridged else { return Some(&self.trace) };
        (size <= WITNESS_SIZE.max / share).then(|| {
            self.whole.get_or_init(|| {
                let plans = Incremental::new(&Interpreter::new(program, u32::MAX), &[]);
                completed(program, &plans, &self.trace, &CancelToken::default())
                    .expect("the default token never stops")
            })
        })
    }
}

/// `trace` with all the facts of each step.
pub(super) fn completed(
    program: &Program,
    plans: &Incremental,
    trace: &Trace,
    cancel: &CancelToken,
) -> Result<Trace, Stop> {
    let derived: Vec<_> =
        program.relations().iter().filter(|(_, it)| it.derived).map(|(name, _)| *name).collect();
    relisted(plans, trace, cancel, &mut |at, state| {
        with_restart(state.facts_of(derived.iter().copied()), trace[at].is_restarted())
    })
}

/// `trace`, in which each step lists what `list` makes of the node's state after it.
pub(super) fn relisted(
    plans: &Incremental,
    trace: &Trace,
    cancel: &CancelToken,
    list: &mut dyn FnMut(StepId, &NodeState<'_>) -> Vec<Fact>,
) -> Result<Trace, Stop> {
    let mut relisted = trace.clone();
    for (node, node_trace) in relisted.node_traces.iter_mut_enumerated() {
        let mut state = NodeState::new(plans, node);
        for (time, step) in node_trace.steps.iter_mut_enumerated() {
            state.step(step.input(), cancel)?;
            step.facts = list(StepId { node, time }, &state);
        }
    }
    Ok(relisted)
}

/// The sorted `facts` as a step lists them: with `Start()` if it follows a restart.
pub(super) fn with_restart(mut facts: Vec<Fact>, is_restarted: bool) -> Vec<Fact> {
    if is_restarted && let Err(place) = facts.binary_search(&Fact::start()) {
        facts.insert(place, Fact::start());
    }
    facts
}
