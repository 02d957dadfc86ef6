//! Chooses the schedules: first those that add most to the coverage, then others as they come.

use std::cmp::Reverse;

use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::coverage::{Coverage, Tally};
use super::execution::{Execution, Move};
use super::network::Network;
use crate::cancel::CancelToken;
use crate::model::interpreter::{EvalError, EvalErrorKind, Interpreter};
use crate::query::Error;
use crate::syntax::Span;

/// The most work that is spent on a search for what the first schedules miss. Each fact and each
/// message counts 1, so a large input does not make the search long.
const SEARCH_WORK: usize = 500_000;

/// What a step counts by itself.
const STEP_WORK: usize = 50;

/// Which schedules are wanted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope {
    pub(crate) schedules: usize,
    /// For each node.
    pub(crate) steps: usize,
    pub(crate) seed: u64,
}

#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) schedules: Vec<Vec<Move>>,
    pub(crate) coverage: Coverage,
    /// A rule that passed `max-int`. A schedule ends before such a step.
    pub(crate) cut_by: Option<Span>,
}

#[derive(Default)]
pub(super) struct Candidate {
    pub(super) schedule: Vec<Move>,
    pub(super) tally: Tally,
    cut_by: Option<Span>,
    work: usize,
}

impl Candidate {
    /// Makes a move whose receipts are in flight, and says whether the schedule can go on.
    pub(super) fn take(
        &mut self,
        interpreter: &Interpreter,
        execution: &mut Execution,
        next: Move,
    ) -> Result<bool, Error> {
        match self.tally.take(interpreter, execution, next.clone()) {
            Ok(()) => self.schedule.push(next),
            Err(EvalError { kind: EvalErrorKind::PastMaxInt, span, .. }) => {
                self.cut_by = Some(span)
            }
            Err(eval_error) => return Err(Error::arithmetic(interpreter.program(), &eval_error)),
        }
        Ok(self.cut_by.is_none())
    }
}

impl Plan {
    pub(crate) fn new(
        interpreter: &Interpreter,
        scope: Scope,
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        let mut random = ChaCha8Rng::seed_from_u64(scope.seed);
        let (mut useful, mut others) = (Vec::<Candidate>::new(), Vec::new());
        let (mut known, mut searched) = (Tally::default(), 0);
        for made in 0.. {
            let searching = made >= scope.schedules;
            let is_full =
                || Coverage::new(interpreter, &known, (0, 0)).is_full(interpreter.program());
            if searching && (searched >= SEARCH_WORK || is_full()) {
                break;
            }
            // What is deep in a protocol is best reached from a schedule that got somewhere new.
            let parent = useful.choose(&mut random).filter(|_| searching && made % 2 == 0);
            let start = parent.map_or(&[][..], |parent| &parent.schedule);
            let start = &start[..random.random_range(0..=start.len())];
            let candidate = generate(interpreter, start, scope.steps, &mut random, cancel)?;
            searched += usize::from(searching) * candidate.work.max(STEP_WORK);
            if candidate.tally.news(&known) > 0 {
                known.add(&candidate.tally);
                useful.push(candidate);
            } else if !searching {
                others.push(candidate);
            }
        }
        let chosen = by_gain(useful).into_iter().chain(others).take(scope.schedules);
        Ok(Self::of(interpreter, chosen))
    }

    pub(super) fn of(
        interpreter: &Interpreter,
        chosen: impl IntoIterator<Item = Candidate>,
    ) -> Self {
        let (mut schedules, mut tally, mut cut_by) = (Vec::new(), Tally::default(), None);
        for candidate in chosen {
            tally.add(&candidate.tally);
            cut_by = cut_by.or(candidate.cut_by);
            schedules.push(candidate.schedule);
        }
        let sizes = (schedules.len(), schedules.iter().map(Vec::len).sum());
        Self { coverage: Coverage::new(interpreter, &tally, sizes), schedules, cut_by }
    }
}

/// Makes the moves of `start`, then random ones.
fn generate(
    interpreter: &Interpreter,
    start: &[Move],
    steps: usize,
    random: &mut impl Rng,
    cancel: &CancelToken,
) -> Result<Candidate, Error> {
    let (mut candidate, mut execution) =
        (Candidate::default(), Execution::new(interpreter.program()));
    let (network, mut start) = (Network::new(random), start.iter().cloned());
    while let Some(next) = start.next().or_else(|| network.next(&execution, steps, random)) {
        cancel.check()?;
        if !candidate.take(interpreter, &mut execution, next)? {
            break;
        }
    }
    let steps = execution.trace.steps();
    candidate.work = steps.map(|(_, step)| STEP_WORK + step.facts.len() + step.sent.len()).sum();
    Ok(candidate)
}

/// Each candidate in the result adds the most to those before it.
fn by_gain(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    let mut known = Tally::default();
    for first in 0..candidates.len() {
        let gain = |&index: &usize| Reverse(candidates[index].tally.news(&known));
        let best = (first..candidates.len()).min_by_key(gain).unwrap_or(first);
        candidates.swap(first, best);
        known.add(&candidates[first].tally);
    }
    candidates
}
