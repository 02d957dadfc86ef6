//! Asks all the questions of one horizon, and keeps each answer as soon as it is known.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread;

use index_vec::IndexVec;

use super::Note;
use crate::cancel::{CancelToken, STACK_SIZE, Stop};
use crate::encode::{Goal, Question};
use crate::engine::{Profiler, Query, Search, Tally};
use crate::model::trace::Semantics;
use crate::program::{Program, PropertyId};
use crate::query::{Error, Options, no_lasso, setup};

/// What is known of the models of one semantics.
#[derive(Debug, Default)]
pub(super) struct Side {
    /// Those under SZ leave out the causal ones.
    pub(super) outputs: Tally,
    /// Why models may be missed. Unset until that has been searched.
    pub(super) hidden: OnceLock<Option<Note>>,
}

pub(super) struct Inquiry {
    pub(super) program: Program,
    pub(super) options: Options,
    pub(super) profiler: Arc<Profiler>,
    pub(super) causal: Side,
    pub(super) sz: Side,
    pub(super) properties: IndexVec<PropertyId, Tally>,
    /// Why an SZ-model with no lasso could have another output. Unset until that has been searched.
    pub(super) uncovered: OnceLock<Option<Note>>,
    /// Whether the circuit is the same at every larger horizon.
    pub(super) closed: OnceLock<bool>,
    pub(super) no_lasso: OnceLock<Note>,
    /// Why Molly's `pre` and `post` have no verdict.
    pub(super) unjudged: OnceLock<Option<Note>>,
}

impl Inquiry {
    pub(super) fn new(program: &Program, options: Options, profiler: Arc<Profiler>) -> Self {
        let properties = program.properties().iter().map(|_| Tally::default()).collect();
        let (causal, sz, uncovered, closed, no_lasso, unjudged) = Default::default();
        Self {
            program: program.clone(),
            options,
            profiler,
            causal,
            sz,
            properties,
            uncovered,
            closed,
            no_lasso,
            unjudged,
        }
    }

    pub(super) fn run(&self, cancel: CancelToken) -> Result<(), Error> {
        let search = &self.options.search(&self.program, cancel, self.profiler.clone())?;
        self.closed.get_or_init(|| search.is_closed());
        self.announce("arithmetic");
        setup::require_sound_arithmetic(search)?;
        // Properties come before the SZ outputs, which are the least that a time limit can cost.
        let causal = OnceLock::new();
        let properties = self.properties.len();
        side_by_side(self.options.threads, properties + 2, |job| match job {
            0 => causal.get_or_init(|| self.causal_outputs(search)).clone(),
            job if job <= properties => self.property(search, PropertyId::new(job - 1)),
            _ => causal
                .get_or_init(|| self.causal_outputs(search))
                .clone()
                .and_then(|()| self.sz_outputs(search)),
        })
    }

    /// One more than is listed shows that the list is cut short, and two decide consistency.
    fn most(&self) -> usize {
        if self.options.max_outputs == 0 {
            usize::MAX
        } else {
            self.options.max_outputs.saturating_add(1)
        }
    }

    pub(super) fn announce(&self, question: &str) {
        self.profiler.announce(&format!("horizon {}: {question}", self.options.horizon));
    }

    fn causal_outputs(&self, search: &Search) -> Result<(), Error> {
        self.announce("causal outputs");
        let question = Question {
            semantics: Semantics::Causal,
            faults: self.options.faults(),
            goal: Goal::Outputs,
        };
        search.find(&Query::new(question, self.most()), &self.causal.outputs)?;
        let hidden = setup::hidden_models(search, Semantics::Causal)?;
        let is_explained = self.causal.hidden.get_or_init(|| hidden).is_some();
        if !is_explained && self.causal.outputs.lock().witnesses.is_empty() {
            let note = no_lasso::explain(&self.program, self.options.horizon, search.cancel())?;
            self.no_lasso.get_or_init(|| note);
        }
        Ok(())
    }

    fn sz_outputs(&self, search: &Search) -> Result<(), Error> {
        self.announce("SZ outputs");
        let besides = self.causal.outputs.outputs();
        let most = self.most() - besides.len();
        if most == 0 {
            return Ok(());
        }
        let question = Question {
            semantics: Semantics::Sz,
            faults: self.options.faults(),
            goal: Goal::Outputs,
        };
        let among = self.causal.outputs.lock().sz_bound.clone();
        search.find(&Query { question, most, besides, among }, &self.sz.outputs)?;
        let (hidden, reliance) = setup::hidden_models_and_reliance(search, Semantics::Sz)?;
        self.sz.hidden.get_or_init(|| hidden);
        if self.lassos_agree() {
            let uncovered = self.beyond_lassos(search, reliance)?;
            self.uncovered.get_or_init(|| uncovered);
        }
        Ok(())
    }

    fn property(&self, search: &Search, id: PropertyId) -> Result<(), Error> {
        let property = &self.program.properties()[id];
        self.announce(&format!("the property on {}", self.program.cite(property.span)));
        if let Some(assertion) = &property.assertion {
            let note = self.assertion(search, assertion, &self.properties[id])?;
            self.unjudged.get_or_init(|| note);
            return Ok(());
        }
        let faults = self.options.faults();
        let query =
            |goal| Query::new(Question::new(&self.program, Semantics::Causal, faults, goal), 1);
        let failures = Tally::default();
        search.find(&query(Goal::PropertyArithmetic(id)), &failures)?;
        let mut failing = failures.take().witnesses.into_values();
        if let Some(eval_error) =
            failing.find_map(|window| search.interpreter().satisfies(&window, property).eval_error)
        {
            return Err(Error::arithmetic(&self.program, &eval_error));
        }
        Ok(search.find(&query(Goal::Property(id)), &self.properties[id])?)
    }
}

/// Runs the jobs in order on up to `threads` threads. An error of the program, or of ours, wins
/// over a stop, and an earlier job's over a later one's.
fn side_by_side(
    threads: usize,
    jobs: usize,
    run: impl Fn(usize) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    let next = AtomicUsize::new(0);
    let errors: Vec<OnceLock<Error>> = (0..jobs).map(|_| OnceLock::new()).collect();
    let work = || {
        while errors.iter().all(|error| error.get().is_none())
            && let job = next.fetch_add(1, Ordering::Relaxed)
            && job < jobs
        {
            if let Err(error) = run(job) {
                errors[job].get_or_init(|| error);
            }
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads.min(jobs - 1) {
            thread::Builder::new()
                .stack_size(STACK_SIZE)
                .spawn_scoped(scope, work)
                .map_err(|_| Stop::Memory)?;
        }
        work();
        Ok::<_, Stop>(())
    })?;
    let errors = errors.into_iter().filter_map(OnceLock::into_inner);
    errors.min_by_key(|error| matches!(error, Error::Stopped(_))).map_or(Ok(()), Err)
}
