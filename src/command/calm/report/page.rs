//! The report of `calm` as a page.

use super::{evidence, scope, verdicts};
use crate::command::calm::classes::order::points_of_order;
use crate::command::calm::notion::Notion;
use crate::command::calm::verdicts::{Findings, Judgement};
use crate::render::diagram::Panel;
use crate::render::page::{Page, Summary};

/// The verdicts and the points of order, and then the runs of each witness.
pub(crate) fn page(findings: &Findings) -> Page<'_> {
    let program = findings.scope.program();
    let cites_elsewhere = findings.scope.spec().is_some();
    let page = Page { summary: Summary::Last, cites_elsewhere, ..Page::new("calm", program) };
    let mut page = page.row("searched", None, scope::searched(findings));
    for notion in findings.scope.notions() {
        page = page
            .row(notion.to_string(), findings.holds(notion), verdicts::reason(findings, notion))
            .required(findings.scope.required.contains(&notion));
    }
    for point in points_of_order(program) {
        let grounds = format!("{}: {}", program.cite(point.span), point.text);
        page = page.row("point of order", None, grounds);
    }
    evidence::failures(findings).fold(page, |page, (notion, judgement)| {
        let caption = format!("Against {notion}: {}", evidence::claim(notion, judgement));
        page.figure(caption, panels(notion, judgement))
    })
}

fn panels(notion: Notion, judgement: &Judgement) -> impl Iterator<Item = Panel<'_>> {
    evidence::titles(notion).iter().zip(&judgement.witnesses).filter_map(|(title, witness)| {
        let (input, output) = (evidence::input(&witness.program), evidence::output(witness));
        let title = format!("{title}: input {input}, output {output}");
        Some(Panel::new(title, &witness.program, witness.trace.as_ref()?))
    })
}
