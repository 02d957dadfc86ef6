//! The runs that a change is tried on before any search: counterexamples, which it must stop, and
//! good runs, which it should leave alone.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::probe::{Counterexample, Prober};
use super::schedule::{Followed, follow};
use crate::cancel::{CancelToken, Stop};
use crate::data::Fact;
use crate::judge::try_replay;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Output, Semantics, Trace};
use crate::model::{Network, random};
use crate::program::{Claim, Program, PropertyId};
use crate::query::{Report, Verdict};

/// The random runs among the good ones, and the steps of each node in them. More tell changes apart
/// better, and slow the trial of each.
const RUNS: u64 = 3;
const STEPS: usize = 24;

/// The most runs that are kept for their outputs. With more, fewer changes are wrongly taken to lose
/// every output, and each trial is slower.
const MOST_OUTPUTS: usize = 3;

/// The checks of the token that the runs of one change may make. A change can make a join explode.
const CHECKS: usize = 50_000;

/// What a change does to the good runs. Less is better.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Harm {
    /// How many of them no longer show what they did.
    pub(super) losses: usize,
    /// The facts and messages that have vanished from them or are new, as a percentage of those they had.
    pub(super) distance: usize,
}

pub(super) struct Evidence {
    faults: Network,
    max_int: u32,
    per_node: bool,
    /// Each with the `#sometimes` that it satisfies, if any.
    good: Vec<(Trace, Option<PropertyId>)>,
    /// Causal lassos whose outputs are not empty.
    with_output: Vec<Trace>,
    /// The `#sometimes` properties that fail.
    unmet: Vec<PropertyId>,
}

/// Runs one changed program on the schedules of the evidence.
pub(super) struct Tester<'a> {
    evidence: &'a Evidence,
    interpreter: Interpreter,
    cancel: CancelToken,
}

impl Evidence {
    pub(super) fn gather(report: &Report, prober: &Prober, cancel: &CancelToken) -> Self {
        let (program, faults) = (&report.program, report.faults);
        let outputs = report.causal.listed.iter().filter(|it| !it.output.entries().is_empty());
        let mut evidence = Self {
            faults,
            // A change may shift a value a little, and a run may go on to close its loop.
            max_int: report.max_int.saturating_mul(4).min(i32::MAX.unsigned_abs()),
            per_node: report.per_node,
            good: Vec::new(),
            with_output: outputs.take(MOST_OUTPUTS).map(|it| it.witness.clone()).collect(),
            unmet: Vec::new(),
        };
        for judged in &report.properties {
            let id = judged.property;
            if program.properties()[id].claim != Claim::Sometimes {
                continue;
            }
            if judged.holds == Verdict::No {
                evidence.unmet.push(id);
            } else {
                let witness = judged
                    .witness
                    .clone()
                    .filter(|it| it.semantics == Semantics::Causal)
                    .or_else(|| prober.witness(program, id));
                evidence.good.extend(witness.map(|trace| (trace, Some(id))));
            }
        }
        let Tester { interpreter, cancel, .. } = evidence.tester(program, cancel);
        let faults = Network { lose: 0, crash: 0, ..faults };
        let runs =
            (0..RUNS).flat_map(|seed| random::run(&interpreter, seed, STEPS, faults, &cancel));
        evidence
            .good
            .extend(runs.filter(|run| run.eval_error.is_none()).map(|run| (run.trace, None)));
        evidence
    }

    /// The `#sometimes` properties that some good run satisfies.
    pub(super) fn witnessed(&self) -> impl Iterator<Item = PropertyId> {
        self.good.iter().filter_map(|(_, shown)| *shown)
    }

    pub(super) fn good_runs(&self) -> impl Iterator<Item = &Trace> {
        self.good.iter().map(|(trace, _)| trace)
    }

    pub(super) fn tester(&self, program: &Program, cancel: &CancelToken) -> Tester<'_> {
        let interpreter = Interpreter::new(&self.faults.prepare(program), self.max_int);
        Tester { evidence: self, interpreter, cancel: cancel.with_budget(CHECKS) }
    }
}

impl Tester<'_> {
    /// Whether this program fails on the schedule of `counterexample` too. Each run that says so has
    /// passed its replay, or has an evaluation error.
    pub(super) fn repeats(&self, counterexample: &Counterexample) -> Result<bool, Stop> {
        let mut runs = Vec::new();
        for schedule in counterexample.traces() {
            match self.rerun(schedule)? {
                Followed::Run(trace) => runs.push(trace),
                Followed::EvalError => return Ok(true),
                Followed::NoLasso => return Ok(false),
            }
        }
        let fails = match counterexample {
            Counterexample::Breaks(id, _) => self.satisfies(&runs[0], *id)?,
            Counterexample::Differ(_) => self.output(&runs[0]) != self.output(&runs[1]),
        };
        for run in runs.iter().filter(|_| fails) {
            if !self.is_run(run)? {
                return Ok(false);
            }
        }
        Ok(fails)
    }

    /// The counterexample's schedules as this program runs them.
    pub(super) fn runs_of(&self, counterexample: &Counterexample) -> Vec<Trace> {
        let runs = counterexample.traces().iter().map(|schedule| self.rerun(schedule));
        runs.filter_map(|it| if let Ok(Followed::Run(trace)) = it { Some(trace) } else { None })
            .collect()
    }

    /// `None` if a good run now has an evaluation error.
    pub(super) fn harm(&self) -> Result<Option<Harm>, Stop> {
        let Evidence { good, with_output, unmet, .. } = self.evidence;
        let (mut harm, mut unmet) = (Harm::default(), unmet.clone());
        let (mut before, mut after) = (FxHashSet::default(), FxHashSet::default());
        for (schedule, shown) in good {
            match self.rerun(schedule)? {
                Followed::EvalError => return Ok(None),
                Followed::NoLasso => harm.losses += 1,
                Followed::Run(run) => {
                    let still_shows = shown.map_or(Ok(true), |id| self.satisfies(&run, id))?;
                    harm.losses += usize::from(!still_shows);
                    before.extend(facts(schedule).cloned());
                    after.extend(facts(&run).cloned());
                    unmet.retain(|id| self.satisfies(&run, *id) != Ok(true));
                }
            }
        }
        harm.distance =
            (100 * before.symmetric_difference(&after).count()).div_ceil(before.len().max(1));
        let former = with_output.iter().map(|lasso| self.output(lasso)).collect_vec();
        let gives_one = with_output.iter().any(|lasso| {
            matches!(self.rerun(lasso), Ok(Followed::Run(run)) if former.contains(&self.output(&run)))
        });
        harm.losses += unmet.len() + usize::from(!gives_one && !former.is_empty());
        Ok(Some(harm))
    }

    /// A lasso is first replayed as it is, since rounds that deliver everything may not close its loop.
    /// An SZ-model with no causal order cannot be followed.
    fn rerun(&self, schedule: &Trace) -> Result<Followed, Stop> {
        if schedule.is_lasso() && self.is_run(schedule)? {
            Ok(Followed::Run(schedule.clone()))
        } else if schedule.causal_order().is_none() {
            Ok(Followed::NoLasso)
        } else {
            follow(&self.interpreter, schedule, self.evidence.faults, &self.cancel)
        }
    }

    fn is_run(&self, trace: &Trace) -> Result<bool, Stop> {
        let relations = self.interpreter.program().relations();
        Ok(facts(trace)
            .all(|fact| relations.contains_key(&fact.relation) || fact.relation.is_built_in())
            && try_replay(&self.interpreter, trace, self.evidence.faults, &self.cancel)?
                .is_ok_and(|replayed| replayed.eval_errors.is_empty()))
    }

    fn satisfies(&self, trace: &Trace, id: PropertyId) -> Result<bool, Stop> {
        let property = &self.interpreter.program().properties()[id];
        Ok(self.interpreter.try_satisfies(trace, property, &self.cancel)?.found.is_some())
    }

    fn output(&self, lasso: &Trace) -> Output {
        let relations = self.interpreter.program().relations();
        lasso.output(|it| relations.get(&it).is_some_and(|it| it.output), self.evidence.per_node)
    }
}

/// The facts and the messages of all steps, with repeats.
fn facts(trace: &Trace) -> impl Iterator<Item = &Fact> {
    trace.steps().flat_map(|(_, step)| {
        step.shown().chain(&step.received).chain(step.sent.iter().map(|it| &it.fact))
    })
}
