//! How far a scope ranges: its networks, and its size, counted without listing it.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::columns::Columns;
use super::flow::Flow;
use super::graphs::{Topology, labellings};
use super::policy::{Policies, Policy};
use super::symmetry;
use crate::data::{Ordered, Text};
use crate::limits::{self, Limit};
use crate::program::{Feature, Node, Program};
use crate::syntax::{Code, Diagnostic, listed};

/// The fewest nodes on which anything is distributed.
const FEWEST_NODES: usize = 2;

/// How far the inputs and networks range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Extent {
    /// Each input column has the integers from 1 up to this, beside what the rules test it for.
    pub(crate) values: usize,
    /// The networks have from 1 up to this many nodes. Without it, the program's is the only one.
    pub(crate) nodes: Option<usize>,
    /// The most facts in an instance.
    pub(crate) max_facts: Option<usize>,
    /// Of the networks of `nodes`.
    #[serde(default)]
    pub(crate) topology: Topology,
    #[serde(default)]
    pub(crate) policy: Option<Policy>,
}

impl Default for Extent {
    fn default() -> Self {
        Self {
            values: Self::DEFAULT_VALUES,
            nodes: Some(FEWEST_NODES),
            max_facts: None,
            topology: Topology::Complete,
            policy: None,
        }
    }
}

/// The counts saturate, and are exact in a scope that is within the limits.
#[derive(Clone, Debug)]
pub(crate) struct Size {
    /// The most facts in an instance.
    pub(crate) largest: usize,
    pub(crate) instances: usize,
    /// For each size of network, its nodes and the distributions on one such. Under a policy, [`Extent::count`] only estimates them.
    pub(crate) networks: Vec<(usize, usize)>,
}

impl Extent {
    pub(crate) const DEFAULT_VALUES: usize = 2;

    /// The nodes of the largest network.
    fn names(self, program: &Program) -> Vec<Text> {
        match self.nodes {
            Some(most) => (1..=most).map(|number| Text::from(&format!("n{number}"))).collect(),
            None => program.nodes().iter().map(|node| node.name).collect(),
        }
    }

    /// Whether it matters which node is where in a graph.
    fn is_labelled(self, program: &Program, flow: &Flow) -> bool {
        self.nodes.is_some()
            && self.topology != Topology::Complete
            && flow.tells_apart(&self.names(program))
    }

    /// The program on each network, the smallest first, with no input.
    pub(super) fn networks(
        self,
        program: &Program,
        flow: &Flow,
    ) -> Result<Vec<Program>, Diagnostic> {
        let own = without_input(program);
        if self.nodes.is_none() {
            return Ok(vec![own]);
        }
        let homeless = |cause: String| {
            let remedy = "leave out `--nodes`; or give it to every node, or name it in `#input`";
            Diagnostic::new(Code::Misplaced, cause + ", and `--nodes` replaces the network", remedy)
        };
        let mut placed = program.facts_in_blocks();
        if let Some((relation, span)) = placed.find(|(one, _)| !program.signature(*one).input) {
            return Err(homeless(format!("`{relation}` is given to a node by name")).at(span));
        }
        if program.uses(Feature::ReliableNodes) {
            return Err(Diagnostic::new(
                Code::Misplaced,
                "`#reliable` names a node, and `--nodes` replaces the network",
                "leave out one of them",
            ));
        }
        if !own.unwired().is_homogeneous() {
            return Err(homeless("a table gives a relation to nodes by name".into()));
        }
        let (names, shared) = (self.names(program), own.nodes()[0].given().collect_vec());
        let network =
            |nodes: usize| names[..nodes].iter().map(|name| (*name, shared.clone())).collect();
        let has_graph = self.topology != Topology::Complete || own.edges().is_some();
        let is_labelled = self.is_labelled(program, flow);
        let of_size = |nodes: usize| {
            let program = own.on_network(network(nodes));
            let graphs = self.topology.graphs(nodes);
            let graphs = if is_labelled { labellings(graphs, nodes) } else { graphs };
            graphs.into_iter().map(move |edges| {
                if has_graph { program.on_graph(&edges) } else { program.clone() }
            })
        };
        Ok((1..=names.len()).flat_map(of_size).collect())
    }

    /// The file's nodes that a rule or a given fact names, and that these networks lack. Sorted.
    pub(crate) fn discarded(self, program: &Program) -> Vec<String> {
        let (own, kept) = (without_input(program), self.names(program));
        let named = symmetry::named_values(&own).filter(|value| own.node_id(*value).is_some());
        let lost = named.filter_map(|value| value.as_text()).filter(|name| !kept.contains(name));
        lost.ordered().dedup().map(|name| name.to_string()).collect()
    }

    /// The size of the scope, or the limit that it passes and how to stay within that.
    pub(super) fn measure(self, program: &Program, flow: &Flow) -> Result<Size, Diagnostic> {
        let ways = || self.ways_to_shrink(program, flow);
        self.count(program, flow).map_err(|limit| Diagnostic::limit("this scope", limit, &ways()))
    }

    pub(super) fn columns(self, program: &Program, flow: &Flow) -> Columns {
        Columns::new(program, flow, self.values, &self.names(program))
    }

    pub(super) fn policies(self, program: &Program, flow: &Flow) -> Policies {
        Policies::new(self.policy, program, flow, &self.names(program))
    }

    pub(super) fn count(self, program: &Program, flow: &Flow) -> Result<Size, Limit> {
        let within = |count, limit: Limit| if count <= limit.max { Ok(count) } else { Err(limit) };
        let most_nodes = within(self.nodes.unwrap_or(program.nodes().len()), limits::SCOPE_NODES)?;
        within(self.values, limits::SCOPE_VALUES)?;
        if self.topology == Topology::Connected {
            within(self.nodes.unwrap_or(0), limits::CONNECTED_NODES)?;
        }
        if self.is_labelled(program, flow) {
            within(most_nodes, limits::LABELLED_NODES)?;
        }
        let (columns, policies) = (self.columns(program, flow), self.policies(program, flow));
        let facts = within(columns.count(), limits::SCOPE_FACTS)?;
        let values = columns.ranges.values().flatten().flatten().unique().count();
        within(policies.most_added(values), limits::SCOPE_FACTS)?;
        let widest = columns.ranges.values().map(Vec::len).max().unwrap_or(0);
        let slots = |size: usize| match self.policy {
            None => size,
            Some(Policy::Any) => facts.min(size + policies.most_added(values.min(size * widest))),
            Some(Policy::DomainGuided) => values.min(size * widest),
        };
        let largest = self.max_facts.unwrap_or(facts).min(facts);

        let mut by_size = vec![1];
        for size in 1..=largest {
            let count = by_size[size - 1] * (facts + 1 - size) / size;
            by_size.push(within(count, limits::SCOPE_INSTANCES)?);
        }
        let instances = within(by_size.iter().sum(), limits::SCOPE_INSTANCES)?;

        let network = |nodes: usize| {
            let counts = by_size.iter().enumerate();
            let counts =
                counts.map(|(size, n)| n.saturating_mul(power((1 << nodes) - 1, slots(size))));
            let distributions = counts.fold(0, usize::saturating_add);
            Ok((nodes, within(distributions, limits::SCOPE_DISTRIBUTIONS)?))
        };
        let fewest_nodes = if self.nodes.is_some() { 1 } else { most_nodes };
        let networks = (fewest_nodes..=most_nodes).map(network).collect::<Result<_, _>>()?;
        Ok(Size { largest, instances, networks })
    }

    /// For each flag, the largest value that would do by itself. It is never 1, since one node, one
    /// value or one fact hides most failures, and `--nodes` is left out if it changes the program.
    fn ways_to_shrink(self, program: &Program, flow: &Flow) -> String {
        let way = |flag: &str, most: usize, with: &dyn Fn(usize) -> Self| {
            let fits = |value: &usize| with(*value).count(program, flow).is_ok();
            (2..=most).take_while(fits).last().map(|value| format!("`--{flag} {value}`"))
        };
        let takes_nodes = is_replaceable(program);
        let most_nodes = if takes_nodes { limits::SCOPE_NODES.max } else { 0 };
        let ways = [
            way("values", limits::SCOPE_VALUES.max, &|values| Self { values, ..self }),
            way("nodes", most_nodes, &|n| Self { nodes: Some(n), ..self }),
            way("max-facts", limits::SCOPE_FACTS.max, &|n| Self { max_facts: Some(n), ..self }),
        ];
        let has_many = takes_nodes && self.nodes.unwrap_or(program.nodes().len()) > FEWEST_NODES;
        let flags = if has_many { "`--values`, `--nodes`" } else { "`--values`" };
        let narrow = "give a relation as facts in place of naming it in `#input`";
        match listed(ways.into_iter().flatten(), "or").as_str() {
            "" => format!("lower {flags} and `--max-facts` together, or {narrow}"),
            ways => format!("shrink it with {ways}, or {narrow}"),
        }
    }
}

/// Whether the program means the same on the networks of `--nodes`, so that they can be advised.
pub(super) fn is_replaceable(program: &Program) -> bool {
    let extent = Extent::default();
    extent.networks(program, &Flow::new(&[program])).is_ok() && extent.discarded(program).is_empty()
}

fn without_input(program: &Program) -> Program {
    let staying = |node: &Node| {
        node.given().filter(|(_, fact)| !program.signature(fact.relation).input).collect_vec()
    };
    program.on_network(program.nodes().iter().map(|node| (node.name, staying(node))).collect())
}

pub(super) fn power(base: usize, exponent: usize) -> usize {
    base.saturating_pow(u32::try_from(exponent).unwrap_or(u32::MAX))
}
