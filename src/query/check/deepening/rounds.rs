//! Runs the network well past the horizon, to see whether something new happens only late.
//!
//! All nodes step in rounds. In the first run every message arrives at once. Each later run holds
//! back the messages of one relation, or of all but one, until nothing else happens. That lets
//! timeouts expire.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{AFTERMATH, Sign};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, PerNode, Relation};
use crate::model::interpreter::Interpreter;
use crate::model::{Executor, Network, changed_relations};
use crate::program::Program;
use crate::query::Options;

/// At most this many relations get runs of their own. More finds more timeouts, and takes longer.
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
        let mut executor = Executor::new(&interpreter, Network::default(), cancel);
        let mut run = Observer::new(program, horizon);
        let waited =
            held_back.is_empty() || run.until_repeated(&mut executor, &held_back, rounds)?;
        let ended = run.until_repeated(&mut executor, &[], rounds)? && waited;
        if !run.late.is_empty() {
            let steps = if ended { run.last_news + 1 + AFTERMATH } else { 0 };
            return Ok(Some(Sign { relations: run.late.into_iter().collect(), steps }));
        }
    }
    Ok(None)
}

/// Notes when a node first receives a fact, or first has some memory.
struct Observer<'a> {
    program: &'a Program,
    horizon: usize,
    effort: usize,
    /// How many of each node's steps a window could not leave out.
    busy: PerNode<usize>,
    remembered: FxHashSet<(NodeId, Vec<Fact>)>,
    received: FxHashSet<(NodeId, Fact)>,
    /// The latest step, counting only busy ones, at which a node came to something new.
    last_news: usize,
    /// The relations that were new too late for the horizon to show what follows.
    late: BTreeSet<Relation>,
}

impl<'a> Observer<'a> {
    fn new(program: &'a Program, horizon: usize) -> Self {
        let nodes = program.nodes();
        Self {
            program,
            horizon,
            effort: 0,
            busy: nodes.iter().map(|_| 0).collect(),
            remembered: nodes.indices().map(|node| (node, Vec::new())).collect(),
            received: FxHashSet::default(),
            last_news: 0,
            late: BTreeSet::new(),
        }
    }

    /// Whether the whole network is back in an earlier state within so many `rounds`.
    fn until_repeated(
        &mut self,
        executor: &mut Executor<'_, Interpreter>,
        held_back: &[Relation],
        rounds: usize,
    ) -> Result<bool, Stop> {
        let start = executor.trace().horizon();
        let is_due = |fact: &Fact| !held_back.contains(&fact.relation);
        let repeated = executor.rounds(&is_due, &mut |executor, node| {
            self.step(executor, node)?;
            let taken = executor.time(node).index() - start;
            Ok(taken < rounds && (taken <= self.horizon || self.effort <= EFFORT))
        })?;
        Ok(repeated.is_some())
    }

    fn step(&mut self, executor: &mut Executor<'_, Interpreter>, node: NodeId) -> Result<(), Stop> {
        let next = executor.preview(node)?;
        let changed = changed_relations(executor.memory(node), &next.memory);
        let taken = executor.commit(node, next).at;
        let step = &executor.trace()[taken];
        self.effort += 1 + step.facts.len();
        let first_heard =
            step.received.iter().filter(|&fact| self.received.insert((node, fact.clone())));
        let mut news = first_heard.map(|fact| fact.relation).collect_vec();
        if !changed.is_empty() && self.remembered.insert((node, executor.memory(node).clone())) {
            news.extend(&changed);
        }
        let is_timed = taken.time < self.program.nodes()[node].earliest_loop();
        let (at, is_news) = (self.busy[node], !news.is_empty());
        self.busy[node] += usize::from(is_news || is_timed || !changed.is_empty());
        if is_news && at + AFTERMATH >= self.horizon {
            self.last_news = self.last_news.max(at);
            self.late.extend(news);
        }
        Ok(())
    }
}
