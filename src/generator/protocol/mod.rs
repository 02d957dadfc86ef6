//! Small random protocols, with few enough runs for brute force.
//!
//! A program has a few sources of messages, rules that react to them, and properties. Rules chosen
//! blindly seldom fire or settle, so most come from the idioms of real protocols. A relation is
//! read only after it is made, which keeps deductive rules stratified; rules that feed back are
//! inductive or asynchronous.

mod idioms;
mod properties;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// A valid program with one statement on each line. The same seed gives the same program.
pub(crate) fn random_program(seed: u64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let nodes = &["a", "b", "c"][..*[1, 1, 2, 2, 2, 3].choose(&mut random).unwrap()];
    let mut draft = Draft { random, nodes, lines: Vec::new(), made: Vec::new() };
    draft.network();
    for _ in 0..draft.pick(&[1, 1, 1, 2, 2]) {
        draft.source();
    }
    for _ in 0..draft.pick(&[1, 2, 2, 3, 3, 4]) {
        draft.reaction();
    }
    draft.outputs();
    for _ in 0..draft.pick(&[1, 2, 3]) {
        draft.property();
    }
    draft.lines.iter().unique().map(|line| format!("{line}\n")).join("")
}

/// What a relation's one argument is, if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Column {
    Absent,
    Number,
    Node,
}

/// A relation that heads a rule.
#[derive(Clone, Copy, Debug)]
struct Made {
    letter: char,
    number: usize,
    column: Column,
}

impl Made {
    fn name(self) -> String {
        format!("{}{}", self.letter, self.number)
    }

    fn with(self, argument: &str) -> String {
        format!("{}({})", self.name(), if self.column == Column::Absent { "" } else { argument })
    }

    /// Numbers are always `v` and nodes `w`, so that atoms join and arithmetic sees no string.
    fn atom(self) -> String {
        self.with(if self.column == Column::Node { "w" } else { "v" })
    }
}

struct Draft {
    random: ChaCha8Rng,
    nodes: &'static [&'static str],
    lines: Vec<String>,
    made: Vec<Made>,
}

impl Draft {
    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        *among.choose(&mut self.random).expect("there is a choice")
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.random.random_bool(probability)
    }

    fn say(&mut self, line: impl Into<String>) {
        self.lines.push(line.into());
    }

    fn make(&mut self, letter: char, column: Column) -> Made {
        let made = Made { letter, number: self.made.len(), column };
        self.made.push(made);
        made
    }

    /// Half of the time the newest, so that rules form chains.
    fn known(&mut self) -> Made {
        let from = if self.chance(0.5) { self.made.len() - 1 } else { 0 };
        let position = self.random.random_range(from..self.made.len());
        self.made[position]
    }

    /// `First()` holds at the first node, `Next(y)` makes a ring, and `R(v)` has a few numbers.
    /// Nodes often have equal `R`, and are then interchangeable unless a rule reads the others.
    fn network(&mut self) {
        let inputs = ["R(1).", "R(1).", "R(2).", "R(1). R(2).", "R(0). R(-1).", ""];
        let (shared, equal) = (self.pick(&inputs[..5]), self.chance(0.5));
        let ring = self.chance(0.7);
        for (position, &node) in self.nodes.iter().enumerate() {
            let input = if equal || position == 0 { shared } else { self.pick(&inputs) };
            let first = if position == 0 { "First(). " } else { "" };
            let next = self.nodes[if ring { (position + 1) % self.nodes.len() } else { 0 }];
            self.say(format!("#node {node} {{ {first}Next({next}). {input} }}"));
        }
    }

    fn outputs(&mut self) {
        if self.chance(0.85) {
            let newest = self.made[self.made.len() - 1];
            let other = self.chance(0.3).then(|| self.known());
            let names = [newest].into_iter().chain(other).map(Made::name).unique().join(", ");
            self.say(format!("#output {names}."));
        }
    }
}
