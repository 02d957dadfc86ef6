//! Fills the gaps of a causal log by trying on the interpreter all that each open step could be given.
//!
//! The nodes run until each waits, has ended, or is at an open step. In any run that fits, one of the open
//! steps comes first, and takes only what is in flight by now. So the first of them either takes some of
//! that, or is put off until it can take something else. A wrong try costs the steps up to the first that
//! it makes impossible, and these are usually near.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::delivery::Delivery;
use super::findings::Finding;
use super::reconstruction::{Halt, Reconstruction};
use super::rejection::Rejection;
use crate::cancel::Stop;
use crate::data::{Fact, NodeId, Ordered, PerNode, Time};
use crate::encode::observed::Inputs;
use crate::model::StepInput;
use crate::model::trace::{Semantics, StepId};
use crate::query::Error;

/// The steps that a search may take: a fixed allowance, and one for each step of the log. More settles
/// logs with more gaps, and delays the solver where it cannot.
const EFFORT: usize = 30_000;
const EFFORT_FOR_EACH: usize = 8;

/// To copy this many messages in flight counts as a step.
const COPIES_PER_STEP: usize = 32;

/// How far a node is worked out beyond the steps that are served. More wastes more after a wrong try.
const LEAD: usize = 8;

/// A depth-first search for the ways to fill the gaps.
pub(super) struct Gaps<'a> {
    pub(super) run: Reconstruction<'a>,
    branches: Vec<Branch>,
    /// For each node whose open step is put off, what it could have taken then.
    put_off: PerNode<Option<BTreeSet<Fact>>>,
    /// The last step at which the log has each node receive each fact.
    last_receipts: FxHashMap<(NodeId, &'a Fact), Time>,
    effort_left: usize,
    has_begun: bool,
    /// No way has been passed over, for want of effort or because arithmetic fails in it.
    pub(super) is_exhaustive: bool,
    /// Some node has been past its last line while others had still to run, so further steps might matter.
    has_met_end: bool,
}

/// An open step, the state before it, and what is still to be tried.
struct Branch {
    node: NodeId,
    delivery: Delivery,
    ends: Vec<StepId>,
    put_off: PerNode<Option<BTreeSet<Fact>>>,
    receipts: Box<dyn Iterator<Item = Vec<Fact>>>,
    /// The other choices for the latest receipts.
    inputs: Vec<Inputs>,
    /// What it could take now, if it is worth putting off.
    available: Option<BTreeSet<Fact>>,
}

/// How one try ends.
#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    /// Every step is served, and is as logged.
    Fits,
    Fails,
    /// Only a step that was put off could go on.
    Redundant,
}

impl<'a> Gaps<'a> {
    /// `None` unless a step loses nothing by running as soon as it can.
    pub(super) fn new(run: Reconstruction<'a>) -> Option<Self> {
        (run.problem.semantics == Semantics::Causal && run.problem.is_resumable()).then_some(())?;
        let log = run.problem.log;
        let receipts = log.entries().flat_map(|(at, entry)| {
            entry.received.iter().flatten().map(move |fact| ((at.node, fact), at.time))
        });
        Some(Self {
            branches: Vec::new(),
            put_off: run.nodes().map(|_| None).collect(),
            last_receipts: receipts.collect(),
            effort_left: EFFORT
                + EFFORT_FOR_EACH * run.nodes().map(|node| log.length(node)).sum::<usize>(),
            has_begun: false,
            is_exhaustive: true,
            has_met_end: false,
            run,
        })
    }

    /// Makes [`Self::run`] the next run that fits the log and ends with it, if there is one.
    pub(super) fn find_next(&mut self) -> Result<bool, Stop> {
        loop {
            match self.try_next()? {
                Some(End::Fails | End::Redundant) => {}
                end => return Ok(end.is_some()),
            }
        }
    }

    /// Counts it as effort that the caller goes through all of [`Self::run`].
    pub(super) fn charge_for_run(&mut self) {
        self.spend(self.run.delivery.served());
    }

    fn try_next(&mut self) -> Result<Option<End>, Stop> {
        if std::mem::replace(&mut self.has_begun, true) && !self.backtrack()? {
            return Ok(None);
        }
        loop {
            self.advance()?;
            if let Some(end) = self.branch()? {
                return Ok(Some(end));
            }
            if !self.backtrack()? {
                return Ok(None);
            }
        }
    }

    fn spend(&mut self, effort: usize) {
        self.effort_left = self.effort_left.saturating_sub(effort);
    }

    /// Runs the nodes until none can go on, or one has gone wrong.
    fn advance(&mut self) -> Result<(), Stop> {
        while self.run.halts.iter().all(Option::is_none) {
            let before = self.run.delivery.served();
            self.run.follow_within(LEAD)?;
            match self.run.delivery.served() - before {
                0 => break,
                steps => self.spend(steps),
            }
        }
        Ok(())
    }

    /// Adds a branch for the first open step that can be taken. If there is none, the try has ended.
    fn branch(&mut self) -> Result<Option<End>, Stop> {
        let (run, log) = (&self.run, self.run.problem.log);
        if let Some((_, halt)) = run.halts.iter().flatten().next() {
            self.is_exhaustive &= !matches!(halt, Halt::EvalError(_));
            return Ok(Some(End::Fails));
        }
        if run.unserved() == 0 {
            return Ok(Some(End::Fits));
        }
        let next = run.nodes().map(|node| run.delivery.next(node)).ordered().collect_vec();
        let is_logged = |at: &StepId| at.time < log.length(at.node);
        self.has_met_end |= !next.iter().all(is_logged);
        let open =
            next.into_iter().filter(|at| is_logged(at) && *at == run.end(at.node)).collect_vec();
        let Some((at, (required, optional))) =
            open.iter().find_map(|at| Some((*at, self.options(*at)?)))
        else {
            return Ok(Some(if self.put_off.iter().all(Option::is_none) {
                End::Fails
            } else {
                End::Redundant
            }));
        };
        // A missing line most likely took what no later line does.
        let is_claimed = |fact: &Fact| {
            self.last_receipts.get(&(at.node, fact)).is_some_and(|last| *last > at.time)
        };
        let (claimed, likely): (Vec<_>, Vec<_>) = optional.iter().cloned().partition(is_claimed);
        let others = likely.iter().cloned().chain(claimed).collect_vec().into_iter().powerset();
        let subsets =
            [likely.clone()].into_iter().chain(others.filter(move |subset| *subset != likely));
        let is_worth_waiting = open.len() > 1 && log.entry(at).received.is_none();
        let branch = Branch {
            node: at.node,
            delivery: run.delivery.clone(),
            ends: run.nodes().map(|node| run.end(node)).collect(),
            put_off: self.put_off.clone(),
            receipts: Box::new(subsets.map(move |subset| {
                subset.into_iter().chain(required.iter().cloned()).ordered().collect()
            })),
            inputs: Vec::new(),
            available: is_worth_waiting.then(|| {
                run.delivery
                    .in_flight(log, at.node)
                    .into_keys()
                    .chain(log.entry(at).due.iter().map(|it| it.0.clone()))
                    .collect_tree()
            }),
        };
        self.branches.push(branch);
        Ok(None)
    }

    /// What an open step must receive, and what it may. `None` if it has to wait.
    fn options(&self, at: StepId) -> Option<(Vec<Fact>, Vec<Fact>)> {
        let (run, log) = (&self.run, self.run.problem.log);
        let (entry, in_flight) = (log.entry(at), run.delivery.in_flight(log, at.node));
        entry.due.iter().all(|(_, from)| run.delivery.has_served(*from)).then_some(())?;
        let due = entry.due.iter().map(|(fact, _)| fact);
        let required: BTreeSet<_> = match &entry.received {
            Some(received) => received.iter().collect_tree(),
            None => run.news(at).filter(|fact| !run.is_deduced(fact)).chain(due).collect_tree(),
        };
        required
            .iter()
            .all(|fact| entry.is_due(fact) || in_flight.contains_key(fact))
            .then_some(())?;
        let is_denied = |fact: &Fact| {
            entry.received.is_some()
                || log.observed.contains(&fact.relation)
                    && entry.facts.iter().any(|all| all.binary_search(fact).is_err())
        };
        let optional = in_flight
            .into_keys()
            .filter(|fact| !required.contains(fact) && !is_denied(fact))
            .collect_vec();
        let has_news =
            |earlier: &BTreeSet<Fact>| optional.iter().any(|fact| !earlier.contains(fact));
        self.put_off[at.node]
            .iter()
            .all(has_news)
            .then(|| (required.into_iter().cloned().collect(), optional))
    }

    /// Goes back to the latest branch that has something left to try, and tries it.
    fn backtrack(&mut self) -> Result<bool, Stop> {
        while let Some(mut branch) = self.branches.pop() {
            self.spend(1 + (branch.ends.len() + branch.delivery.size()) / COPIES_PER_STEP);
            self.run.delivery.restore(&branch.delivery, &mut self.run.trace);
            branch.ends.iter().for_each(|end| self.run.rewind(*end));
            self.put_off = branch.put_off.clone();
            let (node, inputs) = (branch.node, self.next_inputs(&mut branch)?);
            if self.effort_left == 0 {
                (self.is_exhaustive, self.branches) = (false, Vec::new());
                break;
            }
            if let Some(inputs) = inputs {
                self.put_off[node] = None;
                self.branches.push(branch);
                self.run.take(node, inputs)?;
                return Ok(true);
            }
            if let Some(available) = branch.available {
                self.put_off[node] = Some(available);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn next_inputs(&mut self, branch: &mut Branch) -> Result<Option<Inputs>, Stop> {
        let (at, problem) = (self.run.end(branch.node), self.run.problem);
        while branch.inputs.is_empty() && self.effort_left > 0 {
            let Some(received) = branch.receipts.next() else { break };
            self.spend(1);
            if self.put_off[at.node]
                .iter()
                .any(|earlier| received.iter().all(|fact| earlier.contains(fact)))
            {
                continue;
            }
            let choices = match self.run.choices(at, &received)? {
                Some(chosen) => vec![chosen],
                None => {
                    let (memory, within) =
                        (self.run.memory_before(at), problem.cancel.with_budget(self.effort_left));
                    let all = problem.interpreter.every_choice(
                        (at.node, at.time),
                        &memory,
                        StepInput::receiving(&received),
                        &within,
                    );
                    problem.cancel.check()?;
                    self.spend(all.as_ref().map_or(usize::MAX, |all| {
                        all.len() * (1 + memory.len() / COPIES_PER_STEP)
                    }));
                    all.unwrap_or_default()
                }
            };
            branch.inputs = choices
                .into_iter()
                .rev()
                .map(|chosen| Inputs { received: received.clone(), chosen })
                .collect();
        }
        Ok(branch.inputs.pop())
    }
}

/// Accepts the log, or rejects it at the fault of the try that gets furthest. `None` if the search does
/// not settle it.
pub(super) fn settle(run: &Reconstruction<'_>) -> Result<Option<Finding>, Error> {
    let Some(mut gaps) = Gaps::new(run.clone()) else { return Ok(None) };
    run.problem.options.progress.report("trying the gaps");
    let mut furthest = None;
    while let Some(end) = gaps.try_next()? {
        match end {
            End::Fits => return gaps.run.accept().map(Some),
            End::Fails => furthest = furthest.max(Some(gaps.run.delivery.served())),
            End::Redundant => {}
        }
    }
    if !gaps.is_exhaustive || gaps.has_met_end && !run.problem.log.complete || furthest.is_none() {
        return Ok(None);
    }
    // The same search again costs less than a copy of the run at each new best.
    let Some(mut gaps) = Gaps::new(run.clone()) else { return Ok(None) };
    while let Some(end) = gaps.try_next()? {
        if end == End::Fails && Some(gaps.run.delivery.served()) == furthest {
            return Ok(fault(&gaps.run).map(Into::into));
        }
    }
    Ok(None)
}

fn fault(run: &Reconstruction<'_>) -> Option<Rejection> {
    match run.mismatches().min() {
        Some(at) => Some(run.mismatch(at, true, &run.problem.log.program)),
        None => run.first_wrong_step(false).or_else(|| run.deadlock()),
    }
}
