//! Asks the questions of one horizon, or of all, side by side, and keeps each answer as soon as it is known.

mod assertion;
mod loose;
mod remarks;
mod sz_properties;
mod tolerance;
mod verdicts;

use std::sync::{Arc, OnceLock};

use index_vec::IndexVec;

use self::sz_properties::SzProperty;
use super::questions::{Questions, Subject};
use super::{Note, Report};
use crate::cancel::{CancelToken, Stop};
use crate::encode::{Goal, Question};
use crate::engine::{Profiler, Query, Search, Tally, Task, Work, take_turns};
use crate::model::trace::Semantics;
use crate::program::{Program, PropertyId};
use crate::query::setup::{self, Hidden};
use crate::query::{Error, Options, no_lasso};

/// With no horizon, a search may never end. So each engine gets at most this effort on a verdict
/// that is not required, and this on listing outputs that decide none. More settles more of them,
/// and delays the report.
const EFFORT_ON_ASIDES: usize = 2_000_000;
const EFFORT_ON_LISTS: usize = 300_000;

/// What one call of `check` asks, at whatever horizon.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) program: &'a Program,
    pub(super) options: &'a Options,
    pub(super) questions: &'a Questions,
    pub(super) profiler: &'a Arc<Profiler>,
}

/// How far one inquiry goes.
pub(super) struct Stage {
    /// `usize::MAX` for every run.
    pub(super) horizon: usize,
    /// The most that an engine spends on one question.
    pub(super) effort: usize,
    /// A value is already known to pass the bound.
    pub(super) growth: Option<Note>,
}

impl Request<'_> {
    /// The witnesses of the report are not trimmed yet. With no horizon, it ends as soon as a value
    /// passes the bound.
    pub(super) fn answer(self, horizon: usize, cancel: &CancelToken) -> Result<Report, Error> {
        self.answer_at(Stage { horizon, effort: usize::MAX, growth: None }, cancel)
    }

    pub(super) fn answer_at(self, stage: Stage, cancel: &CancelToken) -> Result<Report, Error> {
        let options = Options { horizon: stage.horizon, ..self.options.clone() };
        let searched = if options.has_horizon() {
            self.searched()
        } else {
            self.searched().with_bounded_counters()
        };
        // A token of its own lets the first failure or error end the other questions.
        let search = options.search(&searched, cancel.child(), self.profiler.clone())?;
        let tallies = || self.program.properties().iter().map(|_| Tally::default()).collect();
        let (causal, sz, arithmetic, growth) = Default::default();
        let (past_bound, uncovered, sz_horizon, doubt, no_lasso, unjudged) = Default::default();
        let (program, questions, properties, failures) =
            (self.program, self.questions, tallies(), tallies());
        let inquiry = Inquiry {
            program,
            questions,
            options,
            stage,
            search,
            arithmetic,
            growth,
            past_bound,
            causal,
            sz,
            properties,
            sz_properties: program.properties().iter().map(|_| SzProperty::default()).collect(),
            failures,
            uncovered,
            sz_horizon,
            doubt,
            no_lasso,
            unjudged,
        };
        let mut report = match inquiry.run() {
            Ok(()) => inquiry.report(None),
            Err(Error::Stopped(_)) if inquiry.search.cancel().stopped_alone() => {
                let (has_failed, mut report) = (inquiry.fails_fast(), inquiry.report(None));
                if has_failed {
                    report.notes.push(Note::FailedFast);
                    report.growth = None;
                }
                return Ok(report);
            }
            Err(Error::Stopped(stop)) => return Ok(inquiry.report(Some(stop))),
            Err(error) => return Err(error),
        };
        if inquiry.options.certifies && !report.has_horizon {
            match report.certificate(&inquiry.search) {
                Ok(certificate) => report.certificate = certificate,
                Err(stop) => report.stopped = Some(stop),
            }
        }
        Ok(report)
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
                    false => property.emptied(),
                }
            });
        self.program.with_properties(properties)
    }
}

/// What is known of the SZ-models.
#[derive(Debug, Default)]
struct Sz {
    /// Without the causal ones.
    outputs: Tally,
    /// Unset until that has been searched.
    hidden: OnceLock<Hidden>,
}

struct Inquiry<'a> {
    program: &'a Program,
    questions: &'a Questions,
    options: Options,
    stage: Stage,
    search: Search,
    /// The causal windows in which a rule's arithmetic fails, and those with a value past the bound.
    arithmetic: Tally,
    growth: Tally,
    /// The note on such a value, and the step that makes it.
    past_bound: OnceLock<(Note, usize)>,
    /// The causal outputs.
    causal: Tally,
    sz: Sz,
    properties: IndexVec<PropertyId, Tally>,
    /// Only if they are judged under SZ.
    sz_properties: IndexVec<PropertyId, SzProperty>,
    /// For each property, the windows on which its own arithmetic fails.
    failures: IndexVec<PropertyId, Tally>,
    /// Why an SZ-model with no lasso could have another output. Unset until that has been searched.
    uncovered: OnceLock<Hidden>,
    /// With no horizon: the one that the SZ side has, and why a larger one casts doubt on its yes.
    sz_horizon: OnceLock<usize>,
    doubt: OnceLock<Note>,
    no_lasso: OnceLock<Note>,
    /// Why Molly's `pre` and `post` have no verdict.
    unjudged: OnceLock<Option<Note>>,
}

/// The work that takes turns.
#[derive(Clone, Copy)]
enum Job {
    /// That no causal window has an evaluation error, which every verdict without a witness needs:
    /// no failure of arithmetic, and no value past the bound.
    Values,
    Growth,
    /// The causal outputs, and then the SZ ones, whose search starts from them.
    Outputs,
    /// That the property's own arithmetic fails in no window.
    Arithmetic(PropertyId),
    Property(PropertyId),
    SzProperty(PropertyId),
}

impl Inquiry<'_> {
    /// An error of the program, or of ours, ends all the jobs, and wins over their stops.
    fn run(&self) -> Result<(), Error> {
        let properties = self.program.properties().indices();
        let asked = properties.filter(|id| self.questions.is_asked(Subject::Property(*id)));
        let of_properties = asked.flat_map(|id| {
            let computes = self.program.properties()[id].can_fail();
            let sz = (self.options.semantics == Semantics::Sz).then_some(Job::SzProperty(id));
            computes.then_some(Job::Arithmetic(id)).into_iter().chain([Job::Property(id)]).chain(sz)
        });
        let jobs: Vec<_> =
            [Job::Values, Job::Growth, Job::Outputs].into_iter().chain(of_properties).collect();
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
            self.count_settled();
            if self.fails_fast() {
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
                setup::require_sound_arithmetic(
                    &self.search,
                    self.stage.effort,
                    &self.arithmetic,
                    task,
                )
                .await
            }
            Job::Growth if self.stage.growth.is_some() => Ok(()),
            Job::Growth => {
                let past = setup::find_growth(
                    &self.search,
                    Semantics::Causal,
                    usize::MAX,
                    &self.growth,
                    task,
                )
                .await?;
                if past.is_some_and(|past| self.past_bound.set(past).is_ok())
                    && !self.options.has_horizon()
                {
                    self.search.cancel().cancel(Stop::Cancelled);
                    return Err(Stop::Cancelled.into());
                }
                Ok(())
            }
            Job::Outputs => {
                self.causal_outputs(task).await?;
                self.tolerance(task).await
            }
            Job::Arithmetic(id) => self.arithmetic(id, task).await,
            Job::Property(id) => self.property(id, task).await,
            Job::SzProperty(id) => self.sz_property(id, task).await,
        }
    }

    /// Whether a required verdict waits for the job.
    fn is_urgent(&self, job: Job, needs_lasso: bool) -> bool {
        let requires = |subject| self.questions.is_required(subject);
        match job {
            Job::Values | Job::Growth => true,
            Job::Arithmetic(id) | Job::Property(id) | Job::SzProperty(id) => {
                requires(Subject::Property(id))
            }
            Job::Outputs => {
                let causal = self.causal.lock();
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
        self.search.profiler().announce(question);
    }

    /// Tells the progress line how many of the questions that need a search have ended it.
    fn count_settled(&self) {
        let tallies = Subject::all(self.program).filter(|it| self.questions.is_asked(*it)).map(
            |it| match it {
                Subject::Consistent | Subject::Confluent => &self.causal,
                Subject::Tolerant => &self.sz.outputs,
                Subject::Property(id) => &self.properties[id],
            },
        );
        let (settled, asked) = tallies.fold((0, 0), |(settled, asked), it| {
            (settled + usize::from(it.lock().ended), asked + 1)
        });
        self.search.profiler().count_settled(settled, asked);
    }

    /// The most that an engine spends on the verdict.
    fn effort_on(&self, subject: Subject) -> usize {
        let is_required = |subject| self.questions.is_required(subject);
        let is_needed = is_required(subject)
            || subject == Subject::Consistent && is_required(Subject::Tolerant);
        if is_needed || self.options.has_horizon() {
            self.stage.effort
        } else {
            self.stage.effort.min(EFFORT_ON_ASIDES)
        }
    }

    fn question(&self, semantics: Semantics, goal: Goal) -> Question {
        Question::new(self.search.program(), semantics, self.options.faults(), goal)
    }

    async fn causal_outputs(&self, task: &Task) -> Result<(), Error> {
        let most = match self.questions.is_asked(Subject::Consistent) {
            true => self.most(),
            false if self.needs_lasso(&|subject| self.questions.is_asked(subject)) => 1,
            false => return Ok(()),
        };
        self.announce("causal outputs");
        let mut query = Query::new(self.question(Semantics::Causal, Goal::Outputs), most);
        if !self.options.has_horizon() {
            let is_needed = self.stage.growth.is_none()
                && self.needs_lasso(&|it| self.questions.is_required(it));
            (query.assured, query.effort) = match self.effort_on(Subject::Consistent) {
                usize::MAX if self.options.needs_all_outputs => (usize::MAX, usize::MAX),
                usize::MAX => (2, EFFORT_ON_LISTS),
                effort => (usize::from(is_needed), effort),
            };
        }
        self.search.find_in_turns(&query, &self.causal, task).await?;
        if self.causal.len() == 0 && self.options.has_horizon() {
            let note = no_lasso::explain(self.program, self.options.horizon, self.search.cancel())?;
            self.no_lasso.get_or_init(|| note);
        }
        Ok(())
    }

    /// The query for a goal on a property.
    fn query(&self, id: PropertyId, goal: Goal) -> Query {
        Query {
            effort: self.effort_on(Subject::Property(id)),
            ..Query::new(self.question(Semantics::Causal, goal), 1)
        }
    }

    async fn property(&self, id: PropertyId, task: &Task) -> Result<(), Error> {
        let property = &self.program.properties()[id];
        self.announce(&format!("the property on {}", self.program.cite(property.span)));
        if let Some(assertion) = &property.assertion {
            let note = self.assertion(assertion, id, task).await?;
            self.unjudged.get_or_init(|| note);
            return Ok(());
        }
        let query = self.query(id, Goal::Property(id));
        Ok(self.search.find_in_turns(&query, &self.properties[id], task).await?)
    }

    async fn arithmetic(&self, id: PropertyId, task: &Task) -> Result<(), Error> {
        let query = self.query(id, Goal::PropertyArithmetic(id));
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
