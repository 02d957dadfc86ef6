//! Asks the solver for a distribution and a window in which one concern arises.
//!
//! The instance, the distribution and the output to compare with are assumptions, so one ground
//! program serves a whole search and keeps what it has learnt.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Loaded, OpenCircuit, Pattern};
use crate::asp::{Lit, Rules};
use crate::command::calm::scope::distribution::Distribution;
use crate::data::{NodeId, PerNode};
use crate::encode::tuned::{Extent, Precision, Shape, View, Window};
use crate::ground::Signal;
use crate::model::Network;
use crate::model::trace::Semantics;
use crate::program::Mode;
use crate::query::Error;
use crate::solver::{Answer, Solver};

const PRECISIONS: [Precision; 4] =
    [Precision::Flow, Precision::Counted, Precision::Ordered, Precision::Paired];

/// The most literals in an encoding. For a larger one, `check` on each distribution costs less.
const LARGEST: usize = 2_000_000;

/// The effort for each distribution that an answer covers, in conflicts, and the least and most.
const EFFORT: (u64, u64, u64) = (100, 5_000, 1_000_000);

/// What would keep `check` from saying yes to all, given a lasso with some output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Concern {
    /// A lasso has another output.
    OtherOutput(Semantics),
    /// Arithmetic fails in a prefix, or a value passes `max_int`.
    EvalError(Semantics),
    /// In a causal prefix, a node holds an output fact outside that output.
    Excess,
}

impl Concern {
    /// The same concern, of causal windows alone.
    pub(super) fn causal(self) -> Self {
        match self {
            Self::OtherOutput(_) => Self::OtherOutput(Semantics::Causal),
            Self::EvalError(_) => Self::EvalError(Semantics::Causal),
            Self::Excess => self,
        }
    }
}

pub(super) struct Premises<'a> {
    pub(super) instance: &'a Loaded,
    pub(super) distribution: Option<&'a Distribution>,
    pub(super) output: &'a Pattern,
}

/// The encodings of one concern, each built when those before it have not been enough.
#[derive(Default)]
pub(super) struct Bound {
    encodings: Vec<Encoding>,
    /// The most precise one that has been needed. The next premises will likely need it too.
    needed: usize,
}

impl Bound {
    pub(super) fn clears(
        &mut self,
        concern: Concern,
        network: &OpenCircuit<'_>,
        premises: &Premises<'_>,
    ) -> Result<bool, Error> {
        if matches!(concern, Concern::EvalError(_)) && eval_errors(network).next().is_none() {
            return Ok(true);
        }
        for (level, shape) in shapes(network, concern).enumerate().skip(self.needed) {
            if level == self.encodings.len() {
                if shape.size(&network.circuit) > LARGEST {
                    break;
                }
                self.encodings.push(Encoding::new(network, concern, shape)?);
            }
            match self.encodings[level].solve(premises)? {
                Answer::Model(_) => {}
                Answer::Undecided => break,
                Answer::NoModel => {
                    self.needed = level;
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

/// Weakest first.
///
/// The causal past of a step is a window in which that step is its node's last, and what it sends
/// does not arrive. So an excess shows at a cut. An SZ cut is tried first: it keeps the order of
/// each node's own steps, which is often enough, and omits causality between nodes, which is
/// costly.
fn shapes(network: &OpenCircuit<'_>, concern: Concern) -> impl Iterator<Item = Shape> + use<> {
    let (semantics, extent, faults) = match concern {
        Concern::OtherOutput(semantics) => (semantics, Extent::Lasso, network.faults),
        Concern::EvalError(semantics) => (semantics, Extent::Prefix, Network::default()),
        Concern::Excess => (Semantics::Causal, Extent::Cut, Network::default()),
    };
    let horizon = network.horizon;
    let own = PRECISIONS.map(|precision| Shape { semantics, faults, horizon, extent, precision });
    let unordered = Shape { semantics: Semantics::Sz, ..own[0] };
    (concern == Concern::Excess).then_some(unordered).into_iter().chain(own)
}

fn eval_errors(network: &OpenCircuit<'_>) -> impl Iterator<Item = (NodeId, Signal)> {
    let nodes = network.circuit.nodes.iter_enumerated();
    let signals = nodes.flat_map(|(id, node)| [(id, node.bad_arithmetic), (id, node.past_max_int)]);
    signals.filter(|(_, signal)| *signal != Signal::FALSE)
}

/// Lets a fact that is `present` be given just to the nodes of its slots.
fn follow_policy(
    rules: &mut Rules,
    network: &OpenCircuit<'_>,
    given: &PerNode<Vec<Lit>>,
    present: &[Lit],
) {
    let mut holders = FxHashMap::default();
    for (cell, fact) in network.open.iter().enumerate() {
        let slots = network.policies.slots_of(fact);
        for slot in &slots {
            holders.entry(slot.clone()).or_insert_with(|| {
                let nodes: PerNode<_> = given.iter().map(|_| rules.choose([])).collect();
                rules.forbid(nodes.iter().map(|holds| !*holds));
                nodes
            });
        }
        for (node, cells) in given.iter_enumerated() {
            let is_due = if slots.is_empty() {
                Lit::TRUE
            } else {
                rules.any(slots.iter().map(|slot| holders[slot][node]))
            };
            rules.require_same(&[present[cell]], cells[cell], is_due);
        }
    }
}

struct Encoding {
    solver: Solver,
    /// That a node is given an open fact.
    given: PerNode<Vec<Lit>>,
    /// That some node is.
    present: Vec<Lit>,
    /// That a fact is in the output to compare with.
    output: Vec<Lit>,
}

impl Encoding {
    fn new(network: &OpenCircuit<'_>, concern: Concern, shape: Shape) -> Result<Self, Error> {
        let (circuit, mut rules) = (&network.circuit, Rules::default());
        let mut free = |count: usize| (0..count).map(|_| rules.choose([])).collect_vec();
        let given: PerNode<_> = circuit.nodes.iter().map(|_| free(network.open.len())).collect();
        let output = free(network.outputs.len());
        let somewhere = |cell| rules.any(given.iter().map(|cells| cells[cell]));
        let present = (0..network.open.len()).map(somewhere).collect_vec();
        if network.policies.kind.is_some() {
            follow_policy(&mut rules, network, &given, &present);
        }
        let memory = circuit.nodes.iter().zip(&given).map(|(node, cells)| {
            cells.iter().copied().pad_using(node.next.len(), |_| Lit::FALSE).collect()
        });
        let mut window =
            Window::with_memory(&mut rules, circuit, shape, memory.collect(), network.cancel)?;

        let mut anywhere = |mode, places: &[(NodeId, Signal)]| {
            let read =
                places.iter().map(|(node, signal)| window.read(&mut rules, mode, *node, *signal));
            let read = read.collect_vec();
            rules.any(read)
        };
        let mut ways = vec![[anywhere(Mode::Ever, &eval_errors(network).collect_vec()), Lit::TRUE]];
        for ((_, places), &expected) in network.outputs.iter().zip(&output) {
            match concern {
                Concern::EvalError(_) => {}
                Concern::Excess => ways.push([anywhere(Mode::Now, places), !expected]),
                Concern::OtherOutput(_) => {
                    let ultimate = anywhere(Mode::Finally, places);
                    ways.extend([[ultimate, !expected], [!ultimate, expected]]);
                }
            }
        }
        let arises = rules.define(ways);
        rules.forbid([!arises]);
        Ok(Self { solver: Solver::new(rules, network.cancel)?, given, present, output })
    }

    fn solve(&mut self, premises: &Premises<'_>) -> Result<Answer, Error> {
        let Premises { instance, distribution, output } = *premises;
        let signed = |lit: Lit, holds: bool| if holds { lit } else { !lit };
        let present = self.present.iter().enumerate();
        let mut assumed =
            present.map(|(cell, lit)| signed(*lit, instance.cells.contains(&cell))).collect_vec();
        assumed.extend(self.output.iter().zip(output).map(|(lit, there)| signed(*lit, *there)));
        let places = self.given.indices().cartesian_product(instance.cells.iter().enumerate());
        assumed.extend(places.filter_map(|(node, (fact, cell))| {
            Some(signed(
                self.given[node][*cell],
                instance.placement.gives(distribution?, fact, node),
            ))
        }));

        let choices =
            if distribution.is_some() { 0 } else { instance.placement.slots * self.given.len() };
        let (each, least, most) = EFFORT;
        let effort = (each << choices.min(u32::BITS as usize)).clamp(least, most);
        Ok(self.solver.solve(&assumed, u32::try_from(effort).ok())?)
    }
}
