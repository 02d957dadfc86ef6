//! Why two lassos have different outputs: the rule that fires in one and not in the other.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::data::{Fact, NodeId, Pattern, Time};
use crate::model::interpreter::{Attempt, Blocked, Blocker, Situation};
use crate::model::trace::{StepId, Trace};
use crate::program::{Program, RuleId};
use crate::query::explain::{Explainer, Goal, Reason};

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
    pub(crate) parting: Parting,
    /// Whether the outputs were compared node by node.
    pub(crate) per_node: bool,
}

/// What becomes of the fact in the lasso that lacks it.
#[derive(Clone, Debug)]
pub(crate) enum Parting {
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
    /// The rule fires, but its result is lost, or its node or the addressee has crashed.
    Fault,
}

/// A literal of a firing, and the steps of the other lasso at which its atom holds.
#[derive(Clone, Debug)]
pub(crate) struct Condition {
    pub(crate) atom: Pattern,
    pub(crate) negated: bool,
    pub(crate) times: BTreeSet<Time>,
}

impl Cause {
    /// `None` unless both traces are lassos of the program, with different outputs.
    pub(crate) fn find(program: &Program, traces: [&Trace; 2], per_node: bool) -> Option<Self> {
        traces.iter().all(|trace| trace.is_lasso()).then_some(())?;
        let is_output = |relation| program.signature(relation).output;
        let outputs = traces.map(|trace| trace.output(is_output, per_node));
        let candidates = [0, 1].into_iter().flat_map(|side| {
            let own = traces[side].output_beyond(&outputs[1 - side], is_output, per_node);
            own.map(move |(node, fact)| (side, node, fact))
        });
        // A fact that the other lasso never holds has the plainest story.
        let (side, node, fact) = candidates.min_by_key(|&(side, node, fact)| {
            let steps = &traces[1 - side].node_traces[node].steps;
            steps.iter().any(|step| step.facts.binary_search(fact).is_ok())
        })?;
        let parting = Rivals { program, has: traces[side], lacks: traces[1 - side] };
        Some(Self { fact: fact.clone(), node, side, parting: parting.of(fact, node)?, per_node })
    }
}

#[derive(Clone, Copy)]
struct Rivals<'a> {
    program: &'a Program,
    has: &'a Trace,
    lacks: &'a Trace,
}

impl<'a> Rivals<'a> {
    fn of(self, fact: &Fact, node: NodeId) -> Option<Parting> {
        let node_trace = &self.lacks.node_traces[node];
        let times = self.times(&fact.into(), node);
        let Some(&last) = times.last() else {
            let at = StepId { node, time: self.has.node_traces[node].steps.last_idx() };
            let unmatched = self.unmatched(fact, at).map(Parting::Unmatched);
            return unmatched.or(node_trace.loop_start.is_none().then_some(Parting::Crashes));
        };
        let Some(loop_start) = node_trace.loop_start else { return Some(Parting::Crashes) };
        let mut later = node_trace.steps.indices().filter(|&time| time >= loop_start.min(last));
        later.find(|time| !times.contains(time)).map(Parting::Lapses)
    }

    /// Follows the derivation of `fact` for as long as a premise never holds in the other lasso.
    fn unmatched(self, fact: &Fact, at: StepId) -> Option<Firing> {
        let mut explainer = Explainer::new(self.program, self.has);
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
                let obstacle = self.obstacle(rule, at.node, &fact, &premises);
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

    fn obstacle(self, rule: RuleId, node: NodeId, fact: &Fact, premises: &[Goal]) -> Obstacle {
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
                _ => Obstacle::Fault,
            };
        }
        for position in (0..conditions.len()).rev() {
            let spare = conditions.remove(position);
            if first_met(&conditions).is_some() {
                conditions.insert(position, spare);
            }
        }
        let only_input = conditions.iter().all(|one| one.times.is_empty());
        if only_input { Obstacle::Fault } else { Obstacle::Apart(conditions) }
    }

    /// The steps at which something matches, in the lasso that lacks the fact.
    fn times(self, pattern: &Pattern, node: NodeId) -> BTreeSet<Time> {
        let steps = self.lacks.node_traces[node].steps.indices();
        steps.filter(|&time| self.situation(StepId { node, time }).holds(pattern)).collect()
    }

    fn situation(self, at: StepId) -> Situation<'a> {
        Situation { program: self.program, trace: self.lacks, at }
    }
}
