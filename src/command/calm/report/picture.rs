//! The static picture in words.

use crate::command::calm::picture::{Breach, Membership, PointOfOrder, Theorem};
use crate::program::Program;
use crate::syntax::{Span, listed};

/// What a point of order does, and why it is one.
pub(super) fn point(program: &Program, point: &PointOfOrder) -> String {
    let literal = program.quote(point.span);
    let subject = if point.negated { "" } else { "the aggregate over " };
    format!("{subject}`{literal}` depends on when {} arrives", point.message)
}

/// Why the program is outside the class, or else what is proved of its members.
pub(super) fn membership(program: &Program, member: &Membership) -> String {
    match member.breach {
        Some(cause) => breach(program, cause),
        None => {
            let sentences = member.theorems.iter().map(|one| theorem(program, one));
            sentences.collect::<Vec<_>>().join("\n")
        }
    }
}

pub(super) fn theorem(program: &Program, theorem: &Theorem) -> String {
    let Theorem { premise, conclusions, source, obstacle } = *theorem;
    let conclusions = listed(conclusions, "and");
    let claim = match premise {
        Some(premise) => format!("if {premise}, then {conclusions}"),
        None => format!("the query is {conclusions}"),
    };
    match obstacle {
        None => format!("{claim} ({source})"),
        Some(cause) => format!("no theorem on {conclusions} applies: {}", breach(program, cause)),
    }
}

pub(super) fn breach(program: &Program, breach: Breach) -> String {
    let line = |span: Span| program.cite(span);
    match breach {
        Breach::Negation(at) => format!("{} has `{}`", line(at), program.quote(at)),
        Breach::Aggregate(at) => format!("{} has an aggregate", line(at)),
        Breach::Arithmetic(at) => format!("{} has arithmetic", line(at)),
        Breach::Constant(at) => format!("{} names a value", line(at)),
        Breach::Timed(relation) => format!("{relation} holds at some steps only"),
        Breach::Given(relation) => format!("a given fact of {relation} names a value"),
        Breach::ReadsNetwork(at) => format!("{} reads `{}`", line(at), program.quote(at)),
        Breach::Addressed(at) => format!("{} picks its addressee", line(at)),
        Breach::SendsToItself(at) => {
            format!("{} sends to its own node, as no transducer does", line(at))
        }
        Breach::UnequalNodes => "the nodes are told apart by name or by their facts".to_owned(),
        Breach::Faults => "the papers have no lost messages or crashes".to_owned(),
        Breach::Shrinks(relation) => format!("{relation} may lose a fact"),
        Breach::Unstratified(at) => {
            format!("`{}` ({}) lies on a cycle", program.quote(at), line(at))
        }
        Breach::Disconnected(at) => {
            format!("{} is not connected, and leads to a negation", line(at))
        }
    }
}
