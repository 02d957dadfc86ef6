//! Runs the network well past the horizon, and watches for what a node comes to only late.
//!
//! All nodes step in rounds. In the first run every message arrives at once. Each later run holds
//! back the messages of one relation, or of all but one, until nothing else happens. That lets
//! timeouts expire.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::signs::{AFTERMATH, Sign};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, PerNode, Relation, Time};
use crate::model::StepInput;
use crate::model::interpreter::Interpreter;
use crate::program::Program;
use crate::query::Options;

/// At most this many relations get runs of their own.
const MOST_HELD_BACK: usize = 32;

/// The facts that one run may compute past the horizon, since some programs double them each step.
const EFFORT: usize = 200_000;

pub(super) fn late_news(
    program: &Program,
    options: &Options,
    cancel: &CancelToken,
) -> Result<Option<Sign>, Stop> {
    let (horizon, rounds) = (options.horizon, 2 * options.horizon + 20);
    let max_int = Options { horizon: 2 * rounds, ..options.clone() }.max_int(program);
    let interpreter = Interpreter::new(program, max_int);
    let messages = program.relations().iter().filter(|(_, signature)| signature.message);
    let messages = messages.map(|(relation, _)| *relation).collect_vec();
    let singles = messages.iter().take(MOST_HELD_BACK);
    let others = |one: &Relation| messages.iter().copied().filter(|other| other != one).collect();
    let plans = singles.clone().map(|one| vec![*one]).chain(singles.map(others));
    for held_back in [Vec::new()].into_iter().chain(plans).unique() {
        let mut run = Run::new(&interpreter, horizon, cancel);
        let waited = held_back.is_empty() || run.until_repeated(&held_back, rounds)?;
        let ended = run.until_repeated(&[], rounds)? && waited;
        if !run.late.is_empty() {
            let steps = if ended { run.last_news + 1 + AFTERMATH } else { 0 };
            return Ok(Some(Sign { relations: run.late.into_iter().collect(), steps }));
        }
    }
    Ok(None)
}

struct Run<'a> {
    interpreter: &'a Interpreter,
    horizon: usize,
    cancel: &'a CancelToken,
    round: usize,
    effort: usize,
    memories: PerNode<Vec<Fact>>,
    /// Copies of one message arrive together.
    inboxes: PerNode<BTreeSet<Fact>>,
    /// How many of each node's steps a window could not leave out.
    busy: PerNode<usize>,
    remembered: FxHashSet<(NodeId, Vec<Fact>)>,
    received: FxHashSet<(NodeId, Fact)>,
    /// The latest step, counting only busy ones, at which a node came to something new.
    last_news: usize,
    /// The relations that were new too late for the horizon to show what follows.
    late: BTreeSet<Relation>,
}

impl<'a> Run<'a> {
    fn new(interpreter: &'a Interpreter, horizon: usize, cancel: &'a CancelToken) -> Self {
        let nodes = interpreter.program().nodes();
        Self {
            interpreter,
            horizon,
            cancel,
            round: 0,
            effort: 0,
            memories: nodes.iter().map(|_| Vec::new()).collect(),
            inboxes: nodes.iter().map(|_| BTreeSet::new()).collect(),
            busy: nodes.iter().map(|_| 0).collect(),
            remembered: nodes.indices().map(|node| (node, Vec::new())).collect(),
            received: FxHashSet::default(),
            last_news: 0,
            late: BTreeSet::new(),
        }
    }

    /// Whether the whole network is back in an earlier state within so many `rounds`.
    fn until_repeated(&mut self, held_back: &[Relation], rounds: usize) -> Result<bool, Stop> {
        let nodes = self.interpreter.program().nodes();
        let settled = nodes.iter().map(|node| node.earliest_loop().index()).max().unwrap_or(0);
        let mut states = FxHashSet::default();
        for taken in 0..rounds {
            if self.round >= settled
                && !states.insert((self.memories.clone(), self.inboxes.clone()))
            {
                return Ok(true);
            }
            if taken > self.horizon && self.effort > EFFORT {
                break;
            }
            let is_due = |fact: &Fact| !held_back.contains(&fact.relation);
            let due =
                self.inboxes.iter_mut().map(|inbox| inbox.extract_if(.., is_due).collect_vec());
            for (node, received) in due.collect::<PerNode<_>>().into_iter_enumerated() {
                self.cancel.check()?;
                self.step(node, received);
            }
            self.round += 1;
        }
        Ok(false)
    }

    fn step(&mut self, node: NodeId, received: Vec<Fact>) {
        let time = Time::new(self.round);
        let step = self.interpreter.step(
            node,
            time,
            &self.memories[node],
            StepInput { received: &received },
        );
        self.effort += 1 + step.facts.len();
        for message in step.sent {
            self.inboxes[message.to].insert(message.fact);
        }
        let first_heard =
            received.into_iter().filter(|fact| self.received.insert((node, fact.clone())));
        let mut news = first_heard.map(|fact| fact.relation).collect_vec();
        let before = std::mem::replace(&mut self.memories[node], step.memory);
        let after = &self.memories[node];
        if before != *after && self.remembered.insert((node, after.clone())) {
            let changed =
                before.iter().merge_join_by(after, Ord::cmp).filter(|pair| !pair.is_both());
            news.extend(changed.map(|fact| fact.into_left().relation));
        }
        let is_timed = time < self.interpreter.program().nodes()[node].earliest_loop();
        let (at, is_news) = (self.busy[node], !news.is_empty());
        self.busy[node] += usize::from(is_news || is_timed || before != *after);
        if is_news && at + AFTERMATH >= self.horizon {
            self.last_news = self.last_news.max(at);
            self.late.extend(news);
        }
    }
}
