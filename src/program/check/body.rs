//! Brings a body to the normal form of [`Body`], and checks that it is safe (thesis, 2.8.1).

use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Checking, Scope, equations, misplaced, schema};
use crate::data::{Auxiliary, Ordered, Text};
use crate::limits;
use crate::program::{Atom, Body, Comparator, Comparison, Expr, Operation, Term, Var};
use crate::syntax::ast::{self, ExprKind, Literal, LiteralKind};
use crate::syntax::{Code, Diagnostic, Span, listed};

pub(super) struct BodyBuilder<'a> {
    scope: &'a Scope<'a>,
    body: Body,
    named: FxHashMap<Text, Var>,
    /// Where each variable is first written. A fresh variable is not.
    written: IndexVec<Var, Option<Span>>,
    /// Each `=`. Which of them bind is settled last.
    equations: Vec<Comparison>,
}

impl<'a> BodyBuilder<'a> {
    pub(super) fn new(scope: &'a Scope<'a>, literals: &[Literal]) -> Checking<Self> {
        if let Some(extra) = literals.get(limits::BODY_LENGTH.max) {
            let remedy = "move some of it to a rule of its own";
            return Err(Diagnostic::limit("this body", limits::BODY_LENGTH, remedy).at(extra.span));
        }
        let (body, named, written, equations) = Default::default();
        Ok(Self { scope, body, named, written, equations })
    }

    /// Adds a literal. An atom gets `location` as an extra first argument.
    pub(super) fn literal(&mut self, literal: &Literal, location: Option<Term>) -> Checking<()> {
        let span = literal.span;
        match &literal.kind {
            LiteralKind::Flying(..) | LiteralKind::Aggregate { .. } if location.is_none() => {
                let cause =
                    "`flying` and an aggregate in braces speak of all nodes, and cannot stand here";
                let remedy = "they stand in the body of a `#never` or a `#sometimes`, and an aggregate in no other; a rule has its aggregate in its head: `total(count<x>) <- R(x).`";
                return Err(misplaced(span, cause, remedy));
            }
            LiteralKind::Positive(atom) | LiteralKind::Flying(true, atom) => {
                let atom = self.atom(literal, atom, location, Self::matched)?;
                self.body.positive.push(atom);
            }
            LiteralKind::Negative(atom) | LiteralKind::Flying(false, atom) => {
                let atom = self.atom(literal, atom, location, |this, arg| match arg.kind {
                    ExprKind::Any => Ok(Term::Any),
                    _ => this.computed(arg),
                })?;
                self.body.negative.push(atom);
            }
            &LiteralKind::Comparison(ref left, comparator, ref right) => {
                let (left, right) = (self.expr(left)?, self.expr(right)?);
                self.body.comparisons.push(Comparison { left, comparator, right, span });
            }
            LiteralKind::Equation(left, right) => {
                let (left, right) = (self.pattern(left)?, self.pattern(right)?);
                self.equations.push(equal(left, right, span));
            }
            LiteralKind::Member(_, _, set)
                if matches!(set.kind, ExprKind::Tuple(_) | ExprKind::Int(_) | ExprKind::Str(_)) =>
            {
                return Err(misplaced(
                    set.span,
                    "this is no set, and so has no members",
                    "write a set in braces: `{1, 2}`",
                ));
            }
            LiteralKind::Member(true, member, set) => {
                let (member, set) =
                    (self.matched(member)?, Expr::Member(Box::new(self.expr(set)?)));
                let member = match member {
                    Term::Var(var) => Expr::Var(var),
                    Term::Const(value) => Expr::Const(value),
                    Term::Any => Expr::Var(self.fresh("_".into())),
                };
                self.equations.push(equal(member, set, span));
            }
            LiteralKind::Member(false, member, set) => {
                let test = Comparison::has(false, self.expr(member)?, self.expr(set)?, span);
                self.body.comparisons.push(test);
            }
            LiteralKind::Aggregate { .. } => unreachable!("an aggregate has no location"),
        }
        Ok(())
    }

    /// Requires that `var` matches the pattern `left`.
    pub(super) fn equate(&mut self, left: &ast::Expr, var: Var, span: Span) -> Checking<()> {
        let left = self.pattern(left)?;
        self.equations.push(equal(left, Expr::Var(var), span));
        Ok(())
    }

    pub(super) fn add_comparison(&mut self, comparison: Comparison) {
        self.body.comparisons.push(comparison);
    }

    pub(super) fn add_positive(&mut self, atom: Atom) {
        self.body.positive.push(atom);
    }

    fn atom(
        &mut self,
        literal: &Literal,
        atom: &ast::Atom,
        location: Option<Term>,
        term: impl Fn(&mut Self, &ast::Expr) -> Checking<Term>,
    ) -> Checking<Atom> {
        let args = atom.args.iter().map(|arg| term(self, arg));
        let args = location.map(Ok).into_iter().chain(args).try_collect()?;
        let mut relation = schema::relation(&atom.relation.text);
        if literal.is_global() {
            relation = relation.auxiliary(Auxiliary::Flying);
        }
        Ok(Atom { relation, args, span: literal.span })
    }

    /// An argument of a positive atom: a tuple there is a pattern, and any other expression tests what
    /// the atom matched.
    pub(super) fn matched(&mut self, arg: &ast::Expr) -> Checking<Term> {
        if matches!(arg.kind, ExprKind::Any) {
            return Ok(Term::Any);
        }
        let value = self.pattern(arg)?;
        let (term, equation) = self.term(value, arg.span);
        self.equations.extend(equation);
        Ok(term)
    }

    /// An argument whose value the rest of the body must supply.
    pub(super) fn computed(&mut self, arg: &ast::Expr) -> Checking<Term> {
        let value = self.expr(arg)?;
        let (term, equation) = self.term(value, arg.span);
        self.equations.extend(equation);
        Ok(term)
    }

    /// A term for `value`, and for a compound expression the equation that its fresh variable must meet.
    fn term(&mut self, value: Expr, span: Span) -> (Term, Option<Comparison>) {
        match value {
            Expr::Var(var) => (Term::Var(var), None),
            Expr::Const(value) => (Term::Const(value), None),
            value => {
                let var = self.fresh(self.scope.sources.quote(span));
                (Term::Var(var), Some(equal(Expr::Var(var), value, span)))
            }
        }
    }

    /// An expression whose tuples may bind. They have only variables, constants and tuples as items, so
    /// that to compare one with a value cannot fail.
    fn pattern(&mut self, expr: &ast::Expr) -> Checking<Expr> {
        let ExprKind::Tuple(items) = &expr.kind else { return self.expr(expr) };
        let items = items.iter().map(|item| match item.kind {
            ExprKind::Tuple(_) => self.pattern(item),
            ExprKind::Any => {
                self.written.push(Some(item.span));
                Ok(Expr::Var(self.body.variables.push("_".into())))
            }
            _ => Ok(match self.computed(item)? {
                Term::Var(var) => Expr::Var(var),
                Term::Const(value) => Expr::Const(value),
                Term::Any => unreachable!("it has been computed"),
            }),
        });
        Ok(applied(Operation::Tuple, items.try_collect()?))
    }

    fn expr(&mut self, expr: &ast::Expr) -> Checking<Expr> {
        Ok(match &expr.kind {
            ExprKind::Tuple(items) | ExprKind::Set(items) if !expr.names().is_empty() => {
                let operation = if matches!(expr.kind, ExprKind::Set(_)) {
                    Operation::Set
                } else {
                    Operation::Tuple
                };
                Expr::Apply(operation, items.iter().map(|item| self.expr(item)).try_collect()?)
            }
            ExprKind::Name(name) => Expr::Var(self.variable(*name, expr.span)),
            ExprKind::Binary(left, operator, right) => {
                Expr::Binary(Box::new(self.expr(left)?), *operator, Box::new(self.expr(right)?))
            }
            _ => Expr::Const(self.scope.constants.value(expr)?),
        })
    }

    pub(super) fn variable(&mut self, name: Text, span: Span) -> Var {
        *self.named.entry(name).or_insert_with(|| {
            self.written.push(Some(span));
            self.body.variables.push(name.to_string())
        })
    }

    pub(super) fn fresh(&mut self, name: String) -> Var {
        self.written.push(None);
        self.body.variables.push(name)
    }

    pub(super) fn finish(mut self) -> Checking<Body> {
        let bound = equations::settle(&mut self.body, std::mem::take(&mut self.equations));
        let unbound = self.written.iter_enumerated().filter(|(var, _)| !bound[*var]);
        let unbound =
            unbound.filter_map(|(var, span)| Some(((*span)?, var))).ordered().collect_vec();
        if unbound.is_empty() { Ok(self.body) } else { Err(self.unsafe_variables(&unbound)) }
    }

    /// The literals whose variables are all bound, and whether each variable is.
    pub(super) fn finish_partly(mut self) -> (Body, IndexVec<Var, bool>) {
        let bound = equations::settle(&mut self.body, self.equations);
        let is_known = |expr: &Expr| expr.variables().iter().all(|var| bound[*var]);
        self.body.comparisons.retain(|test| is_known(&test.left) && is_known(&test.right));
        self.body.negative.retain(|atom| atom.variables().all(|var| bound[var]));
        (self.body, bound)
    }

    fn unsafe_variables(&self, unbound: &[(Span, Var)]) -> Diagnostic {
        const MOST_LABELS: usize = 5;
        let names = unbound.iter().map(|(_, var)| format!("`{}`", self.body.variables[*var]));
        let cause = format!("nothing gives {} a value", listed(names, "or"));
        let var = unbound[0].1;
        let name = &self.body.variables[var];
        let is_side = |test: &Comparison| [&test.left, &test.right].contains(&&Expr::Var(var));
        let mut tests = self.body.comparisons.iter().filter(|test| is_side(test));
        let is_argument = |test: &Comparison| {
            matches!(test.left, Expr::Var(fresh) if self.written[fresh].is_none())
                && test.right.variables().contains(&var)
        };
        let remedy = if self.scope.constants.has(name.as_str().into()) {
            format!("write `${name}` if the constant is meant")
        } else if self.body.negative.iter().flat_map(Atom::variables).contains(&var) {
            format!("bind `{name}` in a positive atom, or write `_` for any value")
        } else if self.body.comparisons.iter().any(is_argument) {
            let is_set = |part: &Expr| matches!(part, Expr::Apply(Operation::Set, _));
            match self
                .body
                .comparisons
                .iter()
                .any(|test| is_argument(test) && test.right.parts().any(is_set))
            {
                true => format!("a set is no pattern: match it whole, and write `{name} in s`"),
                false => format!("bind `{name}` elsewhere; arithmetic in an atom only tests"),
            }
        } else if tests.any(|test| test.comparator == Comparator::Eq) {
            format!(
                "bind `{name}` in a positive atom, or by `=` from bound variables; `==` only tests"
            )
        } else {
            format!("bind `{name}` in a positive atom, or write \"{name}\" if it is a string")
        };
        let bound = self.body.positive.iter().flat_map(Atom::variables);
        let bound = bound.filter(|&var| self.written[var].is_some());
        let error = Diagnostic::new(Code::Unsafe, cause, remedy)
            .suggest(name, bound.map(|var| self.body.variables[var].as_str()));
        unbound.iter().take(MOST_LABELS).fold(error, |error, (span, _)| error.at(*span))
    }
}

/// The operation on `operands`, worked out if they are all constants.
fn applied(operation: Operation, operands: Vec<Expr>) -> Expr {
    let constants =
        operands.iter().map(|it| if let Expr::Const(value) = it { Some(*value) } else { None });
    match constants.collect::<Option<Vec<_>>>() {
        Some(values) => Expr::Const(operation.apply(&values)),
        None => Expr::Apply(operation, operands),
    }
}

fn equal(left: Expr, right: Expr, span: Span) -> Comparison {
    Comparison { left, comparator: Comparator::Eq, right, span }
}
