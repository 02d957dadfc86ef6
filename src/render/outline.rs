//! A sentence for each goal of an explanation. The text tree and the page both show these.

use itertools::Itertools;

use crate::data::{Auxiliary, Fact, Order, Ordered, Pattern};
use crate::model::interpreter::Blocker;
use crate::model::trace::{Arrival, Message, StepId, Trace};
use crate::program::{Program, RuleId, RuleKind};
use crate::query::explain::{Absence, Explanation, Goal, Obstacle, Reason, Stretch, WayToPast};
use crate::render::account::Unsent;
use crate::render::narration::{crash, range};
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

impl Item {
    pub(super) fn leaf(sentence: String) -> Self {
        Self { sentence, ..Self::default() }
    }

    /// A sentence that `text` makes of the rule's citation.
    pub(super) fn citing(program: &Program, rule: RuleId, text: &dyn Fn(&str) -> String) -> Self {
        let rule = program.rules()[rule].span;
        Self { rules: vec![rule], ..Self::leaf(text(&program.cite(rule))) }
    }

    /// A fact that holds by these rules: "`start` by line 3 and line 4".
    pub(super) fn by(
        program: &Program,
        start: &str,
        rules: &[RuleId],
        children: Vec<usize>,
    ) -> Self {
        let rules = rules.iter().map(|&rule| program.rules()[rule].span).collect_vec();
        let by = listed(rules.iter().map(|&rule| program.cite(rule)).unique(), "and");
        Self { sentence: format!("{start} by {by}"), rules, children, open: false }
    }
}

type WithParts = (Item, Vec<Item>);

/// An item for each goal, in their order, and then the parts that `item` gives with an absence.
pub(super) fn assemble(
    explanation: &Explanation,
    item: &dyn Fn(&Goal, Option<&Reason>) -> WithParts,
) -> Vec<Item> {
    let (mut items, mut all_parts) = (Vec::new(), Vec::new());
    for (goal, reason) in &explanation.goals {
        let (mut item, parts) = item(goal, reason.as_ref());
        let first = explanation.goals.len() + all_parts.len();
        item.children.extend(first..first + parts.len());
        items.push(item);
        all_parts.extend(parts);
    }
    items.append(&mut all_parts);
    items
}

pub(crate) fn outline(program: &Program, trace: &Trace, explanation: &Explanation) -> Vec<Item> {
    let writer = Writer { program, trace, explanation };
    let mut items = assemble(explanation, &|goal, reason| match (goal, reason) {
        (Goal::Holds(fact, at), _) => (writer.presence(fact, *at, reason), Vec::new()),
        (Goal::Absent(pattern, steps), Some(Reason::Absent(absence))) => {
            let (mut sentence, parts) =
                (writer.absent(pattern, *steps), writer.parts(*steps, absence));
            if parts.is_empty() && program.signature(pattern.relation).derived {
                sentence += match program.signature(pattern.relation).message {
                    true => ": no rule has a head that fits it, and this node as its addressee",
                    false => ": the head of no rule fits it",
                };
            }
            (Item::leaf(sentence), parts)
        }
        (Goal::Absent(pattern, steps), _) => {
            let open = program.signature(pattern.relation).derived;
            (Item { open, ..Item::leaf(writer.absent(pattern, *steps)) }, Vec::new())
        }
    });
    // The way to a message into the past comes first, also through the parts of an absence.
    let way = explanation.way_to_past.as_ref().map_or(&[][..], |it| &it.goals);
    for (&from, to) in way.iter().tuple_windows() {
        let mut children = std::mem::take(&mut items[from].children);
        for &part in children.iter().filter(|it| **it >= explanation.goals.len()) {
            items[part].children.order_by_key(|child| child != to);
        }
        children.order_by_key(|child| {
            child != to
                && (*child < explanation.goals.len() || !items[*child].children.contains(to))
        });
        items[from].children = children;
    }
    items
}

/// A sentence on the message into the past that the explanation leads to, if there is one.
pub(crate) fn into_past(trace: &Trace, explanation: &Explanation) -> Option<String> {
    let WayToPast { fact, from, to, .. } = explanation.way_to_past.as_ref()?;
    let [from, to] = [from, to].map(|at| format!("{}:{}", trace.name(at.node), at.time));
    Some(format!("This rests on {fact}, which goes into the past from {from} to {to}."))
}

struct Writer<'a> {
    program: &'a Program,
    trace: &'a Trace,
    explanation: &'a Explanation,
}

impl Writer<'_> {
    fn presence(&self, fact: &Fact, at: StepId, reason: Option<&Reason>) -> Item {
        let here = self.place(at);
        let origin = if fact.relation.is_built_in() { "built in" } else { "input" };
        let by = |how: String, rules: &[RuleId], premises: &[Goal]| {
            let start = format!("{fact} at {here} {how}");
            Item::by(self.program, &start, rules, self.explanation.positions(premises))
        };
        Item::leaf(match reason {
            Some(Reason::Fired { rule, at: from, premises }) => {
                return by(self.firing(*rule, *from, at), &[*rule], premises);
            }
            Some(Reason::Kept { rules, since, premises }) => {
                let since = self.place(StepId { time: *since, ..at });
                return by(format!("is kept from {since}"), rules, premises);
            }
            None => return Item { open: true, ..Item::leaf(format!("{fact} holds at {here}")) },
            Some(Reason::Given) => format!("{fact} is {origin} at {}", self.trace.name(at.node)),
            Some(Reason::Timed) => format!("{fact} is {origin} at {here}"),
            Some(Reason::Borrowed)
                if let Some(how) = Unsent::of(self.program, self.trace, fact, at) =>
            {
                format!("{fact} arrives at {here} {}", how.words())
            }
            Some(Reason::Borrowed) if !self.trace.is_lasso() => {
                format!("{fact} arrives at {here}, and no send accounts for it")
            }
            Some(Reason::Borrowed) => {
                format!("{fact} at {here} is sent in a later round of a loop")
            }
            Some(Reason::Unfounded | Reason::Absent(_)) => {
                format!("{fact} is listed at {here}, but no rule gives it")
            }
        })
    }

    fn firing(&self, rule: RuleId, from: StepId, to: StepId) -> String {
        match self.program.rules()[rule].kind {
            RuleKind::Deductive if self.program.rules()[rule].choice.is_some() => {
                "is chosen, as it is offered".to_owned()
            }
            RuleKind::Deductive => "is derived".to_owned(),
            RuleKind::Inductive => format!("is derived one step earlier, at {},", self.place(from)),
            RuleKind::Asynchronous { .. } if self.explanation.into_past.contains(&(from, to)) => {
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
            format!("{pattern} is absent at {}", self.place(steps))
        } else {
            format!("{pattern} is not given at {}", self.trace.name(steps.node))
        }
    }

    fn parts(&self, steps: Stretch, absence: &Absence) -> Vec<Item> {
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
            parts.push(Item::leaf(format!("it is sent {rest}, and never arrives at that point")));
        }
        parts.extend(silenced.iter().map(|&(rule, node)| {
            let (from, crash) = (self.trace.name(node), crash(self.trace, node));
            Item::citing(self.program, rule, &|line| {
                format!("{line} might send it from {from}, but {crash}")
            })
        }));
        // The last step is the one that was asked about.
        let obstacles = obstacles
            .iter()
            .ordered_by_key(|it| (it.steps.node, it.steps.last) != (steps.node, steps.last));
        parts.extend(obstacles.map(|obstacle| self.obstacle(obstacle)));
        let lack = if steps.last == 0 { "no step before to read" } else { "nothing to keep" };
        let idle = idle
            .iter()
            .map(|&rule| Item::citing(self.program, rule, &|line| format!("{line} has {lack}")));
        parts.into_iter().chain(idle).collect()
    }

    /// One copy, or those from steps in a row of which none arrives.
    fn fate(&self, copies: &[(StepId, Message)]) -> Item {
        let (from, message) = &copies[0];
        let senders = Stretch { last: from.time + (copies.len() - 1), ..Stretch::from(*from) };
        let fate = match (message.arrival(), message.arrives) {
            (Some(to), _) if self.explanation.into_past.contains(&(*from, to)) => {
                format!("arrives in the past, at {}", self.place(to))
            }
            (Some(to), _) => format!("arrives at {}", self.place(to)),
            (None, Arrival::Lost) => "is lost".to_owned(),
            (None, _) => "is still in flight".to_owned(),
        };
        Item::leaf(format!("{} is sent from {}, but {fate}", message.fact, self.place(senders)))
    }

    fn obstacle(&self, Obstacle { rule, steps, blocked, causes }: &Obstacle) -> Item {
        let rule = &self.program.rules()[*rule];
        let literal = self.program.quote(blocked.literal);
        let how = match &blocked.blocker {
            Blocker::Aggregate { instead, .. } => format!("gives {instead} instead"),
            Blocker::Restart => {
                "gives it, but the node restarts, and it is not `#durable`".to_owned()
            }
            Blocker::NotChosen => "offers it, but it is not chosen".to_owned(),
            Blocker::Undefined => "fails in arithmetic, or passes `--max-int`".to_owned(),
            Blocker::Missing(Pattern { relation, .. })
            | Blocker::Present(Fact { relation, .. })
                if crate::program::is_guard(*relation) =>
            {
                "is dropped, as the addressee is no neighbour".to_owned()
            }
            Blocker::False { values, .. } => {
                // A variable that stands for an expression has that expression as its name.
                let named = values
                    .iter()
                    .map(|(var, value)| (printable(&rule.body.variables[*var]), value));
                let (wanted, known): (Vec<_>, Vec<_>) =
                    named.partition(|(name, _)| *name == *literal);
                let wanted =
                    wanted.iter().map(|(_, value)| format!(", which is not {value}")).join("");
                let known =
                    known.iter().map(|(name, value)| format!(", {name} = {value}")).join("");
                format!("is blocked by `{literal}`{wanted}{}", known.replacen(", ", ", with ", 1))
            }
            Blocker::Present(fact) if let Some((what, relation)) = fact.relation.as_auxiliary() => {
                match what {
                    Auxiliary::New => {
                        format!("does not keep it, as {} replaces it", fact.under(relation))
                    }
                    _ => "does not keep it, as it is deleted".to_owned(),
                }
            }
            Blocker::Missing(_) | Blocker::Present(_) => format!("is blocked by `{literal}`"),
        };
        let sentence = format!("at {}, {} {how}", self.place(*steps), self.program.cite(rule.span));
        Item {
            sentence,
            rules: vec![rule.span],
            children: self.explanation.positions(causes),
            open: false,
        }
    }

    /// The node is named even if it is the only one, as `--at` takes it.
    fn place(&self, steps: impl Into<Stretch>) -> String {
        let Stretch { node, first, last } = steps.into();
        format!("{}:{}", self.trace.name(node), range(first, last))
    }
}
