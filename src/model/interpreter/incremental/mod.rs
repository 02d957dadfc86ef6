//! Steps that cost what changes in them, and not all that a node holds.
//!
//! Each fact has a count of its derivations (Gupta, Mumick and Subrahmanian's counting algorithm). Facts
//! come and go one at a time, and each change is joined with the rest of every body that reads it.
//!
//! With `got(i) <- put(i). #persist got.`, the receipt `put(7)` adds a derivation of `got(7)`, and that
//! adds one of `got(7)` in memory. The other facts of `got` are not looked at.

mod groups;
mod state;

use std::ops::ControlFlow;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::FxHashSet;

pub(crate) use self::state::NodeState;
use super::join::{Outermost, Scope};
use super::plan::{Plan, Probe};
use super::rule::{MOST_PLANNING, Planned, wanted};
use super::table::{Given, Layout, Slot};
use super::valuation::{Valuation, unify, value_of};
use super::{Interpreter, index_input};
use crate::data::{PerNode, Relation, Tuple, Value};
use crate::program::{Atom, Body, Program, Rule, RuleKind, Term};

/// The plans that the [states](NodeState) of all nodes share.
#[derive(Debug)]
pub(crate) struct Incremental {
    program: Program,
    max_int: u32,
    layout: Layout,
    relations: IndexVec<Slot, Relation>,
    given: PerNode<Given>,
    /// Stratum by stratum, and then the other rules.
    rules: Vec<Maintained>,
    /// For each relation, 0 if no deductive rule derives it, and otherwise its stratum from 1.
    levels: IndexVec<Slot, usize>,
    /// For each relation, the rules that read it.
    readers: IndexVec<Slot, Vec<usize>>,
}

/// A rule whose derivations are counted.
#[derive(Debug)]
struct Maintained {
    planned: Planned,
    target: Target,
    /// The level of its head. Rules that are not deductive come after all levels.
    level: usize,
    /// Finds every valuation.
    whole: Plan,
    /// One for each atom. With none, the body is too long for that, and every change joins all of it.
    seeds: Option<Vec<Seed>>,
}

/// What the rows of a rule count for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Target {
    /// A fact of this step, from lower strata.
    Derived,
    /// The same, by a rule that reads its own stratum.
    Recursive,
    Memory,
    Message,
    /// The watched rule with this number.
    Watch(usize),
}

/// A plan that starts from a fact of one atom.
#[derive(Debug)]
struct Seed {
    atom: Atom,
    is_negated: bool,
    /// Finds the facts that differ from that one only where the atom has `_`.
    alike: Probe,
    plan: Plan,
}

/// The valuations that a change makes or ends, each with whether its arithmetic fails.
type Valuations = Vec<(Valuation, bool)>;

impl Incremental {
    /// The `watched` rules derive nothing. A state only says whether one of them fires.
    pub(crate) fn new(interpreter: &Interpreter, watched: &[Rule]) -> Self {
        let (program, mut layout) = (interpreter.program.clone(), Layout::default());
        let relations: IndexVec<Slot, _> = program.relations().keys().copied().collect();
        relations.iter().for_each(|relation| _ = layout.add(*relation));
        let mut levels = index_vec![0; relations.len()];
        let mut kinds = Vec::new();
        for (stratum, level) in program.strata().iter().zip(1..) {
            let rules = stratum.iter().map(|id| &program.rules()[*id]);
            rules.clone().for_each(|rule| levels[layout.add(rule.head.relation)] = level);
            for rule in rules {
                let mut read = rule.body.positive.iter().map(|atom| layout.add(atom.relation));
                let is_recursive = read.any(|slot| levels[slot] == level);
                let target = if is_recursive { Target::Recursive } else { Target::Derived };
                kinds.push((rule, target, level));
            }
        }
        let last = program.strata().len() + 1;
        kinds.extend(program.rules().iter().filter_map(|rule| match rule.kind {
            RuleKind::Deductive => None,
            RuleKind::Inductive => Some((rule, Target::Memory, last)),
            RuleKind::Asynchronous { addressee: _ } => Some((rule, Target::Message, last)),
        }));
        kinds.extend(watched.iter().enumerate().map(|(at, rule)| (rule, Target::Watch(at), last)));

        let mut readers: IndexVec<Slot, _> = index_vec![Vec::new(); relations.len()];
        let mut rules = Vec::new();
        for (rule, target, level) in kinds {
            for relation in rule.body.atoms().map(|atom| atom.relation).unique() {
                readers[layout.add(relation)].push(rules.len());
            }
            rules.push(Maintained::new(&program, rule, target, level, &mut layout));
        }
        let (given, max_int) = (index_input(&program, &layout), interpreter.max_int);
        Self { program, max_int, layout, relations, given, rules, levels, readers }
    }

    /// How many levels there are, with that of the rules that are not deductive.
    fn depth(&self) -> usize {
        self.program.strata().len() + 2
    }
}

impl Maintained {
    fn new(
        program: &Program,
        rule: &Rule,
        target: Target,
        level: usize,
        layout: &mut Layout,
    ) -> Self {
        let body = without_idle_variables(rule);
        let bound = body.bindings.iter().map(|binding| binding.target);
        let named = body.positive.iter().flat_map(Atom::variables).chain(bound.clone());
        let (named, bound) = (named.unique().collect_vec(), bound.collect_vec());
        let atoms = body.atoms().count();
        let mut seed = |(position, atom): (usize, &Atom)| {
            let (mut body, is_negated) = (body.clone(), position >= body.positive.len());
            if is_negated {
                // A variable that a binding gives is compared afterwards.
                let open = |term: &Term| match term {
                    Term::Var(var) if bound.contains(var) => Term::Any,
                    _ => *term,
                };
                body.positive
                    .push(Atom { args: atom.args.iter().map(open).collect(), ..atom.clone() });
            }
            let first = position.min(body.positive.len() - 1);
            let plan = Plan::new(program, &body, &named, Some(first), layout);
            Seed { atom: atom.clone(), is_negated, alike: Probe::ground(atom, layout), plan }
        };
        let seeds = (atoms.pow(3) <= MOST_PLANNING)
            .then(|| body.atoms().enumerate().map(&mut seed).collect());
        let whole = Plan::new(program, &body, &named, None, layout);
        Self {
            planned: Planned::new(program, rule, &|_| false, layout),
            target,
            level,
            whole,
            seeds,
        }
    }

    fn all_valuations(&self, scope: Scope<'_>) -> Valuations {
        let mut found = Vec::new();
        self.whole.run(scope, Outermost::All, |valuation, failure| {
            found.push((valuation.clone(), failure.is_some()));
            ControlFlow::Continue(())
        });
        distinct(found)
    }

    /// The valuations that hold now, and would not if the fact were there when it is not, or the other
    /// way round. For a long body it is all that hold now.
    fn resting_on(
        &self,
        scope: Scope<'_>,
        relation: Relation,
        row: &Tuple,
        is_held: bool,
    ) -> Valuations {
        self.matching(scope, (relation, row), is_held, false)
    }

    /// The valuations in which an atom with `_` matches this fact, which holds, and another fact too. They
    /// outlast the fact, but the other one may rest on them: in `r(2) <- r(_).`, r(2) does for r(1).
    fn sharing(&self, scope: Scope<'_>, relation: Relation, row: &Tuple) -> Valuations {
        self.seeds
            .as_ref()
            .map(|_| self.matching(scope, (relation, row), true, true))
            .unwrap_or_default()
    }

    /// The valuations in which the fact decides an atom, or with `is_shared` in which another does as well.
    fn matching(
        &self,
        scope: Scope<'_>,
        (relation, row): (Relation, &Tuple),
        is_held: bool,
        is_shared: bool,
    ) -> Valuations {
        let Some(seeds) = &self.seeds else { return self.all_valuations(scope) };
        let mut found = Vec::new();
        for seed in
            seeds.iter().filter(|it| it.atom.relation == relation && it.is_negated != is_held)
        {
            let mut fixed = index_vec![None; seed.plan.variables];
            let fits = seed
                .atom
                .args
                .iter()
                .zip(row)
                .all(|(term, value)| unify(*term, *value, &mut fixed));
            let others =
                || seed.alike.rows(scope.given, scope.positive, &fixed)?.nth(is_held.into());
            if !fits || others().is_some() != is_shared {
                continue;
            }
            seed.plan.run(scope, Outermost::Row(row), |valuation, failure| {
                let is_same = |(term, value): (&Term, &Value)| {
                    *term == Term::Any || value_of(*term, valuation) == Some(*value)
                };
                if seed.atom.args.iter().zip(row).all(is_same) {
                    found.push((valuation.clone(), failure.is_some()));
                }
                ControlFlow::Continue(())
            });
        }
        distinct(found)
    }
}

fn distinct(mut found: Valuations) -> Valuations {
    if found.len() > 1 {
        let mut seen = FxHashSet::default();
        found.retain(|(valuation, _)| seen.insert(valuation.clone()));
    }
    found
}

/// The rule's body with `_` for each variable that nothing else reads, since each of its values would be
/// counted as a derivation.
fn without_idle_variables(rule: &Rule) -> Body {
    let mut body = rule.body.clone();
    let compared = body.comparisons.iter().flat_map(|it| [&it.left, &it.right]);
    let computed =
        body.bindings.iter().map(|it| &it.value).chain(compared).flat_map(|it| it.variables());
    let uses = body.atoms().flat_map(Atom::variables).chain(computed).chain(wanted(rule)).counts();
    for term in body.positive.iter_mut().flat_map(|atom| &mut atom.args) {
        if matches!(term, Term::Var(var) if uses[&*var] == 1) {
            *term = Term::Any;
        }
    }
    body
}
