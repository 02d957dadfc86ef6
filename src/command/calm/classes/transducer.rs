//! The classes of transducers (thesis 3.4.1). Each function gives the first breach, if any.

use super::{Breach, line};
use crate::command::calm::scope::symmetry::names_a_node;
use crate::data::Relation;
use crate::program::{
    Atom, Comparator, Expr, HeadTerm, Program, Rule, RuleKind, Term, Var, is_guard,
};

/// A rule that sends to every node, to every other one, or to every neighbour. A transducer does that without reading
/// `Id` or `Node`, so the atoms that spell it out do not count as reading them.
pub(super) struct Broadcast {
    /// The addressee, and the sender if it is compared with that.
    variables: Vec<Var>,
    spares_sender: bool,
}

impl Broadcast {
    pub(super) fn of(program: &Program, rule: &Rule) -> Option<Self> {
        let RuleKind::Asynchronous { addressee: Term::Var(to) } = rule.kind else { return None };
        let has = |atoms: &[Atom], relation, var| {
            atoms.iter().any(|atom| atom.relation == relation && atom.args == [Term::Var(var)])
        };
        let body = &rule.body;
        let sender = body.comparisons.iter().find_map(|test| match (&test.left, &test.right) {
            (Expr::Var(a), Expr::Var(b)) if test.comparator == Comparator::Ne => {
                let other = [(*a, *b), (*b, *a)].into_iter().find(|(one, _)| *one == to)?.1;
                (has(&body.positive, Relation::id(), other) && uses(rule, other) == 2)
                    .then_some(other)
            }
            _ => None,
        });
        let spares_sender = sender.is_some() || has(&body.negative, Relation::id(), to);
        let is_near = program.reads_neighbor() && has(&body.positive, Relation::neighbor(), to);
        let to_all = has(&body.positive, Relation::node(), to);
        let is_wiring = |atom: &&Atom| {
            is_guard(atom.relation)
                || is_near && atom.relation == Relation::neighbor() && atom.args == [Term::Var(to)]
        };
        let spelling = usize::from(to_all)
            + usize::from(spares_sender)
            + body.atoms().filter(is_wiring).count();
        let variables = [to].into_iter().chain(sender).collect();
        ((to_all || is_near) && uses(rule, to) == spelling)
            .then_some(Self { variables, spares_sender: spares_sender || is_near })
    }

    pub(super) fn owns(&self, atom: &Atom) -> bool {
        atom.variables().any(|var| self.variables.contains(&var))
    }
}

/// How often `var` occurs, other than as the addressee.
fn uses(rule: &Rule, var: Var) -> usize {
    let head = rule.head.args.iter().flat_map(|term| match term {
        HeadTerm::Term(Term::Var(var)) => std::slice::from_ref(var),
        HeadTerm::Term(_) => &[],
        HeadTerm::Aggregate(aggregate) => &aggregate.over,
    });
    let compared = rule.body.comparisons.iter().flat_map(|test| [&test.left, &test.right]);
    let expressions = compared.chain(rule.body.bindings.iter().map(|binding| &binding.value));
    let in_body = rule.body.atoms().flat_map(Atom::variables);
    let all = head.copied().chain(in_body).chain(expressions.flat_map(Expr::variables));
    all.filter(|other| *other == var).count()
}

pub(super) fn oblivious(program: &Program) -> Breach {
    let in_rule = |rule: &Rule| {
        let broadcast = Broadcast::of(program, rule);
        let reads = rule.body.atoms().find(|atom| {
            ([Relation::id(), Relation::node()].contains(&atom.relation)
                || program.is_wiring(atom.relation) && !is_guard(atom.relation))
                && !broadcast.as_ref().is_some_and(|all| all.owns(atom))
        });
        let is_addressed =
            matches!(rule.kind, RuleKind::Asynchronous { .. }) && broadcast.is_none();
        reads
            .map(|atom| line(program, atom.span, &format!("reads `{}`", program.quote(atom.span))))
            .or(is_addressed.then(|| line(program, rule.span, "picks its addressee")))
    };
    let unequal = !program.unwired().is_homogeneous() || names_a_node(program);
    let unequal = unequal.then(|| "the nodes are told apart by name or by their facts".into());
    program.rules().iter().find_map(in_rule).or(unequal)
}

/// A transducer never takes back an output, and never sends to itself.
pub(super) fn unlike_transducer(program: &Program) -> Breach {
    let to_itself =
        |rule: &&Rule| Broadcast::of(program, rule).is_some_and(|all| !all.spares_sender);
    let rule = program.rules().iter().find(to_itself);
    shrinking(program, program.output_relations())
        .or(rule
            .map(|rule| line(program, rule.span, "sends to its own node, as no transducer does")))
}

pub(super) fn inflationary(program: &Program) -> Breach {
    let inductive = program.rules().iter().filter(|rule| rule.kind == RuleKind::Inductive);
    shrinking(program, program.output_relations().chain(inductive.map(|rule| rule.head.relation)))
}

fn shrinking(program: &Program, among: impl Iterator<Item = Relation>) -> Breach {
    Some(format!("{} may lose a fact", program.shrinking(among)?))
}
