//! The program's text, with a target for each line that an explanation may cite.

use crate::program::Program;
use crate::render::markup::{Element, element};
use crate::syntax::{Span, counted};

/// A file of facts may be very long. A rule past this line is still quoted where it is cited.
const MOST_LINES: usize = 5000;

pub(super) fn sections(
    program: &Program,
    suspects: &[(Span, String)],
) -> impl Iterator<Item = Element> {
    program.sources().iter().enumerate().map(move |(file, source)| {
        let written = || source.lines().filter(|bytes| bytes.start < source.text().len());
        let lines = written().take(MOST_LINES).zip(1..).map(|(bytes, number)| {
            let line = source.text()[bytes].replace('\t', "    ");
            let item = element("li").set("id", target(file, number)).text(line);
            let own = suspects
                .iter()
                .filter(|(site, _)| site.file == file && source.line(site.start) == number);
            let reasons: Vec<_> = own.map(|(_, why)| element("em").text(why)).collect();
            if reasons.is_empty() { item } else { item.class("suspect").children(reasons) }
        });
        let rest = written().count().saturating_sub(MOST_LINES);
        let rest =
            (rest > 0).then(|| element("p").text(format!("… and {}", counted(rest, "more line"))));
        let listing = element("ol").class("source").children(lines);
        element("section").children([element("h2").text(source.name()), listing]).children(rest)
    })
}

/// The `id` of the line on which `span` starts.
pub(super) fn target_of(program: &Program, span: Span) -> String {
    target(span.file, program.sources().place(span).1)
}

fn target(file: usize, line: usize) -> String {
    format!("file-{file}-line-{line}")
}

/// Adds `text` to `parent`, with a link for each line of the program that it cites.
pub(super) fn linked(mut parent: Element, text: &str, program: Option<&Program>) -> Element {
    let mut written = 0;
    for (start, _) in text.match_indices("line ") {
        let starts_word = start >= written && !text[..start].ends_with(continues_word);
        let cited = program.filter(|_| starts_word).and_then(|p| citation(p, &text[start..]));
        if let Some((length, target)) = cited {
            let link = element("a").set("href", format!("#{target}"));
            parent = parent.text(&text[written..start]).child(link.text(&text[start..][..length]));
            written = start + length;
        }
    }
    parent.text(&text[written..])
}

/// The length and the target of what [`Program::cite`] wrote at the start of `text`.
fn citation(program: &Program, text: &str) -> Option<(usize, String)> {
    let digits = text.strip_prefix("line ")?;
    let rest = digits.trim_start_matches(|c: char| c.is_ascii_digit());
    let line: usize = digits[..digits.len() - rest.len()].parse().ok()?;
    let mut sources = program.sources().iter().enumerate();
    let (file, source, rest) = match rest.strip_prefix(" of ") {
        None => sources.next().map(|(file, source)| (file, source, rest))?,
        Some(name) => {
            let named =
                sources.filter_map(|(file, one)| Some((file, one, name.strip_prefix(one.name())?)));
            named.min_by_key(|(.., rest)| rest.len())?
        }
    };
    let is_shown = (1..=MOST_LINES).contains(&line) && source.lines().nth(line - 1).is_some();
    (is_shown && !rest.starts_with(continues_word))
        .then(|| (text.len() - rest.len(), target(file, line)))
}

fn continues_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
