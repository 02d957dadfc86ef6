//! Properties that one conjunction cannot say: aggregates, `flying` and `#whenever`.
//!
//! Each becomes a few deductive rules over the facts in view, which have their location as column 0.
//! The property is satisfied if the rules derive [`ViewRules::goal`]. So whatever evaluates or encodes
//! rules does these too. `#never n = sum<b, x>{ bal(b)@x }, n != 10.` becomes:
//!
//! ```text
//! group0(0).
//! found0(0, sum<b, x>) <- group0(0), bal(x, b).
//! total0(0, r)         <- found0(0, r).
//! total0(0, 0)         <- group0(0), not found0(0, _).
//! goal(0)              <- total0(0, n), n != 10.
//! ```
//!
//! In a `#whenever`, a location is a node and one of its steps, and `follows(s, t)` is given if t is s,
//! comes after it, or lies in the loop. `want(c) => inside(c)` becomes:
//!
//! ```text
//! wants(s, c)    <- want(s, c).
//! answered(s, c) <- wants(s, c), follows(s, t), inside(t, c).
//! goal(0)        <- wants(s, c), not answered(s, c).
//! ```

use std::sync::Arc;

use itertools::Itertools;

use super::network::Network;
use super::{
    Atom, Body, Checked, Claim, Head, HeadTerm, Mode, Node, Program, Property, Rule, RuleId,
    RuleKind, RuleOrigin, Signature, Term, Var, check,
};
use crate::data::{Auxiliary, Fact, Relation, Time, Value};

#[derive(Debug)]
pub(crate) struct ViewRules {
    /// It has one node, which is given nothing. Each rule comes after those that it reads.
    pub(crate) program: Program,
}

impl ViewRules {
    pub(super) fn new(rules: Vec<Rule>) -> Self {
        let mut checked = Checked::default();
        for rule in &rules {
            let read = rule.body.atoms().map(|atom| (atom.relation, atom.args.len()));
            for (relation, arity) in read.chain([(rule.head.relation, rule.head.args.len())]) {
                checked
                    .relations
                    .insert(relation, Signature { arity, derived: true, ..Signature::default() });
            }
        }
        let ids = (0..rules.len()).map(RuleId::new).collect_vec();
        let strata = ids.chunk_by(|one, other| {
            rules[one.index()].head.relation == rules[other.index()].head.relation
        });
        checked.strata = strata.map(<[_]>::to_vec).collect();
        checked.rules = rules.into();
        checked.network = Arc::new(Network::new(vec![Node::named("view".into())].into()));
        Self { program: Program(Arc::new(checked)) }
    }

    /// The relation of these rules that has this name.
    pub(crate) fn relation(name: &str) -> Relation {
        Relation::new(name).auxiliary(Auxiliary::View)
    }

    pub(crate) fn is_own(relation: Relation) -> bool {
        matches!(relation.as_auxiliary(), Some((Auxiliary::View, _)))
    }

    pub(crate) fn goal() -> Fact {
        Fact::new(Self::relation("goal"), [Value::Int(0)])
    }

    /// `fact` as the rules read it at `location`.
    pub(crate) fn located(location: Value, fact: &Fact) -> Fact {
        Fact::new(fact.relation, [location].into_iter().chain(fact.args.iter().copied()))
    }

    /// That `fact` is in flight to `node`.
    pub(crate) fn flying(node: Value, fact: &Fact) -> Fact {
        Self::located(node, &fact.under(fact.relation.auxiliary(Auxiliary::Flying)))
    }

    /// The location of a step, in a `#whenever`.
    pub(crate) fn step(node: Value, time: Time) -> Value {
        Value::tuple(&[node, Value::Int(time.raw().cast_signed())])
    }

    pub(crate) fn follows(earlier: Value, later: Value) -> Fact {
        Fact::new(Self::relation("follows"), [earlier, later])
    }
}

impl Program {
    /// This program with a monitor for the `#whenever` `property`, and one property in its place: that
    /// a node waits for good. Each run of either program is one of the other, but for the monitor's facts.
    ///
    /// ```text
    /// wants(c)       <- want(c).
    /// wants(c)       <- waited(c).
    /// answered(c)    <- wants(c), inside(c).
    /// waiting(c)     <- wants(c), not answered(c).
    /// waited(c)@next <- waiting(c).
    /// ```
    ///
    /// Unless it `forgets` a request that is answered, it tries the right side at every later step, as the
    /// property does.
    pub(crate) fn monitoring(&self, property: &Property, forgets: bool) -> Self {
        let rules = property.view_rules.iter().flat_map(|view| view.program.rules());
        let mut monitor = rules.take(2).map(unlocated).collect_vec();
        let (arity, span) = (monitor[0].head.args.len(), property.span);
        let [wants, answered, waiting, waited] =
            ["wants", "answered", "waiting", "waited"].map(ViewRules::relation);
        let body = |columns: usize, positive: Relation, negative: Option<Relation>| {
            let args = (0..columns).map(Var::new).map(Term::Var).collect_vec();
            let atom = |relation| Atom { relation, args: args.clone(), span };
            let variables = (0..columns).map(|column| format!("x{column}")).collect();
            Body {
                variables,
                positive: vec![atom(positive)],
                negative: Vec::from_iter(negative.map(atom)),
                ..Body::default()
            }
        };
        let copy = |kind, relation, positive, negative| {
            let args =
                (0..arity).map(|column| HeadTerm::Term(Term::Var(Var::new(column)))).collect();
            Rule::new(
                kind,
                Head { relation, args },
                body(arity, positive, negative),
                RuleOrigin::Auxiliary,
                span,
            )
        };
        monitor.push(copy(RuleKind::Deductive, wants, waited, None));
        monitor.push(copy(RuleKind::Deductive, waiting, wants, Some(answered)));
        monitor.push(copy(
            RuleKind::Inductive,
            waited,
            if forgets { waiting } else { wants },
            None,
        ));
        let waits =
            Property::unnamed(Claim::Never, Mode::Finally, body(arity + 1, waiting, None), span);
        self.with_properties([waits]).changed(|checked| {
            for relation in [wants, answered, waiting, waited] {
                let signature = checked.relations.entry(relation).or_default();
                (signature.arity, signature.derived, signature.marks.durable) = (arity, true, true);
            }
            checked.rules.extend(monitor);
            checked.strata = check::stratify(&checked.rules, &mut Default::default());
        })
    }
}

/// A rule of a `#whenever`, as one that a node runs at each step.
fn unlocated(rule: &Rule) -> Rule {
    let mut rule = rule.clone();
    rule.body.positive.retain(|atom| atom.relation != ViewRules::relation("follows"));
    for atom in rule.body.positive.iter_mut().chain(&mut rule.body.negative) {
        atom.args.remove(0);
    }
    rule.head.args.remove(0);
    rule
}
