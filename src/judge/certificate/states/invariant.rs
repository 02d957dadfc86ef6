//! The states that a certificate lists, and how to look one up.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::queues::{self, Name, Queues};
use crate::data::{Auxiliary, Fact, NodeId, Relation};
use crate::judge::certificate::Claims;

/// In place of the local state of a node that has crashed.
pub(super) const CRASHED: u32 = u32::MAX;

/// A copy of a message in flight to `node`, or the record that `node` has held a fact.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Token {
    pub(super) node: NodeId,
    pub(super) fact: u32,
    pub(super) is_held: bool,
}

/// A token that a step or a fault makes, which the certificate may have failed to list.
#[derive(Clone, Copy)]
pub(super) struct Sent {
    pub(super) node: NodeId,
    /// `None` if the fact is not listed.
    pub(super) fact: Option<u32>,
    pub(super) is_held: bool,
}

/// The facts that may or may not be in a node's memory, and in flight to it.
pub(super) struct Ignored {
    pub(super) memory: FixedBitSet,
    pub(super) messages: FixedBitSet,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct Local {
    pub(super) node: NodeId,
    pub(super) step: u32,
    pub(super) memory: Vec<u32>,
    pub(super) ignored: usize,
}

/// What must be equal in a listed state that stands for another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key {
    /// One for each node, in order.
    pub(super) locals: Vec<u32>,
    pub(super) lost: usize,
    pub(super) restarts: usize,
    pub(super) queues: Queues,
}

#[derive(Clone)]
pub(super) struct State {
    pub(super) key: Key,
    /// Sorted, each as often as the state has it.
    pub(super) tokens: Vec<u32>,
}

/// The certificate, with its numbers checked, and with one number for things that it lists twice.
pub(super) struct Invariant<'a> {
    pub(super) claims: &'a Claims<'a>,
    /// A state that has a token this often stands for any number of copies.
    pub(super) many: usize,
    pub(super) facts: IndexSet<&'a Fact, FxBuildHasher>,
    pub(super) tokens: IndexSet<Token, FxBuildHasher>,
    pub(super) ignored: Vec<Ignored>,
    pub(super) locals: IndexSet<Local, FxBuildHasher>,
    pub(super) states: Vec<State>,
    pub(super) by_key: FxHashMap<Key, Vec<usize>>,
    /// For each local state, the states that have it.
    pub(super) having: Vec<Vec<usize>>,
    /// The relations whose messages go into queues: those of a `#fifo`, those that `flying` reads, and
    /// any other that the certificate has there.
    pub(super) queued: FxHashSet<Relation>,
    /// Whether nodes keep the messages of `#logged` relations, to get them again after a restart.
    pub(super) has_logs: bool,
}

impl<'a> Invariant<'a> {
    pub(super) fn fact_of(&self, token: u32) -> &'a Fact {
        self.facts[self.tokens[token as usize].fact as usize]
    }

    /// `None` if the fact is not listed.
    pub(super) fn fact_number(&self, fact: &Fact) -> Option<u32> {
        self.facts.get_index_of(fact).map(|number| number as u32)
    }

    pub(super) fn is_message_to(&self, node: NodeId, token: u32) -> bool {
        let token = self.tokens[token as usize];
        token.node == node && !token.is_held
    }

    pub(super) fn is_logged(&self, fact: &Fact) -> bool {
        self.has_logs && self.claims.program.marks(fact.relation).logged
    }

    pub(super) fn queue_of(&self, sender: NodeId, token: u32) -> Name {
        let queue = self.claims.program.marks(self.fact_of(token).relation).queue;
        (self.tokens[token as usize].node, queue.map(|_| sender), queue.unwrap_or(token as usize))
    }

    pub(super) fn with_queue_rules<T>(&self, work: impl FnOnce(queues::Rules<'_>) -> T) -> T {
        let program = self.claims.program;
        let is_lossy = &|token| program.marks(self.fact_of(token).relation).lossy;
        work(queues::Rules {
            cap: (self.many as u32 - 1).max(1),
            is_serial: program.is_serial(),
            is_lossy,
        })
    }

    /// Whether a listed state has the same key, and at least these tokens.
    pub(super) fn is_listed(&self, state: &State) -> bool {
        self.by_key
            .get(&state.key)
            .into_iter()
            .flatten()
            .any(|other| includes(&self.states[*other].tokens, &state.tokens))
    }

    /// Whether a message goes to a node that has crashed, or that ignores it.
    pub(super) fn is_ignored(&self, locals: &[u32], Sent { node, fact, is_held }: Sent) -> bool {
        let ignores = |local: &Local| {
            fact.is_some_and(|fact| self.ignored[local.ignored].messages[fact as usize])
        };
        !is_held && self.locals.get_index(locals[node.index()] as usize).is_none_or(ignores)
    }

    pub(super) fn number(&self, Sent { node, fact, is_held }: Sent) -> Option<u32> {
        self.tokens.get_index_of(&Token { node, fact: fact?, is_held }).map(|token| token as u32)
    }

    /// Counts one more copy, or as many as there can be of a duplicating message. `None` if it is not listed.
    pub(super) fn add(&self, state: &mut State, sent: Sent) -> Option<()> {
        if self.is_ignored(&state.key.locals, sent) {
            return Some(());
        }
        let token = self.number(sent)?;
        let place = state.tokens.partition_point(|it| *it < token);
        let copies = state.tokens[place..].iter().take_while(|it| **it == token).count();
        let wanted = match self.claims.program.marks(self.fact_of(token).relation).duplicating {
            _ if sent.is_held => 1,
            true => self.many,
            false => self.many.min(copies + 1),
        };
        state
            .tokens
            .splice(place..place, std::iter::repeat_n(token, wanted.saturating_sub(copies)));
        Some(())
    }

    pub(super) fn message(&self, to: NodeId, fact: &Fact) -> Sent {
        Sent { node: to, fact: self.fact_number(fact), is_held: false }
    }
}

/// Whether the sorted `whole` has each of the sorted `part`, as often.
pub(super) fn includes(whole: &[u32], part: &[u32]) -> bool {
    let mut whole = whole.iter();
    part.iter().all(|one| whole.any(|other| other == one))
}

/// The message that `fact` keeps in a node's log, if it is such an entry.
pub(super) fn logged(fact: &Fact) -> Option<Fact> {
    fact.relation
        .as_auxiliary()
        .filter(|(what, _)| *what == Auxiliary::Logged)
        .map(|(_, of)| fact.under(of))
}
