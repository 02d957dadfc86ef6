//! Points of order: where the timing of a message can decide what is derived.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::data::Relation;
use crate::program::{Atom, Program};
use crate::syntax::Span;

/// A negation or an aggregate that a message can reach.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PointOfOrder {
    /// The negated literal, or else the one that is aggregated.
    pub(crate) span: Span,
    pub(crate) negated: bool,
    /// The relation of that literal.
    pub(crate) relation: Relation,
    /// A nearest message that reaches it.
    pub(crate) message: Relation,
}

/// In the order of the text.
pub(crate) fn points_of_order(program: &Program) -> Vec<PointOfOrder> {
    let reached = reached_by_messages(program);
    let mut points = Vec::new();
    for rule in program.rules() {
        let point = |atom: &Atom, negated| {
            let (span, relation) = (atom.span, atom.relation);
            Some(PointOfOrder { span, negated, relation, message: *reached.get(&relation)? })
        };
        points.extend(rule.body.negative.iter().filter_map(|atom| point(atom, true)));
        if rule.head.has_aggregate() {
            points.extend(rule.body.atoms().find_map(|atom| point(atom, false)));
        }
    }
    points.sort_by_key(|point| point.span);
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
