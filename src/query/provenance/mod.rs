//! The rules behind some facts of a trace, nearest first, each with one thing that it did.
//!
//! An [`Explanation`](super::explain::Explanation) has the whole graph. This is the part of it that
//! fits in a report.

mod forgetting;

use indexmap::IndexMap;
use itertools::Itertools;

use super::explain::{Absence, Explainer, Goal, Obstacle, Reach, Reason};
use super::trial::Trial;
use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, Ordered, Pattern};
use crate::model::interpreter::{Attempt, Blocker, Situation};
use crate::model::trace::{Arrival, Message, StepId, Trace};
use crate::program::{Program, Rule, RuleId, RuleKind, RuleOrigin};

/// A wider reach finds rules that are further back, and delays the report.
pub(super) const REACH: Reach = Reach { absences: 4, attempts: 20_000 };

#[derive(Clone, Debug, Default)]
pub(crate) struct Provenance {
    pub(crate) rules: Vec<Contribution>,
    /// The rules that only keep facts. They are seldom at fault.
    pub(crate) persistence: Vec<Contribution>,
    /// The facts that `#persist` was shown to mend the failure by, each with its last step.
    pub(crate) forgotten: Vec<(Fact, StepId)>,
}

/// The nearest thing that one rule did, or failed to do.
#[derive(Clone, Debug)]
pub(crate) struct Contribution {
    pub(crate) rule: RuleId,
    pub(crate) event: Event,
    /// A lost message or a crash that the rule meets only further back.
    pub(crate) earlier_fault: Option<Event>,
}

#[derive(Clone, Debug)]
pub(crate) enum Event {
    /// The rule fires at `at`, and so `fact` holds at node `to`.
    Fired {
        fact: Fact,
        to: NodeId,
        at: StepId,
        premises: Vec<Goal>,
    },
    Kept(Fact),
    Blocked(Blocked),
    /// The rule might send a match from a node that crashes. It did send a copy that is `lost`.
    Silenced {
        pattern: Pattern,
        from: NodeId,
        to: NodeId,
        lost: Option<(StepId, Fact)>,
    },
}

/// The rule gives nothing that matches `pattern` at node `to`.
#[derive(Clone, Debug)]
pub(crate) struct Blocked {
    pub(crate) pattern: Pattern,
    pub(crate) to: NodeId,
    pub(crate) obstacle: Obstacle,
    /// The facts that a negated atom meets where the rest of the rule holds.
    pub(crate) blockers: Vec<Fact>,
    /// A copy that the rule sends at another step of the same node.
    pub(crate) copy: Option<(StepId, Message)>,
    /// A node that might have sent it, and crashes.
    pub(crate) crashed: Option<NodeId>,
    /// The rule has had nothing to fire on so far.
    waiting: bool,
}

impl Event {
    fn forgets(&self) -> bool {
        matches!(self, Self::Blocked(blocked) if blocked.obstacle.blocked.blocker == Blocker::Restart)
    }

    fn is_fault(&self) -> bool {
        match self {
            Self::Blocked(Blocked { copy, crashed, .. }) => {
                self.forgets()
                    || crashed.is_some()
                    || copy.iter().any(|(_, copy)| copy.arrives == Arrival::Lost)
            }
            Self::Silenced { .. } => true,
            Self::Fired { .. } | Self::Kept(_) => false,
        }
    }
}

/// Finds provenance in one trace of a program.
#[derive(Clone, Copy)]
pub(super) struct Tracer<'a> {
    pub(super) program: &'a Program,
    pub(super) trace: &'a Trace,
    pub(super) cancel: &'a CancelToken,
}

impl<'a> Tracer<'a> {
    pub(super) fn explainer(self) -> Explainer<'a> {
        Explainer::new(self.program, self.trace).under(self.cancel)
    }

    /// The rules behind `goals`, but for the one that has been `named` already. Without a trial no
    /// advice is given. It is empty if a limit cuts it short.
    pub(super) fn provenance(
        self,
        goals: Vec<Goal>,
        named: Option<RuleId>,
        trial: Option<&mut Trial<'_>>,
    ) -> Provenance {
        // The goals behind a rule that has been named are its premises, and none of them is missed.
        let wanted = if named.is_none() { goals.clone() } else { Vec::new() };
        // Behind a fact that holds, a rule that is still waiting for its premises is seldom the cause.
        let holds = named.is_some() || goals.iter().all(|goal| matches!(goal, Goal::Holds(..)));
        let explanation = self.explainer().explain(goals, REACH);
        let reasons = explanation.goals.iter().take_while(|_| self.cancel.stopped().is_none());
        let events = reasons.flat_map(|(goal, reason)| self.events(goal, reason.as_ref()));
        let events =
            events.filter(|(rule, _)| Some(*rule) != named).ordered_by_key(|(_, event)| {
                holds
                    && matches!(event, Event::Blocked(Blocked { waiting: true, crashed: None, .. }))
            });
        if self.cancel.stopped().is_some() {
            return Provenance::default();
        }
        let (mut persistence, rules): (Vec<_>, Vec<_>) = self
            .one_for_each_rule(events)
            .partition(|one| self.only_persists(one.rule) && !one.event.forgets());
        persistence.retain(|_| named.is_none());
        let forgotten = trial.map(|trial| {
            forgetting::forgotten(self.program, self.trace, &explanation, &wanted, trial)
        });
        Provenance { rules, persistence, forgotten: forgotten.unwrap_or_default() }
    }

    fn events(self, goal: &Goal, reason: Option<&Reason>) -> Vec<(RuleId, Event)> {
        match (goal, reason.cloned()) {
            (Goal::Holds(fact, held), Some(Reason::Fired { rule, at, premises })) => {
                vec![(rule, Event::Fired { fact: fact.clone(), to: held.node, at, premises })]
            }
            (Goal::Holds(fact, _), Some(Reason::Kept { rules, .. })) => {
                rules.into_iter().map(|rule| (rule, Event::Kept(fact.clone()))).collect()
            }
            (Goal::Absent(pattern, steps), Some(Reason::Absent(absence))) => {
                self.failures(pattern, steps.node, &absence)
            }
            _ => Vec::new(),
        }
    }

    fn failures(self, pattern: &Pattern, to: NodeId, absence: &Absence) -> Vec<(RuleId, Event)> {
        let copies = |rule, node| {
            let sent = absence.sent.iter().filter(move |(from, _)| from.node == node);
            sent.filter(move |(from, message)| self.is_sender(rule, *from, message))
        };
        let lacks_input = |one: &&Obstacle| match &one.blocked.blocker {
            Blocker::Missing(missing) => !self.program.signature(missing.relation).derived,
            _ => false,
        };
        let all_lack_input = absence.obstacles.iter().all(|one| lacks_input(&one));
        let obstacles = absence.obstacles.iter().filter(|one| all_lack_input || !lacks_input(one));
        // The rule that got furthest is the likeliest to be the one that was meant to fire.
        let events = obstacles.ordered_by_key(|one| !one.blocked.passed).map(|obstacle| {
            let &Obstacle { rule, steps, .. } = obstacle;
            let sends = matches!(self.program.rules()[rule].kind, RuleKind::Asynchronous { .. });
            let has_sent = sends && absence.sent.iter().any(|(from, _)| from.node == steps.node);
            let lacks = matches!(obstacle.blocked.blocker, Blocker::Missing(_));
            let blocked = Blocked {
                pattern: pattern.clone(),
                to,
                obstacle: obstacle.clone(),
                blockers: Vec::new(),
                copy: copies(rule, steps.node).next().cloned(),
                crashed: None,
                waiting: lacks && (steps.first == 0 || has_sent),
            };
            (rule, Event::Blocked(blocked))
        });
        let mut events = events.collect_vec();
        for &(rule, from) in absence.silenced.iter().unique_by(|(rule, _)| rule) {
            if let Some((_, Event::Blocked(blocked))) = events.iter_mut().find(|one| one.0 == rule)
            {
                blocked.crashed = Some(from);
            } else {
                let lost = copies(rule, from).find(|(_, copy)| copy.arrives == Arrival::Lost);
                let lost = lost.map(|(at, copy)| (*at, copy.fact.clone()));
                events.push((rule, Event::Silenced { pattern: pattern.clone(), from, to, lost }));
            }
        }
        events
    }

    /// The first event of each rule. Blockers take a whole join to find, so only these get theirs.
    fn one_for_each_rule(
        self,
        events: impl Iterator<Item = (RuleId, Event)>,
    ) -> impl Iterator<Item = Contribution> {
        let complete = |mut event| {
            if let Event::Blocked(blocked) = &mut event {
                blocked.blockers = self.blockers(blocked);
            }
            event
        };
        let mut firsts: IndexMap<_, Contribution> = IndexMap::new();
        for (rule, event) in events {
            // An auxiliary rule stands for the one that was written.
            let Rule { head, span, origin, kind, .. } = &self.program.rules()[rule];
            let key = match head.relation.as_auxiliary() {
                Some((_, relation)) => (None, *span, relation),
                None if *kind == RuleKind::Inductive && *origin == RuleOrigin::Written => {
                    (None, *span, head.relation)
                }
                None => (Some(rule), *span, head.relation),
            };
            match firsts.get_mut(&key) {
                Some(first) if event.is_fault() && !first.event.is_fault() => {
                    first.earlier_fault.get_or_insert_with(|| complete(event));
                }
                Some(_) => {}
                None => {
                    let event = complete(event);
                    firsts.insert(key, Contribution { rule, event, earlier_fault: None });
                }
            }
        }
        firsts.into_values()
    }

    fn blockers(self, Blocked { pattern, to, obstacle, .. }: &Blocked) -> Vec<Fact> {
        let Self { program, trace, .. } = self;
        let mut flipped = program.rules()[obstacle.rule].clone();
        let atom = flipped.body.negative.extract_if(.., |one| one.span == obstacle.blocked.literal);
        let Some(atom) = atom.last() else { return Vec::new() };
        let relation = atom.relation;
        if flipped.body.positive.iter().any(|other| other.relation == relation) {
            return Vec::new();
        }
        flipped.body.positive.push(atom);
        let step = StepId { node: obstacle.steps.node, time: obstacle.steps.first };
        let situation = Situation { program, trace, at: step };
        match situation.attempt(&flipped, pattern, trace.name(*to), usize::MAX) {
            Attempt::Fires(firings) => {
                let facts = firings.into_iter().flat_map(|premises| premises.positive);
                facts.filter(|fact| fact.relation == relation).ordered().dedup().collect()
            }
            Attempt::Blocked(_) | Attempt::Unfit => Vec::new(),
        }
    }

    /// Whether `rule` sends `message` at that step. Several rules may have its relation as their head.
    pub(super) fn is_sender(self, rule: RuleId, at: StepId, message: &Message) -> bool {
        let Self { program, trace, .. } = self;
        let (rule, head) = (&program.rules()[rule], Pattern::from(&message.fact));
        let attempt =
            || Situation { program, trace, at }.attempt(rule, &head, trace.name(message.to), 1);
        matches!(rule.kind, RuleKind::Asynchronous { .. }) && matches!(attempt(), Attempt::Fires(_))
    }

    /// Whether the rule is one like `T(x)@next <- T(x)`.
    fn only_persists(self, rule: RuleId) -> bool {
        let rule = &self.program.rules()[rule];
        let is_memory = |one: &&Rule| {
            one.kind == RuleKind::Inductive && one.head.relation == rule.head.relation
        };
        // Beside a rule that updates the relation, it may be a deletion that was forgotten.
        let updated = self.program.rules().iter().filter(is_memory).count() > 1
            && rule.origin != RuleOrigin::Persist;
        rule.origin == RuleOrigin::Persist
            || rule.kind == RuleKind::Inductive
                && !updated
                && rule.body.comparisons.is_empty()
                && rule.body.bindings.is_empty()
                && rule.body.atoms().map(|atom| atom.relation).eq([rule.head.relation])
                && rule.body.negative.is_empty()
    }
}
