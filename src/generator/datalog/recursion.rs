//! Recursive relations over a graph that is nearly a path. Most facts then have one derivation, so an
//! evaluator that skips one derivation loses a fact.

use itertools::Itertools;
use rand::Rng;

use super::rules::variable;
use super::values::Sort;
use super::{Draft, Relation, Size};

impl Draft {
    /// A ring of relations in which each reads the one before, and perhaps others of the ring.
    pub(super) fn recursion(&mut self) {
        let length = if self.size == Size::Data {
            self.pick(&[10, 14, 18])
        } else {
            self.random.random_range(2..=8)
        };
        let edges = self.path(length);
        let ring = (0..self.pick(&[1, 1, 2, 2, 2, 3, 3, 5])).map(|_| {
            let arity = self.pick(&[1, 1, 2]);
            self.relation('r', vec![Sort::Int; arity])
        });
        let ring = ring.collect_vec();
        self.start(&ring[0], &edges);
        for (before, relation) in ring.iter().circular_tuple_windows() {
            for _ in 0..self.pick(&[1, 1, 1, 2]) {
                self.walk(relation, before, &ring, &edges);
            }
        }
    }

    /// Edges from 0 to `length`, and now and then a few more, or some that come and go.
    fn path(&mut self, length: usize) -> Relation {
        let edges = self.relation('E', vec![Sort::Int; 2]);
        let more = (0..self.pick(&[0, 0, 0, 1, 2]))
            .map(|_| [(); 2].map(|()| self.random.random_range(0..=length)));
        let all = more.collect_vec().into_iter().chain((0..length).map(|from| [from, from + 1]));
        let changes = self.size != Size::Data && self.chance(0.25);
        for edge in all {
            let time = (changes && self.chance(0.25)).then(|| self.random.random_range(0..=2));
            self.text.facts.push((None, edges.with(&edge.map(|end| end.to_string())), time));
        }
        edges
    }

    /// What the recursion starts from: a rule, or a fact of its own relation.
    fn start(&mut self, relation: &Relation, edges: &Relation) {
        let (first, is_unary) =
            (&["0", "1"][..relation.columns.len()], relation.columns.len() == 1);
        match self.random.random_range(0..6) {
            0 => self.fact(relation.with(first)),
            1 => self.text.facts.push((None, relation.with(first), Some(1))),
            2 => {
                let kind = self.pick(&["@next", " | \"a\""]);
                self.rule(relation.with(first) + kind, vec![edges.with(&["0", "_"])]);
            }
            _ if is_unary => self.rule(relation.with(first), vec![edges.with(&["0", "_"])]),
            _ => self.rule(relation.with(&["x", "y"]), vec![edges.with(&["x", "y"])]),
        }
    }

    /// A rule that reads `before`, and whose binary atoms lead from one variable to the next.
    fn walk(
        &mut self,
        relation: &Relation,
        before: &Relation,
        ring: &[Relation],
        edges: &Relation,
    ) {
        let (unary, binary): (Vec<_>, Vec<_>) = ring.iter().partition(|it| it.columns.len() == 1);
        let mut links = Vec::from_iter((before.columns.len() == 2).then_some(before));
        let needs_link = links.is_empty() && relation.columns.len() == 2 || ring.len() == 1;
        for _ in 0..self.pick(&[0, 0, 1, 1, 1, 2]).max(needs_link.into()) {
            let link =
                if binary.is_empty() || self.chance(0.5) { edges } else { self.pick(&binary) };
            links.insert(self.random.random_range(0..=links.len()), link);
        }
        let mut body = Vec::from_iter((before.columns.len() == 1).then(|| before.with(&["x"])));
        for (position, link) in links.iter().enumerate() {
            let ends =
                if self.chance(0.06) { [position + 1, position] } else { [position, position + 1] };
            body.push(link.with(&ends.map(variable)));
        }
        // A second relation of the ring gets to each value some rounds after the first.
        for _ in 0..self.pick(&[0, 1, 1, 2]).min(unary.len()) {
            let place =
                if self.chance(0.8) { 0 } else { self.random.random_range(0..=links.len()) };
            body.push(self.pick(&unary).with(&[variable(place)]));
        }
        if self.chance(0.12) {
            body.push(format!("{} != {}", variable(links.len()), self.random.random_range(2..8)));
        }
        let ends = [0, links.len()].map(variable);
        self.rule(
            relation.with(&ends[2 - relation.columns.len()..]),
            body.into_iter().unique().collect(),
        );
    }

    /// A fixpoint of very many rounds.
    pub(super) fn long_chain(&mut self) {
        let relation = self.relation('r', vec![Sort::Int]);
        if self.chance(0.3) {
            let length = self.pick(&[20, 40, 70]);
            let edges = self.path(length);
            self.start(&relation, &edges);
            self.rule(relation.with(&["y"]), vec![relation.with(&["x"]), edges.with(&["x", "y"])]);
        } else {
            let length = self.pick(&[20, 40, 70, 70, 140, 270, 270, 520]);
            self.fact(relation.with(&["0"]));
            self.rule(
                relation.with(&["x + 1"]),
                vec![relation.with(&["x"]), format!("x < {length}")],
            );
        }
    }
}
