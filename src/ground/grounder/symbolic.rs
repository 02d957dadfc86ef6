//! One step of one node for many inputs at once: each fact comes with the inputs for which it holds.
//!
//! With `m(1)` and `m(2)` received where the variables a and b hold, `top(max<v>) <- m(v)` gives
//! `top(2)` where b holds, and `top(1)` where a does and b does not. A fact that holds nowhere joins
//! nothing, so only real values are met.

use index_vec::IndexVec;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::aggregate::Outcome;
use super::expr::narrow;
use super::head::{Group, Yield, tuples};
use super::plan::Plans;
use super::table::{FactId, Layout, Table};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Relation, Value};
use crate::logic::{Bdd, Bit, Logic};
use crate::program::{Choice, Function, Program, RuleId, RuleKind};

type Where<T> = IndexMap<T, Bit, FxBuildHasher>;

/// The rules of a program, ready for any number of steps on any thread.
pub(crate) struct SymbolicRules<'a> {
    program: &'a Program,
    max_int: u32,
    layout: Layout,
    plans: IndexVec<RuleId, Plans<'a>>,
    /// For each stratum, whether it reads its own heads.
    is_recursive: Vec<bool>,
}

/// What a step comes to. It means nothing if the diagram is full.
pub(crate) struct SymbolicStep {
    /// Of the relations that were asked for.
    pub(crate) facts: Vec<(Fact, Bit)>,
    pub(crate) memory: Where<Fact>,
    pub(crate) sent: Where<(NodeId, Fact)>,
    pub(crate) bad_arithmetic: Bit,
    pub(crate) past_max_int: Bit,
    /// Each group that `choose` offers has one fact, and no two facts that `#serial` names hold.
    /// Elsewhere there is no step, and the rest means nothing.
    pub(crate) is_valid: Bit,
    /// One of those facts holds.
    pub(crate) has_event: Bit,
    /// The heads of the rules that can fail.
    pub(crate) computed: Vec<Fact>,
    /// The rule instances that were tried.
    pub(crate) instances: usize,
}

impl<'a> SymbolicRules<'a> {
    pub(crate) fn new(program: &'a Program, max_int: u32) -> Self {
        let (rules, mut layout) = (program.rules(), Layout::default());
        let plans = rules.iter().map(|rule| Plans::new(&rule.body, &mut layout, &[])).collect();
        let reads_itself = |stratum: &Vec<RuleId>| {
            let heads = stratum.iter().map(|id| rules[*id].head.relation).dedup().collect_vec();
            let mut read = stratum.iter().flat_map(|id| &rules[*id].body.positive);
            read.any(|atom| heads.contains(&atom.relation))
        };
        let is_recursive = program.strata().iter().map(reads_itself).collect();
        Self { program, max_int, layout, plans, is_recursive }
    }

    /// The step from `input`, which has the given facts too. `is_chosen` gives a variable for each fact
    /// that is offered.
    pub(crate) fn step(
        &self,
        bdd: &mut Bdd,
        input: Vec<(Fact, Bit)>,
        is_asked: &dyn Fn(Relation) -> bool,
        is_chosen: &mut dyn FnMut(&mut Bdd, &Fact) -> Bit,
        cancel: &CancelToken,
    ) -> Result<SymbolicStep, Stop> {
        let result = SymbolicStep {
            facts: Vec::new(),
            memory: Where::default(),
            sent: Where::default(),
            bad_arithmetic: Bit::FALSE,
            past_max_int: Bit::FALSE,
            is_valid: Bit::TRUE,
            has_event: Bit::FALSE,
            computed: Vec::new(),
            instances: input.len(),
        };
        let (table, bits) = (Table::new(&self.layout), IndexVec::new());
        let mut step = Evaluation { rules: self, bdd, is_chosen, cancel, table, bits, result };
        for (fact, bit) in input {
            step.hold(fact, bit);
        }
        for (stratum, is_recursive) in self.program.strata().iter().zip(&self.is_recursive) {
            let mut is_growing = true;
            while std::mem::take(&mut is_growing) && !step.bdd.is_full() {
                for id in stratum {
                    is_growing |= step.fire(*id)? && *is_recursive;
                }
            }
        }
        for id in self.program.rules().indices() {
            if self.program.rules()[id].kind != RuleKind::Deductive {
                step.fire(id)?;
            }
        }
        if self.program.is_serial() {
            let events =
                step.table.facts().filter(|(_, fact)| self.program.marks(fact.relation).serial);
            let (one, two) =
                step.bdd.one_and_two(&events.map(|(id, _)| step.bits[id]).collect_vec());
            (step.result.has_event, step.result.is_valid) =
                (one, step.bdd.and(step.result.is_valid, !two));
        }
        let asked = step.table.facts().filter(|(_, fact)| is_asked(fact.relation));
        let facts = asked.map(|(id, fact)| (fact.clone(), step.bits[id])).collect();
        Ok(SymbolicStep { facts, ..step.result })
    }
}

struct Evaluation<'a> {
    rules: &'a SymbolicRules<'a>,
    bdd: &'a mut Bdd,
    is_chosen: &'a mut dyn FnMut(&mut Bdd, &Fact) -> Bit,
    cancel: &'a CancelToken,
    table: Table<'a>,
    bits: IndexVec<FactId, Bit>,
    result: SymbolicStep,
}

impl Evaluation<'_> {
    /// Whether that makes the fact hold for more inputs.
    fn hold(&mut self, fact: Fact, bit: Bit) -> bool {
        let id = self.table.name(fact);
        if self.table.publish(id) {
            self.bits.push(Bit::FALSE);
        }
        let more = self.bdd.or(self.bits[id], bit);
        std::mem::replace(&mut self.bits[id], more) != more
    }

    /// Whether a fact of this step has come to hold for more inputs.
    fn fire(&mut self, id: RuleId) -> Result<bool, Stop> {
        let SymbolicRules { program, plans, max_int, .. } = self.rules;
        let (rule, plans) = (&program.rules()[id], &plans[id]);
        let instances = plans.join(&self.table, None, self.cancel)?;
        self.result.instances += 1 + instances.len();
        let mut yields = Vec::new();
        let mut groups = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for instance in &instances {
            let present = instance.matched.iter().map(|fact| self.bits[*fact]);
            let absent = plans.blockers(&self.table, instance).map(|fact| !self.bits[fact]);
            let body = present.chain(absent).fold(Bit::TRUE, |all, bit| self.bdd.and(all, bit));
            if body == Bit::FALSE {
                continue;
            }
            match Group::of(rule, instance) {
                None => yields.push((Yield::BadArithmetic, body)),
                Some(group) if rule.head.has_aggregate() => {
                    groups.entry(group).or_default().push((instance, body));
                }
                Some(group) => yields.push((group.complete(rule, [], *max_int), body)),
            }
        }
        for (group, members) in groups {
            let columns = rule.head.aggregates().map(|aggregate| {
                let tuples = tuples(aggregate, members.iter().copied());
                let tuples = tuples.map(|(value, ways)| (value, self.bdd.any(&ways))).collect_vec();
                self.outcomes(aggregate.function, &tuples)
            });
            for row in columns.collect::<Result<Vec<_>, _>>()?.into_iter().multi_cartesian_product()
            {
                self.cancel.check()?;
                let (outcomes, bits): (Vec<_>, Vec<_>) = row.into_iter().unzip();
                yields.push((group.complete(rule, outcomes, *max_int), self.bdd.all(&bits)));
            }
        }
        if let Some(choice) = &rule.choice {
            self.choose(choice, &mut yields);
        }
        let mut has_grown = false;
        for (result, bit) in yields.into_iter().filter(|(_, bit)| *bit != Bit::FALSE) {
            has_grown |= self.add(id, result, bit);
        }
        Ok(has_grown)
    }

    /// Makes each fact of `yields` hold only where it is chosen.
    fn choose(&mut self, choice: &Choice, yields: &mut [(Yield, Bit)]) {
        let mut groups = IndexMap::<_, (Bit, Where<Fact>), FxBuildHasher>::default();
        for (result, bit) in yields.iter_mut().filter(|(_, bit)| *bit != Bit::FALSE) {
            let Yield::Fact { fact, .. } = result else { continue };
            let variable = (self.is_chosen)(self.bdd, fact);
            let offer = std::mem::replace(bit, self.bdd.and(*bit, variable));
            if let Some(group) = choice.group(&fact.args) {
                let (is_offered, held) =
                    groups.entry(group).or_insert((Bit::FALSE, Where::default()));
                *is_offered = self.bdd.or(*is_offered, offer);
                let known = held.entry(fact.clone()).or_insert(Bit::FALSE);
                *known = self.bdd.or(*known, *bit);
            }
        }
        for (is_offered, held) in groups.into_values() {
            let (one, two) = self.bdd.one_and_two(&held.into_values().collect_vec());
            let is_served = self.bdd.or(!is_offered, one);
            self.result.is_valid = self.bdd.all(&[self.result.is_valid, is_served, !two]);
        }
    }

    fn add(&mut self, id: RuleId, result: Yield, bit: Bit) -> bool {
        let program = self.rules.program;
        let (rule, step) = (&program.rules()[id], &mut self.result);
        if let Yield::Fact { fact, .. } = &result
            && rule.can_fail()
        {
            step.computed.push(fact.clone());
        }
        let known = match (result, rule.kind) {
            (Yield::BadArithmetic, _) => &mut step.bad_arithmetic,
            (Yield::PastMaxInt, _) => &mut step.past_max_int,
            (Yield::Fact { fact, .. }, RuleKind::Deductive) => return self.hold(fact, bit),
            (Yield::Fact { fact, .. }, RuleKind::Inductive) => {
                step.memory.entry(fact).or_insert(Bit::FALSE)
            }
            (Yield::Fact { fact, addressee }, RuleKind::Asynchronous { addressee: _ }) => {
                let Some(to) = addressee.and_then(|to| program.node_id(to)) else { return false };
                step.sent.entry((to, fact)).or_insert(Bit::FALSE)
            }
        };
        *known = self.bdd.or(*known, bit);
        false
    }

    /// Each result of an aggregate over `tuples`, with where it has it.
    fn outcomes(
        &mut self,
        function: Function,
        tuples: &[(Value, Bit)],
    ) -> Result<Vec<(Outcome, Bit)>, Stop> {
        let mut partials = Where::from_iter([(Partial::Empty, Bit::TRUE)]);
        for &(value, present) in tuples.iter().rev() {
            for (partial, bit) in std::mem::take(&mut partials) {
                self.cancel.check()?;
                for (next, side) in [(partial, !present), (partial.with(function, value), present)]
                {
                    let way = self.bdd.and(bit, side);
                    if way != Bit::FALSE {
                        let known = partials.entry(next).or_insert(Bit::FALSE);
                        *known = self.bdd.or(*known, way);
                    }
                }
            }
        }
        let results = partials.into_iter().filter_map(|(partial, bit)| match partial {
            Partial::Empty => None,
            Partial::Extreme(value) | Partial::Members(value) => Some((Some(value), bit)),
            Partial::Total(total) => Some((total.and_then(narrow), bit)),
        });
        Ok(results.collect())
    }
}

/// An aggregate over some of its tuples.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Partial {
    Empty,
    Extreme(Value),
    Members(Value),
    /// `None` once a sum has met a string.
    Total(Option<i64>),
}

impl Partial {
    fn with(self, function: Function, value: Value) -> Self {
        let extreme = if let Self::Extreme(extreme) = self { extreme } else { value };
        let total = if let Self::Total(total) = self { total } else { Some(0) };
        match function {
            Function::Min => Self::Extreme(extreme.min(value)),
            Function::Max => Self::Extreme(extreme.max(value)),
            Function::Set => {
                let members = if let Self::Members(set) = self { set.members() } else { &[] };
                Self::Members(Value::set(members.iter().copied().chain([value])))
            }
            Function::Count => Self::Total(total.map(|count| count + 1)),
            Function::Sum => {
                Self::Total(total.zip(value.as_int()).map(|(sum, more)| sum + i64::from(more)))
            }
        }
    }
}
