//! The rules that a relation gets once, whatever derives it.

use itertools::chain;

use super::names::{self, PLAIN};
use super::writer::{Writer, here};
use crate::asp::Literal::{Compare, Holds, Not};
use crate::asp::{Statement, Term};
use crate::cancel::{CancelToken, Stop};
use crate::data::Relation;
use crate::ground::Channels;
use crate::model::trace::Semantics;
use crate::program::Comparator;

/// An atom of `relation` in `role`: the variables named in `place`, then the thesis's w.
pub(super) fn atom(writer: &Writer<'_>, role: &str, relation: Relation, place: &[&str]) -> Term {
    let columns =
        (1..=writer.program.signature(relation).arity).map(|at| Term::Var(format!("W{at}")));
    let place = place.iter().copied().map(Term::var);
    Term::apply(&names::predicate(role, relation), place.chain(columns))
}

pub(super) fn fixed(name: &str, variables: &[&str]) -> Term {
    Term::apply(name, variables.iter().copied().map(Term::var))
}

pub(super) fn with_fact(name: &str, variables: &[&str], fact: &Term) -> Term {
    Term::apply(name, variables.iter().copied().map(Term::var).chain([fact.clone()]))
}

/// Rules 5.6 to 5.10: each message picks one arrival.
pub(super) fn deliver(writer: &mut Writer<'_>, relation: Relation, semantics: Semantics) {
    const MESSAGE: &[&str] = &["X", "S", "Y", "T"];
    writer.heading(format!("The delivery of {relation}"));
    let [cand, chosen, other] =
        ["cand", "chosen", "other"].map(|role| atom(writer, role, relation, MESSAGE));
    let chosen_elsewhere = atom(writer, "chosen", relation, &["X", "S", "Y", "T'"]);
    let (arrived, fact) =
        (atom(writer, PLAIN, relation, &["Y", "T"]), atom(writer, PLAIN, relation, &[]));
    let delivered = [Holds(chosen.clone()), Holds(fixed("time", &["T"]))];

    writer.rule(chosen.clone(), [Holds(cand.clone()), Not(other.clone())], "(5.6)");
    let differs = Compare(Term::var("T"), Comparator::Ne, Term::var("T'"));
    writer.rule(other, [Holds(cand), Holds(chosen_elsewhere), differs], "(5.7)");
    writer.rule(arrived, delivered.clone(), "(5.8)");
    if semantics == Semantics::Causal {
        writer.rule(fixed("before", MESSAGE), delivered.clone(), "(5.9)");
    }
    let finite = chain(delivered, [Not(fixed("rcvInf", &["Y", "T"]))]);
    writer.rule(fixed("hasSender", &["Y", "T", "X", "S"]), finite, "(5.10)");
    writer.rule(with_fact("message", MESSAGE, &fact), [Holds(chosen)], "trace");
}

/// The arrivals with no sender: on `all` channels of the relation, or on those that are in `free`.
pub(super) fn borrow(writer: &mut Writer<'_>, relation: Relation, all: bool, free: &Channels) {
    const WHY: &str = "ample channels";
    let fact = atom(writer, PLAIN, relation, &[]);
    let mut listed = free.iter().filter(|(_, fact)| fact.relation == relation).peekable();
    if all {
        let chosen = atom(writer, "chosen", relation, &["X", "S", "Y", "T"]);
        writer.rule(with_fact("free", &["Y"], &fact), [Holds(chosen)], WHY);
    } else if listed.peek().is_none() {
        return;
    }
    for (to, fact) in listed {
        let args = fact.args.iter().map(|value| writer.names.term(*value));
        let fact = Term::apply(&names::predicate(PLAIN, relation), args);
        let to = writer.names.term(writer.program.nodes()[*to].value());
        writer.rule(Term::apply("free", [to, fact]), [], WHY);
    }
    let arrived = atom(writer, PLAIN, relation, &["Y", "T"]);
    writer.rule(arrived, [Holds(with_fact("from_beyond", &["Y", "T"], &fact))], WHY);
}

/// Puts the relation's facts into `holds`.
pub(super) fn expose(writer: &mut Writer<'_>, relation: Relation) {
    let head = with_fact("holds", &["X", "S"], &atom(writer, PLAIN, relation, &[]));
    writer.rule(head, [Holds(atom(writer, PLAIN, relation, &["X", "S"]))], "");
}

pub(super) fn output(writer: &mut Writer<'_>, relation: Relation, per_node: bool) {
    let fact = atom(writer, PLAIN, relation, &[]);
    let entry = if per_node { Term::tuple([Term::var("X"), fact.clone()]) } else { fact.clone() };
    writer.rule(Term::apply("output", [entry]), [Holds(with_fact("ultimate", &["X"], &fact))], "");
}

/// decl(H): the network, and each node's input at each of its steps.
pub(super) fn input(
    writer: &mut Writer<'_>,
    lasso: bool,
    cancel: &CancelToken,
) -> Result<(), Stop> {
    writer.heading("The network and its input: decl(H) (5.5.8)");
    let step = Holds(Term::apply("step", here()));
    let built_in = |relation, last| fixed(&names::predicate(PLAIN, relation), &["X", "S", last]);
    writer.rule(built_in(Relation::id(), "X"), [step.clone()], "");
    writer.rule(built_in(Relation::node(), "Y"), [step, Holds(fixed("all", &["Y"]))], "");
    for (relation, signature) in writer.program.relations().iter().filter(|(_, s)| !s.derived) {
        let (name, arity) = (names::predicate(PLAIN, *relation), signature.arity + 2);
        writer.text.statements.push(Statement::Defined(name, arity));
    }
    for node in writer.program.nodes() {
        let x = writer.names.term(node.value());
        writer.rule(Term::apply("all", [x.clone()]), [], "");
        if node.is_reliable {
            writer.rule(Term::apply("reliable", [x.clone()]), [], "");
        }
        let given =
            node.facts.iter().filter(|f| ![Relation::id(), Relation::node()].contains(&f.relation));
        let timed = node.timed.iter().map(|(at, fact)| (Term::index(at.index()), fact));
        for (s, fact) in given.map(|fact| (Term::var("S"), fact)).chain(timed) {
            cancel.check()?;
            let args = fact.args.iter().map(|value| writer.names.term(*value));
            let place = [x.clone(), s];
            let head =
                Term::apply(&names::predicate(PLAIN, fact.relation), chain(place.clone(), args));
            writer.rule(head, [Holds(Term::apply("step", place))], "");
        }
        if let Some((last, _)) = node.timed.last().filter(|_| lasso) {
            let timed = Term::apply("timed", [x, Term::index(last.index())]);
            writer.rule(timed, [], "lasso condition 1");
        }
    }
    Ok(())
}
