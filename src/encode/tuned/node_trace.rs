//! The steps of one node: which it takes, which are its loop, and what it derives at each.

use super::frame::Frame;
use super::{Extent, Shape};
use crate::asp::{Lit, Rules, Vertex};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Auxiliary, NodeId};
use crate::ground::{Circuit, Input, NodeCircuit, Signal};
use crate::program::Program;

/// Gates are evaluated at every step up to the horizon, but only a step that is `live` receives,
/// sends or is read.
#[derive(Debug)]
pub(super) struct NodeTrace<'a> {
    pub(super) node: &'a NodeCircuit,
    pub(super) crashed: Lit,
    pub(super) frozen: Lit,
    pub(super) steps: Vec<Step>,
}

#[derive(Debug)]
pub(super) struct Step {
    pub(super) live: Lit,
    pub(super) last: Lit,
    /// A property with no mode reads this step, if the node is frozen.
    pub(super) focus: Lit,
    pub(super) looping: Lit,
    /// Its place in the causal order.
    pub(super) vertex: Vertex,
    /// By slot of the inbox, and so in order. Their rules come from the channels.
    pub(super) receipts: Vec<Lit>,
    /// By position among the node's choices.
    pub(super) choices: Vec<Lit>,
    pub(super) frame: Frame,
    phase: usize,
    memory: Vec<Lit>,
}

impl Step {
    pub(super) fn extend(
        &mut self,
        rules: &mut Rules,
        node: &NodeCircuit,
        roots: impl IntoIterator<Item = Signal>,
    ) {
        self.frame.extend(rules, &node.gates, roots, |_, input| match input {
            Input::Phase(phases) => Lit::constant(phases[self.phase]),
            Input::Memory(cell) => self.memory[*cell],
            Input::Receipt(slot) => self.receipts[*slot],
            Input::Choice(at) => self.choices[*at],
        });
    }
}

impl<'a> NodeTrace<'a> {
    pub(super) fn new(
        rules: &mut Rules,
        (circuit, id): (&'a Circuit, NodeId),
        shape: Shape,
        mut memory: Vec<Lit>,
        cancel: &CancelToken,
    ) -> Result<Self, Stop> {
        let (program, node) = (&circuit.program, &circuit.nodes[id]);
        let crashed =
            rules.choose([Lit::constant(shape.faults.crash > 0 && !program.is_reliable(id))]);
        let restart = node.restart();
        let frozen = rules.choose([Lit::constant(shape.extent == Extent::Cut)]);
        let live = liveness(rules, shape, crashed);
        let (mut steps, mut entered) = (Vec::<Step>::new(), Lit::FALSE);
        for time in 0..shape.horizon {
            cancel.check()?;
            let may_loop = Lit::constant(shape.is_lasso() && node.clock.has_settled(time));
            let before = std::mem::replace(&mut entered, rules.choose([may_loop]));
            rules.forbid([before, !entered]);
            rules.forbid([crashed, entered]);
            let may_restart = [Lit::constant(time > 0 && shape.faults.restart > 0), !entered];
            let choices = (0..node.choices.len()).map(|at| {
                let conditions = may_restart.into_iter().filter(|_| Some(at) == restart);
                rules.choose(conditions.chain([live[time]]))
            });
            let choices = choices.collect();
            let last = rules.all([live[time], !live[time + 1]]);
            let focus = if shape.is_causal() { last } else { rules.choose([frozen, live[time]]) };
            let mut step = Step {
                focus,
                choices,
                live: live[time],
                last,
                looping: rules.all([live[time], entered]),
                vertex: rules.vertex(),
                receipts: node.inbox.iter().map(|_| rules.atom()).collect(),
                frame: Frame::default(),
                phase: node.clock.phase(time),
                memory,
            };
            step.extend(
                rules,
                node,
                node.next.iter().copied().chain(node.sends.iter().map(|(_, send)| *send)),
            );
            memory = node.next.iter().map(|next| step.frame.get(*next)).collect();
            if let Some(previous) = steps.last().filter(|_| shape.is_causal()) {
                rules.edge(previous.vertex, step.vertex, []);
            }
            steps.push(step);
        }
        if !shape.is_causal() {
            rules.require_at_most(1, steps.iter().map(|step| step.focus));
            rules.forbid(steps.iter().map(|step| !step.focus).chain([frozen]));
        }
        let mut node_trace = Self { node, crashed, frozen, steps };
        if program.is_serial() {
            node_trace.limit_events(rules, program);
        }
        if shape.is_lasso() {
            node_trace.close(rules, cancel)?;
            node_trace.choose_fairly(rules);
        }
        Ok(node_trace)
    }

    /// That each step follows a restart.
    pub(super) fn restarts(&self) -> impl Iterator<Item = Lit> {
        let restart = self.node.restart();
        self.steps.iter().map(move |step| restart.map_or(Lit::FALSE, |at| step.choices[at]))
    }

    /// A step has one receipt, one fact that `#serial` names, or neither.
    fn limit_events(&mut self, rules: &mut Rules, program: &Program) {
        let facts = self.node.facts.iter().filter(|(fact, _)| program.marks(fact.relation).serial);
        let signals: Vec<_> = facts.map(|(_, signal)| *signal).collect();
        for step in &mut self.steps {
            step.extend(rules, self.node, signals.iter().copied());
            let own: Vec<_> =
                signals.iter().map(|it| rules.all([step.live, step.frame.get(*it)])).collect();
            rules.require_at_most(1, own.into_iter().chain(step.receipts.iter().copied()));
        }
    }

    /// A fair fact that the loop offers holds in the loop.
    fn choose_fairly(&mut self, rules: &mut Rules) {
        for (offer, signal) in &self.node.facts {
            if let Some((Auxiliary::Offered, relation)) = offer.relation.as_auxiliary() {
                let signals = [*signal, self.node.signal(&offer.under(relation))];
                let [is_offered, is_taken] =
                    signals.map(|it| self.at_some(rules, it, |step| step.looping));
                rules.forbid([is_offered, !is_taken]);
            }
        }
    }

    /// Lasso condition 1: the loop leaves the memory and the phase that it found.
    fn close(&self, rules: &mut Rules, cancel: &CancelToken) -> Result<(), Stop> {
        let clock = self.node.clock;
        let kept: Vec<_> = self.node.next.iter().map(|_| rules.choose([!self.crashed])).collect();
        let phases: Vec<_> = (0..clock.phases).map(|_| rules.choose([!self.crashed])).collect();
        rules.require_at_most(1, phases.iter().copied());
        let mut looped = Lit::FALSE;
        for (time, step) in self.steps.iter().enumerate() {
            cancel.check()?;
            let starts = rules.all([step.looping, !std::mem::replace(&mut looped, step.looping)]);
            let ends = rules.all([step.last, !self.crashed]);
            rules.forbid([ends, !step.looping]);
            rules.forbid([starts, !phases[step.phase]]);
            rules.forbid([ends, !phases[clock.phase(time + 1)]]);
            for ((kept, memory), next) in kept.iter().zip(&step.memory).zip(&self.node.next) {
                rules.require_same(&[starts], *memory, *kept);
                rules.require_same(&[ends], step.frame.get(*next), *kept);
            }
        }
        Ok(())
    }

    /// Leaves out the lassos that are still lassos, with the same loops, without some step of this
    /// node's stem: one that receives, sends and changes nothing.
    pub(super) fn forbid_idling(&self, rules: &mut Rules) {
        let steps = self.steps.iter().zip(self.restarts()).enumerate();
        for (_, (step, restarts)) in steps.filter(|(time, _)| self.node.clock.stands_at(*time)) {
            let cells = step.memory.iter().copied().zip(self.node.next.iter().copied());
            let busy = step.frame.busy(rules, self.node, &step.receipts, cells);
            rules.forbid([step.live, !step.looping, !busy, !restarts]);
        }
    }

    /// That `signal` holds at some step of which `among` holds.
    pub(super) fn at_some(
        &mut self,
        rules: &mut Rules,
        signal: Signal,
        among: impl Fn(&Step) -> Lit,
    ) -> Lit {
        let mut bodies = Vec::new();
        for step in self.steps.iter_mut().filter(|step| among(step) != Lit::FALSE) {
            step.extend(rules, self.node, [signal]);
            bodies.push([among(step), step.frame.get(signal)]);
        }
        rules.define(bodies)
    }
}

/// Whether each step is taken, up to the horizon, which is not.
fn liveness(rules: &mut Rules, shape: Shape, crashed: Lit) -> Vec<Lit> {
    let takes_all = shape.extent == Extent::Prefix || shape.is_rotated();
    let mut live = Vec::<Lit>::new();
    for time in 0..shape.horizon {
        let may_stop = if time == 0 || takes_all { crashed } else { Lit::TRUE };
        let stops = rules.choose([may_stop]);
        let now = rules.all([!stops]);
        live.last().into_iter().for_each(|before| rules.forbid([now, !*before]));
        live.push(now);
    }
    live.push(Lit::FALSE);
    live
}
