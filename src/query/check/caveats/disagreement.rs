//! Finds two live nodes that end with different facts, which the union in an output hides.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::asp::Rules;
use crate::cancel::CancelToken;
use crate::data::{Fact, NodeId, Ordered, Relation};
use crate::encode::Goal;
use crate::encode::tuned::{Extent, Precision, Shape, View, Window, pose};
use crate::ground::{Circuit, Signal};
use crate::judge::replay;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Semantics, Trace};
use crate::program::{Feature, Mode, Program};
use crate::query::Options;
use crate::query::check::{Note, Report, Verdict};
use crate::solver::{Answer, Solver};

/// The note is worth an encoding of this many literals, and this many conflicts.
const LITERALS: usize = 20_000;
const CONFLICTS: u32 = 200;

/// The steps that a lasso may take beyond those of the usual one.
const SLACK: usize = 1;

/// The effort of grounding a small program, to learn which nodes could have output.
const CHECKS: usize = 100_000;

/// How many disagreements are looked through for one between rivals.
const MOST_COMPARED: usize = 10_000;

/// Each output relation with each node that is meant to hold it.
type Holders = BTreeSet<(Relation, NodeId)>;

/// One node ends with `fact`, and another does not.
struct Disagreement<'a> {
    fact: &'a Fact,
    has: NodeId,
    lacks: NodeId,
    /// The other node ends with another fact of the same relation.
    rival: bool,
}

impl Disagreement<'_> {
    fn note(&self, program: &Program, holders: &Holders) -> Note {
        let nodes = program.nodes().indices();
        let exempt = nodes.filter(|&node| !holders.contains(&(self.fact.relation, node))).collect();
        Note::NodesDiffer { fact: self.fact.clone(), has: self.has, lacks: self.lacks, exempt }
    }
}

/// A disagreement in the report's lassos. Nodes that contradict each other are always news. That a
/// node has nothing is news only beside a "consistent" that no property qualifies, and only if the
/// rules could give it something: a client need not agree with its server.
pub(super) fn among(
    report: &Report,
    lassos: &[&Trace],
    options: &Options,
    cancel: &CancelToken,
) -> Option<Note> {
    let program = &report.program;
    let unqualified = report.consistent == Verdict::Yes && program.properties().is_empty();
    let first = |is_meant: &dyn Fn(Relation, NodeId) -> bool| {
        // After a limit only the first lasso is looked at.
        let more = lassos.iter().skip(1).take_while(|_| cancel.stopped().is_none());
        let found = lassos
            .first()
            .into_iter()
            .chain(more)
            .filter_map(|trace| within(program, trace, is_meant));
        found.min_by_key(|found| !found.rival).filter(|found| unqualified || found.rival)
    };
    let relation = first(&|_, _| true)?.fact.relation;
    let ends = lassos.iter().flat_map(|trace| ends(program, trace));
    let mut holders: Holders = ends
        .flat_map(|(node, facts)| facts.into_iter().map(move |fact| (fact.relation, node)))
        .collect_tree();
    let is_held_by_all = program.nodes().indices().all(|node| holders.contains(&(relation, node)));
    if !is_held_by_all && can_encode(program, lassos[0]) {
        let (plain, cancel) =
            (options.faults().prepare(&program.with_properties([])), cancel.with_budget(CHECKS));
        let max_int = options.max_int(program);
        let circuit = Circuit::new(&plain, options.horizon, max_int, &cancel);
        holders.extend(circuit.iter().flat_map(possible_holders));
    }
    Some(first(&|relation, node| holders.contains(&(relation, node)))?.note(program, &holders))
}

/// A disagreement in one lasso: between rivals if there are any.
fn within<'a>(
    program: &Program,
    trace: &'a Trace,
    is_meant: &dyn Fn(Relation, NodeId) -> bool,
) -> Option<Disagreement<'a>> {
    let ends = ends(program, trace).collect_vec();
    let shared = ends.iter().flat_map(|(node, facts)| facts.iter().map(|&fact| (*node, fact)));
    let shared = shared.filter(|&(node, fact)| !names_holder(program, fact, node));
    let found = shared.unique_by(|&(_, fact)| fact).flat_map(|(has, fact)| {
        let others = ends.iter().filter(move |(node, facts)| {
            facts.binary_search(&fact).is_err() && is_meant(fact.relation, *node)
        });
        others.map(move |(lacks, facts)| {
            let from = facts.partition_point(|other| other.relation < fact.relation);
            let rival = facts.get(from).is_some_and(|other| other.relation == fact.relation);
            Disagreement { fact, has, lacks: *lacks, rival }
        })
    });
    found.take(MOST_COMPARED).find_or_first(|found| found.rival)
}

/// The output facts with which each live node ends, sorted.
fn ends<'a>(program: &Program, trace: &'a Trace) -> impl Iterator<Item = (NodeId, Vec<&'a Fact>)> {
    let live = trace.node_traces.iter_enumerated().filter(|(_, one)| one.loop_start.is_some());
    let is_output = |fact: &&Fact| program.signature(fact.relation).output;
    live.map(move |(node, one)| (node, one.ultimate().filter(is_output).collect()))
}

/// Whether the fact names the node that holds it, as `passed(w1)` at w1 does. The union hides
/// nothing of such a fact, and no other node is expected to hold it.
fn names_holder(program: &Program, fact: &Fact, holder: NodeId) -> bool {
    fact.args.contains(&program.nodes()[holder].value())
}

fn possible_holders(circuit: &Circuit) -> impl Iterator<Item = (Relation, NodeId)> {
    circuit.outputs().map(|(node, fact, _)| (fact.relation, node))
}

/// Whether a program with this lasso is cheap to put to the solver, and can be.
fn can_encode(program: &Program, lasso: &Trace) -> bool {
    let handles = |feature| feature != Feature::Assertion && Window::handles(feature);
    lasso.size() <= LITERALS / 10 && program.unhandled(None, handles).is_none()
}

/// Asks the solver for a lasso in which a node that could hold a fact of the output ends without
/// it. The program is consistent, and `usual` is one of its lassos.
pub(super) fn beyond(
    interpreter: &Interpreter,
    usual: &Trace,
    options: &Options,
    cancel: &CancelToken,
) -> Option<Note> {
    let program = interpreter.program();
    can_encode(program, usual).then_some(())?;
    let shared = ends(program, usual).flat_map(|(node, facts)| {
        facts.into_iter().filter(move |fact| !names_holder(program, fact, node))
    });
    let shared: BTreeSet<_> = shared.collect_tree();
    (!shared.is_empty()).then_some(())?;
    let horizon = options.horizon.min(usual.horizon() + SLACK);
    let plain = options.faults().prepare(&program.with_properties([]));
    let circuit = Circuit::new(&plain, horizon, options.max_int(program), cancel).ok()?;
    let (semantics, faults) = (Semantics::Causal, options.faults());
    let shape =
        Shape { semantics, faults, horizon, extent: Extent::Lasso, precision: Precision::Paired };
    (shape.size(&circuit) <= LITERALS).then_some(())?;
    let mut rules = Rules::default();
    let mut window = Window::new(&mut rules, &circuit, shape, cancel).ok()?;
    pose(&mut rules, &circuit, &mut window, Goal::Outputs, false);
    // All runs have one output, so a live node that lacks a fact of it disagrees with its holder.
    let lacks = circuit.outputs().filter(|(_, fact, _)| shared.contains(fact));
    let lacks = lacks.map(|(node, fact, signal)| {
        let [lives, holds] =
            [Signal::TRUE, signal].map(|one| window.read(&mut rules, Mode::Finally, node, one));
        (node, fact, rules.all([lives, !holds]))
    });
    let lacks = lacks.collect_vec();
    let disagrees = rules.any(lacks.iter().map(|&(.., lit)| lit));
    rules.forbid([!disagrees]);
    let answer = Solver::new(rules, cancel).ok()?.solve(&[], Some(CONFLICTS)).ok()?;
    let Answer::Model(model) = answer else { return None };
    let trace = window.trace(|lit| model[lit]);
    replay(interpreter, &trace, faults).ok()?;
    let &(lacks, fact, _) = lacks.iter().find(|&&(.., lit)| model[lit])?;
    let has = trace.node_traces.position(|node_trace| node_trace.ultimate().contains(fact))?;
    let found = Disagreement { fact, has, lacks, rival: false };
    Some(found.note(program, &possible_holders(&circuit).collect_tree()))
}
