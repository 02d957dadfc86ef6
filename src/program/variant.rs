//! Programs that are made from another: on another network, with other properties, or in part.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::graph::{Components, Graph};
use super::network::Network;
use super::{
    Atom, Body, Checked, Claim, Function, Given, Mode, Node, Program, Property, Rule, RuleId,
    Signature, Term, magnitude,
};
use crate::data::{Fact, NodeId, Relation, Text, Time};
use crate::syntax::Span;

impl Program {
    /// A copy after `change`, which must leave the rules safe and stratified.
    pub(super) fn changed(&self, change: impl FnOnce(&mut Checked)) -> Self {
        let mut checked = Checked::clone(&self.0);
        change(&mut checked);
        Self(Arc::new(checked))
    }

    /// The same program, in whose SZ lassos any channel may be ample, free or not, and in whose other
    /// SZ windows so is one that a node sends on [`OFTEN`](super::OFTEN). Such a *loose* lasso or
    /// window may belong to no real model, but every SZ-model has one at some horizon.
    pub(crate) fn loosened(&self) -> Self {
        self.changed(|checked| checked.loose = true)
    }

    /// The same program, in which `max-int` bounds the counters that otherwise a horizon ends.
    pub(crate) fn with_bounded_counters(&self) -> Self {
        self.changed(|it| it.rules.iter_mut().for_each(|rule| rule.growing = rule.counting.clone()))
    }

    /// This program with other properties, which name only its relations and nodes. It has no
    /// `#only`.
    pub(crate) fn with_properties(&self, properties: impl IntoIterator<Item = Property>) -> Self {
        self.changed(|it| (it.properties, it.only) = (properties.into_iter().collect(), None))
    }

    /// These rules on the nodes named, which are distinct, with the facts given to each. The
    /// properties are left behind, since they may speak of the old network. So is the graph, if the nodes are others.
    pub(crate) fn on_network(&self, network: Vec<(Text, Vec<Given>)>) -> Self {
        let mut read = self.rules().iter().flat_map(|rule| rule.body.atoms());
        let reads_start = read.any(|atom| atom.relation == Relation::start());
        let nodes = network.into_iter().map(|(name, given)| {
            let mut node = Node::named(name);
            node.is_reliable = self.node_id(node.value()).is_some_and(|id| self.is_reliable(id));
            node.give(given);
            node
        });
        let network = Network::new(nodes.collect());
        let network = network.complete(Node::default(), reads_start, &mut Default::default());
        let has_same_nodes =
            network.nodes.iter().map(|it| it.name).eq(self.nodes().iter().map(|it| it.name));
        self.changed(|checked| {
            let constants = self.rules().iter().flat_map(Rule::constants);
            checked.largest_constant = magnitude(constants.chain(network.values()));
            checked.network = Arc::new(network);
            (checked.properties, checked.required, checked.only) = Default::default();
            checked.topology.edges.take_if(|_| !has_same_nodes);
            checked.wire();
        })
    }

    /// This program with `#persist` for more of its relations. The new rules have an empty span.
    pub(crate) fn persisting(&self, relations: &[Relation]) -> Self {
        self.changed(|checked| {
            for &relation in relations {
                let (arity, span) = (self.signature(relation).arity, Span::default());
                checked.rules.push(Rule::persistence(relation, arity, span, span));
                checked.relations.entry(relation).or_default().derived = true;
            }
        })
    }

    /// The program whose step 0, at each node, is the step that `state` gives with its memory. It
    /// has no properties.
    pub(crate) fn resumed(&self, state: impl Fn(NodeId) -> (Time, Vec<Fact>)) -> Self {
        self.with_properties([]).changed(|checked| {
            for (id, node) in checked.nodes_mut().iter_mut_enumerated() {
                let (now, memory) = state(id);
                node.timed.retain(|(at, _)| *at >= now);
                node.timed.iter_mut().for_each(|(at, _)| *at -= now);
                node.give(memory.into_iter().map(|fact| (Some(Time::new(0)), fact)));
            }
            let timed = checked.network.nodes.iter().flat_map(|node| &node.timed);
            checked.largest_constant = self.max_int_beyond(timed.map(|(_, fact)| fact), 0);
        })
    }

    /// Adds `#never ever T(x1, …), not T'(x1, …).` for each derived output relation T, and gives
    /// every node the facts of `allowed` under the new name T'.
    pub(crate) fn confined_to<'a>(&self, allowed: impl Iterator<Item = &'a Fact>) -> Self {
        let allowed = allowed.into_group_map_by(|fact| fact.relation);
        self.changed(|checked| {
            for relation in self.output_relations().filter(|it| self.signature(*it).derived) {
                let facts = allowed.get(&relation).map_or(&[][..], Vec::as_slice);
                let everywhere = self.nodes().indices().cartesian_product(facts.iter().copied());
                let (list, held) = checked.list(relation, everywhere.collect(), Span::default());
                let name =
                    format!("no node ever holds a fact of {relation} outside {}", list.relation);
                let body = Body { negative: vec![list], ..held };
                let property = Property::unnamed(Claim::Never, Mode::Ever, body, Span::default());
                checked.properties.push(Property { reading: name.clone(), name, ..property });
            }
        })
    }

    /// Only the rules for `kept`, which must hold all that its members read. Its models are those
    /// of the whole program, without the facts of the other relations.
    pub(crate) fn slice(&self, kept: &FxHashSet<Relation>) -> Self {
        let ids = self.rules().indices();
        let ids = ids.filter(|id| kept.contains(&self.rules()[*id].head.relation)).collect_vec();
        let renumbered = |stratum: &Vec<RuleId>| {
            stratum.iter().map(|id| ids.binary_search(id).ok().map(RuleId::new)).collect()
        };
        let is_kept = |relation: &Relation| kept.contains(relation) || relation.is_built_in();
        self.changed(|checked| {
            checked.rules = ids.iter().map(|id| self.rules()[*id].clone()).collect();
            checked.strata = self.strata().iter().filter_map(renumbered).collect();
            checked.relations.retain(|relation, _| is_kept(relation));
            for node in checked.nodes_mut() {
                node.facts.retain(|fact| is_kept(&fact.relation));
                node.timed.retain(|(_, fact)| is_kept(&fact.relation));
            }
        })
    }

    /// Without the relations that compute values from their own, and all that depend on those.
    /// Every run is one of that program too, once their facts are left out. `None` if there are none.
    pub(crate) fn finite_part(&self) -> Option<Self> {
        let counters = self.counters(&Graph::new(self.rules()).components());
        counters.first()?;
        let dropped = self.depending_on(counters);
        let kept = self.relations().keys().copied().filter(|relation| !dropped.contains(relation));
        Some(self.with_properties([]).slice(&kept.collect()))
    }

    /// The rules that the output needs, if one of the others computes values from its own. Such a
    /// counter changes no output, but could keep a model from ever closing into a lasso.
    pub(crate) fn without_stray_counters(&self) -> Option<Self> {
        let counters = self.counters(&self.positive_components());
        counters.first()?;
        let needed = self.needed_by(self.output_relations());
        let has_stray = counters.iter().any(|counter| !needed.contains(counter));
        has_stray.then(|| self.with_properties([]).slice(&needed))
    }

    /// The heads of the rules that compute new values on a cycle.
    fn counters(&self, components: &Components<Relation>) -> Vec<Relation> {
        let counts = |rule: &&Rule| {
            let mut functions = rule.head.aggregates().map(|aggregate| aggregate.function);
            let computes = rule.body.bindings.iter().any(|binding| binding.value.is_arithmetic())
                || functions.any(|function| matches!(function, Function::Count | Function::Sum))
                || !rule.counting.is_empty();
            computes && components.recursive_reads(rule).next().is_some()
        };
        self.rules().iter().filter(counts).map(|rule| rule.head.relation).collect()
    }
}

impl Checked {
    /// Gives `facts` of the relation T to their nodes under a new name T'. For a property, returns
    /// the atom `T'(x1, …)@x0` and the body `T(x1, …)@x0`.
    fn list(
        &mut self,
        relation: Relation,
        facts: Vec<(NodeId, &Fact)>,
        span: Span,
    ) -> (Atom, Body) {
        let (arity, mut list) = (self.relations[&relation].arity, relation);
        while self.relations.contains_key(&list) {
            list = Relation::new(&format!("{list}'"));
        }
        self.relations.insert(list, Signature { arity, ..Signature::default() });
        let nodes = self.nodes_mut();
        for (node, fact) in facts {
            nodes[node].push((None, Fact::new(list, fact.args.clone())));
        }
        nodes.iter_mut().for_each(Node::sort);
        let variables = (0..=arity).map(|column| format!("x{column}")).collect();
        let mut body = Body { variables, ..Body::default() };
        let args = body.variables.indices().map(Term::Var).collect_vec();
        body.positive.push(Atom { relation, args: args.clone(), span });
        (Atom { relation: list, args, span }, body)
    }
}
