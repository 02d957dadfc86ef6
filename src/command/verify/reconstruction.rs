//! The run that a log describes, as far as it can be worked out on the interpreter.

use itertools::{EitherOrBoth, Itertools};

use super::delivery::Delivery;
use super::problem::Problem;
use crate::cancel::Stop;
use crate::data::{Fact, NodeId, PerNode, Time, Tuple};
use crate::encode::observed::Inputs;
use crate::model::interpreter::EvalError;
use crate::model::trace::{Step, StepId, Trace};
use crate::model::{StepInput, Transition};
use crate::program::{Rule, RuleKind};
use crate::query::difference::Difference;

/// Each node's steps follow from its receipts and choices alone. Whether the receipts can be served
/// is up to the network.
#[derive(Clone)]
pub(super) struct Reconstruction<'a> {
    pub(super) problem: Problem<'a>,
    pub(super) trace: Trace,
    /// The first step of each node that went wrong.
    pub(super) halts: PerNode<Option<(Time, Halt)>>,
    pub(super) delivery: Delivery,
    memory: PerNode<Vec<Fact>>,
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
        let (halts, memory) = nodes.iter().map(|_| (None, Vec::new())).unzip();
        Self { problem, trace, halts, delivery: Delivery::new(nodes.len()), memory }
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
        for node in self.nodes() {
            while self.halts[node].is_none() && self.end(node).time < self.problem.log.length(node)
            {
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

    fn take(&mut self, node: NodeId, Inputs { received, chosen }: Inputs) -> Result<(), Stop> {
        let at = self.end(node);
        let Transition { facts, memory, sent, eval_errors, effort: _ } = self.problem.step(
            at,
            &self.memory[node],
            StepInput { received: &received, chosen: &chosen },
        )?;
        let program = &self.problem.log.program;
        let is_crowded = program.is_serial() && program.events(&received, &facts) > 1;
        self.memory[node] = memory;
        self.trace.node_traces[node].steps.push(Step { facts, received, sent });
        if self.halts[node].is_none() {
            let eval_error = eval_errors.into_iter().next().map(Halt::EvalError);
            let halt = is_crowded
                .then_some(Halt::TwoEvents)
                .or(eval_error)
                .or_else(|| self.differences(at).first().map(|_| Halt::Differs));
            self.halts[node] = halt.map(|halt| (at.time, halt));
        }
        Ok(())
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
    pub(super) fn rewind(&mut self, at: StepId) -> Result<(), Stop> {
        if at < self.end(at.node) {
            self.memory[at.node] = self.memory_before(at)?;
            self.halts[at.node].take_if(|(time, _)| *time >= at.time);
            self.trace.node_traces[at.node].steps.truncate(at.time.index());
        }
        Ok(())
    }

    /// The most steps of the log that one node has still to be served.
    pub(super) fn unserved(&self) -> usize {
        let left = |node| {
            self.problem.log.length(node).saturating_sub(self.delivery.next(node).time.index())
        };
        self.nodes().map(left).max().unwrap_or(0)
    }

    /// What the inductive rules derive for a step that is worked out, or is the next.
    pub(super) fn memory_before(&self, at: StepId) -> Result<Vec<Fact>, Stop> {
        if at.time == 0 {
            return Ok(Vec::new());
        }
        let before = StepId { time: at.time - 1, ..at };
        // The step is taken again with its own facts as memory, which a restart would clear.
        let facts = self.trace[before].facts.clone();
        Ok(self
            .problem
            .step(
                before,
                &facts,
                StepInput { chosen: &without_restart(&facts), ..self.trace[before].input() },
            )?
            .memory)
    }

    /// How the log departs from a step that is worked out.
    pub(super) fn differences(&self, at: StepId) -> Vec<Difference> {
        let (entry, step) = (self.problem.log.entry(at), &self.trace[at]);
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
    fn choices(&self, at: StepId, received: &[Fact]) -> Result<Option<Vec<Fact>>, Stop> {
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
                &self.memory[at.node],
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
        let node = &program.nodes()[at.node];
        let arrived = entry.facts.iter().flatten().filter(|&fact| {
            program.signature(fact.relation).message
                && self.memory[at.node].binary_search(fact).is_err()
                && node.facts.binary_search(fact).is_err()
                && node.timed.binary_search(&(at.time, fact.clone())).is_err()
        });
        let is_deduced = |fact: &Fact| {
            let mut rules =
                program.rules().iter().filter(|rule| rule.head.relation == fact.relation);
            rules.any(|rule| match rule.kind {
                RuleKind::Deductive => true,
                RuleKind::Inductive | RuleKind::Asynchronous { addressee: _ } => false,
            })
        };
        let due = entry.due.iter().map(|(fact, _)| fact);
        // It may not stay in flight if it could block a queue, or be replayed.
        let held =
            entry.facts.iter().flatten().filter(|fact| program.signature(fact.relation).message);
        let hides_receipt = !self.problem.is_resumable() && held.count() > arrived.clone().count();
        let is_open =
            hides_receipt || arrived.clone().any(|fact| !entry.is_due(fact) && is_deduced(fact));
        (!is_open).then(|| arrived.merge(due).dedup().cloned().collect())
    }
}

fn without_restart(facts: &[Fact]) -> Vec<Fact> {
    facts.iter().filter(|fact| **fact != Fact::start()).cloned().collect()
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
