//! Changes to what a rule already has: a literal, a comparison, a variable, a constant, or its time.

use itertools::Itertools;

use super::sorts::{Place, Sorts, carrier};
use super::written::{Written, addressee};
use super::{COMMON, Change, RARE, RARER, Size};
use crate::query::repair::version::Edit;
use crate::syntax::Span;
use crate::syntax::ast::{Comparator, Expr, ExprKind, Form, Literal, LiteralKind, Operator};

pub(super) const COMPARATORS: [(Comparator, &str); 6] = [
    (Comparator::Eq, "=="),
    (Comparator::Ne, "!="),
    (Comparator::Lt, "<"),
    (Comparator::Le, "<="),
    (Comparator::Gt, ">"),
    (Comparator::Ge, ">="),
];

struct Editor<'a> {
    rule: &'a Written<'a>,
    sorts: &'a Sorts,
    changes: Vec<Change>,
}

pub(super) fn all(rule: &Written<'_>, sorts: &Sorts) -> Vec<Change> {
    let mut editor = Editor { rule, sorts, changes: Vec::new() };
    editor.change_head();
    for (at, literal) in rule.rule.body.iter().enumerate() {
        editor.drop_literal(at);
        editor.change_literal(literal);
    }
    editor.drop_rule();
    editor.changes
}

impl Editor<'_> {
    fn push(&mut self, rarity: usize, change: Option<Change>) {
        self.changes.extend(change.map(|change| Change { rarity, ..change }));
    }

    /// The last rule of a relation stays, since to derive nothing is no repair.
    fn drop_rule(&mut self) {
        let Written { version, span, rule, .. } = *self.rule;
        let mut others =
            version.rules().filter(|(other, it)| *other != span && it.form != Form::Deletion);
        if rule.form == Form::Deletion
            || others.any(|(_, it)| it.head.relation.text == rule.head.relation.text)
        {
            let (edits, instruction) = (vec![version.removal(span)], "drop this rule".to_owned());
            self.push(
                COMMON,
                Some(Change { edits, site: span, instruction, size: Size::Clause, rarity: COMMON }),
            );
        }
    }

    fn drop_literal(&mut self, at: usize) {
        let body = &self.rule.rule.body;
        let own = body[at].span;
        let span = match (at.checked_sub(1), body.get(at + 1)) {
            (Some(before), _) => Span { start: body[before].span.end, ..own },
            (None, Some(after)) => Span { end: after.span.start, ..own },
            (None, None) => return,
        };
        let instruction = format!("drop `{}`", self.rule.quote(own));
        let is_test = body[at].atom().is_none();
        self.push(
            if is_test { COMMON } else { RARER },
            self.rule.change(Edit::new(span, ""), &[], Size::Literal, instruction),
        );
    }

    fn change_head(&mut self) {
        let (rule, head) = (self.rule, &self.rule.rule.head);
        let Some(atom) = rule.head() else { return };
        let whole = Span { end: head.suffix.as_ref().map_or(atom.end, |(_, it)| it.end), ..atom };
        let suffix = Span { start: atom.end, ..whole };
        match &head.suffix {
            _ if rule.rule.form != Form::Plain => {}
            None => self.push(RARER, rule.replace(whole, suffix, "@next", &[])),
            Some((it, _)) if it.is_next() => self.push(RARER, rule.replace(whole, suffix, "", &[])),
            Some(_) => {}
        }
        for (column, arg) in head.args.iter().enumerate() {
            let place = Place::Column(head.relation.text, column);
            self.change_term(whole, arg, Some(place));
            let counts = self.sorts.constants(place).iter().any(|it| it.parse::<i64>().is_ok());
            for (name, step) in
                arg.name().filter(|_| counts).into_iter().cartesian_product(["+", "-"])
            {
                self.push(
                    RARE,
                    rule.replace(whole, arg.span, &format!("{name} {step} 1"), &[name]),
                );
            }
        }
        if let Some(to) = addressee(rule.rule) {
            self.change_term(whole, to, Some(Place::Column("Id".into(), 0)));
        }
    }

    fn change_literal(&mut self, literal: &Literal) {
        let (rule, whole) = (self.rule, literal.span);
        if let Some(atom) = literal.atom() {
            let sign = if matches!(literal.kind, LiteralKind::Positive(_)) { "not " } else { "" };
            let negated =
                rule.replace(whole, Span { end: atom.relation.span.start, ..whole }, sign, &[]);
            self.push(RARE, negated.map(|change| Change { size: Size::Literal, ..change }));
            for (column, arg) in atom.args.iter().enumerate() {
                self.change_term(whole, arg, Some(Place::Column(atom.relation.text, column)));
                if !matches!(arg.kind, ExprKind::Any) {
                    self.push(RARER, rule.replace(whole, arg.span, "_", &[]));
                }
            }
            return;
        }
        if let LiteralKind::Comparison(left, comparator, right) = &literal.kind {
            let between = Span::new(whole.file, left.span.end..right.span.start);
            for (other, sign) in COMPARATORS.iter().filter(|(other, _)| other != comparator) {
                use Comparator::{Eq, Ge, Gt, Le, Lt, Ne};
                let rarity = match (comparator, other) {
                    (Lt, Le) | (Le, Lt) | (Gt, Ge) | (Ge, Gt) => COMMON,
                    (Eq, Ne) | (Ne, Eq) => RARER,
                    _ => RARE,
                };
                self.push(rarity, rule.replace(whole, between, &format!(" {sign} "), &[]));
            }
        }
        for operand in literal.operands() {
            self.change_term(
                whole,
                operand,
                carrier(operand).map(|it| Place::Variable(rule.span, it)),
            );
        }
    }

    /// `place` gives the sort of the term, if that is known.
    fn change_term(&mut self, whole: Span, term: &Expr, place: Option<Place>) {
        let rule = self.rule;
        let write = |text: &str, added: &[_]| rule.replace(whole, term.span, text, added);
        match &term.kind {
            ExprKind::Int(number) => {
                for near in [number.saturating_add(1), number.saturating_sub(1)] {
                    self.push(COMMON, write(&near.to_string(), &[]));
                }
            }
            ExprKind::Binary(left, operator, right) => {
                let names = left.names().iter().map(|name| name.text).collect_vec();
                self.push(COMMON, write(&rule.quote(left.span), &names));
                let opposite = match operator {
                    Operator::Add => Some(" - "),
                    Operator::Sub => Some(" + "),
                    _ => None,
                };
                // The zero of a unary minus is not written.
                if let Some(opposite) = opposite.filter(|_| left.span.end < right.span.start) {
                    let between = Span::new(whole.file, left.span.end..right.span.start);
                    self.push(RARE, rule.replace(whole, between, opposite, &[]));
                    self.change_term(whole, left, place);
                }
                return self.change_term(whole, right, None);
            }
            ExprKind::Aggregate(function, _) => {
                let swaps = [("min", "max"), ("max", "min"), ("choose", "min")];
                for (_, other) in swaps.into_iter().filter(|(own, _)| function.text == *own) {
                    self.push(COMMON, rule.replace(whole, function.span, other, &[]));
                }
                return;
            }
            ExprKind::Tuple(items) | ExprKind::Set(items) => {
                return items.iter().for_each(|item| self.change_term(whole, item, None));
            }
            _ => {}
        }
        let Some(place) = place else { return };
        let rarity = match term.kind {
            ExprKind::Any | ExprKind::Int(_) => COMMON,
            _ => RARE,
        } + usize::from(self.sorts.is_coarse);
        for other in
            self.sorts.variables(rule, place).into_iter().filter(|it| Some(*it) != term.name())
        {
            self.push(rarity, write(&other, &[other]));
        }
        if matches!(term.kind, ExprKind::Str(_) | ExprKind::Const(_) | ExprKind::Any) {
            let own = rule.quote(term.span);
            for other in self.sorts.constants(place).into_iter().filter(|it| *it != own) {
                self.push(rarity.max(RARER), write(other, &[]));
            }
        }
    }
}
