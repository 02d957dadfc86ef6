//! Tries the changes in order of size. Each counterexample is kept, so that most later changes fail on a
//! known schedule and need no search.

use std::time::Duration;

use itertools::Itertools;

use super::changes::{Change, Context};
use super::evidence::{Evidence, Harm};
use super::obligations::{Obligations, Outcome};
use super::probe::{Counterexample, Finding, Prober};
use super::version::Version;
use super::{Counts, Repair, Step};
use crate::cancel::CancelToken;
use crate::data::Order;
use crate::pool;
use crate::query::check::Subject;
use crate::query::{Error, Options, Report, Verdict};
use crate::syntax::counted;

/// The effort of the short search that comes before a whole check. More spares whole checks of changes
/// that fail, and delays those that pass.
const EFFORT: usize = 100_000;

/// Of each size, this many changes that harm a good run are searched in their turn, and the others last.
/// More finds such a fix sooner, and delays the larger changes.
const HARMFUL: usize = 4;

/// This many changes that stop only some counterexamples are each tried with a second change. More finds
/// more repairs of two changes, and delays the answer that there is none.
const PARTIAL_FIXES: usize = 12;

/// The searches for other repairs of the same size, once one is found. More lists more alternatives, and
/// delays the answer.
const FURTHER_SEARCHES: usize = 16;

/// A program that still fails, and the changes that led to it.
struct Base {
    version: Version,
    steps: Vec<Step>,
    failed: Vec<Subject>,
    /// The position in [`Searcher::known`] of a counterexample on which it fails.
    counterexample: Option<usize>,
}

struct Candidate {
    change: Change,
    harm: Harm,
}

/// A candidate that fails on the counterexample at this position, though not on that of its base.
type PartialFix = (Candidate, usize);

pub(super) struct Searcher<'a> {
    report: &'a Report,
    options: &'a Options,
    cancel: &'a CancelToken,
    original: Version,
    prober: Prober,
    evidence: Evidence,
    obligations: Obligations,
    known: Vec<(Subject, Counterexample)>,
    /// The time that a check gets at first.
    timeout: Duration,
    /// How many repairs are wanted.
    most: usize,
    /// The programs whose check has not ended in that time.
    pub(super) open: Vec<(Version, Vec<Step>)>,
    pub(super) found: Vec<Repair>,
    pub(super) counts: Counts,
}

impl<'a> Searcher<'a> {
    pub(super) fn new(
        (report, original): (&'a Report, Version),
        options: &'a Options,
        (most, timeout): (usize, Duration),
        cancel: &'a CancelToken,
    ) -> Self {
        let prober = Prober::new(report, EFFORT, cancel);
        let evidence = Evidence::gather(report, &prober.with_effort(10 * EFFORT), cancel);
        let known =
            failed(report).into_iter().filter_map(|it| Some((it, Counterexample::of(report, it)?)));
        let (obligations, known) = (Obligations::new(report, options), known.collect());
        let (open, found, counts) = Default::default();
        Self {
            report,
            options,
            cancel,
            original,
            prober,
            evidence,
            obligations,
            known,
            timeout,
            most,
            open,
            found,
            counts,
        }
    }

    pub(super) fn run(&mut self) -> Result<(), Error> {
        let counterexample = (!self.known.is_empty()).then_some(0);
        let (version, failed) = (self.original.clone(), failed(self.report));
        let root = Base { version, steps: Vec::new(), failed, counterexample };
        let (mut partial_fixes, mut harmful) = (Vec::new(), Vec::new());
        self.try_changes(&root, &mut partial_fixes, &mut harmful)?;
        partial_fixes.retain(|(it, _)| it.harm.losses == 0);
        partial_fixes
            .order_by_key(|(it, failing)| (std::cmp::Reverse(*failing), it.harm, it.change.size));
        for (candidate, failing) in partial_fixes.into_iter().take(PARTIAL_FIXES) {
            let Some((version, steps)) =
                self.apply(&root, &candidate.change).filter(|_| self.goes_on())
            else {
                continue;
            };
            let base = Base {
                version,
                steps,
                failed: vec![self.known[failing].0],
                counterexample: Some(failing),
            };
            self.try_changes(&base, &mut Vec::new(), &mut Vec::new())?;
        }
        harmful.order_by_key(|it: &Candidate| (it.harm, it.change.size));
        for candidate in harmful {
            if self.goes_on() {
                self.examine(&root, candidate)?;
            }
        }
        for (version, steps) in std::mem::take(&mut self.open) {
            if self.goes_on() {
                self.check(version, steps, None)?;
            }
        }
        Ok(())
    }

    fn goes_on(&self) -> bool {
        self.found.is_empty() && self.cancel.stopped().is_none()
    }

    /// Tries each change to `base`, smallest first. Those that it puts off are added to `harmful`.
    fn try_changes(
        &mut self,
        base: &Base,
        partial_fixes: &mut Vec<PartialFix>,
        harmful: &mut Vec<Candidate>,
    ) -> Result<(), Error> {
        let tester = self.evidence.tester(&base.version.program, self.cancel);
        let bad =
            base.counterexample.map(|at| tester.runs_of(&self.known[at].1)).unwrap_or_default();
        let context = Context {
            version: &base.version,
            failed: &base.failed,
            faults: self.report.faults,
            bad: &bad,
            good: self.evidence.good_runs().collect(),
            cancel: self.cancel,
        };
        for changes in context.changes(usize::MAX).chunk_by(|one, other| one.size == other.size) {
            if !self.goes_on() {
                break;
            }
            let tried = pool::map(self.options.threads, changes.len(), &|at| {
                self.try_out(base, &changes[at])
            });
            self.counts.programs += tried.iter().flatten().count();
            let mut candidates = tried.into_iter().flatten().flatten().collect_vec();
            candidates.order_by_key(|it| (it.harm.losses > 0, it.change.rarity, it.harm));
            let harmless = candidates.partition_point(|it| it.harm.losses == 0);
            harmful.extend(candidates.split_off((harmless + HARMFUL).min(candidates.len())));
            let mut last = usize::MAX;
            for candidate in candidates {
                if self.found.len() >= self.most
                    || self.counts.searches >= last
                    || self.cancel.stopped().is_some()
                {
                    break;
                }
                partial_fixes.extend(self.examine(base, candidate)?);
                if !self.found.is_empty() {
                    last = last.min(self.counts.searches + FURTHER_SEARCHES);
                }
            }
        }
        Ok(())
    }

    /// `None` if the changed text is no program, and `Some(None)` if it fails as its base does.
    fn try_out(&self, base: &Base, change: &Change) -> Option<Option<Candidate>> {
        self.cancel.check().ok()?;
        let tester =
            self.evidence.tester(&base.version.edited(&change.edits)?.program, self.cancel);
        if base.counterexample.is_some_and(|at| tester.repeats(&self.known[at].1) == Ok(true)) {
            return Some(None);
        }
        // Runs that are too costly to follow say nothing, and the search will tell.
        let harm = tester.harm().unwrap_or(Some(Harm { losses: 1, distance: usize::MAX }));
        Some(harm.map(|harm| Candidate { change: change.clone(), harm }))
    }

    fn apply(&self, base: &Base, change: &Change) -> Option<(Version, Vec<Step>)> {
        let (program, original) = (&base.version.program, &self.original);
        // An earlier change may have moved the statement, or altered it.
        let (text, mut spans) =
            (program.quote(change.site), original.statements.iter().map(|it| it.span));
        let site = match base.steps.first() {
            None => change.site,
            Some(first) => {
                spans.find(|it| original.program.quote(*it) == text).unwrap_or(first.site)
            }
        };
        let steps = base
            .steps
            .iter()
            .cloned()
            .chain([Step { site, instruction: change.instruction.clone() }]);
        Some((base.version.edited(&change.edits)?, steps.collect()))
    }

    /// Tries the known counterexamples, a short search, and then a whole check.
    fn examine(&mut self, base: &Base, candidate: Candidate) -> Result<Option<PartialFix>, Error> {
        let Some((version, steps)) = self.apply(base, &candidate.change) else { return Ok(None) };
        let repeats = |(_, it): &(_, Counterexample)| {
            self.evidence.tester(&version.program, self.cancel).repeats(it) == Ok(true)
        };
        if let Some(failing) = self.known.iter().position(repeats) {
            return Ok(Some((candidate, failing)));
        } else if !version.has_no_slip() {
            return Ok(None);
        }
        self.counts.searches += 1;
        self.options.progress.report(&format!(
            "{} tried, and now to {}",
            counted(self.counts.programs, "change"),
            candidate.change.instruction
        ));
        let failure = base.failed.iter().find_map(|&subject| {
            match self.prober.judge(&version.program, subject) {
                Finding::Fails(counterexample) => Some(counterexample.map(|it| (subject, it))),
                _ => None,
            }
        });
        let learnt = match failure {
            Some(learnt) => learnt,
            None => self.check(version, steps, Some(self.timeout))?,
        };
        let partial_fix = learnt.is_some().then_some((candidate, self.known.len()));
        self.known.extend(learnt);
        Ok(partial_fix)
    }

    /// Gives the counterexample, if there is one.
    fn check(
        &mut self,
        version: Version,
        steps: Vec<Step>,
        timeout: Option<Duration>,
    ) -> Result<Option<(Subject, Counterexample)>, Error> {
        match self.obligations.check(&version.program, self.report, timeout, self.cancel)? {
            Outcome::Met(report) => self.found.push(Repair { steps, report: *report }),
            Outcome::Unmet(learnt) => return Ok(learnt),
            Outcome::Open => self.open.push((version, steps)),
        }
        Ok(None)
    }
}

/// The required verdicts that fail. Tolerance fails with consistency, which then stands for it.
pub(super) fn failed(report: &Report) -> Vec<Subject> {
    let failed = report.required().filter_map(|subject| match report.verdict(subject) {
        Verdict::No => Some(subject),
        Verdict::NotApplicable => Some(Subject::Consistent),
        _ => None,
    });
    failed.dedup().collect()
}
