//! What happens at each step of a trace, in a few words: "gets A, derives T, sends B".
//!
//! Only news is told. A fact is told at the step where it starts to hold, and a message that is
//! sent at several steps in a row at the first of them.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::layout::some_of;
use super::style;
use crate::data::{Fact, NodeId, PerNode, PerStep, Relation, Time};
use crate::model::trace::{Arrival, Message, NodeTrace, Step, StepId, Trace};
use crate::program::{Program, RuleKind};
use crate::syntax::listed;

/// Marks the steps of a loop.
pub(crate) const LOOP: &str = "↻";

/// One step in words.
#[derive(Clone, Debug, Default)]
pub(crate) struct Account {
    pub(crate) text: String,
    /// A fault, a message into the past or a change of output: the last to be cut from a table.
    pub(crate) notable: bool,
}

/// An account of each step, and one more where a node crashes. Lists are cut after `most` items.
/// Without the program, input is told as if it were derived.
pub(crate) fn narrate<'a>(
    program: impl Into<Option<&'a Program>>,
    trace: &'a Trace,
    most: usize,
) -> PerNode<PerStep<Account>> {
    let narrator = Narrator::new(program.into(), trace, most);
    let accounts = |(node, node_trace): (NodeId, &NodeTrace)| {
        let steps = node_trace.steps.indices().map(|time| narrator.account(StepId { node, time }));
        let crash = Account { text: style::bad("crashes"), notable: true };
        steps.chain(trace.crashes(node).then_some(crash)).collect()
    };
    trace.node_traces.iter_enumerated().map(accounts).collect()
}

/// The fact without its parentheses, if they are empty.
pub(crate) fn brief(fact: &Fact) -> String {
    if fact.args.is_empty() { fact.relation.to_string() } else { fact.to_string() }
}

/// A step as a reader finds it in a table: "a:3", or "step 3" if there is only one node.
pub(crate) fn place(trace: &Trace, StepId { node, time }: StepId) -> String {
    span(trace, node, time, time)
}

/// The same for steps in a row: "a:3-5", or "steps 3-5".
pub(crate) fn span(trace: &Trace, node: NodeId, first: Time, last: Time) -> String {
    match (trace.node_traces.len(), first == last) {
        (1, true) => format!("step {first}"),
        (1, false) => format!("steps {first}-{last}"),
        (_, true) => format!("{}:{first}", trace.name(node)),
        (_, false) => format!("{}:{first}-{last}", trace.name(node)),
    }
}

/// Such as "a crashes after step 3".
pub(crate) fn crash(trace: &Trace, node: NodeId) -> String {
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
    /// The steps that sent each fact that a step receives.
    senders: BTreeMap<(StepId, &'a Fact), Vec<StepId>>,
    /// The sending and the receiving step of each message into the past.
    backward: BTreeSet<(StepId, StepId)>,
    /// The relations that head an inductive rule. Only their facts are missed when they go.
    remembered: BTreeSet<Relation>,
}

impl<'a> Narrator<'a> {
    fn new(program: Option<&'a Program>, trace: &'a Trace, most: usize) -> Self {
        let mut senders: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (from, to, fact) in trace.deliveries() {
            senders.entry((to, fact)).or_default().push(from);
        }
        let backward = trace.messages_into_past().map(|sent| (sent.from, sent.to)).collect();
        let rules = program.into_iter().flat_map(Program::rules);
        let inductive = rules.filter(|rule| rule.kind == RuleKind::Inductive);
        let remembered = inductive.map(|rule| rule.head.relation).collect();
        Self { program, trace, most, senders, backward, remembered }
    }

    fn account(&self, at: StepId) -> Account {
        let node_trace = &self.trace.node_traces[at.node];
        let (derived, dropped) = self.changes(at);
        let (receipts, gets_marked) = self.receipts(at);
        let (sends, sends_marked) = self.sends(at);
        let is_output = |fact: &&Fact| {
            self.program.is_some_and(|program| program.signature(fact.relation).output)
        };
        let notable = gets_marked || sends_marked || derived.iter().chain(&dropped).any(is_output);
        let mut kept = Vec::new();
        if at.time == node_trace.steps.last_idx() {
            kept.extend(node_trace.ultimate().sorted_by_key(|fact| !is_output(fact)));
        }
        let clauses = [
            self.facts("is given", self.timed(at)),
            self.clause("gets", &receipts),
            self.facts("derives", derived),
            self.facts("drops", dropped),
            self.clause("sends", &sends),
            self.facts("keeps", kept),
        ];
        let mut text = clauses.into_iter().flatten().join(", ");
        if text.is_empty() {
            let repeats = !self.trace[at].sent.is_empty();
            text.push_str(if repeats { "sends as before" } else { "idle" });
        }
        if self.trace.in_loop(at) {
            text = format!("{LOOP} {text}");
        }
        Account { text, notable }
    }

    fn timed(&self, StepId { node, time }: StepId) -> impl Iterator<Item = &'a Fact> + use<'a> {
        let timed = self.program.map_or(&[][..], |program| &program.nodes()[node].timed);
        let from = timed.partition_point(|(at, _)| *at < time);
        let now = timed[from..].iter().take_while(move |(at, _)| *at == time);
        now.map(|(_, fact)| fact).filter(|fact| fact.relation != Relation::start())
    }

    /// The facts that start to hold without being received or given, and those that are forgotten.
    fn changes(&self, at: StepId) -> (Vec<&'a Fact>, Vec<&'a Fact>) {
        let (now, before) = (&self.trace[at], previous(&self.trace.node_traces[at.node], at.time));
        let input = self.program.map_or(&[][..], |program| &program.nodes()[at.node].facts);
        let timed: BTreeSet<_> = self.timed(at).collect();
        let derived = now.facts.iter().filter(|fact| {
            !before.is_some_and(|before| has(&before.facts, fact))
                && !has(&now.received, fact)
                && !has(input, fact)
                && !timed.contains(fact)
        });
        let dropped = before.iter().flat_map(|before| &before.facts);
        let dropped = dropped
            .filter(|fact| self.remembered.contains(&fact.relation) && !has(&now.facts, fact));
        (derived.collect(), dropped.collect())
    }

    /// What the step receives, and whether any of it comes from the future.
    fn receipts(&self, at: StepId) -> (Vec<String>, bool) {
        let mut by_origin: BTreeMap<(bool, Option<StepId>), Vec<&Fact>> = BTreeMap::new();
        for fact in &self.trace[at].received {
            let senders = self.senders.get(&(at, fact)).into_iter().flatten();
            let origins = senders.map(|&from| (self.backward.contains(&(from, at)), Some(from)));
            // Only an ample channel delivers a fact that no step of the window sends there.
            by_origin.entry(origins.min().unwrap_or((true, None))).or_default().push(fact);
        }
        let marked = by_origin.keys().any(|(backward, _)| *backward);
        let receipts = by_origin.into_iter().map(|(origin, facts)| {
            let facts = self.list(facts);
            match origin {
                (_, None) => format!("{facts} {}", style::doubtful("(sent in a later round)")),
                (true, Some(from)) => {
                    let sent = place(self.trace, from);
                    format!("{facts} {}", style::doubtful(format!("(sent at {sent})")))
                }
                (false, Some(_)) if self.trace.node_traces.len() == 1 => facts,
                (false, Some(from)) => {
                    format!("{facts} from {}", place(self.trace, from))
                }
            }
        });
        (receipts.collect(), marked)
    }

    /// What the step sends, and whether any of it is lost or goes into the past.
    fn sends(&self, at: StepId) -> (Vec<String>, bool) {
        let node_trace = &self.trace.node_traces[at.node];
        let mut addressees: BTreeMap<(String, &Fact), Vec<NodeId>> = BTreeMap::new();
        let mut marked = false;
        for message in &self.trace[at].sent {
            let fate = self.fate(at, message);
            let series = series(node_trace, at.time, message)
                .filter(|how| fate.is_none() || !how.is_empty());
            marked |= fate.is_some();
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
        (sends.collect(), marked)
    }

    fn fate(&self, sent: StepId, message: &Message) -> Option<String> {
        if message.arrives == Arrival::Lost {
            return Some(format!(" {}", style::bad("(lost)")));
        }
        let backward = self.backward.contains(&(sent, message.arrival()?));
        backward.then(|| format!(" {}", style::doubtful("into the past")))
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

/// For how long the message goes on being sent. `None` if the step before sent it too.
fn series(node_trace: &NodeTrace, time: Time, message: &Message) -> Option<String> {
    let sends =
        |step: &Step| step.sent.binary_search_by_key(&message.channel(), Message::channel).is_ok();
    if previous(node_trace, time).is_some_and(sends) {
        return None;
    }
    let last = time + node_trace.steps[time + 1..].iter().take_while(|step| sends(step)).count();
    let for_ever =
        last == node_trace.steps.last_idx() && node_trace.loop_start.is_some_and(|at| time <= at);
    Some(if last == time {
        String::new()
    } else if for_ever {
        " from now on".to_owned()
    } else {
        format!(" through step {last}")
    })
}

fn previous(node_trace: &NodeTrace, time: Time) -> Option<&Step> {
    node_trace.steps.raw[..time.index()].last()
}

fn has(sorted: &[Fact], fact: &Fact) -> bool {
    sorted.binary_search(fact).is_ok()
}
