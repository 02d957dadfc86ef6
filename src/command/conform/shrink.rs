//! Makes a failing schedule short: first by cutting it down, then by trying all shorter ones.

use itertools::Itertools;

use super::dialogue::{Breakdown, Dialogue, Slip};
use super::execution::{Execution, Move};
use crate::model::interpreter::Interpreter;
use crate::query::difference::Difference;

/// The most schedules that are tried while cutting, and again in the search for a shorter one.
const TRIALS: usize = 2000;

/// A schedule whose last step the runtime gets wrong.
pub(super) struct Failing {
    pub(super) schedule: Vec<Move>,
    pub(super) differences: Vec<Difference>,
}

pub(super) struct Shrinker<'a, 'b> {
    pub(super) interpreter: &'a Interpreter,
    pub(super) dialogue: &'a mut Dialogue<'b>,
    pub(super) best: Failing,
}

impl Shrinker<'_, '_> {
    /// Improves [`Self::best`], and says whether every shorter schedule was seen to pass.
    pub(super) fn run(&mut self) -> Result<bool, Breakdown> {
        self.cut()?;
        let length = self.best.schedule.len();
        let is_shortest = self.search()?;
        if self.best.schedule.len() < length {
            self.cut()?;
        }
        Ok(is_shortest)
    }

    /// Keeps `schedule`, up to its first wrong step, if it has one.
    fn fails(&mut self, schedule: &[Move]) -> Result<bool, Breakdown> {
        let execution = Execution::along(self.interpreter, schedule);
        match self.dialogue.play(&execution) {
            Ok(()) => Ok(false),
            Err(Slip::Broke(_, breakdown)) => Err(breakdown),
            Err(Slip::Differs(length, differences)) => {
                let mut schedule = execution.schedule();
                schedule.truncate(length);
                self.best = Failing { schedule, differences };
                Ok(true)
            }
        }
    }

    fn cut(&mut self) -> Result<(), Breakdown> {
        let mut trials = 0..TRIALS;
        'smaller: loop {
            let current = self.best.schedule.clone();
            for (candidate, _) in reductions(&current).zip(&mut trials) {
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
        for _ in 1..self.best.schedule.len() {
            let mut longer = Vec::new();
            for schedule in &level {
                let execution = Execution::along(self.interpreter, schedule);
                for next in moves(&execution) {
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
fn moves(execution: &Execution) -> impl Iterator<Item = Move> {
    execution.trace.node_traces.indices().flat_map(|node| {
        let mail = execution.mail(node).map(|(fact, _)| fact.clone());
        mail.powerset().map(move |received| Move { node, received })
    })
}

/// Schedules with fewer steps or fewer receipts, the boldest first.
fn reductions(schedule: &[Move]) -> impl Iterator<Item = Vec<Move>> {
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
    itertools::chain!(without_node, without_parts(schedule), merged, fewer_receipts)
}

/// `items` without all of them, without each half, each quarter, and so on down to each one.
fn without_parts<T: Clone>(items: &[T]) -> impl Iterator<Item = Vec<T>> {
    let sizes = std::iter::successors(Some(items.len()), |size| Some(size / 2));
    sizes.take_while(|&size| size > 0).flat_map(move |size| {
        let rest = move |start: usize| &items[items.len().min(start + size)..];
        (0..items.len()).step_by(size).map(move |start| [&items[..start], rest(start)].concat())
    })
}
