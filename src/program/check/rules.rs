//! Rules, and the rules that `#persist` stands for.
//!
//! A deletion becomes a deductive rule for an auxiliary relation, which `auxiliary.rs` then has
//! `#persist` read. A rule in a block gets two more literals: `Id(x), x in {"a", "b"}`.

use index_vec::IndexVec;
use itertools::Itertools;

use super::body::BodyBuilder;
use super::input::node_names;
use super::{Checking, Scope, misplaced, one_of, schema};
use crate::data::{Auxiliary, Relation, Value};
use crate::program::{
    Aggregate, Atom, Choice, Comparison, Expr, Feature, Function, Head, HeadTerm, Rule, RuleId,
    RuleKind, Term,
};
use crate::syntax::ast::{self, ExprKind, Form, Name, NodeName, Statement, StatementKind, Suffix};
use crate::syntax::{Code, Diagnostic, Findings, Span};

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
            StatementKind::Persist(items) => {
                rules.extend(items.iter().filter_map(|it| persistence(scope, &it.name, *span)));
            }
            _ => {}
        }
    }
    rules
}

fn rule(scope: &Scope<'_>, written: &ast::Rule, span: Span) -> Checking<Rule> {
    let mut builder = BodyBuilder::new(scope, &written.body)?;
    let (head, kind, choice) = match written.form {
        Form::Deletion => (deletion(&mut builder, &written.head)?, RuleKind::Deductive, None),
        Form::Plain | Form::Optional => {
            let args =
                written.head.args.iter().map(|arg| head_term(&mut builder, arg)).try_collect()?;
            let head = Head { relation: schema::relation(&written.head.relation.text), args };
            (head, kind(&mut builder, &written.head)?, choice(written)?)
        }
    };
    for literal in &written.body {
        if let Some((_, span)) =
            literal.atom().and_then(|atom| atom.suffix.as_ref()).filter(|_| !literal.is_global())
        {
            let cause = "a rule reads only its own node and step";
            let remedy = "remove this; a head takes `@next` to keep a fact, or `| y` to send it";
            return Err(misplaced(*span, cause, remedy));
        }
        builder.literal(literal, None)?;
    }
    let nodes =
        written.nodes.as_deref().map(|names| confine(scope, &mut builder, names)).transpose()?;
    let mut rule =
        Rule { choice, ..Rule::new(kind, head, builder.finish()?, written.origin, span) };
    if written.form == Form::Deletion
        || rule.choice.is_some()
        || rule.features().contains(&Feature::Compounds)
    {
        let text = written
            .translation
            .as_deref()
            .unwrap_or(scope.sources.text(Span { end: span.end - 1, ..span }));
        rule.text = Some(match nodes {
            Some(nodes) if nodes.is_empty() => "".into(),
            Some(nodes) => format!("#node {} {{ {text}. }}", nodes.iter().format(", ")).into(),
            None => format!("{text}.").into(),
        });
    }
    Ok(rule)
}

/// Lets the rule run only at the nodes of its block, which it returns.
fn confine(
    scope: &Scope<'_>,
    builder: &mut BodyBuilder<'_>,
    names: &[NodeName],
) -> Checking<Vec<Value>> {
    let nodes = names.iter().map(|name| node_names(&scope.constants, name));
    let nodes: Vec<_> = nodes.flatten_ok().map_ok(Value::Str).try_collect()?;
    let span = names.first().map(|name| name.stem.span).unwrap_or_default();
    let end = names.last().map_or(span.end, |name| {
        name.numbers.as_ref().map_or(name.stem.span.end, |it| it.span.end + 1)
    });
    let (span, here) = (Span { end, ..span }, builder.fresh(crate::program::THIS_NODE.into()));
    builder.add_positive(Atom { relation: Relation::id(), args: vec![Term::Var(here)], span });
    let set = Expr::Const(Value::set(nodes.iter().copied()));
    builder.add_comparison(Comparison::has(true, Expr::Var(here), set, span));
    Ok(nodes)
}

/// The head `deleted:T(…)`. If it has `_`, the rule reads `T` for all that it stands for.
fn deletion(builder: &mut BodyBuilder<'_>, head: &ast::Atom) -> Checking<Head> {
    let (relation, span) = (schema::relation(&head.relation.text), head.relation.span);
    if !head.suffix.as_ref().is_some_and(|(suffix, _)| suffix.is_next()) {
        let remedy = format!(
            "write `not {relation}(…)@next` to keep `#persist` from carrying the fact over"
        );
        return Err(misplaced(
            span,
            "a head with `not` deletes a fact, which takes a step",
            &remedy,
        ));
    }
    let args = head.args.iter().map(|arg| match arg.kind {
        ExprKind::Any => Ok(Term::Var(builder.fresh("_".into()))),
        ExprKind::Aggregate(..) => Err(misplaced(
            arg.span,
            "a deletion has no aggregate",
            "derive the value in a rule of its own",
        )),
        _ => builder.computed(arg),
    });
    let args: Vec<_> = args.try_collect()?;
    if head.args.iter().any(|arg| matches!(arg.kind, ExprKind::Any)) {
        // The other columns keep needing a value from the body.
        let read = args
            .iter()
            .zip(&head.args)
            .map(|(term, arg)| if matches!(arg.kind, ExprKind::Any) { *term } else { Term::Any });
        builder.add_positive(Atom { relation, args: read.collect(), span });
    }
    Ok(Head {
        relation: relation.auxiliary(Auxiliary::Deleted),
        args: args.into_iter().map(HeadTerm::Term).collect(),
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

fn is_choose(arg: &ast::Expr) -> bool {
    matches!(&arg.kind, ExprKind::Aggregate(name, _) if name.text == "choose")
}

fn choice(ast::Rule { head, form, .. }: &ast::Rule) -> Checking<Option<Choice>> {
    let chosen = head.args.iter().positions(is_choose).collect_vec();
    let misuse = |span, cause: &str, remedy: &str| {
        Err(Diagnostic::new(Code::Choice, cause, remedy).at(span))
    };
    let choice = match (chosen.first(), form) {
        (None, Form::Optional) => Choice::Optional,
        (None, _) => return Ok(None),
        (Some(at), Form::Optional) => {
            let remedy = "let an optional rule say whether to act, and a `choose` rule that reads it say how";
            return misuse(
                head.args[*at].span,
                "a rule is optional or has `choose`, and not both",
                remedy,
            );
        }
        (Some(_), _) => {
            let is_aggregate =
                |arg: &&ast::Expr| matches!(arg.kind, ExprKind::Aggregate(..)) && !is_choose(arg);
            if let Some(arg) = head.args.iter().find(is_aggregate) {
                return misuse(
                    arg.span,
                    "a head with `choose` has no aggregate",
                    "derive the aggregate in a rule of its own",
                );
            }
            Choice::One(chosen)
        }
    };
    let remedy = "choose in one rule, and keep or send what was chosen by another";
    match &head.suffix {
        Some((_, span)) => misuse(*span, "a rule that chooses is deductive", remedy),
        None => Ok(Some(choice)),
    }
}

fn head_term(builder: &mut BodyBuilder<'_>, arg: &ast::Expr) -> Checking<HeadTerm> {
    let ExprKind::Aggregate(name, over) = &arg.kind else {
        return builder.computed(arg).map(HeadTerm::Term);
    };
    match &over[..] {
        _ if !is_choose(arg) => aggregate(builder, name, over).map(HeadTerm::Aggregate),
        [only] if only.name().is_some() => builder.computed(only).map(HeadTerm::Term),
        _ => {
            let remedy = "write `choose<a>, choose<b>`: all such columns come from one match";
            Err(Diagnostic::new(Code::Choice, "`choose` takes one variable", remedy).at(arg.span))
        }
    }
}

pub(super) fn aggregate(
    builder: &mut BodyBuilder<'_>,
    name: &Name,
    over: &[ast::Expr],
) -> Checking<Aggregate> {
    let all = [Function::Count, Function::Sum, Function::Min, Function::Max, Function::Set];
    let remedy =
        "the aggregates are `count`, `sum`, `min`, `max` and `set`; a head may also have `choose`";
    let function = one_of(&all, name, "aggregate", remedy)?;
    let over = over.iter().map(|item| match item.name() {
        Some(name) => Ok(builder.variable(name, item.span)),
        None => Err(misplaced(
            item.span,
            "an aggregate ranges over variables",
            "name the value in the body, in an atom or with `x = …`",
        )),
    });
    Ok(Aggregate { function, over: over.try_collect()? })
}

/// `T(x1, …)@next <- T(x1, …)`, unless the schema has reported the relation.
fn persistence(scope: &Scope<'_>, name: &Name, span: Span) -> Option<Rule> {
    let arity = scope.schema.usage(&name.text)?.arity.min(crate::limits::ARITY.max);
    Some(Rule::persistence(schema::relation(&name.text), arity, name.span, span))
}
