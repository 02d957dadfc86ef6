//! The memory and messages of a node that can never again have an effect.
//!
//! A Raft server in term 2 stays in term 2, whatever it receives. So its votes of term 1, and the
//! messages of that term, can be dropped. This is read off the circuit, where one is cheap to make:
//! first which cells can still change, and then which inputs reach a send or a watched fact.

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::scope::Scope;
use crate::data::{Fact, NodeId, PerNode};
use crate::ground::{Circuit, Gate, Input, NodeCircuit, Signal, Ternary, all};

/// The numbers of facts that may as well be absent, from some step of one node on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Ignored {
    pub(super) memory: FixedBitSet,
    pub(super) messages: FixedBitSet,
}

pub(super) struct Relevance {
    circuit: Circuit,
    /// The fan-out of each node's gates.
    fan_out: PerNode<Vec<usize>>,
    nodes: PerNode<Ports>,
}

/// The cells and receipts of one node, and the circuits that have its moves.
struct Ports {
    /// The numbers of their facts.
    cells: Vec<u32>,
    slots: Vec<u32>,
    /// The slots whose messages matter even if no rule reads them: they take a step, or a place in a queue or a log.
    heard: Vec<usize>,
    places: FxHashMap<u32, usize>,
    twins: Vec<Twin>,
}

/// A node that has the moves of another, once it is renamed.
struct Twin {
    node: NodeId,
    /// For each of its cells and slots, the place in [`Ports`].
    cells: Vec<usize>,
    slots: Vec<usize>,
    /// All that other nodes, or the goals, can see of its step.
    seen: Vec<Signal>,
}

impl Relevance {
    /// `circuit` has all memory in cells, and is the same at every horizon. `None` if twins differ
    /// in the facts that they could hold, since one could then be given a fact that its gates lack.
    pub(super) fn new(
        scope: &Scope,
        circuit: Circuit,
        number: &mut dyn FnMut(Fact) -> u32,
    ) -> Option<Self> {
        let (program, group) = (&scope.program, &scope.group);
        let nodes = circuit.nodes.indices().map(|id| {
            let [mut cells, mut slots] = [(); 2].map(|()| indexmap::IndexSet::<u32>::new());
            let mut heard = Vec::new();
            let twins = (0..group.twins()).map(|at| {
                let (node, back) =
                    (group.renamings[at].node(id), &group.renamings[group.inverse(at)]);
                let gates = &circuit.nodes[node];
                let mut number = |fact: &Fact| number(back.fact(program, fact));
                let cells = gates.cells.iter().map(|it| cells.insert_full(number(it)).0).collect();
                let received = gates.inbox.iter().map(|it| &circuit.channels[*it].fact);
                let slots = received.map(|fact| {
                    let slot = slots.insert_full(number(fact)).0;
                    heard.extend(
                        (scope.owes_steps()
                            || scope.linked.contains(&fact.relation)
                            || scope.logs(fact.relation))
                        .then_some(slot),
                    );
                    slot
                });
                let slots = slots.collect();
                // An event that must be chosen leaves no room for a message.
                let is_forced = |relation| {
                    program.marks(relation).serial
                        && program
                            .choice_rules()
                            .any(|(rule, _)| rule.head.relation == relation && !rule.is_optional())
                };
                let watched = gates
                    .facts
                    .iter()
                    .filter(|(fact, _)| scope.reads(fact.relation) || is_forced(fact.relation));
                let seen = watched.map(|it| it.1).chain(gates.sends.iter().map(|it| it.1));
                Twin {
                    node,
                    cells,
                    slots,
                    seen: seen.chain([gates.bad_arithmetic, gates.past_max_int]).collect(),
                }
            });
            let twins = twins.collect_vec();
            twins
                .iter()
                .all(|it| (it.cells.len(), it.slots.len()) == (cells.len(), slots.len()))
                .then_some(())?;
            let places = cells.iter().copied().zip(0..).collect();
            Some(Ports {
                cells: Vec::from_iter(cells),
                slots: Vec::from_iter(slots),
                heard,
                places,
                twins,
            })
        });
        let (nodes, fan_out) = (
            nodes.collect::<Option<_>>()?,
            circuit.nodes.iter().map(|it| it.gates.fan_out()).collect(),
        );
        Some(Self { circuit, fan_out, nodes })
    }

    /// For up to 64 `memories` of `node` before step `time`, in which all that is `inherited` is
    /// unknown: what each can ignore, which is at least that. The wires are added to `spent`.
    pub(super) fn ignored(
        &self,
        node: NodeId,
        time: usize,
        inherited: &Ignored,
        memories: &[Vec<u32>],
        spent: &mut usize,
    ) -> Vec<Ignored> {
        let ports = &self.nodes[node];
        let mut cells = vec![Ternary::default(); ports.cells.len()];
        for (case, memory) in memories.iter().enumerate() {
            // The facts of a log are in no cell.
            for place in memory.iter().filter_map(|fact| ports.places.get(fact)) {
                let cell = &mut cells[*place];
                *cell = Ternary { must: cell.must | 1 << case, may: cell.may | 1 << case };
            }
        }
        for (cell, _) in
            cells.iter_mut().zip(&ports.cells).filter(|it| inherited.memory[*it.1 as usize])
        {
            *cell = Ternary::OPEN;
        }
        let values = self.future(ports, time, cells, spent);
        let (cells, slots) = self.needed(ports, &values, spent);
        let ignored = (0..memories.len()).map(|case| {
            let mut ignored = inherited.clone();
            let lists = [
                (&mut ignored.memory, &ports.cells, &cells),
                (&mut ignored.messages, &ports.slots, &slots),
            ];
            for (set, facts, needed) in lists {
                let unneeded =
                    facts.iter().zip(needed).filter(|(_, cases)| *cases >> case & 1 == 0);
                unneeded.for_each(|(fact, _)| set.grow_and_insert(*fact as usize));
            }
            ignored
        });
        ignored.collect()
    }

    /// For each twin, what its gates can be at any step from `time` on.
    fn future(
        &self,
        ports: &Ports,
        time: usize,
        mut cells: Vec<Ternary>,
        spent: &mut usize,
    ) -> Vec<Vec<Ternary>> {
        loop {
            let before = cells.clone();
            let values = ports.twins.iter().map(|twin| {
                let NodeCircuit { gates, clock, next, .. } = &self.circuit.nodes[twin.node];
                *spent += 6 * gates.len();
                let later = clock.phase(time).min(clock.repeats_from.unwrap_or(0))..clock.phases;
                let values = gates.ternary(&|input| match input {
                    Input::Phase(phases) => Ternary {
                        must: all(phases.contains_all_in_range(later.clone())),
                        may: all(phases.contains_any_in_range(later.clone())),
                    },
                    Input::Memory(cell) => cells[twin.cells[*cell]],
                    Input::Receipt(_) | Input::Choice(_) => Ternary::OPEN,
                });
                for (place, signal) in twin.cells.iter().zip(next) {
                    cells[*place] = cells[*place].or_else(Ternary::of(&values, *signal));
                }
                values
            });
            let values = values.collect_vec();
            if cells == before {
                return values;
            }
        }
    }

    /// The cases in which each cell, and each slot, can change what is seen.
    fn needed(
        &self,
        ports: &Ports,
        values: &[Vec<Ternary>],
        spent: &mut usize,
    ) -> (Vec<u64>, Vec<u64>) {
        let (mut cells, mut slots) = (vec![0; ports.cells.len()], vec![0; ports.slots.len()]);
        ports.heard.iter().for_each(|slot| slots[*slot] = !0);
        let mut marks =
            values.iter().map(|it| (vec![0; it.len()], vec![0; it.len()])).collect_vec();
        loop {
            let before = cells.clone();
            for (twin, values, (needed, done)) in itertools::izip!(&ports.twins, values, &mut marks)
            {
                let NodeCircuit { gates, next, .. } = &self.circuit.nodes[twin.node];
                *spent += 6 * gates.len();
                twin.seen.iter().for_each(|signal| needed[signal.gate().index()] = !0);
                for (place, signal) in twin.cells.iter().zip(next) {
                    needed[signal.gate().index()] |= cells[*place];
                }
                gates.justify(values, &self.fan_out[twin.node], needed, done);
                for ((_, gate), cases) in gates.iter().zip(needed) {
                    match gate {
                        Gate::Input(Input::Memory(cell)) => cells[twin.cells[*cell]] |= *cases,
                        Gate::Input(Input::Receipt(slot)) => slots[twin.slots[*slot]] |= *cases,
                        Gate::Input(Input::Phase(_) | Input::Choice(_)) | Gate::Any(_) => {}
                    }
                }
            }
            if cells == before {
                return (cells, slots);
            }
        }
    }
}
