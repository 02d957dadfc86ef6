//! What a set of schedules exercises.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::execution::{Delivery, Execution, Move};
use crate::data::Relation;
use crate::model::interpreter::{EvalError, Interpreter};
use crate::program::{Program, Rule, RuleKind};
use crate::syntax::Span;

/// Something that a step may do. A rule is known by its place in the order of evaluation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Goal {
    Fires(usize),
    Idle(usize),
    /// A negated atom keeps the rule from deriving something.
    Hindered(usize),
    /// A message arrives in this way: any message, or one of this relation.
    Arrives(Option<Relation>, Delivery),
}

/// For each goal, the number of steps that meet it.
#[derive(Clone, Debug, Default)]
pub(super) struct Tally(BTreeMap<Goal, usize>);

impl Tally {
    /// Makes a move, and counts the goals that it meets.
    pub(super) fn take(
        &mut self,
        interpreter: &Interpreter,
        execution: &mut Execution,
        next: Move,
    ) -> Result<(), EvalError> {
        let deliveries = execution.deliveries(&next).into_iter();
        let mut met: BTreeSet<_> = deliveries
            .flat_map(|(fact, way)| [None, Some(fact.relation)].map(|of| Goal::Arrives(of, way)))
            .collect();
        let at = execution.take(interpreter, next)?;
        let firings = interpreter.firings(at.node, at.time, &execution.trace[at].facts);
        for (rule, firing) in firings.iter().enumerate() {
            met.insert(if firing.fires() { Goal::Fires(rule) } else { Goal::Idle(rule) });
            met.extend(firing.is_hindered().then_some(Goal::Hindered(rule)));
        }
        met.into_iter().for_each(|goal| *self.0.entry(goal).or_default() += 1);
        Ok(())
    }

    pub(super) fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(&goal, steps)| *self.0.entry(goal).or_default() += steps);
    }

    /// How many of its goals `known` lacks.
    pub(super) fn news(&self, known: &Self) -> usize {
        self.0.keys().filter(|goal| !known.0.contains_key(goal)).count()
    }

    fn meets(&self, goal: Goal) -> bool {
        self.0.contains_key(&goal)
    }
}

/// What was exercised, and what was not.
#[derive(Clone, Debug)]
pub(crate) struct Coverage {
    pub(crate) schedules: usize,
    pub(crate) steps: usize,
    /// In the order in which the rules are written.
    pub(crate) rules: Vec<RuleCoverage>,
    /// The number of steps at which messages arrive in each of [`Delivery::ALL`] ways.
    pub(crate) deliveries: [usize; 4],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RuleCoverage {
    pub(crate) rule: Span,
    pub(crate) fired: bool,
    /// At some step it derived nothing, or a negated atom held something back.
    pub(crate) blocked: bool,
    /// It reads only what never changes, so no schedule makes a difference to it.
    pub(crate) constant: bool,
}

impl Coverage {
    pub(super) fn new(interpreter: &Interpreter, tally: &Tally, sizes: (usize, usize)) -> Self {
        let changing = changing(interpreter.program());
        let rules = interpreter.rules_in_order().enumerate().map(|(index, rule)| RuleCoverage {
            rule: rule.span,
            fired: tally.meets(Goal::Fires(index)),
            blocked: tally.meets(Goal::Idle(index)) || tally.meets(Goal::Hindered(index)),
            constant: !reads(rule, &changing),
        });
        let steps_with = |way| tally.0.get(&Goal::Arrives(None, way)).copied().unwrap_or(0);
        Self {
            schedules: sizes.0,
            steps: sizes.1,
            rules: rules.sorted_by_key(|coverage| coverage.rule).collect(),
            deliveries: Delivery::ALL.map(steps_with),
        }
    }

    /// Whether more schedules could add nothing to it.
    pub(super) fn is_full(&self, program: &Program) -> bool {
        let silent = program.relations().values().all(|signature| !signature.message);
        self.rules.iter().all(|rule| rule.constant || (rule.fired && rule.blocked))
            && (silent || !self.deliveries.contains(&0))
    }
}

/// The relations whose facts may differ between two steps of one node.
fn changing(program: &Program) -> BTreeSet<Relation> {
    let timed = program.nodes().iter().flat_map(|node| &node.timed).map(|(_, fact)| fact.relation);
    let carried = program.rules().iter().filter(|rule| rule.kind != RuleKind::Deductive);
    let mut changing: BTreeSet<_> = carried.map(|rule| rule.head.relation).chain(timed).collect();
    for stratum in program.strata() {
        let rules = stratum.iter().map(|&id| &program.rules()[id]);
        if rules.clone().any(|rule| reads(rule, &changing)) {
            changing.extend(rules.map(|rule| rule.head.relation));
        }
    }
    changing
}

fn reads(rule: &Rule, relations: &BTreeSet<Relation>) -> bool {
    rule.body.atoms().any(|atom| relations.contains(&atom.relation))
}
