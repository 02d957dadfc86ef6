//! Properties that ask whether some facts can hold at all.

use std::sync::Arc;

use itertools::Itertools;

use super::{Atom, Body, Checked, Claim, Mode, Program, Property, PropertyId, Signature, Term};
use crate::data::{Fact, NodeId, Relation};

impl Program {
    /// Adds, for each relation among `facts`, the property that some node at some step holds one of
    /// those that are listed for it. Each relation comes back with its property.
    pub(crate) fn seeking(&self, facts: &[(NodeId, Fact)]) -> (Self, Vec<(Relation, PropertyId)>) {
        let mut checked = Checked::clone(&self.0);
        // No relation of a program has a space in its name.
        let listed = |relation: Relation| Relation::new(&format!("sought {relation}"));
        let mut asked = Vec::new();
        for relation in facts.iter().map(|(_, fact)| fact.relation).unique() {
            let Some(rule) = self.rules().iter().find(|rule| rule.head.relation == relation) else {
                continue;
            };
            let (arity, span) = (self.signature(relation).arity, rule.span);
            checked.relations.insert(listed(relation), Signature { arity, ..Signature::default() });
            for (node, fact) in facts.iter().filter(|(_, fact)| fact.relation == relation) {
                checked.nodes[*node].facts.push(Fact::new(listed(relation), fact.args.clone()));
            }
            let mut body = Body::default();
            let args =
                (0..=arity).map(|at| Term::Var(body.variables.push(at.to_string()))).collect_vec();
            let atom = |relation| Atom { relation, args: args.clone(), span };
            body.positive = vec![atom(listed(relation)), atom(relation)];
            let (name, reading, assertion) = Default::default();
            let (claim, mode) = (Claim::Sometimes, Mode::Ever);
            let property = Property { name, claim, mode, body, assertion, reading, span };
            asked.push((relation, checked.properties.push(property)));
        }
        checked.nodes.iter_mut().for_each(|node| node.facts.sort_unstable());
        (Self(Arc::new(checked)), asked)
    }
}
