//! Makes the [`ViewRules`] of a property, whose file has an example of each kind.

use indexmap::IndexMap;
use itertools::Itertools;

use super::body::BodyBuilder;
use super::input::Input;
use super::properties::add_located;
use super::{Checking, Scope, constants, misplaced, rules};
use crate::data::{Relation, Text, Value};
use crate::program::{
    Atom, Body, Comparator, Expr, Function, Head, HeadTerm, Mode, Rule, RuleKind, RuleOrigin, Term,
    Var, ViewRules,
};
use crate::syntax::ast::{self, ExprKind, Literal, LiteralKind, Name, Suffix};
use crate::syntax::{Code, Diagnostic, Span};

/// The location of the facts that are at no node.
const NOWHERE: Term = Term::Const(Value::Int(0));

pub(super) fn view_rules(
    scope: &Scope<'_>,
    input: &Input,
    written: &ast::Property,
    span: Span,
) -> Checking<ViewRules> {
    let mut lowering = Lowering { scope, input, written, span, rules: Vec::new() };
    match written.mode {
        Mode::Whenever => lowering.whenever()?,
        Mode::Now | Mode::Ever | Mode::Finally | Mode::Recurring => lowering.global()?,
    }
    Ok(ViewRules::new(lowering.rules))
}

struct Lowering<'a> {
    scope: &'a Scope<'a>,
    input: &'a Input,
    written: &'a ast::Property,
    span: Span,
    rules: Vec<Rule>,
}

/// `result = function<over>{ body }`.
struct Total<'a> {
    result: &'a ast::Expr,
    function: &'a Name,
    over: &'a [ast::Expr],
    body: &'a [Literal],
    /// Its variables that also stand outside all aggregates.
    group: Vec<Name>,
    span: Span,
}

/// The variables of `literals`, each at its first place. Those inside an aggregate are left out.
fn names<'a>(literals: impl IntoIterator<Item = &'a Literal>) -> IndexMap<Text, Name> {
    let mut names = IndexMap::new();
    for literal in literals {
        let location = literal.atom().and_then(|atom| match &atom.suffix {
            Some((Suffix::At(node), _)) => Some(node),
            _ => None,
        });
        for name in literal.operands().into_iter().chain(location).flat_map(ast::Expr::names) {
            names.entry(name.text).or_insert(name);
        }
    }
    names
}

/// Whether a comparison of `body` is false as soon as `var` has this value.
fn rules_out(body: &Body, var: Var, value: Value) -> bool {
    fn evaluate(expr: &Expr, known: &IndexMap<Var, Value>) -> Option<Value> {
        match expr {
            Expr::Var(var) => known.get(var).copied(),
            Expr::Const(value) => Some(*value),
            Expr::Binary(left, operator, right) => {
                let [left, right] = [left, right].map(|side| evaluate(side, known)?.as_int());
                constants::calculate(left?, *operator, right?, Span::default()).ok()
            }
            Expr::Apply(..) | Expr::Member(_) => None,
        }
    }
    let mut known = IndexMap::from([(var, value)]);
    for binding in &body.bindings {
        known.extend(evaluate(&binding.value, &known).map(|value| (binding.target, value)));
    }
    body.comparisons.iter().any(|test| {
        let order = evaluate(&test.left, &known)
            .zip(evaluate(&test.right, &known))
            .map(|(left, right)| left.cmp(&right));
        order.is_some_and(|order| match test.comparator {
            Comparator::Eq => order.is_ne(),
            Comparator::Ne => order.is_eq(),
            Comparator::Lt => order.is_ge(),
            Comparator::Le => order.is_gt(),
            Comparator::Gt => order.is_le(),
            Comparator::Ge => order.is_lt(),
        })
    })
}

fn terms(builder: &mut BodyBuilder<'_>, first: Term, names: &[Name]) -> Vec<Term> {
    let variables = names.iter().map(|name| Term::Var(builder.variable(name.text, name.span)));
    [first].into_iter().chain(variables).collect()
}

impl<'a> Lowering<'a> {
    fn builder(&self, literals: &[Literal]) -> Checking<BodyBuilder<'a>> {
        BodyBuilder::new(self.scope, literals)
    }

    fn atom(&self, name: &str, args: Vec<Term>) -> Atom {
        Atom { relation: ViewRules::relation(name), args, span: self.span }
    }

    fn add(&mut self, name: &str, args: impl IntoIterator<Item = HeadTerm>, body: Body) {
        let head = Head { relation: ViewRules::relation(name), args: args.into_iter().collect() };
        self.rules.push(Rule::new(
            RuleKind::Deductive,
            head,
            body,
            RuleOrigin::Auxiliary,
            self.span,
        ));
    }

    fn add_plain(&mut self, name: &str, args: Vec<Term>, body: Body) {
        self.add(name, args.into_iter().map(HeadTerm::Term), body);
    }

    fn whenever(&mut self) -> Checking<()> {
        let ast::Property { body: left, response: right, .. } = self.written;
        let asked = names(right);
        let shared =
            names(left).into_values().filter(|name| asked.contains_key(&name.text)).collect_vec();
        let (mut builder, step) = self.at_one_step(left)?;
        let wanted = terms(&mut builder, step, &shared);
        self.add_plain("wants", wanted, builder.finish()?);

        let (mut builder, later) = self.at_one_step(right)?;
        let step = Term::Var(builder.fresh("that step".into()));
        let wanted = terms(&mut builder, step, &shared);
        builder.add_positive(self.atom("wants", wanted.clone()));
        builder.add_positive(self.atom("follows", vec![step, later]));
        self.add_plain("answered", wanted, builder.finish()?);

        let mut builder = self.builder(&[])?;
        let step = Term::Var(builder.fresh("this step".into()));
        let wanted = terms(&mut builder, step, &shared);
        builder.add_positive(self.atom("wants", wanted.clone()));
        let body = Body { negative: vec![self.atom("answered", wanted)], ..builder.finish()? };
        self.add_plain("goal", vec![NOWHERE], body);
        Ok(())
    }

    /// One side of a `#whenever`, and the location at which all its atoms are read.
    fn at_one_step(&self, literals: &[Literal]) -> Checking<(BodyBuilder<'a>, Term)> {
        let mut builder = self.builder(literals)?;
        let step = Term::Var(builder.fresh("this step".into()));
        for literal in literals {
            if literal.is_global() || literal.atom().is_some_and(|atom| atom.suffix.is_some()) {
                let remedy =
                    "read only that node's facts; for the whole network, use `#never finally`";
                return Err(misplaced(
                    literal.span,
                    "`#whenever` speaks of one node at a time",
                    remedy,
                ));
            }
            builder.literal(literal, literal.atom().map(|_| step))?;
        }
        builder.add_positive(Atom {
            relation: Relation::id(),
            args: vec![step, Term::Any],
            span: self.span,
        });
        Ok((builder, step))
    }

    fn global(&mut self) -> Checking<()> {
        let written = self.written;
        let flying = written.literals().find(|it| matches!(it.kind, LiteralKind::Flying(..)));
        if let Some(literal) = flying.filter(|_| written.mode != Mode::Now) {
            let remedy = "drop `ever`, `finally` or `recurring`";
            return Err(misplaced(
                literal.span,
                "`flying` is read at a cut, and this property has a mode",
                remedy,
            ));
        }
        let outside = names(&written.body);
        let totals = written.body.iter().filter_map(|literal| {
            let LiteralKind::Aggregate { result, function, body } = &literal.kind else {
                return None;
            };
            let ExprKind::Aggregate(function, over) = &function.kind else { return None };
            let inside = names(body).into_values().chain(over.iter().flat_map(ast::Expr::names));
            let group = inside
                .filter(|it| outside.contains_key(&it.text))
                .unique_by(|it| it.text)
                .collect();
            Some(Total { result, function, over, body, group, span: literal.span })
        });
        let totals = totals.collect_vec();
        for number in 0..totals.len() {
            self.add_total(&totals, number)?;
        }
        let body = self.outer(&totals)?.finish()?;
        self.add_plain("goal", vec![NOWHERE], body);
        Ok(())
    }

    /// The property's literals, with just these of its aggregates.
    fn outer(&self, totals: &[Total<'_>]) -> Checking<BodyBuilder<'a>> {
        let mut builder = self.builder(&self.written.body)?;
        let others = self.written.body.iter().filter(|it| it.inner().is_empty());
        add_located(&mut builder, self.input, others)?;
        for (number, total) in totals.iter().enumerate() {
            let (mut args, result) =
                (terms(&mut builder, NOWHERE, &total.group), builder.fresh("its result".into()));
            args.push(Term::Var(result));
            builder.add_positive(Atom {
                span: total.span,
                ..self.atom(&format!("total{number}"), args)
            });
            builder.equate(total.result, result, total.span)?;
        }
        Ok(builder)
    }

    fn add_total(&mut self, totals: &[Total<'_>], number: usize) -> Checking<()> {
        let total = &totals[number];
        let [group, found, result] =
            ["group", "found", "total"].map(|name| format!("{name}{number}"));
        let mut builder = self.outer(&totals[..number])?;
        let args = terms(&mut builder, NOWHERE, &total.group);
        let (body, bound) = builder.finish_partly();
        let is_unbound = |term: &Term| matches!(term, Term::Var(var) if !bound[*var]);
        let unbound = args.iter().position(is_unbound).map(|at| total.group[at - 1]);
        if unbound.is_none() {
            self.add_plain(&group, args, body);
        }

        let mut builder = self.builder(total.body)?;
        add_located(&mut builder, self.input, total.body.iter())?;
        let args = terms(&mut builder, NOWHERE, &total.group);
        if unbound.is_none() {
            builder.add_positive(self.atom(&group, args.clone()));
        }
        let aggregate = rules::aggregate(&mut builder, total.function, total.over)?;
        let function = aggregate.function;
        if self.written.mode == Mode::Ever {
            self.require_monotone(totals, total, function)?;
        }
        let head = args.into_iter().map(HeadTerm::Term).chain([HeadTerm::Aggregate(aggregate)]);
        self.add(&found, head, builder.finish()?);

        let mut builder = self.builder(&[])?;
        let args = terms(&mut builder, NOWHERE, &total.group);
        let with = |last: Term| args.iter().copied().chain([last]).collect_vec();
        let value = Term::Var(builder.fresh("its result".into()));
        let (variables, _) = builder.finish_partly();
        let positive = vec![self.atom(&found, with(value))];
        self.add_plain(&result, with(value), Body { positive, ..variables.clone() });
        let empty = match function {
            Function::Count | Function::Sum => Value::Int(0),
            Function::Set => Value::set([]),
            Function::Min | Function::Max => return Ok(()),
        };
        // Without a range from outside, the groups are those with a match. The others must not matter.
        if let Some(name) = unbound {
            let (body, _) = self.outer(totals)?.finish_partly();
            let atom =
                body.positive.iter().find(|atom| atom.relation == ViewRules::relation(&result));
            if let Some(&Term::Var(var)) = atom.and_then(|atom| atom.args.last())
                && rules_out(&body, var, empty)
            {
                return Ok(());
            }
            let cause = format!(
                "`{}` also stands outside this aggregate, so it names a group, but nothing there gives it a value",
                name.text
            );
            let remedy = "bind it in an atom outside, or rule out an empty group, as by `n > 0`; or else give one of the two another name";
            return Err(Diagnostic::new(Code::Unsafe, cause, remedy).at(name.span));
        }
        let (positive, negative) =
            (vec![self.atom(&group, args.clone())], vec![self.atom(&found, with(Term::Any))]);
        self.add_plain(&result, with(Term::Const(empty)), Body { positive, negative, ..variables });
        Ok(())
    }

    /// Under `ever`, more facts may still come. So they must not be able to undo what the property asks.
    fn require_monotone(
        &self,
        totals: &[Total<'_>],
        total: &Total<'_>,
        function: Function,
    ) -> Checking<()> {
        let result = total.result.name();
        let mentions = |expr: &ast::Expr| expr.names().iter().any(|it| Some(it.text) == result);
        let is_lasting = |literal: &Literal| match &literal.kind {
            _ if literal.span == total.span
                || !names([literal]).keys().any(|it| Some(*it) == result) =>
            {
                true
            }
            LiteralKind::Comparison(left, comparator, right) => {
                let (larger, smaller) = match comparator {
                    Comparator::Gt | Comparator::Ge => (left, right),
                    Comparator::Lt | Comparator::Le => (right, left),
                    Comparator::Eq | Comparator::Ne => return false,
                };
                let (own, other) =
                    if function == Function::Min { (smaller, larger) } else { (larger, smaller) };
                own.name() == result && !mentions(other)
            }
            _ => false,
        };
        let groups = totals.iter().flat_map(|it| &it.group).any(|it| Some(it.text) == result);
        let grows = matches!(function, Function::Count | Function::Min | Function::Max);
        if grows && result.is_some() && !groups && self.written.body.iter().all(is_lasting) {
            return Ok(());
        }
        let cause = "under `ever`, a later fact could undo what this aggregate is asked";
        let remedy = "ask only that a `count` or a `max` is large, as in `n > 1`, or a `min` small; or drop `ever` to read it at a cut";
        Err(Diagnostic::new(Code::EverNegation, cause, remedy).at(total.span))
    }
}
