//! Asks the questions of one horizon side by side, and keeps each answer as soon as it is known.

mod assertion;
mod loose;
mod verdicts;

use std::sync::{Arc, OnceLock};

use index_vec::IndexVec;

use super::questions::{Questions, Subject};
use super::{Note, Report};
use crate::cancel::{CancelToken, Stop};
use crate::encode::{Goal, Question};
use crate::engine::{Profiler, Query, Search, Tally, Task, Work, take_turns};
use crate::model::trace::Semantics;
use crate::program::{Body, Program, Property, PropertyId};
use crate::query::{Error, Options, no_lasso, setup};

/// What one call of `check` asks, at whatever horizon.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) program: &'a Program,
    pub(super) options: &'a Options,
    pub(super) questions: &'a Questions,
    pub(super) profiler: &'a Arc<Profiler>,
}

impl Request<'_> {
    /// The witnesses of the report are not trimmed yet.
    pub(super) fn answer(self, horizon: usize, cancel: &CancelToken) -> Result<Report, Error> {
        let options = Options { horizon, ..self.options.clone() };
        // A token of its own lets the first failure or error end the other questions.
        let search = options.search(&self.searched(), cancel.child(), self.profiler.clone())?;
        let inquiry = Inquiry {
            program: self.program,
            questions: self.questions,
            options,
            search,
            properties: self.program.properties().iter().map(|_| Tally::default()).collect(),
            failures: self.program.properties().iter().map(|_| Tally::default()).collect(),
            causal: Side::default(),
            sz: Side::default(),
            uncovered: OnceLock::new(),
            no_lasso: OnceLock::new(),
            unjudged: OnceLock::new(),
        };
        match inquiry.run() {
            Ok(()) => Ok(inquiry.report(None)),
            Err(Error::Stopped(_)) if inquiry.search.cancel().stopped_alone() => {
                let mut report = inquiry.report(None);
                report.notes.push(Note::FailedFast);
                Ok(report)
            }
            Err(Error::Stopped(stop)) => Ok(inquiry.report(Some(stop))),
            Err(error) => Err(error),
        }
    }

    /// The program, with an empty body for each property that is not asked, since its own could be
    /// too large to ground. Every run satisfies that, so nothing can be proved of it by mistake.
    fn searched(self) -> Program {
        if !self.questions.omits_a_property() {
            return self.program.clone();
        }
        let properties =
            self.program.properties().iter_enumerated().map(|(id, property)| {
                match self.questions.is_asked(Subject::Property(id)) {
                    true => property.clone(),
                    false => Property { body: Body::default(), ..property.clone() },
                }
            });
        self.program.with_properties(properties)
    }
}

/// What is known of the models of one semantics.
#[derive(Debug, Default)]
struct Side {
    /// Those under SZ leave out the causal ones.
    outputs: Tally,
    /// Why models may be missed. Unset until that has been searched.
    hidden: OnceLock<Option<Note>>,
}

struct Inquiry<'a> {
    program: &'a Program,
    questions: &'a Questions,
    options: Options,
    search: Search,
    causal: Side,
    sz: Side,
    properties: IndexVec<PropertyId, Tally>,
    /// For each property, the windows on which its own arithmetic fails.
    failures: IndexVec<PropertyId, Tally>,
    /// Why an SZ-model with no lasso could have another output. Unset until that has been searched.
    uncovered: OnceLock<Option<Note>>,
    no_lasso: OnceLock<Note>,
    /// Why Molly's `pre` and `post` have no verdict.
    unjudged: OnceLock<Option<Note>>,
}

/// The work that takes turns.
#[derive(Clone, Copy)]
enum Job {
    /// That no causal window has an evaluation error, which every verdict without a witness needs.
    Values,
    /// The causal outputs, and then the SZ ones, whose search starts from them.
    Outputs,
    /// That the property's own arithmetic fails in no window.
    Arithmetic(PropertyId),
    Property(PropertyId),
}

impl Inquiry<'_> {
    /// An error of the program, or of ours, ends all the jobs, and wins over their stops.
    fn run(&self) -> Result<(), Error> {
        let properties = self.program.properties().indices();
        let asked = properties.filter(|id| self.questions.is_asked(Subject::Property(*id)));
        let of_properties = asked.flat_map(|id| {
            let computes = self.program.properties()[id].body.has_arithmetic();
            computes.then_some(Job::Arithmetic(id)).into_iter().chain([Job::Property(id)])
        });
        let jobs: Vec<_> = [Job::Values, Job::Outputs].into_iter().chain(of_properties).collect();
        let tasks: Vec<_> = jobs.iter().map(|_| Task::default()).collect();
        let mut errors = vec![None; jobs.len()];
        let works = jobs.iter().zip(&tasks).zip(&mut errors).map(|((job, task), error)| {
            Box::pin(async move {
                *error = self.work(*job, task).await.err();
                if !matches!(error, None | Some(Error::Stopped(_))) {
                    self.search.cancel().cancel(Stop::Cancelled);
                }
            }) as Work<'_>
        });
        let needs_lasso = self.needs_lasso(&|subject| self.questions.is_required(subject));
        let is_urgent = |at: usize| self.is_urgent(jobs[at], needs_lasso);
        take_turns(self.options.threads, &tasks, works.collect(), &is_urgent, &|| {
            if self.options.fail_fast && self.has_required_counterexample() {
                self.search.cancel().cancel(Stop::Cancelled);
            }
        });
        let errors = errors.into_iter().flatten();
        errors.min_by_key(|error| matches!(error, Error::Stopped(_))).map_or(Ok(()), Err)
    }

    async fn work(&self, job: Job, task: &Task) -> Result<(), Error> {
        match job {
            Job::Values => {
                self.announce("arithmetic");
                setup::require_sound_arithmetic(&self.search, task).await?;
                let (hidden, _) =
                    setup::hidden_models(&self.search, Semantics::Causal, task).await?;
                self.causal.hidden.get_or_init(|| hidden);
                Ok(())
            }
            Job::Outputs => {
                self.causal_outputs(task).await?;
                self.sz_outputs(task).await
            }
            Job::Arithmetic(id) => self.arithmetic(id, task).await,
            Job::Property(id) => self.property(id, task).await,
        }
    }

    /// Whether a required verdict waits for the job.
    fn is_urgent(&self, job: Job, needs_lasso: bool) -> bool {
        let requires = |subject| self.questions.is_required(subject);
        match job {
            Job::Values => true,
            Job::Arithmetic(id) | Job::Property(id) => requires(Subject::Property(id)),
            Job::Outputs => {
                let causal = self.causal.outputs.lock();
                match causal.witnesses.len() {
                    0 if needs_lasso => true,
                    0 | 1 => {
                        requires(Subject::Tolerant)
                            || requires(Subject::Consistent) && !causal.ended
                    }
                    _ => false,
                }
            }
        }
    }

    /// Whether some property `among` those named is judged on lassos. It has no verdict without one.
    fn needs_lasso(&self, among: &dyn Fn(Subject) -> bool) -> bool {
        let mut properties = self.program.properties().iter_enumerated();
        properties.any(|(id, property)| property.mode.on_lassos() && among(Subject::Property(id)))
    }

    /// One more than is listed shows that the list is cut short, and two decide consistency.
    fn most(&self) -> usize {
        match self.options.max_outputs {
            0 => usize::MAX,
            most => most.saturating_add(1),
        }
    }

    fn announce(&self, question: &str) {
        self.search.profiler().announce(&format!("horizon {}: {question}", self.options.horizon));
    }

    fn question(&self, semantics: Semantics, goal: Goal) -> Question {
        Question::new(self.program, semantics, self.options.faults(), goal)
    }

    async fn causal_outputs(&self, task: &Task) -> Result<(), Error> {
        let most = match self.questions.is_asked(Subject::Consistent) {
            true => self.most(),
            false if self.needs_lasso(&|subject| self.questions.is_asked(subject)) => 1,
            false => return Ok(()),
        };
        self.announce("causal outputs");
        let query = Query::new(self.question(Semantics::Causal, Goal::Outputs), most);
        self.search.find_in_turns(&query, &self.causal.outputs, task).await?;
        if self.causal.outputs.len() == 0 {
            let note = no_lasso::explain(self.program, self.options.horizon, self.search.cancel())?;
            self.no_lasso.get_or_init(|| note);
        }
        Ok(())
    }

    async fn sz_outputs(&self, task: &Task) -> Result<(), Error> {
        let besides = self.causal.outputs.outputs();
        let most = self.most() - besides.len();
        if most == 0 || !self.questions.is_asked(Subject::Tolerant) {
            return Ok(());
        }
        self.announce("SZ outputs");
        let question = self.question(Semantics::Sz, Goal::Outputs);
        let among = self.causal.outputs.lock().sz_bound.clone();
        let query = Query { besides, among, ..Query::new(question, most) };
        self.search.find_in_turns(&query, &self.sz.outputs, task).await?;
        let (hidden, covers_loose) =
            setup::hidden_models(&self.search, Semantics::Sz, task).await?;
        self.sz.hidden.get_or_init(|| hidden);
        if self.lassos_agree() {
            let uncovered = self.beyond_lassos(covers_loose, task).await?;
            self.uncovered.get_or_init(|| uncovered);
        }
        Ok(())
    }

    async fn property(&self, id: PropertyId, task: &Task) -> Result<(), Error> {
        let property = &self.program.properties()[id];
        self.announce(&format!("the property on {}", self.program.cite(property.span)));
        if let Some(assertion) = &property.assertion {
            let note = self.assertion(assertion, &self.properties[id], task).await?;
            self.unjudged.get_or_init(|| note);
            return Ok(());
        }
        let query = Query::new(self.question(Semantics::Causal, Goal::Property(id)), 1);
        Ok(self.search.find_in_turns(&query, &self.properties[id], task).await?)
    }

    async fn arithmetic(&self, id: PropertyId, task: &Task) -> Result<(), Error> {
        let query = Query::new(self.question(Semantics::Causal, Goal::PropertyArithmetic(id)), 1);
        self.search.find_in_turns(&query, &self.failures[id], task).await?;
        let Some((_, window)) = self.failures[id].lock().witnesses.pop() else { return Ok(()) };
        let satisfaction =
            self.search.interpreter().satisfies(&window, &self.program.properties()[id]);
        Err(match satisfaction.eval_error {
            Some(error) => Error::arithmetic(self.program, &error),
            None => Error::Internal("a window has lost its evaluation error".into()),
        })
    }
}
