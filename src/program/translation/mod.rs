//! Texts that are spelled as native ones, and mean something else. Each becomes native statements with the spans
//! of what was written, so that every message cites the user's own lines.

mod transducer;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub(crate) use self::transducer::queried_relation;
use crate::data::{Auxiliary, Relation};
use crate::syntax::ast::{LiteralKind, Statement, StatementKind};
use crate::syntax::{Code, Diagnostic, Findings, Sources};

/// How a text is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Interpretation {
    pub(crate) transducer: bool,
    /// It runs on the networks of `--nodes`, and not on its own.
    pub(crate) replaces_network: bool,
    /// `policy_R` is built in for each input relation R.
    pub(crate) policy: bool,
    /// A negated atom of a derived relation reads the last round of an alternating fixpoint.
    pub(crate) well_founded: bool,
}

impl Interpretation {
    pub(crate) fn translate(
        self,
        sources: &Sources,
        mut statements: Vec<Statement>,
        errors: &mut Findings,
    ) -> Vec<Statement> {
        if self.transducer {
            return transducer::translate(sources, statements, self.replaces_network, errors);
        }
        if let Some(sign) =
            statements.iter().find(|it| matches!(it.kind, StatementKind::Transducer(_)))
        {
            errors.push(
                Diagnostic::new(
                    Code::Dialect,
                    "this is a transducer",
                    "add `--dialect transducer`",
                )
                .at(sign.span),
            );
            return Vec::new();
        }
        if self.well_founded {
            assume_negations(&mut statements);
        }
        statements
    }
}

/// `win(x) <- move(x, y), not win(y).` becomes `win(x) <- move(x, y), not assumed:win(y).`
fn assume_negations(statements: &mut [Statement]) {
    let rules = statements.iter_mut().filter_map(|it| match &mut it.kind {
        StatementKind::Rule(rule) => Some(rule),
        _ => None,
    });
    let rules: Vec<_> = rules.collect();
    let derived: FxHashSet<_> = rules.iter().map(|rule| rule.head.relation.text).collect();
    for literal in rules.into_iter().flat_map(|rule| &mut rule.body) {
        if let LiteralKind::Negative(atom) = &mut literal.kind
            && derived.contains(&atom.relation.text)
        {
            atom.relation.text =
                Relation::new(&atom.relation.text).auxiliary(Auxiliary::Assumed).name().into();
        }
    }
}
