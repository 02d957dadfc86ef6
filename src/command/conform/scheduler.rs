//! Random schedules. Each has a policy of its own, since one set of odds for all would make long
//! quiet stretches and long backlogs too rare.

use itertools::Itertools;
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand_chacha::ChaCha8Rng;

use super::execution::{Executor, Move, in_flight, last_turn};
use crate::data::NodeId;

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

pub(super) struct Scheduler {
    turns: Turns,
    receipts: Receipts,
}

impl Scheduler {
    pub(super) fn new(random: &mut ChaCha8Rng) -> Self {
        Self {
            turns: TURNS[random.random_range(0..TURNS.len())],
            receipts: RECEIPTS[random.random_range(0..RECEIPTS.len())],
        }
    }

    /// The next move, until every node has taken `steps` steps.
    pub(super) fn next(
        &self,
        run: &Executor<'_>,
        steps: usize,
        random: &mut ChaCha8Rng,
    ) -> Option<Move> {
        let running = run.nodes().filter(|&node| run.time(node).index() < steps).collect_vec();
        let preferred = self.preferred(run, &running, random);
        let node = preferred.or_else(|| running.choose(random).copied())?;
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
        Some(Move { node, received: received.into_iter().map(|(fact, _)| fact.clone()).collect() })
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
