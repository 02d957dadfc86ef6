//! What one step of a trace receives, gains, loses and sends. Tables, diagrams and the page's
//! inspector all start from this, and differ in how much of it they show.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::data::{Fact, Relation};
use crate::model::trace::{Message, Step, StepId, Trace};
use crate::program::{Program, RuleKind};

pub(super) struct Account<'a> {
    pub(super) received: Vec<Receipt<'a>>,
    /// The input of this step alone.
    pub(super) timed: Vec<&'a Fact>,
    /// The facts that start to hold, but for those that are received or are input at every step.
    pub(super) gained: Vec<&'a Fact>,
    /// The same for the facts that held at the step before as well.
    pub(super) unchanged: Vec<&'a Fact>,
    pub(super) gone: Vec<Gone<'a>>,
    pub(super) sent: Vec<Sent<'a>>,
}

pub(super) struct Receipt<'a> {
    pub(super) fact: &'a Fact,
    /// Empty if it is sent in a later round of a loop, or if a faulty log makes it up.
    pub(super) senders: &'a [Sender],
    /// It did not hold at the step before.
    pub(super) fresh: bool,
}

/// Those in the past sort first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Sender {
    /// The receiving step leads to this one.
    pub(super) in_future: bool,
    pub(super) at: StepId,
}

/// A fact that held at the step before, and does not at this one.
pub(super) struct Gone<'a> {
    pub(super) fact: &'a Fact,
    /// Its relation heads an inductive rule, so a reader expects it to stay.
    pub(super) remembered: bool,
    /// The step before received it.
    pub(super) was_received: bool,
}

pub(super) struct Sent<'a> {
    pub(super) message: &'a Message,
    pub(super) into_past: bool,
    /// The step before sent it too.
    pub(super) repeated: bool,
}

/// Gives the account of any step of one trace.
pub(super) struct Accounts<'a> {
    /// Without it, input counts as derived, and nothing as remembered.
    program: Option<&'a Program>,
    trace: &'a Trace,
    senders: FxHashMap<(StepId, &'a Fact), Vec<Sender>>,
    /// The sending and the receiving step of each message into the past.
    backward: FxHashSet<(StepId, StepId)>,
    remembered: FxHashSet<Relation>,
}

impl<'a> Accounts<'a> {
    pub(super) fn new(program: Option<&'a Program>, trace: &'a Trace) -> Self {
        let backward = trace.messages_into_past().map(|sent| (sent.from, sent.to));
        let backward: FxHashSet<_> = backward.collect();
        let mut senders: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (at, to, fact) in trace.deliveries() {
            let sender = Sender { in_future: backward.contains(&(at, to)), at };
            senders.entry((to, fact)).or_default().push(sender);
        }
        let rules = program.into_iter().flat_map(Program::rules);
        let inductive = rules.filter(|rule| rule.kind == RuleKind::Inductive);
        let remembered = inductive.map(|rule| rule.head.relation).collect();
        Self { program, trace, senders, backward, remembered }
    }

    pub(super) fn of(&self, at: StepId) -> Account<'_> {
        let step = &self.trace[at];
        let before = self.trace.node_traces[at.node].steps.raw[..at.time.index()].last();
        let held = before.map_or(&[][..], |before| &before.facts);
        let node = self.program.map(|program| &program.nodes()[at.node]);
        let input = node.map_or(&[][..], |node| &node.facts);
        let own = step.facts.iter().filter(|fact| !has(&step.received, fact) && !has(input, fact));
        let (unchanged, gained) = own.partition(|fact| has(held, fact));
        let received = step.received.iter().map(|fact| Receipt {
            fact,
            senders: self.senders.get(&(at, fact)).map_or(&[], Vec::as_slice),
            fresh: !has(held, fact),
        });
        let gone = held.iter().filter(|fact| !has(&step.facts, fact)).map(|fact| Gone {
            fact,
            remembered: self.remembered.contains(&fact.relation),
            was_received: before.is_some_and(|before| has(&before.received, fact)),
        });
        let sent = step.sent.iter().map(|message| Sent {
            message,
            into_past: message.arrival().is_some_and(|to| self.backward.contains(&(at, to))),
            repeated: before.is_some_and(|before| sends(before, message)),
        });
        Account {
            received: received.collect(),
            timed: node.into_iter().flat_map(|node| node.timed_at(at.time.index())).collect(),
            gained,
            unchanged,
            gone: gone.collect(),
            sent: sent.collect(),
        }
    }
}

/// Whether `step` sends the same fact to the same node as `message`.
pub(super) fn sends(step: &Step, message: &Message) -> bool {
    step.sent.binary_search_by_key(&message.channel(), Message::channel).is_ok()
}

pub(super) fn has(sorted: &[Fact], fact: &Fact) -> bool {
    sorted.binary_search(fact).is_ok()
}
