//! The reason for a fact that holds, with a chain of persistence folded into one link.

use super::proof::{Derivation, Firing};
use super::{Explainer, Goal, Reason, Stretch, before};
use crate::data::{Fact, Pattern, Time};
use crate::model::trace::StepId;
use crate::program::{RuleId, RuleKind};

/// A fact may be kept through others, as in `T() <- M(). M()@next <- T().` A hand-over through more
/// rules than this is not folded.
const LONGEST_LINK: usize = 3;

/// How a fact at one step comes from itself at the step before.
#[derive(Default)]
struct Link {
    rules: Vec<RuleId>,
    /// The other premises of those rules.
    positive: Vec<(Fact, StepId)>,
    negative: Vec<(Pattern, StepId)>,
}

impl Link {
    fn is_like(&self, other: &Self) -> bool {
        fn same<T: Eq>(these: &[(T, StepId)], those: &[(T, StepId)]) -> bool {
            these.iter().map(|(what, _)| what).eq(those.iter().map(|(what, _)| what))
        }
        self.rules == other.rules
            && same(&self.positive, &other.positive)
            && same(&self.negative, &other.negative)
    }
}

impl Explainer<'_> {
    pub(super) fn presence(&mut self, fact: &Fact, at: StepId) -> Reason {
        if let Some(kept) = self.kept(fact, at) {
            return kept;
        }
        match self.prover.prove(fact, at) {
            None => Reason::Unfounded,
            Some(Derivation::Basic(reason)) => reason,
            Some(Derivation::Fired(Firing { rule, at, premises })) => {
                let positive = premises.positive.into_iter().map(|fact| Goal::Holds(fact, at));
                let negative = premises.negative.into_iter();
                let negative = negative.map(|pattern| self.absent(pattern, at.into()));
                Reason::Fired { rule, at, premises: positive.chain(negative).collect() }
            }
        }
    }

    fn kept(&mut self, fact: &Fact, at: StepId) -> Option<Reason> {
        let last = self.link(fact, at)?;
        let since = self.chain_start(fact, at, &last)?;
        let first = self.link(fact, StepId { time: since + 1, ..at })?;
        let origin = (fact.clone(), StepId { time: since, ..at });
        let positive = [origin].into_iter().chain(first.positive);
        let negative = first.negative.into_iter().zip(last.negative);
        let negative = negative.map(|((pattern, first), (_, last))| {
            self.absent(pattern, Stretch { last: last.time, ..first.into() })
        });
        let premises = positive.map(|(fact, at)| Goal::Holds(fact, at)).chain(negative).collect();
        Some(Reason::Kept { rules: last.rules, since, premises })
    }

    /// The earliest step from which links like `last` lead to `at`.
    fn chain_start(&mut self, fact: &Fact, at: StepId, last: &Link) -> Option<Time> {
        let mut start = before(at)?;
        while self.link(fact, start).is_some_and(|link| link.is_like(last)) {
            if let Some(&since) = self.kept_since.get(&(fact.clone(), start)) {
                start.time = since;
                break;
            }
            start = before(start)?;
        }
        self.kept_since.insert((fact.clone(), at), start.time);
        Some(start.time)
    }

    fn link(&mut self, fact: &Fact, at: StepId) -> Option<Link> {
        self.path((fact, at), (fact, before(at)?), LONGEST_LINK)
    }

    /// Follows the proof of `from` through at most `length` local rules, down to `to`.
    fn path(&mut self, from: (&Fact, StepId), to: (&Fact, StepId), length: usize) -> Option<Link> {
        if from == to {
            return Some(Link::default());
        }
        let length = length.checked_sub(1).filter(|_| from.1.time >= to.1.time)?;
        let Derivation::Fired(Firing { rule, at, mut premises }) =
            self.prover.prove(from.0, from.1)?
        else {
            return None;
        };
        if matches!(self.program.rules()[rule].kind, RuleKind::Asynchronous { .. }) {
            return None;
        }
        let mut positive = premises.positive.iter().enumerate();
        let (index, mut link) =
            positive.find_map(|(index, fact)| Some((index, self.path((fact, at), to, length)?)))?;
        premises.positive.remove(index);
        link.rules.push(rule);
        link.positive.extend(premises.positive.into_iter().map(|fact| (fact, at)));
        link.negative.extend(premises.negative.into_iter().map(|pattern| (pattern, at)));
        Some(link)
    }
}
