//! Errors for files that are in the other dialect than was expected.

use crate::data::Relation;
use crate::syntax::ast::{Atom, ExprKind, LiteralKind, Rule, Statement, StatementKind, Suffix};
use crate::syntax::{Code, Diagnostic, Diagnostics, Dialect, Sources};

/// `errors`, unless the files are plainly not in the dialect that was `expected`.
pub(super) fn refusal(expected: Dialect, errors: Diagnostics) -> Diagnostics {
    let (other, cause, remedy) = match expected {
        Dialect::Native | Dialect::Transducer => (
            Dialect::Molly,
            "this is Molly's dialect",
            "add `--dialect molly` and `--nodes a,b,c`, or use `dedalus-sm faults` for Molly's own \
             failure model",
        ),
        Dialect::Molly => (
            Dialect::Native,
            "this is the native language, and Molly's dialect is expected",
            "use `dedalus-sm check` without `--dialect molly`; `--lose` and `--crash` add faults",
        ),
    };
    let sources = errors.sources().clone();
    match (other.first_sign(&sources), expected.first_sign(&sources)) {
        (Some(span), None) => {
            Diagnostics::one(sources, Diagnostic::new(Code::Dialect, cause, remedy).at(span))
        }
        _ => errors,
    }
}

/// The refusal of files that have only what Molly's dialect has, and that either
/// define `pre` and `post` or give all their facts as Molly does. Read natively, their locations
/// would be plain values on one node, and nothing would judge `post`.
pub(super) fn like_molly(sources: &Sources, statements: &[Statement]) -> Option<Diagnostic> {
    use StatementKind::{Input, Only, Output, Require};
    let (mut rules, mut facts, mut has_directive) = (Vec::new(), Vec::new(), false);
    for Statement { kind, span } in statements {
        match kind {
            _ if !sources.text(*span).ends_with(';') => return None,
            StatementKind::Rule(rule) if !is_native(rule) => rules.push(&rule.head.relation),
            StatementKind::Fact(fact) => facts.push((fact, *span)),
            Input(_) | Output(_) | Require(_) | Only(_) => has_directive = true,
            _ => return None,
        }
    }
    let head = |name: &str| rules.iter().find(|head| head.text == name).map(|head| head.span);
    let by_facts =
        facts.first().filter(|_| !has_directive && facts.iter().all(|(fact, _)| is_located(fact)));
    let span = head("pre").and(head("post")).or(by_facts.map(|(_, span)| *span))?;
    let cause =
        "this looks like Molly's dialect, and would mean something else as a native program";
    let remedy = "add `--dialect molly` and `--nodes a,b,c`, or use `dedalus-sm faults`; if it is \
                  native, end its statements with `.`, or name its nodes with `#node`";
    let error = Diagnostic::new(Code::LikeMolly, cause, remedy).at(span);
    Dialect::Native.first_sign(sources).is_none().then_some(error)
}

/// Whether the rule sends with `|`, negates with `not`, or reads a built-in relation.
fn is_native(rule: &Rule) -> bool {
    matches!(rule.head.suffix, Some((Suffix::To(_) | Suffix::Next, _)))
        || rule.body.iter().any(|literal| match &literal.kind {
            LiteralKind::Negative(_)
            | LiteralKind::Flying(..)
            | LiteralKind::Member(..)
            | LiteralKind::Aggregate { .. } => true,
            LiteralKind::Positive(atom) => Relation::new(&atom.relation.text).is_built_in(),
            LiteralKind::Comparison(..) | LiteralKind::Equation(..) => false,
        })
}

/// Whether the fact has a string in column 0, and a time from 1 on.
fn is_located(fact: &Atom) -> bool {
    let Some((Suffix::At(time), _)) = &fact.suffix else { return false };
    matches!(
        (fact.args.first().map(|home| &home.kind), &time.kind),
        (Some(ExprKind::Str(_)), ExprKind::Int(1..))
    )
}
