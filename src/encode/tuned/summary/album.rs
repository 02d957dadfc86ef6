//! The snapshots of one part: those that back its claims, and those of steps that must occur.

use rustc_hash::FxHashMap;

use super::Claims;
use super::chronicle::Chronicle;
use super::order::{self, Member, Role};
use super::snapshot::{Latch, Scene, Snapshot, When};
use crate::asp::{Lit, Rules};
use crate::cancel::{CancelToken, Stop};
use crate::ground::{Gate, GateId, Input, Signal};

pub(super) struct Album<'a> {
    scene: Scene<'a>,
    claims: &'a Claims,
    latches: Vec<Latch>,
    /// The same, by the gate that sets each.
    setting: FxHashMap<GateId, Latch>,
    chronicle: Option<&'a mut Chronicle>,
    /// Without negation or latches, the order of two steps rules out too little to pay for itself.
    is_ordered: bool,
    members: Vec<Member<'a>>,
    cancel: &'a CancelToken,
}

impl<'a> Album<'a> {
    pub(super) fn fill(
        rules: &mut Rules,
        scene: Scene<'a>,
        claims: &'a Claims,
        chronicle: Option<&'a mut Chronicle>,
        cancel: &'a CancelToken,
    ) -> Result<(), Stop> {
        let latches: Vec<_> = scene.latches().collect();
        let is_ordered = scene.part.negates && !latches.is_empty();
        let setting = latches.iter().map(|latch| (latch.next.gate(), *latch)).collect();
        let members = Vec::new();
        let mut album =
            Self { scene, claims, latches, setting, chronicle, is_ordered, members, cancel };
        album.back_ever(rules)?;
        album.add_certain_steps(rules)?;
        album.add_inputs(rules)?;
        if scene.lasso {
            album.add_loop(rules)?;
        }
        if album.is_ordered {
            album.add_firsts(rules)?;
            order::compare(rules, scene, &album.latches, &album.members, cancel)?;
        }
        Ok(())
    }

    fn take(&self, rules: &mut Rules, when: When, taken: Lit) -> Snapshot<'a> {
        Snapshot::new(rules, self.scene, when, taken, None)
    }

    /// Whatever holds at `snapshot` is claimed.
    fn reveal(&self, rules: &mut Rules, snapshot: &mut Snapshot<'_>) {
        let recurs = self.claims.recurs.iter().filter(|_| snapshot.when == When::InLoop);
        let claims: Vec<_> = self.claims.ever.iter().chain(recurs).collect();
        snapshot.extend(rules, claims.iter().map(|(signal, _)| **signal));
        for (signal, claim) in claims {
            rules.forbid([snapshot.taken, snapshot.frame.get(*signal), !*claim]);
        }
    }

    /// In a causal window, `snapshot` is the first step at which `gate` holds.
    fn date(&mut self, rules: &mut Rules, gate: GateId, snapshot: &Snapshot<'_>) {
        if let Some(chronicle) = &mut self.chronicle {
            chronicle.date(rules, (self.scene.id, gate), snapshot, &self.setting);
        }
    }

    fn add(
        &mut self,
        rules: &mut Rules,
        mut snapshot: Snapshot<'a>,
        role: Role,
    ) -> Result<(), Stop> {
        self.cancel.check()?;
        if role != Role::Backing || self.scene.part.is_small() {
            self.reveal(rules, &mut snapshot);
        }
        if self.is_ordered || role != Role::Backing {
            snapshot.keep(rules, &self.latches);
        }
        if self.is_ordered && snapshot.when != When::InLoop {
            self.members.push(Member { snapshot, role });
        }
        Ok(())
    }

    /// A claim is *derived* from its snapshot, so that no message is its own only cause.
    fn back_ever(&mut self, rules: &mut Rules) -> Result<(), Stop> {
        let Scene { id, node, outline, sources, .. } = self.scene;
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
            } else if outline.mailboxes[signal.gate().index()] {
                let receipts = node.gates.get(signal.gate()).operands().filter_map(received);
                let receipts: Vec<_> = receipts.collect();
                receipts.iter().for_each(|(_, received)| rules.rule(claim, [*received]));
                if let Some(chronicle) = &mut self.chronicle {
                    chronicle.collect(rules, &receipts, ((id, signal.gate()), claim));
                }
            } else {
                let taken = rules.choose([]);
                let snapshot = self.take(rules, When::Anytime, taken).showing(rules, signal);
                rules.rule(claim, [taken, snapshot.frame.get(signal)]);
                self.date(rules, signal.gate(), &snapshot);
                // A latch has a better place in the order: the step that first sets it.
                if !self.setting.contains_key(&signal.gate()) {
                    self.add(rules, snapshot, Role::Backing)?;
                }
            }
        }
        Ok(())
    }

    /// Step 0, the last step, and in a lasso a step of each period that the loop does not have.
    fn add_certain_steps(&mut self, rules: &mut Rules) -> Result<(), Stop> {
        let Scene { part, alive, lasso, .. } = self.scene;
        if part.negates || part.periods.len() > 1 || !lasso {
            let start = Snapshot::new(rules, self.scene, When::Start, alive, Some(0));
            self.add(rules, start, Role::Start)?;
        }
        for (at, _) in
            part.periods.iter().enumerate().skip(1).filter(|(_, at)| lasso && !at.in_loop)
        {
            let snapshot = Snapshot::new(rules, self.scene, When::Anytime, alive, Some(at));
            self.add(rules, snapshot, Role::Other)?;
        }
        if !self.claims.last.is_empty() {
            let mut last = self.take(rules, When::Anytime, Lit::TRUE);
            let latches = self.latches.iter().map(|latch| (&latch.next, &latch.ever));
            for (signal, claim) in self.claims.last.iter().chain(latches) {
                let holds = last.value(rules, *signal);
                rules.require_same(&[], holds, *claim);
            }
            self.add(rules, last, Role::Other)?;
        }
        Ok(())
    }

    /// A step for each input that is known to hold at some step, and one more if it recurs.
    fn add_inputs(&mut self, rules: &mut Rules) -> Result<(), Stop> {
        let Scene { node, part, outline, sources, alive, lasso, .. } = self.scene;
        let mut inputs = Vec::new();
        for &(slot, gate) in part.slots.iter().filter(|(_, gate)| outline.exposed[gate.index()]) {
            inputs.push((gate, sources.slots[slot].ever, sources.slots[slot].recurs));
        }
        for &(cell, gate) in part.cells.iter().filter(|(cell, _)| lasso && !outline.latches[*cell])
        {
            let source = sources.cells[cell];
            inputs.push((gate, rules.all([alive, source.ever]), source.recurs));
        }
        for (gate, ever, recurs) in inputs {
            for (when, taken) in [(When::Anytime, ever), (When::InLoop, recurs)] {
                if taken != Lit::FALSE {
                    let mut snapshot = self.take(rules, when, taken).showing(rules, gate.into());
                    let is_receipt = matches!(node.gates.get(gate), Gate::Input(Input::Receipt(_)));
                    if is_receipt && when == When::Anytime && self.chronicle.is_some() {
                        snapshot.extend(rules, self.latches.iter().map(|latch| latch.next));
                        self.date(rules, gate, &snapshot);
                    }
                    self.add(rules, snapshot, Role::Other)?;
                }
            }
        }
        Ok(())
    }

    /// A step of each period of the loop, and one for each claim on a signal that is not steady.
    fn add_loop(&mut self, rules: &mut Rules) -> Result<(), Stop> {
        let Scene { part, outline, alive, .. } = self.scene;
        let periods = (0..part.periods.len()).filter(|at| part.periods[*at].in_loop);
        let is_steady = |signal: Signal| outline.steady[signal.gate().index()];
        rules.forbid([alive, Lit::constant(periods.clone().next().is_none())]);
        for at in periods {
            let mut snapshot = Snapshot::new(rules, self.scene, When::InLoop, alive, Some(at));
            for (&signal, &claim) in self.claims.recurs.iter().filter(|(at, _)| is_steady(**at)) {
                let holds = snapshot.value(rules, signal);
                rules.forbid([claim, !holds]);
            }
            self.add(rules, snapshot, Role::Other)?;
        }
        for (&signal, &claim) in self.claims.recurs.iter().filter(|(at, _)| !is_steady(**at)) {
            let snapshot = self.take(rules, When::InLoop, claim).showing(rules, signal);
            if snapshot.frame.get(signal) != Lit::FALSE {
                self.add(rules, snapshot, Role::Backing)?;
            }
        }
        Ok(())
    }

    /// The step that first sets each latch, unless it is a mailbox whose memory nothing else reads.
    fn add_firsts(&mut self, rules: &mut Rules) -> Result<(), Stop> {
        let outline = self.scene.outline;
        for (at, latch) in self.latches.clone().into_iter().enumerate() {
            if !outline.mailboxes[latch.next.gate().index()]
                || outline.exposed[latch.memory.gate().index()]
            {
                let snapshot = self.take(rules, When::Anytime, latch.ever);
                let snapshot = snapshot.showing(rules, latch.next).showing(rules, !latch.memory);
                self.add(rules, snapshot, Role::First(at))?;
            }
        }
        Ok(())
    }
}
