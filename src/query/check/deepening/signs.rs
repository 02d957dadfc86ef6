//! Looks for signs that more steps would change a required verdict.
//!
//! A sign only leads to a larger horizon or to unknown, so none needs to be certain. The effort is
//! fixed, so finding none is no proof.

use itertools::Itertools;

use super::{AFTERMATH, Sign, rounds};
use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, Relation};
use crate::encode::{Bounds, Goal, Question};
use crate::engine::{Found, Query, Search};
use crate::ground::{Lateness, lateness};
use crate::model::interpreter::Interpreter;
use crate::model::trace::Semantics;
use crate::program::Program;
use crate::query::check::caveats::{self, restless};
use crate::query::check::inquiry::Request;
use crate::query::check::{Note, Report, Subject, Verdict};
use crate::query::{Error, Options, USUAL_HORIZON};

/// How many times the horizon is searched for a witness, and with how many of the search's units
/// for each question. More finds deeper bugs, and slows every check that has none.
const LOOKAHEAD: [usize; 3] = [2, 4, 8];
const EFFORT: usize = 300_000;

/// About how many matches of a rule the grounding of a larger horizon may try.
const GROUNDING: usize = 250_000;

/// `last` is the sign that led to this horizon.
pub(super) fn find(
    request: Request<'_>,
    report: &Report,
    last: Option<&Sign>,
    cancel: &CancelToken,
) -> Result<Option<Sign>, Error> {
    if let Some(sign) = in_notes(report) {
        return Ok(Some(sign));
    }
    if report.at_stake().next().is_none() {
        return Ok(None);
    }
    request.profiler.announce(&format!("horizon {}: whether more steps matter", report.horizon));
    let options = Options { horizon: report.horizon, ..request.options.clone() };
    // A search gets harder as the horizon grows. What has kept going for this long is taken to go on,
    // unless the search proves that it does not.
    let last = last.filter(|_| report.horizon > 2 * USUAL_HORIZON);
    let suspects = last.map_or(&[][..], |sign| &sign.relations);
    let (program, bounds) = (needed(report), options.bounds(&report.program)?);
    if let Some(sign) = timed_late(&program, report.horizon) {
        return Ok(Some(sign));
    }
    request.profiler.time("looking ahead", || match in_runs(report, &program, &options, cancel)? {
        None => by_search(report, &program, suspects, bounds, cancel),
        sign => Ok(sign),
    })
}

fn in_notes(report: &Report) -> Option<Sign> {
    report.notes.iter().find_map(|note| match note {
        Note::NoLasso { growing, closes_at } if lacks_lasso(report) => {
            Some(Sign { relations: growing.clone(), steps: closes_at.unwrap_or(0) })
        }
        Note::InconsistentBeyond if report.questions.is_required(Subject::Consistent) => {
            Some(Sign::default())
        }
        _ => None,
    })
}

/// Whether a required verdict is unknown, given that no run closes into a loop.
fn lacks_lasso(report: &Report) -> bool {
    report.required().any(|subject| match subject {
        Subject::Consistent | Subject::Tolerant => true,
        Subject::Property(_) => report.verdict(subject) == Verdict::Unknown,
    })
}

/// The part of the program that the verdicts at stake read. Its properties are theirs, in order.
fn needed(report: &Report) -> Program {
    let program = &report.program;
    let (mut read, mut properties) = (Vec::new(), Vec::new());
    for subject in report.at_stake() {
        match subject {
            Subject::Consistent | Subject::Tolerant => read.extend(program.output_relations()),
            // Molly's `pre` and `post` are judged by rules of their own, which may read anything.
            Subject::Property(id) if program.properties()[id].assertion.is_some() => {
                read.extend(program.relations().keys());
            }
            Subject::Property(id) => {
                read.extend(program.properties()[id].body.atoms().map(|atom| atom.relation));
                properties.push(program.properties()[id].clone());
            }
        }
    }
    program.with_properties(properties).slice(&program.needed_by(read))
}

/// An input that comes too late for the horizon to show what follows.
fn timed_late(program: &Program, horizon: usize) -> Option<Sign> {
    let (at, fact) = program.nodes().iter().filter_map(|node| node.timed.last()).max()?;
    let steps = at.index() + 1 + AFTERMATH;
    (steps > horizon).then(|| Sign { relations: vec![fact.relation], steps })
}

/// A node that still comes to something new near the horizon, or past it.
fn in_runs(
    report: &Report,
    program: &Program,
    options: &Options,
    cancel: &CancelToken,
) -> Result<Option<Sign>, Error> {
    if let Some(sign) = rounds::late_news(program, options, cancel)? {
        return Ok(Some(sign));
    }
    let interpreter = Interpreter::new(program, options.max_int(&report.program));
    let mut runs = caveats::causal_witnesses(report).cloned().collect_vec();
    caveats::add_random(&mut runs, &interpreter, report.horizon, cancel);
    let note = restless::note(&interpreter, &runs, report.horizon, cancel);
    cancel.check()?;
    Ok(match note {
        Some(Note::Restless { relations, .. }) => Some(Sign { relations, steps: 0 }),
        _ => None,
    })
}

/// Asks the solver, which finds the schedules that no fixed run tries.
fn by_search(
    report: &Report,
    program: &Program,
    suspects: &[Relation],
    bounds: Bounds,
    cancel: &CancelToken,
) -> Result<Option<Sign>, Error> {
    let Lateness { late, cut_short } = lateness(program, bounds.horizon, bounds.max_int, cancel)?;
    if let Some(relation) = reached(report, program, &late, suspects, bounds, cancel)? {
        return Ok(Some(Sign { relations: vec![relation], steps: 0 }));
    }
    // Where the facts grow with the horizon, a far larger one might not even be grounded.
    let can_ground = |horizon: &usize| {
        !cut_short
            || lateness(program, *horizon, bounds.max_int, &cancel.with_budget(GROUNDING)).is_ok()
    };
    let larger = LOOKAHEAD.into_iter().map(|times| times * bounds.horizon);
    let horizon = larger.take_while(can_ground).last().unwrap_or(bounds.horizon);
    cancel.check()?;
    let steps = overturned(report, program, Bounds { horizon, ..bounds }, cancel)?;
    Ok(steps.map(|steps| Sign { relations: Vec::new(), steps }))
}

/// The relation of one of the `late` facts that some window holds, or may hold if it is a suspect.
fn reached(
    report: &Report,
    program: &Program,
    late: &[(NodeId, Fact)],
    suspects: &[Relation],
    bounds: Bounds,
    cancel: &CancelToken,
) -> Result<Option<Relation>, Error> {
    let (seeking, sought) = program.with_properties([]).seeking(late);
    if sought.is_empty() {
        return Ok(None);
    }
    let search = Search::new(&seeking.loosened(), bounds, cancel.clone());
    let is_sz = report.at_stake().contains(&Subject::Tolerant);
    let semantics = if is_sz { Semantics::Sz } else { Semantics::Causal };
    for (relation, id) in sought {
        let found = attempt(report, &search, semantics, Goal::Property(id))?;
        if !found.witnesses.is_empty() || !found.exhausted && suspects.contains(&relation) {
            return Ok(Some(relation));
        }
    }
    Ok(None)
}

/// The length of a window within `bounds` that is a witness against a verdict at stake, or has an error.
fn overturned(
    report: &Report,
    program: &Program,
    bounds: Bounds,
    cancel: &CancelToken,
) -> Result<Option<usize>, Error> {
    let search = Search::new(&program.loosened(), bounds, cancel.clone());
    let properties = program.properties().indices();
    let goals = properties.flat_map(|id| [Goal::Property(id), Goal::PropertyArithmetic(id)]);
    let causal = goals.chain([Goal::Arithmetic]).map(|goal| (Semantics::Causal, goal));
    let outputs = report.at_stake().filter_map(|subject| match subject {
        Subject::Consistent => Some((Semantics::Causal, Goal::Outputs)),
        Subject::Tolerant => Some((Semantics::Sz, Goal::Outputs)),
        Subject::Property(_) => None,
    });
    for (semantics, goal) in causal.chain(outputs) {
        if let Some((_, window)) = attempt(report, &search, semantics, goal)?.witnesses.first() {
            return Ok(Some(window.horizon()));
        }
    }
    Ok(None)
}

/// Spends the fixed effort on a window that meets `goal`, with an output that the report lacks.
fn attempt(
    report: &Report,
    search: &Search,
    semantics: Semantics,
    goal: Goal,
) -> Result<Found, Error> {
    let question = Question::new(search.program(), semantics, report.faults, goal);
    let known = report.causal.listed.iter().filter(|_| goal == Goal::Outputs);
    let besides = known.map(|found| found.output.clone()).collect();
    let query = Query { besides, ..Query::new(question, 1) };
    Ok(search.find_within(&query, EFFORT)?)
}
