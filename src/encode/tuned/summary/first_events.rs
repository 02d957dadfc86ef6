//! Causality between *first events*: the first step of a node at which each signal holds.
//!
//! An event has two vertices, for the start and for the end of its step, so that the graph can say
//! "no later" as well as "earlier". Among the starts, or the ends, of one step, gates keep their
//! order.

use rustc_hash::FxHashMap;

use super::snapshot::{MonotoneCell, Snapshot};
use crate::asp::{Lit, Rules, Vertex};
use crate::data::NodeId;
use crate::ground::{Gate, GateId, Input};

pub(super) type Event = (NodeId, GateId);

#[derive(Debug, Default)]
pub(super) struct FirstEvents(FxHashMap<Event, [Vertex; 2]>);

impl FirstEvents {
    fn vertices(&mut self, rules: &mut Rules, event: Event) -> [Vertex; 2] {
        *self.0.entry(event).or_insert_with(|| {
            let [start, end] = [rules.vertex(), rules.vertex()];
            rules.edge(start, end, []);
            [start, end]
        })
    }

    fn earlier(&mut self, rules: &mut Rules, one: Event, other: Event, when: &[Lit]) {
        let ([_, end], [start, _]) = (self.vertices(rules, one), self.vertices(rules, other));
        rules.edge(end, start, when.iter().copied());
    }

    /// Both are events of one node.
    pub(super) fn no_later(&mut self, rules: &mut Rules, one: Event, other: Event, when: &[Lit]) {
        let (from, to) = (self.vertices(rules, one), self.vertices(rules, other));
        if one < other {
            rules.edge(from[0], to[0], when.iter().copied());
            rules.edge(from[1], to[1], when.iter().copied());
        } else if one > other {
            rules.edge(from[0], to[1], when.iter().copied());
        }
    }

    /// If the `receipt` happens, it follows the first of some sender's `sends`.
    pub(super) fn deliver(
        &mut self,
        rules: &mut Rules,
        sends: &[(Event, Lit)],
        (receipt, received): (Event, Lit),
    ) {
        for (send, is_cause) in pick(rules, sends, received) {
            self.earlier(rules, send, receipt, &[is_cause]);
        }
    }

    /// A `mailbox` is first set by the first of its `receipts`.
    pub(super) fn collect(
        &mut self,
        rules: &mut Rules,
        receipts: &[(Event, Lit)],
        (mailbox, is_set): (Event, Lit),
    ) {
        for &(receipt, received) in receipts {
            self.no_later(rules, mailbox, receipt, &[received]);
        }
        for (receipt, is_first) in pick(rules, receipts, is_set) {
            self.no_later(rules, receipt, mailbox, &[is_first]);
        }
    }

    /// `snapshot` is the step of `event`. What it reads came before, and a monotone cell that it
    /// finds unset is set later, if ever.
    pub(super) fn mark_first(
        &mut self,
        rules: &mut Rules,
        event @ (id, _): Event,
        snapshot: &Snapshot<'_>,
        monotone: &FxHashMap<GateId, MonotoneCell>,
    ) {
        let (node, taken) = (snapshot.context.node, snapshot.taken);
        for (gate, holds) in snapshot.frame.gates() {
            match node.gates.get(gate) {
                Gate::Input(Input::Receipt(_)) => self.no_later(rules, (id, gate), event, &[holds]),
                Gate::Input(Input::Memory(cell)) => {
                    self.earlier(rules, (id, node.next[*cell].gate()), event, &[holds]);
                }
                _ => {}
            }
            if let Some(cell) = monotone.get(&gate) {
                self.no_later(rules, (id, gate), event, &[taken, holds]);
                self.earlier(rules, event, (id, gate), &[taken, !holds, cell.ever]);
            }
        }
    }
}

/// Where `condition` holds, one of the `events` that happen is picked.
fn pick(rules: &mut Rules, events: &[(Event, Lit)], condition: Lit) -> Vec<(Event, Lit)> {
    if let [(only, _)] = events {
        return vec![(*only, condition)];
    }
    let picks: Vec<_> = events
        .iter()
        .map(|&(event, happens)| (event, rules.choose([condition, happens])))
        .collect();
    rules.forbid(picks.iter().map(|(_, picked)| !*picked).chain([condition]));
    picks
}
