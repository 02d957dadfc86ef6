//! Chooses the schedules: first those that add most to the coverage, then others as they come.

use std::cmp::Reverse;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::coverage::{Coverage, Tally};
use super::execution::{Execution, Executor, Halt, Move, executor, follow, in_flight};
use super::protocol::Step;
use super::scheduler::Scheduler;
use crate::cancel::CancelToken;
use crate::data::{Fact, Ordered, Value};
use crate::model::Network;
use crate::model::interpreter::{EvalError, EvalErrorKind, Interpreter};
use crate::program::Program;
use crate::query::{Error, Options};
use crate::syntax::Span;

/// The most work that is spent on a search for what the first schedules miss. Each fact and each
/// message counts 1, so a large input does not make the search long.
const SEARCH_WORK: usize = 500_000;

/// What a step counts by itself.
const STEP_WORK: usize = 50;

/// Where the schedules come from.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// `count` random ones, in which each node takes `steps` steps.
    Seeded { count: usize, steps: usize, seed: u64 },
    /// The same, with no search for what they miss.
    Random { count: usize, steps: usize, seed: u64 },
    /// One schedule, up to its first move that cannot be made.
    Moves(Vec<Move>),
    /// The steps of a vector. A failure among them is not shrunk.
    Saved(Vec<Step>),
}

/// A program and the schedules to take a runtime through.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) interpreter: Interpreter,
    pub(crate) schedules: Vec<Vec<Move>>,
    pub(crate) coverage: Coverage,
    /// A rule that passed `max-int`. A schedule ends before such a step.
    pub(super) cut_by: Option<Span>,
    /// The steps, facts and messages of all schedules, as [`SEARCH_WORK`] counts them.
    pub(super) work: usize,
}

impl Plan {
    pub(crate) fn new(
        program: &Program,
        source: &Source,
        options: &Options,
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        if program.rules().is_empty() {
            let cause = "the program has no rules, so there is nothing to test";
            return Err(Error::Option(cause.into()));
        }
        let steps = match source {
            Source::Seeded { steps, .. } => *steps,
            // A part of such a schedule gets at least this bound when it is replayed.
            Source::Random { .. } => options.horizon,
            Source::Moves(moves) => moves.len().max(options.horizon),
            Source::Saved(steps) => steps.len().max(options.horizon),
        };
        let max_int = options.max_int.unwrap_or_else(|| program.default_max_int(steps));
        let interpreter = Interpreter::new(&options.faults().prepare(program), max_int);
        options.progress.report("choosing schedules");
        let chosen = match *source {
            Source::Seeded { count, steps, seed } => {
                choose(&interpreter, (count, SEARCH_WORK), steps, seed, options.faults(), cancel)?
            }
            Source::Random { count, steps, seed } => {
                choose(&interpreter, (count, 0), steps, seed, options.faults(), cancel)?
            }
            Source::Moves(ref moves) => {
                let mut moves = Execution::new(follow(&interpreter, moves, cancel)?, moves)
                    .schedule
                    .into_iter();
                vec![Candidate::new(&interpreter, &mut |_| Ok(moves.next()), cancel)?]
            }
            Source::Saved(ref steps) => {
                let mut steps = steps.iter();
                let mut next = |run: &Executor<'_>| {
                    steps.next().map(|step| saved(program, run, step)).transpose()
                };
                vec![Candidate::new(&interpreter, &mut next, cancel)?]
            }
        };
        let cut_by = chosen.iter().find_map(|candidate| candidate.cut_by);
        let (mut tally, work) =
            (Tally::default(), chosen.iter().map(|candidate| candidate.work).sum());
        chosen.iter().for_each(|candidate| tally.add(&candidate.tally));
        let schedules: Vec<_> = chosen.into_iter().map(|candidate| candidate.schedule).collect();
        let coverage = Coverage::new(&interpreter, &tally, &schedules);
        Ok(Self { interpreter, schedules, coverage, cut_by, work })
    }

    pub(super) fn program(&self) -> &Program {
        self.interpreter.program()
    }
}

struct Candidate {
    schedule: Vec<Move>,
    tally: Tally,
    cut_by: Option<Span>,
    work: usize,
}

impl Candidate {
    /// Makes the moves that `next` gives, whose receipts must be in flight.
    fn new(
        interpreter: &Interpreter,
        next: &mut dyn FnMut(&Executor<'_>) -> Result<Option<Move>, Error>,
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        let mut run = executor(interpreter, cancel);
        let (mut schedule, mut tally, mut cut_by) = (Vec::new(), Tally::default(), None);
        while cut_by.is_none()
            && let Some(next) = next(&run)?
        {
            match tally.take(interpreter, &mut run, &next)? {
                None => schedule.push(next),
                Some(Halt::Forbidden) => {
                    let at =
                        format!("step {} of {}", run.time(next.node), run.trace().name(next.node));
                    return Err(Error::Option(format!(
                        "the schedule does not fit the program at {at}: the directives forbid that step"
                    )));
                }
                Some(Halt::EvalError(EvalError {
                    kind: EvalErrorKind::PastMaxInt, span, ..
                })) => cut_by = Some(span),
                Some(Halt::EvalError(error)) => {
                    return Err(Error::arithmetic(interpreter.program(), &error));
                }
            }
        }
        let steps = run.trace().steps();
        let work = steps.map(|(_, step)| STEP_WORK + step.facts.len() + step.sent.len()).sum();
        Ok(Self { schedule, tally, cut_by, work })
    }
}

/// `count` schedules. Up to `search` work goes into further ones, which may take their place.
fn choose(
    interpreter: &Interpreter,
    (count, search): (usize, usize),
    steps: usize,
    seed: u64,
    faults: Network,
    cancel: &CancelToken,
) -> Result<Vec<Candidate>, Error> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let (mut useful, mut others) = (Vec::<Candidate>::new(), Vec::new());
    let (mut known, mut searched) = (Tally::default(), 0);
    for made in 0.. {
        let searching = made >= count;
        let is_full = || Coverage::new(interpreter, &known, &[]).is_full(interpreter.program());
        if searching && (searched >= search || is_full()) {
            break;
        }
        // What is deep in a protocol is best reached from a schedule that got somewhere new.
        let parent = useful.choose(&mut random).filter(|_| searching && made % 2 == 0);
        let start = parent.map_or(&[][..], |parent| &parent.schedule);
        let mut start = start[..random.random_range(0..=start.len())].iter().cloned();
        let mut scheduler = Scheduler::new(&mut random, steps, faults, cancel);
        let mut next = |run: &Executor<'_>| match start.next() {
            Some(next) => Ok(Some(next)),
            None => Ok(scheduler.next(run, &mut random)?),
        };
        let candidate = Candidate::new(interpreter, &mut next, cancel)?;
        searched += usize::from(searching) * candidate.work.max(STEP_WORK);
        if candidate.tally.gain(&known) > 0 {
            known.add(&candidate.tally);
            useful.push(candidate);
        } else if !searching {
            others.push(candidate);
        }
    }
    Ok(by_gain(useful).into_iter().chain(others).take(count).collect())
}

/// Each candidate in the result adds the most to those before it.
fn by_gain(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    let mut known = Tally::default();
    for first in 0..candidates.len() {
        let gain = |&index: &usize| Reverse(candidates[index].tally.gain(&known));
        let best = (first..candidates.len()).min_by_key(gain).unwrap_or(first);
        candidates.swap(first, best);
        known.add(&candidates[first].tally);
    }
    candidates
}

/// The move of a saved step. What it should give is worked out anew, so that a vector outlives small
/// changes to its program.
fn saved(program: &Program, run: &Executor<'_>, step: &Step) -> Result<Move, Error> {
    let name = Value::from(&*step.node);
    let misfit = |cause: &str| {
        let at = format!("step {} of {name}", step.step);
        Error::Option(format!("the saved schedule does not fit the program at {at}: {cause}"))
    };
    let node = program.node_id(name).ok_or_else(|| misfit("there is no such node"))?;
    if run.time(node).raw() != step.step {
        return Err(misfit(&format!("its next step is {}", run.time(node))));
    }
    let mut received: Vec<_> = step.received.iter().map(|fact| fact.0.clone()).ordered().collect();
    received.dedup();
    let chosen =
        step.chosen.iter().map(|fact| fact.0.clone()).chain(step.restarted.then(Fact::start));
    let chosen = chosen.ordered().dedup().collect();
    let may_arrive = |fact: &Fact| {
        let marks = program.marks(fact.relation);
        marks.detector
            || marks.logged && step.restarted
            || run.in_flight().to(node).contains_key(fact)
            || in_flight(run, node).any(|(other, _)| other == fact)
    };
    match received.iter().find(|fact| !may_arrive(fact)) {
        Some(fact) => Err(misfit(&format!("{fact} is not in flight to it"))),
        None => Ok(Move { node, received, chosen }),
    }
}
