//! Checks that crashes and restarts lead from a listed state into the invariant.

use itertools::Itertools;

use super::invariant::{CRASHED, Invariant, Local, State, logged};
use crate::data::{Fact, NodeId};
use crate::judge::certificate::{Claims, Objection, refuted};

impl Invariant<'_> {
    /// Checks the crash and the restart of the node that is in the state `local`, if they are allowed.
    pub(super) fn check_faults(&self, state: &State, local: &Local) -> Result<(), Objection> {
        if self.claims.program.nodes()[local.node].is_reliable {
            return Ok(());
        }
        self.check_crash(state, local.node)?;
        self.check_restart(state, local)
    }

    fn check_crash(&self, state: &State, node: NodeId) -> Result<(), Objection> {
        let (Claims { program, faults, .. }, name) = (self.claims, self.claims.name(node));
        let crashed = state.key.locals.iter().filter(|local| **local == CRASHED).count();
        if crashed >= faults.crash.min(state.key.locals.len() - 1) {
            return Ok(());
        }
        let mut next = state.clone();
        next.key.locals[node.index()] = CRASHED;
        next.key.queues.retain(|(to, ..), _| *to != node);
        next.tokens.retain(|token| !self.is_message_to(node, *token));
        let mut notices =
            program.marked(|it| it.detector).cartesian_product(program.nodes().indices());
        let is_told = notices.all(|(relation, to)| {
            self.add(&mut next, self.message(to, &Fact::new(relation, [name]))).is_some()
        });
        if is_told && self.is_listed(&next) {
            Ok(())
        } else {
            refuted(format!("a crash of {name} leaves the invariant"))
        }
    }

    fn check_restart(&self, state: &State, local: &Local) -> Result<(), Objection> {
        let (Claims { program, faults, .. }, node) = (self.claims, local.node);
        let (given, start) = (&program.nodes()[node], Fact::start());
        let memory = || local.memory.iter().map(|it| (*it, self.facts[*it as usize]));
        let has_stepped =
            (local.step > 0 || given.timed.is_empty()) && memory().all(|(_, fact)| *fact != start);
        if state.key.restarts >= faults.restart || !has_stepped {
            return Ok(());
        }
        let kept = memory()
            .filter(|(_, fact)| program.marks(fact.relation).durable || logged(fact).is_some());
        let mut kept = kept.map(|(number, _)| Some(number)).collect_vec();
        let replays = memory().filter_map(|(_, fact)| logged(fact)).collect_vec();
        if given.timed_at(0).contains(&start) || !replays.is_empty() {
            kept.push(self.fact_number(&start));
        } else if kept.len() == local.memory.len() {
            // The restart changes nothing, and `state` also stands for one with more faults behind it.
            return Ok(());
        }
        let target = kept
            .into_iter()
            .sorted_unstable()
            .collect::<Option<_>>()
            .and_then(|memory| self.locals.get_index_of(&Local { memory, ..*local }));
        let mut next = state.clone();
        next.key.locals[node.index()] = target.map_or(CRASHED, |it| it as u32);
        next.key.restarts += 1;
        let is_replayed = target.is_some()
            && replays.iter().all(|fact| self.add(&mut next, self.message(node, fact)).is_some());
        if is_replayed && self.is_listed(&next) {
            Ok(())
        } else {
            refuted(format!("a restart of {} leaves the invariant", self.claims.name(node)))
        }
    }
}
