//! The classes of Datalog programs (survey 5.3). Each function gives the first breach, if any.

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::transducer::Broadcast;
use super::{Breach, line};
use crate::program::{Atom, Components, HeadTerm, Node, Program, Rule, Term, Var};

pub(super) fn positive(program: &Program) -> Breach {
    let mut timed = program.nodes().iter().flat_map(|node| &node.timed);
    negation(program, &|_| true)
        .or_else(|| aggregate(program))
        .or_else(|| first_rule(program, &|rule| rule.choice.is_some(), "has a choice"))
        .or_else(|| {
            timed.next().map(|(_, fact)| format!("{} holds at some steps only", fact.relation))
        })
}

/// `not R(_)` negates a projection, which Datalog would have to derive.
pub(super) fn semi_positive(program: &Program) -> Breach {
    let is_derived =
        |atom: &Atom| program.signature(atom.relation).derived || atom.args.contains(&Term::Any);
    negation(program, &is_derived).or_else(|| aggregate(program))
}

/// The rules that are not connected, and all that depends on them, must fit in the last stratum.
pub(super) fn semi_connected(program: &Program) -> Breach {
    // `not R(_)` looks at the whole instance, whatever the rule's other atoms have matched.
    let is_global = |atom: &Atom| atom.args.contains(&Term::Any) && atom.variables().count() == 0;
    let negated = program.rules().iter().flat_map(|rule| &rule.body.negative);
    let below = program.needed_by(negated.map(|atom| atom.relation));
    let is_apart =
        |rule: &Rule| below.contains(&rule.head.relation) && !is_connected(program, rule);
    aggregate(program)
        .or_else(|| negation(program, &is_global))
        .or_else(|| negation_on_cycle(program))
        .or_else(|| first_rule(program, &is_apart, "is not connected, and leads to a negation"))
}

pub(super) fn arithmetic(program: &Program) -> Breach {
    first_rule(program, &|rule| rule.body.has_arithmetic(), "has arithmetic")
}

/// The weaker classes of monotonicity count on every value in a rule coming from the instance.
pub(super) fn names_values(program: &Program) -> Breach {
    let mut given = program.nodes().iter().flat_map(Node::given);
    let given = given.find(|(_, fact)| fact.args.iter().any(|value| value.as_int().is_some()));
    arithmetic(program)
        .or(first_rule(program, &|rule| rule.constants().next().is_some(), "names a value"))
        .or(given.map(|(_, fact)| format!("a given fact of {} names a value", fact.relation)))
}

fn negation(program: &Program, counts: &dyn Fn(&Atom) -> bool) -> Breach {
    let mut negated = program.rules().iter().flat_map(|rule| &rule.body.negative);
    let span = negated.find(|atom| counts(atom))?.span;
    Some(line(program, span, &format!("has `{}`", program.quote(span))))
}

fn aggregate(program: &Program) -> Breach {
    first_rule(program, &|rule| rule.head.has_aggregate(), "has an aggregate")
}

fn first_rule(program: &Program, counts: &dyn Fn(&Rule) -> bool, does: &str) -> Breach {
    program.rules().iter().find(|rule| counts(rule)).map(|rule| line(program, rule.span, does))
}

/// Whether shared variables join the positive atoms and the head into one piece. The papers have
/// no relations without arguments; as a head, one would carry news from one piece to all.
fn is_connected(program: &Program, rule: &Rule) -> bool {
    let broadcast = Broadcast::of(program, rule);
    let atoms = rule.body.positive.iter().filter(|atom| {
        !atom.args.is_empty() && !broadcast.as_ref().is_some_and(|all| all.owns(atom))
    });
    let head = rule.head.args.iter().filter_map(|term| match term {
        HeadTerm::Term(Term::Var(var)) => Some(*var),
        _ => None,
    });
    let atoms = atoms.map(|atom| atom.variables().collect_vec()).collect_vec();
    let mut pieces = UnionFind::new(rule.body.variables.len());
    for (one, other) in atoms.iter().flat_map(|variables| variables.iter().tuple_windows()) {
        pieces.union(one.index(), other.index());
    }
    let piece = |variables: &Vec<Var>| variables.first().map(|v| pieces.find(v.index()));
    let all = atoms.iter().map(piece).all_equal_value();
    head.count() > 0 && matches!(all, Ok(Some(_)) | Err(None))
}

/// A negation that lies on a cycle when the rules are read without time.
fn negation_on_cycle(program: &Program) -> Breach {
    let rules = || program.rules().iter();
    let edges =
        rules().flat_map(|rule| rule.body.atoms().map(|atom| (atom.relation, rule.head.relation)));
    let components = Components::new(edges);
    let atom = rules().find_map(|rule| {
        let mut negated = rule.body.negative.iter();
        negated.find(|atom| components.shared(atom.relation, rule.head.relation).is_some())
    })?;
    Some(format!("`{}` ({}) lies on a cycle", program.quote(atom.span), program.cite(atom.span)))
}
