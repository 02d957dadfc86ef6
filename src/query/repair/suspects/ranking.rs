//! Ranks the small changes that stop a counterexample. Each is tried on the known runs, and only the
//! leading ones get a search.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{MOST, Standing, Suspect};
use crate::cancel::CancelToken;
use crate::data::{Order, Ordered};
use crate::model::trace::Trace;
use crate::pool;
use crate::program::Claim;
use crate::query::Report;
use crate::query::check::Subject;
use crate::query::repair::changes::{Change, Context};
use crate::query::repair::evidence::{Evidence, Harm};
use crate::query::repair::probe::{Counterexample, Finding, Prober};
use crate::query::repair::version::Version;

/// In the cost of a trial, each fact of the input or of a counterexample counts as this many bytes of text.
const BYTES_PER_FACT: usize = 16;

/// A search that runs out of effort counts as this many. More gives up sooner on a program that is too
/// large to search.
const OPEN_COST: usize = 6;

/// Of the changes to one rule that stop the counterexample, only this many are tried on the good runs, the
/// likeliest first. More finds rarer fixes, and takes longer.
const AT_A_SITE: usize = 4;

/// The searches that are made at once. It is fixed, so that no result depends on the threads.
const BATCH: usize = 2;

/// A change that stops the reported counterexample.
struct Candidate {
    change: Change,
    harm: Harm,
    /// A search has shown that a `#sometimes` no longer holds.
    loses_sometimes: bool,
    /// On how many counterexamples of other verdicts it still fails.
    other_failures: usize,
    standing: Standing,
    is_searched: bool,
    /// How many of the counterexamples it has been tried on.
    tried: usize,
}

/// Finds the suspects of one verdict.
pub(super) struct Ranker<'a> {
    pub(super) version: &'a Version,
    pub(super) evidence: &'a Evidence,
    pub(super) prober: &'a Prober,
    /// The counterexamples of the other required verdicts. A change that stops these too ranks higher, since
    /// one mistake is likelier than several.
    pub(super) others: Vec<Counterexample>,
    pub(super) threads: usize,
    pub(super) cancel: &'a CancelToken,
}

impl Candidate {
    /// Takes in the result of [`Ranker::search`], and returns how many searches that counts as. A new
    /// counterexample is added to `known`.
    fn record(
        &mut self,
        (finding, loses_sometimes): (Finding, Option<bool>),
        known: &mut Vec<Counterexample>,
    ) -> usize {
        let (standing, cost) = match finding {
            Finding::Passes => (Standing::Passes, 1),
            Finding::Open => (Standing::Unrefuted, OPEN_COST),
            Finding::Fails(counterexample) => {
                known.extend(counterexample);
                (Standing::Partial, 1)
            }
        };
        (self.standing, self.is_searched) = (standing, true);
        self.loses_sometimes = loses_sometimes == Some(true);
        if loses_sometimes == Some(false) {
            self.harm.losses = 0;
        }
        cost
    }

    fn into_suspect(self) -> Suspect {
        let standing = if self.loses_sometimes { Standing::LosesSometimes } else { self.standing };
        Suspect { site: self.change.site, change: Some((self.change.instruction, standing)) }
    }

    /// Less is better. A change that stops the protocol removes any failure, so that counts against it
    /// most. A good run that it spoils counts little, since that run may have used the slip.
    fn rank(&self) -> usize {
        let Harm { losses, distance } = self.harm;
        let standing = match self.standing {
            Standing::Passes => 0,
            Standing::Unrefuted => 5,
            Standing::Partial | Standing::LosesSometimes => 40,
        };
        let counts =
            100 * usize::from(self.loses_sometimes) + 20 * self.other_failures + 8 * losses;
        counts + standing + 12 * self.change.rarity + distance.min(25)
    }
}

impl Ranker<'_> {
    /// The best first. The trials may cost `bytes`, and there are about as many `searches` at most.
    pub(super) fn suspects(
        &self,
        report: &Report,
        subject: Subject,
        bytes: usize,
        mut searches: usize,
    ) -> Vec<Suspect> {
        let mut known = Vec::from_iter(Counterexample::of(report, subject));
        let mut candidates = self.candidates(report, subject, bytes, &known);
        while searches > 0 && self.cancel.stopped().is_none() {
            let batch = self.next_batch(&mut candidates, &known);
            let results = pool::map(self.threads, batch.len(), &|at| {
                self.search(&candidates[batch[at]], subject)
            });
            for (&at, result) in batch.iter().zip(results) {
                searches = searches.saturating_sub(candidates[at].record(result, &mut known));
            }
            if known.is_empty() {
                candidates.retain(|it| it.standing != Standing::Partial);
            }
            if batch.is_empty() {
                break;
            }
        }
        self.next_batch(&mut candidates, &known);
        // A `#sometimes` has no schedule to try, so only a search speaks for a change.
        candidates.retain(|it| !known.is_empty() || it.standing == Standing::Passes);
        let best = candidates.into_iter().unique_by(|it| it.change.site).take(MOST);
        best.map(Candidate::into_suspect).collect()
    }

    /// The changes that stop the `known` counterexamples, of as many as `bytes` pays for.
    fn candidates(
        &self,
        report: &Report,
        subject: Subject,
        bytes: usize,
        known: &[Counterexample],
    ) -> Vec<Candidate> {
        let bad = known.first().map_or(&[][..], Counterexample::traces);
        let context = Context {
            version: self.version,
            failed: &[subject],
            faults: report.faults,
            bad,
            good: self.evidence.good_runs().collect(),
            cancel: self.cancel,
        };
        let most = bytes / self.cost_of_trial(bad);
        let changes = if most == 0 { Vec::new() } else { context.changes(most) };
        let stops = pool::map(self.threads, changes.len(), &|at| self.stops(&changes[at], known));
        let changes =
            changes.into_iter().zip(stops).filter_map(|(change, stops)| stops.then_some(change));
        let mut counts = FxHashMap::default();
        let changes = changes.ordered_by_key(|it| it.rarity);
        let changes = changes
            .filter(|it| *counts.entry(it.site).and_modify(|n| *n += 1).or_insert(1) <= AT_A_SITE)
            .collect_vec();
        let tried =
            pool::map(self.threads, changes.len(), &|at| self.try_out(&changes[at], known.len()));
        tried.into_iter().flatten().collect()
    }

    fn cost_of_trial(&self, bad: &[Trace]) -> usize {
        let program = &self.version.program;
        let facts = program.input_size() + bad.iter().map(Trace::size).sum::<usize>();
        program.sources().iter().map(|it| it.text().len()).sum::<usize>() + BYTES_PER_FACT * facts
    }

    /// The verdict on the changed program, and whether a `#sometimes` now fails. The second is asked only
    /// if the change spoils a good run, and is `None` unless it is settled.
    fn search(&self, candidate: &Candidate, subject: Subject) -> (Finding, Option<bool>) {
        let Some(Version { program, .. }) = &self.version.edited(&candidate.change.edits) else {
            return (Finding::Open, None);
        };
        let has_witness = matches!(subject, Subject::Property(id) if program.properties()[id].claim == Claim::Sometimes);
        let finding = match self.prober.judge(program, subject) {
            Finding::Passes if !has_witness && !self.prober.sees_every_run(program) => {
                Finding::Open
            }
            finding => finding,
        };
        let asks = candidate.harm.losses > 0 && !matches!(finding, Finding::Fails(_));
        let mut loses_sometimes = None;
        for id in self.evidence.witnessed().filter(|_| asks) {
            match self.prober.judge(program, Subject::Property(id)) {
                Finding::Passes => loses_sometimes = Some(false),
                Finding::Fails(_) => return (finding, Some(true)),
                Finding::Open => return (finding, None),
            }
        }
        (finding, loses_sometimes)
    }

    /// Whether the changed text is a program that fails on none of the counterexamples.
    fn stops(&self, change: &Change, known: &[Counterexample]) -> bool {
        let version = self.cancel.check().ok().and_then(|()| self.version.edited(&change.edits));
        let tester = version.map(|it| self.evidence.tester(&it.program, self.cancel));
        tester.is_some_and(|tester| known.iter().all(|it| tester.repeats(it) == Ok(false)))
    }

    /// `None` if a good run now has an evaluation error. The change is known to stop the first `tried`
    /// counterexamples.
    fn try_out(&self, change: &Change, tried: usize) -> Option<Candidate> {
        self.cancel.check().ok()?;
        let tester =
            self.evidence.tester(&self.version.edited(&change.edits)?.program, self.cancel);
        let (harm, standing) = (tester.harm().ok()??, Standing::Unrefuted);
        let other_failures = self.others.iter().filter(|it| tester.repeats(it) == Ok(true)).count();
        Some(Candidate {
            change: change.clone(),
            other_failures,
            harm,
            standing,
            is_searched: false,
            loses_sometimes: false,
            tried,
        })
    }

    /// Sorts the candidates, and tries the leading ones on the counterexamples that are new to them, until the
    /// order is stable. Returns the positions of the leading ones that are next to get a search.
    fn next_batch(&self, candidates: &mut [Candidate], known: &[Counterexample]) -> Vec<usize> {
        loop {
            candidates.order_by_key(Candidate::rank);
            let leading = (0..candidates.len()).unique_by(|at| candidates[*at].change.site);
            let leading =
                leading.take(MOST).filter(|at| candidates[*at].standing == Standing::Unrefuted);
            let leading = leading.collect_vec();
            let Some(&at) = leading.iter().find(|at| candidates[**at].tried < known.len()) else {
                return leading
                    .into_iter()
                    .filter(|at| !candidates[*at].is_searched)
                    .take(BATCH)
                    .collect();
            };
            let candidate = &mut candidates[at];
            let version = self.version.edited(&candidate.change.edits);
            let tester = version.map(|it| self.evidence.tester(&it.program, self.cancel));
            let repeats = |one| tester.as_ref().is_some_and(|it| it.repeats(one) == Ok(true));
            if known[candidate.tried..].iter().any(repeats) {
                candidate.standing = Standing::Partial;
            }
            candidate.tried = known.len();
        }
    }
}
