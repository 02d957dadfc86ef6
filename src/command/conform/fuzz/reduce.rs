//! Makes a generated program, its input and its schedule small, while the runtime still fails on them.

use std::collections::BTreeSet;
use std::time::Instant;

use super::{CHECKS, Fuzzer, options_under};
use crate::command::conform::dialogue::{Dialogue, Failure};
use crate::command::conform::execution::{Move, executor, in_flight};
use crate::command::conform::plan::{Plan, Source};
use crate::command::conform::runtime::{Breakdown, Runtime};
use crate::command::conform::session::{Findings, Outcome};
use crate::command::conform::shrink::{Mismatch, reductions};
use crate::data::{Ordered, Relation};
use crate::generator::{Construct, Statements, load};
use crate::model::Network;
use crate::query::difference;

/// The work that the runtime is given in all, as a plan counts it. A trial counts at least `TRIAL`, and a
/// new start of the runtime `LAUNCH`. More gives smaller cases, later.
const WORK: usize = 6_000_000;
const TRIAL: usize = 1000;
const LAUNCH: usize = 30_000;

/// A program, and a schedule on which the runtime fails.
pub(super) struct Specimen {
    pub(super) statements: Statements,
    pub(super) faults: Network,
    pub(super) plan: Plan,
    pub(super) failure: Failure,
    pub(super) observed: BTreeSet<Relation>,
}

impl Specimen {
    fn schedule(&self) -> &[Move] {
        &self.failure.execution.schedule
    }
}

pub(super) struct Reducer<'a> {
    fuzzer: &'a Fuzzer<'a>,
    constructs: &'a [Construct],
    deadline: Option<Instant>,
    /// `None` before the first trial, and after a breakdown.
    runtime: Option<Runtime>,
    work_left: usize,
}

impl<'a> Reducer<'a> {
    pub(super) fn new(
        fuzzer: &'a Fuzzer<'a>,
        constructs: &'a [Construct],
        deadline: Option<Instant>,
    ) -> Self {
        Self { fuzzer, constructs, deadline, runtime: None, work_left: WORK }
    }

    pub(super) fn is_late(&self) -> bool {
        self.deadline.is_some_and(|it| Instant::now() >= it)
            || self.fuzzer.cancel.stopped().is_some()
    }

    /// The smallest case that fails in a runtime that has just been started. If none does, it is the
    /// `original`.
    pub(super) fn findings(&mut self, name: &str, original: Specimen) -> Findings {
        self.fuzzer.options.progress.report("shrinking");
        // To wait for each hang would take too long.
        let hangs = matches!(original.failure.cause, Err(Breakdown::Hang(_)));
        let repeated = (!hangs).then(|| self.again(&original)).flatten();
        let is_erratic = repeated.is_none() && !self.is_late();
        let smaller = repeated.map(|specimen| self.reduce(specimen));
        let best = match smaller {
            Some(smaller) if self.is_late() => smaller,
            Some(smaller) => self.again(&smaller).unwrap_or(original),
            None => original,
        };
        let Specimen { plan, failure: Failure { execution, cause }, observed, .. } = best;
        let outcome = match cause {
            Err(breakdown) => Outcome::Broke(breakdown, execution),
            Ok(differences) => {
                let last = *execution.order.last().expect("a failing schedule has a step");
                let differences = difference::explain(
                    &plan.interpreter,
                    (&execution.trace, last),
                    &observed,
                    &differences,
                );
                let found_at = execution.order.len();
                Outcome::Differs(Mismatch {
                    execution,
                    differences,
                    found_at,
                    is_shortest: false,
                    is_erratic,
                    breakdown: None,
                })
            }
        };
        Findings::of(name, plan, &observed, outcome)
    }

    /// The same case in a new runtime.
    fn again(&mut self, specimen: &Specimen) -> Option<Specimen> {
        (self.runtime, self.work_left) = (None, WORK);
        self.trial(specimen, &specimen.statements, specimen.schedule())
    }

    /// Each pass goes through the smaller programs and then the smaller schedules. After a success it goes on
    /// from the same place in the list, since the earlier ones have just failed.
    fn reduce(&mut self, mut best: Specimen) -> Specimen {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for is_of_program in [true, false] {
                let mut tried = 0;
                while let Some(smaller) = self.first_smaller(&best, is_of_program, &mut tried) {
                    (best, has_changed) = (smaller, true);
                }
            }
        }
        best
    }

    fn first_smaller(
        &mut self,
        best: &Specimen,
        is_of_program: bool,
        tried: &mut usize,
    ) -> Option<Specimen> {
        let programs = best
            .statements
            .reductions()
            .take_while(|_| is_of_program)
            .map(|it| (it, best.schedule().to_vec()));
        let schedules = reductions(best.schedule())
            .take_while(|_| !is_of_program)
            .map(|it| (best.statements.clone(), it));
        for (statements, schedule) in programs.chain(schedules).skip(*tried) {
            if self.work_left == 0 || self.is_late() {
                break;
            }
            if let Some(smaller) = self.trial(best, &statements, &schedule) {
                return Some(smaller);
            }
            *tried += 1;
        }
        None
    }

    /// A program on a schedule for the nodes of `known`, if the runtime fails on it in the same manner.
    fn trial(
        &mut self,
        known: &Specimen,
        statements: &Statements,
        schedule: &[Move],
    ) -> Option<Specimen> {
        let program = load(&statements.to_string(), self.constructs)?;
        let renamed = |it: &Move| {
            Some(Move {
                node: program
                    .node_id(known.plan.program().nodes()[it.node].value())
                    .or((program.nodes().len() == 1 && it.node == 0).then_some(it.node))?,
                ..it.clone()
            })
        };
        let schedule: Vec<_> = schedule.iter().filter_map(renamed).collect();
        let (cancel, faults) = (self.fuzzer.cancel.with_budget(CHECKS), known.faults);
        let options = options_under(faults);
        let plan_of = |moves| {
            Plan::new(&program, &Source::Moves(moves), &options, &cancel)
                .ok()
                .filter(|it| it.work <= known.plan.work + TRIAL)
        };
        let mut plan = plan_of(schedule.clone())?;
        // If the messages are others now, a step that received some takes all.
        let receipts = |moves: &[Move]| moves.iter().filter(|it| !it.received.is_empty()).count();
        if *statements != known.statements && receipts(&plan.schedules[0]) < receipts(&schedule) {
            let mut run = executor(&plan.interpreter, &cancel);
            let greedy = schedule.into_iter().map_while(|mut next| {
                if !next.received.is_empty() {
                    next.received = in_flight(&run, next.node)
                        .map(|(fact, _)| fact.clone())
                        .ordered()
                        .collect();
                }
                next.make(&mut run).ok()?.ok().map(|_| next)
            });
            let greedy = greedy.collect();
            plan = plan_of(greedy)?;
        }
        let (failure, observed) = self.play(&plan)?;
        let manner = |it: &Failure| it.cause.as_ref().err().map(std::mem::discriminant);
        (manner(&failure) == manner(&known.failure)).then(|| Specimen {
            statements: statements.clone(),
            faults,
            plan,
            failure,
            observed,
        })
    }

    fn play(&mut self, plan: &Plan) -> Option<(Failure, BTreeSet<Relation>)> {
        self.work_left = self
            .work_left
            .saturating_sub(plan.work + if self.runtime.is_none() { LAUNCH } else { TRIAL });
        let mut runtime = self.runtime.take().or_else(|| (self.fuzzer.launch)().ok())?;
        let mut dialogue = Dialogue::new(&plan.interpreter, self.fuzzer.cancel, &mut runtime);
        let (failure, observed) = (dialogue.play(&plan.schedules[0]), dialogue.observed);
        match failure.as_ref().and_then(|it| it.cause.as_ref().err()) {
            Some(Breakdown::Hang(_)) => self.work_left = self.work_left.saturating_sub(WORK / 2),
            Some(breakdown) if !breakdown.is_orderly() => {}
            _ => self.runtime = Some(runtime),
        }
        Some((failure?, observed))
    }
}
