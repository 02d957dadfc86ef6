//! An upper bound on the messages of all windows, from which brute force picks receipts.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Interpreter;
use super::eval_error::Failure;
use super::join::Scope;
use super::rule::{Groups, Planned, fold};
use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, Time, Tuple};

/// An aggregate may see any part of its group.
fn any_part(rule: &Planned, _: Scope<'_>, groups: Groups) -> Vec<Result<Tuple, Failure>> {
    let rows = groups.iter().flat_map(|(plain, group)| {
        let results = rule.functions().zip(group).map(|(function, tuples)| {
            let parts = tuples.iter().cloned().powerset().skip(1);
            let results = parts.flat_map(|part| fold(function, &part.into_iter().collect()));
            results.unique().collect_vec()
        });
        results.multi_cartesian_product().map(|results| Ok(rule.row(plain, &results)))
    });
    rows.collect()
}

impl Interpreter {
    /// Includes every channel that has a message in some causal or SZ window of `horizon` steps.
    /// `None` if it finds more than `most`.
    pub(crate) fn possible_channels(
        &self,
        horizon: usize,
        most: usize,
    ) -> Option<Vec<(NodeId, Fact)>> {
        // A negated atom holds unless its fact is given.
        let (nothing, cancel) = (self.layout.database(), CancelToken::default());
        let mut channels = BTreeSet::<(NodeId, Fact)>::new();
        let (program, start) = (&self.program, self.program.restarts().then(Fact::start));
        for (relation, (id, node)) in
            program.marked(|it| it.detector).cartesian_product(program.nodes().iter_enumerated())
        {
            let others =
                program.nodes().indices().filter(|other| *other != id && !node.is_reliable);
            channels.extend(others.map(|to| (to, Fact::new(relation, [node.value()]))));
        }
        loop {
            let known = channels.clone();
            for node in self.program.nodes().indices() {
                let inbox =
                    known.iter().filter(|(to, _)| *to == node).map(|(_, fact)| fact.clone());
                let inbox = inbox.collect_vec();
                let mut memory = Vec::new();
                for time in (0..horizon).map(Time::new) {
                    let held = self.load(node, time, inbox.iter().chain(&memory).chain(&start));
                    let step = self
                        .step_under((Some(&nothing), any_part), node, held, &mut |_, _| {}, &cancel)
                        .ok()?;
                    channels.extend(step.sent.into_iter().map(|sent| (sent.to, sent.fact)));
                    memory = step.memory;
                }
            }
            if channels.len() > most {
                return None;
            }
            if channels == known {
                return Some(channels.into_iter().collect());
            }
        }
    }
}
