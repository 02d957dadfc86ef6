//! Rewrites one rule (thesis 5.5.7).
//!
//! ```text
//! T(u)      <- R(u).        r_T(X,S,Vu) :- step(X,S), r_R(X,S,Vu).
//! T(u)@next <- R(u).        r_T(X,T,Vu) :- step(X,S), r_R(X,S,Vu), tsucc(S,T), step(X,T).
//! T(u) | u  <- R(u).        cand_T(X,S,Vu,T,Vu) :- step(X,S), r_R(X,S,Vu), all(Vu),
//!                               arrival(Vu,T), not before(Vu,T,X,S).
//! ```

use itertools::chain;

use super::body::{self, Place, Rewritten};
use super::names::{self, PLAIN, TUPLE};
use super::writer::{Writer, here};
use crate::asp::Literal::{self, Holds, Not};
use crate::asp::Term;
use crate::data::Relation;
use crate::model::trace::Semantics;
use crate::program::{Choice, Function, HeadTerm, Rule, RuleId, RuleKind};

pub(super) fn rewrite(writer: &mut Writer<'_>, id: RuleId, semantics: Semantics, lasso: bool) {
    let rule = &writer.program.rules()[id];
    writer.source(rule.span);
    let stem = format!("rule{}", id.index() + 1);
    let rewritten = body::rewrite(writer, &rule.body, Place::Step, &stem, "bad_arithmetic");
    let (args, mut body) = head_values(writer, rule, &stem, &rewritten, Place::Step);
    for column in &rule.growing {
        writer.rule(Term::apply("growing", [args[*column].clone()]), body.clone(), "max-int");
    }
    body.extend(
        rule.growing.iter().map(|c| Holds(Term::apply("within_bound", [args[*c].clone()]))),
    );

    let [x, s] = here();
    let t = Term::var("T");
    let head = |role, place: &[Term]| {
        Term::apply(&names::predicate(role, rule.head.relation), chain(place, &args).cloned())
    };
    match rule.kind {
        RuleKind::Deductive => match &rule.choice {
            None => writer.rule(head(PLAIN, &[x, s]), body, "(5.3)"),
            Some(choice) => {
                writer.choice(head(PLAIN, &[x.clone(), s.clone()]), body.clone(), "choice");
                if let Choice::One(chosen) = choice {
                    let shared = args.iter().enumerate().filter(|(at, _)| !chosen.contains(at));
                    let group = Term::apply(&stem, shared.map(|(_, arg)| arg.clone()));
                    writer.rule(
                        Term::apply("candidate", [x, s, group, head(PLAIN, &[])]),
                        body,
                        "choice",
                    );
                }
            }
        },
        RuleKind::Inductive => {
            let tsucc = Holds(Term::apply("tsucc", [s.clone(), t.clone()]));
            let mut next = vec![tsucc, Holds(Term::apply("step", [x.clone(), t.clone()]))];
            if writer.program.restarts() && !writer.program.marks(rule.head.relation).durable {
                next.push(Not(Term::apply("restarted", [x.clone(), t.clone()])));
            }
            writer.rule(head(PLAIN, &[x.clone(), t]), chain(body.clone(), next), "(5.4)");
            if lasso {
                let memory = Term::apply("memory", [x, s, head(PLAIN, &[])]);
                writer.rule(memory, body, "lasso condition 1");
            }
        }
        RuleKind::Asynchronous { addressee } => {
            let y = rewritten.term(writer, addressee);
            body.push(Holds(Term::apply("all", [y.clone()])));
            body.push(Holds(Term::apply("arrival", [y.clone(), t.clone()])));
            let head = head("cand", &[x.clone(), s.clone(), y.clone(), t.clone()]);
            match semantics {
                Semantics::Causal => {
                    body.push(Not(Term::apply("before", [y, t, x, s])));
                    writer.rule(head, body, "(5.5)");
                }
                Semantics::Sz => writer.rule(head, body, "(6.1)"),
            }
        }
    }
}

/// Rewrites the view rule with this number. `failed` is derived where its arithmetic fails.
pub(super) fn rewrite_in_view(writer: &mut Writer<'_>, rule: &Rule, number: usize, failed: &str) {
    let stem = format!("property{number}");
    let rewritten = body::rewrite(writer, &rule.body, Place::View, &stem, failed);
    let (args, body) = head_values(writer, rule, &stem, &rewritten, Place::View);
    writer.rule(in_view(rule.head.relation, args), body, "property");
}

/// That a fact is in view. The first of `args` is its location.
pub(super) fn in_view(relation: Relation, mut args: Vec<Term>) -> Term {
    let fact = Term::apply(&names::predicate(PLAIN, relation), args.split_off(1));
    Term::apply("view", chain(args, [fact]))
}

/// The head's arguments, and the literals that bind them. With aggregates, the body gives the
/// elements of `aggregates.lp`, and the head reads its results.
fn head_values(
    writer: &mut Writer<'_>,
    rule: &Rule,
    stem: &str,
    body: &Rewritten,
    place: Place,
) -> (Vec<Term>, Vec<Literal>) {
    let column = |(at, arg): (usize, &HeadTerm)| match arg {
        HeadTerm::Term(term) => body.term(writer, *term),
        HeadTerm::Aggregate(_) => Term::Var(format!("A{}", at + 1)),
    };
    let args: Vec<_> = rule.head.args.iter().enumerate().map(column).collect();
    if !rule.head.has_aggregate() {
        return (args, body.literals.clone());
    }

    let mut grouping = if place == Place::Step { here().to_vec() } else { Vec::new() };
    if let RuleKind::Asynchronous { addressee } = rule.kind {
        grouping.push(body.term(writer, addressee));
    }
    let columns = || rule.head.args.iter().zip(&args);
    grouping.extend(
        columns().filter(|(arg, _)| matches!(arg, HeadTerm::Term(_))).map(|(_, t)| t.clone()),
    );
    let mut results = Vec::new();
    for (at, (arg, result)) in columns().enumerate() {
        let HeadTerm::Aggregate(aggregate) = arg else { continue };
        let function = Term::constant(&aggregate.function.to_string());
        let group = Term::apply(&format!("{stem}_column{}", at + 1), grouping.clone());
        let over: Vec<_> = aggregate.over.iter().map(|var| body.variable(*var)).collect();
        let is_tuple = aggregate.function == Function::Set && over.len() > 1;
        let value = if is_tuple { names::compound(TUPLE, over.clone()) } else { over[0].clone() };
        let element = [function.clone(), group.clone(), Term::tuple(over), value];
        if place == Place::View {
            writer.rule(
                Term::apply("of_property", [group.clone()]),
                body.literals.clone(),
                "aggregate",
            );
        }
        writer.rule(Term::apply("element", element), body.literals.clone(), "aggregate");
        results.push(Holds(Term::apply("aggregate", [function, group, result.clone()])));
    }
    (args, results)
}
