//! The parts of a random rule. Each variable has a sort, so that atoms join and arithmetic sees integers.

use itertools::Itertools;
use rand::Rng;
use rand::seq::IndexedRandom;

use super::values::Sort;
use super::{Draft, Relation};

pub(super) const COMPARATORS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];
pub(super) const OPERATORS: [&str; 5] = ["+", "-", "*", "/", "mod"];

/// Safe literals, and the variables that they bind.
#[derive(Clone, Debug, Default)]
pub(super) struct Body {
    pub(super) literals: Vec<String>,
    pub(super) variables: Vec<(String, Sort)>,
}

pub(super) fn variable(number: usize) -> String {
    ["x", "y", "z", "u", "v", "w"]
        .get(number)
        .map_or_else(|| format!("x{number}"), |name| (*name).to_owned())
}

impl Body {
    pub(super) fn fresh(&mut self, sort: Sort) -> String {
        let name = variable(self.variables.len());
        self.variables.push((name.clone(), sort));
        name
    }
}

impl Draft {
    /// A variable of the body whose sort is `wanted`.
    pub(super) fn bound(
        &mut self,
        body: &Body,
        wanted: impl Fn(Sort) -> bool,
    ) -> Option<(String, Sort)> {
        body.variables
            .iter()
            .filter(|(_, sort)| wanted(*sort))
            .collect_vec()
            .choose(&mut self.random)
            .map(|it| (*it).clone())
    }

    pub(super) fn positive(&mut self, body: &mut Body, relation: &Relation) {
        // In a wide atom, so many tests would match nothing.
        let share = 2.0 / relation.columns.len().max(2) as f64;
        let earlier = body.clone();
        let args = relation.columns.iter().map(|&sort| {
            let among = if self.chance(0.2 * share) { &*body } else { &earlier };
            match self
                .bound(among, |other| sort.can_meet(other))
                .filter(|_| self.chance(0.55 * share))
            {
                Some((name, _)) => name,
                None if self.chance(0.1 * share) => self.value(sort),
                None if self.chance(0.15) => "_".to_owned(),
                None if sort == Sort::Int && self.chance(0.08) => self.expression(&earlier, 1),
                None => body.fresh(sort),
            }
        });
        let atom = relation.with(&args.collect_vec());
        body.literals.push(atom);
    }

    pub(super) fn negative(&mut self, body: &mut Body, relation: &Relation) {
        let args = relation.columns.iter().map(|&sort| {
            match self.bound(body, |other| sort.can_meet(other)).filter(|_| self.chance(0.7)) {
                Some((_, Sort::Int)) if self.chance(0.15) => self.expression(body, 1),
                Some((name, _)) => name,
                None if self.chance(0.35) => self.value(sort),
                None => "_".to_owned(),
            }
        });
        let atom = relation.with(&args.collect_vec());
        body.literals.push(format!("not {atom}"));
    }

    /// Arithmetic of up to this depth on the body's integers.
    pub(super) fn expression(&mut self, body: &Body, depth: usize) -> String {
        if depth == 0 {
            let found = self.bound(body, |sort| sort == Sort::Int).filter(|_| self.chance(0.65));
            return found.map_or_else(
                || {
                    self.pick(&["0", "1", "1", "2", "2", "3", "-1", "-2", "-7", "4", "7"])
                        .to_owned()
                },
                |it| it.0,
            );
        }
        let [left, right] = [(); 2].map(|()| match self.random.random_range(0..depth) {
            0 => self.expression(body, 0),
            depth => format!("({})", self.expression(body, depth)),
        });
        format!("{left} {} {right}", self.pick(&OPERATORS))
    }

    fn comparison(&mut self, body: &mut Body) {
        let (left, sort) =
            self.bound(body, |_| true).unwrap_or_else(|| (self.value(Sort::Int), Sort::Int));
        let other = self
            .bound(body, |other| sort.can_meet(other))
            .filter(|(name, _)| *name != left || self.chance(0.1));
        let right = match other.filter(|_| self.chance(0.6)) {
            Some((name, _)) => name,
            None if sort == Sort::Int && self.chance(0.25) => self.expression(body, 1),
            None => self.value(sort),
        };
        let [left, right] = if self.chance(0.3) { [right, left] } else { [left, right] };
        body.literals.push(format!("{left} {} {right}", self.pick(&COMPARATORS)));
    }

    fn binding(&mut self, body: &mut Body) {
        let depth = self.pick(&[0, 1, 1, 1, 2]);
        let (value, sort) = match self.bound(body, |_| true).zip(self.bound(body, |_| true)) {
            Some(((one, _), (other, _))) if self.has_compounds && self.chance(0.5) => (
                if self.chance(0.6) {
                    format!("({one}, {other})")
                } else {
                    format!("{{{one}, {other}}}")
                },
                Sort::Mixed,
            ),
            _ => (self.expression(body, depth), Sort::Int),
        };
        let target = body.fresh(sort);
        body.literals.push(format!("{target} = {value}"));
    }

    /// Takes a tuple or a set apart.
    fn unpacking(&mut self, body: &mut Body) {
        let Some((whole, _)) = self.bound(body, |sort| sort == Sort::Mixed) else { return };
        let part = body.fresh(Sort::Mixed);
        let forms = [
            format!("{part} in {whole}"),
            format!("(_, {part}) = {whole}"),
            format!("({part}, _) = {whole}"),
        ];
        body.literals.push(self.pick(&forms));
    }

    /// A body that reads `first`, if that is given.
    pub(super) fn body(&mut self, first: Option<&Relation>) -> Body {
        let mut body = Body::default();
        let atoms = if first.is_none() && self.chance(0.03) {
            0
        } else {
            self.pick(&[1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 6])
        };
        let mut last = first.cloned();
        for position in 0..atoms {
            let relation = match last.filter(|_| position == 0 || self.chance(0.25)) {
                Some(same) => same,
                None if position > 0 && self.chance(0.08) => Relation {
                    name: self.pick(&["Id", "Node"]).to_owned(),
                    columns: vec![Sort::Node],
                },
                None => self.known(),
            };
            self.positive(&mut body, &relation);
            last = Some(relation);
        }
        if self.has_compounds && self.chance(0.3) {
            self.unpacking(&mut body);
        }
        (0..self.pick(&[0, 0, 0, 0, 0, 1, 1, 2])).for_each(|_| self.binding(&mut body));
        (0..self.pick(&[0, 0, 0, 0, 1, 1, 2])).for_each(|_| self.comparison(&mut body));
        for _ in 0..self.pick(&[0, 0, 0, 0, 1, 1, 2]).max(usize::from(atoms == 0)) {
            let relation = self.known();
            self.negative(&mut body, &relation);
        }
        body
    }

    /// The arguments of a new relation's head, each with its sort.
    pub(super) fn head(&mut self, body: &Body) -> Vec<(String, Sort)> {
        if self.chance(0.25) {
            return body.variables.iter().take(12).cloned().collect();
        }
        let args = (0..self.pick(&[0, 1, 1, 1, 2, 2, 2, 3])).map(|_| {
            match self.bound(body, |_| true).filter(|_| self.chance(0.9)) {
                Some((_, Sort::Int)) if self.chance(0.12) => (self.expression(body, 1), Sort::Int),
                Some(found) => found,
                None => {
                    let sort = self.sort();
                    (self.value(sort), sort)
                }
            }
        });
        args.collect()
    }

    /// A head for a relation that exists.
    pub(super) fn head_of(&mut self, relation: &Relation, body: &Body) -> String {
        let args = relation.columns.iter().map(|&sort| {
            let found = self
                .bound(body, |other| other == sort || sort == Sort::Mixed)
                .filter(|_| self.chance(0.9));
            found.map_or_else(|| self.value(sort), |it| it.0)
        });
        relation.with(&args.collect_vec())
    }

    /// One aggregate of a head. The body has a variable.
    pub(super) fn aggregate(&mut self, body: &Body) -> (String, Sort) {
        let (first, sort) = self.pick(&body.variables);
        let function =
            match self.pick(&["count", "count", "sum", "sum", "sum", "min", "max", "set"]) {
                "sum" if sort != Sort::Int => "count",
                "set" if !self.has_compounds => "max",
                function => function,
            };
        let others =
            (0..self.pick(&[0, 0, 1, 2])).map(|_| self.pick(&body.variables).0).collect_vec();
        let sort = match function {
            "count" | "sum" => Sort::Int,
            "set" => Sort::Mixed,
            _ => sort,
        };
        (format!("{function}<{}>", [first].into_iter().chain(others).unique().format(", ")), sort)
    }

    /// `| y`, with a literal that binds the addressee if it needs one.
    pub(super) fn addressee(&mut self, body: &mut Body) -> String {
        let to = match self.bound(body, |sort| sort == Sort::Node).filter(|_| self.chance(0.6)) {
            Some((name, _)) => name,
            None if self.chance(0.15) => self.value(Sort::Node),
            None if self.chance(0.08) => {
                self.bound(body, |_| true).map_or_else(|| "0".to_owned(), |it| it.0)
            }
            None => {
                let name = body.fresh(Sort::Node);
                body.literals.push(format!("{}({name})", self.pick(&["Node", "Node", "Id"])));
                name
            }
        };
        format!(" | {to}")
    }
}
