//! Where the time goes, and what is being worked on.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::interface::Extent;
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

type Listener = Box<dyn Fn(&str) + Send + Sync>;

/// Times the work of all threads, and passes on news of progress. Nothing that is found depends on it.
#[derive(Default)]
pub(crate) struct Profiler {
    work: Mutex<Vec<(&'static str, Duration, usize)>>,
    /// With the time at which the work began.
    progress: Option<(Listener, Instant)>,
    /// How many questions are settled, and how many are asked.
    settled: [AtomicUsize; 2],
}

impl Profiler {
    pub(crate) fn new(progress: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { progress: Some((Box::new(progress), Instant::now())), ..Self::default() }
    }

    pub(crate) fn announce(&self, activity: &str) {
        let Some((progress, _)) = &self.progress else { return };
        match self.settled.each_ref().map(|count| count.load(Ordering::Relaxed)) {
            [_, 0] => progress(activity),
            [settled, asked] => progress(&format!("{settled} of {asked} settled; {activity}")),
        }
    }

    pub(crate) fn count_settled(&self, settled: usize, asked: usize) {
        self.settled[0].store(settled, Ordering::Relaxed);
        self.settled[1].store(asked, Ordering::Relaxed);
    }

    /// Announces how far an engine has got.
    pub(super) fn report(&self, extent: Option<Extent>) {
        let Some(((_, start), extent)) = self.progress.as_ref().zip(extent) else { return };
        let rate = |count: usize| count as f64 / start.elapsed().as_secs_f64();
        self.announce(&match extent {
            Extent::States { states, .. } => {
                format!("{states} states, {:.0} a second", rate(states))
            }
            Extent::Frames(frames) => {
                format!("IC3 at frame {frames}, {:.1} a second", rate(frames))
            }
        });
    }

    pub(crate) fn time<T>(&self, kind: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = work();
        self.add(kind, start.elapsed());
        result
    }

    pub(crate) fn work(&self) -> Vec<(&'static str, Duration, usize)> {
        self.work.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn add(&self, kind: &'static str, time: Duration) {
        let mut work = self.work.lock().unwrap_or_else(PoisonError::into_inner);
        match work.iter_mut().find(|(known, ..)| *known == kind) {
            Some((_, total, calls)) => (*total, *calls) = (*total + time, *calls + 1),
            None => work.push((kind, time, 1)),
        }
    }
}
