//! Finds the free channels of the message relations that are not free as a whole.
//!
//! With `beat() | "m" <- beat(), Id("a").` the relation `beat` feeds itself. But the only ground
//! rule leads from a's receipt to a send to m, so no channel lies on a cycle, and both are free.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::Context;
use super::domain::Domain;
use super::head::{Group, Yield};
use super::table::FactId;
use crate::cancel::Stop;
use crate::data::{Fact, NodeId, PerNode, Relation};
use crate::program::{Components, Program, RuleKind};

/// Channels, each an addressee and a fact.
pub(crate) type Channels = BTreeSet<(NodeId, Fact)>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Vertex {
    Held(NodeId, FactId),
    Channel(NodeId, FactId),
    /// Stands for every result that an aggregate could give to the relation at one node.
    Results(NodeId, Relation),
    /// The same for an aggregate that is sent, to any node.
    SentResults(Relation),
}

pub(super) fn free_channels(
    context: &Context<'_>,
    domains: &PerNode<Domain<'_>>,
) -> Result<Channels, Stop> {
    let program = context.program;
    if program.unfree_messages().next().is_none() {
        return Ok(Channels::new());
    }
    // A larger horizon could close a cycle through a fact that this one keeps out. Relations that
    // such a fact feeds are left unfree, so that a lasso stays one as the horizon grows.
    let kept_out = domains.iter().flat_map(|domain| domain.late_facts(context.horizon));
    let incomplete = program.fed_by(kept_out.map(|fact| fact.relation));
    let is_candidate = |relation: Relation| {
        let signature = program.signature(relation);
        signature.message
            && !signature.free
            && signature.marks.queue.is_none()
            && !incomplete.contains(&relation)
    };
    let cyclic = on_cycles_of_messages(program);
    let mut edges = Vec::new();
    for (node, domain) in domains.iter_enumerated() {
        for (id, fact) in domain.table.facts().filter(|(_, fact)| cyclic.contains(&fact.relation)) {
            edges.push((Vertex::Results(node, fact.relation), Vertex::Held(node, id)));
            if program.signature(fact.relation).message {
                edges.push((Vertex::SentResults(fact.relation), Vertex::Channel(node, id)));
                edges.push((Vertex::Channel(node, id), Vertex::Held(node, id)));
            }
        }
        for ((rule, _), instance) in &domain.instances {
            context.cancel.check()?;
            let rule = &program.rules()[*rule];
            let relation = rule.head.relation;
            let head = cyclic.contains(&relation).then(|| match rule.head.has_aggregate() {
                true => Some(match rule.kind {
                    RuleKind::Asynchronous { addressee: _ } => Vertex::SentResults(relation),
                    RuleKind::Deductive | RuleKind::Inductive => Vertex::Results(node, relation),
                }),
                false => match Group::of(rule, instance)?.complete(rule, [], context.max_int) {
                    Yield::Fact { fact, addressee: None } => {
                        Some(Vertex::Held(node, domain.table.find(&fact)?))
                    }
                    Yield::Fact { fact, addressee: Some(to) } => {
                        let to = program.node_id(to)?;
                        Some(Vertex::Channel(to, domains[to].table.find(&fact)?))
                    }
                    Yield::BadArithmetic | Yield::PastMaxInt => None,
                },
            });
            if let Some(head) = head.flatten() {
                let read = instance.matched.iter();
                let read = read.filter(|id| cyclic.contains(&domain.table.fact(**id).relation));
                edges.extend(read.map(|id| (Vertex::Held(node, *id), head)));
            }
        }
    }
    let components = &Components::new(edges);
    let free = domains.iter_enumerated().flat_map(|(node, domain)| {
        let facts = domain.table.facts().filter(move |&(id, fact)| {
            is_candidate(fact.relation)
                && components.shared(Vertex::Channel(node, id), Vertex::Held(node, id)).is_none()
        });
        facts.map(move |(_, fact)| (node, fact.clone()))
    });
    Ok(free.collect())
}

/// The relations that share a cycle of positive atoms with a message that is not free.
fn on_cycles_of_messages(program: &Program) -> FxHashSet<Relation> {
    let components = program.positive_components();
    let wanted: FxHashSet<_> = program.unfree_messages().map(|one| components.of(one)).collect();
    program
        .relations()
        .keys()
        .copied()
        .filter(|one| wanted.contains(&components.of(*one)))
        .collect()
}
