//! The bounds on the work of an explanation: a count of attempts, and the user's limits.

use std::time::{Duration, Instant};

use crate::cancel::CancelToken;
use crate::data::{Pattern, Value};
use crate::model::interpreter::{Attempt, Situation};
use crate::pool;
use crate::program::Rule;

/// To try this many facts in a rule's body counts as one attempt more.
const FACTS_PER_ATTEMPT: usize = 4;

/// How long explaining may go on after a limit. More explains larger runs, and delays the report.
const OVERTIME: Duration = Duration::from_millis(400);

/// Runs `work` under a token that stops a moment after `cancel` does. A search often ends at its
/// limit, and what it found by then is usually explained in far less time than that.
pub(crate) fn with_overtime<T: Send>(
    cancel: &CancelToken,
    work: impl FnOnce(&CancelToken) -> T + Send,
) -> T {
    let (late, mut since) = (CancelToken::default(), None);
    let (mut work, mut result) = (Some(work), None);
    pool::monitor(&late, &mut || result = work.take().map(|work| work(&late)), &mut || {
        cancel.stopped().filter(|_| since.get_or_insert_with(Instant::now).elapsed() >= OVERTIME)
    });
    result.expect("the work has run")
}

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
