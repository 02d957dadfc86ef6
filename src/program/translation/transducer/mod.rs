//! A relational transducer (thesis, 2.4) as a Dedalus program. One transition is one step.
//!
//! ```text
//! T_out(u) <- R(u).       T(u)@next <- R(u).                #persist T.
//! S_ins(u) <- U(u).       S(u)@next <- U(u).                #persist S.
//! U_snd(u) <- R(u).       U(u) | y <- R(u), Neighbor(y).    if it is epidemic
//! U_snd(y, u) <- P(y, u). U(u) | y <- P(y, u).              if it is addressing
//! ```
//!
//! If S has deletions, `S_ins` and `S_del` stay as they are, and three rules keep S.

mod admit;
mod rules;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::data::Text;
use crate::syntax::ast::{Atom, Statement, StatementKind};
use crate::syntax::{Findings, Sources, Span};

/// The part of a transducer's schema that a relation is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Input,
    Output,
    Message,
    Memory,
}

/// The answer relation of one of a transducer's queries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Query {
    Output,
    Insert,
    Delete,
    Send,
}

impl Role {
    fn directive(self) -> &'static str {
        match self {
            Self::Input => "#input",
            Self::Output => "#output",
            Self::Message => "#message",
            Self::Memory => "#memory",
        }
    }

    /// The query that gives it facts.
    fn query(self) -> Option<Query> {
        [Query::Output, Query::Insert, Query::Send].into_iter().find(|it| it.role() == self)
    }
}

impl Query {
    fn suffix(self) -> &'static str {
        match self {
            Self::Output => "_out",
            Self::Insert => "_ins",
            Self::Delete => "_del",
            Self::Send => "_snd",
        }
    }

    fn role(self) -> Role {
        match self {
            Self::Output => Role::Output,
            Self::Insert | Self::Delete => Role::Memory,
            Self::Send => Role::Message,
        }
    }

    /// The query that a head answers, and its relation.
    fn of(head: &str) -> Option<(Self, Text)> {
        let all = [Self::Output, Self::Insert, Self::Delete, Self::Send];
        all.into_iter().find_map(|it| {
            Some((it, head.strip_suffix(it.suffix()).filter(|rest| !rest.is_empty())?.into()))
        })
    }
}

/// The relation that a head such as `T_out` gives facts, if it is the head of a query.
pub(crate) fn queried_relation(head: &str) -> Option<Text> {
    Query::of(head).map(|(_, relation)| relation)
}

struct Translator<'a> {
    sources: &'a Sources,
    /// Each declared relation, with the statement that declares it.
    roles: IndexMap<Text, (Role, Span)>,
    /// The first head of each query.
    queries: IndexMap<(Query, Text), Atom>,
    /// The relations that some body reads.
    read: FxHashSet<Text>,
    is_epidemic: Option<bool>,
    /// A message reaches only a neighbour, and so not its sender.
    is_routed: bool,
}

pub(super) fn translate(
    sources: &Sources,
    statements: Vec<Statement>,
    replaces_network: bool,
    errors: &mut Findings,
) -> Vec<Statement> {
    let is_routed =
        replaces_network || statements.iter().any(|it| matches!(it.kind, StatementKind::Edges(_)));
    let (roles, queries, read) = Default::default();
    let mut translator = Translator { sources, roles, queries, read, is_epidemic: None, is_routed };
    let before = errors.len();
    statements.iter().for_each(|statement| _ = errors.ok(translator.declare(statement)));
    statements.iter().for_each(|statement| _ = errors.ok(translator.admit(statement)));
    if errors.is_empty() {
        errors.ok(translator.require_queries());
    }
    if errors.len() > before {
        return Vec::new();
    }
    let written = statements.into_iter().map(|Statement { kind, span }| match kind {
        StatementKind::Rule(rule) => {
            Statement { kind: StatementKind::Rule(translator.rule(rule)), span }
        }
        kind => Statement { kind, span },
    });
    written
        .chain(
            translator
                .roles
                .iter()
                .flat_map(|(name, (role, span))| translator.upkeep(*name, *role, *span)),
        )
        .collect()
}
