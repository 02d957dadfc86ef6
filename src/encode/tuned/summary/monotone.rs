//! Finds the *monotone* cells: those that stay set once they are set.

use fixedbitset::FixedBitSet;

use crate::asp::{Lit, Rules};
use crate::cancel::CancelToken;
use crate::data::PerNode;
use crate::encode::tuned::Frame;
use crate::ground::{Circuit, Gate, Input, NodeCircuit, Signal};
use crate::solver::{Answer, Failure, Solver};

/// A cell that is not proved monotone within these efforts is treated as any other. More effort
/// makes the summary stronger, and later.
const CONFLICTS_PER_CELL: u32 = 2000;
const ATOMS_READ: usize = 2_000_000;

pub(super) fn find(
    circuit: &Circuit,
    cancel: &CancelToken,
) -> Result<PerNode<FixedBitSet>, Failure> {
    let mut rules = Rules::default();
    let mut monotone = PerNode::new();
    let mut candidates = Vec::new();
    for (id, node) in circuit.nodes.iter_enumerated() {
        cancel.check()?;
        let (plain, others): (Vec<_>, Vec<_>) =
            (0..node.next.len()).partition(|cell| copies(node, *cell, node.next[*cell], 2));
        let mut found = node.empty_memory();
        found.extend(plain);
        monotone.push(found);
        let lapses = lapses(&mut rules, node, &others);
        candidates.extend(others.into_iter().zip(lapses).map(|(cell, lapse)| (id, cell, lapse)));
    }
    if candidates.is_empty() {
        return Ok(monotone);
    }
    let calls = ATOMS_READ / rules.atoms();
    let mut solver = Solver::new(rules, cancel)?;
    for _ in 0..calls {
        let Some((id, cell, lapse)) = candidates.pop() else { break };
        match solver.solve(&[lapse], Some(CONFLICTS_PER_CELL))? {
            Answer::NoModel => monotone[id].insert(cell),
            Answer::Model(model) => candidates.retain(|(.., lapse)| !model[*lapse]),
            Answer::Undecided => {}
        }
    }
    Ok(monotone)
}

/// Whether at most `depth` rules, each with one literal, lead from `cell` to `signal`.
fn copies(node: &NodeCircuit, cell: usize, signal: Signal, depth: usize) -> bool {
    !signal.is_negated()
        && match node.gates.get(signal.gate()) {
            Gate::Input(input) => *input == Input::Memory(cell),
            Gate::Any(bodies) => {
                let from = |only: Signal| depth > 0 && copies(node, cell, only, depth - 1);
                bodies.iter().any(|body| matches!(body[..], [only] if from(only)))
            }
        }
}

/// For each of `cells`, that one step from any memory sets it and the next step does not.
fn lapses(rules: &mut Rules, node: &NodeCircuit, cells: &[usize]) -> Vec<Lit> {
    let roots: Vec<_> = cells.iter().map(|cell| node.next[*cell]).collect();
    let (mut first, mut second) = (Frame::default(), Frame::default());
    let anything = |rules: &mut Rules, _: &Input| rules.choose([]);
    first.extend(rules, &node.gates, roots.iter().copied(), anything);
    second.extend(rules, &node.gates, roots.iter().copied(), |rules, input| match input {
        Input::Memory(cell) => {
            first.extend(rules, &node.gates, [node.next[*cell]], anything);
            first.get(node.next[*cell])
        }
        _ => anything(rules, input),
    });
    roots.iter().map(|next| rules.all([first.get(*next), !second.get(*next)])).collect()
}
