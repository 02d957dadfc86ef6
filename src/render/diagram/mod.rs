//! Space-time diagrams: a lane for each node, with time running down, and an arrow for a message.
//!
//! A [`Diagram`] says what is drawn and in which row. Three printers write it out.

mod dot;
mod folding;
mod geometry;
mod label;
mod legend;
mod mermaid;
mod news;
mod route;
pub(super) mod svg;

use self::label::{Label, Tone};
pub(super) use self::legend::legend;
use crate::data::{Fact, NodeId, PerNode, Time};
use crate::model::trace::{StepId, Trace};
use crate::program::Program;
use crate::render::narration::range;

/// The columns of a label for Graphviz and Mermaid. More give wider and shorter diagrams.
const ROOM: usize = 32;

/// A trace under its title.
#[derive(Clone, Debug)]
pub(crate) struct Panel<'a> {
    pub(crate) title: String,
    /// Without it, no fact is known to be input or output, and none can be explained.
    pub(crate) program: Option<Program>,
    pub(crate) trace: &'a Trace,
    /// In Molly's model, the program of one node that stands for the whole network, and its trace.
    /// They explain the facts in place of `program`.
    pub(crate) lockstep: Option<(&'a Program, &'a Trace)>,
    /// Words that point a reader to a step.
    pub(crate) flags: Vec<(StepId, String)>,
}

impl<'a> Panel<'a> {
    /// The lanes of `trace` must be the nodes of `program`.
    pub(crate) fn new(title: impl Into<String>, program: &Program, trace: &'a Trace) -> Self {
        Self { program: Some(program.clone()), ..Self::bare(title, trace) }
    }

    pub(crate) fn bare(title: impl Into<String>, trace: &'a Trace) -> Self {
        Self { title: title.into(), program: None, trace, lockstep: None, flags: Vec::new() }
    }

    /// A flag on a step that the trace lacks is not drawn.
    pub(crate) fn flagged(mut self, flags: impl IntoIterator<Item = (StepId, String)>) -> Self {
        self.flags.extend(flags);
        self
    }
}

/// A language in which diagrams are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Notation {
    Svg,
    Dot,
    Mermaid,
}

/// One document with a diagram for each panel.
pub(crate) fn draw(notation: Notation, panels: &[&Panel<'_>]) -> String {
    let diagrams = Diagram::all(panels);
    match notation {
        Notation::Svg => svg::document(&diagrams),
        Notation::Dot => dot::document(&diagrams),
        Notation::Mermaid => mermaid::document(&diagrams),
    }
}

pub(super) struct Diagram {
    pub(super) title: String,
    /// What happens at a node again is left out, unless its output changes.
    pub(super) firsts_only: bool,
    /// The name of each node.
    lanes: PerNode<String>,
    /// Lane by lane, from top to bottom.
    marks: Vec<Mark>,
    arrows: Vec<Arrow>,
    /// How many messages arrive without an arrow, since they bring nothing new.
    repeats: usize,
}

/// A point on a lane.
struct Mark {
    node: NodeId,
    kind: MarkKind,
    /// Below that of every mark that comes before it, unless through a message into the past.
    row: usize,
    labels: Vec<Label>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum MarkKind {
    /// One step, or several at which nothing new happens.
    Steps {
        first: Time,
        last: Time,
        in_loop: bool,
    },
    /// After the last step, the node goes back to this one.
    Loop(Time),
    Crash,
}

/// The messages between two steps.
struct Arrow {
    /// A position among the marks.
    from: usize,
    end: End,
    facts: Vec<Fact>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum End {
    /// At this mark.
    Later(usize),
    /// At this mark, which leads to the sending.
    Past(usize),
    /// Nowhere, on the way to this node.
    Lost(NodeId),
}

impl MarkKind {
    /// What stands in the mark itself.
    fn sign(self) -> String {
        match self {
            Self::Steps { first, last, .. } => range(first, last),
            Self::Loop(_) => "↻".to_owned(),
            Self::Crash => "✕".to_owned(),
        }
    }

    fn in_loop(self) -> bool {
        matches!(self, Self::Steps { in_loop: true, .. } | Self::Loop(_))
    }
}

impl Mark {
    /// Its labels for Graphviz and Mermaid. What a step gets stands on its arrows there, but a
    /// message in flight has none.
    fn lines_beside_arrows(&self) -> impl Iterator<Item = String> {
        let labels =
            self.labels.iter().filter(|one| one.tone != Tone::Message || one.verb == "sends");
        labels.flat_map(|label| label.lines(ROOM, 3))
    }
}

impl Diagram {
    /// What a reader must know of what is left out.
    fn footnotes(&self) -> Vec<String> {
        let firsts = self.firsts_only.then(|| "only first occurrences are drawn".to_owned());
        let repeats = crate::syntax::counted(self.repeats, "repeated message");
        let repeats = (self.repeats > 0).then(|| format!("not drawn: {repeats}"));
        firsts.into_iter().chain(repeats).collect()
    }
}
