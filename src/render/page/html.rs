//! A page as HTML. Its first lines wait for the end of the command, which has the last word.

use super::inspection::{self, Inspection};
use super::prose::Prose;
use super::{Figure, Page, Row, Summary, source};
use crate::cancel::CancelToken;
use crate::pool::with_overtime;
use crate::program::Program;
use crate::query::Verdict;
use crate::render::diagram::{Diagram, legend, svg};
use crate::render::layout::{self, Block, Document};
use crate::render::markup::{Element, element};
use crate::render::style::plain;
use crate::render::verdicts;
use crate::syntax::counted;

/// A page draws no more traces than this, and says so.
const MOST_PANELS: usize = 24;

/// The page runs its own script, and fetches nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

const FIRSTS_ONLY: &str = "To save room, only first occurrences are drawn, and changes of output. \
                           What happens again at a node is in the facts of its steps.";

/// All of a page but how its command ended. The default is that of a command with no result.
#[derive(Debug, Default)]
pub(crate) struct Draft {
    title: String,
    program: Option<Program>,
    result: String,
    /// What stands above the remarks, and what below them.
    findings: Vec<Element>,
    evidence: Vec<Element>,
    data: Option<Element>,
}

/// How a command ended, and what it wrote to standard error on the way.
pub(crate) struct Ending<'a> {
    pub(crate) status: i32,
    /// Why it has no result, or no whole one.
    pub(crate) failure: Option<&'a str>,
    pub(crate) remarks: &'a [String],
}

impl Page<'_> {
    /// Once `cancel` has stopped, it leaves out what takes long, and says so.
    pub(crate) fn draft(&self, cancel: &CancelToken) -> Draft {
        let mut report = &self.text.blocks[..];
        let result = match &self.summary {
            Summary::Own(text) => text.unwrapped(),
            Summary::Last => report.last().map(Block::sentences).unwrap_or_default().join("\n"),
            Summary::First => report.iter().flat_map(Block::sentences).next().unwrap_or_default(),
        };
        let (mut inspections, prose) = (Vec::new(), Prose(self.program.as_ref()));
        let mut evidence = with_overtime(cancel, |cancel| self.drawings(&mut inspections, cancel));
        let mut findings = Vec::new();
        let in_full = |blocks: &[Block]| {
            let prose = if self.cites_elsewhere { Prose(None) } else { prose };
            prose.blocks(element("div").class("report"), blocks)
        };
        if self.rows.is_empty() && matches!(self.summary, Summary::First) {
            if let [Block::Table { rows, .. }, rest @ ..] = report
                && rows.len() == 1
            {
                report = rest;
            }
            findings.extend((!report.is_empty()).then(|| in_full(report)));
        } else {
            findings.extend(verdicts(prose, &self.rows, &self.text.notes));
            let heading = element("h2").text("The report in full");
            let section = || element("section").children([heading, in_full(report)]);
            evidence.extend((!report.is_empty()).then(section));
        }
        evidence.extend(self.program.iter().flat_map(|it| source::sections(it, &self.suspects)));
        Draft {
            title: plain(&self.title).trim_end().to_owned(),
            program: self.program.clone(),
            result,
            findings,
            evidence,
            data: Some(data(&inspections)),
        }
    }

    /// The figures that there is room for, under a legend of the signs that they have.
    fn drawings(&self, inspections: &mut Vec<Inspection>, cancel: &CancelToken) -> Vec<Element> {
        let (mut drawn, mut sections) = (Vec::new(), Vec::new());
        for figure in self.figures.iter().take_while(|_| cancel.stopped().is_none()) {
            let panels: Vec<_> = figure.panels.iter().take(MOST_PANELS - drawn.len()).collect();
            for (position, panel) in panels.iter().enumerate() {
                let other = (figure.panels.len() == 2).then(|| &figure.panels[1 - position]);
                inspections.push(inspection::inspect(panel, other, cancel));
            }
            let diagrams = Diagram::all(&panels);
            sections.extend((!diagrams.is_empty()).then(|| self.section(figure, &diagrams)));
            drawn.extend(diagrams);
        }
        let left_out = self.figures.iter().map(|one| one.panels.len()).sum::<usize>() - drawn.len();
        let left_out = (left_out > 0)
            .then(|| element("p").text(format!("Not drawn: {}.", counted(left_out, "more trace"))));
        let legend = (!drawn.is_empty()).then(|| legend(&drawn));
        let stopped = cancel.stopped().map(|stop| {
            element("p").class("notice").text(format!("Some explanations are left out: {stop}."))
        });
        itertools::chain!(stopped, legend, sections, left_out).collect()
    }

    fn section(&self, figure: &Figure<'_>, diagrams: &[Diagram]) -> Element {
        let prose = Prose(self.program.as_ref());
        let cause = (!figure.cause.is_empty())
            .then(|| prose.blocks(element("div").class("cause"), &figure.cause.blocks));
        let panels = element("div").class("panels").children(diagrams.iter().map(panel));
        let heading = prose.inline(element("h2"), &figure.caption);
        element("section").child(heading).children(cause).child(panels)
    }
}

impl Draft {
    pub(crate) fn html(self, Ending { status, failure, remarks }: &Ending<'_>) -> String {
        let prose = Prose(self.program.as_ref());
        let title = if self.title.is_empty() { "dedalus-sm" } else { &self.title };
        let sentences = failure.iter().copied().chain([self.result.as_str()]).map(str::trim_end);
        let sentences = sentences.filter(|sentence| !sentence.is_empty());
        let result = element("div").class("result").set("data-status", status);
        let result = result.children(sentences.map(|text| prose.inline(element("p"), text)));
        let result =
            result.child(element("p").class("status").text(format!("Exit status {status}")));
        let remarks = remarks.iter().map(|remark| match remark.trim_end() {
            lines if lines.contains('\n') => Document::from(lines),
            line => layout::paragraph(line),
        });
        let remarks = remarks.flat_map(|remark| remark.blocks).collect::<Vec<_>>();
        let remarks =
            (!remarks.is_empty()).then(|| prose.blocks(element("div").class("remarks"), &remarks));
        let main = element("main").children([element("h1").text(title), result]);
        let main = main.children(self.findings).children(remarks).children(self.evidence);
        let script = element("script").set("type", "module").code(include_str!("page.js"));
        let body = element("body").child(main).code(include_str!("inspector.html"));
        let body = body.children([self.data.unwrap_or_else(|| data(&[])), script]);
        let html = element("html").set("lang", "en").children([head(title), body]);
        format!("<!DOCTYPE html>\n{html}\n")
    }
}

fn head(title: &str) -> Element {
    element("head")
        .code("<meta charset=\"utf-8\">")
        .code("<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">")
        .code("<meta http-equiv=\"Content-Security-Policy\" content=\"")
        .code(POLICY)
        .code("\">")
        .child(element("title").text(title))
        .child(element("style").code(svg::STYLE).code(include_str!("page.css")))
}

fn data(inspections: &[Inspection]) -> Element {
    element("script").set("type", "application/json").set("id", "data").data(&inspections)
}

/// A verdict that does not decide the result has no colour, and says so.
fn verdicts(prose: Prose<'_>, rows: &[Row], notes: &[String]) -> Option<Element> {
    let note = |grounds| Row { name: "note".to_owned(), verdict: None, grounds, required: true };
    let notes: Vec<_> = notes.iter().cloned().map(note).collect();
    let lines = rows.iter().chain(&notes).map(|Row { name, verdict, grounds, required }| {
        let class = match verdict.filter(|_| *required) {
            Some(Verdict::Yes) => "yes",
            Some(Verdict::No) => "no",
            Some(Verdict::Unknown) => "unknown",
            Some(Verdict::NotApplicable) | None => "neither",
        };
        let word = plain(verdict.map(verdicts::word).unwrap_or_default());
        let aside = (!required).then(|| element("small").text(" (not required)"));
        element("tr").children([
            element("th").set("scope", "row").text(plain(name)),
            element("td").class(class).text(word).children(aside),
            prose.inline(element("td"), grounds),
        ])
    });
    (rows.len() + notes.len() > 0).then(|| element("table").class("verdicts").children(lines))
}

fn panel(diagram: &Diagram) -> Element {
    let (drawing, width) = svg::inline(diagram);
    let drawing = drawing.set("role", "group").set("aria-label", &diagram.title);
    let notice = diagram.firsts_only.then(|| element("p").class("notice").text(FIRSTS_ONLY));
    element("figure")
        .set("style", format!("--width: {width:.0}px"))
        .child(element("figcaption").text(&diagram.title))
        .children(notice)
        .child(drawing)
}
