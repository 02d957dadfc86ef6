//! The lines of text beside a mark.

use itertools::Itertools;
use textwrap::core::Word;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::Panel;
use super::news::News;
use crate::data::{Fact, NodeId, Time};
use crate::model::trace::{NodeTrace, StepId};
use crate::render::account::Unsent;
use crate::render::narration::brief;

/// A verb, its facts and what follows them: "sends B into the past".
#[derive(Clone, Debug)]
pub(super) struct Label {
    pub(super) tone: Tone,
    pub(super) verb: String,
    facts: Vec<Fact>,
    manner: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tone {
    /// A send or a receipt, which an arrow may show as well.
    Message,
    Change,
    Output,
    /// A fault, or a message into the past.
    Alarm,
    /// What the report says of the step.
    Flag,
}

impl Label {
    fn new<'a>(
        tone: Tone,
        verb: &str,
        facts: impl IntoIterator<Item = &'a Fact>,
        manner: &'static str,
    ) -> Option<Self> {
        let facts = facts.into_iter().unique().cloned().collect_vec();
        (!facts.is_empty()).then(|| Self { tone, verb: verb.to_owned(), facts, manner })
    }

    pub(super) fn plain(tone: Tone, words: impl Into<String>) -> Self {
        Self { tone, verb: words.into(), facts: Vec::new(), manner: "" }
    }

    pub(super) fn of_step(panel: &Panel<'_>, at: StepId, news: &News<'_>) -> Vec<Self> {
        let flags = panel.flags.iter().filter(|(step, _)| *step == at).unique();
        let flags = flags.map(|(_, words)| Self::plain(Tone::Flag, format!("* {words}")));
        let (outputs, others): (Vec<_>, Vec<_>) =
            news.gained.iter().copied().partition(|fact| panel.is_output(fact));
        let unsent = if panel.trace.is_lasso() { "from a later round" } else { "with no sender" };
        let gets = |tone, how: Unsent| {
            Self::new(
                tone,
                "gets",
                news.unsent.iter().filter(|it| it.0 == how).map(|it| it.1),
                how.words(),
            )
        };
        let labels = [
            news.restarted.then(|| Self::plain(Tone::Alarm, "restarts")),
            gets(Tone::Alarm, Unsent::Notice),
            gets(Tone::Change, Unsent::Replay),
            gets(Tone::Change, Unsent::Repeat),
            Self::new(Tone::Alarm, "gets", news.from_future.iter().map(|m| m.1), "from the future"),
            Self::new(Tone::Alarm, "gets", news.borrowed.clone(), unsent),
            Self::new(Tone::Message, "gets", news.arrivals.iter().map(|m| m.1), ""),
            Self::new(Tone::Change, "chooses", news.chosen.clone(), ""),
            Self::new(Tone::Change, "+", others, ""),
            Self::new(Tone::Output, "+", outputs, ""),
            Self::new(Tone::Change, "−", news.dropped.clone(), ""),
            Self::new(Tone::Message, "sends", news.sent.clone(), ""),
            Self::new(Tone::Alarm, "sends", news.into_past.clone(), "into the past"),
            Self::new(Tone::Alarm, "sends", news.lost.iter().map(|m| m.1), "(lost)"),
        ];
        flags.chain(labels.into_iter().flatten()).collect()
    }

    /// What stands at the end of a lane whose loop begins at `start`.
    pub(super) fn of_loop(panel: &Panel<'_>, lane: &NodeTrace, start: Time) -> Vec<Self> {
        let back = Self::plain(Tone::Change, format!("back to {start}"));
        let kept = lane.ultimate().filter(|fact| panel.is_output(fact));
        let output = Self::new(Tone::Output, "output", kept, "");
        let none = || panel.program.as_ref().map(|_| Self::plain(Tone::Change, "no output"));
        [back].into_iter().chain(output.or_else(none)).collect()
    }

    /// At most `most` lines of about `room` columns, and then a count of the facts left out.
    pub(super) fn lines(&self, room: usize, most: usize) -> Vec<String> {
        let mut lines = wrapped(&self.verb, &self.facts, room, most);
        match lines.last_mut() {
            _ if self.manner.is_empty() => {}
            Some(last) if last.width() + self.manner.len() < room => {
                *last += &format!(" {}", self.manner);
            }
            _ => lines.push(self.manner.to_owned()),
        }
        lines
    }
}

/// The facts on an arrow, in one line.
pub(super) fn list(facts: &[Fact], room: usize) -> String {
    wrapped("", facts, room, 1).concat().trim_start().to_owned()
}

fn wrapped(verb: &str, facts: &[Fact], room: usize, most: usize) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), shortened(verb.to_owned(), 2 * room));
    for (index, fact) in facts.iter().enumerate() {
        let fact = shortened(brief(fact).to_string(), room);
        if index > 0 && line.width() + fact.width() >= room {
            if lines.len() + 1 == most {
                line += &format!(" …{} more", facts.len() - index);
                break;
            }
            lines.push(std::mem::replace(&mut line, " ".to_owned()));
        }
        line += &format!(" {fact}");
    }
    lines.push(line);
    lines
}

/// `text`, or as much of its start and its end as `room` columns take. Long names often differ only
/// at their ends.
fn shortened(text: String, room: usize) -> String {
    if text.width() <= room {
        return text;
    }
    let end = fitting(text.chars().rev(), room / 3);
    let start = fitting(text.chars(), room - room / 3 - 1);
    start.into_iter().chain(['…']).chain(end.into_iter().rev()).collect()
}

fn fitting(characters: impl Iterator<Item = char>, room: usize) -> Vec<char> {
    let mut used = 0;
    let fitting = characters.take_while(|c| {
        used += c.width().unwrap_or(0);
        used <= room
    });
    fitting.collect()
}

/// The name above a lane, in lines of `room` columns. One that is too long for three lines is cut,
/// and then its number tells it from the others.
pub(super) fn heading(name: &str, node: NodeId, room: usize) -> Vec<String> {
    let broken = |text: &str| {
        Word::from(text).break_apart(room).map(|line| line.word.to_owned()).collect_vec()
    };
    match broken(name) {
        lines if lines.len() <= 3 => lines,
        _ => {
            let mut lines = broken(&shortened(name.to_owned(), 2 * room));
            lines.push(format!("(node {})", node.index() + 1));
            lines
        }
    }
}
