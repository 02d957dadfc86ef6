//! The order of an exact SZ window, which its own rules leave free.

use itertools::Itertools;

use super::{Extent, OutputAtoms, Precision, Window, pose};
use crate::asp::{Lit, Rules};
use crate::cancel::{CancelToken, Stop};
use crate::data::PerNode;
use crate::encode::Goal;

impl Window<'_> {
    /// Keeps only the models that `goal` wants. A property of several steps reads them where they are unordered.
    pub(crate) fn pose(
        &mut self,
        rules: &mut Rules,
        goal: Goal,
        per_node: bool,
        cancel: &CancelToken,
    ) -> Result<OutputAtoms, Stop> {
        let circuit = self.circuit;
        if goal.property().is_some_and(|id| !circuit.program.properties()[id].reads_one_step()) {
            self.keep_cut_unordered(rules, cancel)?;
        }
        self.pose_view_rules(rules, goal, cancel)?;
        Ok(pose(rules, circuit, self, goal, per_node))
    }
    /// Literals of which at least as many hold as messages go into the past, and in some model just as many.
    /// Without those messages the window has no cycle. What is borrowed from a later round of a loop is
    /// borrowed in every round, and counts twice.
    pub(crate) fn messages_into_past(&self, rules: &mut Rules) -> Vec<Lit> {
        for (step, next) in self.node_traces.iter().flat_map(|it| it.steps.iter().tuple_windows()) {
            rules.edge(step.vertex, next.vertex, []);
        }
        let (mut past, mut borrowed) = (Vec::new(), self.overdrawn.clone());
        for (channel, messages) in self.circuit.channels.iter().zip(&self.messages) {
            let steps = &self.node_traces[channel.to].steps;
            for message in messages {
                let goes_back = rules.choose([message.travels]);
                for (time, (step, arrives)) in steps.iter().zip(&message.arrivals).enumerate() {
                    match message.from == channel.to {
                        true => rules.forbid([
                            *arrives,
                            !goes_back,
                            Lit::constant(time <= message.time),
                        ]),
                        false => rules.edge(message.vertex, step.vertex, [*arrives, !goes_back]),
                    }
                }
                past.push(goes_back);
            }
            let marks = self.circuit.program.marks(channel.fact.relation);
            let needs_sender = !(marks.duplicating || marks.logged || marks.detector);
            for (time, step) in steps.iter().enumerate().filter(|_| needs_sender) {
                let arrivals = messages.iter().map(|message| !message.arrivals[time]);
                borrowed.push(rules.all(arrivals.chain([step.receipts[channel.slot]])));
            }
        }
        [past, borrowed.clone(), borrowed].concat()
    }

    /// In an exact SZ window with frozen nodes, lets no step at which one is read lead to that of another.
    fn keep_cut_unordered(&self, rules: &mut Rules, cancel: &CancelToken) -> Result<(), Stop> {
        let shape = self.shape;
        if shape.is_causal() || shape.extent != Extent::Cut || shape.precision != Precision::Paired
        {
            return Ok(());
        }
        for origin in self.node_traces.indices() {
            let reached: PerNode<Vec<_>> = self
                .node_traces
                .iter()
                .map(|it| it.steps.iter().map(|_| rules.atom()).collect())
                .collect();
            for ((node, node_trace), reached) in self.node_traces.iter_enumerated().zip(&reached) {
                reached.iter().tuple_windows().for_each(|(step, next)| rules.rule(*next, [*step]));
                for (step, reached) in node_trace.steps.iter().zip(reached) {
                    match node == origin {
                        true => rules.rule(*reached, [step.focus]),
                        false => rules.forbid([*reached, step.focus]),
                    }
                }
            }
            for (channel, messages) in self.circuit.channels.iter().zip(&self.messages) {
                cancel.check()?;
                for message in messages {
                    for (arrives, to) in message.arrivals.iter().zip(&reached[channel.to]) {
                        rules.rule(*to, [reached[message.from][message.time], *arrives]);
                    }
                }
            }
            for (crashed, notices) in self.notices.iter_enumerated() {
                for (to, arrives) in notices {
                    rules.rule(
                        reached[to.node][to.time.index()],
                        [reached[crashed][shape.horizon - 1], *arrives],
                    );
                }
            }
        }
        Ok(())
    }
}
