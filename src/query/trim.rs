//! Shortens a witness, within a fixed effort.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::cancel::{CancelToken, Stop};
use crate::data::{NodeId, Ordered, Time};
use crate::judge::{Replayed, try_replay};
use crate::model::interpreter::{EvalErrorKind, Interpreter};
use crate::model::trace::{Arrival, NodeTrace, Step, StepId, Trace};
use crate::model::{Network, Stepper};
use crate::syntax::Span;

/// The steps, facts and messages of all candidates together. More gives shorter witnesses, later.
const EFFORT: usize = 200_000;

/// A big trace still gets the tries that pay most: those that drop its idle steps.
const LEAST_TRIES: usize = 2;

/// A trace no longer than `trace` that passes its replay with no further evaluation error or fault,
/// and satisfies `keep`. It is the best so far if the work is stopped, and `trace` itself if none is
/// found or `trace` fails its replay.
pub(crate) fn trim(
    interpreter: &Interpreter,
    trace: Trace,
    network: Network,
    keep: &dyn Fn(&Trace) -> bool,
    cancel: &CancelToken,
) -> Trace {
    let Ok(Ok(replayed)) = try_replay(interpreter, &trace, network, cancel) else { return trace };
    let (effort, eval_errors) = (EFFORT.max(LEAST_TRIES * trace.size()), kinds(&replayed));
    let mut trimmer =
        Trimmer { interpreter, network, keep, cancel, eval_errors, effort, best: trace };
    // A solver may leave a receipt on an ample channel without the sender that the trace has.
    trimmer.adopt(trimmer.best.clone());
    loop {
        let before = trimmer.best.clone();
        trimmer.drop_idle_steps();
        trimmer.drop_stretches();
        trimmer.merge_steps();
        trimmer.drop_receipts();
        trimmer.drop_choices();
        if trimmer.best == before || trimmer.effort == 0 {
            return trimmer.best;
        }
    }
}

struct Trimmer<'a> {
    interpreter: &'a Interpreter,
    network: Network,
    keep: &'a dyn Fn(&Trace) -> bool,
    cancel: &'a CancelToken,
    eval_errors: FxHashSet<(Span, EvalErrorKind)>,
    effort: usize,
    best: Trace,
}

impl Trimmer<'_> {
    /// Applies `edit` to each of `nodes`, and keeps the result if it is still a witness.
    fn attempt(&mut self, nodes: &[NodeId], edit: &dyn Fn(&mut NodeTrace)) -> bool {
        if self.effort == 0 || self.cancel.check().is_err() {
            return false;
        }
        self.effort = self.effort.saturating_sub(self.best.size());
        let mut candidate = self.best.clone();
        let lasso = candidate.is_lasso();
        for &node in nodes {
            let node_trace = &mut candidate.node_traces[node];
            edit(node_trace);
            let crashed =
                lasso && node_trace.loop_start.is_none() || !node_trace.notices.is_empty();
            if node_trace.steps.is_empty() && !crashed {
                node_trace.steps.push(Step::default());
            }
        }
        candidate != self.best
            && nodes.iter().all(|&node| self.evaluate(&mut candidate, node).is_ok())
            && self.adopt(candidate)
    }

    /// Sets a node's facts and messages from its receipts. A message stays lost if its step lost it.
    fn evaluate(&self, trace: &mut Trace, node: NodeId) -> Result<(), Stop> {
        let mut memory = Vec::new();
        for (time, step) in trace.node_traces[node].steps.iter_mut_enumerated() {
            self.cancel.check()?;
            let mut next =
                self.interpreter.try_step(node, time, &memory, step.input(), self.cancel)?;
            for lost in step.sent.iter().filter(|message| message.arrives == Arrival::Lost) {
                if let Ok(at) = next.sent.binary_search_by(|new| new.channel().cmp(&lost.channel()))
                {
                    next.sent[at].arrives = Arrival::Lost;
                }
            }
            (step.facts, step.sent, memory) = (next.facts, next.sent, next.memory);
        }
        Ok(())
    }

    /// Pairs the sends and receipts of `candidate`, and keeps it if it is then a witness.
    fn adopt(&mut self, mut candidate: Trace) -> bool {
        let is_witness = candidate.pair_under(self.interpreter.program())
            && matches!(
                try_replay(self.interpreter, &candidate, self.network, self.cancel),
                Ok(Ok(replayed)) if kinds(&replayed).is_subset(&self.eval_errors)
            )
            && (self.keep)(&candidate);
        if is_witness {
            self.best = candidate;
        }
        is_witness
    }

    /// All nodes together, since they may need each other's messages, and then each alone.
    fn node_groups(&self) -> Vec<Vec<NodeId>> {
        let nodes = self.best.node_traces.indices();
        let alone = nodes.clone().map(|node| vec![node]);
        std::iter::once(nodes.collect()).chain(alone).dedup().collect()
    }

    fn longest(&self, nodes: &[NodeId]) -> usize {
        nodes.iter().map(|&node| self.best.node_traces[node].steps.len()).max().unwrap_or(0)
    }

    fn drop_idle_steps(&mut self) {
        let program = self.interpreter.program();
        for nodes in self.node_groups() {
            // A silent step like the one before it is surely idle; any silent step may be.
            let edit = |surely: bool| {
                move |node_trace: &mut NodeTrace| {
                    let steps = &node_trace.steps.raw;
                    let repeats = |at: usize| steps[at].facts == steps[at - 1].facts;
                    let idle = |at: usize| {
                        let chooses =
                            steps[at].facts.iter().any(|fact| program.is_chosen(fact.relation));
                        at > 0
                            && steps[at].received.is_empty()
                            && !chooses
                            && (!surely || repeats(at))
                    };
                    let idle = (0..steps.len()).map(idle).collect_vec();
                    remove(node_trace, |at| idle[at]);
                }
            };
            if !self.attempt(&nodes, &edit(false)) {
                self.attempt(&nodes, &edit(true));
            }
        }
    }

    /// Drops runs of steps, long ones first and from the end, so that effects go before causes.
    fn drop_stretches(&mut self) {
        let halves = |&length: &usize| (length > 1).then(|| length.div_ceil(2));
        for length in std::iter::successors(Some(self.best.horizon().div_ceil(2)), halves) {
            for nodes in self.node_groups() {
                for end in (1..=self.longest(&nodes)).rev().step_by(length) {
                    let stretch = end.saturating_sub(length)..end;
                    self.attempt(&nodes, &|node_trace| {
                        remove(node_trace, |at| stretch.contains(&at))
                    });
                }
            }
        }
        for nodes in self.node_groups() {
            while self.attempt(&nodes, &roll_back) {}
        }
    }

    fn merge_steps(&mut self) {
        for node in self.best.node_traces.indices() {
            for later in (1..self.longest(&[node])).rev() {
                self.attempt(&[node], &|node_trace| {
                    let [first, second] =
                        [later - 1, later].map(|at| &node_trace.steps[at].received);
                    node_trace.steps[later - 1].received =
                        first.iter().merge(second).dedup().cloned().collect();
                    remove(node_trace, |at| at == later);
                });
            }
        }
    }

    /// Does without each restart, and without each optional fact.
    fn drop_choices(&mut self) {
        let program = self.interpreter.program();
        let chosen = self.best.steps().flat_map(|(at, step)| {
            step.facts
                .iter()
                .filter(|fact| program.is_chosen(fact.relation))
                .map(move |fact| (at, fact.clone()))
        });
        for (StepId { node, time }, fact) in chosen.ordered().rev() {
            self.attempt(&[node], &|node_trace| {
                node_trace.steps[time].facts.retain(|other| *other != fact)
            });
        }
    }

    fn drop_receipts(&mut self) {
        let steps = self.best.steps().map(|(at, _)| at).ordered().rev();
        for at @ StepId { node, time } in steps {
            if self.best[at].received.len() > 1 {
                self.attempt(&[node], &|node_trace| node_trace.steps[time].received.clear());
            }
            for position in (0..self.best[at].received.len()).rev() {
                self.attempt(&[node], &|node_trace| {
                    drop(node_trace.steps[time].received.remove(position))
                });
            }
        }
    }
}

/// Removes steps. A loop that loses all its steps moves to the last step that is left.
fn remove(node_trace: &mut NodeTrace, is_removed: impl Fn(usize) -> bool) {
    let kept = (0..node_trace.steps.len()).filter(|&at| !is_removed(at)).collect_vec();
    if let Some(start) = &mut node_trace.loop_start {
        let stem = kept.partition_point(|&at| at < start.index());
        *start = Time::new(stem.min(kept.len().saturating_sub(1)));
    }
    node_trace.steps =
        kept.into_iter().map(|at| std::mem::take(&mut node_trace.steps[at])).collect();
}

/// Starts the loop one step earlier, which works if the stem ends as the loop does.
fn roll_back(node_trace: &mut NodeTrace) {
    if let Some(start) = node_trace.loop_start.filter(|start| start.index() > 0) {
        node_trace.loop_start = Some(start - 1);
        node_trace.steps.pop();
    }
}

fn kinds(replayed: &Replayed) -> FxHashSet<(Span, EvalErrorKind)> {
    replayed.eval_errors.iter().map(|(_, eval_error)| (eval_error.span, eval_error.kind)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::replay;
    use crate::model::random;

    #[test]
    fn stopped_trimming_gives_the_best_witness_so_far() {
        let program = crate::testing::parse("#node a, b. M() | x <- Node(x). T() <- M().");
        let (interpreter, network) = (Interpreter::new(&program, 0), Network::default());
        let never = CancelToken::default();
        let long = random::run(&interpreter, 0, 20, network, &never).unwrap().trace;
        let keep = |trace: &Trace| trace.deliveries().next().is_some();
        let sizes = [0, 200, 1_000_000].map(|checks| {
            let short =
                trim(&interpreter, long.clone(), network, &keep, &never.with_budget(checks));
            assert!(keep(&short) && replay(&interpreter, &short, network).is_ok());
            short.size()
        });
        assert!(long.size() == sizes[0] && sizes.is_sorted_by(|a, b| a > b), "{sizes:?}");
    }
}
