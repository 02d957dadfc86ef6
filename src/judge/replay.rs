//! Judges whether a trace is a window or lasso of the program.

use itertools::{EitherOrBoth, Itertools};

use super::delivery::{check_arrivals, check_freeness};
use super::support::check_support;
use super::violation::{Checked, Violation, ViolationKind};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Value};
use crate::model::interpreter::{EvalError, Interpreter};
use crate::model::trace::{Arrival, Message, Semantics, Step, StepId, Trace};
use crate::model::{Network, Stepper, Transition};

/// What the replay of a valid trace met.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Replayed {
    /// By node, then by step.
    pub(crate) eval_errors: Vec<(StepId, EvalError)>,
    /// The channels that have to be ample and are free in this trace, though their relation is not.
    pub(crate) free: Vec<(NodeId, Fact)>,
}

/// Checks all that makes `trace` a window under its own semantics, and a lasso if it has loops.
pub(crate) fn try_replay(
    interpreter: &Interpreter,
    trace: &Trace,
    network: Network,
    cancel: &CancelToken,
) -> Result<Result<Replayed, Violation>, Stop> {
    match check(interpreter, trace, network, cancel) {
        Ok(replayed) => Ok(Ok(replayed)),
        Err(Ended::Violation(violation)) => Ok(Err(violation)),
        Err(Ended::Stop(stop)) => Err(stop),
    }
}

/// [`try_replay`], for work that cannot be stopped.
pub(crate) fn replay(
    interpreter: &Interpreter,
    trace: &Trace,
    network: Network,
) -> Result<Replayed, Violation> {
    let judged = try_replay(interpreter, trace, network, &CancelToken::default());
    judged.expect("the default token never stops")
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
enum Ended {
    Violation(#[from] Violation),
    Stop(#[from] Stop),
}

fn check(
    interpreter: &Interpreter,
    trace: &Trace,
    network: Network,
    cancel: &CancelToken,
) -> Result<Replayed, Ended> {
    check_nodes(interpreter, trace)?;
    check_node_traces(trace, network)?;
    check_lists(trace)?;
    let mut channels = check_arrivals(interpreter, trace, network)?;
    let mut replayed = Replayed::default();
    for node in trace.node_traces.indices() {
        replay_node_trace(interpreter, trace, node, &mut replayed, cancel)?;
    }
    replayed.free = check_freeness(interpreter, trace, &mut channels)?;
    if trace.is_lasso() {
        channels.check_loops(trace)?;
    }
    // Without a cycle, every fact is supported by induction along the causal order. In a
    // loose lasso, a receipt with no sender may close a cycle that this order does not show.
    if trace.causal_order().is_none()
        || interpreter.program().is_loose() && trace.semantics == Semantics::Sz
    {
        match trace.semantics {
            Semantics::Causal => check_causality(trace)?,
            Semantics::Sz => check_support(interpreter, trace, &channels, cancel)??,
        }
    }
    Ok(replayed)
}

fn check_nodes(interpreter: &Interpreter, trace: &Trace) -> Checked {
    let expected = interpreter.program().nodes().iter().map(|node| node.name);
    let names = trace.node_traces.iter().map(|node_trace| node_trace.node).zip_longest(expected);
    let mut wrong = names.filter(|pair| !matches!(pair, EitherOrBoth::Both(a, b) if a == b));
    wrong.next().map_or(Ok(()), |pair| {
        let node = Value::Str(pair.into_left());
        Err(Violation { node, step: None, kind: ViolationKind::WrongNodes })
    })
}

fn replay_node_trace(
    interpreter: &Interpreter,
    trace: &Trace,
    node: NodeId,
    replayed: &mut Replayed,
    cancel: &CancelToken,
) -> Result<(), Ended> {
    let node_trace = &trace.node_traces[node];
    let (mut memory, mut before_loop) = (Vec::new(), Vec::new());
    for (time, step) in node_trace.steps.iter_enumerated() {
        let at = StepId { node, time };
        cancel.check()?;
        let transition = interpreter.try_step(node, time, &memory, step.input(), cancel)?;
        if let Some(kind) = disagreement(trace, step, &transition) {
            return Err(kind.at(trace, at).into());
        }
        replayed
            .eval_errors
            .extend(transition.eval_errors.into_iter().map(|eval_error| (at, eval_error)));
        let before = std::mem::replace(&mut memory, transition.memory);
        if node_trace.loop_start == Some(time) {
            before_loop = before;
        }
    }
    if let Some(time) = node_trace.loop_start {
        check_memory_closes(interpreter, trace, StepId { node, time }, &before_loop, &memory)?;
    }
    Ok(())
}

/// Lasso condition 1, for the loop that begins at `start`.
fn check_memory_closes(
    interpreter: &Interpreter,
    trace: &Trace,
    start: StepId,
    before: &[Fact],
    after: &[Fact],
) -> Checked {
    let last_timed = interpreter.program().nodes()[start.node].timed.last();
    if let Some((_, fact)) = last_timed.filter(|(time, _)| *time >= start.time) {
        return Err(ViolationKind::TimedAfterStem(fact.clone()).at(trace, start));
    }
    first_difference(before, after).map_or(Ok(()), |fact| {
        Err(ViolationKind::MemoryOpen(fact.into_left().clone()).at(trace, start))
    })
}

fn check_node_traces(trace: &Trace, Network { lose: _, crash }: Network) -> Checked {
    let (lasso, mut crashed) = (trace.is_lasso(), 0);
    for (node, node_trace) in trace.node_traces.iter_enumerated() {
        crashed += usize::from(lasso && node_trace.loop_start.is_none());
        let kind = match node_trace.loop_start {
            Some(start) if start.index() >= node_trace.steps.len() => ViolationKind::EmptyLoop,
            None if !lasso && node_trace.steps.is_empty() => ViolationKind::NoSteps,
            None if crashed > crash => ViolationKind::TooManyCrashed(crash),
            _ => continue,
        };
        return Err(kind.on(trace, node, None));
    }
    Ok(())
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
    trace.messages_into_past().next().map_or(Ok(()), |message| {
        let (to, arrives) = (trace.name(message.to.node), message.to.time);
        let kind = ViolationKind::IntoThePast { to, fact: message.fact.clone(), arrives };
        Err(kind.at(trace, message.from))
    })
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
