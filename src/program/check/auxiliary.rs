//! Adds the rules that keys, deletions and `#fair` stand for. Their relations are hidden.
//!
//! ```text
//! #persist cell(k, _).               cell(k, v)@next    <- cell(k, v), not new:cell(k, _), not deleted:cell(k, v).
//! cell(k, v)@next <- Write(k, v).    new:cell(k, v)     <- Write(k, v).
//! not cell(k, v)@next <- Drop(k, v). deleted:cell(k, v) <- Drop(k, v).
//! #fair ring.
//! { ring() } <- not rang().          offered:ring()     <- not rang().
//! ```

use std::collections::BTreeMap;

use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checking, misplaced, schema};
use crate::data::{Auxiliary, Relation};
use crate::program::{Atom, Rule, RuleId, RuleKind, RuleOrigin, Signature, Term};
use crate::syntax::ast::{ExprKind, Persisted, Statement, StatementKind};
use crate::syntax::{Code, Diagnostic, Findings, Span};

/// The columns of a persisted relation that are not in its key, and where it is named.
type Keys = FxHashMap<Relation, (Vec<usize>, Span)>;

pub(super) fn add_rules(
    rules: &mut IndexVec<RuleId, Rule>,
    relations: &mut BTreeMap<Relation, Signature>,
    statements: &[Statement],
    errors: &mut Findings,
) {
    let mut keys = Keys::default();
    for statement in statements {
        if let StatementKind::Persist(items) = &statement.kind {
            items.iter().for_each(|item| _ = errors.ok(add_key(&mut keys, item)));
        }
    }
    let mut added = Vec::new();
    for rule in rules.iter() {
        let relation = rule.head.relation;
        let has_key = keys.get(&relation).is_some_and(|(others, _)| !others.is_empty());
        match relation.as_auxiliary() {
            Some((Auxiliary::Deleted, of)) if !keys.contains_key(&of) => {
                let cause = format!("this deletes from `{of}`, which no `#persist` keeps");
                let remedy = format!(
                    "add `#persist {of}.`; a fact that an inductive rule gives is never deleted"
                );
                errors.push(misplaced(rule.span, &cause, &remedy));
            }
            _ if has_key
                && rule.kind == RuleKind::Inductive
                && rule.origin != RuleOrigin::Persist =>
            {
                added.push(rule.mirrored(relation.auxiliary(Auxiliary::New)));
            }
            _ if relations.get(&relation).is_some_and(|it| it.marks.fair) => {
                added.push(rule.mirrored(relation.auxiliary(Auxiliary::Offered)));
            }
            _ => {}
        }
    }
    rules.extend(added);
    let mut auxiliary = FxHashSet::default();
    for head in
        rules.iter().map(|rule| &rule.head).filter(|it| it.relation.as_auxiliary().is_some())
    {
        relations.insert(
            head.relation,
            Signature { arity: head.args.len(), derived: true, ..Signature::default() },
        );
        auxiliary.insert(head.relation);
    }
    for rule in rules.iter_mut().filter(|rule| rule.origin == RuleOrigin::Persist) {
        if let Some((others, _)) = keys.get(&rule.head.relation) {
            restrict(rule, others, &auxiliary);
        }
    }
}

fn add_key(keys: &mut Keys, Persisted { name, columns }: &Persisted) -> Checking<()> {
    let columns = columns.as_deref().unwrap_or_default();
    if let Some(odd) =
        columns.iter().find(|it| !matches!(it.kind, ExprKind::Name(_) | ExprKind::Any))
    {
        let remedy =
            "name each column of the key, and write `_` for the others: `#persist log(i, _).`";
        return Err(misplaced(odd.span, "a column of a `#persist` is a name or `_`", remedy));
    }
    let others = columns.iter().positions(|it| matches!(it.kind, ExprKind::Any)).collect_vec();
    let (first, place) =
        keys.entry(schema::relation(&name.text)).or_insert((others.clone(), name.span));
    if *first == others {
        return Ok(());
    }
    let cause = format!("`{}` is persisted with two keys", name.text);
    Err(Diagnostic::new(Code::Duplicate, cause, "keep one")
        .at(name.span)
        .label(*place, "the other one"))
}

/// Keeps a `#persist` from carrying over what is replaced or deleted. `others` are not in the key.
fn restrict(rule: &mut Rule, others: &[usize], auxiliary: &FxHashSet<Relation>) {
    let Atom { relation, args, span } = rule.body.positive[0].clone();
    let key = args
        .iter()
        .enumerate()
        .map(|(at, arg)| if others.contains(&at) { Term::Any } else { *arg });
    if !others.is_empty() {
        let columns = (0..args.len())
            .map(|at| if others.contains(&at) { "_".into() } else { format!("x{}", at + 1) });
        rule.text = Some(format!("#persist {relation}({}).", columns.format(", ")).into());
    }
    let atoms = [(Auxiliary::New, key.collect()), (Auxiliary::Deleted, args.clone())];
    let atoms = atoms.map(|(what, args)| Atom { relation: relation.auxiliary(what), args, span });
    rule.body.negative.extend(atoms.into_iter().filter(|atom| auxiliary.contains(&atom.relation)));
}
