//! Runs a plan: finds the valuations of a body.

use std::cell::Cell;
use std::iter::Chain;
use std::ops::ControlFlow;

use index_vec::index_vec;

use super::eval_error::Failure;
use super::plan::{Column, Level, Plan, Probe, Source, Test};
use super::table::{Database, Given, Rows, Slot};
use super::valuation::{Valuation, compare, evaluate};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Tuple, Value};

/// How many rows are tried between two looks at the token: more is cheaper, and stops later.
const ROWS_PER_CHECK: usize = 4096;

/// Counts the rows that joins try. Once it is stopped every join ends early, so whoever gives it a
/// token must ask [`Self::rows`] before trusting a result.
#[derive(Default)]
pub(super) struct Meter<'a> {
    cancel: Option<&'a CancelToken>,
    rows: Cell<usize>,
    stop: Cell<Option<Stop>>,
}

impl<'a> Meter<'a> {
    pub(super) fn new(cancel: &'a CancelToken) -> Self {
        Self { cancel: Some(cancel), ..Self::default() }
    }

    pub(super) fn rows(&self) -> Result<usize, Stop> {
        self.stop.get().map_or(Ok(self.rows.get()), Err)
    }

    /// Counts one row. `None` if the join must end.
    pub(super) fn count(&self) -> Option<()> {
        self.rows.set(self.rows.get() + 1);
        if self.rows.get().is_multiple_of(ROWS_PER_CHECK) {
            self.stop.set(self.cancel.and_then(|cancel| cancel.check().err()));
        }
        self.stop.get().is_none().then_some(())
    }
}

/// The facts that a body reads. No fact is both given and in one of the databases.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) given: &'a Given,
    /// What positive atoms read besides.
    pub(super) positive: &'a Database,
    /// What negated atoms read besides.
    pub(super) negative: &'a Database,
    pub(super) meter: &'a Meter<'a>,
}

type Candidates<'a> = Chain<Rows<'a>, Rows<'a>>;

/// Which rows the outermost loop of a plan reads.
#[derive(Clone, Copy)]
pub(super) enum Outermost<'a> {
    All,
    /// Those that were added from this position on.
    Since(usize),
    /// This one, whether or not its relation has it.
    Row(&'a [Value]),
}

/// The rows that a loop has still to try.
enum Left<'a> {
    Facts(Candidates<'a>),
    Members(std::slice::Chunks<'a, Value>),
    One(&'a [Value]),
    Nothing,
}

impl<'a> Left<'a> {
    fn next(&mut self) -> Option<&'a [Value]> {
        match self {
            Self::Facts(rows) => rows.next().map(Tuple::as_slice),
            Self::Members(members) => members.next(),
            &mut Self::One(row) => {
                *self = Self::Nothing;
                Some(row)
            }
            Self::Nothing => None,
        }
    }
}

impl<'a> Scope<'a> {
    pub(super) fn new(given: &'a Given, held: &'a Database, meter: &'a Meter<'a>) -> Self {
        Self { given, positive: held, negative: held, meter }
    }

    fn is_empty(self, slot: Slot) -> bool {
        self.given[slot].len() + self.positive[slot].len() == 0
    }

    /// The rows for one loop. An undefined key is passed over, so it selects them all.
    fn candidates(self, probe: &Probe, valuation: &Valuation) -> Candidates<'a> {
        let (given, held) = (&self.given[probe.slot], &self.positive[probe.slot]);
        let all = || given.since(0).chain(held.since(0));
        probe.rows(self.given, self.positive, valuation).unwrap_or_else(all)
    }

    fn recent(self, slot: Slot, start: usize) -> Candidates<'a> {
        let given = &self.given[slot];
        given.since(given.len()).chain(self.positive[slot].since(start))
    }

    fn passes(
        self,
        tests: &[Test],
        valuation: &mut Valuation,
        failure: &mut Option<Failure>,
    ) -> bool {
        tests.iter().all(|test| match test {
            Test::Bind(binding) => {
                valuation[binding.target] = evaluate(&binding.value, valuation, failure);
                true
            }
            Test::Compare(comparison) => {
                let left = evaluate(&comparison.left, valuation, failure);
                let right = evaluate(&comparison.right, valuation, failure);
                left.zip(right)
                    .is_none_or(|(left, right)| compare(left, comparison.comparator, right))
            }
            Test::Absent(probe) => {
                let rows = probe.rows(self.given, self.negative, valuation);
                rows.is_none_or(|mut rows| rows.next().is_none())
            }
        })
    }
}

impl Probe {
    /// The rows with this key, the given ones first; `None` if the key is undefined.
    pub(super) fn rows<'a>(
        &self,
        given: &'a Given,
        held: &'a Database,
        valuation: &Valuation,
    ) -> Option<Candidates<'a>> {
        let key = self.key.iter().map(|expr| evaluate(expr, valuation, &mut None));
        let key: Tuple = key.collect::<Option<_>>()?;
        let given = given[self.slot].lookup(self.access, &key);
        Some(given.chain(held[self.slot].lookup(self.access, &key)))
    }
}

impl Level {
    fn matches(&self, row: &[Value], valuation: &mut Valuation) -> bool {
        self.columns.iter().zip(row).all(|(column, &value)| match *column {
            Column::Bind(var) => {
                valuation[var] = Some(value);
                true
            }
            Column::SameAs(var) => valuation[var] == Some(value),
            Column::Is(constant) => constant == value,
            Column::Skip => true,
        })
    }
}

impl Plan {
    /// Visits each valuation that no literal refutes, with the cause if a part of it is undefined.
    pub(super) fn run<'a>(
        &self,
        scope: Scope<'a>,
        outermost: Outermost<'a>,
        mut visit: impl FnMut(&Valuation, Option<Failure>) -> ControlFlow<()>,
    ) {
        let mut read = self.levels.iter().skip(matches!(outermost, Outermost::Row(_)).into());
        if read
            .any(|it| matches!(&it.source, Source::Relation(probe) if scope.is_empty(probe.slot)))
        {
            return;
        }
        let mut valuation = index_vec![None; self.variables];
        let mut failure = None;
        if !scope.passes(&self.tests, &mut valuation, &mut failure) {
            return;
        }
        // The open loops, each with the failure from before it. A stack of our own, since a body
        // may be long.
        let mut loops = Vec::new();
        loop {
            if let Some(Level { source, .. }) = self.levels.get(loops.len()) {
                let rows = match (source, outermost) {
                    (_, Outermost::Row(row)) if loops.is_empty() => Left::One(row),
                    (Source::Relation(probe), Outermost::Since(start)) if loops.is_empty() => {
                        Left::Facts(scope.recent(probe.slot, start))
                    }
                    (Source::Relation(probe), _) => {
                        Left::Facts(scope.candidates(probe, &valuation))
                    }
                    (Source::Set(target, set), _) => {
                        valuation[*target] = None;
                        let set = evaluate(set, &valuation, &mut failure);
                        // An undefined set has one member, which is undefined too.
                        set.map_or(Left::One(&[]), |set| Left::Members(set.members().chunks(1)))
                    }
                };
                loops.push((rows, failure));
            } else if visit(&valuation, failure).is_break() {
                return;
            } else {
                loops.truncate(self.settled);
            }
            match self.advance(scope, &mut loops, &mut valuation) {
                Some(so_far) => failure = so_far,
                None => return,
            }
        }
    }

    /// Moves the innermost loop that has one to its next fitting row, and gives the failure so far.
    fn advance(
        &self,
        scope: Scope<'_>,
        loops: &mut Vec<(Left<'_>, Option<Failure>)>,
        valuation: &mut Valuation,
    ) -> Option<Option<Failure>> {
        loop {
            let level = &self.levels[loops.len().checked_sub(1)?];
            let (rows, earlier) = loops.last_mut()?;
            let Some(row) = rows.next() else {
                loops.pop();
                continue;
            };
            scope.meter.count()?;
            if level.matches(row, valuation) {
                if level.once {
                    *rows = Left::Nothing;
                }
                let mut failure = *earlier;
                if scope.passes(&level.tests, valuation, &mut failure) {
                    return Some(failure);
                }
            }
        }
    }
}
