//! The legal part of a rejected log.

use super::post::Post;
use super::witness::ANY_FAULTS;
use super::{Fault, Judgement, Rejection, Subject, inquiry};
use crate::data::PerNode;
use crate::model::trace::{Arrival, Trace};

impl Judgement {
    /// A replayed window with the steps that can run before the one at fault, if there are any.
    pub(crate) fn legal_prefix(&self) -> Option<Trace> {
        let (Subject::Log(log), Rejection { at, fault, run, .. }) =
            (&self.subject, self.rejection()?)
        else {
            return None;
        };
        let mut ends: PerNode<_> =
            run.node_traces.iter().map(|node_trace| node_trace.steps.next_idx()).collect();
        for (node, further) in log.overruns(run).into_iter().filter(|_| !log.partial) {
            ends[node] -= further;
        }
        if !matches!(fault, Fault::Loop(_)) {
            ends[at.node] = ends[at.node].min(at.time);
        }
        let mut prefix = run.clone();
        let steps = prefix.node_traces.iter_mut().flat_map(|node_trace| &mut node_trace.steps);
        steps.flat_map(|step| &mut step.sent).for_each(|one| one.arrives = Arrival::InFlight);
        // Without the step at fault, those that wait for its messages cannot run either.
        let mut post = Post::new(ends.len());
        post.serve(log, &mut prefix, &ends);
        prefix.truncate(&ends.indices().map(|node| post.next(node).time).collect());
        if prefix.horizon() == 0 {
            return None;
        }
        let interpreter = inquiry::interpreter(log, self.max_int, self.horizon);
        prefix.start_all(&interpreter);
        interpreter.replay(&prefix, ANY_FAULTS).is_ok().then_some(prefix)
    }
}
