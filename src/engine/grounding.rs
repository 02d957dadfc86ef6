//! Grounds the program when an engine first asks for the circuit.
//!
//! Grounding cannot be suspended, and for some programs it never ends. So it is tried with a budget
//! that grows, and between the attempts the engines that need no circuit work on.
//!
//! With negation ignored, a balance or a clock may take ever more values. So a causal question gets
//! a circuit of just the values that runs make, if the explicit engine has found them all in time.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use rustc_hash::FxHashSet;

use super::Search;
use crate::cancel::{CancelToken, Stop};
use crate::data::Fact;
use crate::ground::{Circuit, Extras, FactCounts};
use crate::model::trace::Semantics;
use crate::program::Rule;
use crate::syntax::Span;

/// The checks of the token that the first attempt may make, beside those for each rule and fact of
/// each node. More wastes less work on large circuits, and delays the answers for programs that
/// have none. Those are mostly programs with counters.
const FIRST_BUDGET: usize = 5_000_000;
const FIRST_BUDGET_WITH_COUNTERS: usize = 200_000;
const CHECKS_PER_ITEM: usize = 200;

/// Each attempt may take this many times as long as the one before.
const GROWTH: usize = 8;

/// Between two attempts, a question gets one unit of effort for this many checks of the first.
const CHECKS_PER_UNIT: usize = 10;

/// When the first attempt is due. Until then the explicit engine works alone.
const HEAD_START: usize = 2000;

#[derive(Default)]
pub(super) struct Grounding {
    circuit: OnceLock<Circuit>,
    attempts: Mutex<Attempts>,
}

#[derive(Default)]
struct Attempts {
    /// The first that has not run out of its budget.
    next: u32,
    most_facts: Option<(Span, usize)>,
}

impl Grounding {
    fn attempts(&self) -> MutexGuard<'_, Attempts> {
        self.attempts.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Search {
    /// The circuit with all values, however long that takes.
    pub(super) fn circuit(&self) -> Result<&Circuit, Stop> {
        let mut attempts = self.groundings[0].attempts();
        self.grounded().map_or_else(|| self.ground(None, &self.cancel, &mut attempts), Ok)
    }

    /// A circuit, if the attempt with this number makes one. Each question goes through the attempts
    /// by itself and gets the same answers, so its witnesses do not depend on the other questions.
    pub(super) fn try_grounding(
        &self,
        attempt: u32,
        semantics: Semantics,
    ) -> Result<Option<&Circuit>, Stop> {
        if semantics == Semantics::Causal
            && self.lacks_closed_circuit()?
            && let Some(values) = self
                .shared
                .with(self.window_faults())
                .computed(self, self.budget(attempt) / CHECKS_PER_UNIT)?
        {
            return self.attempt(attempt, Some(&values));
        }
        self.attempt(attempt, None)
    }

    /// Whether some rule computes, and the first attempt does not show that its values end, by
    /// themselves or by the horizon.
    pub(super) fn lacks_closed_circuit(&self) -> Result<bool, Stop> {
        let is_open = |circuit: &Circuit| {
            circuit.may_pass_max_int() || !circuit.is_closed() && !self.bounds.has_horizon()
        };
        Ok(self.program().rules().iter().any(Rule::can_fail)
            && self.attempt(0, None)?.is_none_or(is_open))
    }

    /// About the most steps in which one node of a causal run comes to something new. `None` if
    /// no circuit can be made within `effort`.
    pub(crate) fn depth(&self, effort: usize) -> Result<Option<usize>, Stop> {
        for attempt in (0..).take_while(|attempt| self.grounding_due(*attempt) <= effort) {
            if let Some(circuit) = self.try_grounding(attempt, Semantics::Causal)? {
                return circuit.depth(&self.cancel).map(Some);
            }
        }
        Ok(None)
    }

    /// The effort at which the attempt with this number is due.
    pub(super) fn grounding_due(&self, attempt: u32) -> usize {
        attempt.checked_sub(1).map_or(HEAD_START, |before| self.budget(before) / CHECKS_PER_UNIT)
    }

    /// The circuit with all values, if it has been made.
    pub(super) fn grounded(&self) -> Option<&Circuit> {
        self.groundings[0].circuit.get()
    }

    /// The rule that made the most facts in grounding, and how many, even if that was cut off.
    pub(crate) fn most_facts(&self) -> Option<(Span, usize)> {
        self.groundings.iter().filter_map(|it| it.attempts().most_facts).max_by_key(|it| it.1)
    }

    fn attempt(
        &self,
        attempt: u32,
        values: Option<&FxHashSet<Fact>>,
    ) -> Result<Option<&Circuit>, Stop> {
        let grounding = &self.groundings[usize::from(values.is_some())];
        let mut attempts = grounding.attempts();
        if attempt < attempts.next || grounding.circuit.get().is_some() {
            return Ok(grounding.circuit.get().filter(|_| attempt >= attempts.next));
        }
        let limited = self.cancel.with_budget(self.budget(attempt));
        match self.ground(values, &limited, &mut attempts) {
            Err(_) if limited.stopped_alone() => attempts.next = attempt + 1,
            circuit => return circuit.map(Some),
        }
        Ok(None)
    }

    fn budget(&self, attempt: u32) -> usize {
        let program = self.program();
        let (rules, nodes) = (program.rules().len(), program.nodes().iter());
        let items: usize = nodes.map(|node| rules + node.facts.len() + node.timed.len()).sum();
        let first = if program.has_counters() { FIRST_BUDGET_WITH_COUNTERS } else { FIRST_BUDGET };
        let first = items.saturating_mul(CHECKS_PER_ITEM).saturating_add(first);
        first.saturating_mul(GROWTH.saturating_pow(attempt))
    }

    fn ground(
        &self,
        values: Option<&FxHashSet<Fact>>,
        cancel: &CancelToken,
        attempts: &mut Attempts,
    ) -> Result<&Circuit, Stop> {
        cancel.check()?;
        self.profiler().announce("grounding");
        let (program, bounds) = (self.program(), self.bounds);
        let counts = FactCounts::new(program);
        let extras = Extras { counts: Some(&counts), values, has_all_cells: false };
        let circuit = self.profiler().time("grounding", || {
            Circuit::with(program, bounds.deepest(), bounds.max_int, cancel, extras)
        });
        let most = counts.largest().map(|(rule, facts)| (program.rules()[rule].span, facts));
        attempts.most_facts = attempts.most_facts.into_iter().chain(most).max_by_key(|it| it.1);
        let circuit = circuit?;
        Ok(self.groundings[usize::from(values.is_some())].circuit.get_or_init(|| circuit))
    }
}
