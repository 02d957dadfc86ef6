//! Minimal valuations (survey, Definition 4.4): no other one derives the same fact from fewer of its facts.
//!
//! clingo proposes a valuation. If a rule maps into a part of its body, it is not minimal, and neither is any other
//! valuation with the equalities that this mapping uses. All those are then ruled out at once.
//!
//! For `H(x, z) <- R(x, y), R(y, z), R(x, x).` the mapping of y and z to x needs only `x = z`, and leaves out `R(x, y)` if
//! `x != y`. So one constraint rules out every valuation with `x = z` and `x != y`.

use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::query::Union;
use crate::asp::{Lit, Rules};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, Value};
use crate::model::interpreter::compare;
use crate::program::{Atom, Comparator, Term, Var};
use crate::query::Error;
use crate::query::conjunction::{Conjunction, Partial, Valuation, fact, matching};
use crate::solver::{Answer, Solver};

/// How a rule derives the head of a valuation without one of its facts.
pub(super) struct Shortcut<'a> {
    rule: &'a Conjunction,
    /// For each atom of that rule, the atom of the valuation whose fact it reads.
    targets: Vec<usize>,
    spared: usize,
}

impl Union<'_> {
    /// `None` if the valuation of this rule is minimal.
    pub(super) fn shortcut(
        &self,
        rule: &Conjunction,
        valuation: &Valuation,
        cancel: &CancelToken,
    ) -> Result<Option<Shortcut<'_>>, Stop> {
        let (head, body) = (
            fact(&rule.head, valuation),
            rule.positive.iter().map(|it| fact(it, valuation)).collect_vec(),
        );
        let distinct = body.iter().enumerate().unique_by(|(_, fact)| *fact).collect_vec();
        for (other, &(spared, _)) in self.rules.iter().cartesian_product(&distinct) {
            let Some(known) = matching(&other.head, &head, &other.open()) else { continue };
            let (facts, mut targets) = (
                distinct.iter().copied().filter(|(at, _)| *at != spared).collect_vec(),
                Vec::new(),
            );
            if maps_into(other, &known, &facts, &mut targets, cancel)? {
                return Ok(Some(Shortcut { rule: other, targets, spared }));
            }
        }
        Ok(None)
    }
}

/// Whether the atoms after those with `targets` can be mapped to these facts. If so, `targets` has their numbers.
fn maps_into(
    rule: &Conjunction,
    known: &Partial,
    facts: &[(usize, &Fact)],
    targets: &mut Vec<usize>,
    cancel: &CancelToken,
) -> Result<bool, Stop> {
    cancel.check()?;
    let Some(atom) = rule.positive.get(targets.len()) else {
        return Ok(rule.passes(&known.iter().flatten().copied().collect()));
    };
    for (at, known) in
        facts.iter().filter_map(|(at, fact)| Some((*at, matching(atom, fact, known)?)))
    {
        targets.push(at);
        if maps_into(rule, &known, facts, targets, cancel)? {
            return Ok(true);
        }
        targets.pop();
    }
    Ok(false)
}

/// The valuations of one rule over some values, in a solver.
pub(super) struct Valuations<'a> {
    union: &'a Union<'a>,
    rule: &'a Conjunction,
    /// Sorted.
    domain: &'a [Value],
    cancel: &'a CancelToken,
    solver: Solver,
    /// That a variable has each value of the domain.
    picks: IndexVec<Var, Vec<Lit>>,
    equalities: FxHashMap<[Term; 2], Lit>,
}

impl<'a> Valuations<'a> {
    pub(super) fn new(
        union: &'a Union<'a>,
        rule: &'a Conjunction,
        domain: &'a [Value],
        cancel: &'a CancelToken,
    ) -> Result<Self, Error> {
        let mut rules = Rules::default();
        let picks: IndexVec<Var, Vec<_>> = rule
            .variables
            .iter()
            .map(|_| domain.iter().map(|_| rules.choose([])).collect())
            .collect();
        for values in &picks {
            rules.forbid(values.iter().map(|it| !*it));
            rules.require_at_most(1, values.iter().copied());
        }
        let mut all = Self {
            union,
            rule,
            domain,
            cancel,
            solver: Solver::new(rules, cancel)?,
            picks,
            equalities: FxHashMap::default(),
        };
        for test in &rule.tests {
            let passes = all.compare(test.sides, test.comparator);
            all.solver.rules.forbid([!passes]);
        }
        Ok(all)
    }

    /// Whether the rule has any valuation that is not ruled out.
    pub(super) fn has_any(&mut self) -> Result<bool, Error> {
        Ok(matches!(self.solver.solve(&[], None)?, Answer::Model(_)))
    }

    /// Rules out those whose facts are all among these, which are sorted.
    pub(super) fn exclude_within(&mut self, facts: &[Fact]) {
        let held = self.rule.positive.iter().map(|atom| {
            let own = facts
                .iter()
                .filter(|it| it.relation == atom.relation)
                .map(|fact| self.is_fact(atom, fact))
                .collect_vec();
            self.solver.rules.define(own)
        });
        let held = held.collect_vec();
        self.solver.rules.forbid(held);
    }

    /// A minimal valuation that requires all these facts.
    pub(super) fn minimal(&mut self, required: &[Fact]) -> Result<Option<Valuation>, Error> {
        let assumed = required.iter().map(|fact| {
            let atoms = self
                .rule
                .positive
                .iter()
                .filter(|it| it.relation == fact.relation)
                .map(|atom| self.is_fact(atom, fact))
                .collect_vec();
            self.solver.rules.define(atoms)
        });
        let assumed = assumed.collect_vec();
        if assumed.contains(&Lit::FALSE) {
            return Ok(None);
        }
        while let Answer::Model(model) = self.solver.solve(&assumed, None)? {
            let valuation = self
                .picks
                .iter()
                .flat_map(|values| values.iter().position(|it| model[*it]))
                .map(|at| self.domain[at])
                .collect();
            match self.union.shortcut(self.rule, &valuation, self.cancel)? {
                None => return Ok(Some(valuation)),
                Some(shortcut) => self.exclude(&shortcut),
            }
        }
        Ok(None)
    }

    /// Rules out every valuation for which the same mapping is a shortcut.
    fn exclude(&mut self, Shortcut { rule: other, targets, spared }: &Shortcut<'_>) {
        let rule = self.rule;
        let pairs = other
            .positive
            .iter()
            .zip(targets.iter().map(|at| &rule.positive[*at]))
            .chain([(&other.head, &rule.head)]);
        let pairs = pairs
            .flat_map(|(theirs, ours)| theirs.args.iter().copied().zip(ours.args.iter().copied()))
            .collect_vec();
        let image = |term: Term| {
            if let Term::Var(_) = term {
                pairs.iter().find(|(theirs, _)| *theirs == term).map_or(term, |(_, ours)| *ours)
            } else {
                term
            }
        };
        let mut body =
            pairs.iter().map(|(theirs, ours)| self.equal([image(*theirs), *ours])).collect_vec();
        body.extend(
            other.tests.iter().map(|test| self.compare(test.sides.map(image), test.comparator)),
        );
        let spared = &rule.positive[*spared];
        for atom in
            targets.iter().map(|at| &rule.positive[*at]).filter(|it| it.relation == spared.relation)
        {
            let same = atom
                .args
                .iter()
                .zip(&spared.args)
                .map(|(one, other)| self.equal([*one, *other]))
                .collect_vec();
            body.push(!self.solver.rules.define([same]));
        }
        self.solver.rules.forbid(body);
    }

    fn is(&self, term: Term, value: Value) -> Lit {
        match term {
            Term::Var(var) => {
                self.domain.binary_search(&value).map_or(Lit::FALSE, |at| self.picks[var][at])
            }
            _ => Lit::constant(term == Term::Const(value)),
        }
    }

    fn is_fact(&self, atom: &Atom, fact: &Fact) -> Vec<Lit> {
        atom.args.iter().zip(&fact.args).map(|(term, value)| self.is(*term, *value)).collect()
    }

    fn range(&self, term: Term) -> Vec<Value> {
        if let Term::Const(value) = term { vec![value] } else { self.domain.to_vec() }
    }

    fn equal(&mut self, sides @ [left, right]: [Term; 2]) -> Lit {
        if left == right {
            return Lit::TRUE;
        }
        if !self.equalities.contains_key(&sides) {
            let ways = self
                .range(left)
                .into_iter()
                .map(|value| [self.is(left, value), self.is(right, value)])
                .collect_vec();
            self.equalities.insert(sides, self.solver.rules.define(ways));
        }
        self.equalities[&sides]
    }

    fn compare(&mut self, sides @ [left, right]: [Term; 2], comparator: Comparator) -> Lit {
        match comparator {
            Comparator::Eq => self.equal(sides),
            Comparator::Ne => !self.equal(sides),
            _ => {
                let pairs = self
                    .range(left)
                    .into_iter()
                    .cartesian_product(self.range(right))
                    .filter(|(one, other)| compare(*one, comparator, *other));
                let ways = pairs
                    .map(|(one, other)| [self.is(left, one), self.is(right, other)])
                    .collect_vec();
                self.solver.rules.define(ways)
            }
        }
    }
}
