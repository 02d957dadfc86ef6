//! The report of `check`, for a reader.

use std::fmt;

use itertools::Itertools;

use super::{outputs, properties, suspects};
use crate::cancel::CancelToken;
use crate::model::trace::Semantics;
use crate::program::Requirement;
use crate::query::check::Subject;
use crate::query::explanations::{Explanations, Form};
use crate::query::repair::Suspects;
use crate::query::{Report, Verdict};
use crate::render::contrast::Comparison;
use crate::render::layout::{self, Document};
use crate::render::timeline::Room;
use crate::render::{confluence, notes, style, verdicts};
use crate::syntax::{counted, listed};

/// A failure whose findings take more lines than this is told briefly. With the suspects and the last
/// lines, it then fits a screen of about 40.
const MOST_LINES: usize = 28;

/// A brief report has as many rows of a run as fit into these lines, but no fewer than the last of `ROWS`.
const BRIEF_LINES: usize = 24;
const ROWS: [usize; 5] = [14, 12, 10, 8, 6];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Length {
    /// With so many rows of a run.
    Brief(usize),
    Full,
}

/// The report as the command prints it with `--full`, without colour.
impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cancel = &CancelToken::default();
        let why = Explanations::of_report(self, Form::Text, cancel);
        let suspects = Suspects::of_report(self, true, 1, cancel);
        out.write_str(&self.plain(&why, &suspects))
    }
}

impl Report {
    /// All of it, without colours.
    pub(super) fn plain(&self, why: &Explanations, suspects: &Suspects) -> String {
        let ending = self.ending(why, suspects, Length::Full, false);
        style::plain(layout::sections([self.findings(why, Length::Full), ending]))
    }

    /// The two lassos with different outputs, if there are any.
    pub(super) fn comparison<'a>(&'a self, why: &'a Explanations) -> Option<Comparison<'a>> {
        let traces = self.counterexample.as_ref()?.each_ref().map(|one| &one.witness);
        Some(Comparison::of(self, traces, why.cause.as_ref()))
    }

    /// Whether some run breaks a `#never`.
    pub(super) fn breaks_property(&self) -> bool {
        self.properties.iter().any(|judged| judged.holds == Verdict::No && judged.witness.is_some())
    }

    /// The length at which the report fits a screen.
    pub(super) fn fitting_length(&self, why: &Explanations) -> Length {
        let lines = |length| self.findings(why, length).to_string().lines().count();
        if self.outcome() != Verdict::No || lines(Length::Full) <= MOST_LINES {
            return Length::Full;
        }
        let [.., shortest] = ROWS.map(Length::Brief);
        ROWS.into_iter().map(Length::Brief).find(|it| lines(*it) <= BRIEF_LINES).unwrap_or(shortest)
    }

    /// The verdicts, and the runs that show them.
    pub(super) fn findings(&self, why: &Explanations, length: Length) -> Document {
        layout::sections([
            verdicts::header(self),
            verdicts::section(self),
            if length == Length::Full { outputs::section(self) } else { Document::default() },
            properties::section(self, why, length),
            self.confluence
                .as_ref()
                .map(|it| confluence::runs(&self.program, it))
                .unwrap_or_default(),
            counterexample(self, why, length),
            properties::counterexample(self, why, length),
        ])
    }

    /// The suspects, the notes and the outcome.
    pub(super) fn ending(
        &self,
        why: &Explanations,
        suspects: &Suspects,
        length: Length,
        stats: bool,
    ) -> Document {
        let is_brief = length != Length::Full;
        let more = is_brief.then(|| {
            layout::paragraph("`--full` shows the claims, the outputs and more of each failure.")
        });
        layout::sections([
            suspects::section(self, suspects, is_brief),
            verdicts::remarks(self) + &notes::unexplained(why.stopped),
            if stats { statistics(self) } else { Document::default() },
            more.unwrap_or_default() + &outcome(self),
        ])
    }
}

fn counterexample(report: &Report, why: &Explanations, length: Length) -> Document {
    let (Some(pair), Some(_)) = (report.comparison(why), report.decisive_pair()) else {
        return Document::default();
    };
    let shared =
        report.questions.required.contains(&Requirement::Properties) && report.breaks_property();
    pair.section(match length {
        Length::Brief(rows) => Room::brief(rows),
        Length::Full if shared => Room::SHARED,
        Length::Full => Room::SCREEN,
    })
}

fn statistics(report: &Report) -> Document {
    let work = report.stats.work.iter().map(|(kind, time, calls)| {
        [(*kind).to_owned(), format!("{:.3} s", time.as_secs_f64()), counted(*calls, "call")]
    });
    let settled = report.stats.settled.iter();
    let settled = settled
        .map(|(question, kind)| [crate::syntax::printable(question), format!("settled by {kind}")]);
    let most_facts = report.stats.most_facts.map(|(rule, facts)| {
        let rule = notes::cited(&report.program, rule);
        layout::paragraph(&format!("In grounding, the rule {rule} made the most facts: {facts}."))
    });
    layout::sections([
        layout::table(&work.collect_vec()),
        layout::table(&settled.collect_vec()),
        most_facts.unwrap_or_default(),
    ])
}

/// The last line: the outcome, and the verdicts that decided it.
pub(super) fn outcome(report: &Report) -> Document {
    let (result, deciding) = (result(report), deciding(report));
    layout::paragraph(&format!("{result} The exit status is decided by {deciding}."))
}

/// The verdicts that decide the outcome.
pub(super) fn deciding(report: &Report) -> String {
    let mut deciding = required_names(report, |_| true);
    if report.questions.omits_a_property() {
        deciding = deciding.replace("properties", "the properties that were asked");
    }
    if report.semantics == Semantics::Sz && deciding.contains("properties") {
        deciding += " under SZ";
    }
    deciding
}

/// The outcome alone.
pub(super) fn result(report: &Report) -> String {
    match report.outcome() {
        Verdict::Yes => {
            let (holds, steps) = (style::good("Holds"), counted(report.horizon, "step"));
            match report.required().all(|subject| report.is_unbounded(subject)) {
                // Only an SZ-model may bear out a `#sometimes`, so nothing is said of causal runs.
                true if report.semantics == Semantics::Sz => format!("{holds} with no horizon."),
                false if report.semantics == Semantics::Sz && !report.has_horizon => {
                    format!("{holds}, under SZ up to {steps} a node.")
                }
                true => format!("{holds} in every run."),
                false if report.has_horizon => format!("{holds} up to {steps} a node."),
                false => format!("{holds} in every causal run, and under SZ up to {steps} a node."),
            }
        }
        Verdict::Unknown => {
            let open = required_names(report, |verdict| verdict == Verdict::Unknown);
            let open = if open.is_empty() { "whether arithmetic fails in some run" } else { &open };
            format!("{} on {open}.", style::doubtful("Unknown"))
        }
        Verdict::No | Verdict::NotApplicable => {
            let failed = match report.questions.is_required(Subject::Consistent)
                && report.confluent() != Verdict::NotApplicable
            {
                true => required_names(report, |verdict| verdict == Verdict::No),
                false => required_names(report, |verdict| {
                    matches!(verdict, Verdict::No | Verdict::NotApplicable)
                }),
            };
            format!("{} on {failed}.", style::bad("Fails"))
        }
    }
}

/// The kinds of the required verdicts that `keep` picks.
fn required_names(report: &Report, keep: fn(Verdict) -> bool) -> String {
    let kept = report.required().filter(|subject| keep(report.verdict(*subject)));
    listed(kept.map(|subject| subject.requirement().word()).dedup(), "and")
}
