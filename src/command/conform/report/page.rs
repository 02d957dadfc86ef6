//! The report of `conform` as a page.

use super::{Account, sentences};
use crate::render::diagram::Panel;
use crate::render::page::{Figure, Page};
use crate::render::{layout, verdicts};

impl Account<'_> {
    /// The verdict, and each failing schedule as the semantics runs it.
    pub(crate) fn page(&self) -> Page<'_> {
        let page = match self.session.results.as_slice() {
            [(_, findings)] => Page::new("conform", findings.trial.program()),
            _ => Page { title: "conform".to_owned(), ..Page::default() },
        };
        let verdict = ["conforms".into(), verdicts::word(self.verdict), self.grounds().into()];
        let page = page.result(layout::table(&[verdict]));
        self.session.results.iter().fold(page, |page, (name, findings)| {
            let Some(run) = findings.failing_run() else { return page };
            let last = run.order.last().map(|&at| (at, "the runtime fails here".to_owned()));
            let panel = Panel::new(name, findings.trial.program(), &run.trace).flagged(last);
            let cause = layout::paragraph(&sentences::reason(findings).unwrap_or_default());
            page.with(Figure {
                cause,
                ..Figure::new("A failing schedule, as it should go", [panel])
            })
        })
    }
}
