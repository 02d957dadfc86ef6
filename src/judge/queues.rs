//! The part of a replay that concerns `#fifo`: the order of each queue, and that it closes.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Replay;
use super::violation::{Checked, ViolationKind};
use crate::data::{Fact, Time};
use crate::model::trace::{Arrival, Message, Semantics, StepId};

/// The messages of one queue that are not lost, by the step that sends them.
type Queue<'a> = Vec<(StepId, &'a Message)>;

impl<'a> Replay<'a> {
    pub(super) fn check_queues(self) -> Checked {
        let (trace, program) = (self.trace, self.interpreter.program());
        let mut queues = IndexMap::<_, Queue<'a>>::new();
        for (from, message) in
            trace.messages().filter(|(_, message)| message.arrives != Arrival::Lost)
        {
            if let Some(queue) = program.marks(message.fact.relation).queue {
                queues.entry((from.node, message.to, queue)).or_default().push((from, message));
            }
        }
        let is_loose = program.is_loose() && trace.semantics == Semantics::Sz;
        for ((_, to, _), queue) in queues {
            self.check_order(&queue)?;
            if let Some(time) = trace.node_traces[to].loop_start.filter(|_| !is_loose) {
                self.check_closes(&queue, StepId { node: to, time })?;
            }
        }
        Ok(())
    }

    /// No message arrives before one of an earlier step, or while that is in flight.
    fn check_order(self, queue: &Queue<'a>) -> Checked {
        let arrival =
            |message: &Message| message.arrival().map_or(usize::MAX, |at| at.time.index());
        let mut slowest: Option<&Message> = None;
        for batch in queue.chunk_by(|one, other| one.0 == other.0) {
            for (from, message) in batch {
                if let Some(earlier) = slowest.filter(|earlier| arrival(earlier) > arrival(message))
                {
                    let (fact, earlier) = (message.fact.clone(), earlier.fact.clone());
                    return Err(ViolationKind::Overtakes { fact, earlier: Box::new(earlier) }
                        .at(self.trace, message.arrival().unwrap_or(*from)));
                }
            }
            slowest = batch
                .iter()
                .map(|(_, message)| *message)
                .chain(slowest)
                .max_by_key(|it| arrival(it));
        }
        Ok(())
    }

    /// Each message of a stem arrives, none goes from a loop to a stem, and those that the loop at
    /// `start` takes from a stem are, batch for batch, those that are left in flight.
    fn check_closes(self, queue: &Queue<'a>, start: StepId) -> Checked {
        let trace = self.trace;
        let open = |fact: &Fact| Err(ViolationKind::QueueOpen(fact.clone()).at(trace, start));
        let [mut borrowed, mut left] = [(); 2].map(|()| IndexMap::<Time, Vec<&Fact>>::new());
        for (from, message) in queue {
            let list = match (trace.in_loop(*from), message.arrival().map(|at| trace.in_loop(at))) {
                (false, None) | (true, Some(false)) => return open(&message.fact),
                (false, Some(true)) => &mut borrowed,
                (true, None) => &mut left,
                (false, Some(false)) | (true, Some(true)) => continue,
            };
            list.entry(from.time).or_default().push(&message.fact);
        }
        let mut batches = borrowed.values().zip_longest(left.values());
        let differs =
            batches.find(|pair| pair.as_ref().both().is_none_or(|(one, other)| one != other));
        differs.map_or(Ok(()), |pair| open(pair.into_left()[0]))
    }
}
