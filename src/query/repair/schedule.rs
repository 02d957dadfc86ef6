//! Runs a changed program on the schedule of a trace: the same steps in the same order, with the
//! same deliveries, choices and faults as far as they still exist.

use itertools::Itertools;

use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId};
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Arrival, Sent, StepId, Trace};
use crate::model::{Executor, Network};

/// The steps that a node may take beyond the schedule, to close a lasso. More closes slower runs, and
/// wastes more on those that never close.
const SLACK: usize = 16;

pub(super) enum Followed {
    /// A lasso if the schedule was one. Only a replay says whether it keeps to `#serial` and `#fair`.
    Run(Trace),
    EvalError,
    NoLasso,
}

struct Follower<'a> {
    executor: Executor<'a, Interpreter>,
    schedule: &'a Trace,
}

/// `schedule` is causal, and has the nodes of the program.
pub(super) fn follow(
    interpreter: &Interpreter,
    schedule: &Trace,
    faults: Network,
    cancel: &CancelToken,
) -> Result<Followed, Stop> {
    let mut follower = Follower { executor: Executor::new(interpreter, faults, cancel), schedule };
    let mut arrivals = schedule.per_step(Vec::new());
    for (from, step) in schedule.steps() {
        for (position, message) in step.sent.iter().enumerate() {
            if let Some(to) = message.arrival() {
                arrivals[to.node][to.time].push(Sent { from, position });
            }
        }
    }
    schedule.node_traces.indices().for_each(|node| follower.crash_if_due(node));
    for at in schedule.linearise() {
        if !follower.step(at, &arrivals[at.node][at.time])? {
            return Ok(Followed::EvalError);
        }
    }
    if schedule.is_lasso() {
        follower.close()
    } else {
        Ok(Followed::Run(follower.executor.into_trace()))
    }
}

impl Follower<'_> {
    /// False if the step has an evaluation error. A move that the executor refuses is left out.
    fn step(&mut self, at: StepId, arrivals: &[Sent]) -> Result<bool, Stop> {
        let (step, program) = (&self.schedule[at], self.executor.stepper().program());
        if at.time > 0 && step.is_restarted() {
            _ = self.executor.restart(at.node);
        }
        let mut unsent = step.received.iter().collect_vec();
        for &copy in arrivals {
            if self.deliver(copy) {
                unsent.retain(|fact| **fact != self.schedule[copy].fact);
            }
        }
        for fact in unsent.into_iter().filter(|it| program.relations().contains_key(&it.relation)) {
            _ = self.executor.deliver(at.node, fact, None);
        }
        let chosen = step.facts.iter().filter(|fact| program.is_chosen(fact.relation));
        self.executor.choose(at.node, chosen.cloned());
        let is_sound = self.executor.step(at.node)?.eval_errors.is_empty();
        for position in step.sent.iter().positions(|it| it.arrives == Arrival::Lost) {
            let copies = self.counterparts(Sent { from: at, position }).into_iter();
            for (copy, fact) in copies.take(1) {
                _ = self.executor.lose(&fact, copy);
            }
        }
        self.crash_if_due(at.node);
        Ok(is_sound)
    }

    /// What is sent in the place of `copy`: the same message, or else new ones of its relation.
    fn counterparts(&self, copy: Sent) -> Vec<(Sent, Fact)> {
        let (old, from) = (&self.schedule[copy], copy.from);
        let Some(step) = self.executor.trace().node_traces[from.node].steps.get(from.time) else {
            return Vec::new();
        };
        let is_new = |fact: &Fact| {
            self.schedule[from].sent.iter().all(|other| other.channel() != (old.to, fact))
        };
        let is_like = |fact: &Fact| fact.relation == old.fact.relation && is_new(fact);
        let sent = step.sent.iter().enumerate();
        let sent =
            sent.filter(|(_, it)| it.to == old.to && (it.fact == old.fact || is_like(&it.fact)));
        let mut copies =
            sent.map(|(position, it)| (Sent { from, position }, it.fact.clone())).collect_vec();
        if copies.iter().any(|(_, fact)| *fact == old.fact) {
            copies.retain(|(_, fact)| *fact == old.fact);
        }
        copies
    }

    /// Delivers what stands for `copy`, after all that is ahead of it in a queue. False if nothing does.
    fn deliver(&mut self, copy: Sent) -> bool {
        let (to, copies) = (self.schedule[copy].to, self.counterparts(copy));
        for (copy, fact) in &copies {
            for ahead in self.executor.ahead_of(*copy).collect_vec() {
                let fact = self.executor.trace()[ahead].fact.clone();
                _ = match self.executor.is_lossy(ahead) {
                    true => self.executor.lose(&fact, ahead),
                    false => self.executor.deliver(to, &fact, Some(ahead)),
                };
            }
            _ = self.executor.deliver(to, fact, Some(*copy));
        }
        !copies.is_empty()
    }

    fn crash_if_due(&mut self, node: NodeId) {
        let steps = self.schedule.node_traces[node].steps.len();
        if self.executor.time(node) == steps && self.schedule.crashes(node) {
            _ = self.executor.crash(node);
        }
    }

    /// Goes on in rounds that deliver everything, until one repeats.
    fn close(mut self) -> Result<Followed, Stop> {
        let (last, mut is_sound) = (self.schedule.horizon() + SLACK, true);
        let starts = self.executor.rounds(&|_| true, &mut |executor, node| {
            is_sound &= executor.step(node)?.eval_errors.is_empty();
            Ok(is_sound && executor.time(node) < last)
        })?;
        let Some(starts) = starts else {
            return Ok(if is_sound { Followed::NoLasso } else { Followed::EvalError });
        };
        let lives =
            self.executor.nodes().map(|node| !self.executor.has_crashed(node)).collect_vec();
        let mut trace = self.executor.into_trace();
        for (node_trace, start, lives) in itertools::izip!(&mut trace.node_traces, starts, lives) {
            node_trace.loop_start = lives.then_some(start);
        }
        Ok(if trace.pair() { Followed::Run(trace) } else { Followed::NoLasso })
    }
}
