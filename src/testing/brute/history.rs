//! Everything that one node can do, if it may receive anything at any step.

use itertools::Itertools;

use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, Time};
use crate::model::StepInput;
use crate::model::interpreter::{EvalErrorKind, Interpreter};
use crate::model::trace::{NodeTrace, Step};

/// A set of channels, one bit for each.
pub(super) type Mask = u64;

/// The steps of one node, with all its messages in flight.
#[derive(Clone)]
pub(super) struct History {
    pub(super) node_trace: NodeTrace,
    /// The memory that each step starts with, and then what the last one leaves.
    memories: Vec<Vec<Fact>>,
    pub(super) receives: Mask,
    pub(super) sends: Mask,
    pub(super) eval_errors: Vec<EvalErrorKind>,
}

/// One history for each sequence of at most `horizon` inputs, the empty one included. It may restart once.
pub(super) fn histories(
    interpreter: &Interpreter,
    node: NodeId,
    channels: &[(NodeId, Fact)],
    horizon: usize,
) -> Vec<History> {
    let bit = |to: NodeId, fact: &Fact| -> Mask {
        let found = channels.iter().position(|channel| (channel.0, &channel.1) == (to, fact));
        1 << found.expect("every channel is known to be possible")
    };
    let inbox = channels.iter().filter(|(to, _)| *to == node).map(|(_, fact)| fact.clone());
    let receipts = inbox.powerset().collect_vec();
    let node_trace = NodeTrace::new(interpreter.program().nodes()[node].name);
    let empty =
        History { node_trace, memories: vec![vec![]], receives: 0, sends: 0, eval_errors: vec![] };
    let mut all = vec![empty];
    for time in (0..horizon).map(Time::new) {
        let shorter = all.iter().filter(|history| history.node_trace.steps.next_idx() == time);
        let (program, cancel) = (interpreter.program(), CancelToken::default());
        let inputs = shorter.cartesian_product(&receipts).flat_map(|(history, received)| {
            let may_restart = program.restarts()
                && time > 0
                && !program.is_reliable(node)
                && !history.node_trace.steps.iter().any(Step::is_restarted);
            let restarts = [Vec::new()].into_iter().chain(may_restart.then(|| vec![Fact::start()]));
            let memory = &history.memories[time.index()];
            let choices = restarts.flat_map(|chosen| {
                interpreter
                    .every_choice(
                        (node, time),
                        memory,
                        StepInput { received, chosen: &chosen },
                        &cancel,
                    )
                    .unwrap()
            });
            choices.map(|chosen| (history, received, chosen)).collect_vec()
        });
        let longer = inputs.map(|(history, received, chosen)| {
            let step = interpreter.step(
                node,
                time,
                &history.memories[time.index()],
                StepInput { received, chosen: &chosen },
            );
            let mut history = history.clone();
            received
                .iter()
                .filter(|fact| !program.marks(fact.relation).detector)
                .for_each(|fact| history.receives |= bit(node, fact));
            step.sent.iter().for_each(|sent| history.sends |= bit(sent.to, &sent.fact));
            history.eval_errors.extend(step.eval_errors.iter().map(|eval_error| eval_error.kind));
            history.memories.push(step.memory);
            let (facts, received, sent) = (step.facts, received.clone(), step.sent);
            history.node_trace.steps.push(Step { facts, received, sent });
            history
        });
        let is_allowed = |history: &History| {
            let last = &history.node_trace.steps[time];
            !program.is_serial() || program.events(&last.received, &last.facts) <= 1
        };
        all.extend(longer.filter(is_allowed).collect_vec());
    }
    all
}

impl History {
    /// The loop starts from `earliest` on at which memory closes: lasso condition 1.
    pub(super) fn loop_starts(&self, earliest: Time) -> impl Iterator<Item = Time> {
        self.node_trace.steps.indices().filter(move |&start| {
            start >= earliest && self.memories.last() == Some(&self.memories[start.index()])
        })
    }
}
