//! Where a step that was observed departs from the right one, and why.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::data::{Fact, Ordered, Pattern, Relation, Time, Value};
use crate::model::interpreter::{
    Attempt, Blocked, Blocker, Firing, Interpreter, Premises, Situation,
};
use crate::model::trace::{StepId, Trace};
use crate::program::{Program, Rule, RuleKind};
use crate::syntax::Span;

/// Of so many differences the premises are looked at, each in up to so many derivations. More finds the
/// root among more, and takes longer.
const MOST_TRACED: usize = 10_000;
const MOST_DERIVATIONS: usize = 8;

/// A fact, or with `to` a message, that only one side has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Difference {
    pub(crate) fact: Fact,
    pub(crate) to: Option<Value>,
    /// Only the right step has it. Otherwise only the observed one does.
    pub(crate) missing: bool,
}

/// Why the right step has a fact or a message, or why it has not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// It arrives at this step, as one of so many.
    Received(usize),
    Given,
    /// This inductive rule derived it at the step before.
    Remembered(Span),
    /// It would be remembered, but the node has restarted.
    Forgotten,
    /// It arrived at that earlier step, and nothing has kept it.
    Lingering(Time),
    /// This inductive rule derives it now, for the next step.
    Early(Span),
    /// This fact matches a negated atom of the rule, and so holds it back.
    Withheld {
        rule: Span,
        blocker: Fact,
        seen: Seen,
    },
    /// It held at the step before, and nothing has kept it.
    Stale,
    /// The rule, which has this `place` in the order of evaluation, derives it from these facts. The
    /// `wrong` one is a premise that is missing, or an extra fact that the rule negates.
    Derived {
        place: usize,
        rule: Span,
        from: Vec<Fact>,
        wrong: Option<Difference>,
    },
    /// This rule sends it, to the node itself.
    SentToSelf(Span),
    /// This rule sends it, as it did at the step before.
    SentAgain(Span),
    /// Nothing derives it. If the head of some rule fits, this one comes nearest. It `is_echo` if what
    /// that rule lacks is an extra fact too.
    Baseless {
        nearest: Option<(Span, Blocked)>,
        is_echo: bool,
    },
    /// Its addressee is no node.
    Undeliverable,
    /// It is listed more than once.
    Repeated,
}

/// What was observed of a fact that the right step has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Seen {
    Missing,
    /// Its relation is not observed. This rule deduces the fact, if one does.
    Unobserved(Option<Span>),
    /// It is there, and a rule deduces it within the step, so it may have come too late.
    Deduced,
    /// It is there from the start of the step.
    Present,
}

impl Cause {
    /// Those that are likelier to be the root of the others come first.
    fn rank(&self) -> (bool, usize, usize) {
        let kind = |number| (false, number, 0);
        match self {
            Self::Received(_) => kind(0),
            Self::Given => kind(1),
            Self::Remembered(_) => kind(2),
            Self::Forgotten => kind(3),
            Self::Lingering(_) => kind(4),
            Self::Early(_) => kind(5),
            Self::Withheld { seen, .. } => (*seen == Seen::Missing, 6, 0),
            Self::Stale => kind(7),
            Self::Derived { place, wrong, .. } => (wrong.is_some(), 8, *place),
            Self::SentToSelf(_) => kind(9),
            Self::SentAgain(_) => kind(10),
            Self::Baseless { is_echo, .. } => (*is_echo, 11, 0),
            Self::Undeliverable => kind(12),
            Self::Repeated => kind(13),
        }
    }
}

/// Each difference with its cause, the likeliest root first. `trace` is the right run up to `at`, and lists
/// all facts of that step and of the one before.
pub(crate) fn explain(
    interpreter: &Interpreter,
    (trace, at): (&Trace, StepId),
    observed: &BTreeSet<Relation>,
    differences: &[Difference],
) -> Vec<(Difference, Cause)> {
    let firings = |at: StepId| interpreter.firings(at.node, at.time, &trace[at].facts);
    let before = (at.time > 0).then(|| StepId { time: at.time - 1, ..at });
    let facts = |missing| {
        differences
            .iter()
            .filter(move |it| it.to.is_none() && it.missing == missing)
            .map(|it| &it.fact)
    };
    let step = Context {
        program: interpreter.program(),
        trace,
        at,
        observed,
        missing: facts(true).collect(),
        extra: facts(false).take(MOST_TRACED).collect(),
        now: firings(at),
        before: before.map(firings).unwrap_or_default(),
    };
    let explained = differences.iter().enumerate().map(|(position, difference)| {
        let (Difference { fact, to, missing }, is_traced) = (difference, position < MOST_TRACED);
        let cause = match (missing, *to) {
            (true, to) => step.origin(fact, to, is_traced),
            (false, None) => step.surplus_fact(fact, is_traced),
            (false, Some(to)) => step.surplus_message(fact, to, is_traced),
        };
        (difference.clone(), cause)
    });
    explained
        .ordered_by_key(|(difference, cause)| (difference.to.is_some(), cause.rank()))
        .collect()
}

/// Of the `rules` whose head fits, the one that gets furthest at a step, and what stops it.
pub(crate) fn nearest_miss<'a>(
    situation: Situation<'_>,
    rules: impl Iterator<Item = &'a Rule>,
    fact: &Fact,
    to: Value,
) -> Option<(Span, Blocked)> {
    let misses = rules.filter_map(|rule| match situation.attempt(rule, &fact.into(), to, 1) {
        Attempt::Blocked(blocked) => Some((rule.span, blocked)),
        Attempt::Fires(_) | Attempt::Unfit => None,
    });
    misses.min_by_key(|(_, blocked)| std::cmp::Reverse(blocked.passed))
}

struct Context<'a> {
    program: &'a Program,
    trace: &'a Trace,
    at: StepId,
    observed: &'a BTreeSet<Relation>,
    missing: FxHashSet<&'a Fact>,
    extra: Vec<&'a Fact>,
    now: Vec<Firing<'a>>,
    before: Vec<Firing<'a>>,
}

impl Context<'_> {
    fn forgets(&self, fact: &Fact) -> bool {
        self.trace[self.at].is_restarted() && !self.program.marks(fact.relation).durable
    }

    fn situation(&self, at: StepId) -> Situation<'_> {
        Situation { program: self.program, trace: self.trace, at }
    }

    fn addressee(&self, to: Option<Value>) -> Value {
        to.unwrap_or_else(|| self.trace.name(self.at.node))
    }

    fn extra_like(&self, pattern: &Pattern) -> Option<&Fact> {
        self.extra.iter().copied().find(|fact| pattern.matches(fact))
    }

    fn origin(&self, fact: &Fact, to: Option<Value>, is_traced: bool) -> Cause {
        let received = &self.trace[self.at].received;
        if to.is_none() && received.binary_search(fact).is_ok() {
            return Cause::Received(received.len());
        }
        let remembered = inductive(&self.before).find(|firing| firing.derives(fact, to));
        if let Some(firing) = remembered.filter(|_| !self.forgets(fact)) {
            return Cause::Remembered(firing.rule.span);
        }
        let firings = self.now.iter().enumerate();
        let firings =
            firings.filter(|(_, it)| it.rule.kind != RuleKind::Inductive && it.derives(fact, to));
        let causes = firings.map(|(place, firing)| {
            let derived = self.derivation(place, firing.rule, (fact, to), is_traced);
            match to {
                _ if derived.rank().0 => derived,
                Some(_) if self.before.iter().any(|it| it.derives(fact, to)) => {
                    Cause::SentAgain(firing.rule.span)
                }
                Some(to) if to == self.trace.name(self.at.node) => {
                    Cause::SentToSelf(firing.rule.span)
                }
                _ => derived,
            }
        });
        let is_circular = |cause: &Cause| {
            to.is_none() && matches!(cause, Cause::Derived { from, .. } if from.contains(fact))
        };
        causes.min_by_key(|cause| (is_circular(cause), cause.rank())).unwrap_or(Cause::Given)
    }

    /// A way in which the rule gives the fact: if there is one, with no premise that the observed step has wrong.
    fn derivation(
        &self,
        place: usize,
        rule: &Rule,
        (fact, to): (&Fact, Option<Value>),
        is_traced: bool,
    ) -> Cause {
        let attempt = || {
            self.situation(self.at).attempt(
                rule,
                &fact.into(),
                self.addressee(to),
                MOST_DERIVATIONS,
            )
        };
        let ways = match is_traced.then(attempt) {
            Some(Attempt::Fires(ways)) => ways,
            _ => Vec::new(),
        };
        let wrong = |Premises { positive, negative }: &Premises| {
            let lacking = positive.iter().find(|it| self.missing.contains(it)).map(|it| (it, true));
            let blocking = || Some((negative.iter().find_map(|it| self.extra_like(it))?, false));
            lacking.or_else(blocking).map(|(fact, missing)| Difference {
                fact: fact.clone(),
                to: None,
                missing,
            })
        };
        let best = ways
            .into_iter()
            .map(|way| (wrong(&way), way.positive))
            .min_by_key(|(wrong, from)| (wrong.is_some(), to.is_none() && from.contains(fact)));
        let (wrong, mut from) = best.unwrap_or_default();
        from.retain(|it| !it.relation.is_built_in());
        Cause::Derived { place, rule: rule.span, from, wrong }
    }

    fn surplus_fact(&self, fact: &Fact, is_traced: bool) -> Cause {
        let earlier = &self.trace.node_traces[self.at.node].steps[..self.at.time];
        if self.forgets(fact) && inductive(&self.before).any(|it| it.derives(fact, None)) {
            return Cause::Forgotten;
        }
        if let Some(firing) = inductive(&self.now).find(|it| it.derives(fact, None)) {
            return Cause::Early(firing.rule.span);
        }
        let deduced = self
            .now
            .iter()
            .filter(|it| it.rule.kind == RuleKind::Deductive)
            .map(|it| (it, self.at));
        let kept =
            inductive(&self.before).map(|it| (it, StepId { time: self.at.time - 1, ..self.at }));
        let withheld =
            deduced.chain(kept).find_map(|(firing, at)| self.withheld(firing, at, fact, None));
        let received =
            || earlier.iter().rposition(|step| step.received.binary_search(fact).is_ok());
        let held = earlier.last().is_some_and(|step| step.facts.binary_search(fact).is_ok());
        withheld
            .or_else(|| received().map(|time| Cause::Lingering(Time::new(time))))
            .unwrap_or_else(
                || if held { Cause::Stale } else { self.baseless(fact, None, is_traced) },
            )
    }

    fn surplus_message(&self, fact: &Fact, to: Value, is_traced: bool) -> Cause {
        if self.program.node_id(to).is_none() {
            return Cause::Undeliverable;
        }
        if self.now.iter().any(|firing| firing.derives(fact, Some(to))) {
            return Cause::Repeated;
        }
        let withheld =
            self.now.iter().find_map(|firing| self.withheld(firing, self.at, fact, Some(to)));
        withheld.unwrap_or_else(|| self.baseless(fact, Some(to), is_traced))
    }

    /// The fact by which a negated atom holds `fact` back, when the rule is read at `at`.
    fn withheld(
        &self,
        firing: &Firing<'_>,
        at: StepId,
        fact: &Fact,
        to: Option<Value>,
    ) -> Option<Cause> {
        firing.withholds(fact, to).then_some(())?;
        let mut unhindered = firing.rule.clone();
        let negative = std::mem::take(&mut unhindered.body.negative);
        let blocker = self.situation(at).first_match(
            &unhindered,
            &fact.into(),
            self.addressee(to),
            &negative,
        )?;
        let firings = if at == self.at { &self.now } else { &self.before };
        let deduces =
            |it: &&Firing<'_>| it.rule.kind == RuleKind::Deductive && it.derives(&blocker, None);
        let origin = firings.iter().find(deduces).map(|it| it.rule.span);
        let seen = match origin {
            _ if at == self.at && self.missing.contains(&blocker) => Seen::Missing,
            _ if self.program.signature(blocker.relation).derived
                && !self.observed.contains(&blocker.relation) =>
            {
                Seen::Unobserved(origin)
            }
            Some(_) => Seen::Deduced,
            None => Seen::Present,
        };
        Some(Cause::Withheld { rule: firing.rule.span, blocker, seen })
    }

    fn baseless(&self, fact: &Fact, to: Option<Value>, is_traced: bool) -> Cause {
        let fits = |rule: &&Rule| match rule.kind {
            RuleKind::Deductive => to.is_none(),
            RuleKind::Asynchronous { .. } => to.is_some(),
            RuleKind::Inductive => false,
        };
        let arity = self.program.relations().get(&fact.relation).map(|it| it.arity);
        let rules = self
            .program
            .rules()
            .iter()
            .filter(|_| is_traced && arity == Some(fact.args.len()))
            .filter(fits);
        let nearest = nearest_miss(self.situation(self.at), rules, fact, self.addressee(to));
        let is_echo = nearest.iter().any(|(_, blocked)| match &blocked.blocker {
            Blocker::Missing(pattern) => {
                self.extra_like(pattern).is_some_and(|other| other != fact)
            }
            Blocker::Aggregate { from, .. } => {
                let read = from.iter().map(|it| it.relation).unique().collect_vec();
                self.missing.iter().chain(&self.extra).any(|it| read.contains(&it.relation))
            }
            _ => false,
        });
        Cause::Baseless { nearest, is_echo }
    }
}

fn inductive<'a, 'b>(firings: &'a [Firing<'b>]) -> impl Iterator<Item = &'a Firing<'b>> {
    firings.iter().filter(|firing| firing.rule.kind == RuleKind::Inductive)
}
