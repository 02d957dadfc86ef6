//! From a missing `post` fact back to a fault, along what differs from the run with no fault.
//!
//! A fact that only one of two runs has is derived there from something that the other lacks, or
//! from the absence of something that only the other has. Either is again such a fact.

use super::run::Run;
use crate::data::{Fact, Ordered, Pattern, Time};
use crate::model::trace::StepId;
use crate::program::{HeadTerm, RuleId};
use crate::query::explain::{Explainer, Goal, Reason};

/// A fact that one run has from `first` to `last`, and the other has not.
#[derive(Clone, Debug)]
pub(super) struct Difference {
    pub(super) fact: Fact,
    /// Whether it is the run with no fault that has it.
    pub(super) missing: bool,
    pub(super) first: Time,
    pub(super) last: Time,
    /// What gives it at `first`. An input, such as a fault, has no rule.
    pub(super) rule: Option<RuleId>,
}

/// Each difference is due to the next. The first is `goal`, which only `baseline` ends with.
pub(super) fn provenance(baseline: &Run, failed: &Run, goal: Fact) -> Vec<Difference> {
    let runs = [failed, baseline];
    let mut explainers = runs.map(|run| Explainer::new(&run.program, &run.world));
    let mut chain: Vec<Difference> = Vec::new();
    let mut next = Some((goal, true, baseline.end().time));
    while let Some((fact, missing, last)) = next.take() {
        let pair = Pair { has: runs[usize::from(missing)], lacks: runs[usize::from(!missing)] };
        let times = (1..=last.index()).rev().map(Time::new);
        let first = times.take_while(|time| pair.differs(&fact, *time)).last().unwrap_or(last);
        if chain.iter().any(|seen| (&seen.fact, seen.first) == (&fact, first)) {
            break;
        }
        let at = StepId { time: first, ..baseline.end() };
        let (rule, premises) =
            match explainers[usize::from(missing)].reason(&Goal::Holds(fact.clone(), at)) {
                Reason::Fired { rule, premises, .. } => (Some(rule), premises),
                Reason::Kept { rules, premises, .. } => (rules.first().copied(), premises),
                _ => (None, Vec::new()),
            };
        // A fact that blocks a rule says more than one of several facts that could have fed it.
        let premises = premises.iter().ordered_by_key(|premise| matches!(premise, Goal::Holds(..)));
        let cause = premises.into_iter().find_map(|premise| pair.cause(premise, first));
        let cause = cause.or_else(|| pair.stand_in(&fact, rule?, first));
        next = cause.map(|(cause, flips, time)| (cause, missing != flips, time));
        let copied = fact.relation.is_auxiliary() && next.is_some();
        chain.extend((!copied).then_some(Difference { fact, missing, first, last, rule }));
    }
    chain
}

#[derive(Clone, Copy)]
struct Pair<'a> {
    has: &'a Run,
    lacks: &'a Run,
}

/// A fact, whether it is the other run that has it, and when.
type Cause = (Fact, bool, Time);

impl Pair<'_> {
    fn differs(self, fact: &Fact, time: Time) -> bool {
        self.has.holds(fact, time) && !self.lacks.holds(fact, time)
    }

    /// How `premise`, of a fact at `now`, fails in the run that lacks that fact.
    fn cause(self, premise: &Goal, now: Time) -> Option<Cause> {
        match premise {
            // A fact that is kept cites its first hand-over, and it is the last that fails.
            Goal::Holds(fact, at) => [at.time.max(now - 1), now]
                .into_iter()
                .find(|time| self.differs(fact, *time))
                .map(|time| (fact.clone(), false, time)),
            Goal::Absent(pattern, steps) => self.intruder(pattern, steps.last),
        }
    }

    /// What an aggregate gives in place of `fact`, where it has all its tuples and more.
    fn stand_in(self, fact: &Fact, rule: RuleId, now: Time) -> Option<Cause> {
        let columns = self.has.program.rules()[rule].head.args.iter().zip(&fact.args);
        let args = columns
            .map(|(term, value)| matches!(term, HeadTerm::Term(_)).then_some(*value))
            .collect();
        self.intruder(&Pattern { relation: fact.relation, args }, now)
    }

    fn intruder(self, pattern: &Pattern, time: Time) -> Option<Cause> {
        let mut facts = self.lacks.facts(time.index());
        let found = facts.find(|fact| pattern.matches(fact) && !self.has.holds(fact, time))?;
        Some((found.clone(), true, time))
    }
}
