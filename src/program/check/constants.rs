//! `#const`, and the values of expressions that have no variables.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::{Checking, misplaced};
use crate::data::{Text, Value};
use crate::limits;
use crate::syntax::ast::{self, Expr, ExprKind, Name, Operator, Statement, StatementKind};
use crate::syntax::{Code, Diagnostic, Findings, Span};

#[derive(Default)]
pub(super) struct Constants(BTreeMap<Text, (Value, Span)>);

/// What one argument of a fact stands for.
#[derive(Clone)]
pub(super) enum Values {
    One(Value),
    Range(RangeInclusive<i32>),
}

impl Values {
    pub(super) fn iter(&self) -> impl Iterator<Item = Value> + Clone + use<> {
        match self {
            Self::One(value) => itertools::Either::Left(std::iter::once(*value)),
            Self::Range(range) => itertools::Either::Right(range.clone().map(Value::Int)),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.iter().size_hint().0
    }
}

impl Constants {
    /// A definition may read the constants before it, as they were overridden.
    pub(super) fn new(
        statements: &[Statement],
        overrides: &BTreeMap<String, String>,
        errors: &mut Findings,
    ) -> Self {
        let mut constants = Self::default();
        for statement in statements {
            if let StatementKind::Const(name, value) = &statement.kind {
                let value = errors.ok(constants.definition(name, value, overrides));
                // A stand-in keeps the uses of a faulty constant from being reported as well.
                constants.0.entry(name.text).or_insert((value.unwrap_or(Value::Int(1)), name.span));
            }
        }
        for name in overrides.keys().filter(|name| !constants.0.contains_key(&name.as_str().into()))
        {
            let cause = format!("`--const` sets `{name}`, which the program does not declare");
            errors.push(constants.unknown(name, cause));
        }
        constants
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (Text, Value)> {
        self.0.iter().map(|(name, (value, _))| (*name, *value))
    }

    pub(super) fn has(&self, name: Text) -> bool {
        self.0.contains_key(&name)
    }

    pub(super) fn get(&self, name: Text) -> Option<Value> {
        self.0.get(&name).map(|(value, _)| *value)
    }

    fn definition(
        &self,
        name: &Name,
        value: &Expr,
        overrides: &BTreeMap<String, String>,
    ) -> Checking<Value> {
        if let Some((_, first)) = self.0.get(&name.text) {
            let cause = format!("the constant `{}` is declared twice", name.text);
            let error = Diagnostic::new(Code::Duplicate, cause, "keep one; `--const` overrides it");
            return Err(error.at(name.span).label(*first, "first declared here"));
        }
        let declared = self.value(value)?;
        overrides.get(name.text.as_str()).map_or(Ok(declared), |text| {
            read_override(text.trim(), declared).map_err(|wanted| {
                let cause = format!("`--const {}={text}` does not give {wanted}", name.text);
                let remedy = "give an integer, or a string in double quotes";
                Diagnostic::new(Code::WrongValue, cause, remedy).label(name.span, "declared here")
            })
        })
    }

    fn unknown(&self, name: &str, cause: String) -> Diagnostic {
        // This keeps the search linear, and loses a suggestion only among more constants.
        const MOST_SEARCHED: usize = 200;
        let remedy =
            format!("declare it: `#const {name} = 1.`; a constant reads only earlier ones");
        Diagnostic::new(Code::UnknownName, cause, remedy)
            .suggest(name, self.0.keys().map(Text::as_str).take(MOST_SEARCHED))
    }

    /// The value of `expr` where a bare name is a string.
    pub(super) fn value(&self, expr: &Expr) -> Checking<Value> {
        let value = self.any_value(expr)?;
        if value.depth() > limits::VALUE_DEPTH.max {
            return Err(Diagnostic::limit("this value", limits::VALUE_DEPTH, "use a flatter one")
                .at(expr.span));
        }
        Ok(value)
    }

    fn any_value(&self, expr: &Expr) -> Checking<Value> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Int(number) => {
                i32::try_from(*number).map(Value::Int).map_err(|_| ast::huge_integer().at(span))
            }
            ExprKind::Str(text) | ExprKind::Name(text) => Ok(Value::Str(*text)),
            ExprKind::Const(name) => {
                self.0.get(name).map(|(value, _)| *value).ok_or_else(|| {
                    self.unknown(name, format!("unknown constant `${name}`")).at(span)
                })
            }
            ExprKind::Binary(left, operator, right) => {
                calculate(self.integer(left)?, *operator, self.integer(right)?, span)
            }
            ExprKind::Tuple(items) => Ok(Value::tuple(
                &items.iter().map(|it| self.value(it)).collect::<Checking<Vec<_>>>()?,
            )),
            ExprKind::Set(items) => {
                let items = items.iter().map(|it| self.values(it)).collect::<Checking<Vec<_>>>()?;
                if items.iter().map(Values::len).sum::<usize>() > limits::RANGE_SIZE.max {
                    return Err(Diagnostic::limit(
                        "this set",
                        limits::RANGE_SIZE,
                        "use fewer values",
                    )
                    .at(span));
                }
                Ok(Value::set(items.iter().flat_map(Values::iter)))
            }
            ExprKind::Any => Err(misplaced(
                span,
                "`_` has no value",
                "give one; `_` stands only as an argument of an atom in a body",
            )),
            ExprKind::Range(..) => Err(misplaced(
                span,
                "a range stands only in a fact, or in a set of constants",
                "give the range as a relation, such as `N(1..9).`, or write `x in {1..9}`",
            )),
            ExprKind::Aggregate(..) => Err(misplaced(
                span,
                "an aggregate stands only in the head of a rule",
                "derive it in a rule of its own, such as `total(count<x>) <- R(x).`",
            )),
        }
    }

    fn integer(&self, expr: &Expr) -> Checking<i32> {
        let value = self.value(expr)?;
        value.as_int().ok_or_else(|| {
            let remedy = match expr.kind {
                ExprKind::Name(name) if self.has(name) => format!("write `${name}`"),
                _ => "give an integer; outside rules, a bare name is a string".to_owned(),
            };
            let what = if value.as_text().is_some() { "the string " } else { "" };
            let cause = format!("expected an integer, not {what}`{value}`");
            Diagnostic::new(Code::WrongValue, cause, remedy).at(expr.span)
        })
    }

    /// The integers of a range, or one integer.
    pub(super) fn integers(&self, expr: &Expr) -> Checking<RangeInclusive<i32>> {
        let ExprKind::Range(low, high) = &expr.kind else {
            return self.integer(expr).map(|only| only..=only);
        };
        let range = self.integer(low)?..=self.integer(high)?;
        if range.size_hint().0 > limits::RANGE_SIZE.max {
            let error = Diagnostic::limit("this range", limits::RANGE_SIZE, "use fewer values");
            return Err(error.at(expr.span));
        }
        Ok(range)
    }

    /// The first of [`Self::values`], which are all of its type.
    pub(super) fn first_value(&self, expr: &Expr) -> Option<Value> {
        self.values(expr).ok()?.iter().next()
    }

    pub(super) fn values(&self, expr: &Expr) -> Checking<Values> {
        match expr.kind {
            ExprKind::Range(..) => self.integers(expr).map(Values::Range),
            _ => self.value(expr).map(Values::One),
        }
    }
}

/// Only quotes turn an integer constant into a string: a slip such as `n=1O` would otherwise
/// falsify comparisons in silence. The error says what was wanted.
fn read_override(text: &str, declared: Value) -> Result<Value, &'static str> {
    match (text.parse(), declared) {
        (_, Value::Tuple(_) | Value::Set(_)) => Err("a tuple or a set, which only the program can"),
        (Ok(number), _) => Ok(Value::Int(number)),
        _ if text.starts_with('"') => {
            serde_json::from_str(text).map(|text: String| text.as_str().into()).or(Err("a string"))
        }
        (_, Value::Int(_)) => Err("a 32-bit integer"),
        (_, Value::Str(_)) if text.is_empty() => Err("a value"),
        (_, Value::Str(_)) => Ok(text.into()),
    }
}

pub(super) fn calculate(left: i32, operator: Operator, right: i32, span: Span) -> Checking<Value> {
    let (left, right) = (i64::from(left), i64::from(right));
    let exact = match operator {
        Operator::Add => Some(left + right),
        Operator::Sub => Some(left - right),
        Operator::Mul => Some(left * right),
        Operator::Div => left.checked_div(right),
        Operator::Mod => left.checked_rem(right),
    };
    let fail =
        |cause: &str, remedy: &str| Diagnostic::new(Code::Arithmetic, cause, remedy).at(span);
    let exact = exact.ok_or_else(|| fail("division by zero", "change the divisor"))?;
    i32::try_from(exact).map(Value::Int).map_err(|_| {
        fail(&format!("overflow: {exact} does not fit in 32 bits"), "use smaller numbers")
    })
}
