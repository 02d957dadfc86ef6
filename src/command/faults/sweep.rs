//! Decides the bounds that were asked for, and with `--sweep` ever larger ones.

use super::fault::{Bounds, Fault};
use super::findings::{Counterexamples, Findings, Outcome, Request};
use super::provenance::provenance;
use super::run::Run;
use super::search::Search;
use super::unroll::{Aim, unroll};
use crate::cancel::CancelToken;
use crate::data::{Fact, Order, Relation};
use crate::limits::HORIZON;
use crate::model::interpreter::{EvalError, EvalErrorKind};
use crate::program::Lockstep;
use crate::query::{Error, Options};

/// Searches all sets of faults. Of `options` it reads `max_int` and `progress`.
pub(super) fn faults(
    lockstep: &Lockstep,
    request: Request,
    options: &Options,
    cancel: &CancelToken,
) -> Result<Findings, Error> {
    let mut known = Findings {
        lockstep: lockstep.clone(),
        request,
        bounds: request.bounds,
        outcome: Outcome::Unfinished,
        baseline: None,
        cleared: None,
        stopped: None,
        traces: Vec::new(),
        provenance: Vec::new(),
    };
    match sweep(&mut known, options, cancel) {
        Err(Error::Stopped(stop)) => known.stopped = Some(stop),
        result => result?,
    }
    known.traces = known.runs().map(|run| run.by_node(lockstep)).collect();
    if let (Outcome::Broken(found), Some(baseline)) = (&mut known.outcome, &known.baseline) {
        found.minimal.order_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
        let goal = found.broken.first().expect("a counterexample breaks a goal");
        let goal = Fact::new(Relation::post(), goal.clone());
        known.provenance = provenance(baseline, &found.first, goal);
    }
    Ok(known)
}

/// `known` is always fit to be reported, since a limit may end the work at any point.
fn sweep(known: &mut Findings, options: &Options, cancel: &CancelToken) -> Result<(), Error> {
    let mut bounds = known.request.bounds;
    loop {
        options.progress.report(&format!("EOT {}, EFF {}", bounds.eot, bounds.eff));
        decide(known, bounds, options.max_int, cancel)?;
        let more_loss = match known.outcome {
            _ if !known.request.sweep || bounds.eot >= HORIZON.max => return Ok(()),
            Outcome::Tolerated => {
                known.cleared = Some(bounds);
                1
            }
            // The protocol needs more time before it has anything to lose.
            Outcome::Vacuous | Outcome::Unmet | Outcome::CutShort => 0,
            // `pre` may need more time, or more losses.
            Outcome::NeverOwed => 1,
            _ => return Ok(()),
        };
        bounds = Bounds { eot: bounds.eot + 1, eff: bounds.eff + more_loss, ..bounds };
    }
}

fn decide(
    known: &mut Findings,
    bounds: Bounds,
    max_int: Option<u32>,
    cancel: &CancelToken,
) -> Result<(), Error> {
    let lockstep = &known.lockstep;
    let ticks = bounds.eot.saturating_mul(lockstep.nodes.len());
    let max_int = max_int.unwrap_or(lockstep.program.default_max_int(ticks));
    let run = |faults: &[Fault]| Run::new(lockstep, faults, bounds.eot, max_int, cancel);
    let judge_eval_error = |error: &EvalError| match error.kind {
        EvalErrorKind::PastMaxInt => Ok(Outcome::PastMaxInt { rule: error.span, max_int }),
        _ => Err(Error::arithmetic(&lockstep.program, error)),
    };
    let baseline = run(&[])?;
    let goals = baseline.finally(Relation::post());
    let replay = |faults: &[Fault]| {
        let first = run(faults)?;
        let broken = &first.unmet() & &goals;
        match broken.is_empty() {
            true => Err(disagreement(faults)),
            false => Ok(Box::new(Counterexamples { first, broken, minimal: Vec::new() })),
        }
    };
    let mut search = None;
    let outcome = if let Some(eval_error) = &baseline.eval_error {
        judge_eval_error(eval_error)?
    } else if goals.is_empty() {
        Outcome::Vacuous
    } else {
        let asks_owed = baseline.finally(Relation::pre()).is_empty();
        let runs = unroll(lockstep, bounds, &goals, max_int, cancel)?;
        let search = search.insert(Search::new(runs, bounds.crashes, asks_owed, cancel)?);
        if let Some(faults) = search.any(Aim::Violation)? {
            Outcome::Broken(replay(&faults)?)
        } else if let Some(faults) = search.any(Aim::EvalError)? {
            judge_eval_error(&run(&faults)?.eval_error.ok_or_else(|| disagreement(&faults))?)?
        } else if !baseline.unmet().is_empty() {
            Outcome::Unmet
        } else if asks_owed && !is_put_to_the_test(search)? {
            Outcome::NeverOwed
        } else if known.request.default_eot && lockstep.latest > bounds.eot {
            Outcome::CutShort
        } else {
            Outcome::Tolerated
        }
    };
    (known.bounds, known.outcome, known.baseline) = (bounds, outcome, Some(baseline));

    let (Outcome::Broken(found), Some(search)) = (&mut known.outcome, &mut search) else {
        return Ok(());
    };
    let mut next = Some(found.first.faults.clone());
    while let Some(faults) = next {
        let smallest = search.shrink(faults)?;
        let replayed = replay(&smallest)?;
        search.exclude(&smallest);
        if found.minimal.is_empty() {
            *found = replayed;
        }
        found.minimal.push(smallest);
        next = if known.request.all { search.any(Aim::Violation)? } else { None };
    }
    Ok(())
}

/// Whether some run owes a goal, or else some run owes another tuple and every run meets `pre`.
fn is_put_to_the_test(search: &mut Search) -> Result<bool, Error> {
    Ok(search.any(Aim::GoalOwed)?.is_some()
        || (search.any(Aim::Owed)?.is_some() && search.any(Aim::Unmet)?.is_none()))
}

fn disagreement(faults: &[Fault]) -> Error {
    Error::Internal(format!("the interpreter does not confirm the solver's run under {faults:?}"))
}
