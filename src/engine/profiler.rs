//! Where the time goes, and what is being worked on.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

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
    progress: Option<Listener>,
}

impl Profiler {
    pub(crate) fn new(progress: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { work: Mutex::default(), progress: Some(Box::new(progress)) }
    }

    pub(crate) fn announce(&self, activity: &str) {
        self.progress.iter().for_each(|progress| progress(activity));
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
