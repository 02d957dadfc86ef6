//! The page of `diff`.

use super::{Figure, Page, Summary};
use crate::command::diff::closest::Closest;
use crate::command::diff::report::Comparison;
use crate::query::compare::{Cause, first_difference};
use crate::render::cause;
use crate::render::diagram::Panel;
use crate::render::timeline::Room;

impl<'a> Comparison<'a> {
    pub(crate) fn page(self) -> Page<'a> {
        let untitled = || Page { title: "diff".to_owned(), ..Page::default() };
        let page = self.program.map_or_else(untitled, |program| Page::new("diff", program));
        let [left, right] = self.labels.names;
        match self.differs() {
            true => {
                page.result(format!("{left} and {right} differ.")).with(self.figure("Two traces"))
            }
            false => {
                Page { summary: Summary::Last, ..page }.with(self.figure("The same trace twice"))
            }
        }
    }

    /// Both traces with their first difference, and the rule that tells them apart.
    pub(super) fn figure(self, caption: &str) -> Figure<'a> {
        let Self { program, labels, traces, per_node } = self;
        let first = first_difference(traces).map(|at| (at, "first difference".to_owned()));
        let panels = labels.titles.into_iter().zip(traces).map(|(title, trace)| {
            Panel { program: program.cloned(), ..Panel::bare(title, trace) }.flagged(first.clone())
        });
        let cause = program.and_then(|program| {
            let found = Cause::find(program, traces, per_node)?;
            Some(cause::section(program, labels.names, traces, &found, Room::PAGE))
        });
        Figure { cause: cause.unwrap_or_default(), ..Figure::new(caption, panels) }
    }
}

impl Closest {
    pub(crate) fn page(&self) -> Page<'_> {
        let page = self.report.verdicts_page("diff");
        let Some(pair) = self.comparison() else { return Page { summary: Summary::Last, ..page } };
        let caption = self.report.caption_of_pair();
        page.result(format!("{caption}. {}", self.closeness(pair))).with(pair.figure(caption))
    }
}
