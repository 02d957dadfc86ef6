//! The report of `conform`.

mod coverage;
mod page;
mod sentences;
pub(crate) mod wire;

use std::path::PathBuf;

use itertools::Itertools;

pub(crate) use self::coverage::coverage;
pub(crate) use self::sentences::past_max_int;

use self::wire::Status;
use super::{Execution, Findings, Mismatch, Outcome, Session};
use crate::query::Verdict;
use crate::render::difference::{cause, subject};
use crate::render::{layout, style, verdicts};
use crate::syntax::{counted, printable};

/// The most differences that are explained, and the most facts or messages in one cell.
const SHOWN: usize = 5;

/// The most steps of a schedule that are shown.
const STEPS: usize = 20;

/// A session, with what the command made of it.
pub(crate) struct Account<'a> {
    pub(crate) session: &'a Session,
    pub(crate) verdict: Verdict,
    pub(crate) is_suite: bool,
    /// For each result, the file that has its failing schedule. It is empty if none was saved.
    pub(crate) saved: Vec<Option<PathBuf>>,
}

impl Account<'_> {
    pub(crate) fn text(&self) -> String {
        let body = match self.session.results.as_slice() {
            [(name, findings)] if !self.is_suite => self.program(name, findings),
            _ => self.suite(),
        };
        let ending = self.ending().map(|text| layout::paragraph(&text));
        layout::sections([body, ending.unwrap_or_default(), self.conclusion()])
    }

    fn program(&self, name: &str, findings: &Findings) -> String {
        let program = findings.trial.program();
        let sizes =
            [counted(program.nodes().len(), "node"), counted(program.rules().len(), "rule")];
        let header = format!("{}   {}\n", style::heading(name), sizes.join("   "));
        let reason = sentences::reason(findings).map(|text| layout::paragraph(&text));
        let body = match &findings.outcome {
            Outcome::Agrees => vec![coverage(&findings.trial), reason.unwrap_or_default()],
            Outcome::Differs(found) => mismatch(findings, found),
            Outcome::Broke(..) => Vec::from_iter(reason),
        };
        let saved = self.saved(0).map(|path| {
            format!("Saved as {path}. To run it again, give that file to `--replay`.\n")
        });
        let unobserved = unobserved(findings).map(|text| layout::paragraph(&text));
        layout::sections(itertools::chain!([header], body, unobserved, saved))
    }

    fn suite(&self) -> String {
        let results = self.session.results.iter().map(|(name, findings)| {
            let remark = sentences::reason(findings).or_else(|| unobserved(findings));
            (name, Status::of(findings), remark.unwrap_or_default())
        });
        let left_out =
            self.session.left_out.iter().map(|name| (name, Status::NotRun, String::new()));
        let rows = results.chain(left_out).collect_vec();
        let totals = Status::ALL.iter().filter_map(|status| {
            let count = rows.iter().filter(|row| row.1 == *status).count();
            let always = [Status::Passed, Status::Failed, Status::Unsupported].contains(status);
            (always || count > 0).then(|| format!("{count} {}", status.word()))
        });
        let mut footer = format!("{}\n", totals.format(", "));
        if let Some(path) = (0..self.saved.len()).find_map(|index| self.saved(index)) {
            footer += &format!("Each failing schedule is saved for `--replay`, as in {path}.\n");
        }
        let rows =
            rows.into_iter().map(|(name, status, remark)| [name.clone(), painted(status), remark]);
        layout::sections([layout::table(&rows.collect_vec()), footer])
    }

    fn saved(&self, index: usize) -> Option<String> {
        Some(printable(&self.saved.get(index)?.as_ref()?.to_string_lossy()))
    }

    fn ending(&self) -> Option<String> {
        Some(sentences::breakdown(self.session.ending.as_ref()?, "`end`"))
    }

    fn conclusion(&self) -> String {
        format!("conforms  {}  {}\n", verdicts::word(self.verdict), self.grounds())
    }

    fn grounds(&self) -> &'static str {
        match self.verdict {
            Verdict::Yes => "every step that was tried agrees with the semantics",
            Verdict::No => "a step differs from the semantics",
            _ => "not everything could be checked",
        }
    }
}

fn painted(status: Status) -> String {
    match status {
        Status::Passed => style::good(status.word()),
        Status::Failed => style::bad(status.word()),
        _ => style::doubtful(status.word()),
    }
}

fn unobserved(findings: &Findings) -> Option<String> {
    let names = layout::some_of(&findings.unobserved, ", ", SHOWN);
    let matters = !names.is_empty() && !matches!(findings.outcome, Outcome::Broke(..));
    matters.then(|| format!("Not observed, so not compared: {names}."))
}

fn mismatch(findings: &Findings, found: &Mismatch) -> Vec<String> {
    let rows = found.differences.iter().take(SHOWN).map(|(difference, why)| {
        [
            style::bad(if difference.missing { "missing" } else { "extra" }),
            subject(difference),
            cause(findings.trial.program(), difference, *why),
        ]
    });
    let mut differences =
        format!("The runtime gets {} wrong:\n", sentences::last_step(&found.execution));
    differences += &layout::table(&rows.collect_vec());
    if let Some(more @ 1..) = found.differences.len().checked_sub(SHOWN) {
        differences += &format!("and {more} more, which `--format json` lists\n");
    }
    let history = layout::paragraph(&history(findings, found));
    vec![differences, history + &schedule(&found.execution)]
}

fn history(findings: &Findings, found: &Mismatch) -> String {
    let length = found.execution.order.len();
    let (number, of) = (findings.passed + 1, findings.trial.plan.schedules.len());
    let mut text =
        format!("Schedule {number} of {of} fails after {}", counted(found.found_at, "step"));
    if length < found.found_at {
        text += &format!(", and shrinks to {length}");
    }
    text += if found.is_shortest { ". No shorter schedule fails." } else { "." };
    if found.is_erratic {
        text += " The runtime answers differently when a schedule is repeated, so this one may not \
                 fail by itself. `init` must reset all state.";
    }
    if let Some(breakdown) = &found.breakdown {
        text = format!("{text} {}", sentences::breakdown(breakdown, "a shorter schedule"));
    }
    text
}

/// The last steps of the right run.
fn schedule(execution: &Execution) -> String {
    let Execution { trace, order, .. } = execution;
    let rows = order.iter().tail(STEPS).map(|&at| {
        let sent =
            trace[at].sent.iter().map(|one| format!("{} to {}", one.fact, trace.name(one.to)));
        [
            trace.name(at.node).to_string(),
            at.time.to_string(),
            layout::some_of(&trace[at].received, " ", SHOWN),
            layout::some_of(&trace[at].facts, " ", SHOWN),
            layout::some_of(&sent.collect_vec(), ", ", SHOWN),
        ]
    });
    let titles = ["node", "step", "receives", "should hold", "should send"].map(style::heading);
    let gap = (order.len() > STEPS).then(|| ["…", "", "", "", ""].map(String::from));
    layout::table(&itertools::chain!([titles], gap, rows).collect_vec())
}
