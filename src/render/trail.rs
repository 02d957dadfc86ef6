//! The rules behind some facts of a trace, nearest first, each with one thing that it did.
//!
//! `explain` gives the whole tree. This is the part of it that fits in a report.

use indexmap::IndexMap;
use itertools::Itertools;

use super::forgetting;
use super::layout::{self, Document};
use super::narration::{crash, place, span};
use crate::data::{Fact, NodeId, Pattern, Relation};
use crate::model::interpreter::{Attempt, Blocker, Situation};
use crate::model::trace::{Arrival, Message, StepId, Trace};
use crate::program::{Program, Rule, RuleId, RuleKind};
use crate::query::explain::{Absence, Explainer, Goal, Obstacle, Reach, Reason, Stretch};
use crate::query::trial::Trial;

const REACH: Reach = Reach { absences: 4, attempts: 20_000 };

/// How many facts are named that make one rule fire, or block it.
const MOST_FACTS: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Trail<'a> {
    pub(crate) program: &'a Program,
    pub(crate) trace: &'a Trace,
    /// Without one, no advice is given.
    pub(crate) trial: Option<&'a Trial>,
}

/// One thing that a rule did, or failed to do.
struct Deed {
    rule: RuleId,
    text: String,
    /// The rule has had nothing to fire on so far.
    waiting: bool,
    /// It tells of a lost message or a crash.
    fault: bool,
}

impl Trail<'_> {
    /// Up to `most` rules other than `told`, under a heading; nothing if there are none.
    pub(crate) fn section(
        self,
        heading: &str,
        goals: Vec<Goal>,
        most: usize,
        told: Option<RuleId>,
    ) -> Document {
        let Self { program, trace, trial } = self;
        // The goals behind a rule that has been told are its premises, and none of them is missed.
        let wanted = if told.is_none() { goals.clone() } else { Vec::new() };
        // Behind a fact that holds, a guard that has had no reason to rise is seldom the cause.
        let asks_why = told.is_some() || goals.iter().all(|goal| matches!(goal, Goal::Holds(..)));
        let explanation = Explainer::new(program, trace).explain(goals, REACH);
        let reasons =
            explanation.goals.iter().filter_map(|(goal, why)| Some((goal, why.as_ref()?)));
        let deeds = reasons.flat_map(|(goal, reason)| self.deeds(goal, reason));
        let deeds = deeds.filter(|deed| Some(deed.rule) != told);
        let deeds = one_for_each_rule(deeds.sorted_by_key(|deed| asks_why && deed.waiting));
        let (keeping, mut deeds): (Vec<_>, Vec<_>) =
            deeds.partition(|deed| self.only_persists(deed.rule));
        let more = if deeds.len() > most { ", among other rules" } else { "" };
        // Persistence is seldom at fault. It comes last, and only where no rule has been named.
        deeds.extend(keeping.into_iter().filter(|_| told.is_none()));
        deeds.truncate(most);
        let heading = (!deeds.is_empty()).then(|| layout::paragraph(&format!("{heading}{more}:")));
        let forgotten = trial
            .and_then(|trial| forgetting::sentence(program, trace, &explanation, &wanted, trial));
        let forgotten = forgotten.map(|sentence| layout::paragraph(&sentence));
        [heading, Some(self.table(deeds)), forgotten].into_iter().flatten().collect()
    }

    /// A rule is easier to find if it is not broken, so deeds that do not fit go below their rules.
    fn table(self, deeds: Vec<Deed>) -> Document {
        let rows = deeds.into_iter().map(|Deed { rule, text, .. }| {
            let span = self.program.rules()[rule].span;
            [String::new(), self.program.cite(span), self.program.quote(span), text]
        });
        let rows = rows.collect_vec();
        let widest = rows.iter().map(|row| layout::width(&row[1])).max().unwrap_or(0);
        let stack = |[indent, line, rule, deed]: [String; 4]| {
            let line = format!("{line}{}", " ".repeat(widest - layout::width(&line)));
            layout::table(&[[indent, line, rule]])
                + &layout::table(&[[" ".repeat(widest + 6), deed]])
        };
        layout::table(&rows).if_too_wide(rows.into_iter().map(stack).collect())
    }

    fn deeds(self, goal: &Goal, reason: &Reason) -> Vec<Deed> {
        let deed = |rule, text| Deed { rule, text, waiting: false, fault: false };
        match (goal, reason) {
            (Goal::Holds(fact, held), &Reason::Fired { rule, at, ref premises }) => {
                let effect = effect(self.program, self.trace, rule, fact, held.node);
                let (at, from) = (place(self.trace, at), origin(premises));
                vec![deed(rule, format!("{effect} at {at}{from}"))]
            }
            (Goal::Holds(fact, _), Reason::Kept { rules, .. }) => {
                rules.iter().map(|&rule| deed(rule, format!("keeps {fact}"))).collect()
            }
            (Goal::Absent(pattern, steps), Reason::Absent(absence)) => {
                self.failures(pattern, *steps, absence)
            }
            _ => Vec::new(),
        }
    }

    fn failures(self, pattern: &Pattern, at: Stretch, absence: &Absence) -> Vec<Deed> {
        let lacks_input = |one: &&Obstacle| match &one.blocked.blocker {
            Blocker::Missing(missing) => !self.program.signature(missing.relation).derived,
            _ => false,
        };
        let all_lack_input = absence.obstacles.iter().all(|one| lacks_input(&one));
        let obstacles = absence.obstacles.iter().filter(|one| all_lack_input || !lacks_input(one));
        let failure = |obstacle: &Obstacle| {
            let Stretch { node, first, last } = obstacle.steps;
            let sent = self.copies(absence, obstacle.rule, node).next();
            let has_sent =
                self.sends(obstacle.rule) && absence.sent.iter().any(|(from, _)| from.node == node);
            let lack = match sent {
                _ if !self.sends(obstacle.rule) => {
                    format!("gives no {pattern}{}", self.next(obstacle.rule))
                }
                Some((from, message)) => {
                    let fate = match message.arrives {
                        Arrival::At(time) => {
                            format!(
                                "arrives at {}",
                                place(self.trace, StepId { time, node: at.node })
                            )
                        }
                        Arrival::InFlight => "is still in flight".to_owned(),
                        Arrival::Lost => "is lost".to_owned(),
                    };
                    format!(
                        "{} from {} {fate}; none is sent",
                        message.fact,
                        place(self.trace, *from)
                    )
                }
                None if self.trace.node_traces.len() == 1 => format!("sends no {pattern}"),
                None => format!("sends no {pattern} to {}", self.trace.name(at.node)),
            };
            let why = self.why(pattern, at, obstacle);
            Deed {
                rule: obstacle.rule,
                text: format!("{lack} at {}, as {why}", span(self.trace, node, first, last)),
                waiting: matches!(obstacle.blocked.blocker, Blocker::Missing(_))
                    && (first == 0 || has_sent),
                fault: sent.is_some_and(|(_, message)| message.arrives == Arrival::Lost),
            }
        };
        // The rule that got furthest is the likeliest to be the one that was meant to fire.
        let failures = obstacles.sorted_by_key(|one| !one.blocked.passed).map(failure);
        self.with_crashes(failures.collect(), pattern, at, absence)
    }

    /// The copies of an absent fact that `rule` sends from `node`.
    fn copies(
        self,
        absence: &Absence,
        rule: RuleId,
        node: NodeId,
    ) -> impl Iterator<Item = &(StepId, Message)> {
        absence.sent.iter().filter(move |(from, message)| {
            from.node == node && is_sender(self.program, self.trace, rule, *from, message)
        })
    }

    /// Adds that a node which might have sent the fact has crashed.
    fn with_crashes(
        self,
        mut deeds: Vec<Deed>,
        pattern: &Pattern,
        at: Stretch,
        absence: &Absence,
    ) -> Vec<Deed> {
        for &(rule, node) in absence.silenced.iter().unique_by(|(rule, _)| rule) {
            let (from, to) = (self.trace.name(node), self.trace.name(at.node));
            let crash = crash(self.trace, node);
            match deeds.iter_mut().find(|deed| deed.rule == rule) {
                Some(deed) => {
                    deed.text += &format!("; {crash}");
                    (deed.waiting, deed.fault) = (false, true);
                }
                None => {
                    let mut copies = self.copies(absence, rule, node);
                    let lost = copies.find(|(_, message)| message.arrives == Arrival::Lost);
                    let text = match lost {
                        Some((sent, message)) => {
                            let sent = place(self.trace, *sent);
                            format!("{} from {sent} is lost, and {crash}", message.fact)
                        }
                        None => format!("might send {pattern} from {from} to {to}, but {crash}"),
                    };
                    deeds.push(Deed { rule, text, waiting: false, fault: true });
                }
            }
        }
        deeds
    }

    fn why(self, pattern: &Pattern, at: Stretch, obstacle: &Obstacle) -> String {
        match &obstacle.blocked.blocker {
            Blocker::Missing(missing) => format!("{missing} is absent"),
            Blocker::Present(fact) => match &self.blockers(pattern, at, obstacle)[..] {
                [] | [_] => format!("{fact} holds"),
                facts => format!("{} hold", layout::some_of(facts, " and ", MOST_FACTS)),
            },
            Blocker::False { .. } => {
                format!("{} is false", self.program.quote(obstacle.blocked.literal))
            }
            Blocker::Aggregate { instead, .. } => format!("it gives {instead}"),
            Blocker::Undefined => "its arithmetic fails".to_owned(),
        }
    }

    /// The facts that a negated atom meets where the rest of its rule holds.
    fn blockers(self, pattern: &Pattern, at: Stretch, obstacle: &Obstacle) -> Vec<Fact> {
        let Self { program, trace, .. } = self;
        let mut flipped = program.rules()[obstacle.rule].clone();
        let atom = flipped.body.negative.extract_if(.., |one| one.span == obstacle.blocked.literal);
        let Some(atom) = atom.last() else { return Vec::new() };
        let relation = atom.relation;
        if flipped.body.positive.iter().any(|other| other.relation == relation) {
            return Vec::new();
        }
        flipped.body.positive.push(atom);
        let step = StepId { node: obstacle.steps.node, time: obstacle.steps.first };
        let situation = Situation { program, trace, at: step };
        match situation.attempt(&flipped, pattern, trace.name(at.node), usize::MAX) {
            Attempt::Fires(firings) => {
                let facts = firings.into_iter().flat_map(|premises| premises.positive);
                facts.filter(|fact| fact.relation == relation).sorted().dedup().collect()
            }
            Attempt::Blocked(_) | Attempt::Unfit => Vec::new(),
        }
    }

    fn next(self, rule: RuleId) -> &'static str {
        if self.program.rules()[rule].kind == RuleKind::Inductive { "@next" } else { "" }
    }

    fn sends(self, rule: RuleId) -> bool {
        matches!(self.program.rules()[rule].kind, RuleKind::Asynchronous { .. })
    }

    /// Whether the rule is one like `T(x)@next <- T(x)`.
    fn only_persists(self, rule: RuleId) -> bool {
        let rule = &self.program.rules()[rule];
        let is_memory = |one: &&Rule| {
            one.kind == RuleKind::Inductive && one.head.relation == rule.head.relation
        };
        // Beside a rule that updates the relation, it may be a deletion that was forgotten.
        let updated = self.program.rules().iter().filter(is_memory).count() > 1
            && !self.program.quote(rule.span).starts_with('#');
        rule.kind == RuleKind::Inductive
            && !updated
            && rule.body.comparisons.is_empty()
            && rule.body.bindings.is_empty()
            && rule.body.atoms().map(|atom| atom.relation).eq([rule.head.relation])
            && rule.body.negative.is_empty()
    }
}

/// The first deed of each rule. If the rule meets a fault only further back, that is added to it.
fn one_for_each_rule(deeds: impl Iterator<Item = Deed>) -> impl Iterator<Item = Deed> {
    let mut firsts: IndexMap<RuleId, Deed> = IndexMap::new();
    for deed in deeds {
        match firsts.get_mut(&deed.rule) {
            Some(first) if deed.fault && !first.fault => {
                first.text += &format!("; further back, {}", deed.text);
                first.fault = true;
            }
            Some(_) => {}
            None => drop(firsts.insert(deed.rule, deed)),
        }
    }
    firsts.into_values()
}

/// Whether `rule` sends `message` at that step. Several rules may have its relation as their head.
pub(crate) fn is_sender(
    program: &Program,
    trace: &Trace,
    rule: RuleId,
    at: StepId,
    message: &Message,
) -> bool {
    let (rule, head) = (&program.rules()[rule], Pattern::from(&message.fact));
    let attempt =
        || Situation { program, trace, at }.attempt(rule, &head, trace.name(message.to), 1);
    matches!(rule.kind, RuleKind::Asynchronous { .. }) && matches!(attempt(), Attempt::Fires(_))
}

/// What a firing of `rule` does to bring `fact` to the node `to`, such as "sends ack(1) to b".
pub(crate) fn effect(
    program: &Program,
    trace: &Trace,
    rule: RuleId,
    fact: &Fact,
    to: NodeId,
) -> String {
    match program.rules()[rule].kind {
        RuleKind::Asynchronous { .. } if trace.node_traces.len() == 1 => format!("sends {fact}"),
        RuleKind::Asynchronous { .. } => format!("sends {fact} to {}", trace.name(to)),
        RuleKind::Deductive => format!("gives {fact}"),
        RuleKind::Inductive => format!("gives {fact}@next"),
    }
}

/// Such as ", from claim(1) Rank(2)". The values are often what gives a faulty rule away.
fn origin(premises: &[Goal]) -> String {
    let built_in = [Relation::id(), Relation::node(), Relation::start()];
    let facts = premises.iter().filter_map(|premise| match premise {
        Goal::Holds(fact, _) if !built_in.contains(&fact.relation) => Some(fact),
        _ => None,
    });
    let facts = facts.collect_vec();
    // Without arguments, they would only repeat the rule.
    match facts.iter().all(|fact| fact.args.is_empty()) {
        true => String::new(),
        false => format!(", from {}", layout::some_of(&facts, " ", MOST_FACTS)),
    }
}
