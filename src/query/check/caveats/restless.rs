//! Looks for a node that is still at work at the horizon, long after its last message.
//!
//! Any causal run stays a run if one node's later messages are left in flight. So each known run is
//! cut at each receipt in the first half of the horizon, and the node goes on alone.

use rustc_hash::FxHashSet;

use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, Relation, Time};
use crate::model::interpreter::Interpreter;
use crate::model::trace::Trace;
use crate::model::{StepInput, Stepper, changed_relations};
use crate::program::RuleKind;
use crate::query::check::Note;

/// The steps and facts that are computed in all. More finds more such nodes, and takes longer.
const EFFORT: usize = 50_000;

pub(super) fn note(
    interpreter: &Interpreter,
    runs: &[Trace],
    horizon: usize,
    cancel: &CancelToken,
) -> Option<Note> {
    let rules = interpreter.program().rules();
    rules.iter().any(|rule| rule.kind == RuleKind::Inductive).then_some(())?;
    let quiet = horizon.div_ceil(2);
    let mut search =
        Search { interpreter, horizon, quiet, cancel, effort: EFFORT, tried: FxHashSet::default() };
    runs.iter().find_map(|trace| search.within(trace))
}

struct Search<'a> {
    interpreter: &'a Interpreter,
    horizon: usize,
    /// The last steps, in which nothing is received.
    quiet: usize,
    cancel: &'a CancelToken,
    effort: usize,
    tried: FxHashSet<(NodeId, usize, Vec<Fact>)>,
}

impl Search<'_> {
    /// The next memory, unless the effort is used up or the work is stopped.
    fn step(
        &mut self,
        node: NodeId,
        time: usize,
        memory: &Vec<Fact>,
        input: StepInput<'_>,
    ) -> Option<Vec<Fact>> {
        self.cancel.check().ok()?;
        let next =
            self.interpreter.try_step(node, Time::new(time), memory, input, self.cancel).ok()?;
        self.effort = self.effort.saturating_sub(1 + next.facts.len() + next.sent.len());
        (self.effort > 0).then_some(next.memory)
    }

    fn within(&mut self, trace: &Trace) -> Option<Note> {
        trace.node_traces.iter_enumerated().find_map(|(node, node_trace)| {
            let mut memory = Vec::new();
            let mut changing = self.alone(node, 0, memory.clone());
            for (time, step) in node_trace.steps.iter().enumerate().take(self.horizon - self.quiet)
            {
                memory = self.step(node, time, &memory, step.input())?;
                if changing.is_none() && !step.received.is_empty() {
                    changing = self.alone(node, time + 1, memory.clone());
                }
            }
            Some(Note::Restless { node, relations: changing?, quiet: self.quiet })
        })
    }

    /// The relations whose memory the last step changes, if nothing arrives from step `from` on.
    /// Memory that comes round again has shown all that it will.
    fn alone(&mut self, node: NodeId, from: usize, mut memory: Vec<Fact>) -> Option<Vec<Relation>> {
        self.tried.insert((node, from, memory.clone())).then_some(())?;
        let (mut before, mut seen) = (Vec::new(), FxHashSet::default());
        for time in from..self.horizon {
            if self.interpreter.phase(node, Time::new(time)).is_some() {
                seen.insert(memory.clone());
            }
            let next = self.step(node, time, &memory, StepInput::none())?;
            before = std::mem::replace(&mut memory, next);
            if seen.contains(&memory) {
                return None;
            }
        }
        Some(changed_relations(&before, &memory)).filter(|relations| !relations.is_empty())
    }
}
