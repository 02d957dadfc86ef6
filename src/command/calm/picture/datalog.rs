//! The classes of Datalog programs (survey 5.3). Each function gives the first breach, if any.

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Breach;
use super::transducer::Broadcast;
use crate::data::Relation;
use crate::program::{Atom, HeadTerm, Node, Program, Rule, Term, Var};

pub(super) fn positive(program: &Program) -> Option<Breach> {
    let mut timed = program.nodes().iter().flat_map(|node| &node.timed);
    negation(program, |_| true)
        .or_else(|| aggregate(program))
        .or_else(|| timed.next().map(|(_, fact)| Breach::Timed(fact.relation)))
}

/// `not R(_)` negates a projection, which Datalog would have to derive.
pub(super) fn semi_positive(program: &Program) -> Option<Breach> {
    let is_derived =
        |atom: &Atom| program.signature(atom.relation).derived || atom.args.contains(&Term::Any);
    negation(program, is_derived).or_else(|| aggregate(program))
}

/// The rules that are not connected, and all that depends on them, must fit in the last stratum.
pub(super) fn semi_connected(program: &Program) -> Option<Breach> {
    // `not R(_)` looks at the whole instance, whatever the rule's other atoms have matched.
    let is_global = |atom: &Atom| atom.args.contains(&Term::Any) && atom.variables().count() == 0;
    let dependencies = Dependencies::new(program);
    aggregate(program)
        .or_else(|| negation(program, is_global))
        .or_else(|| dependencies.negation_on_cycle())
        .or_else(|| {
            let below = dependencies.below_negation();
            let mut rules = program.rules().iter();
            let rule =
                rules.find(|rule| below.contains(&rule.head.relation) && !is_connected(rule));
            rule.map(|rule| Breach::Disconnected(rule.span))
        })
}

pub(super) fn arithmetic(program: &Program) -> Option<Breach> {
    let rule = program.rules().iter().find(|rule| rule.body.has_arithmetic());
    rule.map(|rule| Breach::Arithmetic(rule.span))
}

/// The weaker classes of monotonicity count on every value in a rule coming from the instance.
pub(super) fn names_values(program: &Program) -> Option<Breach> {
    let rule = program.rules().iter().find(|rule| rule.constants().next().is_some());
    let mut given = program.nodes().iter().flat_map(Node::given);
    let given = given.find(|(_, fact)| fact.args.iter().any(|value| value.as_int().is_some()));
    arithmetic(program)
        .or(rule.map(|rule| Breach::Constant(rule.span)))
        .or(given.map(|(_, fact)| Breach::Given(fact.relation)))
}

fn negation(program: &Program, counts: impl Fn(&Atom) -> bool) -> Option<Breach> {
    let mut negated = program.rules().iter().flat_map(|rule| &rule.body.negative);
    negated.find(|atom| counts(atom)).map(|atom| Breach::Negation(atom.span))
}

fn aggregate(program: &Program) -> Option<Breach> {
    let rule = program.rules().iter().find(|rule| rule.head.has_aggregate());
    rule.map(|rule| Breach::Aggregate(rule.span))
}

/// Whether shared variables join the positive atoms and the head into one piece. The papers have
/// no relations without arguments; as a head, one would carry news from one piece to all.
fn is_connected(rule: &Rule) -> bool {
    let broadcast = Broadcast::of(rule);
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

/// The graph from each head to the relations that its rules read, with time left out.
struct Dependencies<'a> {
    program: &'a Program,
    graph: DiGraph<Relation, ()>,
    vertices: FxHashMap<Relation, NodeIndex>,
}

impl<'a> Dependencies<'a> {
    fn new(program: &'a Program) -> Self {
        let mut graph = DiGraph::new();
        let relations = program.relations().keys();
        let vertices: FxHashMap<_, _> = relations.map(|&one| (one, graph.add_node(one))).collect();
        for rule in program.rules() {
            for atom in rule.body.atoms() {
                graph.add_edge(vertices[&rule.head.relation], vertices[&atom.relation], ());
            }
        }
        Self { program, graph, vertices }
    }

    fn negation_on_cycle(&self) -> Option<Breach> {
        let components = kosaraju_scc(&self.graph).into_iter().enumerate();
        let component: FxHashMap<_, _> = components
            .flat_map(|(at, members)| members.into_iter().map(move |one| (self.graph[one], at)))
            .collect();
        self.program.rules().iter().find_map(|rule| {
            let cyclic = |atom: &&Atom| component[&atom.relation] == component[&rule.head.relation];
            rule.body.negative.iter().find(cyclic).map(|atom| Breach::Unstratified(atom.span))
        })
    }

    /// The negated relations, and all that they depend on.
    fn below_negation(&self) -> FxHashSet<Relation> {
        let negated = self.program.rules().iter().flat_map(|rule| &rule.body.negative);
        let mut open = negated.map(|atom| self.vertices[&atom.relation]).collect_vec();
        let mut below = FxHashSet::default();
        while let Some(vertex) = open.pop() {
            if below.insert(self.graph[vertex]) {
                open.extend(self.graph.neighbors(vertex));
            }
        }
        below
    }
}
