//! The independent interpreter: steps, properties, and why a rule fires or does not.
//!
//! It reads the same checked program as the grounder and the encodings, but has its own joins,
//! arithmetic and aggregates, and so it is their check.

mod assertion;
mod attempt;
mod choice;
mod cuts;
mod eval_error;
mod firing;
mod gates;
mod incremental;
mod join;
mod matching;
#[cfg(test)]
mod optimistic;
mod plan;
mod property;
mod reduct;
mod rule;
mod situation;
mod step;
mod table;
mod valuation;
mod view;
mod view_rules;

use std::sync::Arc;

use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::attempt::{Attempt, Premises, input_allows};
pub(crate) use self::cuts::CutJudge;
pub(crate) use self::eval_error::{EvalError, EvalErrorKind};
pub(crate) use self::firing::Firing;
pub(crate) use self::gates::{Conditions, GateMaker, GatedStep, GroundLiteral};
pub(crate) use self::incremental::{Incremental, NodeState};
pub(crate) use self::matching::{Blocked, Blocker};
pub(crate) use self::property::{Instance, Literal, Moments, Satisfaction};
pub(crate) use self::situation::Situation;
pub(crate) use self::valuation::{compare, constant};
pub(crate) use self::view_rules::ViewJudge;

use self::rule::Planned;
use self::table::{Given, Layout, Slot};
use crate::data::{Fact, PerNode, Relation};
use crate::program::{Program, RuleId, RuleKind};

/// A program with its rules planned and its input indexed.
#[derive(Debug)]
pub(crate) struct Interpreter {
    program: Program,
    max_int: u32,
    layout: Layout,
    arities: IndexVec<Slot, usize>,
    /// The relations that head a rule.
    derived: Vec<(Slot, Relation)>,
    given: PerNode<Given>,
    strata: Vec<Vec<Planned>>,
    inductive: Vec<Planned>,
    asynchronous: Vec<Planned>,
}

impl Interpreter {
    /// Integers in the growing columns of heads are followed up to `max_int`, in absolute value.
    pub(crate) fn new(program: &Program, max_int: u32) -> Self {
        let mut layout = Layout::default();
        let (mut arities, mut derived) = (IndexVec::new(), Vec::new());
        for (&relation, signature) in program.relations() {
            let slot = layout.add(relation);
            arities.push(signature.arity);
            derived.extend(signature.derived.then_some((slot, relation)));
        }
        let strata = program.strata().iter();
        let strata = strata.map(|rules| plan_stratum(program, rules, &mut layout)).collect();
        let (mut inductive, mut asynchronous) = (Vec::new(), Vec::new());
        for rule in program.rules() {
            let same_kind = match rule.kind {
                RuleKind::Deductive => continue,
                RuleKind::Inductive => &mut inductive,
                RuleKind::Asynchronous { addressee: _ } => &mut asynchronous,
            };
            same_kind.push(Planned::new(program, rule, &|_| false, &mut layout));
        }
        let given = index_input(program, &layout);
        let program = program.clone();
        Self { program, max_int, layout, arities, derived, given, strata, inductive, asynchronous }
    }

    pub(crate) fn program(&self) -> &Program {
        &self.program
    }

    pub(crate) fn max_int(&self) -> u32 {
        self.max_int
    }
}

fn plan_stratum(program: &Program, rules: &[RuleId], layout: &mut Layout) -> Vec<Planned> {
    let rules = rules.iter().map(|&id| &program.rules()[id]);
    let heads: FxHashSet<_> = rules.clone().map(|rule| layout.add(rule.head.relation)).collect();
    rules.map(|rule| Planned::new(program, rule, &|slot| heads.contains(&slot), layout)).collect()
}

fn index_input(program: &Program, layout: &Layout) -> PerNode<Given> {
    let mut shared = FxHashMap::default();
    let nodes = program.nodes().iter().map(|node| {
        let tables = layout.relations().map(|(slot, relation)| {
            let facts = facts_of(&node.facts, relation);
            let index = || Arc::new(layout.table(slot, facts.iter().map(|fact| fact.args.clone())));
            Arc::clone(shared.entry(facts).or_insert_with(index))
        });
        tables.collect_vec().into()
    });
    nodes.collect()
}

/// The part of the sorted `facts` that belongs to `relation`.
fn facts_of(facts: &[Fact], relation: Relation) -> &[Fact] {
    let rest = &facts[facts.partition_point(|fact| fact.relation < relation)..];
    &rest[..rest.partition_point(|fact| fact.relation == relation)]
}

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = items.into_iter().collect_vec();
    items.sort_unstable();
    items.dedup();
    items
}
