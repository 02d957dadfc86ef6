//! The moves of one node, and the tokens that they take and make. Facts, tokens, local states and moves go
//! by the numbers that the node's automaton has given them.

use fixedbitset::FixedBitSet;
use smallvec::SmallVec;

use crate::data::NodeId;

/// The numbers of some tokens, in order.
pub(super) type Tokens = SmallVec<[u32; 4]>;

/// What a global state counts: a message in flight, or that a node has held a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Token {
    pub(super) node: NodeId,
    pub(super) fact: u32,
    pub(super) kind: TokenKind,
    pub(super) is_lossy: bool,
    /// Once it is counted it is many, since it can arrive again and again.
    pub(super) is_duplicating: bool,
    /// The copies that steps send are on a link. Only repeats and replays are counted.
    pub(super) is_linked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum TokenKind {
    Message { is_persisted: bool },
    Record,
}

#[derive(Debug)]
pub(super) struct Move {
    pub(super) from: u32,
    pub(super) next: u32,
    pub(super) received: Tokens,
    /// What it must not receive, if loops are sought or the message is linked. Any other message makes no
    /// difference, except under `#serial`, where it receives no other.
    pub(super) refused: Tokens,
    /// The numbers of the facts that it chooses.
    pub(super) chosen: Tokens,
    pub(super) sent: Tokens,
    /// If loops are sought: its watched facts.
    pub(super) view: u32,
    /// It only adds some of its receipts to the memory, so the next step could receive them instead.
    pub(super) only_stores: bool,
}

/// What a search for steps reads off a step: its watched facts, or an evaluation error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Observation {
    View(u32),
    BadArithmetic,
    PastMaxInt,
}

/// What a step must receive, refuse and choose to give an observation, as in a [`Move`].
#[derive(Clone, Debug, Default)]
pub(super) struct Needs {
    pub(super) received: Tokens,
    pub(super) refused: Tokens,
    pub(super) chosen: Tokens,
}

/// What a node can do in one local state, while it has only messages from one inbox.
pub(super) struct Menu {
    pub(super) node: NodeId,
    /// The local state after a restart, and its replays, if a restart would change anything.
    pub(super) restart: Option<(u32, Tokens)>,
    pub(super) inbox: FixedBitSet,
    pub(super) moves: Vec<u32>,
    /// Those of the moves for which no two smaller ones are known to stand.
    pub(super) whole: Vec<u32>,
    /// The moves that change no memory, of those that were in `whole` when the menu was made.
    pub(super) loops: Vec<u32>,
    pub(super) observations: Vec<(Needs, Observation)>,
}

impl Menu {
    /// Under `#serial`, what one message does is independent of the others. So this menu, which is for
    /// further messages, and one that is `known` together make the menu for them all.
    pub(super) fn join(mut self, known: &Self, moves: &[Move]) -> Self {
        let lists = [
            (&mut self.moves, &known.moves),
            (&mut self.whole, &known.whole),
            (&mut self.loops, &known.loops),
        ];
        for (own, known) in lists {
            own.retain(|by| !moves[*by as usize].received.is_empty());
            own.splice(..0, known.iter().copied());
        }
        self.observations.retain(|(needs, _)| !needs.received.is_empty());
        self.observations.splice(..0, known.observations.iter().cloned());
        self.inbox.union_with(&known.inbox);
        self
    }
}

/// Whether the sorted `whole` has all of the sorted `part`.
pub(super) fn is_within(part: &[u32], whole: &[u32]) -> bool {
    let mut whole = whole.iter();
    part.iter().all(|one| whole.any(|other| other == one))
}
