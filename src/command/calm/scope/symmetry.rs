//! Which values and nodes a program cannot tell apart.
//!
//! Renaming such values, or such nodes, maps each model to a model with the renamed output.

use rustc_hash::FxHashSet;

use crate::data::Value;
use crate::program::Feature::*;
use crate::program::{Comparator, Function, Node, Program, Rule};

/// The integers among 1..=`values` that all of `programs` only copy and test for equality.
pub(super) fn interchangeable_values(programs: &[&Program], values: usize) -> Vec<Value> {
    let computes = |feature| match feature {
        // Renaming a fact does not reach into a tuple or a set.
        Arithmetic | Aggregates | GrowingValues | Compounds => true,
        ViewRules | Flying | Choice | Fairness | Serial | Queues | Lossy | Duplicating
        | Restarts | Replays | Detector | ReliableNodes => false,
        Negation | Memory | Messages | TimedInput | LooseChannels | Assertion => false,
    };
    let mut features = programs.iter().flat_map(|program| program.features());
    let mut rules = programs.iter().flat_map(|program| program.rules());
    if features.any(computes) || rules.any(reads_order) {
        return Vec::new();
    }
    let named: FxHashSet<_> = programs.iter().flat_map(|program| named_values(program)).collect();
    (1..).take(values).map(Value::Int).filter(|value| !named.contains(value)).collect()
}

pub(crate) fn has_interchangeable_nodes(program: &Program) -> bool {
    program.is_complete()
        && program.unwired().is_homogeneous()
        && !program.uses(ReliableNodes)
        && !program.rules().iter().any(reads_order)
        && !names_a_node(program)
}

/// Whether a rule or a given fact spells out the name of a node.
pub(crate) fn names_a_node(program: &Program) -> bool {
    named_values(program).any(|value| program.node_id(value).is_some())
}

fn reads_order(rule: &Rule) -> bool {
    let mut comparators = rule.body.comparisons.iter().map(|comparison| comparison.comparator);
    let mut functions = rule.head.aggregates().map(|aggregate| aggregate.function);
    comparators.any(|comparator| !matches!(comparator, Comparator::Eq | Comparator::Ne))
        || functions.any(|function| matches!(function, Function::Min | Function::Max))
}

pub(super) fn named_values(program: &Program) -> impl Iterator<Item = Value> {
    let given = program
        .nodes()
        .iter()
        .flat_map(Node::given)
        .filter(|(_, fact)| !program.is_wiring(fact.relation))
        .flat_map(|(_, fact)| fact.args);
    program.rules().iter().flat_map(Rule::constants).chain(given).flat_map(Value::leaves)
}
