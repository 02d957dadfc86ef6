//! The run that a log describes, as far as it can be worked out on the interpreter.

use itertools::{EitherOrBoth, Itertools};

use super::delivery::Delivery;
use super::problem::Problem;
use super::run::{Run, completed, with_restart};
use crate::cancel::Stop;
use crate::data::{Fact, NodeId, PerNode, Relation, Time, Tuple};
use crate::encode::observed::Inputs;
use crate::model::interpreter::{EvalError, NodeState};
use crate::model::trace::{Message, Step, StepId, Trace};
use crate::model::{StepInput, Transition};
use crate::program::{Rule, RuleKind};
use crate::query::difference::Difference;

/// The trace lists all facts while they fit a fixed allowance, plus one for each step and for each fact in
/// the log. With more, longer logs are replayed whole, which takes longer.
const LISTED: usize = 200_000;
const LISTED_FOR_EACH: usize = 16;

/// Each node's steps follow from its receipts and choices alone. Whether the receipts can be served
/// is up to the network.
#[derive(Clone)]
pub(super) struct Reconstruction<'a> {
    pub(super) problem: Problem<'a>,
    pub(super) trace: Trace,
    /// The first step of each node that went wrong.
    pub(super) halts: PerNode<Option<(Time, Halt)>>,
    pub(super) delivery: Delivery,
    states: PerNode<NodeState<'a>>,
    /// The relations that head a rule, and those of them that even an abridged step lists.
    derived: Vec<Relation>,
    inputs: Vec<Relation>,
    /// How many facts the steps have had, and how many of them may be listed.
    size: usize,
    room: usize,
    /// See [`Run`].
    is_abridged: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Halt {
    /// The step is not as the log says.
    Differs,
    /// It breaks `#serial`.
    TwoEvents,
    EvalError(EvalError),
}

impl<'a> Reconstruction<'a> {
    pub(super) fn empty(problem: Problem<'a>) -> Self {
        let nodes = problem.log.program.nodes();
        let trace = Trace::empty(&problem.log.program, problem.semantics);
        let (halts, states) =
            nodes.indices().map(|node| (None, NodeState::new(problem.plans, node))).unzip();
        let relations = problem.log.program.relations().iter().filter(|(_, it)| it.derived);
        let derived = relations.clone().map(|(name, _)| *name).collect();
        let inputs = relations
            .filter(|(_, it)| it.chosen || it.marks.serial)
            .map(|(name, _)| *name)
            .collect();
        let delivery = Delivery::new(nodes.len());
        Self {
            problem,
            trace,
            halts,
            delivery,
            states,
            derived,
            inputs,
            size: 0,
            room: LISTED,
            is_abridged: false,
        }
    }

    pub(super) fn is_abridged(&self) -> bool {
        self.is_abridged
    }

    /// `trace`, whose steps are among those of this one.
    pub(super) fn run_of(&self, trace: Trace) -> Run {
        Run::new(trace, self.is_abridged.then_some(self.size))
    }

    /// The same with all its facts, however many they are.
    pub(super) fn completed(&self, trace: Trace) -> Result<Trace, Stop> {
        let Problem { log, plans, cancel, .. } = self.problem;
        if self.is_abridged { completed(&log.program, plans, &trace, cancel) } else { Ok(trace) }
    }

    /// As much of the run as the log decides.
    pub(super) fn of(problem: Problem<'a>) -> Result<Self, Stop> {
        let mut run = Self::empty(problem);
        run.follow().map(|()| run)
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.trace.node_traces.len()).map(NodeId::new)
    }

    /// The step that `node` would take next.
    pub(super) fn end(&self, node: NodeId) -> StepId {
        StepId { node, time: self.trace.node_traces[node].steps.next_idx() }
    }

    /// Takes each node as far as the log decides its receipts, and serves those that can be.
    pub(super) fn follow(&mut self) -> Result<(), Stop> {
        self.follow_within(usize::MAX)
    }

    /// The same, but no node gets more than `lead` steps past those that were served.
    pub(super) fn follow_within(&mut self, lead: usize) -> Result<(), Stop> {
        for node in self.nodes() {
            let end = self
                .problem
                .log
                .length(node)
                .min(self.delivery.next(node).time.index().saturating_add(lead));
            while self.halts[node].is_none() && self.end(node).time < end {
                let Some(received) = self.receipts(self.end(node)) else { break };
                let Some(chosen) = self.choices(self.end(node), &received)? else { break };
                self.take(node, Inputs { received, chosen })?;
            }
        }
        self.serve();
        Ok(())
    }

    /// The part of it from which the solver may go on.
    pub(super) fn firm(&self) -> Self {
        if self.problem.is_resumable() { self.clone() } else { Self::empty(self.problem) }
    }

    /// Serves what can be, up to the steps that went wrong.
    pub(super) fn serve(&mut self) {
        let ends = self.sound_ends();
        self.delivery.serve(self.problem.log, &mut self.trace, &ends);
    }

    /// Each node's first step that went wrong, or else its next.
    pub(super) fn sound_ends(&self) -> PerNode<Time> {
        let sound =
            |node: NodeId| self.halts[node].as_ref().map_or(self.end(node).time, |halt| halt.0);
        self.nodes().map(sound).collect()
    }

    /// Whether all of the log is worked out, and agrees with the rules.
    pub(super) fn is_whole(&self) -> bool {
        let is_whole =
            |x: NodeId| self.halts[x].is_none() && self.end(x).time >= self.problem.log.length(x);
        self.nodes().all(is_whole)
    }

    pub(super) fn take(
        &mut self,
        node: NodeId,
        Inputs { received, chosen }: Inputs,
    ) -> Result<(), Stop> {
        let (at, Problem { log, cancel, .. }) = (self.end(node), self.problem);
        let (state, entry) = (&mut self.states[node], log.entry(at));
        let input = StepInput { received: &received, chosen: &chosen };
        let (is_restarted, sent) = (input.restarts(at.time), state.step(input, cancel)?);
        self.size += self.derived.iter().map(|relation| state.count_of(*relation)).sum::<usize>();
        self.room += LISTED_FOR_EACH * (1 + entry.named().count());
        self.is_abridged |= self.size > self.room;
        let listed = if self.is_abridged { &self.inputs } else { &self.derived };
        let facts = with_restart(state.facts_of(listed.iter().copied()), is_restarted);
        let is_crowded = log.program.is_serial() && log.program.events(&received, &facts) > 1;
        let has_facts = |logged: &Vec<Fact>| {
            log.observed.iter().map(|relation| state.count_of(*relation)).sum::<usize>()
                == logged.len()
                && logged.iter().all(|fact| state.holds(fact))
        };
        let is_as_logged = entry.facts.iter().all(has_facts)
            && entry.sent.iter().all(|logged| {
                logged.iter().map(|it| (it.to, &it.fact)).eq(sent.iter().map(Message::channel))
            });
        let has_failed = state.has_failed();
        self.trace.node_traces[node].steps.push(Step { facts, received, sent });
        if self.halts[node].is_none() {
            let halt = match () {
                () if is_crowded => Some(Halt::TwoEvents),
                () if has_failed => {
                    self.retake(at)?.eval_errors.into_iter().next().map(Halt::EvalError)
                }
                () => None,
            };
            let halt = halt.or((!is_as_logged).then_some(Halt::Differs));
            self.halts[node] = halt.map(|halt| (at.time, halt));
        }
        Ok(())
    }

    /// Takes a step that is worked out once more, from all of its memory, on the interpreter.
    pub(super) fn retake(&self, at: StepId) -> Result<Transition, Stop> {
        self.problem.step(at, &self.memory_before(at), self.trace[at].input())
    }

    /// The trace, in which these steps list all their facts, and so does the step before each.
    pub(super) fn detailed(&self, steps: impl IntoIterator<Item = StepId>) -> Trace {
        let mut trace = self.trace.clone();
        let around = |at: StepId| {
            (at.time.index().saturating_sub(1)..=at.time.index())
                .map(move |time| StepId { time: Time::new(time), ..at })
        };
        for at in steps.into_iter().flat_map(around).unique().filter(|_| self.is_abridged) {
            let (memory, input) = (self.memory_before(at), self.trace[at].input());
            trace[at].facts = self.problem.interpreter.step(at.node, at.time, &memory, input).facts;
        }
        trace
    }

    /// Takes those of a node's steps from `start` on that are not worked out yet.
    pub(super) fn fill(
        &mut self,
        node: NodeId,
        start: usize,
        inputs: Vec<Inputs>,
    ) -> Result<(), Stop> {
        for Inputs { received, chosen } in
            inputs.into_iter().skip(self.end(node).time.index() - start)
        {
            let logged = self.problem.log.entry(self.end(node)).received.clone();
            self.take(node, Inputs { received: logged.unwrap_or(received), chosen })?;
        }
        Ok(())
    }

    /// Forgets this step of its node, which is not served, and all later ones.
    pub(super) fn rewind(&mut self, at: StepId) {
        self.states[at.node].rewind(at.time);
        self.halts[at.node].take_if(|(time, _)| *time >= at.time);
        self.trace.node_traces[at.node].steps.truncate(at.time.index());
    }

    /// The most steps of the log that one node has still to be served.
    pub(super) fn unserved(&self) -> usize {
        let left = |node| {
            self.problem.log.length(node).saturating_sub(self.delivery.next(node).time.index())
        };
        self.nodes().map(left).max().unwrap_or(0)
    }

    /// What the inductive rules derive for a step that is worked out, or is the next.
    pub(super) fn memory_before(&self, at: StepId) -> Vec<Fact> {
        self.states[at.node].memory_before(at.time)
    }

    /// How the log departs from a step of `trace` that lists all its facts.
    pub(super) fn differences(&self, trace: &Trace, at: StepId) -> Vec<Difference> {
        let (entry, step) = (self.problem.log.entry(at), &trace[at]);
        let facts = entry.facts.iter().flat_map(|logged| {
            let right =
                step.facts.iter().filter(|one| self.problem.log.observed.contains(&one.relation));
            unshared(right, logged).map(|(fact, missing)| (fact, None, missing))
        });
        let sent = entry.sent.iter().flat_map(|logged| {
            let right = step.sent.iter().map(|message| message.channel());
            let logged = logged.iter().map(|message| (message.to, &message.fact));
            unshared(right, logged).map(|((to, fact), missing)| (fact, Some(to), missing))
        });
        let difference = |(fact, to, missing): (&Fact, Option<NodeId>, _)| Difference {
            fact: fact.clone(),
            to: to.map(|to| self.trace.name(to)),
            missing,
        };
        facts.chain(sent).map(difference).collect()
    }

    /// The choices of a node's next step, with its restart, if the log decides them.
    pub(super) fn choices(&self, at: StepId, received: &[Fact]) -> Result<Option<Vec<Fact>>, Stop> {
        let Problem { log, interpreter, cancel, .. } = self.problem;
        let entry = log.entry(at);
        let logged =
            entry.facts.iter().flatten().filter(|fact| log.program.is_chosen(fact.relation));
        let chosen =
            logged.cloned().merge((entry.restarted && at.time > 0).then(Fact::start)).collect_vec();
        let is_unobserved =
            |rule: &Rule| entry.facts.is_none() || !log.observed.contains(&rule.head.relation);
        let mut is_open = entry.line.is_none() && self.problem.options.restart > 0 && at.time > 0;
        if log.program.choice_rules().any(|(rule, _)| is_unobserved(rule)) {
            let mut pick = |rule: &Rule, group: &[Tuple]| {
                is_open |= is_unobserved(rule) && (rule.is_optional() || group.len() > 1);
                group.iter().position(|args| {
                    chosen
                        .iter()
                        .any(|fact| fact.relation == rule.head.relation && fact.args == *args)
                })
            };
            interpreter.choose(
                (at.node, at.time),
                &self.memory_before(at),
                StepInput { received, chosen: &chosen },
                &mut pick,
                cancel,
            )?;
        }
        Ok((!is_open).then_some(chosen))
    }

    /// The receipts of a node's next step, if the log decides them. Where it gives only facts they
    /// are the fewest possible: a message that brings what already holds may as well stay in flight.
    fn receipts(&self, at: StepId) -> Option<Vec<Fact>> {
        let (entry, program) = (self.problem.log.entry(at), &self.problem.log.program);
        if entry.received.is_some() {
            return entry.received.clone();
        }
        let mut messages = program.relations().iter().filter(|(_, signature)| signature.message);
        if !messages
            .all(|(name, _)| entry.facts.is_some() && self.problem.log.observed.contains(name))
        {
            return None;
        }
        let arrived = self.news(at);
        let due = entry.due.iter().map(|(fact, _)| fact);
        // It may not stay in flight if it could block a queue, or be replayed.
        let held =
            entry.facts.iter().flatten().filter(|fact| program.signature(fact.relation).message);
        let hides_receipt = !self.problem.is_resumable() && held.count() > arrived.clone().count();
        let is_open = hides_receipt
            || arrived.clone().any(|fact| !entry.is_due(fact) && self.is_deduced(fact));
        (!is_open).then(|| arrived.merge(due).dedup().cloned().collect())
    }

    /// The logged facts of a node's next step that could be messages, and that it neither remembers nor is given.
    pub(super) fn news(&self, at: StepId) -> impl Iterator<Item = &'a Fact> + Clone {
        let log = self.problem.log;
        let node = &log.program.nodes()[at.node];
        log.entry(at).facts.iter().flatten().filter(move |&fact| {
            log.program.signature(fact.relation).message
                && !self.states[at.node].remembers(fact)
                && node.facts.binary_search(fact).is_err()
                && node.timed.binary_search(&(at.time, fact.clone())).is_err()
        })
    }

    pub(super) fn is_deduced(&self, fact: &Fact) -> bool {
        let rules = self.problem.log.program.rules().iter();
        rules.filter(|rule| rule.head.relation == fact.relation).any(|rule| match rule.kind {
            RuleKind::Deductive => true,
            RuleKind::Inductive | RuleKind::Asynchronous { addressee: _ } => false,
        })
    }
}

/// The items that only one of two sorted lists has, each with whether that is the first.
fn unshared<T: Ord>(
    left: impl IntoIterator<Item = T>,
    right: impl IntoIterator<Item = T>,
) -> impl Iterator<Item = (T, bool)> {
    left.into_iter().merge_join_by(right, T::cmp).filter_map(|pair| match pair {
        EitherOrBoth::Both(..) => None,
        EitherOrBoth::Left(item) => Some((item, true)),
        EitherOrBoth::Right(item) => Some((item, false)),
    })
}
