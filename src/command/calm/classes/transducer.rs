//! The classes of transducers (thesis 3.4.1). Each function gives the first breach, if any.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{Breach, line};
use crate::command::calm::scope::symmetry::names_a_node;
use crate::data::Relation;
use crate::program::{
    Atom, Comparator, Expr, HeadTerm, Program, Rule, RuleKind, Term, Var, reachable,
};

/// A rule that sends to every node, or to every other one. A transducer does that without reading
/// `Id` or `Node`, so the atoms that spell it out do not count as reading them.
pub(super) struct Broadcast {
    /// The addressee, and the sender if it is compared with that.
    variables: Vec<Var>,
    spares_sender: bool,
}

impl Broadcast {
    pub(super) fn of(rule: &Rule) -> Option<Self> {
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
        let is_plain = uses(rule, to) == 1 + usize::from(spares_sender);
        let variables = [to].into_iter().chain(sender).collect();
        (has(&body.positive, Relation::node(), to) && is_plain)
            .then_some(Self { variables, spares_sender })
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
        let broadcast = Broadcast::of(rule);
        let reads = rule.body.atoms().find(|atom| {
            [Relation::id(), Relation::node()].contains(&atom.relation)
                && !broadcast.as_ref().is_some_and(|all| all.owns(atom))
        });
        let is_addressed =
            matches!(rule.kind, RuleKind::Asynchronous { .. }) && broadcast.is_none();
        reads
            .map(|atom| line(program, atom.span, &format!("reads `{}`", program.quote(atom.span))))
            .or(is_addressed.then(|| line(program, rule.span, "picks its addressee")))
    };
    let unequal = !program.is_homogeneous() || names_a_node(program);
    let unequal = unequal.then(|| "the nodes are told apart by name or by their facts".into());
    program.rules().iter().find_map(in_rule).or(unequal)
}

/// A transducer never takes back an output, and never sends to itself.
pub(super) fn unlike_transducer(program: &Program) -> Breach {
    let to_itself = |rule: &&Rule| Broadcast::of(rule).is_some_and(|all| !all.spares_sender);
    let rule = program.rules().iter().find(to_itself);
    shrinking(program, program.output_relations())
        .or(rule
            .map(|rule| line(program, rule.span, "sends to its own node, as no transducer does")))
}

pub(super) fn inflationary(program: &Program) -> Breach {
    let inductive = program.rules().iter().filter(|rule| rule.kind == RuleKind::Inductive);
    shrinking(program, program.output_relations().chain(inductive.map(|rule| rule.head.relation)))
}

fn shrinking(program: &Program, mut among: impl Iterator<Item = Relation>) -> Breach {
    let changes = possible_changes(program);
    let relation = among.find(|relation| changes.contains(&(*relation, Change::Loss)))?;
    Some(format!("{relation} may lose a fact"))
}

/// What may happen to a relation from one step of a node to the next.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Change {
    Gain,
    Loss,
}

/// Messages and timed facts come and go, and memory fills. Changes follow the rules from there,
/// and negation turns them round, but a persisted relation loses nothing.
fn possible_changes(program: &Program) -> FxHashSet<(Relation, Change)> {
    use Change::{Gain, Loss};
    let timed = program.nodes().iter().flat_map(|node| &node.timed).map(|(_, fact)| fact.relation);
    let mut open = timed
        .chain(program.marked(|it| it.detector))
        .flat_map(|relation| [(relation, Gain), (relation, Loss)])
        .collect_vec();
    let mut effects = Vec::new();
    for rule in program.rules() {
        let head = rule.head.relation;
        match rule.kind {
            RuleKind::Deductive if rule.choice.is_none() => {}
            RuleKind::Inductive => open.push((head, Gain)),
            RuleKind::Deductive | RuleKind::Asynchronous { .. } => {
                open.extend([(head, Gain), (head, Loss)])
            }
        }
        for (cause, effect) in [Gain, Loss].into_iter().cartesian_product([Gain, Loss]) {
            let atoms = match cause == effect {
                _ if rule.head.has_aggregate() => rule.body.atoms().collect_vec(),
                true => rule.body.positive.iter().collect(),
                false => rule.body.negative.iter().collect(),
            };
            effects.extend(atoms.into_iter().map(|atom| ((atom.relation, cause), (head, effect))));
        }
    }
    let persisted = program.rules().iter().filter(|rule| rule.is_persistence());
    let ruled_out: FxHashSet<_> = persisted.map(|rule| (rule.head.relation, Loss)).collect();
    open.retain(|change| !ruled_out.contains(change));
    effects.retain(|(_, change)| !ruled_out.contains(change));
    reachable(open, effects)
}
