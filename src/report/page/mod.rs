//! One HTML file that works offline: verdicts, diagrams side by side, and the source.

mod check;
mod diff;
mod inspection;
mod source;

use self::inspection::Inspection;
use super::diagram::{Diagram, Panel, svg};
use super::markup::{Element, element};
use super::verdicts;
use crate::analysis::Verdict;
use crate::program::Program;
use crate::syntax::counted;

/// A page draws no more traces than this, and says so.
const MOST_PANELS: usize = 24;

/// A diagram shrinks to this share of its width before it moves below its neighbour, or scrolls.
const LEAST_SCALE: f64 = 0.75;

/// The page runs its own script, and fetches nothing.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

/// What any command has to show. Its texts may hold the terminal's styles, which are dropped.
#[derive(Clone, Debug, Default)]
pub(crate) struct Page<'a> {
    pub(crate) title: String,
    pub(crate) rows: Vec<Row>,
    pub(crate) figures: Vec<Figure<'a>>,
    /// The report as the terminal shows it, if it says more than the rows do.
    pub(crate) text: String,
    /// The program whose source is shown.
    pub(crate) program: Option<Program>,
}

/// A question, its verdict, and the grounds.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) name: String,
    pub(crate) verdict: Option<Verdict>,
    pub(crate) grounds: String,
}

/// Traces side by side. If there are two, a step also shows what only the other has.
#[derive(Clone, Debug)]
pub(crate) struct Figure<'a> {
    pub(crate) caption: String,
    pub(crate) panels: Vec<Panel<'a>>,
    /// The rules behind what the traces show, as the terminal shows them. It may be empty.
    pub(crate) cause: String,
    /// Only the page has it, and `--format` does not draw it.
    pub(crate) aside: bool,
}

impl<'a> Figure<'a> {
    pub(crate) fn new(
        caption: impl Into<String>,
        panels: impl IntoIterator<Item = Panel<'a>>,
    ) -> Self {
        let (caption, panels) = (caption.into(), Vec::from_iter(panels));
        Self { caption, panels, cause: String::new(), aside: false }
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
        self.rows.push(Row { name: name.into(), verdict: verdict.into(), grounds: grounds.into() });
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

    /// The same, for a figure of less interest, which comes after the others.
    pub(crate) fn aside(
        self,
        caption: impl Into<String>,
        panels: impl IntoIterator<Item = Panel<'a>>,
    ) -> Self {
        self.with(Figure { aside: true, ..Figure::new(caption, panels) })
    }

    pub(crate) fn with(mut self, figure: Figure<'a>) -> Self {
        self.figures.extend((!figure.panels.is_empty()).then_some(figure));
        self.figures.sort_by_key(|figure| figure.aside);
        self
    }

    /// The overall result, for a command whose report has no sentence that gives it.
    pub(crate) fn result(self, sentence: impl Into<String>) -> Self {
        self.row("result", None, sentence)
    }

    pub(crate) fn text(self, text: String) -> Self {
        Self { text, ..self }
    }

    /// The traces that `--format` draws.
    pub(crate) fn main_panels(&self) -> Vec<&Panel<'a>> {
        self.figures.iter().filter(|one| !one.aside).flat_map(|one| &one.panels).collect()
    }

    pub(crate) fn html(&self) -> String {
        let mut inspections = Vec::new();
        let figures: Vec<_> =
            self.figures.iter().filter_map(|one| self.section(one, &mut inspections)).collect();
        let left_out =
            self.figures.iter().map(|one| one.panels.len()).sum::<usize>() - inspections.len();
        let left_out = (left_out > 0)
            .then(|| element("p").text(format!("Not drawn: {}.", counted(left_out, "more trace"))));
        let main = element("main")
            .child(element("h1").text(plain(self.title.trim_end())))
            .children((!self.rows.is_empty()).then(|| self.verdicts()))
            .children((!figures.is_empty()).then(|| element("p").class("legend").code(LEGEND)))
            .children(figures.into_iter().chain(left_out))
            .children((!self.text.is_empty()).then(|| self.report()))
            .children(self.program.iter().flat_map(source::sections));
        let data = element("script").set("type", "application/json").set("id", "data");
        let script = element("script").set("type", "module").code(include_str!("page.js"));
        let body = element("body").child(main).code(include_str!("inspector.html"));
        let body = body.child(data.data(&inspections)).child(script);
        format!(
            "<!DOCTYPE html>\n{}\n",
            element("html").set("lang", "en").children([self.head(), body])
        )
    }

    fn head(&self) -> Element {
        element("head")
            .code("<meta charset=\"utf-8\">")
            .code("<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">")
            .code("<meta http-equiv=\"Content-Security-Policy\" content=\"")
            .code(POLICY)
            .code("\">")
            .child(element("title").text(plain(&self.title)))
            .child(element("style").code(svg::STYLE).code(include_str!("page.css")))
    }

    fn verdicts(&self) -> Element {
        let rows = self.rows.iter().map(|Row { name, verdict, grounds }| {
            let class = match verdict {
                Some(Verdict::Yes) => "yes",
                Some(Verdict::No) => "no",
                Some(Verdict::Unknown) => "unknown",
                Some(Verdict::NotApplicable) | None => "neither",
            };
            let word = plain(&verdict.map(verdicts::word).unwrap_or_default());
            element("tr").children([
                element("th").set("scope", "row").text(plain(name)),
                element("td").class(class).text(word),
                self.linked(element("td"), grounds),
            ])
        });
        element("table").class("verdicts").children(rows)
    }

    fn report(&self) -> Element {
        let text = self.linked(element("pre"), &self.text);
        element("section").children([element("h2").text("The report in full"), text])
    }

    fn section(&self, figure: &Figure<'_>, inspections: &mut Vec<Inspection>) -> Option<Element> {
        let cause = (!figure.cause.is_empty())
            .then(|| self.linked(element("pre").class("cause"), &figure.cause));
        let heading = element("h2").text(plain(&figure.caption));
        Some(element("section").child(heading).children(cause).child(panels(figure, inspections)?))
    }

    fn linked(&self, parent: Element, styled: &str) -> Element {
        source::linked(parent, &plain(styled), self.program.as_ref())
    }
}

const LEGEND: &str = include_str!("legend.html");

/// Draws the panels that there is still room for, and adds what the script needs of each.
fn panels(figure: &Figure<'_>, inspections: &mut Vec<Inspection>) -> Option<Element> {
    let room = MOST_PANELS.checked_sub(inspections.len()).filter(|&room| room > 0)?;
    let panels = figure.panels.iter().take(room).enumerate().map(|(position, panel)| {
        let other = (figure.panels.len() == 2).then(|| &figure.panels[1 - position]);
        inspections.push(inspection::inspect(panel, other));
        let (drawing, width) = svg::inline(&Diagram::new(panel));
        let least = width * LEAST_SCALE;
        let drawing = drawing.set("role", "group").set("aria-label", &panel.title);
        let caption = element("figcaption").text(&panel.title);
        let sizes = format!("--width: {width:.0}px; --least: {least:.0}px");
        element("figure").set("style", sizes).children([caption, drawing])
    });
    Some(element("div").class("panels").children(panels))
}

fn plain(styled: &str) -> String {
    anstream::adapter::strip_str(styled).to_string()
}
