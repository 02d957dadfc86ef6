//! One step of one part, at a time that is not known.

use super::parts::{Cardinality, NodeParts, Part, Register};
use crate::asp::{Lit, Rules};
use crate::data::NodeId;
use crate::encode::tuned::Frame;
use crate::ground::{Input, NodeCircuit, Signal};

/// That an input can hold at some step, can hold in the loop, and can fail to hold in the loop.
#[derive(Clone, Copy, Debug)]
pub(super) struct InputClaims {
    pub(super) ever: Lit,
    pub(super) recurs: Lit,
    pub(super) lapses: Lit,
}

pub(super) struct Inputs {
    pub(super) cells: Vec<InputClaims>,
    pub(super) slots: Vec<InputClaims>,
}

impl Inputs {
    pub(super) fn new(node: &NodeCircuit) -> Self {
        let never = InputClaims { ever: Lit::FALSE, recurs: Lit::FALSE, lapses: Lit::TRUE };
        Self { cells: vec![never; node.next.len()], slots: vec![never; node.inbox.len()] }
    }
}

/// What the snapshots of one part have in common.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub(super) id: NodeId,
    pub(super) node: &'a NodeCircuit,
    pub(super) parts: &'a NodeParts,
    pub(super) part: &'a Part,
    pub(super) sources: &'a Inputs,
    pub(super) alive: Lit,
    pub(super) lasso: bool,
    /// Each two snapshots are put in an order.
    pub(super) is_ordered: bool,
}

/// A memory cell that stays set.
#[derive(Clone, Copy, Debug)]
pub(super) struct MonotoneCell {
    pub(super) memory: Signal,
    pub(super) next: Signal,
    pub(super) ever: Lit,
}

impl Context<'_> {
    pub(super) fn monotone_cells(self) -> impl Iterator<Item = MonotoneCell> {
        let cells = self.part.cells.iter().filter(move |(cell, _)| self.parts.monotone[*cell]);
        cells.map(move |&(cell, gate)| {
            let (next, ever) = (self.node.next[cell], self.sources.cells[cell].ever);
            MonotoneCell { memory: gate.into(), next, ever }
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum When {
    Start,
    Anytime,
    InLoop,
}

pub(super) struct Snapshot<'a> {
    pub(super) context: Context<'a>,
    pub(super) when: When,
    /// The step exists. Otherwise the snapshot means nothing.
    pub(super) taken: Lit,
    /// That the step is in each period.
    pub(super) periods: Vec<Lit>,
    pub(super) frame: Frame,
}

impl<'a> Snapshot<'a> {
    /// A step in `period`, or in any.
    pub(super) fn new(
        rules: &mut Rules,
        context: Context<'a>,
        when: When,
        taken: Lit,
        period: Option<usize>,
    ) -> Self {
        let candidates = context.part.periods.iter().enumerate().map(|(at, candidate)| {
            period.is_none_or(|period| period == at) && (when != When::InLoop || candidate.in_loop)
        });
        let mut periods: Vec<_> = candidates.map(Lit::constant).collect();
        if periods.iter().filter(|possible| **possible == Lit::TRUE).count() > 1 {
            periods.iter_mut().for_each(|possible| *possible = rules.choose([*possible, taken]));
            rules.require_at_most(1, periods.iter().copied());
        }
        rules.forbid(periods.iter().map(|period| !*period).chain([taken]));
        let mut snapshot = Self { context, when, taken, periods, frame: Frame::default() };
        for Register { cells, cardinality } in
            context.part.registers.iter().filter(|_| when != When::Start)
        {
            let cells = || cells.iter().map(|(_, gate)| Signal::from(*gate));
            snapshot.extend(rules, cells());
            let is_broken =
                cardinality.is_broken(rules, cells().map(|cell| snapshot.frame.get(cell)));
            // Each step of a loop also follows another.
            let may_be_empty = *cardinality == Cardinality::AtLeastOne && when != When::InLoop;
            let is_exempt = if may_be_empty { snapshot.periods[0] } else { Lit::FALSE };
            rules.forbid([taken, is_broken, !is_exempt]);
        }
        snapshot
    }

    pub(super) fn extend(&mut self, rules: &mut Rules, roots: impl IntoIterator<Item = Signal>) {
        let Self { context, when, taken, ref periods, ref mut frame } = *self;
        frame.extend(rules, &context.node.gates, roots, |rules, input| {
            let source = match *input {
                Input::Phase(ref phases) => {
                    let all = context.part.periods.iter().zip(periods);
                    return rules.any(all.filter(|(at, _)| phases[at.phase]).map(|(_, lit)| *lit));
                }
                Input::Memory(_) if when == When::Start => return Lit::FALSE,
                Input::Memory(cell) => context.sources.cells[cell],
                Input::Receipt(slot) => context.sources.slots[slot],
                Input::Choice(_) => return rules.choose([taken]),
            };
            if when != When::InLoop {
                return rules.choose([taken, source.ever]);
            }
            if source.lapses == !source.recurs {
                return source.recurs;
            }
            let holds = rules.choose([taken, source.recurs]);
            rules.forbid([taken, !holds, !source.lapses]);
            holds
        });
    }

    pub(super) fn value(&mut self, rules: &mut Rules, signal: Signal) -> Lit {
        self.extend(rules, [signal]);
        self.frame.get(signal)
    }

    /// `signal` holds at this step.
    pub(super) fn with_signal(mut self, rules: &mut Rules, signal: Signal) -> Self {
        let holds = self.value(rules, signal);
        rules.forbid([self.taken, !holds]);
        self
    }

    /// Evaluates `monotone`: none lapses, and one that is set here is set at some step.
    pub(super) fn keep(&mut self, rules: &mut Rules, monotone: &[MonotoneCell]) {
        self.extend(rules, monotone.iter().flat_map(|cell| [cell.memory, cell.next]));
        for cell in monotone {
            let (before, after) = (self.frame.get(cell.memory), self.frame.get(cell.next));
            if !self.context.parts.mailboxes[cell.next.gate().index()] {
                rules.forbid([self.taken, before, !after]);
                rules.forbid([self.taken, after, !cell.ever]);
            }
        }
    }
}
