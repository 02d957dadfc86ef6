//! Makes and takes apart the pieces of syntax that a translation needs.

use crate::data::Text;
use crate::program::{Draft, Program};
use crate::syntax::ast::{
    Atom, Expr, ExprKind, Input, Literal, LiteralKind, Name, NodeName, Rule, RuleOrigin, Statement,
    StatementKind, Suffix,
};
use crate::syntax::{Findings, Sources, Span};

pub(super) fn int(number: i64, span: Span) -> Expr {
    Expr::leaf(ExprKind::Int(number), span)
}

pub(super) fn string(text: Text, span: Span) -> Expr {
    Expr::leaf(ExprKind::Str(text), span)
}

pub(super) fn variable(name: &str, span: Span) -> Expr {
    Expr::leaf(ExprKind::Name(name.into()), span)
}

/// A variable for each column of `like`.
pub(super) fn columns(like: &Atom) -> Vec<Expr> {
    (0..like.args.len()).map(|at| variable(&format!("X{at}"), like.relation.span)).collect()
}

pub(super) fn atom(relation: &str, args: impl IntoIterator<Item = Expr>, span: Span) -> Atom {
    let relation = Name { text: relation.into(), span };
    Atom { relation, args: args.into_iter().collect(), suffix: None }
}

/// `atom` under another name, and with no suffix.
pub(super) fn renamed(like: &Atom, relation: &str) -> Atom {
    atom(relation, like.args.clone(), like.relation.span)
}

/// `atom` without its column 0 and its suffix.
pub(super) fn unlocated(atom: &Atom) -> Atom {
    self::atom(&atom.relation.text, atom.args[1..].iter().cloned(), atom.relation.span)
}

pub(super) fn suffixed(atom: Atom, suffix: Suffix) -> Atom {
    Atom { suffix: Some((suffix, atom.relation.span)), ..atom }
}

pub(super) fn at_step(atom: Atom, step: i64) -> Atom {
    let step = int(step, atom.relation.span);
    suffixed(atom, Suffix::At(step))
}

pub(super) fn positive(atom: Atom) -> Literal {
    Literal { span: atom.relation.span, kind: LiteralKind::Positive(atom) }
}

pub(super) fn negative(atom: Atom) -> Literal {
    Literal { span: atom.relation.span, kind: LiteralKind::Negative(atom) }
}

/// A rule that the user did not write.
pub(super) fn rule(head: Atom, body: impl IntoIterator<Item = Literal>, span: Span) -> Statement {
    let rule = Rule::new(head, body.into_iter().collect(), RuleOrigin::Generated);
    Statement { kind: StatementKind::Rule(rule), span }
}

pub(super) fn fact(atom: Atom) -> Statement {
    Statement { span: atom.relation.span, kind: StatementKind::Fact(atom) }
}

pub(super) fn input(name: Name, arity: usize) -> Input {
    Input { name, arity: arity as i64, types: None }
}

pub(super) fn node(name: Text, facts: Vec<Atom>) -> Statement {
    let span = Span::default();
    let names = vec![NodeName { stem: string(name, span), numbers: None }];
    Statement { kind: StatementKind::Nodes { names, facts }, span }
}

/// Two rules by which `copy` holds, from then on, what `original` holds when `moment` does.
pub(super) fn snapshot(copy: Atom, original: Atom, moment: Atom) -> [Statement; 2] {
    let span = original.relation.span;
    [
        rule(copy.clone(), [positive(original), positive(moment)], span),
        rule(suffixed(copy.clone(), Suffix::Next), [positive(copy)], span),
    ]
}

pub(super) fn checked(
    sources: &Sources,
    statements: &[Statement],
    errors: &mut Findings,
) -> Option<Program> {
    Draft::new(sources, statements, &Default::default(), errors).finish(errors)
}

pub(super) fn atom_mut(literal: &mut Literal) -> Option<&mut Atom> {
    match &mut literal.kind {
        LiteralKind::Positive(atom) | LiteralKind::Negative(atom) => Some(atom),
        _ => None,
    }
}

/// The arguments of an atom, or the sides of a comparison. Molly's dialect has no other literals.
pub(super) fn operands_mut(literal: &mut Literal) -> Vec<&mut Expr> {
    match &mut literal.kind {
        LiteralKind::Positive(atom) | LiteralKind::Negative(atom) => atom.args.iter_mut().collect(),
        LiteralKind::Comparison(left, _, right) | LiteralKind::Equation(left, right) => {
            vec![left, right]
        }
        _ => Vec::new(),
    }
}

/// Whether both are one variable, or one string.
pub(super) fn same(one: &Expr, other: &Expr) -> bool {
    match (&one.kind, &other.kind) {
        (ExprKind::Name(one), ExprKind::Name(other))
        | (ExprKind::Str(one), ExprKind::Str(other)) => one == other,
        _ => false,
    }
}

pub(super) fn is_any(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Any)
}

/// The `k` of `p(…)@k`.
pub(super) fn time_of(atom: &Atom) -> Option<i64> {
    match atom.suffix {
        Some((Suffix::At(Expr { kind: ExprKind::Int(time), .. }), _)) => Some(time),
        _ => None,
    }
}

/// The relation that holds at all times what `atom`'s holds at `time`.
pub(super) fn frozen(atom: &Atom, time: i64) -> String {
    format!("{}@{time}", atom.relation.text)
}
