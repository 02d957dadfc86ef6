//! The rules of a random program.

use itertools::Itertools;

use super::{Column, Draft, Made};

impl Draft {
    /// A message that needs no other message.
    pub(super) fn source(&mut self) {
        let column = self.pick(&[Column::Absent, Column::Absent, Column::Number, Column::Node]);
        let value = match column {
            Column::Absent => None,
            Column::Number => Some("R(v)".into()),
            Column::Node => Some("Id(w)".into()),
        };
        let sender = self.chance(0.5).then(|| "First()".into());
        let when = self.moment();
        let message = self.make('m', column);
        self.send(&message.atom(), [value, sender, when].into_iter().flatten().collect());
        self.maybe_persist(message, 0.25);
    }

    /// A literal that holds at some steps only, or `None` for all of them.
    fn moment(&mut self) -> Option<String> {
        let (support, literal) = self.pick(&[
            ("", ""),
            ("", ""),
            ("", "Start()"),
            ("", "not Start()"),
            ("started()@next <- Id(x).", "not started()"),
            ("started()@next <- Id(x).", "not started()"),
            ("started()@next <- Id(x).", "started()"),
            ("odd()@next <- not odd().", "odd()"),
            ("odd()@next <- not odd().", "not odd()"),
            ("Go()@0.", "Go()"),
            ("#node a { Late()@1. }", "Late()"),
        ]);
        self.lines.extend((!support.is_empty()).then(|| support.into()));
        (!literal.is_empty()).then(|| literal.into())
    }

    fn send(&mut self, head: &str, mut body: Vec<String>) {
        let has_sender = body.iter().any(|literal| literal.ends_with("(w)") && !is_not(literal));
        let (addressee, binding) = match self.pick(&[0, 0, 1, 1, 2, 3, 4, 5]) {
            0 => ("y", "Id(y)"),
            1 => ("y", "Next(y)"),
            2 => ("y", "Node(y)"),
            3 if self.nodes.len() > 1 => ("y", "Node(y), not Id(y)"),
            4 if has_sender => ("w", "Node(w)"),
            _ => ("y", "y = \"a\""),
        };
        body.push(binding.into());
        self.say(format!("{head} | {addressee} <- {}.", body.join(", ")));
    }

    fn maybe_persist(&mut self, made: Made, probability: f64) {
        if !self.chance(probability) {
            return;
        }
        if self.chance(0.8) {
            self.say(format!("#persist {}.", made.name()));
        } else {
            let (atom, until) = (made.atom(), self.known().with("_"));
            self.say(format!("{atom}@next <- {atom}, not {until}."));
        }
    }

    pub(super) fn reaction(&mut self) {
        let idioms: [fn(&mut Self); 14] = [
            Self::derive,
            Self::derive,
            Self::derive,
            Self::derive,
            Self::absence,
            Self::absence,
            Self::first_wins,
            Self::relay,
            Self::relay,
            Self::feed_back,
            Self::aggregate,
            Self::aggregate,
            Self::arithmetic,
            Self::recursion,
        ];
        self.pick(&idioms)(self);
    }

    /// Safe literals, and a column that they bind.
    fn body(&mut self) -> (Vec<String>, Column) {
        let positive = (0..self.pick(&[1, 1, 2])).map(|_| self.known()).collect_vec();
        let mut body = positive.iter().map(|made| made.atom()).unique().collect_vec();
        let binds = |column| positive.iter().any(|made| made.column == column);
        let other = self.known();
        if self.chance(0.4) && !body.contains(&other.atom()) {
            let atom = if binds(other.column) { other.atom() } else { other.with("_") };
            body.push(format!("not {atom}"));
        }
        if self.chance(0.3) {
            let on_numbers = ["v > 1", "v != 2", "v mod 2 == 1", "R(v)", "not R(v + 1)"];
            body.extend(binds(Column::Number).then(|| self.pick(&on_numbers).into()));
            let on_nodes = ["Id(w)", "not Id(w)", "w != \"b\"", "Id(x), x < w"];
            body.extend(binds(Column::Node).then(|| self.pick(&on_nodes).into()));
        }
        if self.chance(0.2) {
            body.extend(self.moment());
        }
        let column = if self.chance(0.6) { positive[0].column } else { Column::Absent };
        (body, column)
    }

    fn derive(&mut self) {
        let (body, column) = self.body();
        let (made, when) = (self.make('p', column), self.pick(&["", "", "@next"]));
        self.say(format!("{}{when} <- {}.", made.atom(), body.join(", ")));
        if column == Column::Number && self.chance(0.15) {
            let when = self.pick(&["", "@0", "@1"]);
            self.say(format!("{}{when}.", made.with("1")));
        }
        self.maybe_persist(made, 0.5);
    }

    fn absence(&mut self) {
        let absent = self.known();
        let range = if absent.column == Column::Node { "Node(w)" } else { "R(v)" };
        let column = self.pick(&[Column::Absent, absent.column]);
        let (made, when) = (self.make('n', column), self.pick(&["", "", "@next"]));
        self.say(format!("{}{when} <- {range}, not {}.", made.atom(), absent.atom()));
        self.maybe_persist(made, 0.4);
    }

    fn first_wins(&mut self) {
        let offer = self.known();
        let won = self.make('w', offer.column);
        self.say(format!("{}@next <- {}, not {}.", won.atom(), offer.atom(), won.with("_")));
        self.maybe_persist(won, 0.9);
    }

    /// A reply, perhaps behind a send-once guard.
    fn relay(&mut self) {
        let (mut body, column) = self.body();
        if self.chance(0.4) {
            let sent = self.make('s', Column::Absent);
            self.say(format!("{}@next <- {}.", sent.atom(), body.join(", ")));
            self.say(format!("#persist {}.", sent.name()));
            body.push(format!("not {}", sent.atom()));
        }
        let message = self.make('m', column);
        self.send(&message.atom(), body);
        self.maybe_persist(message, 0.3);
    }

    /// One more rule for a relation that exists: a forwarded token, a retry, a prophecy.
    fn feed_back(&mut self) {
        let target = self.pick(&self.made.clone());
        let (mut body, _) = if self.chance(0.5) { self.body() } else { (vec![], Column::Absent) };
        let bound = match target.column {
            _ if body.is_empty() => target.atom(),
            Column::Absent => "Id(x)".into(),
            Column::Number => "R(v)".into(),
            Column::Node => "Id(w)".into(),
        };
        body.push(bound);
        if target.letter == 'm' {
            self.send(&target.atom(), body);
        } else {
            self.say(format!("{}@next <- {}.", target.atom(), body.join(", ")));
        }
    }

    /// A relation of numbers, and a body that binds `v` to them.
    fn numbers(&mut self) -> String {
        let known = self.known();
        match known.column {
            Column::Number => known.atom(),
            Column::Absent | Column::Node => format!("{}, R(v)", known.atom()),
        }
    }

    fn aggregate(&mut self) {
        let body = self.numbers();
        let (term, column) = if body.contains("(w)") {
            let on_nodes = [("count<w>", Column::Number), ("sum<v, w>", Column::Number)];
            self.pick(&[on_nodes[0], on_nodes[1], ("min<w>", Column::Node)])
        } else {
            (self.pick(&["count<v>", "sum<v>", "min<v>", "max<v>"]), Column::Number)
        };
        let letter = self.pick(&['g', 'g', 'g', 'm']);
        let made = self.make(letter, column);
        if letter == 'm' {
            self.send(&made.with(term), vec![body]);
        } else {
            let when = self.pick(&["", "", "@next"]);
            self.say(format!("{}{when} <- {body}.", made.with(term)));
        }
        self.maybe_persist(made, 0.3);
    }

    /// Now and then it divides by zero, overflows, or counts for ever.
    fn arithmetic(&mut self) {
        let body = self.numbers();
        let made = self.make('k', Column::Number);
        let term =
            self.pick(&["v + 1", "0", "v * v - 1", "-v", "v / 2", "2 / v", "v * 1073741824"]);
        self.say(format!("{} <- {body}.", made.with(term)));
        let (next, guard) = self.pick(&[
            ("v", ""),
            ("v + 1", ", v < 2"),
            ("v + 1", ", v < 2"),
            ("(v + 1) mod 2", ""),
            ("v + 1", ""),
        ]);
        if self.chance(0.6) {
            self.say(format!("{}@next <- {}{guard}.", made.with(next), made.atom()));
        }
    }

    /// Deductive rules that support each other.
    fn recursion(&mut self) {
        let (body, column) = self.body();
        let (one, other) = (self.make('r', column).atom(), self.make('r', column).atom());
        self.say(format!("{one} <- {}.", body.join(", ")));
        self.say(format!("{other} <- {one}."));
        self.say(format!("{one} <- {other}."));
    }
}

fn is_not(literal: &str) -> bool {
    literal.starts_with("not ")
}
