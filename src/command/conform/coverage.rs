//! What a set of schedules exercises.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::execution::{Executor, Halt, Move, in_flight, last_turn};
use crate::cancel::Stop;
use crate::data::{Ordered, Relation};
use crate::model::interpreter::Interpreter;
use crate::program::{Program, RuleKind, RuleOrigin};
use crate::syntax::Span;

/// A way in which the messages of a step arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Delivery {
    Alone,
    Together,
    /// The addressee has taken a step since the message was sent.
    Late,
    /// A message that was sent to the same node earlier is still in flight.
    OutOfOrder,
}

/// Something that a step may do. A rule is known by its place in the order of evaluation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Goal {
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
    /// Makes a move whose receipts are in flight, and counts the goals that it meets.
    pub(super) fn take(
        &mut self,
        interpreter: &Interpreter,
        run: &mut Executor<'_>,
        next: &Move,
    ) -> Result<Option<Halt>, Stop> {
        let (taken, left): (Vec<_>, Vec<_>) = in_flight(run, next.node)
            .partition(|(fact, _)| next.received.binary_search(fact).is_ok());
        let oldest_left = left.iter().map(|(_, turn)| *turn).min();
        let mut met = BTreeSet::new();
        for &(fact, sent) in &taken {
            let ways = [
                Some(if taken.len() == 1 { Delivery::Alone } else { Delivery::Together }),
                last_turn(run, next.node).filter(|&turn| turn > sent).map(|_| Delivery::Late),
                oldest_left.filter(|&turn| turn < sent).map(|_| Delivery::OutOfOrder),
            ];
            for way in ways.into_iter().flatten() {
                met.extend([None, Some(fact.relation)].map(|of| Goal::Arrives(of, way)));
            }
        }
        let at = match next.make(run)? {
            Ok(at) => at,
            Err(halt) => return Ok(Some(halt)),
        };
        let firings = interpreter.firings(at.node, at.time, &run.trace()[at].facts);
        for (rule, firing) in firings.iter().enumerate() {
            met.insert(if firing.fires() { Goal::Fires(rule) } else { Goal::Idle(rule) });
            met.extend(firing.is_hindered().then_some(Goal::Hindered(rule)));
        }
        met.into_iter().for_each(|goal| *self.0.entry(goal).or_default() += 1);
        Ok(None)
    }

    pub(super) fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(&goal, steps)| *self.0.entry(goal).or_default() += steps);
    }

    /// How many of its goals `known` lacks.
    pub(super) fn gain(&self, known: &Self) -> usize {
        self.0.keys().filter(|goal| !known.0.contains_key(goal)).count()
    }

    fn steps(&self, goal: Goal) -> usize {
        self.0.get(&goal).copied().unwrap_or(0)
    }
}

// What was exercised, and what was not. Doc comments on these types are part of the schemas.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Coverage {
    pub(super) schedules: usize,
    pub(super) steps: usize,
    // In the order in which the rules are written.
    pub(super) rules: Vec<RuleCoverage>,
    pub(super) arrivals: Arrivals,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename = "Rule")]
pub(super) struct RuleCoverage {
    #[serde(skip)]
    pub(super) span: Span,
    file: String,
    line: usize,
    pub(super) fired: bool,
    // At some step it derived nothing, or a negated atom held something back.
    pub(super) blocked: bool,
    /// It reads only what never changes, so no schedule makes a difference to it.
    pub(super) constant: bool,
}

/// The number of steps at which messages arrive in each way.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Arrivals {
    pub(super) alone: usize,
    pub(super) together: usize,
    pub(super) late: usize,
    pub(super) out_of_order: usize,
}

impl Coverage {
    pub(super) fn new(interpreter: &Interpreter, tally: &Tally, schedules: &[Vec<Move>]) -> Self {
        let program = interpreter.program();
        let timed =
            program.nodes().iter().flat_map(|node| &node.timed).map(|(_, one)| one.relation);
        let carried = program
            .rules()
            .iter()
            .filter(|rule| rule.kind != RuleKind::Deductive || rule.choice.is_some());
        let told = program.marked(|it| it.detector);
        // The relations whose facts may differ between two steps of one node.
        let changing =
            program.depending_on(carried.map(|rule| rule.head.relation).chain(timed).chain(told));
        let rules = interpreter
            .rules_in_order()
            .enumerate()
            .filter(|(_, rule)| {
                !rule.head.relation.is_hidden() || rule.origin != RuleOrigin::Auxiliary
            })
            .map(|(index, rule)| {
                let (file, line) = program.sources().place(rule.span);
                RuleCoverage {
                    span: rule.span,
                    file: file.to_owned(),
                    line,
                    fired: tally.steps(Goal::Fires(index)) > 0,
                    blocked: tally.steps(Goal::Idle(index)) + tally.steps(Goal::Hindered(index))
                        > 0,
                    constant: !rule.body.atoms().any(|atom| changing.contains(&atom.relation)),
                }
            });
        let ways = [Delivery::Alone, Delivery::Together, Delivery::Late, Delivery::OutOfOrder];
        let [alone, together, late, out_of_order] =
            ways.map(|way| tally.steps(Goal::Arrives(None, way)));
        Self {
            schedules: schedules.len(),
            steps: schedules.iter().map(Vec::len).sum(),
            rules: rules.ordered_by_key(|rule| rule.span).collect(),
            arrivals: Arrivals { alone, together, late, out_of_order },
        }
    }

    /// Adds that of another program.
    pub(crate) fn add(&mut self, other: Self) {
        self.schedules += other.schedules;
        self.steps += other.steps;
        self.rules.extend(other.rules);
        let (all, more) = (&mut self.arrivals, other.arrivals);
        all.alone += more.alone;
        all.together += more.together;
        all.late += more.late;
        all.out_of_order += more.out_of_order;
    }

    /// Whether more schedules could add nothing to it.
    pub(super) fn is_full(&self, program: &Program) -> bool {
        let Arrivals { alone, together, late, out_of_order } = self.arrivals;
        let silent = program.relations().values().all(|signature| !signature.message);
        self.rules.iter().all(|rule| rule.constant || (rule.fired && rule.blocked))
            && (silent
                || ![alone, together + usize::from(program.is_serial()), late, out_of_order]
                    .contains(&0))
    }
}
