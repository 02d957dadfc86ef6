//! An upper bound on the messages of all windows, from which brute force picks receipts.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Interpreter;
use super::eval_error::Failure;
use super::join::Scope;
use super::rule::{Groups, Planned, fold};
use super::step::Reading;
use super::table::Database;
use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, Time, Tuple};

/// A negated atom holds unless its fact is given, and an aggregate may see any part of its group.
struct Optimistic(Database);

impl Reading for Optimistic {
    fn model(&self) -> Option<&Database> {
        Some(&self.0)
    }

    fn aggregate(
        &self,
        rule: &Planned,
        _: Scope<'_>,
        groups: Groups,
    ) -> Vec<Result<Tuple, Failure>> {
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
}

impl Interpreter {
    /// Includes every channel that has a message in some causal or SZ window of `horizon` steps.
    /// `None` if it finds more than `most`.
    pub(crate) fn possible_channels(
        &self,
        horizon: usize,
        most: usize,
    ) -> Option<Vec<(NodeId, Fact)>> {
        let reading = Optimistic(self.layout.database());
        let mut channels = BTreeSet::<(NodeId, Fact)>::new();
        loop {
            let known = channels.clone();
            for node in self.program.nodes().indices() {
                let inbox =
                    known.iter().filter(|(to, _)| *to == node).map(|(_, fact)| fact.clone());
                let inbox = inbox.collect_vec();
                let mut memory = Vec::new();
                for time in (0..horizon).map(Time::new) {
                    let held = self.load(node, time, inbox.iter().chain(&memory));
                    let step =
                        self.step_under(&reading, node, held, &CancelToken::default()).ok()?;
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
