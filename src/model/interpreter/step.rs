//! One local step (thesis 2.8.2.3).

use itertools::Itertools;

use super::choice::{Picker, keep_chosen};
use super::eval_error::{EvalError, Failure};
use super::join::{Meter, Scope};
use super::plan::Plan;
use super::rule::{Aggregator, Planned, STRATIFIED};
use super::table::{Database, Slot};
use super::{Interpreter, sorted};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Time, Tuple};
use crate::model::trace::{Arrival, Message, Step, Trace};
use crate::model::{StepInput, Stepper, Transition};
use crate::program::{Program, Rule};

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

    fn fact<'a>(&'a self, message: &'a Fact) -> &'a Fact {
        message
    }

    fn message(&self, _: NodeId, fact: &Fact) -> Option<Fact> {
        Some(fact.clone())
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
        input: StepInput<'_>,
        cancel: &CancelToken,
    ) -> Result<Transition, Stop> {
        self.step_until(node, time, memory, input, cancel)
    }

    fn record(
        &self,
        _: NodeId,
        StepInput { received, chosen: _ }: StepInput<'_>,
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
        input: StepInput<'_>,
    ) -> Transition {
        let stepped = self.step_until(node, time, memory, input, &CancelToken::default());
        stepped.expect("the default token never stops")
    }

    pub(super) fn step_until(
        &self,
        node: NodeId,
        time: Time,
        memory: &[Fact],
        input: StepInput<'_>,
        cancel: &CancelToken,
    ) -> Result<Transition, Stop> {
        let held = self.load_input(node, time, memory, &input);
        let mut pick =
            |rule: &Rule, offers: &mut Vec<Tuple>| keep_chosen(input.chosen, rule, offers);
        let mut step = self.step_under((None, STRATIFIED), node, held, &mut pick, cancel)?;
        if input.restarts(time) {
            step.facts = sorted(step.facts.into_iter().chain([Fact::start()]));
        }
        Ok(step)
    }

    /// What a step starts from. After a restart only durable memory is left, and `Start()` holds.
    pub(super) fn load_input(
        &self,
        node: NodeId,
        time: Time,
        memory: &[Fact],
        input: &StepInput<'_>,
    ) -> Database {
        let start = input.restarts(time).then(Fact::start);
        let kept = memory
            .iter()
            .filter(|fact| start.is_none() || self.program.marks(fact.relation).durable);
        self.load(node, time, kept.chain(input.received).chain(&start))
    }

    /// Adds to a trace of this program's nodes what its wire form leaves out: the facts of auxiliary
    /// relations, and the notices of crashes.
    pub(crate) fn complete(&self, trace: &mut Trace) {
        trace.link_notices(&self.program);
        let rules = self
            .strata
            .iter()
            .flatten()
            .filter(|it| it.rule.head.relation.as_auxiliary().is_some());
        let (rules, meter) = (rules.collect_vec(), Meter::default());
        for (node, node_trace) in
            trace.node_traces.iter_mut_enumerated().take_while(|_| !rules.is_empty())
        {
            for (time, step) in node_trace.steps.iter_mut_enumerated() {
                let held = self.load(node, time, &step.facts);
                let scope = Scope::new(&self.given[node], &held, &meter);
                let added = rules.iter().flat_map(|planned| {
                    let rows = planned.rows(scope, STRATIFIED, None, &mut Vec::new());
                    rows.into_iter().map(|args| Fact { relation: planned.rule.head.relation, args })
                });
                step.facts = sorted(added.chain(std::mem::take(&mut step.facts)));
            }
        }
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
        pick: &mut Picker<'_>,
        cancel: &CancelToken,
    ) -> Result<Transition, Stop> {
        let (meter, eval_errors) = (&Meter::new(cancel), Vec::new());
        let mut step = Evaluation { interpreter: self, reading, meter, node, held, eval_errors };
        for stratum in &self.strata {
            step.saturate(stratum, pick);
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
    fn saturate(&mut self, stratum: &[Planned], pick: &mut Picker<'_>) {
        let atoms = stratum.iter().flat_map(|rule| rule.recursive.iter().map(move |at| (rule, at)));
        let mut read = atoms.clone().map(|(_, (slot, _))| self.held[*slot].len()).collect_vec();
        for planned in stratum {
            let mut rows = self.fire(planned, None);
            // A choice lies on no cycle, so this is its only pass.
            if planned.rule.choice.is_some() {
                rows.sort_unstable();
                pick(&planned.rule, &mut rows);
            }
            self.deduce(planned, rows);
        }
        let mut growing = true;
        while std::mem::take(&mut growing) {
            for ((rule, (slot, plan)), read) in atoms.clone().zip(&mut read) {
                let start = std::mem::replace(read, self.held[*slot].len());
                if start < *read {
                    let rows = self.fire(rule, plan.as_ref().map(|plan| (plan, start)));
                    self.deduce(rule, rows);
                    growing = true;
                }
            }
        }
    }

    fn deduce(&mut self, rule: &Planned, rows: Vec<Tuple>) {
        for row in rows {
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
            let past = rule
                .growing
                .iter()
                .map(|&column| row[column])
                .find(|it| it.passes(self.interpreter.max_int));
            let failure =
                past.map(|value| value.as_int().map_or(Failure::Nested, Failure::PastMaxInt));
            failure.inspect(|failure| failure.record(rule.span, eval_errors)).is_none()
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
