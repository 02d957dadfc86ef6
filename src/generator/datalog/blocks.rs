//! The blocks that a program is made of, but for recursion.

use itertools::Itertools;
use rand::Rng;
use rand::seq::IteratorRandom;

use super::rules::{Body, COMPARATORS, OPERATORS, variable};
use super::values::{EDGES, Sort};
use super::{Draft, LAST_EVENT, Relation, Size};
use crate::generator::reduction::tokens;

type Block = fn(&mut Draft);

/// Where the head of a rule holds.
#[derive(Clone, Copy)]
enum Kind {
    Now,
    Next,
    Sent,
}

impl Draft {
    /// Each kind of block, with its weight in a program of each size.
    pub(super) fn blocks(&self) -> Vec<(Block, usize)> {
        let all: [(Block, [usize; 4]); 16] = [
            (Self::churn, [1, 3, 0, 0]),
            (Self::ranking, [1, 0, 0, 0]),
            (Self::many_tests, [1, 0, 0, 0]),
            (Self::view, [6, 3, 2, 2]),
            (Self::further_rule, [5, 1, 1, 1]),
            (Self::twin, [4, 1, 0, 0]),
            (Self::recursion, [5, 4, 1, 1]),
            (Self::strata, [2, 1, 0, 0]),
            (Self::aggregation, [5, 4, 1, 2]),
            (Self::arithmetic, [2, 0, 0, 0]),
            (Self::memory, [4, 2, 8, 2]),
            (Self::message, [3, 3, 4, 8]),
            (Self::event, [2, 0, 8, 1]),
            (Self::clock, [1, 0, 1, 0]),
            (Self::bulk, [0, 6, 0, 0]),
            (Self::long_chain, [0, 4, 0, 0]),
        ];
        all.into_iter().map(|(block, weights)| (block, weights[self.size as usize])).collect()
    }

    /// A relation with facts. They may differ from node to node, and from step to step.
    pub(super) fn input(&mut self) {
        let is_timed = self.size == Size::Time && self.chance(0.7);
        self.given(is_timed);
    }

    fn given(&mut self, is_timed: bool) -> Relation {
        let arity = if self.chance(0.06) {
            self.random.random_range(4..=13)
        } else {
            self.pick(&[0, 1, 1, 1, 2, 2, 2, 2, 3, 3])
        };
        let relation = {
            let columns = (0..arity).map(|_| self.sort()).collect();
            self.relation('R', columns)
        };
        let (is_local, mut row) = (
            self.chance(0.35),
            relation.columns.iter().map(|sort| self.value(*sort)).collect_vec(),
        );
        for _ in 0..self
            .random
            .random_range(1..=if self.size == Size::Time { 4 } else { 3 + 2 * arity.min(3) })
        {
            // Rows are often alike in all but a column or two.
            let share = if arity > 3 { 1.5 / arity as f64 } else { 0.75 };
            for (value, sort) in row.iter_mut().zip(&relation.columns) {
                if self.chance(share) {
                    *value = self.value(*sort);
                }
            }
            let node = (is_local && self.chance(0.8))
                .then(|| self.random.random_range(0..self.nodes.len()));
            let time =
                (is_timed && self.chance(0.9)).then(|| self.random.random_range(0..=LAST_EVENT));
            self.text.facts.push((node, relation.with(&row), time));
        }
        relation
    }

    /// A rule for a new relation.
    fn define(&mut self, mut body: Body, kind: Kind, has_aggregates: bool) -> Relation {
        let suffix = self.suffix(&mut body, kind);
        let mut args = self.head(&body);
        if has_aggregates && !body.variables.is_empty() {
            args.truncate(self.pick(&[0, 1, 1, 2]));
            for _ in 0..self.pick(&[1, 1, 1, 2, 3]) {
                args.insert(self.random.random_range(0..=args.len()), self.aggregate(&body));
            }
        }
        let (args, columns): (Vec<_>, Vec<_>) = args.into_iter().unzip();
        let relation = self.relation(if matches!(kind, Kind::Sent) { 'm' } else { 'p' }, columns);
        self.rule(relation.with(&args) + &suffix, body.literals);
        relation
    }

    fn suffix(&mut self, body: &mut Body, kind: Kind) -> String {
        match kind {
            Kind::Now => String::new(),
            Kind::Next => "@next".to_owned(),
            Kind::Sent => self.addressee(body),
        }
    }

    fn kind(&mut self) -> Kind {
        self.pick(&[Kind::Now, Kind::Now, Kind::Now, Kind::Now, Kind::Next, Kind::Sent])
    }

    fn view(&mut self) {
        let body = self.body(None);
        self.define(body, Kind::Now, false);
    }

    /// One more rule for any relation, which may make it recursive, or both given and derived.
    fn further_rule(&mut self) {
        let (relation, kind) = (self.known(), self.kind());
        let first = self.chance(0.3).then(|| relation.clone());
        let mut body = self.body(first.as_ref());
        let head = self.head_of(&relation, &body) + &self.suffix(&mut body, kind);
        self.rule(head, body.literals);
    }

    /// A rule that differs from another in one token, which an optimiser may take for the same.
    fn twin(&mut self) {
        let Some(rule) =
            self.text.rules.iter().filter(|it| it.contains("<-")).choose(&mut self.random).cloned()
        else {
            return;
        };
        let mut words = tokens(&rule).into_iter().map(str::to_owned).collect_vec();
        let is_variable = |word: &str| (0..20).any(|number| variable(number) == word);
        let variables = words.iter().filter(|word| is_variable(word)).cloned().collect_vec();
        let others = (1..words.len()).filter_map(|at| {
            let (word, is_spaced) = (words[at].as_str(), words[at - 1] == " ");
            let other = match word {
                _ if is_variable(word) => self.pick(&variables),
                _ if is_spaced && COMPARATORS.contains(&word) => self.pick(&COMPARATORS).to_owned(),
                _ if is_spaced && OPERATORS.contains(&word) => self.pick(&OPERATORS).to_owned(),
                _ if word.parse::<i32>().is_ok() => self.value(Sort::Int),
                _ if word.starts_with('"') => self.value(Sort::Text),
                "count" | "sum" | "min" | "max" => {
                    self.pick(&["count", "sum", "min", "max"]).to_owned()
                }
                "not" | "@next" => String::new(),
                "<-" if !rule.contains(['@', '|']) => "@next <-".to_owned(),
                _ if is_spaced
                    && words.get(at + 1).is_some_and(|next| next == "(")
                    && words[at - 2] != "not" =>
                {
                    format!("not {word}")
                }
                _ => return None,
            };
            (other != word).then_some((at, other))
        });
        let others = others.collect_vec();
        let Some((at, other)) = others.into_iter().choose(&mut self.random) else { return };
        words[at] = other;
        let head = self.text.relations.iter().find(|it| it.name == words[0]).cloned();
        if let Some(head) = head.filter(|_| self.chance(0.35)) {
            words[0] = self.relation('p', head.columns).name;
        }
        self.text.rules.push(words.concat().replace(" @next", "@next").replace("  ", " "));
    }

    /// A tower in which each relation negates, copies or aggregates the one below.
    fn strata(&mut self) {
        let (domain, size) = (self.relation('D', vec![Sort::Int]), self.random.random_range(2..=4));
        self.fact(domain.with(&[format!("1..{size}")]));
        let mut below = self.relation('s', vec![Sort::Int]);
        let mut body = if self.chance(0.5) { self.body(None) } else { Body::default() };
        let own = body.fresh(Sort::Int);
        body.literals.extend([domain.with(&[&own]), format!("{own} > 1")]);
        self.rule(below.with(&[own]), body.literals);
        let is_mixed = self.chance(0.4);
        for _ in 0..self.pick(&[2, 3, 4, 5, 7, 11, 12, 14, 18, 35]) {
            let relation = self.relation('s', vec![Sort::Int]);
            match if is_mixed { self.random.random_range(0..5) } else { 0 } {
                0..=2 => self.rule(
                    relation.with(&["x"]),
                    vec![domain.with(&["x"]), format!("not {}", below.with(&["x"]))],
                ),
                3 => self.rule(relation.with(&["x"]), vec![below.with(&["x"])]),
                _ => {
                    let aggregate = self.pick(&["count<x>", "max<x>"]);
                    self.rule(relation.with(&[aggregate]), vec![below.with(&["x"])]);
                }
            }
            below = relation;
        }
    }

    fn aggregation(&mut self) {
        let (body, kind) = (self.body(None), self.kind());
        self.define(body, kind, true);
    }

    /// An operation on pairs of integers at the edges, where its result has 32 bits.
    fn arithmetic(&mut self) {
        let (pairs, operator) = (self.relation('N', vec![Sort::Int; 2]), self.pick(&OPERATORS));
        let apply = match operator {
            "+" => i32::checked_add,
            "-" => i32::checked_sub,
            "*" => i32::checked_mul,
            _ => i32::checked_div,
        };
        for _ in 0..self.random.random_range(3..12) {
            let (left, right) = (self.pick(EDGES), self.pick(EDGES));
            if apply(left, right).is_some() || right == 0 {
                self.fact(pairs.with(&[left.to_string(), right.to_string()]));
            }
        }
        let (relation, mut body) =
            (self.relation('p', vec![Sort::Int; 3]), vec![pairs.with(&["x", "y"])]);
        body.extend(matches!(operator, "/" | "mod").then(|| "y != 0".to_owned()));
        match self.random.random_range(0..4) {
            0 => body.push(format!("x {} y", self.pick(&COMPARATORS))),
            1 => {
                let total = self.relation('p', vec![Sort::Int]);
                let aggregate = self.pick(&["sum<x>", "sum<y, x>", "min<x>", "max<y>"]);
                self.rule(total.with(&[aggregate]), body.clone());
            }
            _ => {}
        }
        self.rule(relation.with(&["x", "y", &format!("x {operator} y")]), body);
    }

    fn memory(&mut self) {
        let relation = match self.chance(0.4) {
            true => self.known(),
            false => {
                let (body, kind) =
                    (self.body(None), self.pick(&[Kind::Next, Kind::Next, Kind::Now]));
                self.define(body, kind, false)
            }
        };
        self.keep(&relation, 0.85);
    }

    /// With this chance, keeps the relation's facts: for good, until something holds, or by a key.
    fn keep(&mut self, relation: &Relation, probability: f64) {
        let mut body = Body::default();
        let mut args = relation.columns.iter().map(|sort| body.fresh(*sort)).collect_vec();
        let atom = relation.with(&args);
        match self.chance(probability).then(|| self.random.random_range(0..6)) {
            None => {}
            Some(0 | 1) => {
                let other = self.known();
                body.literals.push(atom.clone());
                self.negative(&mut body, &other);
                self.rule(atom + "@next", body.literals);
            }
            Some(2) if !args.is_empty() => {
                args[relation.columns.len() - 1] = "_".to_owned();
                self.text.rules.push(format!("#persist {}.", relation.with(&args)));
            }
            Some(_) => self.text.rules.push(format!("#persist {}.", relation.name)),
        }
    }

    fn message(&mut self) {
        // A rule that sends at every step would leave no step idle.
        let trigger = (self.size == Size::Time || self.chance(0.2)).then(|| self.given(true));
        let (body, has_aggregates) = (self.body(trigger.as_ref()), self.chance(0.15));
        let relation = self.define(body, Kind::Sent, has_aggregates);
        self.keep(&relation, 0.3);
    }

    /// A rule that reads timed facts, or `Start()`.
    fn event(&mut self) {
        let trigger = match self.chance(0.25) {
            true => Relation { name: "Start".to_owned(), columns: Vec::new() },
            false => self.given(true),
        };
        let (body, kind) = (self.body(Some(&trigger)), self.kind());
        let relation = self.define(body, kind, false);
        self.keep(&relation, 0.6);
    }

    /// Memory that changes at every step, with no message.
    fn clock(&mut self) {
        let clock = self.relation('c', vec![Sort::Int]);
        let next = self.pick(&["x + 1", "x + 1", "(x + 1) mod 3", "1 - x"]);
        self.text.facts.push((None, clock.with(&["0"]), Some(0)));
        self.rule(clock.with(&[next]) + "@next", vec![clock.with(&["x"])]);
    }

    /// A relation that keeps its size while one of its facts changes from step to step.
    fn churn(&mut self) {
        let relation = self.relation('C', vec![Sort::Int]);
        let rows =
            if self.size == Size::Data { self.pick(&[20, 70, 140]) } else { self.pick(&[1, 3, 9]) };
        self.fact(relation.with(&[format!("1..{rows}")]));
        for time in 0..=LAST_EVENT {
            let value = rows + self.random.random_range(1..=4);
            self.text.facts.push((None, relation.with(&[value.to_string()]), Some(time)));
        }
        let (total, aggregate) =
            (self.relation('p', vec![Sort::Int]), self.pick(&["sum<x>", "max<x>", "x"]));
        self.rule(total.with(&[aggregate]), vec![relation.with(&["x"])]);
    }

    /// Values that may look alike, put in order and grouped.
    fn ranking(&mut self) {
        let sort = self.pick(&[Sort::Text, Sort::Mixed]);
        let values = self.relation('V', vec![sort]);
        for _ in 0..6 {
            let value = self.value(sort);
            self.fact(values.with(&[value]));
        }
        let (ranks, comparator) =
            (self.relation('p', vec![sort, Sort::Int]), self.pick(&COMPARATORS));
        self.rule(
            ranks.with(&["x", "count<y>"]),
            vec![values.with(&["x"]), values.with(&["y"]), format!("y {comparator} x")],
        );
    }

    /// A long body, in which each atom or comparison rules out a value of its own.
    fn many_tests(&mut self) {
        let (domain, tests) = (self.relation('D', vec![Sort::Int]), self.pick(&[3, 5, 6, 9, 17]));
        self.fact(domain.with(&[format!("0..{tests}")]));
        let (mut body, kind) = (vec![domain.with(&["x"])], self.random.random_range(0..3));
        for value in 1..=tests {
            let test = self.relation('R', vec![Sort::Int]);
            match kind {
                0 => self.fact(test.with(&[value.to_string()])),
                _ => (0..=tests)
                    .filter(|it| *it != value)
                    .for_each(|it| self.fact(test.with(&[it.to_string()]))),
            }
            body.push(
                [format!("not {}", test.with(&["x"])), test.with(&["x"]), format!("x != {value}")]
                    [kind]
                    .clone(),
            );
        }
        let rest = self.relation('p', vec![Sort::Int]);
        self.rule(rest.with(&["x"]), body);
    }

    /// More rows than a small buffer, batch or counter holds.
    fn bulk(&mut self) {
        let rows = self.pick(&[20, 40, 70, 70, 140, 270, 270, 1050]);
        let (shape, columns) = self.pick(&[
            (format!("1..{rows}"), 1),
            (format!("1, 1..{rows}"), 2),
            (format!("1..{}, 1..2", rows / 2), 2),
        ]);
        let relation = self.relation('B', vec![Sort::Int; columns]);
        self.fact(relation.with(&[shape]));
        let (mut body, kind) =
            (Body::default(), self.pick(&[Kind::Now, Kind::Now, Kind::Next, Kind::Sent]));
        let args = relation.columns.iter().map(|sort| body.fresh(*sort)).collect_vec();
        body.literals.push(relation.with(&args));
        if self.chance(0.3) {
            self.define(body, kind, true);
        } else {
            let copy = self.relation('p', relation.columns);
            let head = copy.with(&args) + &self.suffix(&mut body, kind);
            self.rule(head, body.literals);
        }
    }
}
