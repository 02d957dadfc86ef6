//! Makes a failing schedule short: first by cutting it down, then by trying all shorter ones.

use itertools::Itertools;

use super::dialogue::{Dialogue, Failure};
use super::execution::{Execution, Executor, Move, follow, in_flight};
use super::runtime::Breakdown;
use crate::data::without_parts;
use crate::query::difference::{self, Cause, Difference};

/// The most schedules that are tried while cutting, and again in the search for a shorter one.
/// More would shorten more failures, at one dialogue each.
const TRIALS: usize = 2000;

/// While cutting, a schedule counts once more for so many steps, so that a long one does not take long.
const STEPS_PER_TRIAL: usize = 12;

/// A step that the runtime gets wrong.
#[derive(Debug)]
pub(super) struct Mismatch {
    /// It ends with the wrong step.
    pub(super) execution: Execution,
    pub(super) differences: Vec<(Difference, Cause)>,
    /// The length of the schedule before it was shrunk.
    pub(super) found_at: usize,
    /// Every schedule with fewer steps was seen to pass.
    pub(super) is_shortest: bool,
    /// The runtime gave two answers to one dialogue.
    pub(super) is_erratic: bool,
    /// What cut the shrinking short.
    pub(super) breakdown: Option<Breakdown>,
}

/// Holds the best schedule so far whose last step the runtime gets wrong.
pub(super) struct Shrinker<'a, 'b> {
    pub(super) dialogue: &'a mut Dialogue<'b>,
    pub(super) best: Execution,
    pub(super) differences: Vec<Difference>,
}

impl Shrinker<'_, '_> {
    /// Explains the wrong step, and first `shrinks` its schedule. `passed` is one that passed.
    pub(super) fn study(mut self, shrinks: bool, passed: Option<&Vec<Move>>) -> Mismatch {
        let (found_at, mut is_erratic) = (self.best.order.len(), false);
        let shrunk = if shrinks { self.shrink(passed, &mut is_erratic) } else { Ok(false) };
        let Self { dialogue, best, differences } = self;
        let last = *best.order.last().expect("a failing schedule has a step");
        Mismatch {
            differences: difference::explain(
                dialogue.interpreter,
                (&best.trace, last),
                &dialogue.observed,
                &differences,
            ),
            execution: best,
            found_at,
            is_shortest: shrunk == Ok(true),
            is_erratic,
            breakdown: shrunk.err(),
        }
    }

    /// Says whether every schedule that is shorter than the best was seen to pass.
    fn shrink(
        &mut self,
        passed: Option<&Vec<Move>>,
        is_erratic: &mut bool,
    ) -> Result<bool, Breakdown> {
        // Shrinking means nothing unless a schedule fares the same each time.
        let failing = self.best.schedule.clone();
        for (schedule, failed) in
            passed.map(|one| (one, false)).into_iter().chain([(&failing, true)])
        {
            let differences =
                self.dialogue.play(schedule).map(|failure| failure.cause).transpose()?;
            *is_erratic |= differences.is_some() != failed;
        }
        if *is_erratic {
            return Ok(false);
        }
        self.cut()?;
        let length = self.best.order.len();
        // The search tries no choice, restart or crash.
        let is_shortest = self.search()? && self.dialogue.interpreter.program().is_plain();
        if self.best.order.len() < length {
            self.cut()?;
        }
        Ok(is_shortest)
    }

    /// Keeps `schedule`, up to its first wrong step, if it has one.
    fn fails(&mut self, schedule: &[Move]) -> Result<bool, Breakdown> {
        let Some(Failure { execution, cause }) = self.dialogue.play(schedule) else {
            return Ok(false);
        };
        (self.differences, self.best) = (cause?, execution);
        Ok(true)
    }

    fn cut(&mut self) -> Result<(), Breakdown> {
        let mut trials = 0..TRIALS;
        'smaller: loop {
            let current = self.best.schedule.clone();
            for candidate in reductions(&current) {
                if trials.nth(candidate.len() / STEPS_PER_TRIAL).is_none() {
                    break;
                }
                if !candidate.is_empty() && self.fails(&candidate)? {
                    continue 'smaller;
                }
            }
            return Ok(());
        }
    }

    /// Breadth first, so the first failure is a shortest one.
    fn search(&mut self) -> Result<bool, Breakdown> {
        let mut level = vec![Vec::new()];
        let mut trials = 0..TRIALS;
        for _ in 1..self.best.order.len() {
            let mut longer = Vec::new();
            for schedule in &level {
                let run = follow(self.dialogue.interpreter, schedule, self.dialogue.cancel)
                    .map_err(Breakdown::Stopped)?;
                for next in moves(&run) {
                    let candidate = [schedule, &[next][..]].concat();
                    if trials.next().is_none() {
                        return Ok(false);
                    }
                    if self.fails(&candidate)? {
                        return Ok(true);
                    }
                    longer.push(candidate);
                }
            }
            level = longer;
        }
        Ok(true)
    }
}

/// Every move that can come next.
fn moves(run: &Executor<'_>) -> impl Iterator<Item = Move> {
    run.nodes().flat_map(|node| {
        let facts = in_flight(run, node).map(|(fact, _)| fact.clone()).sorted_unstable();
        facts.powerset().map(move |received| Move { node, received, chosen: Vec::new() })
    })
}

/// Schedules with fewer steps, receipts or choices, the boldest first.
pub(super) fn reductions(schedule: &[Move]) -> impl Iterator<Item = Vec<Move>> {
    let nodes = schedule.iter().map(|one| one.node).unique();
    let without_node =
        nodes.map(|node| schedule.iter().filter(|one| one.node != node).cloned().collect());
    let merged = (0..schedule.len()).filter_map(|index| {
        let mut shorter = schedule.to_vec();
        let gone = shorter.remove(index);
        let heir = shorter[index..].iter_mut().find(|later| later.node == gone.node)?;
        heir.received = heir.received.iter().merge(&gone.received).dedup().cloned().collect();
        (!gone.received.is_empty()).then_some(shorter)
    });
    let fewer_receipts = (0..schedule.len()).flat_map(move |index| {
        without_parts(&schedule[index].received).map(move |received| {
            let mut lighter = schedule.to_vec();
            lighter[index].received = received;
            lighter
        })
    });
    let fewer_choices = (0..schedule.len()).flat_map(move |index| {
        without_parts(&schedule[index].chosen).map(move |chosen| {
            let mut lighter = schedule.to_vec();
            lighter[index].chosen = chosen;
            lighter
        })
    });
    itertools::chain!(without_node, without_parts(schedule), merged, fewer_receipts, fewer_choices)
}
