//! Where a step that was observed departs from the right one, and why.

use itertools::Itertools;

use crate::data::{Fact, Ordered, Time, Value};
use crate::model::interpreter::{Firing, Interpreter};
use crate::model::trace::{StepId, Trace};
use crate::program::{Program, RuleKind};
use crate::syntax::Span;

/// A fact, or with `to` a message, that only one side has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Difference {
    pub(crate) fact: Fact,
    pub(crate) to: Option<Value>,
    /// Only the right step has it. Otherwise only the observed one does.
    pub(crate) missing: bool,
}

/// Why the right step has a fact or a message, or why it has not. Those that are likelier to be
/// the root of the others come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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
    /// A negated atom of this rule holds it back.
    Withheld(Span),
    /// It held at the step before, and nothing has kept it.
    Stale,
    /// The rule at this place in the order of evaluation derives it.
    Derived(usize, Span),
    /// This rule sends it, to the node itself.
    SentToSelf(Span),
    /// This rule sends it, as it did at the step before.
    SentAgain(Span),
    /// Nothing derives it.
    Baseless,
    /// Its addressee is no node.
    Undeliverable,
    /// It is listed more than once.
    Repeated,
}

/// Each difference with its cause, the likeliest root first. `trace` is the right run, up to `at`.
pub(crate) fn explain(
    interpreter: &Interpreter,
    trace: &Trace,
    at: StepId,
    differences: Vec<Difference>,
) -> Vec<(Difference, Cause)> {
    let firings = |at: StepId| interpreter.firings(at.node, at.time, &trace[at].facts);
    let before = (at.time > 0).then(|| StepId { time: at.time - 1, ..at });
    let step = Context {
        program: interpreter.program(),
        trace,
        at,
        now: firings(at),
        before: before.map(firings).unwrap_or_default(),
    };
    let explained = differences.into_iter().map(|difference| {
        let Difference { fact, to, missing } = &difference;
        let cause = match (missing, *to) {
            (true, to) => step.origin(fact, to),
            (false, None) => step.surplus_fact(fact),
            (false, Some(to)) => step.surplus_message(fact, to),
        };
        (difference, cause)
    });
    explained.ordered_by_key(|(difference, cause)| (difference.to.is_some(), *cause)).collect()
}

struct Context<'a> {
    program: &'a Program,
    trace: &'a Trace,
    at: StepId,
    now: Vec<Firing<'a>>,
    before: Vec<Firing<'a>>,
}

impl Context<'_> {
    fn forgets(&self, fact: &Fact) -> bool {
        self.trace[self.at].is_restarted() && !self.program.marks(fact.relation).durable
    }

    fn origin(&self, fact: &Fact, to: Option<Value>) -> Cause {
        let received = &self.trace[self.at].received;
        if to.is_none() && received.binary_search(fact).is_ok() {
            return Cause::Received(received.len());
        }
        let remembered = inductive(&self.before, |firing| firing.derives(fact, to))
            .filter(|_| !self.forgets(fact));
        let derived = self.now.iter().find_position(|firing| {
            firing.rule.kind != RuleKind::Inductive && firing.derives(fact, to)
        });
        let sent_before = || self.before.iter().any(|firing| firing.derives(fact, to));
        let derived = derived.map(|(place, firing)| match to {
            Some(_) if sent_before() => Cause::SentAgain(firing.rule.span),
            Some(to) if to == self.trace.name(self.at.node) => Cause::SentToSelf(firing.rule.span),
            _ => Cause::Derived(place, firing.rule.span),
        });
        remembered.map(Cause::Remembered).or(derived).unwrap_or(Cause::Given)
    }

    fn surplus_fact(&self, fact: &Fact) -> Cause {
        let earlier = &self.trace.node_traces[self.at.node].steps[..self.at.time];
        let received = earlier.iter().rposition(|step| step.received.binary_search(fact).is_ok());
        let withheld = || {
            let deduced = self.now.iter().filter(|firing| firing.rule.kind == RuleKind::Deductive);
            let now = deduced.filter(|firing| firing.withholds(fact, None));
            let now = now.map(|firing| firing.rule.span).next();
            now.or_else(|| inductive(&self.before, |firing| firing.withholds(fact, None)))
        };
        let held = earlier.last().is_some_and(|step| step.facts.binary_search(fact).is_ok());
        if self.forgets(fact)
            && inductive(&self.before, |firing| firing.derives(fact, None)).is_some()
        {
            return Cause::Forgotten;
        }
        (inductive(&self.now, |firing| firing.derives(fact, None)).map(Cause::Early))
            .or_else(|| withheld().map(Cause::Withheld))
            .or(received.map(|time| Cause::Lingering(Time::new(time))))
            .unwrap_or(if held { Cause::Stale } else { Cause::Baseless })
    }

    fn surplus_message(&self, fact: &Fact, to: Value) -> Cause {
        if self.program.node_id(to).is_none() {
            return Cause::Undeliverable;
        }
        if self.now.iter().any(|firing| firing.derives(fact, Some(to))) {
            return Cause::Repeated;
        }
        let withheld = self.now.iter().find(|firing| firing.withholds(fact, Some(to)));
        withheld.map_or(Cause::Baseless, |firing| Cause::Withheld(firing.rule.span))
    }
}

/// The first inductive rule whose firing passes `test`.
fn inductive(firings: &[Firing<'_>], test: impl Fn(&Firing<'_>) -> bool) -> Option<Span> {
    let mut inductive = firings.iter().filter(|firing| firing.rule.kind == RuleKind::Inductive);
    inductive.find(|firing| test(firing)).map(|firing| firing.rule.span)
}
