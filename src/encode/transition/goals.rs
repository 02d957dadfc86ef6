//! The signals that say that the next steps meet a goal on a property.

use itertools::Itertools;

use super::{Step, System, name};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, PerNode, Time};
use crate::encode::Goal;
use crate::ground::{Circuit, body_instances};
use crate::judge::certificate::wire::Atom;
use crate::logic::{Bit, Logic};
use crate::model::interpreter::GateMaker;
use crate::model::trace::wire;
use crate::program::{Mode, Program, Property, ViewRules};

/// A fact of a node, whether it holds at the next step, and whether it has held.
type Held<'a> = (NodeId, &'a Fact, Bit, Bit);

impl System {
    /// `flying` has the located facts that say which messages are.
    pub(super) fn add_goals(
        &mut self,
        (circuit, steps): (&Circuit, &PerNode<Step>),
        (program, goals): (&Program, &[Goal]),
        flying: &[(Fact, Bit)],
        cancel: &CancelToken,
    ) -> Result<(), Stop> {
        let properties =
            goals.iter().filter_map(|goal| goal.property()).map(|id| &program.properties()[id]);
        let recorded =
            properties.filter(|it| it.mode == Mode::Ever).flat_map(Property::reads).collect_vec();
        let mut facts = Vec::new();
        for (id, node) in circuit.nodes.iter_enumerated() {
            for (fact, signal) in &node.facts {
                let (holds, is_given) =
                    (steps[id].of(*signal), is_given(&circuit.program, id, fact));
                let mut held = holds;
                if recorded.contains(&fact.relation) && !is_given {
                    let at = self.latch(Atom::Held(name(circuit, id), wire::Fact(fact.clone())));
                    let is_new = self.aig.and(steps[id].is_taken, holds);
                    held = self.latches[at].now;
                    self.latches[at].next = self.aig.or(held, is_new);
                }
                facts.push((id, fact, holds, held));
            }
        }
        for goal in goals {
            let Some(id) = goal.property() else { continue };
            let met = self.property(
                (program, &program.properties()[id]),
                *goal != Goal::Property(id),
                &facts,
                flying,
                cancel,
            )?;
            self.goals.push(met);
        }
        Ok(())
    }

    fn property(
        &mut self,
        (program, property): (&Program, &Property),
        seeks_failure: bool,
        facts: &[Held<'_>],
        flying: &[(Fact, Bit)],
        cancel: &CancelToken,
    ) -> Result<Bit, Stop> {
        let value = |at: usize| if property.mode == Mode::Ever { facts[at].3 } else { facts[at].2 };
        if let Some(rules) = &property.view_rules {
            let view = facts.iter().enumerate().map(|(at, it)| {
                (ViewRules::located(program.nodes()[it.0].value(), it.1), value(at))
            });
            let view = view.chain(flying.iter().cloned()).collect_vec();
            let input = view.iter().map(|(fact, bit)| (fact, *bit)).collect_vec();
            let step = GateMaker::new(&rules.program, u32::MAX).step(
                &mut self.aig,
                (NodeId::new(0), Time::new(0)),
                &input,
                cancel,
            )?;
            return Ok(if seeks_failure {
                step.fails
            } else {
                *step.facts.get(&ViewRules::goal()).unwrap_or(&Bit::FALSE)
            });
        }
        let instances = body_instances(
            program,
            &property.body,
            &mut facts.iter().map(|it| (it.0, it.1)),
            cancel,
        )?;
        let instances = instances.iter().filter(|instance| instance.failed == seeks_failure);
        let met = instances.map(|it| {
            self.aig.all(&it.readings.iter().map(|(at, is)| value(*at).is(*is)).collect_vec())
        });
        let met = met.collect_vec();
        Ok(self.aig.any(&met))
    }
}

fn is_given(program: &Program, node: NodeId, fact: &Fact) -> bool {
    !program.signature(fact.relation).derived
        && program.nodes()[node].facts.binary_search(fact).is_ok()
}
