//! One HTML file that works offline: the result, the verdicts, diagrams side by side, the report
//! and the source.
//!
//! The report is the terminal's own document, and the notes are taken from it, so that a page cannot
//! lack a caveat that the terminal has.

mod html;
mod inspection;
mod lockstep;
mod prose;
mod report;
mod source;

pub(crate) use self::html::{Draft, Ending};
use super::diagram::{self, Notation, Panel};
use super::layout::Document;
use crate::data::Order;
use crate::program::Program;
use crate::query::Verdict;
use crate::syntax::Span;

/// What any command has to show. Its texts may hold the terminal's styles.
#[derive(Clone, Debug, Default)]
pub(crate) struct Page<'a> {
    pub(crate) title: String,
    pub(crate) summary: Summary,
    pub(crate) rows: Vec<Row>,
    pub(crate) figures: Vec<Figure<'a>>,
    /// The report as the terminal shows it.
    pub(crate) text: Document,
    /// The report also cites lines of a file that is not shown, so it gets no links.
    pub(crate) cites_elsewhere: bool,
    /// The program whose source is shown.
    pub(crate) program: Option<Program>,
    /// The statements to mark in that source, each with the reason.
    pub(crate) suspects: Vec<(Span, String)>,
}

/// Where the overall result is to be found.
#[derive(Clone, Debug, Default)]
pub(crate) enum Summary {
    /// At the start of the report. If the page has no rows, the whole report comes first.
    #[default]
    First,
    /// At the end of the report.
    Last,
    Own(Document),
}

/// A question, its verdict, and the grounds.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) name: String,
    pub(crate) verdict: Option<Verdict>,
    pub(crate) grounds: String,
    /// Whether the verdict has a part in the overall result.
    pub(crate) required: bool,
}

/// Traces side by side. If there are two, a step also shows what only the other has.
#[derive(Clone, Debug)]
pub(crate) struct Figure<'a> {
    pub(crate) caption: String,
    pub(crate) panels: Vec<Panel<'a>>,
    /// The rules behind what the traces show, as the terminal shows them. It may be empty.
    pub(crate) cause: Document,
    /// It comes after the others, and `--format` does not draw it.
    pub(crate) aside: bool,
}

impl<'a> Figure<'a> {
    pub(crate) fn new(
        caption: impl Into<String>,
        panels: impl IntoIterator<Item = Panel<'a>>,
    ) -> Self {
        let (caption, panels) = (caption.into(), Vec::from_iter(panels));
        Self { caption, panels, cause: Document::default(), aside: false }
    }
}

impl<'a> Page<'a> {
    /// A page on `program` with nothing but its source, titled with the command and the file.
    pub(crate) fn new(command: &str, program: &Program) -> Self {
        let file = program.sources().iter().next().map_or("", |source| source.name());
        let title = format!("{command} {file}");
        Self { title, program: Some(program.clone()), ..Self::default() }
    }

    pub(crate) fn row(
        mut self,
        name: impl Into<String>,
        verdict: impl Into<Option<Verdict>>,
        grounds: impl Into<String>,
    ) -> Self {
        let (name, verdict, grounds) = (name.into(), verdict.into(), grounds.into());
        self.rows.push(Row { name, verdict, grounds, required: true });
        self
    }

    /// Says whether the last row has a part in the overall result.
    pub(crate) fn required(mut self, required: bool) -> Self {
        if let Some(row) = self.rows.last_mut() {
            row.required = required;
        }
        self
    }

    /// Adds a figure, unless it has no panel.
    pub(crate) fn figure(
        self,
        caption: impl Into<String>,
        panels: impl IntoIterator<Item = Panel<'a>>,
    ) -> Self {
        self.with(Figure::new(caption, panels))
    }

    pub(crate) fn with(mut self, figure: Figure<'a>) -> Self {
        self.figures.extend((!figure.panels.is_empty()).then_some(figure));
        self.figures.order_by_key(|figure| figure.aside);
        self
    }

    /// Gives the overall result, which the page opens with.
    pub(crate) fn result(self, sentence: impl Into<Document>) -> Self {
        Self { summary: Summary::Own(sentence.into()), ..self }
    }

    pub(crate) fn text(self, text: Document) -> Self {
        Self { text, ..self }
    }

    /// The traces that `--format` draws.
    pub(crate) fn main_panels(&self) -> Vec<&Panel<'a>> {
        self.figures.iter().filter(|one| !one.aside).flat_map(|one| &one.panels).collect()
    }

    /// Those as one SVG document, if there are any.
    pub(crate) fn svg(&self) -> Option<String> {
        let panels = self.main_panels();
        (!panels.is_empty()).then(|| diagram::draw(Notation::Svg, &panels))
    }
}
