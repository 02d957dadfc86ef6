//! A goal on a property that has view rules, whose gates read the atoms of a window.

use itertools::Itertools;

use super::channel::Message;
use super::{Frame, View, Window};
use crate::asp::{Lit, Rules};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Time};
use crate::encode::Goal;
use crate::ground::{Builder, Input, Signal, Unroller};
use crate::program::{Mode, Property, ViewRules};

impl Window<'_> {
    /// Keeps only the models that `goal` wants, if it is on such a property.
    pub(crate) fn pose_view_rules(
        &mut self,
        rules: &mut Rules,
        goal: Goal,
        cancel: &CancelToken,
    ) -> Result<(), Stop> {
        let circuit = self.circuit;
        let Some((id, property)) =
            goal.property().map(|id| (id, &circuit.program.properties()[id]))
        else {
            return Ok(());
        };
        let Some(view_rules) = &property.view_rules else { return Ok(()) };
        let mut view = self.view(rules, property);
        view.retain(|(_, lit)| *lit != Lit::FALSE);
        let mut builder = Builder::default();
        let input = view
            .iter()
            .enumerate()
            .map(|(at, (fact, _))| (fact.clone(), builder.input(Input::Receipt(at))));
        let input = input.collect_vec();
        let step = Unroller::new(&view_rules.program, u32::MAX, cancel).step(
            &mut builder,
            input,
            |_, _| true,
        )?;
        let is_met = step
            .facts
            .iter()
            .find(|(fact, _)| *fact == ViewRules::goal())
            .map_or(Signal::FALSE, |it| it.1);
        let (gates, rename) = builder.finish(cancel)?;
        let wanted = rename(if goal == Goal::Property(id) { is_met } else { step.eval_error });
        let mut frame = Frame::default();
        frame.extend(rules, &gates, [wanted], |_, input| match input {
            Input::Receipt(at) => view[*at].1,
            Input::Phase(_) | Input::Memory(_) | Input::Choice(_) => {
                unreachable!("view rules read only the view")
            }
        });
        rules.forbid([!frame.get(wanted)]);
        Ok(())
    }

    /// The literals that all hold if the message is sent before the cut, and not received by then.
    fn flies(&self, rules: &mut Rules, to: NodeId, message: &Message) -> Vec<Lit> {
        // What a frozen node of a causal window sends at its last step does not travel.
        if self.shape.is_causal() {
            return message
                .arrivals
                .iter()
                .map(|arrives| !*arrives)
                .chain([message.travels])
                .collect();
        }
        let is_read_from = |rules: &mut Rules, node: NodeId, time: usize| {
            rules.any(self.node_traces[node].steps[time..].iter().map(|step| step.focus))
        };
        let mut lits = vec![message.travels, is_read_from(rules, message.from, message.time + 1)];
        for (time, arrives) in message.arrivals.iter().enumerate() {
            let is_in_time = is_read_from(rules, to, time);
            lits.push(!rules.all([*arrives, is_in_time]));
        }
        lits
    }

    /// Each located fact that `property` could read, with where it is in view.
    fn view(&mut self, rules: &mut Rules, property: &Property) -> Vec<(Fact, Lit)> {
        let (circuit, reads, mut view) = (self.circuit, property.reads().collect_vec(), Vec::new());
        for (id, node) in circuit.nodes.iter_enumerated() {
            let name = circuit.program.nodes()[id].value();
            let facts = node.facts.iter().filter(|(fact, _)| reads.contains(&fact.relation));
            if property.mode != Mode::Whenever {
                view.extend(facts.map(|(fact, signal)| {
                    (ViewRules::located(name, fact), self.read(rules, property.mode, id, *signal))
                }));
                continue;
            }
            let lives = !self.node_traces[id].crashed;
            let steps = self.node_traces[id].steps.iter().map(|step| (step.live, step.looping));
            let steps = (0..).map(Time::new).zip(steps).collect_vec();
            for &(time, (live, _)) in &steps {
                let here = ViewRules::step(name, time);
                for (fact, signal) in facts.clone() {
                    let holds = self.holds(rules, id, time, *signal);
                    view.push((ViewRules::located(here, fact), rules.all([lives, live, holds])));
                }
                for &(later, (live, looping)) in &steps {
                    view.push((
                        ViewRules::follows(here, ViewRules::step(name, later)),
                        if later >= time { live } else { looping },
                    ));
                }
            }
        }
        if property.is_at_cut() {
            self.node_traces.iter().for_each(|node_trace| rules.forbid([!node_trace.frozen]));
        }
        for (channel, messages) in circuit.channels.iter().zip(&self.messages) {
            if property.flying().contains(&channel.fact.relation) {
                let ways =
                    messages.iter().map(|it| self.flies(rules, channel.to, it)).collect_vec();
                view.push((
                    ViewRules::flying(circuit.program.nodes()[channel.to].value(), &channel.fact),
                    rules.define(ways),
                ));
            }
        }
        view
    }
}
