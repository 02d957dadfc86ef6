//! A step as gates: each fact comes with the condition under which it holds. So one evaluation
//! covers every set of receipts, or every memory.

mod aggregates;
mod instances;

use std::ops::ControlFlow;
use std::sync::Arc;

use index_vec::IndexVec;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use self::aggregates::results;
pub(crate) use self::instances::GroundLiteral;
use super::join::{Meter, Outermost, Scope};
use super::plan::{Plan, Probe};
use super::rule::addressee;
use super::table::{Database, Given, Layout, Slot};
use super::valuation::{Valuation, value_of};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Time, Tuple, Value};
use crate::logic::{Aig, Bit, Logic};
use crate::program::{Aggregate, Body, HeadTerm, Program, Rule, RuleId, RuleKind};

/// Each thing with the condition under which it holds.
pub(crate) type Conditions<T> = IndexMap<T, Bit, FxBuildHasher>;

pub(crate) struct GateMaker<'a> {
    program: &'a Program,
    max_int: u32,
    layout: Layout,
    joins: IndexVec<RuleId, Join>,
}

pub(crate) struct GatedStep {
    pub(crate) facts: Conditions<Fact>,
    pub(crate) memory: Conditions<Fact>,
    pub(crate) sent: Conditions<(NodeId, Fact)>,
    /// There is an evaluation error.
    pub(crate) fails: Bit,
    /// The choices fit the rules. Each fact that could be offered has a new variable, which says
    /// whether it is chosen. Where this does not hold there is no step, and the rest means nothing.
    pub(crate) is_valid: Bit,
    /// A fact that `#serial` names holds. No two do.
    pub(crate) has_event: Bit,
}

/// Finds all valuations of a body with its negated atoms ignored, and the rows of each atom.
struct Join {
    plan: Plan,
    probes: Vec<Probe>,
    positive: usize,
}

/// For each atom of one valuation: its relation, the positions of its rows, and whether it is negated.
type Rows = Vec<(Slot, Vec<usize>, bool)>;

impl Join {
    fn new(program: &Program, body: &Body, layout: &mut Layout) -> Self {
        let probes = body.atoms().map(|atom| Probe::ground(atom, layout)).collect();
        let (relaxed, all) =
            (Body { negative: Vec::new(), ..body.clone() }, body.variables.indices().collect_vec());
        Self {
            plan: Plan::new(program, &relaxed, &all, None, layout),
            probes,
            positive: body.positive.len(),
        }
    }

    /// Shows `visit` each valuation with its rows, and whether its arithmetic fails.
    fn run(&self, scope: Scope<'_>, visit: &mut dyn FnMut(&Valuation, Rows, bool)) {
        self.plan.run(scope, Outermost::All, |valuation, failure| {
            let atoms = self.probes.iter().enumerate().map(|(at, probe)| {
                let rows = probe.rows(scope.given, scope.positive, valuation).into_iter().flatten();
                let rows = rows.filter_map(|row| scope.positive[probe.slot].position(row));
                (probe.slot, rows.collect(), at >= self.positive)
            });
            visit(valuation, atoms.collect(), failure.is_some());
            ControlFlow::Continue(())
        });
    }
}

fn nothing_given(layout: &Layout) -> Given {
    layout.relations().map(|_| Arc::default()).collect()
}

impl<'a> GateMaker<'a> {
    pub(crate) fn new(program: &'a Program, max_int: u32) -> Self {
        let mut layout = Layout::default();
        program.relations().keys().for_each(|relation| _ = layout.add(*relation));
        let joins = program
            .rules()
            .iter()
            .map(|rule| Join::new(program, &rule.body, &mut layout))
            .collect();
        Self { program, max_int, layout, joins }
    }

    /// The step `time` of `node`, whose memory and receipts are `input`. Facts that do not fit the
    /// program are ignored.
    pub(crate) fn step(
        &self,
        aig: &mut Aig,
        (node, time): (NodeId, Time),
        input: &[(&Fact, Bit)],
        cancel: &CancelToken,
    ) -> Result<GatedStep, Stop> {
        let (program, meter) = (self.program, Meter::new(cancel));
        let (held, given) = (self.layout.database(), nothing_given(&self.layout));
        let bits = self.layout.relations().map(|_| Vec::new()).collect();
        let mut work =
            Work { maker: self, aig, meter: &meter, given, held, bits, fails: Bit::FALSE };
        let (mut variables, mut is_valid) = (Conditions::default(), Bit::TRUE);
        let node = &program.nodes()[node];
        let always =
            node.facts.iter().chain(node.timed_at(time.index())).map(|fact| (fact, Bit::TRUE));
        for (fact, bit) in always.chain(input.iter().copied()) {
            if program.relations().get(&fact.relation).is_some_and(|it| it.arity == fact.args.len())
            {
                work.hold(fact, bit);
            }
        }
        for stratum in program.strata() {
            let rules = stratum.iter().map(|id| &program.rules()[*id]);
            let heads = rules
                .clone()
                .filter_map(|rule| self.layout.slot(rule.head.relation))
                .unique()
                .collect_vec();
            let mut read = rules.flat_map(|rule| &rule.body.positive);
            let is_recursive = read
                .any(|atom| self.layout.slot(atom.relation).is_some_and(|it| heads.contains(&it)));
            // For any one input, each round but the last derives a new fact.
            for round in 1_usize.. {
                cancel.check()?;
                let mut has_changed = false;
                for id in stratum {
                    let mut rows = work.rows(*id);
                    if program.rules()[*id].choice.is_some() {
                        let fits =
                            choose(work.aig, &program.rules()[*id], &mut rows, &mut variables);
                        is_valid = work.aig.and(is_valid, fits);
                    }
                    for (args, bit) in rows {
                        has_changed |= work.hold(
                            &Fact { relation: program.rules()[*id].head.relation, args },
                            bit,
                        );
                    }
                }
                if !is_recursive
                    || !has_changed
                    || round > heads.iter().map(|it| work.held[*it].len()).sum::<usize>()
                {
                    break;
                }
            }
        }
        let (mut memory, mut sent) = (Conditions::default(), Conditions::default());
        for (id, rule) in
            program.rules().iter_enumerated().filter(|it| it.1.kind != RuleKind::Deductive)
        {
            for (mut args, bit) in work.rows(id) {
                let relation = rule.head.relation;
                match addressee(rule).and_then(|_| args.pop()).map(|to| program.node_id(to)) {
                    None => add(work.aig, &mut memory, Fact { relation, args }, bit),
                    Some(Some(to)) => add(work.aig, &mut sent, (to, Fact { relation, args }), bit),
                    Some(None) => {}
                }
            }
        }
        meter.rows()?;
        let facts = self.layout.relations().flat_map(|(slot, relation)| {
            let facts =
                work.held[slot].since(0).map(move |row| Fact { relation, args: row.clone() });
            facts.zip(work.bits[slot].iter().copied())
        });
        let facts: Conditions<_> = facts.collect();
        let events = facts.iter().filter(|(fact, _)| program.marks(fact.relation).serial);
        let (has_event, has_two) = work.aig.one_and_two(&events.map(|(_, bit)| *bit).collect_vec());
        let is_valid = work.aig.and(is_valid, !has_two);
        Ok(GatedStep { facts, memory, sent, fails: work.fails, is_valid, has_event })
    }
}

/// Makes each of the rows that `rule` offers hold only if its variable does too. Returns the condition
/// that just one row holds in each group that is offered.
fn choose(
    aig: &mut Aig,
    rule: &Rule,
    rows: &mut Conditions<Tuple>,
    variables: &mut Conditions<Fact>,
) -> Bit {
    let mut groups = IndexMap::<_, [Vec<Bit>; 2]>::new();
    for (args, bit) in rows {
        let fact = Fact { relation: rule.head.relation, args: args.clone() };
        let variable = *variables.entry(fact).or_insert_with(|| aig.variable());
        let is_offered = std::mem::replace(bit, aig.and(*bit, variable));
        if let Some(group) = rule.choice.as_ref().and_then(|choice| choice.group(args)) {
            let [offered, held] = groups.entry(group).or_default();
            offered.push(is_offered);
            held.push(*bit);
        }
    }
    groups.into_values().fold(Bit::TRUE, |all, [offered, held]| {
        let (is_offered, (has_one, has_two)) = (aig.any(&offered), aig.one_and_two(&held));
        let is_served = aig.or(!is_offered, has_one);
        aig.all(&[all, is_served, !has_two])
    })
}

fn add<T: std::hash::Hash + Eq>(aig: &mut Aig, all: &mut Conditions<T>, thing: T, bit: Bit) {
    if bit != Bit::FALSE {
        let known = all.entry(thing).or_insert(Bit::FALSE);
        *known = aig.or(*known, bit);
    }
}

/// The state of one step while its rules are evaluated.
struct Work<'a> {
    maker: &'a GateMaker<'a>,
    aig: &'a mut Aig,
    meter: &'a Meter<'a>,
    given: Given,
    held: Database,
    /// For each row of `held`.
    bits: IndexVec<Slot, Vec<Bit>>,
    fails: Bit,
}

impl Work<'_> {
    /// Lets `fact` hold under `bit` too. Returns whether its condition has become another gate.
    fn hold(&mut self, fact: &Fact, bit: Bit) -> bool {
        let layout = &self.maker.layout;
        let Some(slot) = layout.slot(fact.relation).filter(|_| bit != Bit::FALSE) else {
            return false;
        };
        let position = layout.insert(slot, &mut self.held[slot], fact.args.clone());
        self.bits[slot].resize(self.held[slot].len(), Bit::FALSE);
        let more = self.aig.or(self.bits[slot][position], bit);
        std::mem::replace(&mut self.bits[slot][position], more) != more
    }

    /// The arguments of the rule's head, and then its addressee if it has one.
    fn rows(&mut self, id: RuleId) -> Conditions<Tuple> {
        let Self { maker, aig, meter, given, held, bits, fails } = self;
        let rule = &maker.program.rules()[id];
        let mut groups = IndexMap::<_, (Bit, Vec<Conditions<Tuple>>), FxBuildHasher>::default();
        maker.joins[id].run(Scope::new(given, held, meter), &mut |valuation, atoms, has_failed| {
            let literals = atoms.into_iter().map(|(slot, rows, is_negated)| {
                aig.any(&rows.into_iter().map(|row| bits[slot][row]).collect_vec()).is(!is_negated)
            });
            let literals = literals.collect_vec();
            let body = aig.all(&literals);
            if has_failed {
                *fails = aig.or(*fails, body);
            } else if body != Bit::FALSE {
                let empty = || {
                    (Bit::FALSE, rule.head.aggregates().map(|_| Conditions::default()).collect())
                };
                let (holds, tuples) = groups.entry(plain(rule, valuation)).or_insert_with(empty);
                *holds = aig.or(*holds, body);
                for (Aggregate { over, .. }, tuples) in rule.head.aggregates().zip(tuples) {
                    add(aig, tuples, over.iter().filter_map(|var| valuation[*var]).collect(), body);
                }
            }
        });
        let mut rows = Conditions::default();
        for (plain, (holds, tuples)) in groups {
            let results = rule
                .head
                .aggregates()
                .zip(&tuples)
                .map(|(it, tuples)| results(aig, it.function, tuples, meter));
            for choice in results.collect_vec().into_iter().multi_cartesian_product() {
                let bit = choice.iter().fold(holds, |all, (_, bit)| aig.and(all, *bit));
                let mut results = choice.into_iter().map(|(result, _)| result);
                let row: Option<Tuple> =
                    plain.iter().map(|value| value.or_else(|| results.next()?)).collect();
                let is_past = |value: Value| value.passes(maker.max_int);
                match row.filter(|row| !rule.growing.iter().any(|column| is_past(row[*column]))) {
                    Some(row) => add(aig, &mut rows, row, bit),
                    None => *fails = aig.or(*fails, bit),
                }
            }
        }
        rows
    }
}

/// A row of the rule, with `None` for each aggregate.
fn plain(rule: &Rule, valuation: &Valuation) -> Vec<Option<Value>> {
    let args = rule.head.args.iter().map(|arg| match arg {
        HeadTerm::Term(term) => value_of(*term, valuation),
        HeadTerm::Aggregate(_) => None,
    });
    args.chain(addressee(rule).map(|to| value_of(to, valuation))).collect()
}
