//! The rules to blame for a failure: those at which a small change removes it, and harms least.

mod ranking;

use itertools::Itertools;

use self::ranking::Ranker;
use super::evidence::Evidence;
use super::probe::{Counterexample, Prober};
use super::version::Version;
use crate::cancel::CancelToken;
use crate::model::trace::Semantics;
use crate::program::Program;
use crate::query::check::Subject;
use crate::query::explanations::{Explanations, Form};
use crate::query::{Report, Verdict};
use crate::syntax::Span;

/// The most suspects for one verdict.
const MOST: usize = 3;

/// What the trials of changes may cost for one report, in bytes of text read. More tries rarer changes on
/// large programs, and delays the report.
const BYTES: usize = 5_000_000;

/// The effort of each search on a changed program, and how many searches a report may have. More confirms
/// more changes, and delays the report.
const EFFORT: usize = 100_000;
const SEARCHES: usize = 24;

/// A verdict that is not required gets `BYTES` divided by this, and no search.
const UNREQUIRED_DIVISOR: usize = 16;

/// For each verdict that fails, the best first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Suspects(Vec<(Subject, Vec<Suspect>)>);

#[derive(Clone, Debug)]
pub(crate) struct Suspect {
    /// A rule, or a directive.
    pub(crate) site: Span,
    /// The change that points at it, in the imperative. With none, the failure only rests on the rule.
    pub(crate) change: Option<(String, Standing)>,
}

/// What is known of a changed program, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    /// A search shows that the verdict holds.
    Passes,
    /// It fails on no schedule that is known.
    Unrefuted,
    /// It does not fail on the schedule that was reported, but on another.
    Partial,
    /// It does not fail on that schedule, but a `#sometimes` no longer holds.
    LosesSometimes,
}

impl Suspects {
    /// Unless a limit is reached, the result depends only on the report. With `required_only`, other
    /// verdicts get no suspects.
    pub(crate) fn of_report(
        report: &Report,
        required_only: bool,
        threads: usize,
        cancel: &CancelToken,
    ) -> Self {
        let (program, questions) = (&report.program, &report.questions);
        let is_required = |it| {
            questions.is_required(it)
                || it == Subject::Consistent && questions.is_required(Subject::Tolerant)
        };
        let failed = Subject::all(program).filter(|it| report.verdict(*it) == Verdict::No);
        let failed = failed.filter(|it| is_required(*it) || !required_only).collect_vec();
        if failed.is_empty() || cancel.stopped().is_some() {
            return Self::default();
        }
        let shares = failed.iter().filter(|it| is_required(**it)).count().max(1);
        let prober = &Prober::new(report, EFFORT, cancel);
        let version = Version::of(program).map(|it| (it, Evidence::gather(report, prober, cancel)));
        let why = std::cell::LazyCell::new(|| Explanations::of_report(report, Form::Page, cancel));
        let suspects = failed.iter().map(|&subject| {
            let others = failed.iter().filter(|it| **it != subject && is_required(**it));
            let others = others.filter_map(|it| Counterexample::of(report, *it)).collect();
            let (bytes, searches) = if is_required(subject) {
                (BYTES / shares, SEARCHES / shares)
            } else {
                (BYTES / UNREQUIRED_DIVISOR, 0)
            };
            // A change is tried on the properties of causal runs.
            let is_causal =
                report.semantics == Semantics::Causal || !matches!(subject, Subject::Property(_));
            let by_changes = version.as_ref().filter(|_| is_causal).map(|(version, evidence)| {
                Ranker { version, evidence, prober, others, threads, cancel }
                    .suspects(report, subject, bytes, searches)
            });
            let by_changes = by_changes.filter(|it| !it.is_empty());
            (subject, by_changes.unwrap_or_else(|| by_provenance(program, &why, subject)))
        });
        Self(suspects.collect())
    }

    pub(crate) fn of(&self, subject: Subject) -> &[Suspect] {
        self.0.iter().find(|(own, _)| *own == subject).map_or(&[], |(_, suspects)| suspects)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Subject, &[Suspect])> {
        self.0.iter().map(|(subject, suspects)| (*subject, &suspects[..]))
    }
}

/// The rules nearest to the failure, for when no change to the text points at one.
fn by_provenance(program: &Program, why: &Explanations, subject: Subject) -> Vec<Suspect> {
    let provenances = match subject {
        Subject::Property(id) => std::slice::from_ref(&why.properties[id.index()].provenance),
        _ => why.cause.as_ref().map_or(&[][..], |cause| &cause.provenance),
    };
    let sites = provenances.iter().flat_map(|it| &it.rules).map(|it| program.rules()[it.rule].span);
    sites.unique().take(MOST).map(|site| Suspect { site, change: None }).collect()
}
