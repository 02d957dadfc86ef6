//! Raft as in `examples/protocols/raft.ded`, with one event for each step.
//!
//! The network is a set: a message may arrive at any number of steps, or at none. These states are
//! left out, since they lead to no other terms, votes, logs, commit indexes or leaders:
//!
//! - A message is dropped once it can never change anything, such as one from an earlier term.
//! - A candidate counts its votes, and a voter remembers only that it has voted in its term.
//! - A leader commits at the step at which `stored` arrives, and not at the next.
//! - A restart that would lose nothing is not taken.
//!
//! Appends and their answers are filed under their term, not their sender. That needs each term to
//! have one leader, so "two leaders in a term" also fails if the two lead at different times.
//! No server then names another, and sorting the servers removes all symmetry.

use std::array;
use std::hash::{Hash, Hasher};

use stateright::{Model, Property};

pub const MOST_TERMS: usize = 4;
pub const MOST_ENTRIES: usize = 4;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub terms: u8,
    pub entries: u8,
    pub restarts: u8,
    /// A bug: a voter does not compare logs.
    pub blind: bool,
    /// A bug: a restart forgets the vote.
    pub revote: bool,
    /// A leader sends every append as soon as it can, and not at a step of its own. Since any
    /// message may be lost, the servers reach the same states.
    pub eager: bool,
}

pub struct Raft<const SERVERS: usize>(pub Options);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Role {
    #[default]
    Follower,
    Candidate,
    Leader,
}

/// A server and its messages. Terms and indexes start at 1, and `slot` gives their place in arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Server {
    term: u8,
    role: Role,
    voted: bool,
    last: u8,
    commit: u8,
    /// For a candidate: the votes sent to it, and those received.
    votes: u8,
    ballots: u8,
    /// A bit for each sender of those votes. Kept only with `revote`, where one may vote twice.
    backers: u8,
    /// The term of each entry, or 0.
    log: [u8; MOST_ENTRIES],
    /// By term: the rank of the log in this server's canvass, or 0 if none is in flight.
    canvass: [u8; MOST_TERMS],
    /// By term and index: bit k is an append to this server with commit index k.
    appends: [[u8; MOST_ENTRIES]; MOST_TERMS],
    /// By term: bit i is this server's `stored` for entry i, in flight to the leader.
    stored: [u8; MOST_TERMS],
    /// By term: the highest of them that has arrived.
    matched: [u8; MOST_TERMS],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State<const SERVERS: usize> {
    servers: [Server; SERVERS],
    /// By term and index: the appends in flight carry 16 * the entry before + the entry.
    payloads: [[u8; MOST_ENTRIES]; MOST_TERMS],
    /// How many are left.
    restarts: u8,
    /// A bit for each term that has had a leader.
    won: u8,
    won_twice: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Timeout,
    Canvass { term: u8, candidate: usize },
    Vote,
    Request,
    Replicate { follower: usize, index: u8 },
    Append { term: u8, index: u8, commit: u8 },
    Stored { follower: usize, index: u8 },
    Restart,
}

fn slot(number: u8) -> usize {
    usize::from(number - 1)
}

/// Bits 0 to `bit`.
fn up_to(bit: u8) -> u8 {
    (2 << bit) - 1
}

fn bits(mut set: u8) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let bit = (set != 0).then(|| set.trailing_zeros() as u8)?;
        set &= set - 1;
        Some(bit)
    })
}

impl Server {
    fn entry(&self, index: u8) -> u8 {
        if index == 0 { 0 } else { self.log[slot(index)] }
    }

    fn committed(&self) -> &[u8] {
        &self.log[..usize::from(self.commit.min(self.last))]
    }

    fn take_role(&mut self, role: Role) {
        (self.role, self.votes, self.ballots, self.backers) = (role, 0, 0, 0);
    }

    /// The commit indexes that can never tell this server anything new.
    fn known(&self, restarts: u8) -> u8 {
        up_to(if restarts == 0 { self.commit } else { 0 })
    }

    /// Every field, in a few words that are quick to compare and to hash.
    fn words(&self) -> [u64; 5] {
        let word = |low, high| {
            u64::from(u32::from_le_bytes(low)) | u64::from(u32::from_le_bytes(high)) << 32
        };
        [
            word(
                [self.term, self.role as u8, self.voted.into(), self.last],
                [self.commit, self.votes, self.ballots, self.backers],
            ),
            word(self.log, self.canvass),
            word(self.appends[0], self.appends[1]),
            word(self.appends[2], self.appends[3]),
            word(self.stored, self.matched),
        ]
    }
}

impl<const SERVERS: usize> Hash for State<SERVERS> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.servers.iter().flat_map(Server::words).for_each(|word| hasher.write_u64(word));
        hasher.write(self.payloads.as_flattened());
        hasher.write_u32(u32::from_le_bytes([self.restarts, self.won, self.won_twice.into(), 0]));
    }
}

impl<const SERVERS: usize> State<SERVERS> {
    /// The same state with its servers renamed into sorted order.
    pub fn representative(&self) -> Self {
        let words = self.servers.each_ref().map(Server::words);
        let mut order: [usize; SERVERS] = array::from_fn(|server| server);
        order.sort_unstable_by_key(|&server| &words[server]);
        let servers = order.map(|old| {
            let mut server = self.servers[old];
            if server.backers != 0 {
                let renamed = |new: usize| (server.backers >> order[new] & 1) << new;
                server.backers = (0..SERVERS).map(renamed).sum();
            }
            server
        });
        Self { servers, ..*self }
    }

    fn all_pairs(&self, holds: impl Fn(&Server, &Server) -> bool) -> bool {
        (0..SERVERS).all(|x| (0..x).all(|y| holds(&self.servers[x], &self.servers[y])))
    }

    fn step_down(&mut self, me: usize) {
        let Server { role, term, .. } = self.servers[me];
        if role == Role::Leader {
            for server in &mut self.servers {
                (server.stored[slot(term)], server.matched[slot(term)]) = (0, 0);
            }
        }
        self.servers[me].take_role(Role::Follower);
    }

    fn hear(&mut self, me: usize, term: u8) {
        if term > self.servers[me].term {
            self.step_down(me);
            (self.servers[me].term, self.servers[me].voted) = (term, false);
        }
    }

    fn fits(&self, me: usize, term: u8, index: u8) -> bool {
        self.servers[me].entry(index - 1) == self.payloads[slot(term)][slot(index)] >> 4
    }

    /// Whether this append is not yet in flight, and could still change its addressee.
    fn is_news(&self, me: usize, follower: usize, index: u8) -> bool {
        let (from, to) = (&self.servers[me], &self.servers[follower]);
        let has_entry = to.term == from.term && to.entry(index) == from.entry(index);
        let known = if has_entry { to.known(self.restarts) } else { 0 };
        let old = to.appends[slot(from.term)][slot(index)] | known;
        follower != me && to.term <= from.term && old & 1 << from.commit.min(index) == 0
    }

    fn send(&mut self, me: usize, follower: usize, index: u8) {
        let from = self.servers[me];
        let (t, i) = (slot(from.term), slot(index));
        self.servers[follower].appends[t][i] |= 1 << from.commit.min(index);
        self.payloads[t][i] = 16 * from.entry(index - 1) + from.entry(index);
    }

    fn on_append(&mut self, me: usize, term: u8, index: u8, commit: u8) {
        self.hear(me, term);
        if !self.fits(me, term, index) {
            return;
        }
        let entry = self.payloads[slot(term)][slot(index)] & 15;
        let awaits =
            |one: &Server| one.role == Role::Leader && one.term == term && index > one.commit;
        // Only an entry of the leader's own term can move its commit index.
        let awaited = entry == term && self.servers.iter().any(awaits);
        let server = &mut self.servers[me];
        if server.entry(index) != entry {
            server.log[slot(index)..].fill(0);
            (server.log[slot(index)], server.last) = (entry, index);
            server.stored[slot(term)] |= u8::from(awaited) << index;
        }
        server.commit = server.commit.max(commit);
    }

    fn on_stored(&mut self, me: usize, follower: usize, index: u8) {
        let leader = self.servers[me];
        let t = slot(leader.term);
        self.servers[follower].matched[t] = index;
        self.servers[follower].stored[t] &= !up_to(index);
        let copies = |i| self.servers.iter().filter(|one| one.matched[t] >= i).count();
        let is_safe = |&i: &u8| leader.entry(i) == leader.term && copies(i) >= SERVERS / 2;
        if let Some(commit) = (leader.commit + 1..=index).rfind(is_safe) {
            self.servers[me].commit = commit;
            for server in &mut self.servers {
                server.stored[t] &= !up_to(commit);
                if server.matched[t] <= commit {
                    server.matched[t] = 0;
                }
            }
        }
    }
}

impl<const SERVERS: usize> Raft<SERVERS> {
    /// The other servers that a majority needs.
    const NEEDED: u8 = (SERVERS / 2) as u8;

    /// Higher for a log that is more up to date, and never 0.
    fn rank(&self, server: &Server) -> u8 {
        if self.0.blind { 1 } else { 1 + 8 * server.entry(server.last) + server.last }
    }

    fn grants(&self, voter: &Server, rank: u8) -> bool {
        !voter.voted && rank >= self.rank(voter)
    }

    fn on_canvass(&self, state: &mut State<SERVERS>, me: usize, term: u8, candidate: usize) {
        state.hear(me, term);
        if !self.grants(&state.servers[me], state.servers[candidate].canvass[slot(term)]) {
            return;
        }
        state.servers[me].voted = true;
        let to = &mut state.servers[candidate];
        if to.role == Role::Candidate && to.term == term && to.votes < Self::NEEDED {
            to.votes += u8::from(to.backers & 1 << me == 0);
            to.backers |= u8::from(self.0.revote) << me;
        }
    }

    /// Drops the messages that this server's state has made useless.
    fn prune(&self, state: &mut State<SERVERS>, me: usize) {
        let server = state.servers[me];
        let may_forget = self.0.revote && state.restarts > 0;
        for term in 1..server.term + 1 {
            let t = slot(term);
            let may_vote =
                |one: &Server| one.term < term || one.term == term && (!one.voted || may_forget);
            if !state.servers.iter().any(may_vote) {
                state.servers.iter_mut().for_each(|one| one.canvass[t] = 0);
            }
            for i in (0..MOST_ENTRIES).filter(|&i| server.appends[t][i] != 0) {
                if term < server.term {
                    state.servers[me].appends[t][i] = 0;
                } else if server.log[i] == state.payloads[t][i] & 15 {
                    state.servers[me].appends[t][i] &= !server.known(state.restarts);
                }
                if state.servers.iter().all(|one| one.appends[t][i] == 0) {
                    state.payloads[t][i] = 0;
                }
            }
        }
    }

    fn arrivals(&self, state: &State<SERVERS>, me: usize, mut offer: impl FnMut(Event)) {
        let server = &state.servers[me];
        for term in server.term.max(1)..self.0.terms + 1 {
            let is_later = term > server.term;
            for candidate in (0..SERVERS).filter(|&candidate| candidate != me) {
                let rank = state.servers[candidate].canvass[slot(term)];
                if rank != 0 && (is_later || self.grants(server, rank)) {
                    offer(Event::Canvass { term, candidate });
                }
            }
            for index in 1..self.0.entries + 1 {
                if is_later || state.fits(me, term, index) {
                    bits(server.appends[slot(term)][slot(index)])
                        .for_each(|commit| offer(Event::Append { term, index, commit }));
                }
            }
        }
        if server.ballots < server.votes {
            offer(Event::Vote);
        }
        if server.role == Role::Leader {
            for follower in 0..SERVERS {
                bits(state.servers[follower].stored[slot(server.term)])
                    .for_each(|index| offer(Event::Stored { follower, index }));
            }
        }
    }

    fn choices(&self, state: &State<SERVERS>, me: usize, mut offer: impl FnMut(Event)) {
        let server = &state.servers[me];
        if server.role == Role::Leader {
            if server.last < self.0.entries {
                offer(Event::Request);
            }
            if !self.0.eager {
                Self::appends(server.last)
                    .filter(|&(follower, index)| state.is_news(me, follower, index))
                    .for_each(|(follower, index)| offer(Event::Replicate { follower, index }));
            }
        } else if server.term < self.0.terms {
            offer(Event::Timeout);
        }
        let forgets_vote = self.0.revote && server.voted;
        let loses = server.role != Role::Follower || server.commit > 0 || forgets_vote;
        if state.restarts > 0 && loses {
            offer(Event::Restart);
        }
    }

    /// Each addressee with each index up to `last`.
    fn appends(last: u8) -> impl Iterator<Item = (usize, u8)> {
        (0..SERVERS).flat_map(move |follower| (1..last + 1).map(move |index| (follower, index)))
    }
}

impl<const SERVERS: usize> Model for Raft<SERVERS> {
    type State = State<SERVERS>;
    type Action = (usize, Event);

    fn init_states(&self) -> Vec<Self::State> {
        vec![State {
            servers: [Server::default(); SERVERS],
            payloads: Default::default(),
            restarts: self.0.restarts,
            won: 0,
            won_twice: false,
        }]
    }

    fn actions(&self, state: &Self::State, actions: &mut Vec<Self::Action>) {
        // The search takes the last action first, and finds bugs sooner by delivering messages.
        for me in 0..SERVERS {
            self.choices(state, me, |event| actions.push((me, event)));
        }
        for me in 0..SERVERS {
            self.arrivals(state, me, |event| actions.push((me, event)));
        }
    }

    fn next_state(&self, last: &Self::State, (me, event): Self::Action) -> Option<Self::State> {
        let mut state = *last;
        match event {
            Event::Timeout => {
                state.hear(me, last.servers[me].term + 1);
                let server = &mut state.servers[me];
                (server.role, server.voted) = (Role::Candidate, true);
                server.canvass[slot(server.term)] = self.rank(server);
                self.prune(&mut state, me);
            }
            Event::Canvass { term, candidate } => {
                self.on_canvass(&mut state, me, term, candidate);
                self.prune(&mut state, me);
            }
            Event::Vote => {
                let server = &mut state.servers[me];
                server.ballots += 1;
                if server.ballots == Self::NEEDED {
                    server.take_role(Role::Leader);
                    state.won_twice |= state.won & 1 << server.term != 0;
                    state.won |= 1 << server.term;
                }
            }
            Event::Request => {
                let server = &mut state.servers[me];
                server.last += 1;
                server.log[slot(server.last)] = server.term;
            }
            Event::Replicate { follower, index } => state.send(me, follower, index),
            Event::Append { term, index, commit } => {
                state.on_append(me, term, index, commit);
                self.prune(&mut state, me);
            }
            Event::Stored { follower, index } => state.on_stored(me, follower, index),
            Event::Restart => {
                state.restarts -= 1;
                state.step_down(me);
                state.servers[me].commit = 0;
                state.servers[me].voted &= !self.0.revote;
                (0..SERVERS).for_each(|server| self.prune(&mut state, server));
            }
        }
        if self.0.eager && state.servers[me].role == Role::Leader {
            for (follower, index) in Self::appends(state.servers[me].last) {
                if state.is_news(me, follower, index) {
                    state.send(me, follower, index);
                }
            }
        }
        Some(state)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        let mut properties = vec![
            Property::<Self>::always("one leader in a term", |_, state| !state.won_twice),
            Property::<Self>::always("logs match", |_, state| {
                state.all_pairs(|x, y| {
                    let meet = |i: usize| x.log[i] != 0 && x.log[i] == y.log[i];
                    (1..MOST_ENTRIES).all(|i| !meet(i) || meet(i - 1))
                })
            }),
            Property::<Self>::always("a leader has every committed entry", |_, state| {
                let lacks = |x: &Server, y: &Server| {
                    x.role == Role::Leader && x.term > y.term && !x.log.starts_with(y.committed())
                };
                state.all_pairs(|x, y| !lacks(x, y) && !lacks(y, x))
            }),
            Property::<Self>::always("commits agree", |_, state| {
                state.all_pairs(|x, y| x.committed().iter().zip(y.committed()).all(|(e, f)| e == f))
            }),
        ];
        if self.0.terms >= 2 && self.0.entries >= 2 {
            properties.push(Property::<Self>::sometimes("two terms commit", |_, state| {
                state.servers.iter().any(|server| server.committed().starts_with(&[1, 2]))
            }));
        }
        properties
    }
}
