//! Checks that no state of an invariant of states breaks a property.

use std::collections::BTreeSet;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::invariant::Invariant;
use crate::data::{Fact, NodeId, Ordered};
use crate::judge::certificate::{Objection, broken, reads};
use crate::model::interpreter::{GroundLiteral, ViewJudge};
use crate::program::{Mode, Property, ViewRules};

/// Each set of facts that the next step of some node can have.
pub(super) type Views = IndexSet<(NodeId, Vec<Fact>), FxBuildHasher>;
/// A step that a node can take next: the position of its view, and the tokens that it leaves in the queues
/// to the node.
pub(super) type NextStep = (usize, Vec<u32>);

impl Invariant<'_> {
    /// `next_steps` has, for each state, the steps that its nodes can take.
    pub(super) fn check_properties(
        &self,
        views: &Views,
        next_steps: &[Vec<NextStep>],
    ) -> Result<(), Objection> {
        self.claims.properties.iter().try_for_each(|property| match &property.view_rules {
            Some(rules) => {
                self.check_view_rules(property, &ViewJudge::new(rules), views, next_steps)
            }
            None => self.check_body(property, views, next_steps),
        })
    }

    /// The facts that a state says have held, of those that `property` reads.
    fn held(&self, tokens: &[u32], property: &Property) -> Vec<(NodeId, &Fact)> {
        let held = tokens.iter().filter(|token| self.tokens[**token as usize].is_held);
        held.map(|token| (self.tokens[*token as usize].node, self.fact_of(*token)))
            .filter(|(_, fact)| reads(property, fact))
            .collect()
    }

    /// Under `ever` the rules are monotone, so a state also answers for those in which fewer facts have held.
    fn check_view_rules(
        &self,
        property: &Property,
        judge: &ViewJudge,
        views: &Views,
        next_steps: &[Vec<NextStep>],
    ) -> Result<(), Objection> {
        let (claims, mut seen) = (self.claims, FxHashSet::default());
        let locate = |(node, fact): (NodeId, &Fact)| ViewRules::located(claims.name(node), fact);
        let given = claims.given(property).into_iter().map(locate).collect_vec();
        let mut check = |view: Vec<Fact>| {
            claims.cancel.check()?;
            let is_broken = seen.insert(view.clone())
                && judge.judge(&[&given[..], &view].concat(), claims.cancel)? != (false, false);
            if is_broken { broken(property) } else { Ok(()) }
        };
        for (state, next_steps) in self.states.iter().zip(next_steps) {
            if property.mode == Mode::Ever {
                check(self.held(&state.tokens, property).into_iter().map(locate).collect())?;
                continue;
            }
            // A node that has crashed has no next step, and then there is no cut.
            let of_nodes = claims.program.nodes().indices().map(|node| {
                let own = next_steps.iter().filter(move |(view, _)| views[*view].0 == node);
                let own = own.flat_map(|(view, left)| {
                    let held = views[*view]
                        .1
                        .iter()
                        .filter(|fact| reads(property, fact))
                        .map(|fact| locate((node, fact)))
                        .collect_vec();
                    let left = left
                        .iter()
                        .map(|token| self.fact_of(*token))
                        .filter(|it| property.flying().contains(&it.relation));
                    let (lossy, kept): (Vec<_>, Vec<_>) =
                        left.partition(|fact| claims.program.marks(fact.relation).lossy);
                    lossy.into_iter().powerset().map(move |some| {
                        let flying = kept
                            .iter()
                            .chain(&some)
                            .map(|fact| ViewRules::flying(claims.name(node), fact));
                        held.iter().cloned().chain(flying).collect_vec()
                    })
                });
                own.unique().collect_vec()
            });
            of_nodes
                .collect_vec()
                .into_iter()
                .multi_cartesian_product()
                .try_for_each(|cut| check(cut.concat()))?;
        }
        Ok(())
    }

    fn check_body(
        &self,
        property: &Property,
        views: &Views,
        next_steps: &[Vec<NextStep>],
    ) -> Result<(), Objection> {
        let claims = self.claims;
        let mut facts = IndexSet::<_, FxBuildHasher>::from_iter(claims.given(property));
        let (given, is_ever) = (facts.len(), property.mode == Mode::Ever);
        let mut shown = IndexSet::<(NodeId, BTreeSet<usize>), FxBuildHasher>::default();
        let mut cases = FxHashSet::<Vec<usize>>::default();
        if is_ever {
            for state in &self.states {
                let held = self
                    .held(&state.tokens, property)
                    .into_iter()
                    .map(|held| facts.insert_full(held).0);
                cases.insert(vec![shown.insert_full((NodeId::new(0), held.collect_tree())).0]);
            }
        } else {
            let views = views.iter().map(|(node, view)| {
                let read = view.iter().filter(|fact| reads(property, fact));
                shown
                    .insert_full((
                        *node,
                        read.map(|fact| facts.insert_full((*node, fact)).0).collect_tree(),
                    ))
                    .0
            });
            let views = views.collect_vec();
            cases.extend(next_steps.iter().map(|all| {
                all.iter().map(|(it, _)| views[*it]).sorted_unstable().dedup().collect()
            }));
        }
        let instances = claims.maker.instances(property, &Vec::from_iter(facts), claims.cancel)?;
        for case in cases {
            claims.cancel.check()?;
            let holds = |literal: &GroundLiteral, view: &BTreeSet<usize>| {
                // A listed state also stands for those in which fewer facts have held.
                let is_certain = !(is_ever && literal.is_negated);
                literal.facts.iter().any(|fact| *fact < given || is_certain && view.contains(fact))
                    != literal.is_negated
            };
            let is_met = |instance: &Vec<GroundLiteral>| {
                instance.iter().all(|GroundLiteral { node, .. }| {
                    let mut views = case
                        .iter()
                        .map(|view| &shown[*view])
                        .filter(|(at, _)| is_ever || at == node);
                    views.any(|(_, view)| {
                        instance.iter().filter(|it| it.node == *node).all(|it| holds(it, view))
                    })
                })
            };
            if instances.iter().any(is_met) {
                return broken(property);
            }
        }
        Ok(())
    }
}
