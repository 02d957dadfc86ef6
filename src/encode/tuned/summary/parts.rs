//! Splits each node's gates into *parts* that share nothing but the clock.

use fixedbitset::FixedBitSet;
use index_vec::IndexVec;
use indexmap::IndexMap;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use crate::asp::{Lit, Rules};
use crate::ground::{Clock, Gate, GateId, Input, NodeCircuit, Signal};

/// A part with at most this many wires in all its snapshots gets every constraint that we know.
/// A larger number makes the summary stronger, and larger.
const SMALL: usize = 1500;

/// The parts of one node, and what is known of its gates.
#[derive(Debug)]
pub(super) struct NodeParts {
    pub(super) all: Vec<Part>,
    pub(super) part_of: IndexVec<GateId, usize>,
    /// The cells that stay set once they are set.
    pub(super) monotone: FixedBitSet,
    /// The gates that have one value throughout a loop.
    pub(super) steady: FixedBitSet,
    /// The gates that only note a receipt: each is a receipt, or what it was a step before.
    pub(super) mailboxes: FixedBitSet,
    /// The inputs that matter at the very step, and not only through a mailbox or their own cell.
    pub(super) exposed: FixedBitSet,
    /// The gates that can hold at some step, unless all can.
    pub(super) possible: Option<FixedBitSet>,
}

#[derive(Debug, Default)]
pub(super) struct Part {
    pub(super) gates: Vec<GateId>,
    /// Its memory cells and inbox slots that can be set, each with its gate.
    pub(super) cells: Vec<(usize, GateId)>,
    pub(super) slots: Vec<(usize, GateId)>,
    pub(super) sends: Vec<Signal>,
    pub(super) registers: Vec<Register>,
    /// The first has step 0.
    pub(super) periods: Vec<Period>,
    pub(super) negates: bool,
    pub(super) wires: usize,
    /// About how many snapshots it needs.
    pub(super) snapshots: usize,
}

/// How many facts a register has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cardinality {
    /// At every step but step 0.
    AtLeastOne,
    AtMostOne,
}

/// The cells of one relation in one part, each with its gate, and how many of them are set.
#[derive(Clone, Debug)]
pub(super) struct Register {
    pub(super) cells: Vec<(usize, GateId)>,
    pub(super) cardinality: Cardinality,
}

impl Cardinality {
    /// A literal that holds if another number of `cells` is set.
    pub(super) fn is_broken(self, rules: &mut Rules, cells: impl Iterator<Item = Lit>) -> Lit {
        match self {
            Self::AtLeastOne => !rules.any(cells),
            Self::AtMostOne => rules.at_least(2, cells),
        }
    }
}

/// Phases that a part cannot tell apart.
#[derive(Clone, Copy, Debug)]
pub(super) struct Period {
    /// One of them.
    pub(super) phase: usize,
    pub(super) in_loop: bool,
    /// There is just one step in it.
    pub(super) single: bool,
}

impl Part {
    pub(super) fn is_small(&self) -> bool {
        self.snapshots.saturating_mul(self.wires) <= SMALL
    }
}

impl NodeParts {
    pub(super) fn new(node: &NodeCircuit, monotone: FixedBitSet) -> Self {
        let part_of = partition(node);
        let count = part_of.iter().max().map_or(0, |last| last + 1);
        let mut parts: Vec<Part> = std::iter::repeat_with(Part::default).take(count).collect();
        let mailboxes = mailboxes(node);
        let exposed = exposed(node, &mailboxes);
        let mut clocks = vec![Vec::new(); count];
        for (id, gate) in node.gates.iter() {
            let part = &mut parts[part_of[id]];
            part.gates.push(id);
            part.wires += 1 + gate.operands().count();
            part.negates |= gate.operands().any(Signal::is_negated);
            let read = gate.operands().map(Signal::gate).chain([id]);
            clocks[part_of[id]].extend(read.filter_map(|id| phases(node, id)));
            match gate {
                Gate::Input(Input::Memory(cell)) => {
                    part.cells.push((*cell, id));
                    clocks[part_of[id]].extend(phases(node, node.next[*cell].gate()));
                }
                Gate::Input(Input::Receipt(slot)) => part.slots.push((*slot, id)),
                _ => {}
            }
        }
        for send in node.sends.iter().map(|(_, send)| *send).unique() {
            parts[part_of[send.gate()]].sends.push(send);
        }
        for (part, clock) in parts.iter_mut().zip(clocks) {
            part.periods = periods(node.clock, &clock.into_iter().unique().collect_vec());
        }
        let steady = steady(node, &monotone);
        Self { all: parts, part_of, monotone, steady, mailboxes, exposed, possible: None }
    }

    pub(super) fn may_hold(&self, signal: Signal) -> bool {
        self.possible.as_ref().map_or(signal != Signal::FALSE, |all| may_hold(all, signal))
    }

    /// Keeps what is `possible`, and counts its snapshots.
    pub(super) fn keep(&mut self, node: &NodeCircuit, possible: Option<FixedBitSet>) {
        self.possible = possible;
        let mut parts = std::mem::take(&mut self.all);
        for part in &mut parts {
            part.cells.retain(|(_, gate)| self.may_hold((*gate).into()));
            part.slots.retain(|(_, gate)| self.may_hold((*gate).into()));
            part.sends.retain(|send| self.may_hold(*send));
            let nexts = part.cells.iter().map(|(cell, _)| node.next[*cell].gate());
            let backed = nexts.filter(|next| !self.mailboxes[next.index()]).count();
            let exposed = part.slots.iter().filter(|(_, gate)| self.exposed[gate.index()]).count();
            part.snapshots = backed + 2 * exposed + part.sends.len() + 1 + part.periods.len();
        }
        self.all = parts;
    }
}

/// Whether `signal` can hold, if just the `possible` gates can.
pub(super) fn may_hold(possible: &FixedBitSet, signal: Signal) -> bool {
    signal == Signal::TRUE
        || signal != Signal::FALSE && (signal.is_negated() || possible[signal.gate().index()])
}

fn phases(node: &NodeCircuit, id: GateId) -> Option<&FixedBitSet> {
    match node.gates.get(id) {
        Gate::Input(Input::Phase(phases)) => Some(phases),
        _ => None,
    }
}

fn partition(node: &NodeCircuit) -> IndexVec<GateId, usize> {
    let mut sets = UnionFind::new(node.gates.len());
    let connects = |id: &GateId| *id != Signal::TRUE.gate() && phases(node, *id).is_none();
    for (id, gate) in node.gates.iter() {
        let source = match gate {
            Gate::Input(Input::Memory(cell)) => Some(node.next[*cell]),
            _ => None,
        };
        for other in gate.operands().chain(source).map(Signal::gate).filter(connects) {
            sets.union(id.index(), other.index());
        }
    }
    let mut numbers = indexmap::IndexSet::<usize, rustc_hash::FxBuildHasher>::default();
    sets.into_labeling().into_iter().map(|set| numbers.insert_full(set).0).collect()
}

fn periods(clock: Clock, read: &[&FixedBitSet]) -> Vec<Period> {
    if read.is_empty() {
        return vec![Period { phase: 0, in_loop: clock.repeats_from.is_some(), single: false }];
    }
    let mut periods = IndexMap::<Vec<bool>, Period>::new();
    for phase in 0..clock.phases {
        let in_loop = clock.has_settled(phase);
        // A clock that does not repeat stays in its last phase.
        let single = !in_loop && phase + 1 < clock.phases;
        periods
            .entry(read.iter().map(|phases| phases[phase]).collect())
            .and_modify(|period| *period = Period { phase, in_loop, single: false })
            .or_insert(Period { phase, in_loop, single });
    }
    periods.into_values().collect()
}

/// The cell that `operand` reads, if `reader` is what sets it.
fn is_own_memory(node: &NodeCircuit, reader: GateId, operand: Signal) -> bool {
    let gate = node.gates.get(operand.gate());
    !operand.is_negated()
        && matches!(gate, Gate::Input(Input::Memory(cell)) if node.next[*cell] == reader.into())
}

fn mailboxes(node: &NodeCircuit) -> FixedBitSet {
    let is_receipt = |signal: Signal| {
        !signal.is_negated()
            && matches!(node.gates.get(signal.gate()), Gate::Input(Input::Receipt(_)))
    };
    let mut found = FixedBitSet::with_capacity(node.gates.len());
    for (id, gate) in node.gates.iter() {
        let keeps = |signal: Signal| is_own_memory(node, id, signal);
        let is_mailbox = gate.bodies().iter().all(|body| body.len() == 1)
            && gate.operands().all(|signal| is_receipt(signal) || keeps(signal))
            && gate.operands().any(keeps);
        found.set(id.index(), is_mailbox);
    }
    found
}

fn exposed(node: &NodeCircuit, mailboxes: &FixedBitSet) -> FixedBitSet {
    let mut found = FixedBitSet::with_capacity(node.gates.len());
    for (id, gate) in node.gates.iter().filter(|(id, _)| !mailboxes[id.index()]) {
        let read = gate.operands().filter(|signal| !is_own_memory(node, id, *signal));
        found.extend(read.map(|signal| signal.gate().index()));
    }
    found
}

fn steady(node: &NodeCircuit, monotone: &FixedBitSet) -> FixedBitSet {
    let mut steady = FixedBitSet::with_capacity(node.gates.len());
    steady.extend(monotone.ones().map(|cell| node.next[cell].gate().index()));
    let clock = node.clock;
    for (id, gate) in node.gates.iter() {
        let is_steady = match gate {
            Gate::Input(Input::Memory(cell)) => monotone[*cell],
            Gate::Input(Input::Receipt(_) | Input::Choice(_)) => false,
            Gate::Input(Input::Phase(phases)) => (0..clock.phases)
                .filter(|at| clock.has_settled(*at))
                .map(|at| phases[at])
                .all_equal(),
            Gate::Any(_) => gate.operands().all(|signal| steady[signal.gate().index()]),
        };
        if is_steady {
            steady.insert(id.index());
        }
    }
    steady
}
