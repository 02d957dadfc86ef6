//! Searches a changed program for a counterexample, within a fixed effort.

use crate::cancel::CancelToken;
use crate::encode::{Goal, Question};
use crate::engine::{Found, Query};
use crate::limits::HORIZON;
use crate::model::trace::{Output, Semantics, Trace};
use crate::program::{Claim, Program, PropertyId};
use crate::query::check::Subject;
use crate::query::options::EXTRA_STEPS;
use crate::query::{Options, Report, USUAL_HORIZON};

/// The checks of the token that a search may make, for each unit of its effort. They bound grounding.
const CHECKS_PER_UNIT: usize = 5;

#[derive(Clone, Debug)]
pub(super) enum Counterexample {
    Breaks(PropertyId, Trace),
    /// Two lassos with different outputs.
    Differ([Trace; 2]),
}

impl Counterexample {
    /// `None` if the verdict does not fail, or if no run shows that.
    pub(super) fn of(report: &Report, subject: Subject) -> Option<Self> {
        report.is_refuted(subject).then_some(())?;
        Some(match subject {
            Subject::Property(id) => Self::Breaks(
                id,
                report.properties[id.index()]
                    .witness
                    .clone()
                    .filter(|it| it.semantics == Semantics::Causal)?,
            ),
            _ => Self::Differ(report.counterexample.clone()?.map(|it| it.witness)),
        })
    }

    pub(super) fn traces(&self) -> &[Trace] {
        match self {
            Self::Breaks(_, trace) => std::slice::from_ref(trace),
            Self::Differ(pair) => pair,
        }
    }
}

pub(super) enum Finding {
    Passes,
    /// A `#sometimes` fails with no run to show.
    Fails(Option<Counterexample>),
    Open,
}

#[derive(Clone)]
pub(super) struct Prober {
    /// The bounds of the report.
    options: Options,
    /// The horizon under SZ, which needs one.
    sz_horizon: usize,
    effort: usize,
    cancel: CancelToken,
}

impl Prober {
    pub(super) fn new(report: &Report, effort: usize, cancel: &CancelToken) -> Self {
        let options = Options {
            horizon: if report.has_horizon { report.horizon } else { usize::MAX },
            max_int: Some(report.max_int),
            per_node: report.per_node,
            lose: report.faults.lose,
            crash: report.faults.crash,
            restart: report.faults.restart,
            ..Options::default()
        };
        let lassos = report.counterexample.iter().flatten();
        let needed =
            lassos.map(|it| it.witness.horizon() + EXTRA_STEPS).fold(USUAL_HORIZON, usize::max);
        let sz_horizon = if report.has_horizon { report.horizon } else { needed.min(HORIZON.max) };
        Self { options, sz_horizon, effort, cancel: cancel.clone() }
    }

    pub(super) fn with_effort(&self, effort: usize) -> Self {
        Self { effort, ..self.clone() }
    }

    pub(super) fn judge(&self, program: &Program, subject: Subject) -> Finding {
        let outputs = |semantics| {
            let found = self.find(program, semantics, Goal::Outputs, &|query| query.most = 2);
            let is_one = found.exhausted && found.witnesses.len() == 1;
            match found.witnesses.into_values().collect::<Vec<_>>().try_into() {
                Ok(pair) => Finding::Fails(Some(Counterexample::Differ(pair))),
                Err(_) if is_one => Finding::Passes,
                Err(_) => Finding::Open,
            }
        };
        match subject {
            Subject::Consistent => outputs(Semantics::Causal),
            Subject::Confluent => Finding::Open,
            Subject::Tolerant => match outputs(Semantics::Causal) {
                Finding::Passes => outputs(Semantics::Sz),
                other => other,
            },
            Subject::Property(id) => {
                let mut found = self.find(program, Semantics::Causal, Goal::Property(id), &|_| {});
                match (program.properties()[id].claim, found.witnesses.pop()) {
                    (Claim::Never, Some((_, run))) => {
                        Finding::Fails(Some(Counterexample::Breaks(id, run)))
                    }
                    (_, None) if !found.exhausted => Finding::Open,
                    (Claim::Sometimes, None) => Finding::Fails(None),
                    _ => Finding::Passes,
                }
            }
        }
    }

    /// Whether a search shows that no causal run meets an evaluation error. [`Self::judge`] does not
    /// see such runs.
    pub(super) fn sees_every_run(&self, program: &Program) -> bool {
        [Goal::Arithmetic, Goal::PastMaxInt].into_iter().all(|goal| {
            let found = self.find(program, Semantics::Causal, goal, &|_| {});
            found.exhausted && found.witnesses.is_empty()
        })
    }

    /// A run that satisfies the property's body.
    pub(super) fn witness(&self, program: &Program, id: PropertyId) -> Option<Trace> {
        let mut found = self.find(program, Semantics::Causal, Goal::Property(id), &|_| {});
        found.witnesses.pop().map(|(_, run)| run)
    }

    /// Up to `most` causal outputs that are not empty, of those `among` if that is given.
    pub(super) fn outputs(
        &self,
        program: &Program,
        among: Option<&[Output]>,
        most: usize,
    ) -> Found {
        self.find(program, Semantics::Causal, Goal::Outputs, &|query| {
            (query.most, query.besides) = (most, vec![Output::default()]);
            query.among = among.map(<[_]>::to_vec);
        })
    }

    /// A search that is stopped, or fails, has found nothing and proved nothing.
    fn find(
        &self,
        program: &Program,
        semantics: Semantics,
        goal: Goal,
        adjust: &dyn Fn(&mut Query),
    ) -> Found {
        let horizon =
            if semantics == Semantics::Sz { self.sz_horizon } else { self.options.horizon };
        let options = Options { horizon, ..self.options.clone() };
        let program =
            if options.has_horizon() { program.clone() } else { program.with_bounded_counters() };
        let mut query = Query::new(Question::new(&program, semantics, options.faults(), goal), 1);
        adjust(&mut query);
        let cancel = self.cancel.with_budget(self.effort.saturating_mul(CHECKS_PER_UNIT));
        let search = options.modest_search(&program, cancel).ok();
        search.and_then(|it| it.find_within(&query, self.effort).ok()).unwrap_or_default()
    }
}

#[test]
fn a_program_whose_runs_end_in_an_error_is_not_seen_whole() {
    let program = |divisor: i32| {
        let rules = "m(x) | n <- Start(), R(x), Id(n). T(6 / x) <- m(x). #never T(1).";
        crate::testing::parse(&format!("{rules} R({divisor})."))
    };
    let report = crate::query::check(&program(2), &Options::default()).unwrap();
    let prober = Prober::new(&report, 100_000, &CancelToken::default());
    assert_eq!([2, 0].map(|divisor| prober.sees_every_run(&program(divisor))), [true, false]);
}
