//! What happens at each step of a trace, in a few words: "gets A, derives T, sends B".
//!
//! Only news is told. A fact is told at the step where it starts to hold, and a message that is
//! sent at several steps in a row at the first of them.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use itertools::Itertools;

use super::account::{self, Account, Accounts, Receipt, Sender, Sent, Unsent};
use super::layout::some_of;
use super::style;
use crate::data::{Fact, NodeId, Ordered, PerNode, PerStep, Relation, Time};
use crate::model::trace::{Arrival, Message, NodeTrace, StepId, Trace};
use crate::program::Program;
use crate::query::explain::Stretch;
use crate::syntax::listed;

/// One step in words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Narration {
    pub(crate) text: String,
    /// Nothing new happens, though messages may be sent as before.
    pub(crate) idle: bool,
    pub(super) in_loop: bool,
    /// A fault, a message into the past or a change of output: the last to be cut from a table.
    pub(super) notable: bool,
}

/// Each step in words, and one more where a node crashes. Lists are cut after `most` items.
/// Without the program, input is told as if it were derived.
pub(crate) fn narrate<'a>(
    program: impl Into<Option<&'a Program>>,
    trace: &'a Trace,
    most: usize,
) -> PerNode<PerStep<Narration>> {
    let narrator = Narrator { program: program.into(), trace, most };
    let accounts = Accounts::new(narrator.program, trace);
    let narrations = |(node, node_trace): (NodeId, &NodeTrace)| {
        let steps = node_trace.steps.indices().map(|time| StepId { node, time });
        let steps = steps.map(|at| narrator.step(at, accounts.of(at)));
        let crash =
            Narration { text: style::bad("crashes"), notable: true, ..Narration::default() };
        steps.chain(trace.crashes(node).then_some(crash)).collect()
    };
    trace.node_traces.iter_enumerated().map(narrations).collect()
}

/// The fact without its parentheses, if they are empty.
pub(super) fn brief(fact: &Fact) -> impl Display {
    fmt::from_fn(|out| if fact.args.is_empty() { fact.relation.fmt(out) } else { fact.fmt(out) })
}

/// Steps in a row, without their node: "3", or "3-5".
pub(super) fn range(first: Time, last: Time) -> String {
    if first == last { first.to_string() } else { format!("{first}-{last}") }
}

/// Steps as a reader finds them in a table: "a:3-5", or "steps 3-5" if there is only one node.
pub(super) fn place(trace: &Trace, steps: impl Into<Stretch>) -> String {
    let Stretch { node, first, last } = steps.into();
    match trace.node_traces.len() {
        1 => format!("step{} {}", if first == last { "" } else { "s" }, range(first, last)),
        _ => format!("{}:{}", trace.name(node), range(first, last)),
    }
}

/// Such as "a crashes after step 3".
pub(super) fn crash(trace: &Trace, node: NodeId) -> String {
    let when = match trace.node_traces[node].steps.indices().next_back() {
        Some(last) => format!("after step {last}"),
        None => "before its first step".to_owned(),
    };
    format!("{} crashes {when}", trace.name(node))
}

struct Narrator<'a> {
    program: Option<&'a Program>,
    trace: &'a Trace,
    most: usize,
}

impl Narrator<'_> {
    fn step(&self, at: StepId, account: Account<'_>) -> Narration {
        let Account {
            restarted,
            chosen,
            received,
            mut timed,
            mut gained,
            gone,
            sent,
            unchanged: _,
        } = account;
        let node_trace = &self.trace.node_traces[at.node];
        let is_output = |fact: &&Fact| {
            self.program.is_some_and(|program| program.signature(fact.relation).output)
        };
        timed.retain(|fact| fact.relation != Relation::start());
        gained.retain(|fact| timed.binary_search(fact).is_err());
        let dropped = gone.iter().filter(|gone| gone.remembered).map(|gone| gone.fact);
        let notable = restarted
            || received.iter().any(|one| {
                one.unsent != Some(Unsent::Repeat) && one.senders.iter().all(|from| from.in_future)
            })
            || sent.iter().any(|one| fate(one).is_some())
            || gained.iter().copied().chain(dropped.clone()).any(|fact| is_output(&fact));
        let kept = (at.time == node_trace.steps.last_idx())
            .then(|| node_trace.ultimate().filter(|fact| !fact.relation.is_hidden()));
        let clauses = [
            restarted.then(|| style::bad("restarts")),
            self.facts("is given", timed),
            self.clause("gets", &self.receipts(&received)),
            self.facts("chooses", chosen),
            self.facts("derives", gained),
            self.facts("drops", dropped),
            self.clause("sends", &self.sends(at, &sent)),
            self.facts("keeps", kept.into_iter().flatten().ordered_by_key(|fact| !is_output(fact))),
        ];
        let idle = clauses.iter().all(Option::is_none);
        let text = match (idle, sent.is_empty()) {
            (true, true) => "idle".to_owned(),
            (true, false) => "sends as before".to_owned(),
            (false, _) => clauses.into_iter().flatten().join(", "),
        };
        Narration { text, idle, in_loop: self.trace.in_loop(at), notable }
    }

    /// What the step receives, grouped by the earliest step that sends it.
    fn receipts(&self, received: &[Receipt<'_>]) -> Vec<String> {
        let mut by_origin: BTreeMap<_, Vec<&Fact>> = BTreeMap::new();
        for Receipt { fact, senders, unsent, .. } in received {
            let first = senders.iter().min();
            let origin =
                first.map_or((true, None), |&Sender { in_future, at }| (in_future, Some(at)));
            by_origin.entry((origin, *unsent)).or_default().push(fact);
        }
        let receipts = by_origin.into_iter().map(|(((in_future, from), unsent), facts)| {
            let facts = self.list(facts);
            match from.map(|from| place(self.trace, from)) {
                None if let Some(how) = unsent => format!("{facts} {}", how.words()),
                None if !self.trace.is_lasso() => facts,
                None => format!("{facts} {}", style::doubtful("(sent in a later round)")),
                Some(from) if in_future => {
                    format!("{facts} {}", style::doubtful(format!("(sent at {from})")))
                }
                Some(_) if self.trace.node_traces.len() == 1 => facts,
                Some(from) => format!("{facts} from {from}"),
            }
        });
        receipts.collect()
    }

    /// What the step sends, grouped by manner and addressees.
    fn sends(&self, at: StepId, sent: &[Sent<'_>]) -> Vec<String> {
        let node_trace = &self.trace.node_traces[at.node];
        let mut addressees: BTreeMap<(String, &Fact), Vec<NodeId>> = BTreeMap::new();
        for one @ Sent { message, repeated, .. } in sent {
            let fate = fate(one);
            let series = (!repeated).then(|| series(node_trace, at.time, message));
            let series = series.filter(|how| fate.is_none() || !how.is_empty());
            for manner in fate.into_iter().chain(series) {
                addressees.entry((manner, &message.fact)).or_default().push(message.to);
            }
        }
        let mut groups: BTreeMap<(String, Vec<NodeId>), Vec<&Fact>> = BTreeMap::new();
        for ((manner, fact), to) in addressees {
            groups.entry((manner, to)).or_default().push(fact);
        }
        let sends = groups.into_iter().map(|((manner, to), facts)| {
            format!("{}{}{manner}", self.list(facts), self.addressees(&to))
        });
        sends.collect()
    }

    fn addressees(&self, nodes: &[NodeId]) -> String {
        let names = nodes.iter().map(|&node| self.trace.name(node)).collect_vec();
        match self.trace.node_traces.len() {
            1 => String::new(),
            all if all == nodes.len() => " to all".to_owned(),
            _ if nodes.len() <= self.most => format!(" to {}", listed(names, "and")),
            _ => format!(" to {}", some_of(&names, ", ", self.most)),
        }
    }

    fn list<'f>(&self, facts: impl IntoIterator<Item = &'f Fact>) -> String {
        some_of(&facts.into_iter().map(brief).collect_vec(), " ", self.most)
    }

    fn facts<'f>(&self, verb: &str, facts: impl IntoIterator<Item = &'f Fact>) -> Option<String> {
        let list = self.list(facts);
        (!list.is_empty()).then(|| format!("{verb} {list}"))
    }

    fn clause(&self, verb: &str, parts: &[String]) -> Option<String> {
        (!parts.is_empty()).then(|| format!("{verb} {}", some_of(parts, ", ", self.most)))
    }
}

/// Says that a message is lost or goes into the past, if it does.
fn fate(sent: &Sent<'_>) -> Option<String> {
    if sent.message.arrives == Arrival::Lost {
        return Some(format!(" {}", style::bad("(lost)")));
    }
    sent.into_past.then(|| format!(" {}", style::doubtful("into the past")))
}

/// Says for how long a message that is first sent at `time` goes on being sent.
fn series(node_trace: &NodeTrace, time: Time, message: &Message) -> String {
    let later = node_trace.steps[time + 1..].iter();
    let last = time + later.take_while(|step| account::sends(step, message)).count();
    if last == time {
        String::new()
    } else if last == node_trace.steps.last_idx()
        && node_trace.loop_start.is_some_and(|at| time <= at)
    {
        " from now on".to_owned()
    } else {
        format!(" through step {last}")
    }
}
