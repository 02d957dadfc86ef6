//! What the page's script shows on a click: the facts of each step, and their explanations.
//!
//! `page.js` declares the same types.

use indexmap::IndexSet;
use serde::Serialize;

use super::lockstep;
use super::prose::words_and_code;
use super::source::target_of;
use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, Time};
use crate::model::trace::{self, Arrival, Message, StepId, Trace};
use crate::program::{Lockstep, Node, Program};
use crate::query::explain::{Explanation, Reach};
use crate::render::account::{Account, Accounts, has};
use crate::render::diagram::Panel;
use crate::render::outline::{Item, outline};
use crate::syntax::counted;

/// Enough for every fact of 10 nodes and 20 steps, and a bound on the work for a long run.
const REACH: Reach = Reach { absences: usize::MAX, attempts: 200_000 };

/// A longer list of facts is cut.
const MOST_ENTRIES: usize = 200;

#[derive(Serialize)]
pub(super) struct Inspection {
    title: String,
    lanes: Vec<NodeTrace>,
    items: Vec<Sentence>,
    rules: Vec<Rule>,
}

#[derive(Serialize)]
struct NodeTrace {
    name: String,
    /// The step at which its loop starts.
    repeats: Option<u32>,
    steps: Vec<Vec<Group>>,
    /// What every step has.
    given: Vec<Group>,
}

/// A heading, and under it texts, each with the item that explains it.
type Group = (String, Vec<(String, Option<usize>)>);

/// An [`Item`]: its words and code by turns, its rules and children, and whether it is open.
type Sentence = (Vec<String>, Vec<usize>, Vec<usize>, bool);

#[derive(Serialize)]
struct Rule {
    cite: String,
    text: String,
    target: String,
}

pub(super) fn inspect(
    panel: &Panel<'_>,
    other: Option<&Panel<'_>>,
    cancel: &CancelToken,
) -> Inspection {
    let trace = panel.trace;
    let mut inspector = Inspector { panel, other, questions: IndexSet::new() };
    let accounts = Accounts::new(panel.program.as_ref(), trace);
    let lanes = trace.node_traces.iter_enumerated().map(|(node, lane)| NodeTrace {
        name: trace.name(node).to_string(),
        repeats: lane.loop_start.map(|start| start.raw()),
        steps: lane
            .steps
            .indices()
            .map(|time| match cancel.stopped() {
                None => inspector.groups(&accounts, StepId { node, time }),
                Some(stop) => vec![("Left out".to_owned(), vec![(stop.to_string(), None)])],
            })
            .collect(),
        given: inspector.given(node),
    });
    let lanes = lanes.collect();
    let explained = panel.explained().map(|(program, explained)| {
        let facts = Vec::from_iter(inspector.questions);
        let explanation = Explanation::of_facts(program, explained, &facts, REACH, cancel);
        let items = match panel.lockstep {
            Some(_) => lockstep::outline(program, &explanation),
            None => outline(program, trace, &explanation),
        };
        sentences(program, items)
    });
    let (items, rules) = explained.unwrap_or_default();
    Inspection { title: panel.title.clone(), lanes, items, rules }
}

fn sentences(program: &Program, items: Vec<Item>) -> (Vec<Sentence>, Vec<Rule>) {
    let mut cited = IndexSet::new();
    let sentences = items.into_iter().map(|Item { sentence, rules, children, open, .. }| {
        let rules = rules.into_iter().map(|span| cited.insert_full(span).0).collect();
        (words_and_code(&sentence), rules, children, open)
    });
    let sentences = sentences.collect();
    let rules = cited.into_iter().map(|span| Rule {
        cite: program.cite(span),
        text: program.quote(span),
        target: target_of(program, span),
    });
    (sentences, rules.collect())
}

impl Panel<'_> {
    /// The program and the trace in which its facts are explained, if they can be.
    fn explained(&self) -> Option<(&Program, &Trace)> {
        self.lockstep.or(self.program.as_ref().map(|program| (program, self.trace)))
    }
}

struct Inspector<'a> {
    panel: &'a Panel<'a>,
    other: Option<&'a Panel<'a>>,
    /// An explanation starts with its questions, so a position here is that of an item.
    questions: IndexSet<(Fact, StepId)>,
}

/// A heading, and the facts under it.
type List<'a> = (String, Vec<&'a Fact>);

impl<'a> Inspector<'a> {
    fn groups(&mut self, accounts: &Accounts<'_>, at: StepId) -> Vec<Group> {
        let trace = self.panel.trace;
        let Account {
            restarted,
            chosen,
            received,
            mut gained,
            mut unchanged,
            gone,
            sent,
            timed: _,
        } = accounts.of(at);
        // In Molly's model the trace has no program of its own, and so its account has no input.
        let input = self.input(at.node);
        let always = input.map_or(&[][..], |node| &node.facts);
        let timed = input.into_iter().flat_map(|node| node.timed_at(at.time.index()));
        let timed: Vec<_> = timed.filter(|fact| self.is_at(fact, at.node)).collect();
        for facts in [&mut gained, &mut unchanged] {
            facts.retain(|fact| !has(always, fact) && timed.binary_search(fact).is_err());
        }
        let mut lists = vec![
            ("Received".to_owned(), received.iter().map(|receipt| receipt.fact).collect()),
            ("Input at this step".to_owned(), timed),
            ("Chosen".to_owned(), chosen),
            ("New".to_owned(), gained),
            ("Gone".to_owned(), gone.iter().map(|gone| gone.fact).collect()),
            ("Unchanged".to_owned(), unchanged),
            ("At no node".to_owned(), homeless(self.panel, at.time).collect()),
        ];
        let mut remark = None;
        if let Some((other, node)) = self.counterpart(at.node) {
            lists.extend(self.elsewhere(at, other, node));
            remark = same_step(&other.trace.node_traces[node], at.time).is_none().then(|| {
                let end =
                    if other.trace.crashes(node) { "has crashed" } else { "has no such step" };
                (
                    format!("In {}", other.title),
                    vec![(format!("{} {end}", trace.name(at.node)), None)],
                )
            });
        }
        let mut groups = self.explained(lists, at);
        if restarted {
            groups.insert(
                0,
                ("Restarted".to_owned(), vec![("only durable memory is left".to_owned(), None)]),
            );
        }
        groups.extend(remark);
        groups.push(group("Sent".to_owned(), sent, |one| (self.fate(one.message), None)));
        groups.retain(|(_, entries)| !entries.is_empty());
        groups
    }

    /// The input and the built-in facts that hold at every step of the node.
    fn given(&mut self, node: NodeId) -> Vec<Group> {
        let has_steps = !self.panel.trace.node_traces[node].steps.is_empty();
        let facts = self.input(node).filter(|_| has_steps).into_iter().flat_map(|one| &one.facts);
        let facts = facts.filter(|fact| self.is_at(fact, node));
        let (built_in, input) = facts.partition(|fact| fact.relation.is_built_in());
        let lists = vec![("Input".to_owned(), input), ("Built in".to_owned(), built_in)];
        self.explained(lists, StepId { node, time: Time::new(0) })
    }

    /// What the program gives to the node. In Molly's model that is the input of all nodes.
    fn input(&self, node: NodeId) -> Option<&'a Node> {
        match self.panel.lockstep {
            Some((program, _)) => Some(&program.nodes()[Lockstep::WORLD]),
            None => Some(&self.panel.program.as_ref()?.nodes()[node]),
        }
    }

    /// Whether a fact of [`Self::input`] is the user's, and is no other node's.
    fn is_at(&self, fact: &Fact, node: NodeId) -> bool {
        let is_own = || {
            let home = home(self.panel.trace, fact);
            !fact.relation.is_built_in() && home.is_none_or(|home| home == node)
        };
        !fact.relation.is_auxiliary() && (self.panel.lockstep.is_none() || is_own())
    }

    /// The trace beside this one, and its lane of the same node.
    fn counterpart(&self, node: NodeId) -> Option<(&'a Panel<'a>, NodeId)> {
        let name = self.panel.trace.node_traces[node].node;
        Some((self.other?, self.other?.trace.node_traces.position(|lane| lane.node == name)?))
    }

    /// What only the other trace has at the same step. At the end of a lane, also what it goes on to
    /// have, and this one never will.
    fn elsewhere(&self, at: StepId, other: &'a Panel<'a>, node: NodeId) -> Vec<List<'a>> {
        let (trace, title) = (self.panel.trace, &other.title);
        let (ours, theirs) = (&trace.node_traces[at.node], &other.trace.node_traces[node]);
        let name = trace.name(at.node);
        let same = same_step(theirs, at.time);
        let mut lists = Vec::from_iter(same.map(|time| {
            let held: Vec<_> = homeless(self.panel, at.time).collect();
            let shared = homeless(other, time).filter(|fact| held.binary_search(fact).is_err());
            let facts = lacking(&theirs.steps[time].facts, &trace[at].facts).chain(shared);
            let heading = match time == at.time {
                true => format!("Only in {title}"),
                false => format!("Only in {title}, which repeats {name}:{time} here"),
            };
            (heading, facts.collect())
        }));
        if trace.after(at).is_none() && same == Some(at.time) && theirs.steps.last_idx() > at.time {
            let (last, ending) = (theirs.steps.last_idx(), ours.loop_start.unwrap_or(at.time));
            let never = lacking(&theirs.steps[last].facts, &theirs.steps[at.time].facts)
                .filter(|fact| !ours.steps[ending..].iter().any(|step| has(&step.facts, fact)));
            lists.push((format!("Later in {title}, at {name}:{last}"), never.collect()));
        }
        lists
    }

    /// A group for each list that is not empty, with a question for each of its facts.
    fn explained(&mut self, lists: Vec<List<'_>>, at: StepId) -> Vec<Group> {
        let lists = lists.into_iter().filter(|(_, facts)| !facts.is_empty());
        let groups = lists.map(|(heading, facts)| {
            group(heading, facts, |fact| (fact.to_string(), self.ask(fact, at)))
        });
        groups.collect()
    }

    fn ask(&mut self, fact: &Fact, at: StepId) -> Option<usize> {
        let node = if self.panel.lockstep.is_some() { Lockstep::WORLD } else { at.node };
        self.panel.explained()?;
        Some(self.questions.insert_full((fact.clone(), StepId { node, ..at })).0)
    }

    fn fate(&self, Message { to, fact, arrives }: &Message) -> String {
        let to = self.panel.trace.name(*to);
        match arrives {
            Arrival::At(time) => format!("{fact} to {to}:{time}"),
            Arrival::InFlight => format!("{fact} to {to}, in flight"),
            Arrival::Lost => format!("{fact} to {to}, lost"),
        }
    }
}

/// The step of the lane that stands for `time`: itself, or past the end the one that its loop repeats.
fn same_step(lane: &trace::NodeTrace, time: Time) -> Option<Time> {
    if time < lane.steps.next_idx() {
        return Some(time);
    }
    let start = lane.loop_start?.index();
    Some(Time::new(start + (time.index() - start) % (lane.steps.len() - start)))
}

/// In Molly's model, the node that a fact names in column 0.
fn home(trace: &Trace, fact: &Fact) -> Option<NodeId> {
    trace.node_traces.indices().find(|&node| fact.args.first() == Some(&trace.name(node)))
}

/// In Molly's model, the facts of a time that are on no lane. `pre` and `post` are often among them.
fn homeless<'a>(panel: &'a Panel<'a>, time: Time) -> impl Iterator<Item = &'a Fact> {
    let step =
        panel.lockstep.and_then(|(_, world)| world.node_traces[Lockstep::WORLD].steps.get(time));
    let facts = step.into_iter().flat_map(|step| &step.facts);
    facts.filter(|fact| !fact.relation.is_auxiliary() && home(panel.trace, fact).is_none())
}

fn group<T>(
    heading: String,
    all: Vec<T>,
    entry: impl FnMut(T) -> (String, Option<usize>),
) -> Group {
    let rest = all.len().saturating_sub(MOST_ENTRIES);
    let rest = (rest > 0).then(|| (format!("… and {}", counted(rest, "other")), None));
    (heading, all.into_iter().take(MOST_ENTRIES).map(entry).chain(rest).collect())
}

/// The facts of `these` that `those` lacks.
fn lacking<'a>(these: &'a [Fact], those: &[Fact]) -> impl Iterator<Item = &'a Fact> {
    these.iter().filter(|fact| !has(those, fact) && !fact.relation.is_hidden())
}
