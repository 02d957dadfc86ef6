//! Finds the *registers*: relations in memory that always have a fact, or never have two.
//!
//! A snapshot may otherwise read any memory, such as a term that is both 1 and 2, or none at all.

use itertools::Itertools;

use super::parts::{Cardinality, NodeParts, Register};
use crate::asp::{Lit, Rules};
use crate::cancel::CancelToken;
use crate::data::{NodeId, PerNode};
use crate::encode::tuned::Frame;
use crate::ground::{Circuit, GateId, Input, NodeCircuit};
use crate::solver::{Answer, Failure, Solver};

/// A node whose registers are not proved within these efforts has none. More effort makes the
/// summary stronger, and later.
const CONFLICTS_PER_CALL: u32 = 2000;
const ATOMS_READ: usize = 2_000_000;

/// What may be a register of a part. Some memory meets all guesses at once, so their assumptions never
/// hide that step 0 breaks one.
struct Guess {
    part: usize,
    register: Register,
    /// That it holds before a step, and that it is then broken after that step or after step 0.
    assumed: Lit,
    broken: Lit,
}

/// Adds to each part the largest set of guesses that step 0 makes true, and that each step keeps.
pub(super) fn find(
    circuit: &Circuit,
    nodes: &mut PerNode<NodeParts>,
    cancel: &CancelToken,
) -> Result<(), Failure> {
    let (mut rules, mut open) = (Rules::default(), Vec::<(NodeId, Vec<Guess>, Lit)>::new());
    for (id, node) in circuit.nodes.iter_enumerated() {
        cancel.check()?;
        let guesses = guesses(&mut rules, node, &nodes[id]);
        let broken = rules.any(guesses.iter().map(|guess| guess.broken));
        open.extend((!guesses.is_empty()).then_some((id, guesses, broken)));
    }
    if open.is_empty() {
        return Ok(());
    }
    let calls = ATOMS_READ / rules.atoms().max(1);
    let mut solver = Solver::new(rules, cancel)?;
    for _ in 0..calls {
        let Some((id, mut guesses, broken)) = open.pop() else { break };
        let assumed = guesses.iter().map(|guess| guess.assumed).chain([broken]).collect_vec();
        match solver.solve(&assumed, Some(CONFLICTS_PER_CALL))? {
            Answer::NoModel => {
                guesses
                    .into_iter()
                    .for_each(|it| nodes[id].all[it.part].registers.push(it.register));
            }
            Answer::Model(model) => {
                for refuted in guesses.extract_if(.., |guess| model[guess.broken]) {
                    solver.rules.forbid([refuted.assumed]);
                }
                open.extend((!guesses.is_empty()).then_some((id, guesses, broken)));
            }
            Answer::Undecided => {}
        }
    }
    Ok(())
}

fn guesses(rules: &mut Rules, node: &NodeCircuit, parts: &NodeParts) -> Vec<Guess> {
    let (mut start, mut step, mut guesses) = (Frame::default(), Frame::default(), Vec::new());
    let leaves_start = node.clock.phases > 1 && !node.clock.has_settled(0);
    let later = |rules: &mut Rules, input: &Input| match input {
        Input::Phase(phases) if leaves_start && phases.ones().all(|at| at == 0) => Lit::FALSE,
        _ => rules.choose([]),
    };
    for (part, cells) in parts.all.iter().map(|part| &part.cells).enumerate() {
        let relation = |(cell, _): &(usize, GateId)| node.cells[*cell].relation;
        let cells = cells.iter().copied().sorted_by_key(relation).collect_vec();
        for cells in cells.chunk_by(|one, other| relation(one) == relation(other)) {
            if cells.len() < 2 || cells.iter().all(|(cell, _)| parts.monotone[*cell]) {
                continue;
            }
            let before = || cells.iter().map(|(_, gate)| (*gate).into());
            let after = || cells.iter().map(|(cell, _)| node.next[*cell]);
            step.extend(rules, &node.gates, before().chain(after()), later);
            start.extend(rules, &node.gates, after(), |rules, input| match input {
                Input::Phase(phases) => Lit::constant(phases[0]),
                Input::Memory(_) => Lit::FALSE,
                Input::Receipt(_) | Input::Choice(_) => rules.choose([]),
            });
            for cardinality in [Cardinality::AtLeastOne, Cardinality::AtMostOne] {
                let (assumed, was_broken) = (
                    rules.choose([]),
                    cardinality.is_broken(rules, before().map(|it| step.get(it))),
                );
                rules.forbid([assumed, was_broken]);
                let breaks = [&start, &step].map(|frame| {
                    [assumed, cardinality.is_broken(rules, after().map(|it| frame.get(it)))]
                });
                let register = Register { cells: cells.to_vec(), cardinality };
                guesses.push(Guess { part, register, assumed, broken: rules.define(breaks) });
            }
        }
    }
    guesses
}
