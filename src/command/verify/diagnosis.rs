//! Says what is wrong at a step that cannot be explained.

use itertools::Itertools;

use super::delivery::truncate;
use super::problem::Problem;
use super::reconstruction::{Halt, Reconstruction};
use super::rejection::{Fault, Flaw, Miss, Rejection};
use crate::cancel::Stop;
use crate::data::{Fact, NodeId, Ordered};
use crate::model::StepInput;
use crate::model::interpreter::{EvalError, Situation, input_allows};
use crate::model::trace::{Semantics, Step, StepId, Trace};
use crate::program::{Program, RuleKind};
use crate::query::difference::{self, Cause, Difference};

/// To say why a message is never sent, so many last steps of each node are looked at, and so many in all.
const RECENT_STEPS: usize = 8;
const MOST_SENDERS: usize = 64;

impl Reconstruction<'_> {
    /// The first step, in time, at which the log contradicts itself or the rules whatever the network
    /// does. With `served`, only a step whose receipts can all be served counts.
    pub(super) fn first_wrong_step(&self, served: bool) -> Option<Rejection> {
        let differs = self.mismatches().filter(|at| !served || self.is_ready(*at)).min();
        let contradiction = self
            .contradictions()
            .chain(self.against_directives())
            .filter(|_| !served)
            .min_by_key(|found| found.0);
        match (differs, contradiction) {
            (_, Some((at, fault))) if differs.is_none_or(|other| at < other) => {
                Some(self.rejection(at, fault))
            }
            _ => differs.map(|at| self.mismatch(at, false, &self.problem.log.program)),
        }
    }

    pub(super) fn mismatches(&self) -> impl Iterator<Item = StepId> {
        self.halts.iter_enumerated().filter_map(|(node, halt)| match halt {
            Some((time, Halt::Differs)) => Some(StepId { node, time: *time }),
            _ => None,
        })
    }

    /// The error of a step that every causal run which fits the log would take.
    pub(super) fn certain_eval_error(&self) -> Option<&EvalError> {
        self.halts.iter_enumerated().find_map(|(node, halt)| match halt {
            Some((time, Halt::EvalError(error))) => {
                self.is_ready(StepId { node, time: *time }).then_some(error)
            }
            _ => None,
        })
    }

    /// Whether the step, which is worked out, can be the next to run.
    fn is_ready(&self, at: StepId) -> bool {
        self.delivery.next(at.node) == at
            && self.delivery.awaited(self.problem.log, &self.trace, at.node).is_none()
    }

    /// The arrivals that the log states and denies.
    fn contradictions(&self) -> impl Iterator<Item = (StepId, Fault)> {
        let log = self.problem.log;
        let ends = self.nodes().map(|node| log.logged_length(node).unwrap_or(0)).collect_vec();
        let due = log.entries().flat_map(|(at, one)| one.due.iter().map(move |due| (at, one, due)));
        due.filter_map(move |(at, entry, (fact, from))| {
            let (blamed, flaw) = match &entry.received {
                Some(all) if all.binary_search(fact).is_err() => (at, Flaw::Unreceived(*from)),
                _ if log.complete && at.time >= ends[at.node.index()] => (*from, Flaw::PastEnd(at)),
                _ => return None,
            };
            Some((blamed, Fault::Message(fact.clone(), flaw)))
        })
    }

    /// The steps, restarts and losses that the directives and the flags forbid.
    fn against_directives(&self) -> impl Iterator<Item = (StepId, Fault)> {
        let (problem @ Problem { log, options, .. }, program) =
            (self.problem, &self.problem.log.program);
        let crowded = log.entries().filter(|_| program.is_serial()).filter(|(_, entry)| {
            let [received, facts] =
                [&entry.received, &entry.facts].map(|it| it.as_deref().unwrap_or_default());
            program.events(&[], facts) + received.len().max(entry.due.len()) > 1
        });
        let halted = self.halts.iter_enumerated().filter_map(|(node, halt)| match halt {
            Some((time, Halt::TwoEvents)) => Some(StepId { node, time: *time }),
            _ => None,
        });
        let restarts = log.restarts().ordered().enumerate().filter_map(|(earlier, at)| {
            let why = match () {
                () if at.time == 0 => "a restart comes between two steps",
                () if program.is_reliable(at.node) => "the node is `#reliable`",
                () if options.restart == 0 => "none is allowed without `--restart`",
                () if earlier >= options.restart => "`--restart` allows no more",
                () => return None,
            };
            Some((at, Fault::Restart(why)))
        });
        let losses = log
            .losses()
            .filter(move |(_, sent)| problem.shows_loss(sent.fact.relation))
            .ordered()
            .skip(options.lose);
        (crowded.map(|(at, _)| at).chain(halted).map(|at| (at, Fault::TwoEvents)))
            .chain(restarts)
            .chain(losses.map(|(at, sent)| (at, Fault::Message(sent.fact.clone(), Flaw::Lost))))
    }

    /// If every node waits for a message or has ended, the step at the root of that. No other
    /// step could come first, so nothing that the log leaves open can help.
    pub(super) fn deadlock(&self) -> Option<Rejection> {
        let mut waiting = Vec::new();
        for at in self.nodes().map(|node| self.delivery.next(node)) {
            if at < self.end(at.node) {
                let fact = self.delivery.awaited(self.problem.log, &self.trace, at.node)?;
                waiting.push((at, fact, self.flaw(at, fact)));
            } else if !self.problem.log.complete || at.time < self.problem.log.length(at.node) {
                return None;
            }
        }
        let position = |node: NodeId| waiting.iter().position(|(at, ..)| at.node == node);
        let blocker = |place: &usize| match waiting[*place].2 {
            Flaw::Early(from) => position(from.node),
            _ => None,
        };
        // A chain of waits ends at a missing message, or runs into a cycle.
        let first = waiting.iter().position_min_by_key(|(at, ..)| *at)?;
        let chain = std::iter::successors(Some(first), blocker).take(waiting.len() + 1);
        let roots = std::iter::successors(chain.last(), blocker).take(waiting.len());
        let (at, fact, flaw) = waiting[roots.min_by_key(|place| waiting[*place].0)?].clone();
        Some(self.rejection(at, Fault::Message(fact.clone(), flaw)))
    }

    /// For a step that is not as logged, in the relations of this part of the program.
    pub(super) fn mismatch(&self, at: StepId, several: bool, part: &Program) -> Rejection {
        let trace = self.detailed([at]);
        let mut all = self.differences(&trace, at);
        all.retain(|one| part.relations().contains_key(&one.fact.relation));
        let differences = self.explained(&trace, at, &all);
        self.rejection(at, Fault::Differs { differences, several })
    }

    fn explained(&self, trace: &Trace, at: StepId, all: &[Difference]) -> Vec<(Difference, Cause)> {
        difference::explain(self.problem.interpreter, (trace, at), &self.problem.log.observed, all)
    }

    /// The rule that comes nearest to sending `fact` to the node of `at`, at one of the last steps of `run`.
    fn nearest_sender(&self, run: &Trace, at: StepId, fact: &Fact) -> Option<Miss> {
        let program = &self.problem.log.program;
        let rules = program
            .rules()
            .iter()
            .filter(|rule| matches!(rule.kind, RuleKind::Asynchronous { .. }));
        let is_able = |node| {
            rules
                .clone()
                .any(|rule| input_allows(program, node, rule, &fact.into(), run.name(at.node)))
        };
        let steps = run.node_traces.indices().filter(|node| is_able(*node)).flat_map(|node| {
            let times = run.node_traces[node].steps.indices().rev();
            times
                .map(move |time| StepId { node, time })
                .filter(move |other| *other != at)
                .take(RECENT_STEPS)
        });
        let steps = steps.take(MOST_SENDERS).collect_vec();
        let trace = &self.detailed(steps.iter().copied());
        let misses = steps.into_iter().filter_map(|from| {
            let situation = Situation { program, trace, at: from };
            let (_, blocked) =
                difference::nearest_miss(situation, rules.clone(), fact, run.name(at.node))?;
            Some(Miss { at: from, blocked })
        });
        misses.min_by_key(|miss| std::cmp::Reverse(miss.blocked.passed))
    }

    /// For a receipt that no message can serve.
    pub(super) fn shortfall(&self, at: StepId, fact: Fact) -> Rejection {
        let marks = self.problem.log.program.marks(fact.relation);
        let flaw = match self.flaw(at, &fact) {
            _ if marks.detector => Flaw::NoCrash,
            Flaw::Early(from) | Flaw::OwnCause(from)
                if marks.queue.is_some() && self.is_in_time(at) =>
            {
                Flaw::Overtakes(from)
            }
            flaw => flaw,
        };
        self.rejection(at, Fault::Message(fact, flaw))
    }

    /// Whether the step could be served if there were no queues.
    fn is_in_time(&self, at: StepId) -> bool {
        let mut run = self.clone();
        run.serve();
        run.delivery.has_served(at)
    }

    fn flaw(&self, at: StepId, fact: &Fact) -> Flaw {
        let log = self.problem.log;
        let entry = log.entry(at);
        let late = |from| match self.trace.semantics {
            Semantics::Causal => Flaw::Early(from),
            Semantics::Sz => Flaw::OwnCause(from),
        };
        if let Some(from) = entry.senders(fact).max_by_key(|from| !self.delivery.has_served(*from))
        {
            let is_absent = entry.received.as_ref().is_some_and(|all| !all.contains(fact));
            return if is_absent { Flaw::Unreceived(from) } else { late(from) };
        }
        let worked_out = self.trace.messages().filter(|(_, one)| one.channel() == (at.node, fact));
        let logged = log.entries().filter(|(_, entry)| entry.message(at.node, fact).is_some());
        let sent = worked_out.map(|(from, _)| from).chain(logged.map(|(from, _)| from));
        let sent = sent.ordered_by_key(|from| (!self.delivery.has_served(*from), *from)).dedup();
        let sent = sent.collect_vec();

        let steps = self.trace.node_traces[at.node].steps[..at.time].iter_enumerated();
        let earlier = steps.filter(|(_, step)| step.received.binary_search(fact).is_ok());
        let earlier = earlier.map(|(time, _)| time).collect_vec();
        let spent = earlier.iter().filter(|&&time| !log.entry(StepId { time, ..at }).is_due(fact));
        let mut open =
            sent.iter().filter(|from| log.entry(**from).arrival(at.node, fact).is_none());
        match open.nth(spent.count()) {
            Some(from) => late(*from),
            None if sent.is_empty() => Flaw::NeverSent(None),
            None => Flaw::Overdrawn { sent, earlier },
        }
    }

    fn rejection(&self, at: StepId, mut fault: Fault) -> Rejection {
        // Steps that the solver has filled in are not served yet.
        let (mut run, mut delivery) = (self.trace.clone(), self.delivery.clone());
        delivery.serve(self.problem.log, &mut run, &self.sound_ends());
        let end = |node: NodeId| match node == at.node {
            true => self.end(node).time.min(at.time + 1),
            false => delivery.next(node).time,
        };
        truncate(&mut run, &self.nodes().map(end).collect());
        if let Fault::Message(fact, Flaw::NeverSent(nearest)) = &mut fault {
            *nearest = self.nearest_sender(&run, at, fact);
        }
        Rejection::new(at, fault, self.run_of(run))
    }

    /// The first step that is wrong whatever happened in the gaps before it.
    ///
    /// A step that logs all its facts needs no history: they must be closed under the rules, and
    /// they decide its messages and the memory of the next step.
    pub(super) fn wrong_step_beyond_gaps(&self) -> Result<Option<Rejection>, Stop> {
        let Problem { log, options, .. } = self.problem;
        if options.restart > 0
            || log.program.listed_relations().any(|name| !log.observed.contains(&name))
        {
            return Ok(None);
        }
        let (mut sketch, mut wrong) = (self.clone(), Vec::new());
        sketch.trace = self.detailed(self.nodes().filter_map(|node| self.trace.last_step(node)));
        for node in self.nodes() {
            wrong.extend(sketch.sketch(node)?);
        }
        let first = wrong.into_iter().min_by_key(|(at, _)| *at);
        Ok(first.map(|(at, fault)| self.rejection(at, fault)))
    }

    /// Extends the node's trace up to its first wrong step. A step that the log leaves open stays
    /// empty, so the trace is no longer a run.
    fn sketch(&mut self, node: NodeId) -> Result<Option<(StepId, Fault)>, Stop> {
        let mut memory: Option<Vec<Fact>> = None;
        let has_choices = self.problem.log.program.choice_rules().next().is_some();
        while self.end(node).time < self.problem.log.length(node) {
            self.problem.cancel.check()?;
            let at = self.end(node);
            let entry = self.problem.log.entry(at);
            let held = match memory.take() {
                Some(memory)
                    if entry.received.is_some() && (entry.facts.is_some() || !has_choices) =>
                {
                    Some(memory)
                }
                memory => entry
                    .facts
                    .as_ref()
                    .map(|all| [memory.unwrap_or_default(), all.clone()].concat()),
            };
            let received = entry.received.clone().unwrap_or_default();
            let input = StepInput {
                received: &received,
                chosen: entry.facts.as_deref().unwrap_or_default(),
            };
            let next = held.map(|held| self.problem.step(at, &held, input)).transpose()?;
            let steps = &mut self.trace.node_traces[node].steps;
            let Some(next) = next.filter(|next| next.eval_errors.is_empty()) else {
                steps.push(Step { received, ..Step::default() });
                continue;
            };
            steps.push(Step { facts: next.facts, received, sent: next.sent });
            let found = self.differences(&self.trace, at);
            if !found.is_empty() {
                let differences = self.explained(&self.trace, at, &found);
                return Ok(Some((at, Fault::Differs { differences, several: false })));
            }
            memory = Some(next.memory);
        }
        Ok(None)
    }
}
