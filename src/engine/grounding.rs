//! Grounds the program when an engine first asks for the circuit.
//!
//! Grounding cannot be suspended, and for some programs it never ends. So it is tried with a budget
//! that grows, and between the attempts the engines that need no circuit look for witnesses.

use std::sync::{Mutex, OnceLock, PoisonError};

use super::Search;
use crate::cancel::{CancelToken, Stop};
use crate::ground::{Circuit, FactCounts};
use crate::syntax::Span;

/// The checks of the token that the first attempt may make, beside those for each rule and fact of
/// each node. More wastes less work on large circuits, and delays the witnesses of programs that
/// have none.
const FIRST_BUDGET: usize = 5_000_000;
const CHECKS_PER_ITEM: usize = 200;

/// Each attempt may take this many times as long as the one before.
const GROWTH: usize = 8;

/// Between two attempts, a question gets one unit of effort for this many checks of the first.
const CHECKS_PER_UNIT: usize = 10;

#[derive(Default)]
pub(super) struct Grounding {
    circuit: OnceLock<Circuit>,
    attempts: Mutex<Attempts>,
}

#[derive(Default)]
struct Attempts {
    /// How many have run out of their budget.
    failed: u32,
    most_facts: Option<(Span, usize)>,
}

impl Search {
    /// The circuit, however long that takes.
    pub(super) fn circuit(&self) -> Result<&Circuit, Stop> {
        let mut attempts = self.grounding.attempts.lock().unwrap_or_else(PoisonError::into_inner);
        self.grounding.circuit.get().map_or_else(|| self.ground(&self.cancel, &mut attempts), Ok)
    }

    /// The circuit, if the attempt with this number makes it. Each question goes through the attempts
    /// by itself and gets the same answers, so its witnesses do not depend on the other questions.
    pub(super) fn try_grounding(&self, attempt: u32) -> Result<Option<&Circuit>, Stop> {
        let mut attempts = self.grounding.attempts.lock().unwrap_or_else(PoisonError::into_inner);
        if attempt < attempts.failed || self.grounded().is_some() {
            return Ok(self.grounded().filter(|_| attempt >= attempts.failed));
        }
        let limited = self.cancel.with_budget(self.budget(attempt));
        match self.ground(&limited, &mut attempts) {
            Err(_) if limited.stopped_alone() => attempts.failed = attempt + 1,
            circuit => return circuit.map(Some),
        }
        Ok(None)
    }

    /// The effort at which the attempt with this number is due.
    pub(super) fn grounding_due(&self, attempt: u32) -> usize {
        attempt.checked_sub(1).map_or(0, |before| self.budget(before) / CHECKS_PER_UNIT)
    }

    /// The circuit, if it has been made.
    pub(super) fn grounded(&self) -> Option<&Circuit> {
        self.grounding.circuit.get()
    }

    /// The rule that made the most facts in grounding, and how many, even if that was cut off.
    pub(crate) fn most_facts(&self) -> Option<(Span, usize)> {
        self.grounding.attempts.lock().unwrap_or_else(PoisonError::into_inner).most_facts
    }

    fn budget(&self, attempt: u32) -> usize {
        let (rules, nodes) = (self.program().rules().len(), self.program().nodes().iter());
        let items: usize = nodes.map(|node| rules + node.facts.len() + node.timed.len()).sum();
        let first = items.saturating_mul(CHECKS_PER_ITEM).saturating_add(FIRST_BUDGET);
        first.saturating_mul(GROWTH.saturating_pow(attempt))
    }

    fn ground(&self, cancel: &CancelToken, attempts: &mut Attempts) -> Result<&Circuit, Stop> {
        cancel.check()?;
        self.profiler.announce("grounding");
        let (program, bounds) = (self.program(), self.bounds);
        let counts = FactCounts::new(program);
        let circuit = self.profiler.time("grounding", || {
            Circuit::counting(program, bounds.horizon, bounds.max_int, cancel, &counts)
        });
        let most = counts.largest().map(|(rule, facts)| (program.rules()[rule].span, facts));
        attempts.most_facts = attempts.most_facts.into_iter().chain(most).max_by_key(|it| it.1);
        let circuit = circuit?;
        Ok(self.grounding.circuit.get_or_init(|| circuit))
    }
}
