//! Checks on an accepted log the claim that the network has delivered all that it will.

use std::cmp::Reverse;

use itertools::Itertools;

use super::findings::{Finding, Unreceived};
use super::gaps::Gaps;
use super::problem::Problem;
use super::reconstruction::Reconstruction;
use super::rejection::{Fault, Flaw, Rejection};
use super::run::Run;
use super::solving::Rest;
use super::unreceived::{Delivered, deliver_most, listed, openings};
use crate::data::{NodeId, Ordered};
use crate::model::trace::{Arrival, Trace};
use crate::query::Error;

/// What becomes of the steps of one run, under any pairing.
enum Outcome {
    Drained(Run),
    /// It leaves too many messages, as this pairing does.
    Undrained(Run),
    Open(Run),
}

/// `witness` fits the log. If the log `is_decided`, every run that fits has its steps.
pub(super) fn judge(
    problem: Problem<'_>,
    witness: Run,
    is_decided: bool,
) -> Result<Finding, Error> {
    problem.options.progress.report("draining the network");
    let nearest = match drain(problem, witness)? {
        Outcome::Drained(run) => return Ok(Finding::Accepted(run)),
        Outcome::Undrained(run) if is_decided => return rejection(problem, run),
        Outcome::Undrained(run) | Outcome::Open(run) => run,
    };
    if !is_decided && let Some(mut gaps) = Gaps::new(Reconstruction::of(problem)?) {
        let mut is_certain = true;
        while gaps.find_next()? {
            gaps.charge_for_run();
            match drain(problem, accepted(gaps.run.clone())?)? {
                Outcome::Drained(run) => return Ok(Finding::Accepted(run)),
                Outcome::Undrained(_) => {}
                Outcome::Open(_) => is_certain = false,
            }
        }
        if is_certain && gaps.is_exhaustive {
            return rejection(problem, nearest);
        }
    }
    let start = Reconstruction::empty(problem);
    match Rest::new(&start).drain()? {
        Ok(Some(found)) => match found.accept()? {
            Finding::Accepted(run) if excess(problem, &run.trace).is_some() => {
                Err(Error::Internal("a drained run leaves a message".into()))
            }
            finding => Ok(finding),
        },
        Ok(None) => rejection(problem, nearest),
        Err(doubt) => Ok(Finding::Unknown(doubt)),
    }
}

fn accepted(run: Reconstruction<'_>) -> Result<Run, Error> {
    match run.accept()? {
        Finding::Accepted(run) => Ok(run),
        _ => Err(Error::Internal("a run that fits is not accepted".into())),
    }
}

fn drain(problem: Problem<'_>, witness: Run) -> Result<Outcome, Error> {
    let (log, faults) = (problem.log, problem.options.faults());
    if excess(problem, &witness.trace).is_none() {
        return Ok(Outcome::Drained(witness));
    }
    let Delivered { trace, has_gone_without, is_guess } =
        deliver_most(log, &witness.trace, problem.cancel)?;
    let run = Run::new(trace, witness.abridged);
    let is_run = problem.replay_run(&run)?.is_ok();
    if excess(problem, &run.trace).is_none() {
        return Ok(if is_run { Outcome::Drained(run) } else { Outcome::Open(witness) });
    }
    // Under `#serial` a channel's number of leftovers is fixed, unless a receipt may be a replay or a repeat.
    // Who sent them is not, and that matters because a node loses no message to itself.
    let is_fixed = |it: &Unreceived| {
        let marks = log.program.marks(it.fact.relation);
        !marks.duplicating
            && (faults.restart == 0 || !marks.logged)
            && (faults.lose == 0 || it.from.node != it.to)
    };
    let is_certain = match log.program.is_serial() {
        true => {
            log.entries().all(|(_, entry)| entry.received.is_some() || entry.facts.is_none())
                && listed(log, &run.trace).iter().all(is_fixed)
        }
        false => !has_gone_without || faults.crash == 0 && (faults.lose == 0 || !is_guess),
    };
    let is_certain = is_certain || {
        let openings = openings(log, &run.trace);
        let never = listed(log, &run.trace)
            .into_iter()
            .filter(|it| !openings.contains_key(&(it.to, &it.fact)));
        first_excess(problem, &run.trace, never.collect()).is_some()
    };
    let run = if is_run { run } else { witness };
    Ok(if is_certain { Outcome::Undrained(run) } else { Outcome::Open(run) })
}

/// The first message that `trace` leaves undelivered, beyond what the options allow.
fn excess(problem: Problem<'_>, trace: &Trace) -> Option<Unreceived> {
    first_excess(problem, trace, listed(problem.log, trace))
}

/// The same among the messages that are `left`. The nodes that miss the most are taken to have crashed.
fn first_excess(
    problem: Problem<'_>,
    trace: &Trace,
    mut left: Vec<Unreceived>,
) -> Option<Unreceived> {
    let (program, faults) = (&problem.log.program, problem.options.faults());
    left.retain(|it| !program.marks(it.fact.relation).lossy);
    let (missed, own) = (
        left.iter().map(|it| it.to).counts(),
        left.iter().filter(|it| it.from.node == it.to).map(|it| it.to).counts(),
    );
    let need =
        |node: &NodeId| Reverse((trace.crashes(*node), own.contains_key(node), missed.get(node)));
    let mortal = trace.node_traces.indices().filter(|node| !program.is_reliable(*node));
    let crashed = mortal
        .ordered_by_key(need)
        .take(faults.crash.min(trace.node_traces.len() - 1))
        .collect_vec();
    left.retain(|it| !crashed.contains(&it.to));
    // A node loses no message to itself, and the losses that the log states come first.
    let is_stated = |it: &Unreceived| {
        problem.log.entry(it.from).arrival(it.to, &it.fact) == Some(Arrival::Lost)
    };
    let (own, others): (Vec<_>, Vec<_>) = left.into_iter().partition(|it| it.from.node == it.to);
    own.into_iter()
        .chain(others.into_iter().ordered_by_key(|it| !is_stated(it)).skip(faults.lose))
        .next()
}

fn rejection(problem: Problem<'_>, run: Run) -> Result<Finding, Error> {
    let Unreceived { from, to, fact } = excess(problem, &run.trace)
        .ok_or_else(|| Error::Internal("an undrained run leaves no message".into()))?;
    Ok(Rejection::new(from, Fault::Message(fact, Flaw::Undelivered(to)), run).into())
}
