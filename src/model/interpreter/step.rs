//! One local step (thesis 2.8.2.3).

use itertools::Itertools;

use super::Interpreter;
use super::eval_error::{EvalError, Failure};
use super::join::{Meter, Scope};
use super::plan::Plan;
use super::rule::{Aggregator, Planned, STRATIFIED};
use super::table::{Database, Slot};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Time, Tuple};
use crate::model::trace::{Arrival, Message, Step};
use crate::model::{StepInput, Stepper, Transition};
use crate::program::Program;

/// About what it costs to try a row in a join, to list a fact, or to set up a relation, in wires.
const WIRES_PER_ROW: usize = 30;

/// How the two things that are not monotone are read: the facts that negated atoms read, if not
/// those derived so far, and what aggregates give.
pub(super) type Reading<'a> = (Option<&'a Database>, Aggregator);

impl Stepper for Interpreter {
    type Facts = Vec<Fact>;
    type Memory = Vec<Fact>;
    type Message = Fact;

    fn program(&self) -> &Program {
        &self.program
    }

    fn initial_memory(&self, _: NodeId) -> Vec<Fact> {
        Vec::new()
    }

    fn phase(&self, node: NodeId, time: Time) -> Option<usize> {
        (time >= self.program.nodes()[node].earliest_loop()).then_some(0)
    }

    /// Facts that do not fit the program are ignored.
    fn try_step(
        &self,
        node: NodeId,
        time: Time,
        memory: &Vec<Fact>,
        StepInput { received }: StepInput<'_>,
        cancel: &CancelToken,
    ) -> Result<Transition, Stop> {
        let held = self.load(node, time, memory.iter().chain(received));
        self.step_under((None, STRATIFIED), node, held, cancel)
    }

    fn record(
        &self,
        _: NodeId,
        StepInput { received }: StepInput<'_>,
        facts: Vec<Fact>,
        sent: &[Message],
    ) -> Step {
        Step { facts, received: received.to_vec(), sent: sent.to_vec() }
    }
}

impl Interpreter {
    /// [`Stepper::try_step`], for work that cannot be stopped.
    pub(crate) fn step(
        &self,
        node: NodeId,
        time: Time,
        memory: &[Fact],
        StepInput { received }: StepInput<'_>,
    ) -> Transition {
        let held = self.load(node, time, memory.iter().chain(received));
        let stepped = self.step_under((None, STRATIFIED), node, held, &CancelToken::default());
        stepped.expect("the default token never stops")
    }

    /// `facts` and the timed facts of that step, without those that are always given.
    pub(super) fn load<'a>(
        &'a self,
        node: NodeId,
        time: Time,
        facts: impl IntoIterator<Item = &'a Fact>,
    ) -> Database {
        let mut held = self.layout.database();
        for fact in facts.into_iter().chain(self.program.nodes()[node].timed_at(time.index())) {
            let slot = self.layout.slot(fact.relation);
            if let Some(slot) = slot.filter(|&slot| self.arities[slot] == fact.args.len()) {
                self.hold(node, &mut held, slot, fact.args.clone());
            }
        }
        held
    }

    fn hold(&self, node: NodeId, held: &mut Database, slot: Slot, row: Tuple) {
        if self.given[node][slot].position(&row).is_none() {
            self.layout.insert(slot, &mut held[slot], row);
        }
    }

    pub(super) fn step_under(
        &self,
        reading: Reading<'_>,
        node: NodeId,
        held: Database,
        cancel: &CancelToken,
    ) -> Result<Transition, Stop> {
        let (meter, eval_errors) = (&Meter::new(cancel), Vec::new());
        let mut step = Evaluation { interpreter: self, reading, meter, node, held, eval_errors };
        for stratum in &self.strata {
            step.saturate(stratum);
        }
        let (memory, sent) = (step.memory(), step.sent());
        let (rows, facts) = (meter.rows()?, step.facts());
        let effort = (rows + facts.len() + self.arities.len()) * WIRES_PER_ROW;
        Ok(Transition { facts, memory, sent, eval_errors: step.eval_errors, effort })
    }
}

struct Evaluation<'a> {
    interpreter: &'a Interpreter,
    reading: Reading<'a>,
    meter: &'a Meter<'a>,
    node: NodeId,
    held: Database,
    eval_errors: Vec<EvalError>,
}

impl Evaluation<'_> {
    /// Semi-naive: after one pass over everything, each recursive atom reads each new row once.
    fn saturate(&mut self, stratum: &[Planned]) {
        let atoms = stratum.iter().flat_map(|rule| rule.recursive.iter().map(move |at| (rule, at)));
        let mut read = atoms.clone().map(|(_, (slot, _))| self.held[*slot].len()).collect_vec();
        for rule in stratum {
            self.deduce(rule, None);
        }
        let mut growing = true;
        while std::mem::take(&mut growing) {
            for ((rule, (slot, plan)), read) in atoms.clone().zip(&mut read) {
                let start = std::mem::replace(read, self.held[*slot].len());
                if start < *read {
                    self.deduce(rule, plan.as_ref().map(|plan| (plan, start)));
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
        let (model, aggregator) = self.reading;
        let negative = model.unwrap_or(&self.held);
        let scope = Scope { given, positive: &self.held, negative, meter: self.meter };
        let (rule, eval_errors) = (&planned.rule, &mut self.eval_errors);
        let mut rows = Vec::from_iter(planned.rows(scope, aggregator, recent, eval_errors));
        if self.meter.rows().is_err() {
            return Vec::new();
        }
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
