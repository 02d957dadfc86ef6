//! Variables that occur only under `notin`. They match any value, but the same one throughout their
//! atom. The native language has only `_` there, so a rule of its own tests the equality:
//!
//! ```text
//! notin link(N, X, X)       notin <link_1>(N)
//!                           <link_1>(X0) :- link(X0, X, X);
//! ```

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::build;
use super::clauses::{Clause, Clauses};
use crate::syntax::ast::{Atom, Expr, ExprKind, Literal, LiteralKind};
use crate::syntax::{Code, Diagnostic};

impl Clause {
    /// Writes `_` for each variable that occurs only as a column under `notin`.
    pub(super) fn spell_wildcards(&mut self) -> Result<(), Diagnostic> {
        let negated = |literal: &Literal| matches!(literal.kind, LiteralKind::Negative(_));
        let is_wild = |literal, arg: &Expr| negated(literal) && arg.name().is_some();
        let bound = self.body.iter().flat_map(|literal| {
            literal.operands().into_iter().filter(move |arg| !is_wild(literal, arg))
        });
        let bound = bound.chain(&self.head.args).chain([&self.location]);
        let bound: FxHashSet<_> = bound.flat_map(Expr::names).map(|name| name.text).collect();
        let mut first = FxHashMap::default();
        for (at, atom) in self.body.iter_mut().filter_map(build::atom_mut).enumerate() {
            for arg in &mut atom.args {
                let ExprKind::Name(name) = arg.kind else { continue };
                if bound.contains(&name) {
                    continue;
                }
                let (owner, span) = *first.entry(name).or_insert((at, arg.span));
                if owner != at {
                    let cause = format!("`{name}` joins two `notin` atoms, and nothing binds it");
                    let remedy = "bind it in a positive atom, or write `_` for any value";
                    return Err(Diagnostic::new(Code::Unsafe, cause, remedy).at(arg.span).at(span));
                }
                arg.kind = ExprKind::Any;
            }
        }
        Ok(())
    }
}

impl Clauses<'_> {
    /// Restores the equalities that [`Clause::spell_wildcards`] has dropped.
    pub(super) fn lower_negations(&mut self) {
        let mut added = Vec::new();
        for rule in &mut self.rules {
            let atoms = rule.body.iter_mut().filter_map(build::atom_mut);
            for (atom, written) in atoms.zip(rule.written.iter().filter_map(Literal::atom)) {
                let name = || format!("<{}_{}>", written.relation.text, added.len() + 1);
                if let Some((head, read)) = equality(atom, written, name) {
                    added.push(Clause::auxiliary(head, read, rule.span));
                }
            }
        }
        self.rules.extend(added);
    }
}

/// If `written` repeats a wildcard, makes `atom` read the relation `name`, and gives the head and
/// the body of its rule. That relation has column 0, and the columns that are no wildcards.
fn equality(atom: &mut Atom, written: &Atom, name: impl Fn() -> String) -> Option<(Atom, Atom)> {
    let wild = atom.args.iter().zip(&written.args).filter(|(arg, _)| build::is_any(arg));
    let wild = wild.flat_map(|(_, written)| written.names());
    let repeated = wild.map(|name| name.text).duplicates().collect_vec();
    if repeated.is_empty() {
        return None;
    }
    let is_kept = |at: &usize| *at == 0 || !build::is_any(&atom.args[*at]);
    let columns = written.args.iter().enumerate().map(|(at, arg)| match arg.kind {
        ExprKind::Name(name) if repeated.contains(&name) => arg.clone(),
        _ if is_kept(&at) => build::variable(&format!("<{at}>"), arg.span),
        _ => atom.args[at].clone(),
    });
    let read = Atom { args: columns.collect(), ..written.clone() };
    let kept = |like: &Atom| {
        let args = (0..like.args.len()).filter(is_kept).map(|at| like.args[at].clone());
        build::atom(&name(), args, written.relation.span)
    };
    let (head, negated) = (kept(&read), kept(atom));
    *atom = negated;
    Some((head, read))
}
