//! Rules, and the rules that `#persist` stands for.

use index_vec::IndexVec;
use itertools::Itertools;

use super::body::BodyBuilder;
use super::{Checking, Scope, misplaced, one_of, schema};
use crate::program::{Aggregate, Function, Head, HeadTerm, Rule, RuleId, RuleKind};
use crate::syntax::ast::{self, ExprKind, Name, Statement, StatementKind, Suffix};
use crate::syntax::{Findings, Span};

pub(super) fn check(
    scope: &Scope<'_>,
    statements: &[Statement],
    errors: &mut Findings,
) -> IndexVec<RuleId, Rule> {
    let mut rules = IndexVec::new();
    for Statement { kind, span } in statements {
        if !errors.goes_on(1) {
            break;
        }
        match kind {
            StatementKind::Rule(written) => rules.extend(errors.ok(rule(scope, written, *span))),
            StatementKind::Persist(names) => {
                rules.extend(names.iter().filter_map(|name| persistence(scope, name, *span)));
            }
            _ => {}
        }
    }
    rules
}

fn rule(scope: &Scope<'_>, written: &ast::Rule, span: Span) -> Checking<Rule> {
    let mut builder = BodyBuilder::new(scope, &written.body)?;
    let args = written.head.args.iter().map(|arg| head_term(&mut builder, arg)).try_collect()?;
    let head = Head { relation: schema::relation(&written.head.relation.text), args };
    let kind = kind(&mut builder, &written.head)?;
    for literal in &written.body {
        if let Some((_, span)) = literal.atom().and_then(|atom| atom.suffix.as_ref()) {
            let cause = "a rule reads only its own node and step";
            let remedy = "remove this; a head takes `@next` to keep a fact, or `| y` to send it";
            return Err(misplaced(*span, cause, remedy));
        }
        builder.literal(literal, None)?;
    }
    Ok(Rule {
        kind,
        head,
        body: builder.finish()?,
        growing: Vec::new(),
        counting: Vec::new(),
        origin: written.origin,
        span,
    })
}

fn kind(builder: &mut BodyBuilder<'_>, head: &ast::Atom) -> Checking<RuleKind> {
    match &head.suffix {
        None => Ok(RuleKind::Deductive),
        Some((suffix, _)) if suffix.is_next() => Ok(RuleKind::Inductive),
        Some((Suffix::To(addressee), _)) => {
            Ok(RuleKind::Asynchronous { addressee: builder.computed(addressee)? })
        }
        Some((_, span)) => Err(misplaced(
            *span,
            "only `next` may follow `@` in the head of a rule",
            "write `| y` to send the fact to node y, or read `Start()` to act at step 0",
        )),
    }
}

fn head_term(builder: &mut BodyBuilder<'_>, arg: &ast::Expr) -> Checking<HeadTerm> {
    let ExprKind::Aggregate(name, over) = &arg.kind else {
        return builder.computed(arg).map(HeadTerm::Term);
    };
    let function = function(name)?;
    let over = over.iter().map(|item| match item.name() {
        Some(name) => Ok(builder.variable(name, item.span)),
        None => Err(misplaced(
            item.span,
            "an aggregate ranges over variables",
            "name the value in the body, in an atom or with `x = …`",
        )),
    });
    Ok(HeadTerm::Aggregate(Aggregate { function, over: over.try_collect()? }))
}

fn function(name: &Name) -> Checking<Function> {
    let all = [Function::Count, Function::Sum, Function::Min, Function::Max];
    one_of(&all, name, "aggregate", "the aggregates are `count`, `sum`, `min` and `max`")
}

/// `T(x1, …)@next <- T(x1, …)`, unless the schema has reported the relation.
fn persistence(scope: &Scope<'_>, name: &Name, span: Span) -> Option<Rule> {
    let arity = scope.schema.usage(&name.text)?.arity.min(crate::limits::ARITY.max);
    Some(Rule::persistence(schema::relation(&name.text), arity, name.span, span))
}
