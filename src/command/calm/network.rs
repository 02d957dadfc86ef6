//! The networks of a scope: the file's own, or the complete ones of `--nodes`.

use itertools::Itertools;

use super::symmetry;
use crate::data::Text;
use crate::program::{Node, Program};
use crate::syntax::{Code, Diagnostic};

/// The fewest nodes on which anything is distributed. It is the default for `--nodes`.
pub(super) const FEWEST_NODES: usize = 2;

/// The nodes of the largest network.
pub(super) fn names(program: &Program, most_nodes: Option<usize>) -> Vec<Text> {
    match most_nodes {
        Some(most) => (1..=most).map(|number| Text::from(&format!("n{number}"))).collect(),
        None => program.nodes().iter().map(|node| node.name).collect(),
    }
}

/// The program on each network, the smallest first, with no input.
pub(super) fn all(
    program: &Program,
    most_nodes: Option<usize>,
) -> Result<Vec<Program>, Diagnostic> {
    let own = without_input(program);
    if most_nodes.is_none() {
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
    if !own.is_homogeneous() {
        return Err(homeless("a table gives a relation to nodes by name".into()));
    }
    let (names, shared) = (names(program, most_nodes), own.nodes()[0].given().collect_vec());
    let network =
        |nodes: usize| names[..nodes].iter().map(|name| (*name, shared.clone())).collect();
    Ok((1..=names.len()).map(|nodes| own.on_network(network(nodes))).collect())
}

/// The file's nodes that a rule or a given fact names, and that are not among `kept`. Sorted.
pub(super) fn discarded(program: &Program, kept: &[Text]) -> Vec<String> {
    let own = without_input(program);
    let named = symmetry::named_values(&own).filter(|value| own.node_id(*value).is_some());
    let lost = named.filter_map(|value| value.as_text()).filter(|name| !kept.contains(name));
    lost.sorted().dedup().map(|name| name.to_string()).collect()
}

/// Whether the program means the same on the networks of `--nodes`, so that they can be advised.
pub(super) fn is_replaceable(program: &Program) -> bool {
    let nodes = Some(FEWEST_NODES);
    all(program, nodes).is_ok() && discarded(program, &names(program, nodes)).is_empty()
}

fn without_input(program: &Program) -> Program {
    let staying = |node: &Node| {
        node.given().filter(|(_, fact)| !program.signature(fact.relation).input).collect_vec()
    };
    program.on_network(program.nodes().iter().map(|node| (node.name, staying(node))).collect())
}
