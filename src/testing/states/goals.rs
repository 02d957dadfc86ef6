//! Reads the answer to a goal off the graph of states.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Edge, Held, StateGraph};
use crate::cancel::CancelToken;
use crate::data::{Auxiliary, Fact, NodeId};
use crate::encode::Goal;
use crate::model::interpreter::{EvalErrorKind, GateMaker};
use crate::model::trace::Output;
use crate::program::{Components, Mode, Property};

impl StateGraph<'_> {
    /// Whether it can answer for this property, if no relation is recorded.
    pub(crate) fn judges(&self, property: &Property) -> bool {
        property.view_rules.is_none() && property.mode != Mode::Ever
    }

    /// The outputs of the runs that meet `goal`. Its mode must fit how the graph was made.
    pub(crate) fn outputs(&self, goal: Goal, per_node: bool) -> BTreeSet<Output> {
        let is_met = match goal {
            Goal::Arithmetic => self.errors.iter().any(|kind| *kind != EvalErrorKind::PastMaxInt),
            Goal::PastMaxInt => self.errors.contains(&EvalErrorKind::PastMaxInt),
            Goal::Property(id) => self.meets(&self.program.properties()[id]),
            Goal::Prefixes | Goal::PropertyArithmetic(_) => unreachable!("it is not asked that"),
            Goal::Outputs => {
                let is_output = |fact: &Fact| {
                    let signature = self.program.signature(fact.relation);
                    signature.output && signature.derived
                };
                let output = |views: Vec<usize>| {
                    let held = self.ending(&views, true).into_iter().map(|held| &self.facts[held]);
                    let name = |node: NodeId| per_node.then(|| self.program.nodes()[node].name);
                    Output::new(
                        held.filter(|(_, fact)| is_output(fact))
                            .map(|(node, fact)| (name(*node), fact.clone())),
                    )
                };
                return self.loops(&is_output, true).into_iter().map(output).collect();
            }
        };
        is_met.then(Output::default).into_iter().collect()
    }

    fn meets(&self, property: &Property) -> bool {
        let is_read =
            |fact: &Fact| property.body.atoms().any(|atom| atom.relation == fact.relation);
        // Each case has the sets of facts that could be in view, of which a node picks one.
        let cases: BTreeSet<Vec<BTreeSet<Held>>> = match property.mode {
            Mode::Ever => self.states.iter().map(|state| vec![state.past.clone()]).collect(),
            Mode::Now => {
                let leaving = self.edges.chunk_by(|one, other| one.from == other.from);
                let views = leaving
                    .map(|edges| edges.iter().map(|edge| edge.view).collect::<BTreeSet<_>>())
                    .unique();
                views
                    .map(|views| views.into_iter().map(|view| self.views[view].clone()).collect())
                    .collect()
            }
            Mode::Whenever => unreachable!("it has view rules"),
            Mode::Finally | Mode::Recurring => {
                let is_finally = property.mode == Mode::Finally;
                self.loops(&is_read, is_finally)
                    .iter()
                    .map(|views| vec![self.ending(views, is_finally)])
                    .collect()
            }
        };
        let facts = self.facts.iter().map(|(node, fact)| (*node, fact)).collect_vec();
        let instances = GateMaker::new(self.program, 0)
            .instances(property, &facts, &CancelToken::default())
            .unwrap();
        cases.iter().cartesian_product(&instances).any(|(views, instance)| {
            instance.iter().map(|literal| literal.node).all(|node| {
                views.iter().any(|view| {
                    let mut own = instance.iter().filter(|literal| literal.node == node);
                    own.all(|literal| {
                        literal.facts.iter().any(|held| view.contains(held)) != literal.is_negated
                    })
                })
            })
        })
    }

    /// What is in all of `views` that are of its node, or else in some.
    fn ending(&self, views: &[usize], is_always: bool) -> BTreeSet<Held> {
        let views = views.iter().map(|view| &self.views[*view]).collect_vec();
        let node = |held: &Held| self.facts[*held].0;
        let is_kept = |held: &Held| {
            !is_always
                || views
                    .iter()
                    .all(|it| it.contains(held) || it.first().map(node) != Some(node(held)))
        };
        views.iter().copied().flatten().copied().filter(is_kept).collect()
    }

    /// The views of each fair component, and of those that keep to the steps that `have` one more
    /// fact that `is_read`, or else that lack one.
    fn loops(&self, is_read: &dyn Fn(&Fact) -> bool, have: bool) -> BTreeSet<Vec<usize>> {
        let (mut open, mut seen, mut found) =
            (vec![self.edges.iter().collect_vec()], BTreeSet::new(), BTreeSet::new());
        while let Some(edges) = open.pop() {
            let components = Components::new(edges.iter().map(|edge| (edge.from, edge.to)));
            let parts = edges
                .into_iter()
                .filter_map(|edge| Some((components.shared(edge.from, edge.to)?, edge)));
            for part in parts.into_group_map().into_values() {
                let state = &self.states[part[0].from];
                let is_served = |held: &Held| part.iter().any(|edge| edge.received.contains(held));
                // A step that sends what never arrives, or offers what is never taken, cannot go on for ever.
                let is_taken = |held: &Held| {
                    let (node, fact) = &self.facts[*held];
                    let Some((Auxiliary::Offered, relation)) = fact.relation.as_auxiliary() else {
                        return true;
                    };
                    let taken = self.facts.get_index_of(&(*node, fact.under(relation)));
                    taken.is_some_and(|taken| {
                        part.iter().any(|edge| self.views[edge.view].contains(&taken))
                    })
                };
                let lasting = part
                    .iter()
                    .copied()
                    .filter(|edge| {
                        edge.sent.iter().all(is_served)
                            && self.views[edge.view].iter().all(is_taken)
                    })
                    .collect_vec();
                if lasting.len() < part.len() {
                    open.push(lasting);
                    continue;
                }
                let is_fair = state.in_flight.keys().all(is_served)
                    && state
                        .queues
                        .keys()
                        .all(|queue| part.iter().any(|edge| edge.served.contains(queue)))
                    && part.iter().map(|edge| edge.node).unique().count()
                        == state.nodes.iter().flatten().count();
                let views = part.iter().map(|edge| edge.view).sorted().dedup().collect_vec();
                if !is_fair || !seen.insert((part[0].from, views.clone())) {
                    continue;
                }
                for held in self
                    .ending(&views, false)
                    .difference(&self.ending(&views, true))
                    .filter(|it| is_read(&self.facts[**it].1))
                {
                    let keeps = |edge: &&Edge| {
                        edge.node != self.facts[*held].0
                            || self.views[edge.view].contains(held) == have
                    };
                    open.push(part.iter().copied().filter(keeps).collect());
                }
                found.insert(views);
            }
        }
        found
    }
}
