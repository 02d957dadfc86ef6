//! The order of the checks, and those that concern one node.

use itertools::{EitherOrBoth, Itertools};

use super::violation::{Checked, Ended, Violation, ViolationKind};
use super::{Replay, Replayed};
use crate::data::{Fact, NodeId, Value};
use crate::model::trace::{Arrival, Message, Semantics, Step, StepId, Trace};
use crate::model::{Network, Stepper, Transition};

impl Replay<'_> {
    pub(super) fn check(self) -> Result<Replayed, Ended> {
        let trace = self.trace;
        self.check_nodes()?;
        self.check_node_traces()?;
        check_lists(trace)?;
        self.check_faults()?;
        let mut channels = self.check_arrivals()?;
        self.check_queues()?;
        let mut replayed = Replayed::default();
        for node in trace.node_traces.indices().filter(|_| self.takes_steps) {
            self.replay_node_trace(node, &mut replayed)?;
        }
        self.check_events()?;
        replayed.free = self.check_freeness(&mut channels)?;
        if trace.is_lasso() {
            self.check_loops(&channels)?;
            self.check_fair_choices()?;
        }
        // Without a cycle, every fact is supported by induction along the causal order. In a
        // loose lasso, a receipt with no sender may close a cycle that this order does not show. So may a
        // replay that arrives before its restart.
        if trace.causal_order().is_none()
            || channels.has_early_replay()
            || self.interpreter.program().is_loose() && trace.semantics == Semantics::Sz
        {
            match trace.semantics {
                Semantics::Causal => check_causality(trace)?,
                Semantics::Sz => self.check_support(&channels)?,
            }
        }
        Ok(replayed)
    }

    fn check_nodes(self) -> Checked {
        let expected = self.interpreter.program().nodes().iter().map(|node| node.name);
        let names =
            self.trace.node_traces.iter().map(|node_trace| node_trace.node).zip_longest(expected);
        let mut wrong = names.filter(|pair| !matches!(pair, EitherOrBoth::Both(a, b) if a == b));
        wrong.next().map_or(Ok(()), |pair| {
            let node = Value::Str(pair.into_left());
            Err(Violation { node, step: None, kind: ViolationKind::WrongNodes }.into())
        })
    }

    fn replay_node_trace(self, node: NodeId, replayed: &mut Replayed) -> Checked {
        let trace = self.trace;
        let node_trace = &trace.node_traces[node];
        let (mut memory, mut before_loop) = (Vec::new(), Vec::new());
        for (time, step) in node_trace.steps.iter_enumerated() {
            let at = StepId { node, time };
            self.cancel.check()?;
            let transition =
                self.interpreter.try_step(node, time, &memory, step.input(), self.cancel)?;
            if let Some(kind) = disagreement(trace, step, &transition) {
                return Err(kind.at(trace, at));
            }
            replayed
                .eval_errors
                .extend(transition.eval_errors.into_iter().map(|error| (at, error)));
            let before = std::mem::replace(&mut memory, transition.memory);
            if node_trace.loop_start == Some(time) {
                before_loop = before;
            }
        }
        if let Some(time) = node_trace.loop_start {
            self.check_memory_closes(StepId { node, time }, &before_loop, &memory)?;
        }
        Ok(())
    }

    /// Lasso condition 1, for the loop that begins at `start`.
    fn check_memory_closes(self, start: StepId, before: &[Fact], after: &[Fact]) -> Checked {
        let last_timed = self.interpreter.program().nodes()[start.node].timed.last();
        if let Some((_, fact)) = last_timed.filter(|(time, _)| *time >= start.time) {
            return Err(ViolationKind::TimedAfterStem(fact.clone()).at(self.trace, start));
        }
        first_difference(before, after).map_or(Ok(()), |fact| {
            Err(ViolationKind::MemoryOpen(fact.into_left().clone()).at(self.trace, start))
        })
    }

    fn check_node_traces(self) -> Checked {
        let trace = self.trace;
        let Network { lose: _, crash, restart: _ } = self.network;
        let (lasso, mut crashed, crash) =
            (trace.is_lasso(), 0, crash.min(trace.node_traces.len() - 1));
        for (node, node_trace) in trace.node_traces.iter_enumerated() {
            let crashes =
                node_trace.loop_start.is_none() && (lasso || !node_trace.notices.is_empty());
            crashed += usize::from(crashes);
            let kind = match node_trace.loop_start {
                Some(start) if start.index() >= node_trace.steps.len() => ViolationKind::EmptyLoop,
                None if !crashes && node_trace.steps.is_empty() => ViolationKind::NoSteps,
                None if crashes && self.interpreter.program().is_reliable(node) => {
                    ViolationKind::Reliable
                }
                None if crashed > crash => ViolationKind::TooManyCrashed(crash),
                _ => continue,
            };
            return Err(kind.on(trace, node, None));
        }
        Ok(())
    }
}

fn check_lists(trace: &Trace) -> Checked {
    let exists = |message: &Message| {
        trace.node_traces.get(message.to).is_some_and(|node_trace| match message.arrives {
            Arrival::At(time) => time.index() < node_trace.steps.len(),
            Arrival::InFlight | Arrival::Lost => true,
        })
    };
    let is_set = |facts: &[Fact]| facts.is_sorted_by(|a, b| a < b);
    for (at, step) in trace.steps() {
        let sent_once = step.sent.is_sorted_by(|a, b| a.channel() < b.channel());
        if !(is_set(&step.facts) && is_set(&step.received) && sent_once) {
            return Err(ViolationKind::Unsorted.at(trace, at));
        }
        if let Some(message) = step.sent.iter().find(|message| !exists(message)) {
            return Err(ViolationKind::ArrivesNowhere(message.fact.clone()).at(trace, at));
        }
    }
    Ok(())
}

fn check_causality(trace: &Trace) -> Checked {
    let Some(message) = trace.messages_into_past().next() else {
        // The cycle has no message that goes back, so a notice does.
        let (order, notices) =
            (trace.linearise(), trace.node_traces.iter().flat_map(|it| &it.notices));
        let first = order.into_iter().find(|at| notices.clone().contains(at));
        return first.map_or(Ok(()), |at| Err(ViolationKind::EarlyNotice.at(trace, at)));
    };
    let (to, arrives) = (trace.name(message.to.node), message.to.time);
    let kind = ViolationKind::IntoThePast { to, fact: message.fact.clone(), arrives };
    Err(kind.at(trace, message.from))
}

fn disagreement(trace: &Trace, step: &Step, derived: &Transition) -> Option<ViolationKind> {
    if let Some(difference) = first_difference(&step.facts, &derived.facts) {
        return Some(match difference {
            EitherOrBoth::Left(fact) => ViolationKind::UnfoundedFact(fact.clone()),
            other => ViolationKind::MissingFact(other.into_right().clone()),
        });
    }
    let [sent, due] = [&step.sent, &derived.sent].map(|sent| sent.iter().map(Message::channel));
    let difference = first_difference(sent, due)?;
    let unfounded = difference.is_left();
    let (to, fact) = difference.into_left();
    let (to, fact) = (trace.name(to), fact.clone());
    Some(if unfounded {
        ViolationKind::UnfoundedMessage { to, fact }
    } else {
        ViolationKind::MissingMessage { to, fact }
    })
}

/// The least item that only one of two sorted lists has.
fn first_difference<T: Ord>(
    left: impl IntoIterator<Item = T>,
    right: impl IntoIterator<Item = T>,
) -> Option<EitherOrBoth<T>> {
    left.into_iter().merge_join_by(right, T::cmp).find(|pair| !pair.is_both())
}
