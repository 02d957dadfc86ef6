//! `#never`, `#sometimes` and `#whenever`.

use std::collections::BTreeMap;
use std::sync::Arc;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::body::BodyBuilder;
use super::input::Input;
use super::{Checking, Scope, misplaced, reading, views};
use crate::data::Relation;
use crate::program::{Atom, Body, Mode, Property, PropertyId, Signature, Term};
use crate::syntax::ast::{self, ExprKind, Literal, LiteralKind, Statement, StatementKind, Suffix};
use crate::syntax::{Code, Diagnostic, Findings, Span, printable};

pub(super) fn check(
    scope: &Scope<'_>,
    input: &Input,
    statements: &[Statement],
    errors: &mut Findings,
) -> IndexVec<PropertyId, Property> {
    let mut properties = IndexVec::new();
    let mut places = FxHashMap::default();
    let mut copies = FxHashMap::<_, usize>::default();
    for &Statement { ref kind, span } in statements {
        let StatementKind::Property(written) = kind else { continue };
        let Some(mut property) = errors.ok(property(scope, input, written, span)) else { continue };
        if written.name.is_none() {
            let copy = copies.entry(property.name.clone()).and_modify(|n| *n += 1).or_insert(1);
            if *copy > 1 {
                property.name += &format!(" ({copy})");
            }
        }
        let place = written.name.map_or(span, |name| name.span);
        if let Some(first) = places.insert(property.name.clone(), place) {
            let cause = format!("two properties are named \"{}\"", property.name);
            let error = Diagnostic::new(Code::Duplicate, cause, "rename or remove one");
            errors.push(error.at(place).label(first, "the other one"));
        }
        properties.push(property);
    }
    properties
}

fn property(
    scope: &Scope<'_>,
    input: &Input,
    written: &ast::Property,
    span: Span,
) -> Checking<Property> {
    if written.mode == Mode::Ever {
        written.literals().try_for_each(|literal| check_negation_under_ever(scope, literal))?;
    }
    let (body, view_rules) =
        if written.mode == Mode::Whenever || written.body.iter().any(Literal::is_global) {
            (Body::default(), Some(Arc::new(views::view_rules(scope, input, written, span)?)))
        } else {
            let mut builder = BodyBuilder::new(scope, &written.body)?;
            add_located(&mut builder, input, written.body.iter())?;
            (builder.finish()?, None)
        };
    let own_text = || scope.sources.quote(Span { end: span.end - 1, ..span });
    Ok(Property {
        name: written.name.map_or_else(own_text, |name| printable(&name.text)),
        claim: written.claim,
        mode: written.mode,
        assertion: None,
        view_rules,
        body,
        reading: reading::reading(scope.sources, written),
        span,
    })
}

/// Adds `literals`, each atom at its location.
pub(super) fn add_located<'a>(
    builder: &mut BodyBuilder<'_>,
    input: &Input,
    literals: impl Iterator<Item = &'a Literal>,
) -> Checking<()> {
    let mut locations = Locations { input, shared: None, seen: Vec::new() };
    for literal in literals {
        let location = literal.atom().map(|atom| locations.locate(builder, atom, literal));
        builder.literal(literal, location.transpose()?)?;
    }
    for (term, span) in locations.seen.into_iter().filter_map(|(term, span)| Some((term, span?))) {
        builder.add_positive(Atom { relation: Relation::id(), args: vec![term; 2], span });
    }
    Ok(())
}

/// Refuses `flying` of a relation that no rule sends.
pub(super) fn check_flying(
    properties: &[Property],
    relations: &BTreeMap<Relation, Signature>,
    errors: &mut Findings,
) {
    let is_sent =
        |relation| relations.get(&relation).is_some_and(|it| it.message && !it.marks.detector);
    for property in properties {
        if let Some(relation) =
            property.flying().find(|it| !is_sent(*it)).filter(|_| errors.is_empty())
        {
            let cause = format!("`{relation}` is never in flight, since no rule sends it");
            errors.push(misplaced(
                property.span,
                &cause,
                "drop `flying`, or name a relation that a rule sends with `| y`",
            ));
        }
    }
}

/// A prefix cannot show that a fact which may still come never does.
fn check_negation_under_ever(scope: &Scope<'_>, literal: &Literal) -> Checking<()> {
    let LiteralKind::Negative(atom) = &literal.kind else { return Ok(()) };
    let name = atom.relation.text;
    if !scope.schema.usage(&name).is_some_and(|usage| usage.derived || usage.timed) {
        return Ok(());
    }
    let cause = format!("`ever` cannot negate `{name}`, which may change from step to step");
    let remedy =
        "drop `ever` to speak of one step, or use `finally` or `recurring` for the long run";
    Err(Diagnostic::new(Code::EverNegation, cause, remedy).at(literal.span))
}

/// The nodes at which one property reads its atoms.
struct Locations<'a> {
    input: &'a Input,
    /// That of the atoms without `@`.
    shared: Option<Term>,
    /// Each location, with its first literal unless a positive atom is read there.
    seen: Vec<(Term, Option<Span>)>,
}

impl Locations<'_> {
    fn locate(
        &mut self,
        builder: &mut BodyBuilder<'_>,
        atom: &ast::Atom,
        literal: &Literal,
    ) -> Checking<Term> {
        let positive =
            matches!(literal.kind, LiteralKind::Positive(_) | LiteralKind::Flying(true, _));
        if let (LiteralKind::Flying(false, _), Some((Suffix::At(node), _))) =
            (&literal.kind, &atom.suffix)
            && matches!(node.kind, ExprKind::Any)
        {
            // A message is not at a node, so this can only mean that it is on its way to none.
            return Ok(Term::Any);
        }
        let term = match &atom.suffix {
            None => {
                *self.shared.get_or_insert_with(|| Term::Var(builder.fresh("this node".into())))
            }
            Some((Suffix::At(node), _)) => self.named(builder, node, positive)?,
            Some((_, span)) => {
                let cause = "a property neither keeps nor sends a fact";
                return Err(misplaced(*span, cause, "write `@x` to read the atom at node x"));
            }
        };
        match self.seen.iter_mut().find(|(other, _)| *other == term) {
            Some((_, span)) => *span = span.filter(|_| !positive),
            None => self.seen.push((term, (!positive).then_some(literal.span))),
        }
        Ok(term)
    }

    fn named(
        &self,
        builder: &mut BodyBuilder<'_>,
        node: &ast::Expr,
        positive: bool,
    ) -> Checking<Term> {
        match node.kind {
            ExprKind::Any if positive => Ok(Term::Var(builder.fresh("_".into()))),
            ExprKind::Any => Err(misplaced(
                node.span,
                "`not` with `@_` could speak of some node or of all",
                "`not A@x` says that some node x lacks A; `#sometimes A` asks that one has it",
            )),
            ExprKind::Name(_) | ExprKind::Str(_) | ExprKind::Const(_) => {
                let term = builder.computed(node)?;
                if let Term::Const(value) = term {
                    self.input.node(value, node.span)?;
                }
                Ok(term)
            }
            _ => Err(misplaced(
                node.span,
                "in a property, `@` names a node",
                "give a variable or a node's name in quotes; the mode says which steps are meant",
            )),
        }
    }
}
