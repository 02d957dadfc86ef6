//! What one step of a trace receives, gains, loses and sends. Tables, diagrams and the page's
//! inspector all start from this, and differ in how much of it they show.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::data::{Fact, Relation};
use crate::model::trace::{Message, Step, StepId, Trace};
use crate::program::{Program, RuleKind};

pub(super) struct Account<'a> {
    /// The step follows a restart.
    pub(super) restarted: bool,
    pub(super) received: Vec<Receipt<'a>>,
    /// The facts of choice relations. They are in no other list.
    pub(super) chosen: Vec<&'a Fact>,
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
    /// Empty if it is sent in a later round of a loop, if a faulty log makes it up, or if it is `unsent`.
    pub(super) senders: &'a [Sender],
    pub(super) unsent: Option<Unsent>,
    /// It did not hold at the step before.
    pub(super) fresh: bool,
}

/// Why a fact arrives though no step sends it there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unsent {
    Repeat,
    Replay,
    Notice,
}

impl Unsent {
    /// For a receipt with no sender.
    pub(super) fn of(program: &Program, trace: &Trace, fact: &Fact, at: StepId) -> Option<Self> {
        let (marks, steps) = (program.marks(fact.relation), &trace.node_traces[at.node].steps);
        match () {
            () if marks.detector => Some(Self::Notice),
            () if marks.duplicating
                && steps[..at.time].iter().rev().any(|step| has(&step.received, fact)) =>
            {
                Some(Self::Repeat)
            }
            () if marks.logged && steps.iter().any(Step::is_restarted) => Some(Self::Replay),
            () => None,
        }
    }

    pub(super) fn words(self) -> &'static str {
        match self {
            Self::Repeat => "again",
            Self::Replay => "from its log",
            Self::Notice => "from the detector",
        }
    }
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
        let is_chosen =
            |fact: &&Fact| self.program.is_some_and(|program| program.is_chosen(fact.relation));
        let own = step
            .shown()
            .filter(|fact| !has(&step.received, fact) && !has(input, fact) && !is_chosen(fact));
        let (unchanged, gained) = own.partition(|fact| has(held, fact));
        let received = step.received.iter().map(|fact| {
            let senders = self.senders.get(&(at, fact)).map_or(&[][..], Vec::as_slice);
            let unsent = self
                .program
                .filter(|_| senders.is_empty())
                .and_then(|program| Unsent::of(program, self.trace, fact, at));
            Receipt { fact, senders, unsent, fresh: !has(held, fact) }
        });
        let gone = held
            .iter()
            .filter(|fact| !has(&step.facts, fact) && !fact.relation.is_hidden())
            .map(|fact| Gone {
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
            restarted: step.is_restarted(),
            chosen: step.shown().filter(is_chosen).collect(),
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
