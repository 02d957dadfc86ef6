//! A sentence for each goal of an explanation. The text tree and the page both show these.

use itertools::Itertools;

use crate::data::{Fact, Pattern, Relation};
use crate::model::interpreter::Blocker;
use crate::model::trace::{Arrival, Message, StepId, Trace};
use crate::program::{Program, RuleId, RuleKind};
use crate::query::explain::{Absence, Explanation, Goal, Obstacle, Reason, Stretch};
use crate::render::narration::crash;
use crate::syntax::{Span, counted, listed, printable};

/// The most copies of a missing message whose fates are told.
const MOST_COPIES: usize = 4;

#[derive(Clone, Debug, Default)]
pub(crate) struct Item {
    pub(crate) sentence: String,
    /// The rules that the sentence cites.
    pub(crate) rules: Vec<Span>,
    /// Positions in the outline.
    pub(crate) children: Vec<usize>,
    /// It has causes that were not followed.
    pub(crate) open: bool,
}

/// An item for each goal, in their order, and then those for the parts of absences.
pub(crate) fn outline(program: &Program, trace: &Trace, explanation: &Explanation) -> Vec<Item> {
    let backward = trace.messages_into_past().map(|sent| (sent.from, sent.to)).collect();
    let mut writer = Writer { program, trace, explanation, backward, parts: Vec::new() };
    let goals = explanation.goals.iter();
    let mut items = goals.map(|(goal, reason)| writer.item(goal, reason.as_ref())).collect_vec();
    items.append(&mut writer.parts);
    items
}

struct Writer<'a> {
    program: &'a Program,
    trace: &'a Trace,
    explanation: &'a Explanation,
    backward: Vec<(StepId, StepId)>,
    parts: Vec<Item>,
}

fn leaf(sentence: String) -> Item {
    Item { sentence, ..Item::default() }
}

impl Writer<'_> {
    fn item(&mut self, goal: &Goal, reason: Option<&Reason>) -> Item {
        match (goal, reason) {
            (Goal::Holds(fact, at), _) => self.presence(fact, *at, reason),
            (Goal::Absent(pattern, steps), Some(Reason::Absent(absence))) => {
                self.absence(pattern, *steps, absence)
            }
            (Goal::Absent(pattern, steps), _) => {
                let open = self.program.signature(pattern.relation).derived;
                Item { open, ..leaf(self.absent(pattern, *steps)) }
            }
        }
    }

    fn presence(&self, fact: &Fact, at: StepId, reason: Option<&Reason>) -> Item {
        let here = self.place(at);
        let origin = if is_built_in(fact.relation) { "built in" } else { "input" };
        let (how, rules, premises) = match reason {
            Some(Reason::Fired { rule, at: from, premises }) => {
                (self.firing(*rule, *from, at), std::slice::from_ref(rule), premises)
            }
            Some(Reason::Kept { rules, since, premises }) => (
                format!("is kept from {}", self.place(StepId { time: *since, ..at })),
                &rules[..],
                premises,
            ),
            Some(Reason::Given) => {
                return leaf(format!("{fact} is {origin} at {}", self.trace.name(at.node)));
            }
            Some(Reason::Timed) => return leaf(format!("{fact} is {origin} at {here}")),
            Some(Reason::Borrowed) if !self.trace.is_lasso() => {
                return leaf(format!("{fact} arrives at {here}, and no send accounts for it"));
            }
            Some(Reason::Borrowed) => {
                return leaf(format!("{fact} at {here} is sent in a later round of a loop"));
            }
            Some(Reason::Unfounded | Reason::Absent(_)) => {
                return leaf(format!("{fact} is listed at {here}, but no rule gives it"));
            }
            None => return Item { open: true, ..leaf(format!("{fact} holds at {here}")) },
        };
        let rules = rules.iter().map(|&rule| self.program.rules()[rule].span).collect_vec();
        let by = listed(rules.iter().map(|&rule| self.program.cite(rule)).unique(), "and");
        let sentence = format!("{fact} at {here} {how} by {by}");
        Item { sentence, rules, children: self.positions(premises), open: false }
    }

    fn firing(&self, rule: RuleId, from: StepId, to: StepId) -> String {
        match self.program.rules()[rule].kind {
            RuleKind::Deductive => "is derived".to_owned(),
            RuleKind::Inductive => format!("is derived one step earlier, at {},", self.place(from)),
            RuleKind::Asynchronous { .. } if self.backward.contains(&(from, to)) => {
                format!("is sent into the past from {}", self.place(from))
            }
            RuleKind::Asynchronous { .. } => format!("is sent from {}", self.place(from)),
        }
    }

    fn absent(&self, pattern: &Pattern, steps: Stretch) -> String {
        let mut timed = self.program.nodes()[steps.node].timed.iter();
        if self.program.signature(pattern.relation).derived
            || timed.any(|(_, f)| pattern.matches(f))
        {
            format!("{pattern} is absent at {}", self.stretch(steps))
        } else {
            format!("{pattern} is not given at {}", self.trace.name(steps.node))
        }
    }

    fn absence(&mut self, pattern: &Pattern, steps: Stretch, absence: &Absence) -> Item {
        let Absence { sent, obstacles, idle, silenced } = absence;
        let alike = |(at, one): &(StepId, Message), (next_at, next): &(StepId, Message)| {
            at.node == next_at.node
                && at.time + 1 == next_at.time
                && one == next
                && one.arrival().is_none()
        };
        let mut runs = sent.chunk_by(alike);
        let mut parts = runs.by_ref().take(MOST_COPIES).map(|run| self.fate(run)).collect_vec();
        if let rest @ 1.. = runs.flatten().count() {
            let rest = counted(rest, "more time");
            parts.push(leaf(format!("it is sent {rest}, and never arrives at that point")));
        }
        parts.extend(silenced.iter().map(|&(rule, node)| {
            let rule = self.program.rules()[rule].span;
            let (crash, line) = (crash(self.trace, node), self.program.cite(rule));
            let from = self.trace.name(node);
            Item {
                rules: vec![rule],
                ..leaf(format!("{line} might send it from {from}, but {crash}"))
            }
        }));
        parts.extend(obstacles.iter().map(|obstacle| self.obstacle(obstacle)));
        parts.extend(idle.iter().map(|&rule| {
            let rule = self.program.rules()[rule].span;
            let lack = if steps.last == 0 { "no step before to read" } else { "nothing to keep" };
            Item { rules: vec![rule], ..leaf(format!("{} has {lack}", self.program.cite(rule))) }
        }));
        let mut sentence = self.absent(pattern, steps);
        if parts.is_empty() && self.program.signature(pattern.relation).derived {
            sentence += ": the head of no rule fits it";
        }
        let first = self.explanation.goals.len() + self.parts.len();
        let children = (first..first + parts.len()).collect();
        self.parts.extend(parts);
        Item { children, ..leaf(sentence) }
    }

    /// One copy, or those from steps in a row of which none arrives.
    fn fate(&self, copies: &[(StepId, Message)]) -> Item {
        let (from, message) = &copies[0];
        let senders = Stretch { last: from.time + (copies.len() - 1), ..Stretch::from(*from) };
        let fate = match (message.arrival(), message.arrives) {
            (Some(to), _) if self.backward.contains(&(*from, to)) => {
                format!("arrives in the past, at {}", self.place(to))
            }
            (Some(to), _) => format!("arrives at {}", self.place(to)),
            (None, Arrival::Lost) => "is lost".to_owned(),
            (None, _) => "is still in flight".to_owned(),
        };
        leaf(format!("{} is sent from {}, but {fate}", message.fact, self.stretch(senders)))
    }

    fn obstacle(&self, Obstacle { rule, steps, blocked, causes }: &Obstacle) -> Item {
        let rule = &self.program.rules()[*rule];
        let literal = self.program.quote(blocked.literal);
        let how = match &blocked.blocker {
            Blocker::Aggregate { instead, .. } => format!("gives {instead} instead"),
            Blocker::Undefined => "fails in arithmetic, or passes `--max-int`".to_owned(),
            Blocker::False { values, .. } => {
                // A variable that stands for an expression has that expression as its name.
                let values = values.iter().map(|(var, value)| {
                    format!(", {} = {value}", printable(&rule.body.variables[*var]))
                });
                let values = values.collect::<String>().replacen(", ", ", with ", 1);
                format!("is blocked by `{literal}`{values}")
            }
            Blocker::Missing(_) | Blocker::Present(_) => format!("is blocked by `{literal}`"),
        };
        let sentence =
            format!("at {}, {} {how}", self.stretch(*steps), self.program.cite(rule.span));
        Item { sentence, rules: vec![rule.span], children: self.positions(causes), open: false }
    }

    fn positions(&self, goals: &[Goal]) -> Vec<usize> {
        goals.iter().filter_map(|goal| self.explanation.goals.get_index_of(goal)).collect()
    }

    fn place(&self, at: StepId) -> String {
        self.stretch(at.into())
    }

    fn stretch(&self, Stretch { node, first, last }: Stretch) -> String {
        let node = self.trace.name(node);
        if first == last { format!("{node}:{first}") } else { format!("{node}:{first}-{last}") }
    }
}

fn is_built_in(relation: Relation) -> bool {
    [Relation::id(), Relation::node(), Relation::start()].contains(&relation)
}
