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
use super::names::{self, PLAIN};
use super::writer::{Writer, here};
use crate::asp::Literal::{self, Holds, Not};
use crate::asp::Term;
use crate::model::trace::Semantics;
use crate::program::{HeadTerm, Rule, RuleId, RuleKind};

pub(super) fn rewrite(writer: &mut Writer<'_>, id: RuleId, semantics: Semantics, lasso: bool) {
    let rule = &writer.program.rules()[id];
    writer.source(rule.span);
    let stem = format!("rule{}", id.index() + 1);
    let rewritten = body::rewrite(writer, &rule.body, Place::Step, &stem, "bad_arithmetic");
    let (args, mut body) = head_values(writer, rule, &stem, &rewritten);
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
        RuleKind::Deductive => writer.rule(head(PLAIN, &[x, s]), body, "(5.3)"),
        RuleKind::Inductive => {
            let tsucc = Holds(Term::apply("tsucc", [s.clone(), t.clone()]));
            let next = [tsucc, Holds(Term::apply("step", [x.clone(), t.clone()]))];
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

/// The head's arguments, and the literals that bind them. With aggregates, the body gives the
/// elements of `aggregates.lp`, and the head reads its results.
fn head_values(
    writer: &mut Writer<'_>,
    rule: &Rule,
    stem: &str,
    body: &Rewritten,
) -> (Vec<Term>, Vec<Literal>) {
    let column = |(at, arg): (usize, &HeadTerm)| match arg {
        HeadTerm::Term(term) => body.term(writer, *term),
        HeadTerm::Aggregate(_) => Term::Var(format!("A{}", at + 1)),
    };
    let args: Vec<_> = rule.head.args.iter().enumerate().map(column).collect();
    if !rule.head.has_aggregate() {
        return (args, body.literals.clone());
    }

    let mut grouping = here().to_vec();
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
        let tuple = Term::tuple(aggregate.over.iter().map(|var| body.variable(*var)));
        let element = [function.clone(), group.clone(), tuple, body.variable(aggregate.over[0])];
        writer.rule(Term::apply("element", element), body.literals.clone(), "aggregate");
        results.push(Holds(Term::apply("aggregate", [function, group, result.clone()])));
    }
    (args, results)
}
