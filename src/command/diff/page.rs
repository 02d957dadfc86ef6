//! The page of `diff`.

use super::closest::Closest;
use crate::render::contrast::Comparison;
use crate::render::page::{Page, Summary};

impl<'a> Comparison<'a> {
    pub(super) fn page(self) -> Page<'a> {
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
}

impl Closest {
    pub(super) fn page(&self) -> Page<'_> {
        let page = self.report.verdicts_page("diff");
        let Some(pair) = self.comparison() else { return Page { summary: Summary::Last, ..page } };
        let caption = self.report.caption_of_pair();
        page.result(format!("{caption}. {}", self.closeness(pair))).with(pair.figure(caption))
    }
}
