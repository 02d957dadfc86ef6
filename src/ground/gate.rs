//! Gates, and their evaluation.

use std::ops::{Not, Range};

use fixedbitset::FixedBitSet;
use index_vec::IndexVec;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::cancel::{CancelToken, Stop};
use crate::logic::{Aig, Bit, Logic};

index_vec::define_index_type! {
    /// A gate of one node. Gate 0 is always true.
    pub(crate) struct GateId = u32;
}

/// A gate's value, or its negation.
///
/// A fact, a send or a memory cell is a gate or a constant, never a negation: `not not p` is not
/// `p` when it comes to support.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Signal(u32);

impl Signal {
    pub(crate) const TRUE: Self = Self(0);
    pub(crate) const FALSE: Self = Self(1);

    pub(crate) fn gate(self) -> GateId {
        GateId::from_raw(self.0 >> 1)
    }

    pub(crate) fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }
}

impl From<GateId> for Signal {
    fn from(gate: GateId) -> Self {
        Self(gate.raw() << 1)
    }
}

impl Not for Signal {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

pub(crate) type Conjunction = SmallVec<[Signal; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Gate {
    Input(Input),
    /// The head of some ground rules, with their bodies.
    Any(Vec<Conjunction>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Input {
    /// The node's clock is in one of these phases.
    Phase(FixedBitSet),
    /// This cell was set by the step before.
    Memory(usize),
    /// This slot of the inbox is received.
    Receipt(usize),
    /// This one of the node's choices is made.
    Choice(usize),
}

impl Gate {
    pub(crate) fn bodies(&self) -> &[Conjunction] {
        match self {
            Self::Input(_) => &[],
            Self::Any(bodies) => bodies,
        }
    }

    pub(crate) fn operands(&self) -> impl Iterator<Item = Signal> {
        self.bodies().iter().flatten().copied()
    }
}

/// Gates in an order of evaluation: each reads earlier ones, or positively those of its own cycle.
#[derive(Debug)]
pub(crate) struct Gates {
    pub(super) gates: IndexVec<GateId, Gate>,
    /// The runs of gates that come from recursive rules. Sorted.
    pub(super) cycles: Vec<Range<usize>>,
}

/// The value of every gate in 64 runs at once, one to a bit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Values(Vec<u64>);

impl Values {
    pub(crate) fn of(&self, signal: Signal) -> u64 {
        let value = self.0[signal.gate().index()];
        if signal.is_negated() { !value } else { value }
    }

    /// The value in the first run.
    pub(crate) fn holds(&self, signal: Signal) -> bool {
        self.of(signal) & 1 == 1
    }
}

impl Gates {
    pub(crate) fn get(&self, id: GateId) -> &Gate {
        &self.gates[id]
    }

    pub(crate) fn len(&self) -> usize {
        self.gates.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (GateId, &Gate)> {
        self.gates.iter_enumerated()
    }

    pub(crate) fn wires(&self) -> usize {
        self.gates.iter().map(|gate| 1 + gate.operands().count()).sum()
    }

    pub(crate) fn is_recursive(&self, id: GateId) -> bool {
        let at = self.cycles.partition_point(|cycle| cycle.end <= id.index());
        self.cycles.get(at).is_some_and(|cycle| cycle.contains(&id.index()))
    }

    /// The gates that `roots` depend on, in order, leaving out all that lies behind a `known` one.
    pub(crate) fn cone(
        &self,
        roots: impl IntoIterator<Item = Signal>,
        known: impl Fn(GateId) -> bool,
    ) -> Vec<GateId> {
        let mut open: Vec<_> = roots.into_iter().map(Signal::gate).collect();
        let (mut seen, mut cone) = (FxHashSet::default(), Vec::new());
        while let Some(id) = open.pop() {
            if !known(id) && seen.insert(id) {
                cone.push(id);
                open.extend(self.gates[id].operands().map(Signal::gate));
            }
        }
        cone.sort_unstable();
        cone
    }

    /// The gates as those of `aig`. A cycle is unrolled once for each of its gates.
    pub(crate) fn translate(
        &self,
        aig: &mut Aig,
        cancel: &CancelToken,
        input: &mut dyn FnMut(&mut Aig, &Input) -> Bit,
    ) -> Result<Vec<Bit>, Stop> {
        let mut bits = vec![Bit::FALSE; self.len()];
        self.sweeping(&mut |range, round| {
            let mut has_changed = false;
            for at in range.clone() {
                cancel.check().ok()?;
                let bit = match &self.gates.raw[at] {
                    Gate::Input(source) => input(aig, source),
                    Gate::Any(bodies) => bodies.iter().fold(Bit::FALSE, |any, body| {
                        let operands =
                            body.iter().map(|it| bits[it.gate().index()].is(!it.is_negated()));
                        let all = operands.fold(Bit::TRUE, |all, operand| aig.and(all, operand));
                        aig.or(any, all)
                    }),
                };
                has_changed |= std::mem::replace(&mut bits[at], bit) != bit;
            }
            (has_changed && round < range.len()).then_some(())
        });
        cancel.check().map(|()| bits)
    }

    /// Shows `sweep` the gates in order, a run at a time. It is shown a cycle again for as long as it
    /// returns `Some`, and is told how often it has been, from 1.
    pub(super) fn sweeping(&self, sweep: &mut dyn FnMut(Range<usize>, usize) -> Option<()>) {
        let mut done = 0;
        for cycle in &self.cycles {
            sweep(done..cycle.start, 1);
            (1..).try_for_each(|round| sweep(cycle.clone(), round));
            done = cycle.end;
        }
        sweep(done..self.gates.len(), 1);
    }

    pub(crate) fn evaluate(&self, values: &mut Values, input: impl Fn(&Input) -> u64) {
        self.propagate(values, input, Values::of);
    }

    /// Evaluates as if every negation held, which bounds from above what could be derived.
    pub(crate) fn evaluate_positively(&self, values: &mut Values, input: impl Fn(&Input) -> u64) {
        self.propagate(values, input, |values, signal| {
            values.of(signal) | all(signal.is_negated())
        });
    }

    fn propagate(
        &self,
        values: &mut Values,
        input: impl Fn(&Input) -> u64,
        read: impl Fn(&Values, Signal) -> u64,
    ) {
        values.0.clear();
        values.0.resize(self.gates.len(), 0);
        self.sweeping(&mut |range, _| {
            let mut changed = false;
            for at in range {
                let body =
                    |body: &Conjunction| body.iter().fold(!0, |all, s| all & read(values, *s));
                let value = match &self.gates.raw[at] {
                    Gate::Input(source) => input(source),
                    Gate::Any(bodies) => bodies.iter().map(body).fold(0, |any, body| any | body),
                };
                changed |= std::mem::replace(&mut values.0[at], value) != value;
            }
            changed.then_some(())
        });
    }
}

/// `value` in all 64 runs.
pub(crate) fn all(value: bool) -> u64 {
    if value { !0 } else { 0 }
}
