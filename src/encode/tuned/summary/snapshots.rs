//! The snapshots of one part: those that back its claims, and those of steps that must occur.

use rustc_hash::FxHashMap;

use super::Claims;
use super::first_events::FirstEvents;
use super::order::{self, Member, Role};
use super::snapshot::{Context, MonotoneCell, Snapshot, When};
use crate::asp::{Lit, Rules};
use crate::cancel::{CancelToken, Stop};
use crate::ground::{Gate, GateId, Input, Signal};

pub(super) struct Snapshots<'a> {
    context: Context<'a>,
    claims: &'a Claims,
    monotone: Vec<MonotoneCell>,
    /// The same, by the gate that sets each.
    setting: FxHashMap<GateId, MonotoneCell>,
    first_events: Option<&'a mut FirstEvents>,
    /// Without negation or monotone cells, the order of two steps rules out too little to pay for
    /// itself.
    is_ordered: bool,
    members: Vec<Member<'a>>,
    cancel: &'a CancelToken,
}

impl<'a> Snapshots<'a> {
    pub(super) fn cardinality(
        rules: &mut Rules,
        context: Context<'a>,
        claims: &'a Claims,
        first_events: Option<&'a mut FirstEvents>,
        cancel: &'a CancelToken,
    ) -> Result<(), Stop> {
        let monotone: Vec<_> = context.monotone_cells().collect();
        let is_ordered = context.part.negates && !monotone.is_empty();
        let setting = monotone.iter().map(|cell| (cell.next.gate(), *cell)).collect();
        let members = Vec::new();
        let mut snapshots =
            Self { context, claims, monotone, setting, first_events, is_ordered, members, cancel };
        snapshots.back_ever(rules)?;
        snapshots.add_certain_steps(rules)?;
        snapshots.add_inputs(rules)?;
        if context.lasso {
            snapshots.add_loop(rules)?;
        }
        if snapshots.is_ordered {
            snapshots.add_firsts(rules)?;
        }
        if snapshots.is_ordered && context.is_ordered {
            order::compare(rules, context, &snapshots.monotone, &snapshots.members, cancel)?;
        }
        Ok(())
    }

    fn take(&self, rules: &mut Rules, when: When, taken: Lit) -> Snapshot<'a> {
        Snapshot::new(rules, self.context, when, taken, None)
    }

    /// Whatever holds at `snapshot` is claimed.
    fn claim_all(&self, rules: &mut Rules, snapshot: &mut Snapshot<'_>) {
        let recurs = self.claims.recurs.iter().filter(|_| snapshot.when == When::InLoop);
        let claims: Vec<_> = self.claims.ever.iter().chain(recurs).collect();
        snapshot.extend(rules, claims.iter().map(|(signal, _)| **signal));
        for (signal, claim) in claims {
            rules.forbid([snapshot.taken, snapshot.frame.get(*signal), !*claim]);
        }
    }

    /// In a causal window, `snapshot` is the first step at which `gate` holds.
    fn mark_first(&mut self, rules: &mut Rules, gate: GateId, snapshot: &Snapshot<'_>) {
        if let Some(first_events) = &mut self.first_events {
            first_events.mark_first(rules, (self.context.id, gate), snapshot, &self.setting);
        }
    }

    fn add(
        &mut self,
        rules: &mut Rules,
        mut snapshot: Snapshot<'a>,
        role: Role,
    ) -> Result<(), Stop> {
        self.cancel.check()?;
        if role != Role::Backing || self.context.part.is_small() {
            self.claim_all(rules, &mut snapshot);
        }
        if self.is_ordered || role != Role::Backing {
            snapshot.keep(rules, &self.monotone);
        }
        if self.is_ordered && snapshot.when != When::InLoop {
            self.members.push(Member { snapshot, role });
        }
        Ok(())
    }

    /// A claim is *derived* from its snapshot, so that no message is its own only cause.
    fn back_ever(&mut self, rules: &mut Rules) -> Result<(), Stop> {
        let Context { id, node, parts, sources, .. } = self.context;
        let received = |signal: Signal| match node.gates.get(signal.gate()) {
            Gate::Input(Input::Receipt(slot)) => {
                Some(((id, signal.gate()), sources.slots[*slot].ever))
            }
            _ => None,
        };
        for (&signal, &claim) in &self.claims.ever {
            self.cancel.check()?;
            if let Some((_, received)) = received(signal) {
                rules.rule(claim, [received]);
            } else if parts.mailboxes[signal.gate().index()] {
                let receipts = node.gates.get(signal.gate()).operands().filter_map(received);
                let receipts: Vec<_> = receipts.collect();
                receipts.iter().for_each(|(_, received)| rules.rule(claim, [*received]));
                if let Some(first_events) = &mut self.first_events {
                    first_events.collect(rules, &receipts, ((id, signal.gate()), claim));
                }
            } else {
                let taken = rules.choose([]);
                let snapshot = self.take(rules, When::Anytime, taken).with_signal(rules, signal);
                rules.rule(claim, [taken, snapshot.frame.get(signal)]);
                self.mark_first(rules, signal.gate(), &snapshot);
                // A monotone cell has a better place in the order: the step that first sets it.
                if !self.setting.contains_key(&signal.gate()) {
                    self.add(rules, snapshot, Role::Backing)?;
                }
            }
        }
        Ok(())
    }

    /// Step 0, the last step, and in a lasso a step of each period that the loop does not have.
    fn add_certain_steps(&mut self, rules: &mut Rules) -> Result<(), Stop> {
        let Context { part, alive, lasso, .. } = self.context;
        if part.negates || part.periods.len() > 1 || !lasso {
            let start = Snapshot::new(rules, self.context, When::Start, alive, Some(0));
            self.add(rules, start, Role::Start)?;
        }
        for (at, _) in
            part.periods.iter().enumerate().skip(1).filter(|(_, at)| lasso && !at.in_loop)
        {
            let snapshot = Snapshot::new(rules, self.context, When::Anytime, alive, Some(at));
            self.add(rules, snapshot, Role::Other)?;
        }
        if !self.claims.last.is_empty() {
            let mut last = self.take(rules, When::Anytime, Lit::TRUE);
            let monotone = self.monotone.iter().map(|cell| (&cell.next, &cell.ever));
            for (signal, claim) in self.claims.last.iter().chain(monotone) {
                let holds = last.value(rules, *signal);
                rules.require_same(&[], holds, *claim);
            }
            self.add(rules, last, Role::Other)?;
        }
        Ok(())
    }

    /// A step for each input that is known to hold at some step, and one more if it recurs.
    fn add_inputs(&mut self, rules: &mut Rules) -> Result<(), Stop> {
        let Context { node, part, parts, sources, alive, lasso, .. } = self.context;
        let mut inputs = Vec::new();
        for &(slot, gate) in part.slots.iter().filter(|(_, gate)| parts.exposed[gate.index()]) {
            inputs.push((gate, sources.slots[slot].ever, sources.slots[slot].recurs));
        }
        for &(cell, gate) in part.cells.iter().filter(|(cell, _)| lasso && !parts.monotone[*cell]) {
            let source = sources.cells[cell];
            inputs.push((gate, rules.all([alive, source.ever]), source.recurs));
        }
        for (gate, ever, recurs) in inputs {
            for (when, taken) in [(When::Anytime, ever), (When::InLoop, recurs)] {
                if taken != Lit::FALSE {
                    let mut snapshot =
                        self.take(rules, when, taken).with_signal(rules, gate.into());
                    let is_receipt = matches!(node.gates.get(gate), Gate::Input(Input::Receipt(_)));
                    if is_receipt && when == When::Anytime && self.first_events.is_some() {
                        snapshot.extend(rules, self.monotone.iter().map(|cell| cell.next));
                        self.mark_first(rules, gate, &snapshot);
                    }
                    self.add(rules, snapshot, Role::Other)?;
                }
            }
        }
        Ok(())
    }

    /// A step of each period of the loop, and one for each claim on a signal that is not steady.
    fn add_loop(&mut self, rules: &mut Rules) -> Result<(), Stop> {
        let Context { part, parts, alive, .. } = self.context;
        let periods = (0..part.periods.len()).filter(|at| part.periods[*at].in_loop);
        let is_steady = |signal: Signal| parts.steady[signal.gate().index()];
        rules.forbid([alive, Lit::constant(periods.clone().next().is_none())]);
        for at in periods {
            let mut snapshot = Snapshot::new(rules, self.context, When::InLoop, alive, Some(at));
            for (&signal, &claim) in self.claims.recurs.iter().filter(|(at, _)| is_steady(**at)) {
                let holds = snapshot.value(rules, signal);
                rules.forbid([claim, !holds]);
            }
            self.add(rules, snapshot, Role::Other)?;
        }
        for (&signal, &claim) in self.claims.recurs.iter().filter(|(at, _)| !is_steady(**at)) {
            let snapshot = self.take(rules, When::InLoop, claim).with_signal(rules, signal);
            if snapshot.frame.get(signal) != Lit::FALSE {
                self.add(rules, snapshot, Role::Backing)?;
            }
        }
        Ok(())
    }

    /// The step that first sets each monotone cell, unless it is a mailbox whose memory nothing
    /// else reads.
    fn add_firsts(&mut self, rules: &mut Rules) -> Result<(), Stop> {
        let parts = self.context.parts;
        for (at, cell) in self.monotone.clone().into_iter().enumerate() {
            if !parts.mailboxes[cell.next.gate().index()]
                || parts.exposed[cell.memory.gate().index()]
            {
                let snapshot = self.take(rules, When::Anytime, cell.ever);
                let snapshot =
                    snapshot.with_signal(rules, cell.next).with_signal(rules, !cell.memory);
                self.add(rules, snapshot, Role::First(at))?;
            }
        }
        Ok(())
    }
}
