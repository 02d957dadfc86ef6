//! A relaxation without a horizon. It says only whether each signal holds *ever*, and whether it
//! *recurs* in a loop, and backs each such claim by a snapshot: a copy of the gates for one step.
//! Only its [`FirstEvents`] order the steps of two nodes, and without them it has every SZ window.
//!
//! Take a node with these rules, and ask whether `both()` can ever hold:
//!
//! ```text
//! #persist won, lost.
//! won()@next  <- win(), not lose(), not lost().
//! lost()@next <- lose(), not won().
//! both()      <- won(), lost().
//! ```
//!
//! 1. The claim "ever `both`" needs a snapshot in which `both` holds. That snapshot reads the cells
//!    `won` and `lost`, so each is claimed to be set at some step.
//! 2. Both cells are *monotone*: they stay set. So each gets a snapshot of the step that first sets
//!    it. That of `won` has `not lose` and `not lost`; that of `lost` has `lose` and `not won`.
//! 3. The two are not one step, since they disagree on `lose`. Nor is either earlier, since the
//!    later one would remember its cell.
//!
//! So the rules have no model, and `both()` holds in no run of any length.

mod decomposition;
mod first_events;
mod monotone;
mod order;
mod parts;
mod possible;
mod registers;
mod snapshot;
mod snapshots;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

pub(crate) use self::decomposition::Decomposition;
use self::first_events::FirstEvents;
use self::snapshot::{Context, InputClaims, Inputs};
use self::snapshots::Snapshots;
use super::{OutputAtoms, View, pose};
use crate::asp::{Lit, Rules};
use crate::cancel::{CancelToken, Stop};
use crate::data::{NodeId, PerNode};
use crate::encode::Question;
use crate::ground::{ChannelId, Circuit, Gate, GateId, Input, Signal};
use crate::model::Network;
use crate::model::trace::Semantics;
use crate::program::{Feature, Mode};

type Atoms = IndexMap<Signal, Lit, FxBuildHasher>;

/// What is claimed of one part's signals. The atoms get their rules from its [`Snapshots`].
#[derive(Debug, Default)]
struct Claims {
    ever: Atoms,
    recurs: Atoms,
    /// At the node's last step.
    last: Atoms,
}

struct Summary<'a> {
    circuit: &'a Circuit,
    decomposition: &'a Decomposition,
    lasso: bool,
    is_ordered: bool,
    may_lose: bool,
    alive: PerNode<Lit>,
    frozen: PerNode<Lit>,
    /// The parts that the goal depends on.
    parts: IndexMap<(NodeId, usize), Claims, FxBuildHasher>,
    /// For each channel, that it loses all that other nodes send on it.
    lost: Vec<Lit>,
    /// `None` under SZ.
    first_events: Option<FirstEvents>,
}

/// Whether there is a summary for a program, and a goal, with this feature.
pub(crate) fn handles(feature: Feature) -> bool {
    feature.is_plain()
}

/// Adds the rules of the summary, with the goal of `question`. Unless it `is_ordered`, it compares
/// no two snapshots.
pub(crate) fn summarise(
    rules: &mut Rules,
    circuit: &Circuit,
    decomposition: &Decomposition,
    is_ordered: bool,
    question: Question,
    per_node: bool,
    cancel: &CancelToken,
) -> Result<OutputAtoms, Stop> {
    let Question { semantics, faults: Network { lose, crash, restart: _ }, goal } = question;
    assert_eq!(circuit.program.unhandled(goal.property(), handles), None);
    let lasso = goal.on_lassos(&circuit.program);
    let may_crash = Lit::constant(lasso && crash > 0);
    let alive: PerNode<_> = circuit.nodes.iter().map(|_| !rules.choose([may_crash])).collect();
    rules.require_at_most(crash.min(alive.len() - 1), alive.iter().map(|alive| !*alive));
    let frozen = circuit.nodes.iter().map(|_| rules.choose([Lit::constant(!lasso)])).collect();
    let mut summary = Summary {
        circuit,
        decomposition,
        lasso,
        is_ordered,
        may_lose: lose > 0,
        alive,
        frozen,
        parts: IndexMap::default(),
        lost: Vec::new(),
        first_events: (semantics == Semantics::Causal).then(FirstEvents::default),
    };
    let atoms = pose(rules, circuit, &mut summary, goal, per_node);
    summary.back_claims(rules, cancel)?;
    rules.require_at_most(lose, summary.lost);
    Ok(atoms)
}

impl Summary<'_> {
    fn back_claims(&mut self, rules: &mut Rules, cancel: &CancelToken) -> Result<(), Stop> {
        // The sources of one part's inputs make claims on other parts.
        let mut sources: PerNode<_> = self.circuit.nodes.iter().map(Inputs::new).collect();
        let mut opened = 0;
        while let Some((&(node, part), _)) = self.parts.get_index(opened) {
            cancel.check()?;
            let part = &self.decomposition.0[node].all[part];
            for &(cell, _) in &part.cells {
                sources[node].cells[cell] = self.cell(rules, node, cell);
            }
            for &(slot, gate) in &part.slots {
                sources[node].slots[slot] =
                    self.channel(rules, self.circuit.nodes[node].inbox[slot], gate);
            }
            opened += 1;
        }
        for (&(id, part), claims) in &self.parts {
            let (node, parts) = (&self.circuit.nodes[id], &self.decomposition.0[id]);
            let (part, sources, alive) = (&parts.all[part], &sources[id], self.alive[id]);
            let Self { lasso, is_ordered, .. } = *self;
            let context = Context { id, node, parts, part, sources, alive, lasso, is_ordered };
            Snapshots::cardinality(rules, context, claims, self.first_events.as_mut(), cancel)?;
        }
        Ok(())
    }

    fn cell(&mut self, rules: &mut Rules, node: NodeId, cell: usize) -> InputClaims {
        let next = self.circuit.nodes[node].next[cell];
        let ever = self.ever(rules, node, next);
        if self.decomposition.0[node].monotone[cell] {
            return InputClaims { ever, recurs: ever, lapses: !ever };
        }
        let [recurs, lapses] = [next, !next].map(|signal| self.recurs(rules, node, signal));
        InputClaims { ever, recurs, lapses }
    }

    fn channel(&mut self, rules: &mut Rules, id: ChannelId, receipt: GateId) -> InputClaims {
        let channel = &self.circuit.channels[id];
        let alive = self.alive[channel.to];
        let (received, lost) = (rules.atom(), rules.choose([Lit::constant(self.may_lose)]));
        let (mut sends, mut looping) = (Vec::new(), Vec::new());
        for &(from, signal) in &channel.senders {
            let sent = self.ever(rules, from, signal);
            rules.allow(received, [sent]);
            sends.push(((from, signal.gate()), sent));
            let travels = if from == channel.to { Lit::TRUE } else { !lost };
            rules.forbid([Lit::constant(self.lasso), alive, sent, travels, !received]);
            looping.push([alive, self.recurs(rules, from, signal)]);
        }
        self.lost.push(lost);
        if let Some(first_events) = &mut self.first_events {
            first_events.deliver(rules, &sends, ((channel.to, receipt), received));
        }
        let recurs = rules.define(looping);
        rules.forbid([recurs, !received]);
        InputClaims { ever: received, recurs, lapses: Lit::TRUE }
    }

    fn claims(&mut self, node: NodeId, signal: Signal) -> &mut Claims {
        self.parts.entry((node, self.decomposition.0[node].part_of[signal.gate()])).or_default()
    }

    fn ever(&mut self, rules: &mut Rules, node: NodeId, signal: Signal) -> Lit {
        if !self.decomposition.0[node].may_hold(signal) {
            return Lit::FALSE;
        }
        *self.claims(node, signal).ever.entry(signal).or_insert_with(|| rules.atom())
    }

    fn recurs(&mut self, rules: &mut Rules, node: NodeId, signal: Signal) -> Lit {
        let (circuit, alive) = (&self.circuit.nodes[node], self.alive[node]);
        let possible = match circuit.gates.get(signal.gate()) {
            Gate::Input(Input::Phase(phases)) => (0..circuit.clock.phases)
                .any(|at| circuit.clock.has_settled(at) && phases[at] != signal.is_negated()),
            _ => self.decomposition.0[node].may_hold(signal),
        };
        if !self.lasso || !possible {
            return Lit::FALSE;
        }
        *self.claims(node, signal).recurs.entry(signal).or_insert_with(|| rules.choose([alive]))
    }
}

impl View for Summary<'_> {
    fn read(&mut self, rules: &mut Rules, mode: Mode, node: NodeId, signal: Signal) -> Lit {
        match mode {
            Mode::Ever => self.ever(rules, node, signal),
            Mode::Recurring => self.recurs(rules, node, signal),
            Mode::Now => {
                let claims = self.claims(node, signal);
                let at_end = *claims.last.entry(signal).or_insert_with(|| rules.choose([]));
                rules.all([self.frozen[node], at_end])
            }
            Mode::Whenever => unreachable!("it has view rules, which a summary does not handle"),
            Mode::Finally => {
                let lapses = self.recurs(rules, node, !signal);
                rules.all([self.alive[node], !lapses])
            }
        }
    }
}
