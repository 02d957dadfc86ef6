//! The rest of a run as a program of its own, so that any engine can say what may still happen.
//!
//! Each node starts with the memory that it has. One more node, which no rule knows of, sends what is in flight:
//!
//! ```text
//! m(x) | to <- pending:m(to, x).      pending:m(b, 1)@0. pending:m(b, 1)@1.     two copies of m(1) to b
//! ```

use std::sync::Arc;

use itertools::Itertools;

use super::network::Network;
use super::{
    Atom, Body, Claim, Head, HeadTerm, Mode, Node, Program, Property, Rule, RuleKind, RuleOrigin,
    Signature, Term,
};
use crate::data::{Auxiliary, Fact, NodeId, PerNode, Relation, Time};
use crate::syntax::Span;

impl Program {
    /// The program that goes on from these steps and memories, with a copy in flight for each entry of `in_flight`.
    /// Its queues keep no order, so it may have more runs than there are. Its one property is that the `goal` never holds.
    pub(crate) fn continued(
        &self,
        states: &PerNode<(Time, Vec<Fact>)>,
        in_flight: &[(NodeId, Fact)],
        goal: (NodeId, &Fact),
    ) -> Self {
        let (span, pending) =
            (Span::default(), |relation: Relation| relation.auxiliary(Auxiliary::Pending));
        let located = |node: NodeId, fact: &Fact| {
            [self.nodes()[node].value()].into_iter().chain(fact.args.clone())
        };
        let is_sender = pending(Relation::id());
        let mut sender = Node::named(is_sender.name().into());
        sender.give([
            (None, Fact::new(is_sender, [])),
            (None, Fact::new(Relation::id(), [sender.value()])),
        ]);
        for ((to, fact), copies) in in_flight.iter().counts() {
            sender.give((0..copies).map(|at| {
                (Some(Time::new(at)), Fact::new(pending(fact.relation), located(*to, fact)))
            }));
        }
        self.resumed(|node| states[node].clone()).changed(|checked| {
            for rule in checked
                .rules
                .iter_mut()
                .filter(|rule| matches!(rule.kind, RuleKind::Asynchronous { .. }))
            {
                rule.body.negative.push(Atom { relation: is_sender, args: Vec::new(), span });
            }
            checked.relations.values_mut().for_each(|signature| signature.marks.queue = None);
            checked.relations.insert(is_sender, Signature::default());
            for relation in in_flight.iter().map(|(_, fact)| fact.relation).unique() {
                let arity = self.signature(relation).arity + 1;
                checked
                    .relations
                    .insert(pending(relation), Signature { arity, ..Signature::default() });
                checked.rules.push(forwarding(pending(relation), relation, arity));
            }
            let values = in_flight.iter().map(|(_, fact)| fact);
            checked.largest_constant = checked.largest_constant.max(self.max_int_beyond(values, 0));
            checked.network = Arc::new(Network::new(
                checked.network.nodes.iter().cloned().chain([sender]).collect(),
            ));
            let goal = Atom {
                relation: goal.1.relation,
                args: located(goal.0, goal.1).map(Term::Const).collect(),
                span,
            };
            checked.properties.push(Property::unnamed(
                Claim::Never,
                Mode::Now,
                Body { positive: vec![goal], ..Body::default() },
                span,
            ));
            checked.required = None;
        })
    }
}

/// `message(x1, …) | x0 <- from(x0, x1, …).`
fn forwarding(from: Relation, message: Relation, arity: usize) -> Rule {
    let mut body =
        Body { variables: (0..arity).map(|at| format!("x{at}")).collect(), ..Body::default() };
    let (args, span) = (body.variables.indices().map(Term::Var).collect_vec(), Span::default());
    let head =
        Head { relation: message, args: args[1..].iter().copied().map(HeadTerm::Term).collect() };
    let kind = RuleKind::Asynchronous { addressee: args[0] };
    body.positive.push(Atom { relation: from, args, span });
    Rule::new(kind, head, body, RuleOrigin::Auxiliary, span)
}
