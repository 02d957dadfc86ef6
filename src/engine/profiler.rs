//! Where the time goes, and what is being worked on.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use crate::ground::FactCounts;
use crate::program::Program;
use crate::syntax::Span;

/// Where the time went. It differs from run to run, so it is shown only on request.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stats {
    /// Each kind of work with its total time and number of calls, in order of first use.
    pub(crate) work: Vec<(&'static str, Duration, usize)>,
    /// Each question that was settled, such as "causal outputs", with the kind of work that did it.
    pub(crate) settled: Vec<(String, &'static str)>,
    /// The rule that made the most facts in grounding, and how many, even if that was cut off.
    pub(crate) most_facts: Option<(Span, usize)>,
}

/// Keeps [`Stats`] for all threads, and passes on news of progress.
pub(crate) struct Profiler {
    entries: Mutex<Entries>,
    progress: Box<dyn Fn(&str) + Send + Sync>,
}

#[derive(Default)]
struct Entries {
    work: IndexMap<&'static str, Work>,
    /// Those of the first grounding since [`Profiler::stats`]. Later ones are of variants of the
    /// program.
    counts: Option<(Program, Arc<FactCounts>)>,
}

#[derive(Default)]
struct Work {
    calls: usize,
    /// The time of the calls that have returned.
    spent: Duration,
    /// When each of the others began. A call that a limit cuts off may never return.
    running: Vec<Instant>,
}

impl Profiler {
    pub(crate) fn new(progress: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { entries: Mutex::default(), progress: Box::new(progress) }
    }

    pub(crate) fn announce(&self, activity: &str) {
        (self.progress)(activity);
    }

    pub(crate) fn time<T>(&self, kind: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        self.update(kind, |entry| {
            entry.calls += 1;
            entry.running.push(start);
        });
        let result = work();
        self.update(kind, |entry| {
            entry.spent += start.elapsed();
            if let Some(at) = entry.running.iter().position(|&began| began == start) {
                entry.running.swap_remove(at);
            }
        });
        result
    }

    /// Fresh counts for a grounding of `program`.
    pub(super) fn count_facts(&self, program: &Program) -> Arc<FactCounts> {
        let counts = Arc::new(FactCounts::new(program));
        self.lock().counts.get_or_insert_with(|| (program.clone(), Arc::clone(&counts)));
        counts
    }

    /// A call that is still running counts with its time so far.
    pub(crate) fn work(&self) -> Vec<(&'static str, Duration, usize)> {
        let total =
            |work: &Work| work.spent + work.running.iter().map(Instant::elapsed).sum::<Duration>();
        self.lock().work.iter().map(|(kind, work)| (*kind, total(work), work.calls)).collect()
    }

    /// Ends the work on one horizon.
    pub(crate) fn stats(&self, settled: Vec<(String, &'static str)>) -> Stats {
        let most_facts = self.lock().counts.take().and_then(|(program, counts)| {
            counts.largest().map(|(rule, facts)| (program.rules()[rule].span, facts))
        });
        Stats { work: self.work(), settled, most_facts }
    }

    fn update(&self, kind: &'static str, change: impl FnOnce(&mut Work)) {
        change(self.lock().work.entry(kind).or_default());
    }

    fn lock(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::Profiler;

    #[test]
    fn a_call_that_has_not_returned_is_listed() {
        let profiler = Profiler::new(|_| {});
        let during = profiler.time("grounding", || profiler.work());
        assert!(matches!(during[..], [("grounding", _, 1)]));
        assert!(matches!(profiler.work()[..], [("grounding", total, 1)] if total >= during[0].1));
    }
}
