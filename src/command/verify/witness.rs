//! The traces that `verify` hands out. No log is accepted until one that fits has been replayed.

use super::delivery::{Delivery, truncate};
use super::findings::{Doubt, Finding};
use super::problem::Problem;
use super::reconstruction::{Halt, Reconstruction};
use super::rejection::{Fault, Flaw, Rejection};
use super::run::Run;
use crate::cancel::Stop;
use crate::data::{PerNode, Time};
use crate::judge::{Violation, ViolationKind};
use crate::model::trace::{Arrival, Message, Semantics, Step, StepId, Trace};
use crate::model::{StepInput, Transition};
use crate::query::Error;

/// How many steps of each node of an abridged run are taken again. Each costs as much as its memory is large.
const SAMPLES: usize = 6;

impl Reconstruction<'_> {
    /// For a run that is known to fit the log.
    pub(super) fn accept(self) -> Result<Finding, Error> {
        self.problem.options.progress.report("replaying the witness");
        let failure = |cause| Error::Internal(format!("a witness fails its replay: {cause}"));
        self.try_accept()?.map_err(failure)
    }

    /// Accepts a log that is worked out, if a pairing that takes no search keeps to the queues and detectors.
    pub(super) fn accept_paired(mut self) -> Result<Option<Finding>, Error> {
        let log = self.problem.log;
        if !self.is_whole() {
            return Ok(None);
        }
        self.delivery.serve_anyhow(log, &mut self.trace);
        let mut paired = self.clone();
        let is_as_logged = |trace: &Trace| {
            trace.messages().all(|(from, one)| {
                log.entry(from).arrival(one.to, &one.fact).is_none_or(|it| it == one.arrives)
            })
        };
        let paired = (paired.trace.pair_under(&log.program) && is_as_logged(&paired.trace))
            .then_some(paired);
        for run in [self].into_iter().chain(paired) {
            if let Ok(accepted @ Finding::Accepted(_)) = run.try_accept()? {
                return Ok(Some(accepted));
            }
        }
        Ok(None)
    }

    /// Replays the steps that the log needs, whose arrivals must all be set. The inner error says
    /// why they are no window, or do not fit the log.
    pub(super) fn try_accept(mut self) -> Result<Result<Finding, String>, Error> {
        let (problem, ends) = (self.problem, self.needed());
        let doubt = |error: &_| problem.eval_error(error, problem.semantics).map(Ok);
        for (halt, end) in self.halts.iter().zip(&ends) {
            match halt.as_ref().filter(|(time, _)| time < end) {
                Some((_, Halt::EvalError(error))) => return doubt(error),
                Some((time, Halt::Differs | Halt::TwoEvents)) => {
                    return Ok(Err(format!("step {time} is not as logged")));
                }
                None => {}
            }
        }
        if let Some(at) = self.first_unconfirmed_step()? {
            return Ok(Err(format!("the interpreter takes step {} otherwise", at.time)));
        }
        let mut trace = std::mem::replace(
            &mut self.trace,
            Trace::empty(&problem.log.program, problem.semantics),
        );
        truncate(&mut trace, &ends);
        start_all(&mut trace, problem)?;
        trace.link_notices(&problem.log.program);
        // Support and loops are judged on the facts.
        let needs_facts = self.is_abridged()
            && (problem.log.loops.is_some()
                || problem.semantics == Semantics::Sz && trace.causal_order().is_none());
        let run = if needs_facts { self.completed(trace)?.into() } else { self.run_of(trace) };
        match problem.replay_run(&run)?.as_ref().map(|found| found.eval_errors.first()) {
            Ok(None) => Ok(Ok(Finding::Accepted(run))),
            Ok(Some((_, error))) => doubt(error),
            Err(violation) => Ok(Err(violation.to_string())),
        }
    }

    /// The replay does not take the steps of an abridged run, so a sample of them is taken again here.
    fn first_unconfirmed_step(&self) -> Result<Option<StepId>, Stop> {
        for node in self.nodes().filter(|_| self.is_abridged()) {
            let times = self.trace.node_traces[node].steps.indices().rev();
            for time in times.step_by(self.end(node).time.index() / SAMPLES + 1) {
                let at = StepId { node, time };
                let Transition { facts, memory, sent, .. } = self.retake(at)?;
                let observed =
                    facts.iter().filter(|it| self.problem.log.observed.contains(&it.relation));
                let is_as_logged = self
                    .problem
                    .log
                    .entry(at)
                    .facts
                    .as_ref()
                    .is_none_or(|logged| observed.eq(logged));
                let is_same = sent
                    .iter()
                    .map(Message::channel)
                    .eq(self.trace[at].sent.iter().map(Message::channel));
                if !is_same
                    || !is_as_logged
                    || memory != self.memory_before(StepId { time: time + 1, node })
                {
                    return Ok(Some(at));
                }
            }
        }
        Ok(None)
    }

    /// Where each node may end: after its log, and after each step that sends to one that is kept.
    fn needed(&self) -> PerNode<Time> {
        let mut ends: PerNode<_> =
            self.nodes().map(|x| Time::new(self.problem.log.length(x))).collect();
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
    pub(super) fn lasso(&self) -> Result<Option<Result<Trace, Violation>>, Stop> {
        let Some(lasso) = self.stated_lasso() else { return Ok(None) };
        let lasso = self.completed(lasso)?;
        Ok(Some(self.problem.replay(&lasso)?.map(|_| lasso)))
    }

    fn stated_lasso(&self) -> Option<Trace> {
        let log = self.problem.log;
        let mut lasso = with_loops(&self.trace, log.loops.as_ref().filter(|_| self.is_whole())?);
        for (at, _) in self.trace.steps() {
            let entry = log.entry(at);
            entry.received.as_ref()?;
            for message in &mut lasso[at].sent {
                message.arrives = entry.arrival(message.to, &message.fact)?;
            }
        }
        lasso.link_notices(&log.program);
        Some(lasso)
    }
}

/// Accepts a window that fits the log; but a log with `loop` only as the lasso that it claims to
/// be. Some of the window was solved for, so another one might close where this one does not.
pub(super) fn close_loops(problem: Problem<'_>, run: Run) -> Result<Finding, Error> {
    let Some(loops) = &problem.log.loops else { return Ok(Finding::Accepted(run)) };
    let (window, lasso) = (&run.trace, with_loops(&run.trace, loops));
    let Err(violation) = problem.replay(&lasso)? else {
        return Ok(Finding::Accepted(lasso.into()));
    };
    let node = place(problem, &violation).node;
    let mut steps = window.node_traces[node].steps.indices().map(|time| StepId { node, time });
    let fails_in_every_window = match violation.kind {
        ViolationKind::TimedAfterStem(_) => true,
        // A node's receipts decide its memory, if it has no choices.
        ViolationKind::MemoryOpen(_) | ViolationKind::EmptyLoop => {
            problem.log.program.choice_rules().next().is_none()
                && steps.all(|at| problem.log.entry(at).received.is_some())
        }
        _ => false,
    };
    Ok(match fails_in_every_window {
        true => broken_loop(problem, violation, run),
        false => Finding::Unknown(Doubt::Loops),
    })
}

pub(super) fn broken_loop(problem: Problem<'_>, violation: Violation, run: Run) -> Finding {
    Rejection::new(place(problem, &violation), Fault::Loop(violation), run).into()
}

fn place(problem: Problem<'_>, violation: &Violation) -> StepId {
    let node = problem.log.program.node_id(violation.node).unwrap_or(0.into());
    StepId { node, time: violation.step.unwrap_or(0.into()) }
}

fn with_loops(window: &Trace, loops: &PerNode<Option<Time>>) -> Trace {
    let mut lasso = window.clone();
    lasso.node_traces.iter_mut().zip(loops).for_each(|(one, start)| one.loop_start = *start);
    lasso
}

/// A replayed window with the steps that can run before the one at fault, if there are any.
pub(super) fn legal_prefix(
    problem: Problem<'_>,
    Rejection { at, fault, run, .. }: &Rejection,
) -> Result<Option<Run>, Stop> {
    problem.cancel.check()?;
    if matches!(fault, Fault::Message(_, Flaw::Undelivered(_))) {
        return Ok(Some(run.clone()));
    }
    let (log, abridged, run) = (problem.log, run.abridged, &run.trace);
    let mut ends: PerNode<_> = run.node_traces.iter().map(|one| one.steps.next_idx()).collect();
    for (node, further) in log.overruns(run).into_iter().filter(|_| !log.partial) {
        ends[node] -= further;
    }
    if !matches!(fault, Fault::Loop(_)) {
        ends[at.node] = ends[at.node].min(at.time);
    }
    let mut prefix = run.clone();
    let steps = prefix.node_traces.iter_mut().flat_map(|node_trace| &mut node_trace.steps);
    steps.flat_map(|step| &mut step.sent).for_each(|one| one.arrives = Arrival::InFlight);
    // Without the step at fault, those that wait for its messages cannot run either.
    let mut delivery = Delivery::new(ends.len());
    delivery.serve(log, &mut prefix, &ends);
    truncate(&mut prefix, &ends.indices().map(|node| delivery.next(node).time).collect());
    if prefix.horizon() == 0 {
        return Ok(None);
    }
    start_all(&mut prefix, problem)?;
    prefix.link_notices(&log.program);
    let mut prefix = Run::new(prefix, abridged);
    if !problem.is_resumable() && problem.replay_run(&prefix)?.is_err() {
        prefix.trace.pair_under(&log.program);
    }
    Ok(problem.replay_run(&prefix)?.is_ok().then_some(prefix))
}

/// Gives each node that takes no step one with no receipts, since a window has a step of each.
fn start_all(trace: &mut Trace, problem: Problem<'_>) -> Result<(), Stop> {
    for (node, node_trace) in trace.node_traces.iter_mut_enumerated() {
        if node_trace.steps.is_empty() {
            let first = StepId { node, time: Time::new(0) };
            let Transition { facts, sent, .. } =
                problem.step(first, &Vec::new(), StepInput::none())?;
            node_trace.steps.push(Step { facts, received: Vec::new(), sent });
        }
    }
    Ok(())
}
