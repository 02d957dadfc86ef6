//! The bounds on the work of an explanation: a count of attempts, and the user's limits.

use crate::cancel::CancelToken;
use crate::data::{Pattern, Value};
use crate::model::interpreter::{Attempt, Situation};
use crate::program::Rule;

/// To try this many facts in a rule's body counts as one attempt more.
const FACTS_PER_ATTEMPT: usize = 4;

#[derive(Debug, Default)]
pub(super) struct Effort {
    /// How many attempts are allowed, if there is a bound.
    pub(super) most: Option<usize>,
    pub(super) attempts: usize,
    pub(super) cancel: CancelToken,
}

impl Effort {
    pub(super) fn is_spent(&self) -> bool {
        self.most.is_some_and(|most| self.attempts > most) || self.cancel.stopped().is_some()
    }

    /// [`Situation::attempt`], charged by the facts that it tries.
    pub(super) fn attempt(
        &mut self,
        situation: Situation<'_>,
        rule: &Rule,
        head: &Pattern,
        addressee: Value,
        most: usize,
    ) -> Attempt {
        let mut tried = 0;
        let attempt = situation.counted_attempt(rule, head, addressee, most, &mut tried);
        self.attempts += 1 + tried / FACTS_PER_ATTEMPT;
        attempt
    }
}
