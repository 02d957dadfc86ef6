//! The format `dedalus-explanation/1`. A key, once released, keeps its name and its meaning.

use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::data::{NodeId, Pattern};
use crate::model::interpreter::Blocker;
use crate::model::trace::{StepId, wire};
use crate::program::{Program, RuleId, RuleKind};
use crate::query::explain::{self, Explanation, Goal, Obstacle, Stretch};
use crate::render::wire::{Rule, Step};

/// The graph is a list, so that a long derivation needs no deep nesting.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Document {
    #[cfg_attr(test, schemars(extend("const" = "dedalus-explanation/1")))]
    format: &'static str,
    /// Whether some fact matches the question.
    holds: bool,
    /// The positions in `entries` that answer the question.
    roots: Vec<usize>,
    entries: Vec<Entry>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Entry {
    /// `null` stands for `_`.
    fact: Vec<Json>,
    holds: bool,
    #[serde(flatten)]
    place: Steps,
    #[serde(flatten)]
    reason: Reason,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Steps {
    node: &'static str,
    /// The first and the last.
    steps: [u32; 2],
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Reason {
    Given,
    Rule {
        rule: Rule,
        at: Step,
        premises: Vec<usize>,
        /// It is a message that arrives at a step which leads to its own sending. Left out if not.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        into_past: bool,
    },
    Kept {
        rules: Vec<Rule>,
        since: u32,
        premises: Vec<usize>,
    },
    Borrowed,
    Absent {
        sent: Vec<Sent>,
        blocked: Vec<Blocked>,
        idle: Vec<Rule>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        crashed: Vec<Crashed>,
    },
    NotFollowed,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Sent {
    #[serde(flatten)]
    from: Step,
    fact: wire::Fact,
    arrives: wire::Arrival,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    into_past: bool,
}

/// A rule might have sent the fact from a node that crashes.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Crashed {
    rule: Rule,
    node: &'static str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Blocked {
    rule: Rule,
    #[serde(flatten)]
    place: Steps,
    kind: &'static str,
    literal: String,
    causes: Vec<usize>,
}

/// The explanation as one line of JSON.
pub(crate) fn json(program: &Program, explanation: &Explanation) -> String {
    let writer = Writer { program, explanation };
    let entries =
        explanation.goals.iter().map(|(goal, reason)| writer.entry(goal, reason.as_ref()));
    let document = Document {
        format: "dedalus-explanation/1",
        holds: matches!(explanation.goals.first(), Some((Goal::Holds(..), _))),
        roots: (0..explanation.questions).collect(),
        entries: entries.collect(),
    };
    crate::render::json::line(&document)
}

struct Writer<'a> {
    program: &'a Program,
    explanation: &'a Explanation,
}

impl Writer<'_> {
    fn entry(&self, goal: &Goal, reason: Option<&explain::Reason>) -> Entry {
        let (pattern, steps, holds) = match goal {
            Goal::Holds(fact, at) => (&Pattern::from(fact), Stretch::from(*at), true),
            Goal::Absent(pattern, steps) => (pattern, *steps, false),
        };
        let args = pattern.args.iter().map(|arg| json!(arg));
        let fact = [json!(pattern.relation.name())].into_iter().chain(args).collect();
        let reason = reason.map_or(Reason::NotFollowed, |reason| self.reason(reason, steps));
        Entry { fact, holds, place: self.steps(steps), reason }
    }

    fn reason(&self, reason: &explain::Reason, steps: Stretch) -> Reason {
        let goes_back = |from, to| self.explanation.into_past.contains(&(from, to));
        let rules = |rules: &[RuleId]| rules.iter().map(|&rule| self.rule(rule)).collect();
        match reason {
            explain::Reason::Given | explain::Reason::Timed => Reason::Given,
            explain::Reason::Borrowed => Reason::Borrowed,
            explain::Reason::Unfounded => Reason::NotFollowed,
            explain::Reason::Fired { rule, at, premises } => Reason::Rule {
                rule: self.rule(*rule),
                at: self.step(*at),
                into_past: matches!(
                    self.program.rules()[*rule].kind,
                    RuleKind::Asynchronous { .. }
                ) && goes_back(*at, StepId { node: steps.node, time: steps.first }),
                premises: self.explanation.positions(premises),
            },
            explain::Reason::Kept { rules: kept_by, since, premises } => Reason::Kept {
                rules: rules(kept_by),
                since: since.raw(),
                premises: self.explanation.positions(premises),
            },
            explain::Reason::Absent(absence) => {
                let sent = absence.sent.iter().map(|(from, message)| Sent {
                    from: self.step(*from),
                    fact: wire::Fact(message.fact.clone()),
                    arrives: message.arrives.into(),
                    into_past: message.arrival().is_some_and(|to| goes_back(*from, to)),
                });
                let blocked = absence.obstacles.iter().map(|one| self.blocked(one)).collect();
                let crashed = absence.silenced.iter();
                let crashed = crashed
                    .map(|&(rule, node)| Crashed { rule: self.rule(rule), node: self.name(node) });
                let (idle, crashed) = (rules(&absence.idle), crashed.collect());
                Reason::Absent { sent: sent.collect(), blocked, idle, crashed }
            }
        }
    }

    fn blocked(&self, Obstacle { rule, steps, blocked, causes }: &Obstacle) -> Blocked {
        Blocked {
            rule: self.rule(*rule),
            place: self.steps(*steps),
            kind: match blocked.blocker {
                Blocker::Missing(_) => "missing",
                Blocker::Present(_) => "present",
                Blocker::False { .. } => "false",
                Blocker::Aggregate { .. } => "aggregate",
                Blocker::Undefined => "undefined",
                Blocker::NotChosen => "not-chosen",
                Blocker::Restart => "restart",
            },
            literal: self.program.quote(blocked.literal),
            causes: self.explanation.positions(causes),
        }
    }

    fn rule(&self, rule: RuleId) -> Rule {
        Rule::new(self.program, rule)
    }

    fn name(&self, node: NodeId) -> &'static str {
        self.program.nodes()[node].name.as_str()
    }

    fn step(&self, at: StepId) -> Step {
        Step { node: self.name(at.node), step: at.time.raw() }
    }

    fn steps(&self, steps: Stretch) -> Steps {
        Steps { node: self.name(steps.node), steps: [steps.first.raw(), steps.last.raw()] }
    }
}
