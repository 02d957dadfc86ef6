//! The verdict on a log or an output, as text and as a page.

mod coverage;
mod reason;
pub(crate) mod wire;

use std::fmt;

use self::reason::Account;
use super::{Finding, Judgement, Subject};
use crate::model::trace::Trace;
use crate::render::diagram::Panel;
use crate::render::page::Page;
use crate::render::timeline::{self, Room};
use crate::render::{layout, verdicts};

/// A longer SZ-model is not shown as a table.
const MOST_STEPS: usize = 100;

pub(crate) fn text(judgement: &Judgement) -> String {
    let Account { headline, rows } = reason::account(judgement);
    let verdict = ["accepted".to_owned(), verdicts::word(judgement.accepted()), headline];
    let observed = match &judgement.subject {
        Subject::Log(log) => Some(("observed", coverage::sentence(log))),
        Subject::Output(_) => None,
    };
    let rows = rows.into_iter().chain(observed).map(|(name, text)| [name.to_owned(), text]);
    let under_sz = judgement.under_sz().filter(|trace| trace.horizon() <= MOST_STEPS);
    let table = |trace| timeline::single(&judgement.program, "under SZ", trace, Room::SCREEN);
    layout::sections([
        layout::table(&[verdict]),
        layout::table(&rows.collect::<Vec<_>>()),
        under_sz.map(table).unwrap_or_default(),
    ])
}

pub(crate) fn page(judgement: &Judgement) -> Page<'_> {
    let run: Option<(&str, &Trace)> = match &judgement.finding {
        Finding::Accepted(witness) => Some(("a run that fits", witness)),
        Finding::Rejected(rejection) => Some(("the run up to the fault", &rejection.run)),
        Finding::NoSuchOutput { nearest, .. } => {
            nearest.as_ref().map(|(_, lasso)| ("a run with another output", lasso))
        }
        Finding::Unknown(_) => None,
    };
    let under_sz = judgement.under_sz().map(|trace| ("an SZ-model that fits", trace));
    let fault = judgement.rejection().map(|found| (found.at, "rejected here".to_owned()));
    let traces = run.into_iter().chain(under_sz).zip([fault, None]);
    let traces = traces.filter(|((_, trace), _)| trace.horizon() > 0);
    let panels = traces
        .map(|((title, trace), fault)| Panel::new(title, &judgement.program, trace).flagged(fault));
    Page::new("verify", &judgement.program).figure("Runs", panels)
}

impl fmt::Display for Judgement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", anstream::adapter::strip_str(&text(self)))
    }
}
