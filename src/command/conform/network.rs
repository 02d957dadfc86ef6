//! Random networks. Each schedule has habits of its own, since one set of odds for all would make
//! long calms and long floods too rare.

use itertools::Itertools;
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};

use super::execution::{Execution, Move};
use crate::data::NodeId;

/// Which node moves next.
#[derive(Clone, Copy)]
enum Turns {
    Random,
    Lockstep,
    /// A node with mail, if there is one, so that few steps are spent waiting.
    Busy,
    /// Mostly the node that moved last.
    Sprints,
}

/// What a step receives.
#[derive(Clone, Copy)]
enum Post {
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

const POSTS: [Post; 9] = [
    Post::Each(1.0),
    Post::Each(0.8),
    Post::Each(0.5),
    Post::Each(0.25),
    Post::Bursts(0.3),
    Post::Bursts(0.6),
    Post::Oldest,
    Post::Newest,
    Post::AnyOne,
];

/// How often a network keeps to its habit.
const STEADINESS: f64 = 0.85;

pub(super) struct Network {
    turns: Turns,
    post: Post,
}

impl Network {
    pub(super) fn new(random: &mut impl Rng) -> Self {
        Self {
            turns: TURNS[random.random_range(0..TURNS.len())],
            post: POSTS[random.random_range(0..POSTS.len())],
        }
    }

    /// The next move, until every node has taken `steps` steps.
    pub(super) fn next(
        &self,
        execution: &Execution,
        steps: usize,
        random: &mut impl Rng,
    ) -> Option<Move> {
        let nodes = execution.trace.node_traces.indices();
        let running = nodes.filter(|&node| execution.clock(node).index() < steps).collect_vec();
        let preferred = self.preferred(execution, &running, random);
        let node = preferred.or_else(|| running.choose(random).copied())?;
        let mail = execution.mail(node);
        let post = if random.random_bool(STEADINESS) { self.post } else { Post::Each(0.5) };
        let received = match post {
            Post::Each(chance) => mail.filter(|_| random.random_bool(chance)).collect(),
            Post::Bursts(chance) if random.random_bool(chance) => mail.collect(),
            Post::Bursts(_) => Vec::new(),
            Post::Oldest => Vec::from_iter(mail.min_by_key(|&(_, turn)| turn)),
            Post::Newest => Vec::from_iter(mail.max_by_key(|&(_, turn)| turn)),
            Post::AnyOne => Vec::from_iter(mail.choose(random)),
        };
        Some(Move { node, received: received.into_iter().map(|(fact, _)| fact.clone()).collect() })
    }

    fn preferred(
        &self,
        execution: &Execution,
        running: &[NodeId],
        random: &mut impl Rng,
    ) -> Option<NodeId> {
        let mut running = running.iter().copied();
        match self.turns {
            Turns::Random => None,
            Turns::Lockstep => running.min_by_key(|&node| execution.clock(node)),
            Turns::Busy => running
                .filter(|&node| execution.clock(node) == 0 || execution.mail(node).len() > 0)
                .choose(random),
            Turns::Sprints => {
                let last = execution.order.last()?.node;
                running.find(|&node| node == last).filter(|_| random.random_bool(STEADINESS))
            }
        }
    }
}
