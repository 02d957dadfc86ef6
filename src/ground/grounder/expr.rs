//! Terms and expressions under a valuation.

use index_vec::IndexVec;

use crate::data::{Tuple, Value};
use crate::program::{Comparator, Expr, Operator, Term, Var};

/// `None` is the value of a failed expression, and of a variable that is not bound yet.
pub(super) type Valuation = IndexVec<Var, Option<Value>>;

pub(super) fn term(term: Term, valuation: &Valuation) -> Option<Value> {
    match term {
        Term::Var(var) => valuation[var],
        Term::Const(value) => Some(value),
        Term::Any => None,
    }
}

pub(super) fn evaluate(expr: &Expr, valuation: &Valuation) -> Option<Value> {
    match expr {
        Expr::Var(var) => valuation[*var],
        Expr::Const(value) => Some(*value),
        Expr::Binary(left, operator, right) => {
            let wide = |side| Some(i64::from(evaluate(side, valuation)?.as_int()?));
            let (left, right) = (wide(left)?, wide(right)?);
            let result = match operator {
                Operator::Add => left + right,
                Operator::Sub => left - right,
                Operator::Mul => left * right,
                Operator::Div => left.checked_div(right)?,
                Operator::Mod => left.checked_rem(right)?,
            };
            narrow(result)
        }
        Expr::Apply(operation, operands) => {
            let operands: Option<Tuple> =
                operands.iter().map(|it| evaluate(it, valuation)).collect();
            Some(operation.apply(&operands?))
        }
        Expr::Member(_) => unreachable!("a binding goes through the members"),
    }
}

pub(super) fn narrow(number: i64) -> Option<Value> {
    i32::try_from(number).ok().map(Value::Int)
}

pub(super) fn compare(left: Value, comparator: Comparator, right: Value) -> bool {
    match comparator {
        Comparator::Eq => left == right,
        Comparator::Ne => left != right,
        Comparator::Lt => left < right,
        Comparator::Le => left <= right,
        Comparator::Gt => left > right,
        Comparator::Ge => left >= right,
    }
}
