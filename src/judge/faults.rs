//! The part of a replay that concerns losses, restarts, and what a detector says of crashes.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Replay;
use super::violation::{Checked, ViolationKind};
use crate::data::{Fact, PerNode};
use crate::model::Network;
use crate::model::trace::{Arrival, StepId};

impl Replay<'_> {
    pub(super) fn check_faults(self) -> Checked {
        let (trace, program) = (self.trace, self.interpreter.program());
        // Crashes are counted with the steps of each node.
        let Network { lose, restart, crash: _ } = self.network;
        let lost = trace.messages().filter(|(_, it)| {
            it.arrives == Arrival::Lost && !program.marks(it.fact.relation).lossy
        });
        for (earlier, (from, message)) in lost.enumerate() {
            if message.to == from.node || trace.in_loop(from) {
                return Err(ViolationKind::CannotBeLost(message.fact.clone()).at(trace, from));
            }
            if earlier >= lose {
                return Err(ViolationKind::TooManyLost(lose).at(trace, from));
            }
        }
        for (earlier, (at, _)) in trace.steps().filter(|(_, step)| step.is_restarted()).enumerate()
        {
            let kind = match () {
                () if program.is_reliable(at.node) => ViolationKind::Reliable,
                () if at.time == 0 || trace.in_loop(at) => ViolationKind::CannotRestart,
                () if earlier >= restart => ViolationKind::TooManyRestarts(restart),
                () => continue,
            };
            return Err(kind.at(trace, at));
        }
        self.check_notices()
    }

    /// That the trace lists the first receipt of each notice, which is in a stem and is about another
    /// node that has no loop. In a lasso, each crash is told to each node that lives, unless that is lost.
    fn check_notices(self) -> Checked {
        let (trace, program) = (self.trace, self.interpreter.program());
        let mut notices: PerNode<_> = trace.node_traces.iter().map(|_| Vec::new()).collect();
        let mut heard = FxHashSet::default();
        for (at, step) in trace.steps() {
            for fact in step.received.iter().filter(|fact| program.marks(fact.relation).detector) {
                let about =
                    fact.args.iter().exactly_one().ok().and_then(|name| program.node_id(*name));
                let about = about.filter(|node| {
                    *node != at.node && trace.node_traces[*node].loop_start.is_none()
                });
                match about.filter(|_| !trace.in_loop(at)) {
                    Some(node) => notices[node].extend(heard.insert((at.node, fact)).then_some(at)),
                    None => return Err(ViolationKind::NotSent(fact.clone()).at(trace, at)),
                }
            }
        }
        for ((node, node_trace), notices) in trace.node_traces.iter_enumerated().zip(notices) {
            if !node_trace.notices.iter().copied().eq(notices.into_iter().sorted_unstable().dedup())
            {
                return Err(ViolationKind::Unsorted.on(trace, node, None));
            }
            let detectors = program
                .marked(|it| it.detector && !it.lossy)
                .filter(|_| node_trace.loop_start.is_none());
            let starts = trace
                .node_traces
                .iter_enumerated()
                .filter_map(|(node, it)| Some(StepId { node, time: it.loop_start? }));
            for (relation, start) in detectors.cartesian_product(starts) {
                let notice = Fact::new(relation, [trace.name(node)]);
                if !heard.contains(&(start.node, &notice)) {
                    return Err(ViolationKind::Undelivered(notice).at(trace, start));
                }
            }
        }
        Ok(())
    }
}
