//! Points of order: where the timing of a message can decide what is derived.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::data::{Order, Relation};
use crate::program::{Atom, Program};
use crate::syntax::Span;

/// A negation or an aggregate that a message can reach.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct PointOfOrder {
    /// The negated literal, or else the one that is aggregated.
    #[serde(skip)]
    pub(crate) span: Span,
    /// What it does, and why it is one.
    #[serde(skip)]
    pub(crate) text: String,
    file: String,
    line: usize,
    /// `negation` or `aggregate`.
    kind: &'static str,
    /// The relation that is negated or aggregated.
    relation: &'static str,
    /// A nearest message relation that reaches it.
    message: &'static str,
}

/// In the order of the text.
pub(crate) fn points_of_order(program: &Program) -> Vec<PointOfOrder> {
    let reached = reached_by_messages(program);
    let mut points = Vec::new();
    for rule in program.rules() {
        let point = |atom: &Atom, kind, subject| {
            let (span, relation) = (atom.span, atom.relation.name());
            let (message, literal) = (reached.get(&atom.relation)?.name(), program.quote(span));
            let text = format!("{subject}`{literal}` depends on when {message} arrives");
            let (file, line) = program.sources().place(span);
            Some(PointOfOrder { span, text, file: file.to_owned(), line, kind, relation, message })
        };
        points.extend(rule.body.negative.iter().filter_map(|atom| point(atom, "negation", "")));
        if rule.head.has_aggregate() {
            let aggregate = |atom| point(atom, "aggregate", "the aggregate over ");
            points.extend(rule.body.atoms().find_map(aggregate));
        }
    }
    points.order_by_key(|point| point.span);
    points
}

fn reached_by_messages(program: &Program) -> FxHashMap<Relation, Relation> {
    let reads = program
        .rules()
        .iter()
        .flat_map(|rule| rule.body.atoms().map(|atom| (atom.relation, rule.head.relation)));
    let mut readers = reads.into_group_map();
    let messages = program.relations().iter().filter(|(_, signature)| signature.message);
    let mut open: VecDeque<_> = messages.map(|(&message, _)| (message, message)).collect();
    let mut reached = FxHashMap::default();
    while let Some((relation, message)) = open.pop_front() {
        reached.entry(relation).or_insert(message);
        open.extend(readers.remove(&relation).into_iter().flatten().map(|head| (head, message)));
    }
    reached
}
