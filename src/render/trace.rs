//! One trace by itself, for the library's callers.

use super::diagram::{self, Notation, Panel};
use super::style;
use super::timeline::{self, Room};
use crate::model::trace::Trace;
use crate::program::Program;

impl Trace {
    /// A table of what is new at each step. None if it is no trace of `program`.
    pub fn to_text(&self, program: &Program) -> Option<String> {
        let crashed = self.node_traces.indices().filter(|&node| self.crashes(node));
        let legend = if self.is_lasso() { timeline::legend() } else { String::new() };
        self.is_of(program).then(|| {
            let table = timeline::single(program, "the run", self, Room::ALL);
            style::plain(table + &timeline::crashes(self, crashed)) + &style::plain(legend)
        })
    }

    /// Its space-time diagram, as an SVG document. None if it is no trace of `program`.
    pub fn to_svg(&self, program: &Program) -> Option<String> {
        let draw = || diagram::draw(Notation::Svg, &[&Panel::new("the run", program, self)]);
        self.is_of(program).then(draw)
    }

    fn is_of(&self, program: &Program) -> bool {
        let mut facts = self.steps().flat_map(|(_, step)| {
            step.shown().chain(&step.received).chain(step.sent.iter().map(|sent| &sent.fact))
        });
        self.node_traces.iter().map(|it| it.node.as_str()).eq(program.node_names())
            && facts.all(|fact| program.relations().contains_key(&fact.relation))
    }
}
