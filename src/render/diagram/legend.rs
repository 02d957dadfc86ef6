//! What the signs of some diagrams mean, for a page. It names no sign that they lack.

use super::label::{Label, Tone};
use super::{Diagram, End, Mark, MarkKind};
use crate::render::markup::{Element, element};

pub(in crate::render) fn legend(diagrams: &[Diagram]) -> Element {
    let marks = || diagrams.iter().flat_map(|diagram| &diagram.marks);
    let mark = |has: fn(&Mark) -> bool| marks().any(has);
    let label = |has: fn(&Label) -> bool| marks().flat_map(|mark| &mark.labels).any(has);
    let arrow = |has: fn(End) -> bool| {
        diagrams.iter().flat_map(|diagram| &diagram.arrows).any(|arrow| has(arrow.end))
    };
    let signs = [
        (true, "Time runs down each node's lane, and <b>a:3</b> is step 3 of node a."),
        (label(|label| label.verb == "+"), " <b>+</b> is a fact that starts to hold."),
        (label(|label| label.verb == "−"), " <b>−</b> is a fact that stops."),
        (label(|label| label.tone == Tone::Output), " An output is <b>bold</b>."),
        (label(|label| label.tone == Tone::Flag), " <b>*</b> marks a step to look at."),
        (mark(|mark| mark.labels.is_empty()), " A dotted mark stands for steps with nothing new."),
        (
            mark(|mark| mark.kind.in_loop()),
            " The steps in the band that ends in ↻ repeat for ever.",
        ),
        (mark(|mark| mark.kind == MarkKind::Crash), " <b>✕</b> is a crash."),
        (arrow(|end| matches!(end, End::Later(_))), " A solid arrow is a message."),
        (arrow(|end| matches!(end, End::Past(_))), " A thick dashed arrow goes into the past."),
        (arrow(|end| matches!(end, End::Lost(_))), " A dotted arrow to a cross is a lost message."),
        (true, " <b>Click a step</b>, or reach it with Tab and the arrow keys, to see its facts."),
    ];
    let drawn = signs.into_iter().filter(|(is_drawn, _)| *is_drawn);
    drawn.fold(element("p").class("legend"), |legend, (_, sentence)| legend.code(sentence))
}
