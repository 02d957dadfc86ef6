//! One local step (thesis 2.8.2.3).

use itertools::Itertools;

use super::Interpreter;
use super::eval_error::{EvalError, Failure};
use super::join::Scope;
use super::plan::Plan;
use super::rule::{Groups, Planned};
use super::table::{Database, Given, Slot};
use crate::data::{Fact, NodeId, Time, Tuple};
use crate::model::trace::{Arrival, Message};

/// What one step of one node comes to. The first three lists are sorted and have no repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Transition {
    /// All facts of the relations that head a rule.
    pub(crate) facts: Vec<Fact>,
    /// What the inductive rules derive.
    pub(crate) memory: Vec<Fact>,
    /// All in flight.
    pub(crate) sent: Vec<Message>,
    /// The first of each kind in each rule, in the order in which they were met.
    pub(crate) eval_errors: Vec<EvalError>,
}

/// How negation and aggregates, the two things that are not monotone, are read.
pub(super) trait Reading {
    /// The facts that negated atoms read, if not those derived so far.
    fn model(&self) -> Option<&Database>;

    /// The rows that `rule` makes of its `groups`.
    fn aggregate(
        &self,
        rule: &Planned,
        given: &Given,
        groups: Groups,
    ) -> Vec<Result<Tuple, Failure>>;
}

/// The stratified semantics.
struct Stratified;

impl Reading for Stratified {
    fn model(&self) -> Option<&Database> {
        None
    }

    fn aggregate(&self, rule: &Planned, _: &Given, groups: Groups) -> Vec<Result<Tuple, Failure>> {
        groups.iter().map(|(plain, group)| rule.aggregate(plain, group)).collect()
    }
}

impl Interpreter {
    /// The step that `node` takes at `time`. Facts that do not fit the program are ignored.
    pub(crate) fn step(
        &self,
        node: NodeId,
        time: Time,
        memory: &[Fact],
        received: &[Fact],
    ) -> Transition {
        self.step_under(&Stratified, node, self.load(node, time, memory.iter().chain(received)))
    }

    /// `facts` and the timed facts of that step, without those that are always given.
    pub(super) fn load<'a>(
        &'a self,
        node: NodeId,
        time: Time,
        facts: impl IntoIterator<Item = &'a Fact>,
    ) -> Database {
        let mut held = self.layout.database();
        for fact in facts.into_iter().chain(self.timed(node, time)) {
            let slot = self.layout.slot(fact.relation);
            if let Some(slot) = slot.filter(|&slot| self.arities[slot] == fact.args.len()) {
                self.hold(node, &mut held, slot, fact.args.clone());
            }
        }
        held
    }

    pub(super) fn timed(&self, node: NodeId, time: Time) -> impl Iterator<Item = &Fact> {
        let timed = &self.program.nodes()[node].timed;
        let later = &timed[timed.partition_point(|(at, _)| *at < time)..];
        later.iter().take_while(move |(at, _)| *at == time).map(|(_, fact)| fact)
    }

    fn hold(&self, node: NodeId, held: &mut Database, slot: Slot, row: Tuple) {
        if self.given[node][slot].position(&row).is_none() {
            self.layout.insert(slot, &mut held[slot], row);
        }
    }

    pub(super) fn step_under(
        &self,
        reading: &dyn Reading,
        node: NodeId,
        held: Database,
    ) -> Transition {
        let mut step =
            Evaluation { interpreter: self, reading, node, held, eval_errors: Vec::new() };
        for stratum in &self.strata {
            step.saturate(stratum);
        }
        let (memory, sent) = (step.memory(), step.sent());
        Transition { facts: step.facts(), memory, sent, eval_errors: step.eval_errors }
    }
}

struct Evaluation<'a> {
    interpreter: &'a Interpreter,
    reading: &'a dyn Reading,
    node: NodeId,
    held: Database,
    eval_errors: Vec<EvalError>,
}

impl Evaluation<'_> {
    /// Semi-naive: after one pass over everything, each recursive atom reads each new row once.
    fn saturate(&mut self, stratum: &[Planned]) {
        let plans =
            stratum.iter().flat_map(|rule| rule.recursive.iter().map(move |plan| (rule, plan)));
        let length = |held: &Database, plan: &Plan| held[plan.levels[0].probe.slot].len();
        let mut read = plans.clone().map(|(_, plan)| length(&self.held, plan)).collect_vec();
        for rule in stratum {
            self.deduce(rule, None);
        }
        let mut growing = true;
        while std::mem::take(&mut growing) {
            for ((rule, plan), read) in plans.clone().zip(&mut read) {
                let start = std::mem::replace(read, length(&self.held, plan));
                if start < *read {
                    self.deduce(rule, Some((plan, start)));
                    growing = true;
                }
            }
        }
    }

    fn deduce(&mut self, rule: &Planned, recent: Option<(&Plan, usize)>) {
        for row in self.fire(rule, recent) {
            self.interpreter.hold(self.node, &mut self.held, rule.slot, row);
        }
    }

    fn fire(&mut self, planned: &Planned, recent: Option<(&Plan, usize)>) -> Vec<Tuple> {
        let given = &self.interpreter.given[self.node];
        let negative = self.reading.model().unwrap_or(&self.held);
        let scope = Scope { given, positive: &self.held, negative };
        let (rule, eval_errors) = (&planned.rule, &mut self.eval_errors);
        let mut rows = if rule.head.has_aggregate() {
            let rows = self.reading.aggregate(planned, given, planned.groups(scope, eval_errors));
            let rows =
                rows.into_iter().map(|row| row.map_err(|why| why.record(rule.span, eval_errors)));
            rows.flatten().collect_vec()
        } else {
            planned.rows(scope, recent, eval_errors).into_iter().collect()
        };
        rows.retain(|row| {
            let mut numbers = rule.growing.iter().filter_map(|&column| row[column].as_int());
            let past = numbers.find(|number| number.unsigned_abs() > self.interpreter.max_int);
            past.inspect(|&number| Failure::PastMaxInt(number).record(rule.span, eval_errors))
                .is_none()
        });
        rows
    }

    fn facts(&self) -> Vec<Fact> {
        let given = &self.interpreter.given[self.node];
        sorted(self.interpreter.derived.iter().flat_map(|&(slot, relation)| {
            let rows = given[slot].since(0).chain(self.held[slot].since(0));
            rows.map(move |row| Fact { relation, args: row.clone() })
        }))
    }

    fn memory(&mut self) -> Vec<Fact> {
        sorted(self.interpreter.inductive.iter().flat_map(|planned| {
            let relation = planned.rule.head.relation;
            self.fire(planned, None).into_iter().map(move |args| Fact { relation, args })
        }))
    }

    fn sent(&mut self) -> Vec<Message> {
        let Interpreter { program, asynchronous, .. } = self.interpreter;
        sorted(asynchronous.iter().flat_map(|planned| {
            let relation = planned.rule.head.relation;
            self.fire(planned, None).into_iter().filter_map(move |mut args| {
                let to = program.node_id(args.pop()?)?;
                let fact = Fact::new(relation, args);
                Some(Message { to, fact, arrives: Arrival::InFlight })
            })
        }))
    }
}

pub(super) fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = items.into_iter().collect_vec();
    items.sort_unstable();
    items.dedup();
    items
}
