//! The properties of a random program.

use super::{Column, Draft};

impl Draft {
    pub(super) fn property(&mut self) {
        let claim = self.pick(&["never", "sometimes"]);
        let mode = self.pick(&["", "", "ever ", "finally ", "recurring "]);
        let (one, other) = (self.known(), self.known());
        let (first, any) = (one.atom(), other.with("_"));
        // Under `ever`, only input may be negated.
        let absent = if mode == "ever " { "First()" } else { &any };
        let body = match self.pick(&[0, 1, 2, 3, 4, 5, 6]) {
            0 => first,
            1 => format!("{first}, {}", other.atom()),
            2 => format!("{first}, not {absent}"),
            3 => format!("Node(x), not {absent}@x"),
            4 if self.nodes.len() > 1 => format!("{first}@x, {any}@y, x != y"),
            5 if self.nodes.len() > 1 => format!("{first}@x, Node(y), not {absent}@y, x != y"),
            _ if one.column == Column::Absent => format!("{first}@x, {any}@y"),
            _ => format!("{}@x, {}@y, i != j", one.with("i"), one.with("j")),
        };
        let number = self.lines.len();
        self.say(format!("#{claim} \"p{number}\": {mode}{body}."));
    }
}
