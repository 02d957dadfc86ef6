//! Plays events on the interpreter. They may be no run of the program, and then there is no trace.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::automata::Automata;
use super::links::Item;
use super::moves::TokenKind;
use super::schedule::{Event, EventKind};
use crate::cancel::Stop;
use crate::data::{Fact, NodeId, PerNode, Time};
use crate::engine::Search;
use crate::judge::try_replay;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Arrival, Sent, StepId, Trace};
use crate::model::{Executor, Network};

/// How often a loop is repeated in the hope that the memory which the search has left out closes too.
const MOST_ROUNDS: usize = 24;

pub(super) struct Player<'a> {
    search: &'a Search,
    automata: &'a Automata,
    network: Network,
    executor: Executor<'a, Interpreter>,
    /// In a lasso: how many receipts of each message are still to come, or `usize::MAX` if the loop has one.
    needs: FxHashMap<(NodeId, &'a Fact), usize>,
    /// In a lasso: how often the stem and one round take each message from a link.
    takes: FxHashMap<(NodeId, &'a Fact), usize>,
    is_lasso: bool,
    crashed: FxHashSet<NodeId>,
}

/// All that decides how a run goes on.
#[derive(PartialEq, Eq, Hash)]
struct Snapshot {
    /// Each living node's memory, its restart, and the messages to it that the loop takes all of, with their counts.
    nodes: Vec<(Vec<Fact>, Vec<Fact>, Counts)>,
    /// The batches of each queue to a living node.
    queues: Vec<((NodeId, NodeId, usize), Batches)>,
}

type Counts = Vec<(Fact, usize)>;
type Batches = Vec<Vec<Fact>>;

/// Where a loop could start: the time of each node, and the copies in the queues.
type Start = (PerNode<Time>, Vec<Sent>);

impl<'a> Player<'a> {
    pub(super) fn new(search: &'a Search, automata: &'a Automata, network: Network) -> Self {
        let (executor, (needs, takes, crashed)) =
            (Executor::new(&search.interpreter, network, &search.cancel), Default::default());
        Self { search, automata, network, executor, needs, takes, is_lasso: false, crashed }
    }

    /// The window of `events`, which receive just what they list.
    pub(super) fn window(mut self, events: &[Event]) -> Result<Option<Trace>, Stop> {
        for event in events {
            if self.play(event)?.is_none() {
                return Ok(None);
            }
        }
        for node in self.executor.nodes() {
            if self.executor.time(node) == 0 && !self.crashed.contains(&node) {
                self.executor.step(node)?;
            }
        }
        Ok(Some(self.executor.into_trace()))
    }

    /// The lasso that takes `stem`, and then `cycle` until all is as at the start of an earlier round.
    pub(super) fn lasso(mut self, stem: &[Event], cycle: &[Event]) -> Result<Option<Trace>, Stop> {
        self.is_lasso = true;
        for (events, each) in [(stem, 1), (cycle, usize::MAX)] {
            for token in events.iter().flat_map(Event::counted) {
                let need = self.needs.entry(self.channel(token)).or_default();
                *need = need.saturating_add(each);
            }
            for (_, token) in events.iter().flat_map(|event| &event.taken) {
                *self.takes.entry(self.channel(*token)).or_default() += 1;
            }
        }
        let (mut events, mut seen) = (stem, FxHashMap::<_, Vec<Start>>::default());
        for _ in 0..MOST_ROUNDS {
            for event in std::mem::replace(&mut events, cycle) {
                if self.play(event)?.is_none() {
                    return Ok(None);
                }
            }
            let times = self.executor.nodes().map(|node| self.executor.time(node)).collect();
            let queued = self.queues().flat_map(|(_, queue)| queue).collect_vec();
            let starts = seen.entry(self.snapshot()).or_default();
            // A replay must arrive in the stem, and a queue may take several rounds to be renewed.
            for start in [starts.last(), starts.first()].into_iter().flatten().dedup() {
                let (lasso, search) = (self.closed(start, &queued), self.search);
                if search.is_plain
                    || try_replay(&search.interpreter, &lasso, self.network, &search.cancel)?
                        .is_ok()
                {
                    return Ok(Some(lasso));
                }
            }
            starts.push((times, queued));
        }
        Ok(None)
    }

    /// The run so far, with its loops from `start` on. `queued` is what the queues now have.
    fn closed(&self, (times, before): &Start, queued: &[Sent]) -> Trace {
        let mut trace = self.executor.trace().clone();
        for (node, node_trace) in trace.node_traces.iter_mut_enumerated() {
            node_trace.loop_start = (!self.crashed.contains(&node)).then_some(times[node]);
        }
        // The next round would lose what this one has lost, or has left waiting.
        for (&earlier, &later) in before.iter().zip(queued) {
            if self.executor.is_lossy(earlier) && self.executor.trace()[earlier].arrival().is_none()
            {
                (trace[earlier].arrives, trace[later].arrives) = (Arrival::Lost, Arrival::Lost);
            }
        }
        trace
    }

    fn queues(&self) -> impl Iterator<Item = ((NodeId, NodeId, usize), Vec<Sent>)> {
        let queues =
            self.executor.queues().iter().filter(|((_, to, _), _)| !self.crashed.contains(to));
        queues.map(|(name, queue)| (*name, queue.iter().copied().collect()))
    }

    fn batches(&self, queue: &[Sent]) -> Vec<Vec<Fact>> {
        let batches = queue.chunk_by(|one, other| one.from == other.from);
        batches
            .map(|batch| {
                batch.iter().map(|copy| self.executor.trace()[*copy].fact.clone()).collect()
            })
            .collect()
    }

    fn snapshot(&self) -> Snapshot {
        let executor = &self.executor;
        let nodes = executor.nodes().filter(|node| !self.crashed.contains(node)).map(|node| {
            let waiting = executor.in_flight().to(node).iter();
            let waiting = waiting.filter(|(fact, copies)| {
                self.needs.get(&(node, *fact)) != Some(&usize::MAX) && !executor.is_lossy(copies[0])
            });
            let waiting = waiting.map(|(fact, copies)| (fact.clone(), copies.len()));
            (executor.memory(node).clone(), executor.input(node).chosen.to_vec(), waiting.collect())
        });
        Snapshot {
            nodes: nodes.collect(),
            queues: self.queues().map(|(name, queue)| (name, self.batches(&queue))).collect(),
        }
    }

    fn channel(&self, token: u32) -> (NodeId, &'a Fact) {
        debug_assert_ne!(self.automata.tokens[token].kind, TokenKind::Record);
        (self.automata.tokens[token].node, self.automata.fact_of(token))
    }

    fn play(&mut self, event: &Event) -> Result<Option<()>, Stop> {
        let node = event.node;
        match event.kind {
            EventKind::Crash => {
                self.crashed.insert(node);
                return Ok(self.executor.crash(node).ok());
            }
            EventKind::Restart => return Ok(self.executor.restart(node).ok()),
            EventKind::Loss => {
                return Ok(event.lost.iter().try_for_each(|token| self.lose_all(*token)));
            }
            EventKind::Step | EventKind::Supply => {}
        }
        if self.receive(event).is_none() {
            return Ok(None);
        }
        self.executor
            .choose(node, event.needs.chosen.iter().map(|fact| self.automata.facts[*fact].clone()));
        let from = self.executor.step(node)?.at;
        let lost = event.lost.iter().try_for_each(|token| {
            let channel = self.channel(*token);
            let position =
                self.executor.trace()[from].sent.iter().position(|it| it.channel() == channel)?;
            self.lose(Sent { from, position })
        });
        if self.is_lasso {
            self.lose_surplus(from);
        }
        Ok(lost)
    }

    /// A step takes one copy of each receipt that it lists. In a lasso it also takes, unless under `#serial`,
    /// all counted copies that it does not refuse and that no later step needs.
    fn receive(&mut self, event: &Event) -> Option<()> {
        let (node, Automata { scope, tokens, .. }) = (event.node, self.automata);
        event.taken.iter().try_for_each(|item| self.take(*item))?;
        for token in event.counted() {
            let channel = self.channel(token);
            self.needs.entry(channel).and_modify(|need| *need -= usize::from(*need != usize::MAX));
            match tokens[token].is_linked {
                true => self.executor.deliver_unsent(node, channel.1).ok()?,
                false => self.executor.deliver(node, channel.1, None).ok()?,
            }
        }
        if !self.is_lasso || scope.program.is_serial() {
            return Some(());
        }
        let is_spare = |fact: &Fact| {
            self.needs.get(&(node, fact)).is_none_or(|need| *need == 0)
                && !event.needs.refused.iter().any(|token| self.automata.fact_of(*token) == fact)
        };
        let unsent =
            self.executor.unsent(node).iter().filter(|fact| is_spare(fact)).cloned().collect_vec();
        let sent = self
            .executor
            .in_flight()
            .to(node)
            .iter()
            .filter(|(fact, _)| is_spare(fact) && !scope.linked.contains(&fact.relation));
        let sent =
            sent.flat_map(|(fact, copies)| copies.iter().map(move |copy| (fact.clone(), *copy)));
        for (fact, copy) in sent.sorted_by_key(|(_, copy)| copy.from) {
            _ = self.executor.deliver(node, &fact, Some(copy));
        }
        unsent.iter().try_for_each(|fact| self.executor.deliver_unsent(node, fact).ok())
    }

    /// Delivers the oldest such copy, and loses the lossy ones that are ahead of it.
    fn take(&mut self, (from, token): Item) -> Option<()> {
        let (to, fact) = self.channel(token);
        let copy = *self
            .executor
            .in_flight()
            .to(to)
            .get(fact)?
            .iter()
            .find(|it| from.is_none_or(|from| it.from.node == from))?;
        for ahead in self.executor.ahead_of(copy).collect_vec() {
            self.executor.is_lossy(ahead).then(|| self.lose(ahead))??;
        }
        self.executor.deliver(to, fact, Some(copy)).ok()
    }

    fn lose(&mut self, copy: Sent) -> Option<()> {
        self.executor.lose(&self.executor.trace()[copy].fact.clone(), copy).ok()
    }

    fn lose_all(&mut self, token: u32) -> Option<()> {
        let (to, fact) = self.channel(token);
        let copies = self.executor.in_flight().to(to).get(fact).cloned();
        copies.into_iter().flatten().try_for_each(|copy| self.lose(copy))
    }

    /// Loses a lossy batch of the step `from` if it makes a run longer than the events take from, so that
    /// a sender that repeats itself leaves its queue as it was.
    fn lose_surplus(&mut self, from: StepId) {
        let queues =
            self.queues().filter(|(_, queue)| queue.last().is_some_and(|copy| copy.from == from));
        for ((_, to, _), queue) in queues.collect_vec() {
            let batches = self.batches(&queue);
            let newest = &batches[batches.len() - 1];
            let wanted = newest
                .iter()
                .filter_map(|fact| self.takes.get(&(to, fact)))
                .max()
                .map_or(1, |most| *most);
            let copies = &queue[queue.len() - newest.len()..];
            if batches.iter().rev().take_while(|batch| *batch == newest).count() > wanted
                && copies.iter().all(|it| self.executor.is_lossy(*it))
            {
                copies.iter().for_each(|copy| _ = self.lose(*copy));
            }
        }
    }
}
