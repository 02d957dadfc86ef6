//! Random schedules. Each has a policy of its own, since one set of odds for all would make long
//! quiet stretches and long backlogs too rare.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand_chacha::ChaCha8Rng;

use super::execution::{Executor, Move, in_flight, last_turn};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Order, Tuple};
use crate::model::{Network, StepInput};
use crate::program::Rule;

/// Which node moves next.
#[derive(Clone, Copy)]
enum Turns {
    Random,
    Lockstep,
    /// A node with messages in flight to it, if there is one, so that few steps are spent waiting.
    Busy,
    /// Mostly the node that moved last.
    Sprints,
}

/// What a step receives.
#[derive(Clone, Copy)]
enum Receipts {
    /// Each message with this chance.
    Each(f64),
    /// Everything with this chance, and else nothing.
    Bursts(f64),
    Oldest,
    Newest,
    AnyOne,
}

const TURNS: [Turns; 5] =
    [Turns::Random, Turns::Lockstep, Turns::Busy, Turns::Busy, Turns::Sprints];

const RECEIPTS: [Receipts; 9] = [
    Receipts::Each(1.0),
    Receipts::Each(0.8),
    Receipts::Each(0.5),
    Receipts::Each(0.25),
    Receipts::Bursts(0.3),
    Receipts::Bursts(0.6),
    Receipts::Oldest,
    Receipts::Newest,
    Receipts::AnyOne,
];

/// How often a move keeps to the policy. At 1, a policy could never reach what it disfavours.
const STEADINESS: f64 = 0.85;

/// The chances, at one move, of a restart and of a crash while they are allowed, that an optional fact
/// is taken, and that a fact which is not offered is listed as chosen.
const RESTART: f64 = 0.1;
const CRASH: f64 = 0.05;
const OPTION: f64 = 0.4;
const DECOY: f64 = 0.3;

/// In a schedule of more steps than this, the network mostly falls silent for over half of them.
const LONG: usize = 20;
const LULL: f64 = 0.7;

pub(super) struct Scheduler<'a> {
    /// The steps at which no node receives anything.
    lull: Range<usize>,
    turns: Turns,
    receipts: Receipts,
    steps: usize,
    faults: Network,
    cancel: &'a CancelToken,
    /// The facts that some step has offered. Choosing one where it is not offered must have no effect.
    offered: BTreeSet<Fact>,
}

impl<'a> Scheduler<'a> {
    pub(super) fn new(
        random: &mut ChaCha8Rng,
        steps: usize,
        faults: Network,
        cancel: &'a CancelToken,
    ) -> Self {
        let lull = (steps > LONG && random.random_bool(LULL))
            .then(|| random.random_range(0..4)..random.random_range(steps * 3 / 5..steps - 1));
        Self {
            lull: lull.unwrap_or_default(),
            turns: TURNS[random.random_range(0..TURNS.len())],
            receipts: RECEIPTS[random.random_range(0..RECEIPTS.len())],
            steps,
            faults,
            cancel,
            offered: BTreeSet::new(),
        }
    }

    /// The next move, until every node has taken its steps or has crashed.
    pub(super) fn next(
        &mut self,
        run: &Executor<'_>,
        random: &mut ChaCha8Rng,
    ) -> Result<Option<Move>, Stop> {
        let running = run
            .nodes()
            .filter(|&node| run.time(node).index() < self.steps && !run.has_crashed(node))
            .collect_vec();
        let preferred = self.preferred(run, &running, random);
        let Some(node) = preferred.or_else(|| running.choose(random).copied()) else {
            return Ok(None);
        };
        let program = run.stepper().program();
        let mut received = match self.notice(run, node, random) {
            Some(notice) => vec![notice],
            None if self.lull.contains(&run.time(node).index()) => Vec::new(),
            None => self.received(run, node, random),
        };
        if program.is_serial() {
            received = Vec::from_iter(received.choose(random).cloned());
        }
        received.order();
        let restarts = self.faults.restart > 0
            && run.time(node) > 0
            && !program.is_reliable(node)
            && random.random_bool(RESTART)
            && run.trace().faults(program).restart < self.faults.restart;
        let mut next = Move { node, received, chosen: Vec::from_iter(restarts.then(Fact::start)) };
        if program.choice_rules().next().is_some() && !self.choose(run, &mut next, random)? {
            next.received.clear();
            self.choose(run, &mut next, random)?;
        }
        Ok(Some(next))
    }

    /// Now and then, the notice of a crash that happens just now.
    fn notice(&self, run: &Executor<'_>, node: NodeId, random: &mut ChaCha8Rng) -> Option<Fact> {
        let program = run.stepper().program();
        let crashed = run.nodes().filter(|&other| run.has_crashed(other)).count();
        (self.faults.may_crash(crashed, program.nodes().len()) && random.random_bool(CRASH))
            .then_some(())?;
        let mortal = run.nodes().filter(|&other| {
            other != node
                && run.time(other) > 0
                && !run.has_crashed(other)
                && !program.is_reliable(other)
        });
        Some(Fact::new(
            program.marked(|it| it.detector).choose(random)?,
            [run.trace().name(mortal.choose(random)?)],
        ))
    }

    /// Adds random choices to a move, unless those that it must have make too many events.
    fn choose(
        &mut self,
        run: &Executor<'_>,
        next: &mut Move,
        random: &mut ChaCha8Rng,
    ) -> Result<bool, Stop> {
        let (interpreter, node) = (run.stepper(), next.node);
        let (program, mut offered) = (interpreter.program(), BTreeSet::new());
        let is_event = |rule: &Rule| program.marks(rule.head.relation).serial;
        // A second try leaves the step free for the event that it must have.
        for is_free in [true, false] {
            let mut events = next.received.len();
            let mut pick = |rule: &Rule, group: &[Tuple]| {
                offered.extend(
                    group
                        .iter()
                        .map(|args| Fact { relation: rule.head.relation, args: args.clone() }),
                );
                let has_room = !is_event(rule) || is_free && events == 0;
                let holds = !rule.is_optional() || has_room && random.random_bool(OPTION);
                events += usize::from(holds && is_event(rule));
                holds.then(|| random.random_range(0..group.len()))
            };
            let input = StepInput { received: &next.received, chosen: &next.chosen };
            let chosen = interpreter.choose(
                (node, run.time(node)),
                run.memory(node),
                input,
                &mut pick,
                self.cancel,
            )?;
            if events <= 1 || !program.is_serial() {
                let decoys =
                    self.offered.difference(&offered).filter(|_| random.random_bool(DECOY));
                next.chosen = chosen.into_iter().merge(decoys.cloned()).collect();
                self.offered.append(&mut offered);
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn received(&self, run: &Executor<'_>, node: NodeId, random: &mut ChaCha8Rng) -> Vec<Fact> {
        let facts = in_flight(run, node);
        let receipts =
            if random.random_bool(STEADINESS) { self.receipts } else { Receipts::Each(0.5) };
        let received = match receipts {
            Receipts::Each(chance) => facts.filter(|_| random.random_bool(chance)).collect(),
            Receipts::Bursts(chance) if random.random_bool(chance) => facts.collect(),
            Receipts::Bursts(_) => Vec::new(),
            Receipts::Oldest => Vec::from_iter(facts.min_by_key(|&(_, turn)| turn)),
            Receipts::Newest => Vec::from_iter(facts.max_by_key(|&(_, turn)| turn)),
            Receipts::AnyOne => Vec::from_iter(facts.choose(random)),
        };
        received.into_iter().map(|(fact, _)| fact.clone()).collect()
    }

    fn preferred(
        &self,
        run: &Executor<'_>,
        running: &[NodeId],
        random: &mut ChaCha8Rng,
    ) -> Option<NodeId> {
        let mut running = running.iter().copied();
        match self.turns {
            Turns::Random => None,
            Turns::Lockstep => running.min_by_key(|&node| run.time(node)),
            Turns::Busy => running
                .filter(|&node| run.time(node) == 0 || in_flight(run, node).len() > 0)
                .choose(random),
            Turns::Sprints => {
                let last =
                    run.nodes().filter_map(|node| Some((last_turn(run, node)?, node))).max()?.1;
                running.find(|&node| node == last).filter(|_| random.random_bool(STEADINESS))
            }
        }
    }
}
