//! Choice relations, and the directives on choices, messages and restarts.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Checking;
use super::schema::{self, Schema};
use crate::data::Relation;
use crate::program::{Choice, Rule, RuleKind, Signature};
use crate::syntax::ast::{Mark, Name, Statement, StatementKind};
use crate::syntax::{Code, Diagnostic, Findings, Span};

/// Sets what the signatures say of choices, and their marks. Returns whether there is a `#serial`.
pub(super) fn mark(
    relations: &mut BTreeMap<Relation, Signature>,
    schema: &Schema,
    rules: &[Rule],
    statements: &[Statement],
    errors: &mut Findings,
) -> bool {
    // A rule that has an error is missing, and its relation would seem to be of another kind.
    let has_all_rules = errors.is_empty();
    let heads = |wanted: fn(RuleKind) -> bool| {
        rules.iter().filter(|it| wanted(it.kind)).map(|it| it.head.relation).collect()
    };
    let mut kinds = Kinds {
        choices: choice_relations(schema, rules, errors),
        messages: heads(|kind| matches!(kind, RuleKind::Asynchronous { .. })),
        memory: heads(|kind| kind == RuleKind::Inductive),
        detectors: FxHashSet::default(),
        forced: None,
    };
    kinds.choices.keys().for_each(|it| relations.entry(*it).or_default().chosen = true);
    let marks = statements.iter().filter_map(|statement| match &statement.kind {
        StatementKind::Marks(mark, names) => Some((*mark, names)),
        _ => None,
    });
    let detectors = marks.clone().filter(|(mark, _)| *mark == Mark::Detector);
    kinds
        .detectors
        .extend(detectors.flat_map(|(_, names)| names).map(|name| schema::relation(&name.text)));
    for (number, (mark, names)) in marks.clone().enumerate().filter(|_| has_all_rules) {
        for name in names {
            if let Some(signature) = relations.get_mut(&schema::relation(&name.text)) {
                errors
                    .ok(kinds.check(mark, name).and_then(|()| set(signature, mark, number, name)));
            }
        }
    }
    relations.values_mut().for_each(|it| it.marks.logged &= !it.marks.duplicating);
    marks.into_iter().any(|(mark, _)| mark == Mark::Serial)
}

/// Each with its first rule that chooses.
fn choice_relations<'a>(
    schema: &Schema,
    rules: &'a [Rule],
    errors: &mut Findings,
) -> FxHashMap<Relation, &'a Rule> {
    let mut choices = FxHashMap::default();
    for rule in rules.iter().filter(|rule| rule.choice.is_some()) {
        let relation = rule.head.relation;
        let usage = schema.relations[&relation];
        if !choices.contains_key(&relation) && (usage.given || usage.input) {
            let cause = format!("`{relation}` is chosen here, so it cannot be given too");
            errors.push(
                Diagnostic::new(Code::Choice, cause, "choose in a relation of its own")
                    .at(rule.span),
            );
        }
        choices.entry(relation).or_insert(rule);
    }
    for rule in rules {
        let relation = rule.head.relation;
        let Some(first) = choices.get(&relation).filter(|first| !std::ptr::eq(**first, rule))
        else {
            continue;
        };
        if first.choice != Some(Choice::Optional) || rule.choice != first.choice {
            let cause = format!(
                "`{relation}` is a choice relation, so it has only optional rules, or one with `choose`"
            );
            let remedy = "choose in a relation of its own, and derive or keep the other from that";
            errors.push(
                Diagnostic::new(Code::Choice, cause, remedy)
                    .at(rule.span)
                    .label(first.span, "this chooses"),
            );
        }
    }
    choices
}

struct Kinds<'a> {
    choices: FxHashMap<Relation, &'a Rule>,
    /// The relations that rules send.
    messages: FxHashSet<Relation>,
    memory: FxHashSet<Relation>,
    detectors: FxHashSet<Relation>,
    /// The relation of the `choose` rule that `#serial` names, if it names one.
    forced: Option<Relation>,
}

fn misuse(cause: String, remedy: &str, span: Span) -> Checking<()> {
    Err(Diagnostic::new(Code::Directive, cause, remedy).at(span))
}

impl Kinds<'_> {
    /// That the relation is of the kind that the directive is for.
    fn check(&mut self, mark: Mark, name: &Name) -> Checking<()> {
        let relation = schema::relation(&name.text);
        let (is_sent, is_notice) =
            (self.messages.contains(&relation), self.detectors.contains(&relation));
        let (what, remedy) = match (mark, self.choices.get(&relation)) {
            (Mark::Serial, None) if is_sent || is_notice => (
                "is a message, and `#serial` names choices",
                "remove it: under `#serial.` each message has a step of its own",
            ),
            (Mark::Fair, None) if is_sent => {
                ("is a message, and `#fair` names choices", "remove it: delivery is always fair")
            }
            (Mark::Fair | Mark::Serial, None) => (
                "is no choice relation",
                "name the head of an optional rule, such as `{ timeout() } <- …`",
            ),
            (Mark::Serial, Some(Rule { choice: Some(Choice::One(columns)), head, .. })) => {
                // Two such facts at once would leave a node with no step at all.
                if columns.len() == head.args.len()
                    && *self.forced.get_or_insert(relation) == relation
                {
                    return Ok(());
                }
                (
                    "must be chosen whenever it is offered, so a step could need two events",
                    "make its rule optional, or leave it out of `#serial`",
                )
            }
            (Mark::Fifo | Mark::Duplicating, _) if is_notice => {
                ("is a detector's, whose message comes once and in no queue", "remove it here")
            }
            (Mark::Fifo | Mark::Duplicating | Mark::Lossy | Mark::Logged, _)
                if !is_sent && !is_notice =>
            {
                ("is no message: no rule sends it", "name a relation that a rule sends with `| y`")
            }
            (Mark::Durable, _) if !self.memory.contains(&relation) => (
                "is no memory: no rule keeps it",
                "keep it with `#persist` or `@next`, or name the relations that it is derived from",
            ),
            (Mark::Detector, _) if is_sent => (
                "is sent by a rule, but only a crash sends a detector's message",
                "give the detector a relation of its own",
            ),
            _ => return Ok(()),
        };
        misuse(format!("`{relation}` {what}"), remedy, name.span)
    }
}

/// `number` tells the directive from the others.
fn set(signature: &mut Signature, mark: Mark, number: usize, name: &Name) -> Checking<()> {
    let marks = &mut signature.marks;
    match mark {
        Mark::Fair => marks.fair = true,
        Mark::Serial => marks.serial = true,
        Mark::Fifo if *marks.queue.get_or_insert(number) != number => {
            let remedy = "keep it in one; relations that share a queue stand in one `#fifo`";
            return misuse(format!("`{}` is in two queues", name.text), remedy, name.span);
        }
        Mark::Fifo => {}
        Mark::Lossy => marks.lossy = true,
        Mark::Duplicating => (marks.lossy, marks.duplicating) = (true, true),
        Mark::Durable => marks.durable = true,
        Mark::Logged => marks.logged = true,
        Mark::Detector => (marks.detector, signature.message, signature.free) = (true, true, true),
    }
    if marks.duplicating && marks.queue.is_some() {
        let remedy = "keep one; a queue that loses messages is `#fifo` and `#lossy`, and its sender may repeat them";
        return misuse(
            format!("`{}` cannot be both `#fifo` and `#duplicating`", name.text),
            remedy,
            name.span,
        );
    }
    Ok(())
}
