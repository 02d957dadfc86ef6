//! Why two lassos have different outputs: the rule that fires in one and not in the other.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, Ordered, Pattern, Relation, Time};
use crate::model::interpreter::{Attempt, Blocked, Blocker, Situation};
use crate::model::trace::{Arrival, StepId, Trace};
use crate::program::{Program, RuleId};
use crate::query::explain::{Goal, Reason, is_carried};
use crate::query::provenance::{Provenance, Tracer};
use crate::query::trial::Trial;

/// The search for the rule ends after this many attempts, once it is this deep in a derivation.
const ATTEMPTS: usize = 200_000;
const LEAST_DEPTH: usize = 32;

/// A fact of one output that the other lacks, and what keeps it out.
#[derive(Clone, Debug)]
pub(crate) struct Cause {
    pub(crate) fact: Fact,
    /// A node at which it is ultimate.
    pub(crate) node: NodeId,
    /// Which of the two lassos has it.
    pub(crate) side: usize,
    pub(crate) divergence: Divergence,
    /// The messages that the rule needs at one step, if persisting them was shown to help.
    pub(crate) remedy: Vec<Relation>,
    /// What leads to the divergence: in the lasso that has the fact, and in the other.
    pub(crate) provenance: [Provenance; 2],
}

/// What becomes of the fact in the lasso that lacks it.
#[derive(Clone, Debug)]
pub(crate) enum Divergence {
    /// It never holds, since a rule that it rests on does not have the same effect there.
    Unmatched(Firing),
    /// It holds at some steps, but not at this one, which follows the last of them or is in the
    /// loop.
    Lapses(Time),
    /// It holds until its node crashes.
    Crashes,
}

/// A rule gives `fact` at node `to` in one lasso, and that node never holds it in the other.
#[derive(Clone, Debug)]
pub(crate) struct Firing {
    pub(crate) rule: RuleId,
    pub(crate) at: StepId,
    pub(crate) fact: Fact,
    pub(crate) to: NodeId,
    pub(crate) premises: Vec<Goal>,
    pub(crate) obstacle: Obstacle,
}

/// What stops a firing in the other lasso, though each of its positive premises holds at some time.
#[derive(Clone, Debug)]
pub(crate) enum Obstacle {
    /// No step meets all these conditions.
    Apart(Vec<Condition>),
    /// The aggregate has this result instead.
    Result(Fact),
    /// The rule fires, but its result is `lost` from that step, or its node or the addressee has crashed.
    Fault { lost: Option<StepId> },
}

/// A literal of a firing, and the steps of the other lasso at which its atom holds.
#[derive(Clone, Debug)]
pub(crate) struct Condition {
    pub(crate) atom: Pattern,
    pub(crate) negated: bool,
    pub(crate) times: BTreeSet<Time>,
}

impl Cause {
    /// `None` unless both traces are lassos of the program with different outputs, and the cause is
    /// found before a limit is reached.
    pub(in crate::query) fn find(
        program: &Program,
        traces: [&Trace; 2],
        per_node: bool,
        with_provenance: bool,
        cancel: &CancelToken,
    ) -> Option<Self> {
        traces.iter().all(|trace| trace.is_lasso()).then_some(())?;
        let is_output = |relation| program.signature(relation).output;
        let outputs = traces.map(|trace| trace.output(is_output, per_node));
        let candidates = [0, 1].into_iter().flat_map(|side| {
            let own = traces[side].output_beyond(&outputs[1 - side], is_output, per_node);
            own.map(move |(node, fact)| (side, node, fact))
        });
        // A fact that the other lasso never holds is the easiest to explain.
        let (side, node, fact) = candidates.min_by_key(|&(side, node, fact)| {
            let steps = &traces[1 - side].node_traces[node].steps;
            steps.iter().any(|step| step.facts.binary_search(fact).is_ok())
        })?;
        let lassos = Lassos { program, has: traces[side], lacks: traces[1 - side], cancel };
        let divergence = lassos.divergence(fact, node).filter(|_| cancel.stopped().is_none())?;
        let mut trial = Trial::of_pair(program, traces, per_node, cancel);
        let remedy = lassos.needed_together(&divergence).filter(|needed| trial.helps(needed));
        let provenance =
            with_provenance.then(|| lassos.provenance(fact, node, &divergence, &mut trial));
        let (remedy, provenance) = (remedy.unwrap_or_default(), provenance.unwrap_or_default());
        Some(Self { fact: fact.clone(), node, side, divergence, remedy, provenance })
    }
}

#[derive(Clone, Copy)]
struct Lassos<'a> {
    program: &'a Program,
    has: &'a Trace,
    lacks: &'a Trace,
    cancel: &'a CancelToken,
}

impl<'a> Lassos<'a> {
    fn divergence(self, fact: &Fact, node: NodeId) -> Option<Divergence> {
        let node_trace = &self.lacks.node_traces[node];
        let times = self.times(&fact.into(), node);
        let Some(&last) = times.last() else {
            let at = StepId { node, time: self.has.node_traces[node].steps.last_idx() };
            let unmatched = self.unmatched(fact, at).map(Divergence::Unmatched);
            return unmatched.or(node_trace.loop_start.is_none().then_some(Divergence::Crashes));
        };
        let Some(loop_start) = node_trace.loop_start else { return Some(Divergence::Crashes) };
        let mut later = node_trace.steps.indices().filter(|&time| time >= loop_start.min(last));
        later.find(|time| !times.contains(time)).map(Divergence::Lapses)
    }

    /// Follows the derivation of `fact` for as long as a premise never holds in the other lasso.
    fn unmatched(self, fact: &Fact, at: StepId) -> Option<Firing> {
        let mut explainer = self.tracer(self.has).explainer();
        explainer.allow(ATTEMPTS);
        let mut goal = (fact.clone(), at);
        let mut seen = BTreeSet::new();
        while seen.insert(goal.clone()) && (!explainer.is_spent() || seen.len() <= LEAST_DEPTH) {
            let (fact, held) = goal;
            let (fired, premises) = match explainer.reason(&Goal::Holds(fact.clone(), held)) {
                Reason::Fired { rule, at, premises } => (Some((rule, at)), premises),
                Reason::Kept { premises, .. } => (None, premises),
                _ => return None,
            };
            let missing = premises.iter().find_map(|premise| match premise {
                Goal::Holds(fact, at) if self.is_missed(fact, at.node) => Some((fact.clone(), *at)),
                _ => None,
            });
            let Some(deeper) = missing else {
                let (rule, at) = fired?;
                let obstacle = self.obstacle(rule, at.node, (held.node, &fact), &premises);
                return Some(Firing { rule, at, fact, to: held.node, premises, obstacle });
            };
            goal = deeper;
        }
        None
    }

    fn is_missed(self, fact: &Fact, node: NodeId) -> bool {
        self.program.signature(fact.relation).derived
            && self.program.nodes()[node].facts.binary_search(fact).is_err()
            && self.times(&fact.into(), node).is_empty()
    }

    fn obstacle(
        self,
        rule: RuleId,
        node: NodeId,
        (to, fact): (NodeId, &Fact),
        premises: &[Goal],
    ) -> Obstacle {
        let fault = || {
            let mut copies = self.lacks.messages().filter(|(_, sent)| sent.channel() == (to, fact));
            let lost = copies.find(|(from, sent)| {
                sent.arrives == Arrival::Lost
                    && self.tracer(self.lacks).is_sender(rule, *from, sent)
            });
            Obstacle::Fault { lost: lost.map(|(from, _)| from) }
        };
        let conditions = premises.iter().map(|premise| {
            let (atom, negated) = match premise {
                Goal::Holds(fact, _) => (fact.into(), false),
                Goal::Absent(pattern, _) => (pattern.clone(), true),
            };
            Condition { times: self.times(&atom, node), atom, negated }
        });
        let mut conditions = conditions.collect_vec();
        let steps = self.lacks.node_traces[node].steps.indices();
        let first_met = |conditions: &[Condition]| {
            let mut steps = steps.clone();
            steps.find(|time| conditions.iter().all(|one| one.times.contains(time) != one.negated))
        };
        if let Some(time) = first_met(&conditions) {
            let rule = &self.program.rules()[rule];
            let situation = self.situation(StepId { node, time });
            return match situation.attempt(rule, &fact.into(), self.lacks.name(node), 1) {
                Attempt::Blocked(Blocked {
                    blocker: Blocker::Aggregate { instead, .. }, ..
                }) => Obstacle::Result(instead),
                _ => fault(),
            };
        }
        for position in (0..conditions.len()).rev() {
            let spare = conditions.remove(position);
            if first_met(&conditions).is_some() {
                conditions.insert(position, spare);
            }
        }
        let only_input = conditions.iter().all(|one| one.times.is_empty());
        if only_input { fault() } else { Obstacle::Apart(conditions) }
    }

    /// The relations of messages that no rule keeps, if keeping them would let the rule fire.
    fn needed_together(self, divergence: &Divergence) -> Option<Vec<Relation>> {
        let Divergence::Unmatched(Firing { at, obstacle: Obstacle::Apart(conditions), .. }) =
            divergence
        else {
            return None;
        };
        let node_trace = &self.lacks.node_traces[at.node];
        let to_keep = |Condition { atom, negated, .. }: &Condition| {
            !negated
                && self.program.signature(atom.relation).message
                && !is_carried(self.program, atom.relation)
        };
        let is_met = |one: &Condition, time: Time| match one.times.first() {
            Some(&first) if to_keep(one) => {
                first <= time || node_trace.loop_start.is_some_and(|at| at <= time)
            }
            _ => one.times.contains(&time) != one.negated,
        };
        node_trace.steps.indices().find(|&time| conditions.iter().all(|one| is_met(one, time)))?;
        Some(
            conditions
                .iter()
                .filter(|one| to_keep(one))
                .map(|one| one.atom.relation)
                .unique()
                .collect(),
        )
    }

    fn provenance(
        self,
        fact: &Fact,
        node: NodeId,
        divergence: &Divergence,
        trial: &mut Trial<'_>,
    ) -> [Provenance; 2] {
        let mut explainer = self.tracer(self.lacks).explainer();
        let mut ask = |pattern: &Pattern, node, time: Option<Time>| {
            time.map_or(Vec::new(), |time| explainer.questions(pattern, StepId { node, time }))
        };
        // What lets the rule fire in one lasso, and what keeps it from that in the other.
        let (named, premises, hindrances) = match divergence {
            Divergence::Unmatched(Firing { rule, at, fact, to, premises, obstacle }) => {
                match obstacle {
                    Obstacle::Apart(conditions) => {
                        let negated = conditions.iter().filter(|one| one.negated);
                        let blockers = negated
                            .flat_map(|one| ask(&one.atom, at.node, one.times.first().copied()));
                        (Some(*rule), premises.clone(), blockers.collect())
                    }
                    Obstacle::Result(_) => (Some(*rule), premises.clone(), Vec::new()),
                    // The rule is listed again, to say why it does not repeat a lost message.
                    Obstacle::Fault { .. } => {
                        let last = self.lacks.node_traces[*to].steps.indices().next_back();
                        (None, Vec::new(), ask(&fact.into(), *to, last))
                    }
                }
            }
            Divergence::Lapses(time) => (None, Vec::new(), ask(&fact.into(), node, Some(*time))),
            Divergence::Crashes => return Default::default(),
        };
        [(self.has, premises), (self.lacks, hindrances)]
            .map(|(trace, goals)| self.tracer(trace).provenance(goals, named, Some(&mut *trial)))
    }

    fn tracer(self, trace: &'a Trace) -> Tracer<'a> {
        Tracer { program: self.program, trace, cancel: self.cancel }
    }

    /// The steps at which something matches, in the lasso that lacks the fact.
    fn times(self, pattern: &Pattern, node: NodeId) -> BTreeSet<Time> {
        let steps = self.lacks.node_traces[node].steps.indices();
        steps.filter(|&time| self.situation(StepId { node, time }).holds(pattern)).collect_tree()
    }

    fn situation(self, at: StepId) -> Situation<'a> {
        Situation { program: self.program, trace: self.lacks, at }
    }
}
