//! Values of variables, terms and expressions.

use index_vec::IndexVec;

use super::eval_error::{EvalErrorKind, Failure};
use crate::data::{Pattern, Tuple, Value};
use crate::program::{Atom, Comparator, Expr, Operator, Term, Var};

/// A value for each variable; `None` where it is undefined.
pub(super) type Valuation = IndexVec<Var, Option<Value>>;

/// `None` for `_` and for an undefined variable.
pub(super) fn value_of(term: Term, valuation: &Valuation) -> Option<Value> {
    match term {
        Term::Var(var) => valuation[var],
        Term::Const(value) => Some(value),
        Term::Any => None,
    }
}

/// Whether `term` has this value, which it is given if it is a variable without one.
pub(super) fn unify(term: Term, value: Value, valuation: &mut Valuation) -> bool {
    match term {
        Term::Var(var) => *valuation[var].get_or_insert(value) == value,
        Term::Const(constant) => constant == value,
        Term::Any => true,
    }
}

pub(super) fn pattern(atom: &Atom, valuation: &Valuation) -> Pattern {
    let args = atom.args.iter().map(|&term| value_of(term, valuation));
    Pattern { relation: atom.relation, args: args.collect() }
}

/// `None` if the expression is undefined. `failure` keeps the first cause.
pub(super) fn evaluate(
    expr: &Expr,
    valuation: &Valuation,
    failure: &mut Option<Failure>,
) -> Option<Value> {
    match expr {
        Expr::Var(var) => valuation[*var],
        Expr::Const(value) => Some(*value),
        Expr::Binary(left, operator, right) => {
            let left = evaluate(left, valuation, failure)?;
            let right = evaluate(right, valuation, failure)?;
            let result = apply(left, *operator, right).inspect_err(|&kind| {
                failure.get_or_insert(Failure::Operation(kind, left, *operator, right));
            });
            result.ok().map(Value::Int)
        }
        Expr::Apply(operation, operands) => {
            let operands: Option<Tuple> =
                operands.iter().map(|it| evaluate(it, valuation, failure)).collect();
            Some(operation.apply(&operands?))
        }
        Expr::Member(_) => unreachable!("a binding goes through the members"),
    }
}

/// The value of arithmetic that reads no variable, if it has one.
pub(crate) fn constant(expr: &Expr) -> Option<Value> {
    match expr {
        Expr::Const(value) => Some(*value),
        Expr::Binary(left, operator, right) => {
            apply(constant(left)?, *operator, constant(right)?).ok().map(Value::Int)
        }
        Expr::Var(_) | Expr::Apply(..) | Expr::Member(_) => None,
    }
}

fn apply(left: Value, operator: Operator, right: Value) -> Result<i32, EvalErrorKind> {
    let (left, right) = left.as_int().zip(right.as_int()).ok_or(EvalErrorKind::NotANumber)?;
    let (left, right) = (i64::from(left), i64::from(right));
    let exact = match operator {
        Operator::Add => left + right,
        Operator::Sub => left - right,
        Operator::Mul => left * right,
        Operator::Div => left.checked_div(right).ok_or(EvalErrorKind::DivisionByZero)?,
        Operator::Mod => left.checked_rem(right).ok_or(EvalErrorKind::DivisionByZero)?,
    };
    i32::try_from(exact).map_err(|_| EvalErrorKind::Overflow)
}

pub(crate) fn compare(left: Value, comparator: Comparator, right: Value) -> bool {
    match comparator {
        Comparator::Eq => left == right,
        Comparator::Ne => left != right,
        Comparator::Lt => left < right,
        Comparator::Le => left <= right,
        Comparator::Gt => left > right,
        Comparator::Ge => left >= right,
    }
}
