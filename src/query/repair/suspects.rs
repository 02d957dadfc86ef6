//! The rules to blame for a failure: those at which a small change removes it, and harms least.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::changes::{Change, Occasion};
use super::evidence::{Counterexample, Evidence, Harm};
use super::probe::{Finding, Prober};
use super::version::Version;
use crate::cancel::CancelToken;
use crate::data::{Order, Ordered};
use crate::model::trace::{Semantics, Trace};
use crate::pool;
use crate::program::Program;
use crate::query::check::Subject;
use crate::query::explanations::{Explanations, Form};
use crate::query::{Report, Verdict};
use crate::syntax::Span;

const MOST: usize = 3;

/// What the trials of changes may cost for one report, in bytes of text read. Each fact of the input
/// or of a counterexample counts as `BYTES_PER_FACT`. More tries rarer changes on large programs.
const BYTES: usize = 5_000_000;
const BYTES_PER_FACT: usize = 16;

/// The effort of each search on a changed program, and how many a report may have. One that runs out of
/// effort counts as `OPEN` of them.
const EFFORT: usize = 100_000;
const SEARCHES: usize = 24;
const OPEN: usize = 6;

/// Of the changes to one rule that stop the counterexample, only the likeliest so many meet the good runs.
const AT_A_SITE: usize = 4;

/// The searches that are made at once. It is fixed, so that no result depends on the threads.
const BATCH: usize = 2;

/// A verdict that is not required gets this part of the trials, and no search.
const ASIDE: usize = 16;

/// For each verdict that fails, the best first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Suspects(Vec<(Subject, Vec<Suspect>)>);

#[derive(Clone, Debug)]
pub(crate) struct Suspect {
    /// A rule, or a directive.
    pub(crate) site: Span,
    /// The change that points at it, as an order. With none, the failure only rests on the rule.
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
    Idle,
}

struct Candidate {
    change: Change,
    harm: Harm,
    /// A search has shown that a `#sometimes` no longer holds.
    is_idle: bool,
    /// On how many counterexamples of other verdicts it still fails.
    leaves: usize,
    standing: Standing,
    is_searched: bool,
    /// How many of the counterexamples it has been tried on.
    tried: usize,
}

struct Inquest<'a> {
    version: &'a Version,
    evidence: &'a Evidence,
    prober: &'a Prober,
    /// Those of the other required verdicts that fail. One slip is likelier than several.
    others: Vec<Counterexample>,
    threads: usize,
    cancel: &'a CancelToken,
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
                (BYTES / ASIDE, 0)
            };
            // A change is tried on the properties of causal runs.
            let is_causal =
                report.semantics == Semantics::Causal || !matches!(subject, Subject::Property(_));
            let by_changes = version.as_ref().filter(|_| is_causal).map(|(version, evidence)| {
                Inquest { version, evidence, prober, others, threads, cancel }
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

impl Candidate {
    /// Less is better. A change that stops the protocol removes any failure, so that counts against it
    /// most. A good run that it spoils counts little, since that run may have used the slip.
    fn rank(&self) -> usize {
        let Harm { losses, distance } = self.harm;
        let standing = match self.standing {
            Standing::Passes => 0,
            Standing::Unrefuted => 5,
            Standing::Partial | Standing::Idle => 40,
        };
        let counts = 100 * usize::from(self.is_idle) + 20 * self.leaves + 8 * losses;
        counts + standing + 12 * self.change.rarity + distance.min(25)
    }
}

impl Inquest<'_> {
    fn suspects(
        &self,
        report: &Report,
        subject: Subject,
        bytes: usize,
        mut searches: usize,
    ) -> Vec<Suspect> {
        let mut known = Vec::from_iter(Counterexample::of(report, subject));
        let bad = known.first().map_or(&[][..], Counterexample::traces);
        let occasion = Occasion {
            version: self.version,
            failed: &[subject],
            faults: report.faults,
            bad,
            good: self.evidence.good_runs().collect(),
            cancel: self.cancel,
        };
        let most = bytes / self.cost_of_trial(bad);
        let changes = if most == 0 { Vec::new() } else { occasion.changes(most) };
        let stops = pool::map(self.threads, changes.len(), &|at| self.stops(&changes[at], &known));
        let changes =
            changes.into_iter().zip(stops).filter_map(|(change, stops)| stops.then_some(change));
        let mut counts = FxHashMap::default();
        let changes = changes.ordered_by_key(|it| it.rarity);
        let changes = changes
            .filter(|it| *counts.entry(it.site).and_modify(|n| *n += 1).or_insert(1) <= AT_A_SITE)
            .collect_vec();
        let tried =
            pool::map(self.threads, changes.len(), &|at| self.try_out(&changes[at], known.len()));
        let mut candidates = tried.into_iter().flatten().collect_vec();
        while searches > 0 && self.cancel.stopped().is_none() {
            let batch = self.next_batch(&mut candidates, &known);
            let search = |at: usize| {
                let version = self.version.edited(&candidates[batch[at]].change.edits);
                let may_be_idle = candidates[batch[at]].harm.losses > 0;
                version.map_or((Finding::Open, None), |it| {
                    self.search(&it.program, subject, may_be_idle)
                })
            };
            for (&at, (finding, is_idle)) in
                batch.iter().zip(pool::map(self.threads, batch.len(), &search))
            {
                let (standing, cost) = match finding {
                    Finding::Passes => (Standing::Passes, 1),
                    Finding::Open => (Standing::Unrefuted, OPEN),
                    Finding::Fails(counterexample) => {
                        known.extend(counterexample);
                        (Standing::Partial, 1)
                    }
                };
                (candidates[at].standing, candidates[at].is_searched) = (standing, true);
                candidates[at].is_idle = is_idle == Some(true);
                if is_idle == Some(false) {
                    candidates[at].harm.losses = 0;
                }
                searches = searches.saturating_sub(cost);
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
        let suspect = |Candidate { change, standing, is_idle, .. }| {
            let standing = if is_idle { Standing::Idle } else { standing };
            Suspect { site: change.site, change: Some((change.deed, standing)) }
        };
        best.map(suspect).collect()
    }

    fn cost_of_trial(&self, bad: &[Trace]) -> usize {
        let program = &self.version.program;
        let input = program.nodes().iter().map(|node| node.facts.len() + node.timed.len());
        let facts = input.chain(bad.iter().map(Trace::size)).sum::<usize>();
        program.sources().iter().map(|it| it.text().len()).sum::<usize>() + BYTES_PER_FACT * facts
    }

    /// The verdict, and whether a `#sometimes` fails if that is asked and settled.
    fn search(
        &self,
        program: &Program,
        subject: Subject,
        may_be_idle: bool,
    ) -> (Finding, Option<bool>) {
        let finding = self.prober.judge(program, subject);
        let asks = may_be_idle && !matches!(finding, Finding::Fails(_));
        let mut is_idle = None;
        for id in self.evidence.borne_out().filter(|_| asks) {
            match self.prober.judge(program, Subject::Property(id)) {
                Finding::Passes => is_idle = Some(false),
                Finding::Fails(_) => return (finding, Some(true)),
                Finding::Open => return (finding, None),
            }
        }
        (finding, is_idle)
    }

    /// Whether the changed text is a program that fails on none of the counterexamples.
    fn stops(&self, change: &Change, known: &[Counterexample]) -> bool {
        let version = self.cancel.check().ok().and_then(|()| self.version.edited(&change.edits));
        let rehearsal = version.map(|it| self.evidence.rehearse(&it.program, self.cancel));
        rehearsal.is_some_and(|rehearsal| known.iter().all(|it| rehearsal.repeats(it) == Ok(false)))
    }

    /// `None` if a good run now has an evaluation error. It has stopped the first `tried` counterexamples.
    fn try_out(&self, change: &Change, tried: usize) -> Option<Candidate> {
        self.cancel.check().ok()?;
        let rehearsal =
            self.evidence.rehearse(&self.version.edited(&change.edits)?.program, self.cancel);
        let (harm, standing) = (rehearsal.harm().ok()??, Standing::Unrefuted);
        let leaves = self.others.iter().filter(|it| rehearsal.repeats(it) == Ok(true)).count();
        Some(Candidate {
            change: change.clone(),
            leaves,
            harm,
            standing,
            is_searched: false,
            is_idle: false,
            tried,
        })
    }

    /// Sorts the candidates until the leading ones have met all counterexamples, and gives those of them
    /// that have had no search.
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
            let rehearsal = version.map(|it| self.evidence.rehearse(&it.program, self.cancel));
            let repeats = |one| rehearsal.as_ref().is_some_and(|it| it.repeats(one) == Ok(true));
            if known[candidate.tried..].iter().any(repeats) {
                candidate.standing = Standing::Partial;
            }
            candidate.tried = known.len();
        }
    }
}
