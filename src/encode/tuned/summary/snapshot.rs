//! One step of one part, at a time that is not known.

use super::outline::{NodeOutline, Part};
use crate::asp::{Lit, Rules};
use crate::data::NodeId;
use crate::encode::tuned::Frame;
use crate::ground::{GateId, Input, NodeCircuit, Signal};

/// That an input can hold at some step, can hold in the loop, and can fail to hold in the loop.
#[derive(Clone, Copy, Debug)]
pub(super) struct Source {
    pub(super) ever: Lit,
    pub(super) recurs: Lit,
    pub(super) lapses: Lit,
}

pub(super) struct Sources {
    pub(super) cells: Vec<Source>,
    pub(super) slots: Vec<Source>,
}

impl Sources {
    pub(super) fn new(node: &NodeCircuit) -> Self {
        let never = Source { ever: Lit::FALSE, recurs: Lit::FALSE, lapses: Lit::TRUE };
        Self { cells: vec![never; node.next.len()], slots: vec![never; node.inbox.len()] }
    }
}

/// What the snapshots of one part have in common.
#[derive(Clone, Copy)]
pub(super) struct Scene<'a> {
    pub(super) id: NodeId,
    pub(super) node: &'a NodeCircuit,
    pub(super) outline: &'a NodeOutline,
    pub(super) part: &'a Part,
    pub(super) sources: &'a Sources,
    pub(super) alive: Lit,
    pub(super) lasso: bool,
}

/// A memory cell that stays set.
#[derive(Clone, Copy, Debug)]
pub(super) struct Latch {
    pub(super) memory: Signal,
    pub(super) next: Signal,
    pub(super) ever: Lit,
}

impl Scene<'_> {
    pub(super) fn latch(self, cell: usize, gate: GateId) -> Option<Latch> {
        let (next, ever) = (self.node.next[cell], self.sources.cells[cell].ever);
        self.outline.latches[cell].then_some(Latch { memory: gate.into(), next, ever })
    }

    pub(super) fn latches(self) -> impl Iterator<Item = Latch> {
        self.part.cells.iter().filter_map(move |&(cell, gate)| self.latch(cell, gate))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum When {
    Start,
    Anytime,
    InLoop,
}

pub(super) struct Snapshot<'a> {
    pub(super) scene: Scene<'a>,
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
        scene: Scene<'a>,
        when: When,
        taken: Lit,
        period: Option<usize>,
    ) -> Self {
        let candidates = scene.part.periods.iter().enumerate().map(|(at, candidate)| {
            period.is_none_or(|period| period == at) && (when != When::InLoop || candidate.in_loop)
        });
        let mut periods: Vec<_> = candidates.map(Lit::constant).collect();
        if periods.iter().filter(|possible| **possible == Lit::TRUE).count() > 1 {
            periods.iter_mut().for_each(|possible| *possible = rules.choose([*possible, taken]));
            rules.require_at_most(1, periods.iter().copied());
        }
        rules.forbid(periods.iter().map(|period| !*period).chain([taken]));
        Self { scene, when, taken, periods, frame: Frame::default() }
    }

    pub(super) fn extend(&mut self, rules: &mut Rules, roots: impl IntoIterator<Item = Signal>) {
        let Self { scene, when, taken, ref periods, ref mut frame } = *self;
        frame.extend(rules, &scene.node.gates, roots, |rules, input| {
            let source = match *input {
                Input::Phase(ref phases) => {
                    let all = scene.part.periods.iter().zip(periods);
                    return rules.any(all.filter(|(at, _)| phases[at.phase]).map(|(_, lit)| *lit));
                }
                Input::Memory(_) if when == When::Start => return Lit::FALSE,
                Input::Memory(cell) => scene.sources.cells[cell],
                Input::Receipt(slot) => scene.sources.slots[slot],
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
    pub(super) fn showing(mut self, rules: &mut Rules, signal: Signal) -> Self {
        let holds = self.value(rules, signal);
        rules.forbid([self.taken, !holds]);
        self
    }

    /// Evaluates `latches`: none lapses, and one that is set here is set at some step.
    pub(super) fn keep(&mut self, rules: &mut Rules, latches: &[Latch]) {
        self.extend(rules, latches.iter().flat_map(|latch| [latch.memory, latch.next]));
        for latch in latches {
            let (before, after) = (self.frame.get(latch.memory), self.frame.get(latch.next));
            if !self.scene.outline.mailboxes[latch.next.gate().index()] {
                rules.forbid([self.taken, before, !after]);
                rules.forbid([self.taken, after, !latch.ever]);
            }
        }
    }
}
