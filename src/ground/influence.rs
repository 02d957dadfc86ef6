//! Which inputs of a circuit can still change which gates, when some inputs are known.
//!
//! Like [`Values`](super::Values), all of it is for 64 cases at once, one to a bit.

use super::gate::{Conjunction, Gate, GateId, Gates, Input, Signal};

/// The cases in which something is surely true, and those in which it may be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ternary {
    pub(crate) must: u64,
    pub(crate) may: u64,
}

impl Ternary {
    pub(crate) const OPEN: Self = Self { must: 0, may: !0 };

    /// What holds of a value that is this or `other`.
    pub(crate) fn or_else(self, other: Self) -> Self {
        Self { must: self.must & other.must, may: self.may | other.may }
    }

    pub(crate) fn of(values: &[Self], signal: Signal) -> Self {
        let value = values[signal.gate().index()];
        if signal.is_negated() { Self { must: !value.may, may: !value.must } } else { value }
    }

    fn of_body(values: &[Self], body: &Conjunction) -> Self {
        let operands = body.iter().map(|signal| Self::of(values, *signal));
        operands.fold(Self { must: !0, may: !0 }, |all, it| Self {
            must: all.must & it.must,
            may: all.may & it.may,
        })
    }
}

impl Gates {
    /// The value of each gate, as far as it follows from that of each input.
    pub(crate) fn ternary(&self, input: &dyn Fn(&Input) -> Ternary) -> Vec<Ternary> {
        let mut values = vec![Ternary::default(); self.len()];
        self.sweeping(&mut |range, _| {
            let mut has_changed = false;
            for at in range {
                let value = match &self.gates.raw[at] {
                    Gate::Input(source) => input(source),
                    Gate::Any(bodies) => bodies.iter().fold(Ternary::default(), |any, body| {
                        let body = Ternary::of_body(&values, body);
                        Ternary { must: any.must | body.must, may: any.may | body.may }
                    }),
                };
                has_changed |= std::mem::replace(&mut values[at], value) != value;
            }
            has_changed.then_some(())
        });
        values
    }

    /// How many bodies read each gate.
    pub(crate) fn fan_out(&self) -> Vec<usize> {
        let mut readers = vec![0; self.len()];
        self.gates.iter().flat_map(Gate::operands).for_each(|it| readers[it.gate().index()] += 1);
        readers
    }

    /// Adds to the gates that are `needed` all that decide them, given their `values`.
    ///
    /// A gate that is surely true needs one body that is. A body that is surely false needs one
    /// operand that is: the one with the largest `fan_out`, as it is likely to settle others too.
    /// `done` has the cases in which each gate has been followed by an earlier call.
    pub(crate) fn justify(
        &self,
        values: &[Ternary],
        fan_out: &[usize],
        needed: &mut [u64],
        done: &mut [u64],
    ) {
        let mut cycles = self.cycles.iter().rev().peekable();
        for at in (0..self.len()).rev() {
            let cycle = cycles.peek().filter(|cycle| cycle.contains(&at)).map(|it| (*it).clone());
            if let Some(cycle) = cycle {
                // One true body could be true only because the gate is, so all of a cycle is needed.
                if at == cycle.start {
                    let cases = needed[cycle.clone()].iter().fold(0, |any, cases| any | cases);
                    let operands = cycle.flat_map(|at| self.get(GateId::new(at)).operands());
                    operands.for_each(|signal| needed[signal.gate().index()] |= cases);
                    cycles.next();
                }
                continue;
            }
            let cases = needed[at] & !std::mem::replace(&mut done[at], needed[at]);
            let (mut unproved, unsettled) = (cases & values[at].must, cases & !values[at].must);
            for body in self.gates.raw[at].bodies().iter().filter(|_| cases != 0) {
                let Ternary { must, may } = Ternary::of_body(values, body);
                let (whole, mut unrefuted) = (unproved & must | unsettled & may, unsettled & !may);
                unproved &= !must;
                body.iter().for_each(|signal| needed[signal.gate().index()] |= whole);
                while unrefuted != 0 {
                    let refuting = body
                        .iter()
                        .map(|it| (it.gate().index(), unrefuted & !Ternary::of(values, *it).may));
                    let best = refuting
                        .filter(|(_, cases)| *cases != 0)
                        .max_by_key(|(gate, _)| fan_out[*gate]);
                    let (gate, cases) = best.expect("a false body has a false operand");
                    needed[gate] |= cases;
                    unrefuted &= !cases;
                }
            }
        }
    }
}
