//! Checks an invariant of states, one local state at a time.
//!
//! A listed state stands for each real one that differs from it only so: it has fewer tokens, fewer lossy
//! messages in its queues, or more faults behind it; and it has some of what its nodes ignore.
//!
//! With no `#serial`, restart or queue, some of the messages may also be in the memory of their addressee,
//! and no longer in flight. A step cannot tell a fact that it remembers from one that it receives, so each
//! step of such a state is also one of the listed state.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::queues::{self, Name, Queues};
use super::stepping::{Effect, Moves, Stepping};
use super::views::{Sight, Views};
use super::wire::{self, States};
use super::{Claims, Objection, refuted};
use crate::data::{Auxiliary, Fact, NodeId, Ordered, Relation};

/// In place of the local state of a node that has crashed.
const CRASHED: u32 = u32::MAX;

/// The check of one local state.
pub(crate) struct Part(Result<Sights, Objection>);

/// The views that its node can have; and for each state that has it, its position and the sights there.
type Sights = (Vec<Vec<Fact>>, Vec<(usize, Sight)>);

/// A node, the number of a fact, and whether it says that the fact was held.
type Token = (NodeId, u32, bool);
/// The same, with `None` for a fact that is not listed.
type Sent = (NodeId, Option<u32>, bool);

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Local {
    pub(super) node: NodeId,
    pub(super) step: u32,
    pub(super) memory: Vec<u32>,
    pub(super) ignored: usize,
}

/// What must be equal in a listed state that stands for another.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    /// One for each node, in order.
    locals: Vec<u32>,
    lost: usize,
    restarts: usize,
    queues: Queues,
}

#[derive(Clone)]
pub(super) struct State {
    key: Key,
    /// Sorted, each as often as the state has it.
    pub(super) tokens: Vec<u32>,
}

/// The certificate, with its numbers checked and each thing under one number.
pub(super) struct Invariant<'a> {
    pub(super) claims: &'a Claims<'a>,
    many: usize,
    pub(super) facts: IndexSet<&'a Fact, FxBuildHasher>,
    pub(super) tokens: IndexSet<Token, FxBuildHasher>,
    /// Memory, and messages.
    pub(super) ignored: Vec<[FixedBitSet; 2]>,
    pub(super) locals: IndexSet<Local, FxBuildHasher>,
    pub(super) states: Vec<State>,
    by_key: FxHashMap<Key, Vec<usize>>,
    /// For each local state, the states that have it.
    having: Vec<Vec<usize>>,
    /// The relations whose messages go into queues: those of a `#fifo`, those that `flying` reads, and
    /// any other that the certificate has there.
    queued: FxHashSet<Relation>,
    has_logs: bool,
}

pub(super) fn check(
    claims: &Claims<'_>,
    states: &States,
    map: &super::Mapper<'_>,
) -> Result<(), Objection> {
    let invariant = Invariant::new(claims, states)?;
    let is_fresh = |local: &u32| {
        invariant
            .locals
            .get_index(*local as usize)
            .is_some_and(|it| it.step == 0 && it.memory.is_empty())
    };
    let is_start = |Key { locals, lost, restarts, queues }: &Key| {
        locals.iter().all(is_fresh) && lost + restarts + queues.len() == 0
    };
    if !invariant.states.iter().any(|state| is_start(&state.key)) {
        return refuted("the start is not in the invariant".into());
    }
    let (mut views, mut sights) = (Views::default(), vec![Vec::new(); invariant.states.len()]);
    let parts = map(invariant.locals.len(), &|local| Part(invariant.check_local(local)));
    for (Part(part), local) in parts.into_iter().zip(&invariant.locals) {
        let (own, seen) = part?;
        let own = own.into_iter().map(|view| views.insert_full((local.node, view)).0).collect_vec();
        seen.into_iter().for_each(|(state, (view, left))| sights[state].push((own[view], left)));
    }
    invariant.check_properties(&views, &sights)
}

fn malformed<T>(what: &str) -> Result<T, Objection> {
    Err(Objection::Malformed(format!("it names {what} that it does not list")))
}

/// What each of `numbers` stands for in `table`, sorted.
fn resolve(numbers: &[u32], table: &[u32], what: &str) -> Result<Vec<u32>, Objection> {
    let resolved: Option<Vec<_>> =
        numbers.iter().map(|it| table.get(*it as usize).copied()).collect();
    resolved.map_or_else(|| malformed(what), |all| Ok(all.into_iter().sorted_unstable().collect()))
}

/// Whether the sorted `whole` has each of the sorted `part`, as often.
pub(super) fn includes(whole: &[u32], part: &[u32]) -> bool {
    let mut whole = whole.iter();
    part.iter().all(|one| whole.any(|other| other == one))
}

fn logged(fact: &Fact) -> Option<Fact> {
    fact.relation
        .as_auxiliary()
        .filter(|(what, _)| *what == Auxiliary::Logged)
        .map(|(_, of)| fact.under(of))
}

impl<'a> Invariant<'a> {
    fn new(claims: &'a Claims<'a>, listed: &'a States) -> Result<Self, Objection> {
        let (facts, tokens, ignored, locals, states, by_key, having) = Default::default();
        let queued = claims
            .program
            .marked(|it| it.queue.is_some())
            .chain(claims.properties.iter().flat_map(|it| it.flying()))
            .collect();
        let has_logs =
            claims.faults.restart > 0 || listed.facts.iter().any(|fact| logged(&fact.0).is_some());
        let many = usize::from(listed.copies) + 1;
        let mut this = Self {
            claims,
            many,
            facts,
            tokens,
            ignored,
            locals,
            states,
            by_key,
            having,
            queued,
            has_logs,
        };
        listed.facts.iter().try_for_each(|fact| claims.fits(&fact.0))?;
        let fact_numbers =
            listed.facts.iter().map(|fact| this.facts.insert_full(&fact.0).0 as u32).collect_vec();
        let facts_of = |numbers: &[u32]| resolve(numbers, &fact_numbers, "a fact");
        let mut token_numbers = Vec::new();
        for wire::Token { node, fact, held } in &listed.tokens {
            token_numbers.push(
                this.tokens.insert_full((claims.node(node)?, facts_of(&[*fact])?[0], *held)).0
                    as u32,
            );
        }
        for wire::Ignored { memory, messages } in &listed.ignored {
            this.ignored.push(
                [facts_of(memory)?, facts_of(messages)?]
                    .map(|it| it.into_iter().map(|it| it as usize).collect()),
            );
        }
        let mut local_numbers = Vec::new();
        for wire::Local { node, step, memory, ignored: number } in &listed.locals {
            let (node, memory) =
                (claims.node(node)?, facts_of(memory)?.into_iter().dedup().collect());
            let local = Local { node, step: *step, memory, ignored: *number as usize };
            if local.ignored >= this.ignored.len() {
                return malformed("a set of ignored facts");
            }
            local_numbers.push(this.locals.insert_full(local).0 as u32);
        }
        this.having = vec![Vec::new(); this.locals.len()];
        for (at, (own, held)) in listed.states.iter().enumerate() {
            claims.cancel.check()?;
            let (own, tokens) = (
                resolve(own, &local_numbers, "a local state")?,
                resolve(held, &token_numbers, "a token")?,
            );
            this.add_state(
                &own,
                tokens,
                listed.networks.get(at).unwrap_or(&wire::Network::default()),
                &token_numbers,
            )?;
        }
        this.check_ignored().map(|()| this)
    }

    fn add_state(
        &mut self,
        own: &[u32],
        tokens: Vec<u32>,
        network: &wire::Network,
        token_numbers: &[u32],
    ) -> Result<(), Objection> {
        let mut locals = vec![CRASHED; self.claims.program.nodes().len()];
        for local in own {
            if std::mem::replace(&mut locals[self.locals[*local as usize].node.index()], *local)
                != CRASHED
            {
                return refuted("a state does not have one local state for each node".into());
            }
            self.having[*local as usize].push(self.states.len());
        }
        let mut queues = Queues::new();
        for wire::Queue { from, runs } in &network.queues {
            let runs = runs
                .iter()
                .map(|(batch, count)| Ok((resolve(batch, token_numbers, "a token")?, *count)));
            let runs: Vec<_> = runs.collect::<Result<_, Objection>>()?;
            let sender = from
                .as_deref()
                .map(|name| self.claims.node(name))
                .transpose()?
                .unwrap_or(NodeId::new(0));
            let queued = runs.iter().flat_map(|(batch, _)| batch);
            let name =
                queued.clone().map(|token| self.queue_of(sender, *token)).all_equal_value().ok();
            self.queued.extend(queued.map(|token| self.fact_of(*token).relation).collect_vec());
            let is_sound = runs.iter().all(|(batch, count)| !batch.is_empty() && *count != Some(0));
            if name.filter(|_| is_sound).is_none_or(|name| queues.insert(name, runs).is_some()) {
                return Err(Objection::Malformed(
                    "a queue is empty, is listed twice, or has the messages of several".into(),
                ));
            }
        }
        let key = Key {
            locals,
            lost: network.lost as usize,
            restarts: network.restarts as usize,
            queues,
        };
        self.by_key.entry(key.clone()).or_default().push(self.states.len());
        self.states.push(State { key, tokens });
        Ok(())
    }

    /// What holds up a queue or comes again after a restart matters, even if no rule reads it.
    fn check_ignored(&self) -> Result<(), Objection> {
        let memory = self
            .ignored
            .iter()
            .flat_map(|it| it[0].ones())
            .map(|it| self.facts[it])
            .filter(|it| logged(it).is_some());
        let messages = self.ignored.iter().flat_map(|it| it[1].ones()).map(|it| self.facts[it]);
        let mut needed = memory.chain(
            messages.filter(|fact| self.queued.contains(&fact.relation) || self.is_logged(fact)),
        );
        needed.next().map_or(Ok(()), |fact| refuted(format!("{fact} cannot be ignored")))
    }

    pub(super) fn fact_of(&self, token: u32) -> &'a Fact {
        self.facts[self.tokens[token as usize].1 as usize]
    }

    pub(super) fn is_logged(&self, fact: &Fact) -> bool {
        self.has_logs && self.claims.program.marks(fact.relation).logged
    }

    fn queue_of(&self, sender: NodeId, token: u32) -> Name {
        let queue = self.claims.program.marks(self.fact_of(token).relation).queue;
        (self.tokens[token as usize].0, queue.map(|_| sender), queue.unwrap_or(token as usize))
    }

    fn with_queue_rules<T>(&self, work: impl FnOnce(queues::Rules<'_>) -> T) -> T {
        let program = self.claims.program;
        let is_lossy = &|token| program.marks(self.fact_of(token).relation).lossy;
        work(queues::Rules {
            cap: (self.many as u32 - 1).max(1),
            is_serial: program.is_serial(),
            is_lossy,
        })
    }

    /// The messages to `node` among `tokens`.
    fn inbox(&self, node: NodeId, tokens: impl Iterator<Item = u32>) -> Vec<u32> {
        let is_own =
            |token: &u32| matches!(self.tokens[*token as usize], (to, _, false) if to == node);
        tokens.filter(is_own).sorted_unstable().dedup().collect()
    }

    /// That each step, restart and crash from one local state, in each state that has it, stays in the invariant.
    fn check_local(&self, number: usize) -> Result<Sights, Objection> {
        let (claims, local) = (self.claims, &self.locals[number]);
        let (node, name) = (local.node, claims.name(local.node));
        let in_queues = |queues: &Queues| {
            self.inbox(node, queues.values().flatten().flat_map(|(batch, _)| batch).copied())
        };
        let inboxes = self.having[number]
            .iter()
            .map(|at| (self.inbox(node, self.states[*at].tokens.iter().copied()), *at));
        let inboxes =
            inboxes.sorted_unstable_by_key(|(inbox, _)| usize::MAX - inbox.len()).collect_vec();
        if inboxes.is_empty() {
            return Ok(Default::default());
        }
        let all = inboxes.iter().flat_map(|(inbox, at)| {
            inbox.iter().copied().chain(in_queues(&self.states[*at].key.queues))
        });
        let mut stepping = Stepping::new(self, local, all.collect_tree())?;
        let (mut known, mut sights) = (Vec::<Moves>::new(), Vec::new());
        for (inbox, at) in inboxes {
            let state = &self.states[at];
            self.check_faults(state, local)?;
            let receipts = self.with_queue_rules(|rules| rules.receipts(&state.key.queues, node));
            for (forced, left) in receipts
                .ok_or_else(|| Objection::TooLarge(format!("the queues to {name} are too long")))?
            {
                claims.cancel.check()?;
                let place = known
                    .iter()
                    .position(|it| it.forced == forced && includes(&it.inbox, &inbox))
                    .unwrap_or(known.len());
                if place == known.len() {
                    known.push(stepping.moves(&inbox, &forced)?);
                }
                let (Moves { steps, views, failures, .. }, has) =
                    (&known[place], |received: &&Vec<u32>| includes(&inbox, received));
                if failures.iter().any(|received| has(&received)) {
                    return refuted(format!(
                        "a step of {name} in the invariant has an evaluation error"
                    ));
                }
                for (ways, effect) in steps {
                    let stays = |received: &[u32]| {
                        self.stays(state, node, (received, &forced, &left), effect)
                    };
                    if let Some(received) =
                        ways.iter().filter(has).find(|received| !stays(received))
                    {
                        let facts =
                            received.iter().chain(&forced).map(|token| self.fact_of(*token));
                        return refuted(format!(
                            "a step of {name} that receives {{{}}} leaves the invariant",
                            facts.format(", ")
                        ));
                    }
                }
                let seen =
                    views.iter().filter(|(ways, _)| ways.iter().any(|received| has(&received)));
                sights.extend(seen.map(|(_, view)| (at, (*view as usize, in_queues(&left)))));
            }
        }
        Ok((Vec::from_iter(stepping.views), sights))
    }

    fn is_listed(&self, state: &State) -> bool {
        self.by_key
            .get(&state.key)
            .into_iter()
            .flatten()
            .any(|other| includes(&self.states[*other].tokens, &state.tokens))
    }

    /// Whether a message goes to a node that has crashed, or that ignores it.
    fn is_ignored(&self, locals: &[u32], (to, fact, is_held): Sent) -> bool {
        let ignores =
            |local: &Local| fact.is_some_and(|fact| self.ignored[local.ignored][1][fact as usize]);
        !is_held && self.locals.get_index(locals[to.index()] as usize).is_none_or(ignores)
    }

    fn number(&self, (to, fact, is_held): Sent) -> Option<u32> {
        self.tokens.get_index_of(&(to, fact?, is_held)).map(|token| token as u32)
    }

    /// Counts one more copy, or as many as there can be of a duplicating message. `None` if it is not listed.
    fn add(&self, state: &mut State, sent: Sent) -> Option<()> {
        if self.is_ignored(&state.key.locals, sent) {
            return Some(());
        }
        let token = self.number(sent)?;
        let place = state.tokens.partition_point(|it| *it < token);
        let copies = state.tokens[place..].iter().take_while(|it| **it == token).count();
        let wanted = match self.claims.program.marks(self.fact_of(token).relation).duplicating {
            _ if sent.2 => 1,
            true => self.many,
            false => self.many.min(copies + 1),
        };
        state
            .tokens
            .splice(place..place, std::iter::repeat_n(token, wanted.saturating_sub(copies)));
        Some(())
    }

    fn message(&self, to: NodeId, fact: &Fact) -> Sent {
        (to, self.facts.get_index_of(fact).map(|number| number as u32), false)
    }

    /// That the crash and the restart of a node, if they are allowed, lead into the invariant.
    fn check_faults(&self, state: &State, local: &Local) -> Result<(), Objection> {
        let (Claims { program, faults, .. }, node) = (self.claims, local.node);
        let (given, name) = (&program.nodes()[node], self.claims.name(node));
        let crashed = state.key.locals.iter().filter(|local| **local == CRASHED).count();
        if !given.is_reliable && crashed < faults.crash.min(state.key.locals.len() - 1) {
            let mut next = state.clone();
            next.key.locals[node.index()] = CRASHED;
            next.key.queues.retain(|(to, ..), _| *to != node);
            next.tokens.retain(
                |token| !matches!(self.tokens[*token as usize], (to, _, false) if to == node),
            );
            let mut notices =
                program.marked(|it| it.detector).cartesian_product(program.nodes().indices());
            let is_told = notices.all(|(relation, to)| {
                self.add(&mut next, self.message(to, &Fact::new(relation, [name]))).is_some()
            });
            if !is_told || !self.is_listed(&next) {
                return refuted(format!("a crash of {name} leaves the invariant"));
            }
        }
        let (start, memory) =
            (Fact::start(), || local.memory.iter().map(|it| (*it, self.facts[*it as usize])));
        let has_stepped =
            (local.step > 0 || given.timed.is_empty()) && memory().all(|(_, fact)| *fact != start);
        if given.is_reliable || state.key.restarts >= faults.restart || !has_stepped {
            return Ok(());
        }
        let kept = memory()
            .filter(|(_, fact)| program.marks(fact.relation).durable || logged(fact).is_some());
        let (mut kept, replays) = (
            kept.map(|(number, _)| Some(number)).collect_vec(),
            memory().filter_map(|(_, fact)| logged(fact)).collect_vec(),
        );
        if given.timed_at(0).contains(&start) || !replays.is_empty() {
            kept.push(self.facts.get_index_of(&start).map(|number| number as u32));
        } else if kept.len() == local.memory.len() {
            return Ok(());
        }
        let target = kept
            .into_iter()
            .sorted_unstable()
            .collect::<Option<_>>()
            .and_then(|memory| self.locals.get_index_of(&Local { memory, ..*local }));
        let mut next = state.clone();
        (next.key.locals[node.index()], next.key.restarts) =
            (target.map_or(CRASHED, |it| it as u32), state.key.restarts + 1);
        let is_replayed = target.is_some()
            && replays.iter().all(|fact| self.add(&mut next, self.message(node, fact)).is_some());
        if is_replayed && self.is_listed(&next) {
            Ok(())
        } else {
            refuted(format!("a restart of {name} leaves the invariant"))
        }
    }

    /// Whether a step of `node` from a listed `state` leads into the invariant. It has `received` some tokens,
    /// and has taken those that are `forced` from the queues, of which some are `left`.
    fn stays(
        &self,
        state: &State,
        node: NodeId,
        (received, forced, left): (&[u32], &BTreeSet<u32>, &Queues),
        effect: &Effect,
    ) -> bool {
        let (program, State { key, tokens }) = (self.claims.program, state);
        let is_duplicating = |token: &u32| program.marks(self.fact_of(*token).relation).duplicating;
        let is_many = |token: u32| tokens.iter().filter(|it| **it == token).count() >= self.many;
        let is_received =
            |fact: &u32| received.iter().any(|token| self.tokens[*token as usize].1 == *fact);
        let may_store =
            !program.is_serial() && self.claims.faults.restart == 0 && self.queued.is_empty();
        if may_store
            && effect.added.as_ref().is_some_and(|added| added.iter().all(is_received))
            && effect.sent.iter().all(|sent| {
                self.is_ignored(&key.locals, *sent) || self.number(*sent).is_some_and(is_many)
            })
        {
            return true;
        }
        let is_queued = |(_, fact, is_held): &Sent| {
            !is_held
                && fact.is_some_and(|it| self.queued.contains(&self.facts[it as usize].relation))
        };
        effect.targets.iter().any(|target| {
            let mut next = State {
                key: Key { locals: key.locals.clone(), queues: left.clone(), ..*key },
                tokens: tokens.clone(),
            };
            next.key.locals[node.index()] = *target;
            for token in received.iter().filter(|token| !is_many(**token) && !is_duplicating(token))
            {
                next.tokens.remove(next.tokens.partition_point(|it| it < token));
            }
            next.tokens.retain(|token| {
                let (to, fact, is_held) = self.tokens[*token as usize];
                to != node || !self.is_ignored(&next.key.locals, (to, Some(fact), is_held))
            });
            let repeats = forced
                .iter()
                .filter(|token| is_duplicating(token))
                .map(|token| self.message(node, self.fact_of(*token)));
            let mut counted =
                effect.sent.iter().copied().filter(|sent| !is_queued(sent)).chain(repeats);
            let queued = effect
                .sent
                .iter()
                .filter(|sent| is_queued(sent) && !self.is_ignored(&key.locals, **sent));
            let queued: Option<Vec<_>> = queued.map(|sent| self.number(*sent)).collect();
            counted.all(|sent| self.add(&mut next, sent).is_some())
                && queued.is_some_and(|queued| self.stays_after_losses(next, node, &queued))
        })
    }

    /// Whether `state` is listed once `sender` has put some of `sent` into their queues, and has lost the others.
    fn stays_after_losses(&self, state: State, sender: NodeId, sent: &[u32]) -> bool {
        if sent.is_empty() {
            return self.is_listed(&state);
        }
        let may_lose = |token: &&u32| {
            self.tokens[**token as usize].0 != sender
                && !self.claims.program.marks(self.fact_of(**token).relation).lossy
        };
        let room = self.claims.faults.lose.saturating_sub(state.key.lost);
        sent.iter().filter(may_lose).powerset().take_while(|lost| lost.len() <= room).all(|lost| {
            let (mut next, mut batches) = (state.clone(), BTreeMap::<_, Vec<_>>::new());
            next.key.lost += lost.len();
            for token in sent.iter().filter(|token| !lost.contains(token)).ordered() {
                batches.entry(self.queue_of(sender, *token)).or_default().push(*token);
            }
            for (name, batch) in batches {
                let runs =
                    next.key.queues.remove(&name).into_iter().flatten().chain([(batch, Some(1))]);
                next.key.queues.insert(name, self.with_queue_rules(|rules| rules.joined(runs)));
            }
            self.is_listed(&next)
        })
    }
}
