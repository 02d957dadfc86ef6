//! Matches a body against one step, and remembers the literal at which it got furthest.
//!
//! Unlike a plan, it starts from a valuation of the head, and tests first what is likeliest to be
//! the cause of a failure: comparisons, then the input, then what the node has derived.

use std::ops::ControlFlow;

use itertools::Itertools;

use super::Situation;
use super::valuation::{Valuation, compare, evaluate, pattern, unify};
use crate::data::{Fact, Pattern, Value};
use crate::program::{Atom, Comparator, Comparison, Expr, Rule, Term, Var};
use crate::syntax::Span;

/// Why a rule does not give a fact.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Blocked {
    /// As written. It is the whole rule if its aggregate is the cause.
    pub(crate) literal: Span,
    pub(crate) blocker: Blocker,
    /// How many literals held before this one failed.
    pub(crate) passed: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Blocker {
    /// No fact matches a positive atom.
    Missing(Pattern),
    /// This fact matches a negated atom.
    Present(Fact),
    /// The literal is false for these values of its variables, which come from these facts.
    False { values: Vec<(Var, Value)>, from: Vec<Fact> },
    /// The body holds, but the aggregate over these facts has another result.
    Aggregate { instead: Fact, from: Vec<Fact> },
    /// Arithmetic fails, or passes the bound on integers.
    Undefined,
    /// The rule offers the fact, but it is not chosen.
    NotChosen,
    /// The inductive rule gives the fact, but the node restarts, and the relation is not durable.
    Restart,
}

/// A partial valuation, and the literals that are still to be tested.
#[derive(Clone)]
pub(super) struct Match<'a> {
    pub(super) valuation: Valuation,
    /// What each positive atom matched.
    pub(super) facts: Vec<Option<&'a Fact>>,
    tests: Vec<Comparison>,
    negative: Vec<&'a Atom>,
    passed: usize,
}

impl Match<'_> {
    fn knows(&self, expr: &Expr) -> bool {
        !matches!(expr, Expr::Member(_))
            && expr.variables().into_iter().all(|var| self.valuation[var].is_some())
    }

    /// The variable that an equation binds, and the side that gives its value.
    fn solves<'t>(&self, test: &'t Comparison) -> Option<(Var, &'t Expr)> {
        let sides = [(&test.left, &test.right), (&test.right, &test.left)];
        sides.into_iter().find_map(|(side, other)| match side {
            Expr::Var(var) if test.comparator == Comparator::Eq => {
                (!self.knows(side) && self.knows(other)).then_some((*var, other))
            }
            _ => None,
        })
    }

    fn blocked(&self, literal: Span, blocker: Blocker) -> Blocked {
        Blocked { literal, blocker, passed: self.passed }
    }
}

pub(super) struct Matcher<'a> {
    situation: Situation<'a>,
    rule: &'a Rule,
    most: usize,
    found: Vec<Match<'a>>,
    furthest: Option<Blocked>,
    tried: usize,
}

impl<'a> Matcher<'a> {
    /// Up to `most` matches that extend `valuation`, and at least one. The facts that were tried on
    /// the way are added to `tried`.
    pub(super) fn run(
        situation: Situation<'a>,
        rule: &'a Rule,
        valuation: Valuation,
        most: usize,
        tried: &mut usize,
    ) -> Result<Vec<Match<'a>>, Blocked> {
        let body = &rule.body;
        // The head may have fixed the target of a binding, so each is read as an equation.
        let equations = body.bindings.iter().map(|binding| Comparison {
            left: Expr::Var(binding.target),
            comparator: Comparator::Eq,
            right: binding.value.clone(),
            span: binding.span,
        });
        let start = Match {
            valuation,
            facts: vec![None; body.positive.len()],
            tests: equations.chain(body.comparisons.iter().cloned()).collect(),
            negative: body.negative.iter().collect(),
            passed: 0,
        };
        let mut matcher =
            Self { situation, rule, most, found: Vec::new(), furthest: None, tried: 0 };
        let _ = matcher.extend(start);
        *tried += matcher.tried;
        matcher.furthest.filter(|_| matcher.found.is_empty()).map_or(Ok(matcher.found), Err)
    }

    fn extend(&mut self, mut so_far: Match<'a>) -> ControlFlow<()> {
        let tested = self.compare(&mut so_far).and_then(|()| self.look_up(&mut so_far, false));
        if let Err(blocked) = tested.and_then(|()| self.look_up(&mut so_far, true)) {
            self.record(blocked);
            return ControlFlow::Continue(());
        }
        let sets = so_far
            .tests
            .iter()
            .position(|test| matches!(&test.right, Expr::Member(set) if so_far.knows(set)));
        if let Some(index) = sets {
            return self.each_member(so_far, index);
        }
        let situation = self.situation;
        let open =
            self.open(&so_far).map(|(index, atom)| (index, atom, pattern(atom, &so_far.valuation)));
        let narrowest = open.min_by_key(|(_, _, pattern)| {
            (pattern.args.contains(&None), situation.candidates(pattern).len())
        });
        let Some((index, atom, pattern)) = narrowest else {
            self.found.push(so_far);
            let enough = self.found.len() >= self.most;
            return if enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
        };
        // Facts that differ only where the atom has `_` lead to the same valuation.
        let named = |fact: &&Fact| {
            let columns = atom.args.iter().zip(&fact.args);
            columns.filter(|(term, _)| **term != Term::Any).map(|(_, value)| *value).collect_vec()
        };
        for fact in situation.matching(&pattern).unique_by(named) {
            self.tried += 1;
            let mut next = so_far.clone();
            next.facts[index] = Some(fact);
            let mut columns = atom.args.iter().zip(&fact.args);
            if columns.all(|(&term, &value)| unify(term, value, &mut next.valuation)) {
                next.passed += 1;
                self.extend(next)?;
            } else {
                let blocker = Blocker::False { values: Vec::new(), from: vec![fact.clone()] };
                self.record(next.blocked(atom.span, blocker));
            }
        }
        ControlFlow::Continue(())
    }

    /// Goes on with each member of the set in the test at `index`.
    fn each_member(&mut self, mut so_far: Match<'a>, index: usize) -> ControlFlow<()> {
        let test = so_far.tests.remove(index);
        let Expr::Member(set) = &test.right else { return ControlFlow::Continue(()) };
        let members = evaluate(set, &so_far.valuation, &mut None).map_or(&[][..], Value::members);
        self.record(so_far.blocked(test.span, self.refutation(&so_far, &test)));
        for member in members {
            let mut next = so_far.clone();
            next.tests.push(Comparison { right: Expr::Const(*member), ..test.clone() });
            self.tried += 1;
            self.extend(next)?;
        }
        ControlFlow::Continue(())
    }

    fn record(&mut self, blocked: Blocked) {
        if self.furthest.as_ref().is_none_or(|furthest| furthest.passed < blocked.passed) {
            self.furthest = Some(blocked);
        }
    }

    fn open(&self, so_far: &Match<'a>) -> impl Iterator<Item = (usize, &'a Atom)> {
        let atoms = self.rule.body.positive.iter().enumerate();
        atoms.filter(|(index, _)| so_far.facts[*index].is_none())
    }

    /// Takes every comparison and equation that can be decided.
    fn compare(&self, so_far: &mut Match<'a>) -> Result<(), Blocked> {
        while let Some(index) = so_far.tests.iter().position(|test| {
            so_far.knows(&test.left) && so_far.knows(&test.right) || so_far.solves(test).is_some()
        }) {
            let test = so_far.tests.remove(index);
            if let Some((var, value)) = so_far.solves(&test) {
                so_far.valuation[var] = evaluate(value, &so_far.valuation, &mut None);
            }
            let value = |side| evaluate(side, &so_far.valuation, &mut None);
            match value(&test.left).zip(value(&test.right)) {
                Some((left, right)) if compare(left, test.comparator, right) => so_far.passed += 1,
                Some(_) => return Err(so_far.blocked(test.span, self.refutation(so_far, &test))),
                None => return Err(so_far.blocked(test.span, Blocker::Undefined)),
            }
        }
        Ok(())
    }

    fn refutation(&self, so_far: &Match<'a>, test: &Comparison) -> Blocker {
        let read = [test.left.variables(), test.right.variables()].concat();
        let matched = self.rule.body.positive.iter().zip(&so_far.facts);
        let from = matched.filter(|(atom, _)| atom.variables().any(|var| read.contains(&var)));
        let values = read.iter().unique().filter_map(|&var| Some((var, so_far.valuation[var]?)));
        Blocker::False {
            values: values.collect(),
            from: from.filter_map(|(_, fact)| fact.cloned()).collect(),
        }
    }

    /// Among the relations that are `derived`, or among the others: looks for a positive atom that
    /// nothing matches, and takes every negated atom that can be decided.
    fn look_up(&self, so_far: &mut Match<'a>, derived: bool) -> Result<(), Blocked> {
        let in_turn =
            |atom: &Atom| self.situation.program.signature(atom.relation).derived == derived;
        for (_, atom) in self.open(so_far).filter(|(_, atom)| in_turn(atom)) {
            let pattern = pattern(atom, &so_far.valuation);
            if !self.situation.holds(&pattern) {
                return Err(so_far.blocked(atom.span, Blocker::Missing(pattern)));
            }
        }
        while let Some(index) = so_far.negative.iter().position(|atom| {
            in_turn(atom) && atom.variables().all(|var| so_far.valuation[var].is_some())
        }) {
            let atom = so_far.negative.remove(index);
            if let Some(fact) = self.situation.matching(&pattern(atom, &so_far.valuation)).next() {
                return Err(so_far.blocked(atom.span, Blocker::Present(fact.clone())));
            }
            so_far.passed += 1;
        }
        Ok(())
    }
}
