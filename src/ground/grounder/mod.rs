//! Grounds a program without time, in three stages:
//!
//! 1. `phases` runs the rules that no message can influence, exactly, until they repeat.
//! 2. `domain` finds every instance of the other rules that could hold, with negation ignored.
//! 3. `wiring` turns those instances into gates, and `query` grounds the properties over them.
//!
//! Every stage checks the [`CancelToken`] once for each fact, row, instance or gate that it
//! handles. So a budget of checks bounds both the time and the memory that grounding takes.

mod aggregate;
mod domain;
mod expr;
mod freeness;
mod head;
mod join;
mod phases;
mod plan;
pub(super) mod query;
pub(super) mod symbolic;
mod table;
pub(super) mod unrolling;
mod wiring;

use index_vec::IndexVec;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::freeness::Channels;
use self::head::Yield;
use self::join::Seed;
use self::plan::Plans;
use self::table::{FactId, Layout};
use super::{Circuit, FactCounts};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Relation};
use crate::program::{Atom, Feature, Program, Property, Rule, RuleId, RuleKind};

/// A body with more positive atoms is joined whole when it may have a new instance. A join from
/// each atom would be faster, but their plans take time and memory that grow with the square of
/// this.
const MOST_SEEDED: usize = 128;

/// Whether a program with this feature can be grounded.
pub(crate) fn handles(feature: Feature) -> bool {
    use Feature::*;
    match feature {
        Negation | Aggregates | Arithmetic | GrowingValues | Memory | Messages | TimedInput
        | Compounds | LooseChannels | Choice | Restarts | Detector => true,
        // These say nothing of what a step derives.
        Fairness | Serial | Queues | Lossy | Duplicating | Replays | ReliableNodes => true,
        Assertion | ViewRules | Flying => false,
    }
}

/// What may be asked of a grounding beside its bounds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extras<'a> {
    /// It adds the facts that each rule makes.
    pub(crate) counts: Option<&'a FactCounts>,
    /// The only facts that rules which can fail may derive. Any other counts as past `max_int`.
    pub(crate) values: Option<&'a FxHashSet<Fact>>,
    /// All memory is in cells, and the clock has only the timed facts.
    pub(crate) has_all_cells: bool,
}

/// What all stages share.
struct Context<'a> {
    program: &'a Program,
    /// Facts that any node may or may not be given.
    open: &'a [Fact],
    horizon: usize,
    max_int: u32,
    cancel: &'a CancelToken,
    /// The relations that a message, a choice, a restart or an open fact can influence.
    reactive: FxHashSet<Relation>,
    plans: IndexVec<RuleId, Plans<'a>>,
    /// The relations whose facts a circuit lists: those that head a rule or that a property reads.
    listed: FxHashSet<Relation>,
    /// The rules of which a new fact of each relation may complete an instance, each with the
    /// position of the atom unless the body is too long.
    triggers: FxHashMap<Relation, Vec<(RuleId, Option<usize>)>>,
    layout: Layout,
    extras: Extras<'a>,
}

impl<'a> Context<'a> {
    fn new(
        program: &'a Program,
        open: &'a [Fact],
        horizon: usize,
        max_int: u32,
        cancel: &'a CancelToken,
        extras: Extras<'a>,
    ) -> Self {
        assert_eq!(program.unhandled(None, handles), None);
        let relations = || program.relations().iter();
        let messages = relations().filter(|(_, one)| one.message).map(|(relation, _)| *relation);
        let inductive = program.rules().iter().filter(|rule| rule.kind == RuleKind::Inductive);
        let is_cell = |it: &Relation| {
            extras.has_all_cells || program.restarts() && !program.marks(*it).durable
        };
        let cells = inductive.map(|rule| rule.head.relation).filter(is_cell);
        let chosen = program.choice_rules().map(|(rule, _)| rule.head.relation);
        let cells = cells.chain(chosen).chain(program.restarts().then(Relation::start));
        let reactive =
            program.depending_on(messages.chain(cells).chain(open.iter().map(|it| it.relation)));
        let read = program.properties().iter().flat_map(Property::reads);
        let derived = relations().filter(|(_, one)| one.derived).map(|(relation, _)| *relation);
        let listed = read.chain(derived).collect();
        let strata = program.strata().iter().enumerate();
        let stratum: FxHashMap<_, _> = strata
            .flat_map(|(at, rules)| {
                rules.iter().map(move |id| (program.rules()[*id].head.relation, at))
            })
            .collect();
        let (mut layout, mut plans, mut triggers) =
            (Layout::default(), IndexVec::new(), FxHashMap::<_, Vec<_>>::default());
        for (id, rule) in program.rules().iter_enumerated() {
            let head = rule.head.relation;
            let is_seed = |atom: &Atom| match reactive.contains(&head) {
                true => reactive.contains(&atom.relation),
                false => {
                    rule.kind == RuleKind::Deductive
                        && stratum.get(&atom.relation) == stratum.get(&head)
                }
            };
            let atoms = &rule.body.positive;
            let mut seeds = atoms.iter().positions(is_seed).collect_vec();
            if atoms.len() > MOST_SEEDED {
                for relation in seeds.drain(..).map(|at| atoms[at].relation).unique() {
                    triggers.entry(relation).or_default().push((id, None));
                }
            }
            for &at in &seeds {
                triggers.entry(atoms[at].relation).or_default().push((id, Some(at)));
            }
            plans.push(Plans::new(&rule.body, &mut layout, &seeds));
        }
        Self {
            program,
            open,
            horizon,
            max_int,
            cancel,
            reactive,
            listed,
            plans,
            triggers,
            layout,
            extras,
        }
    }

    /// What detectors could tell `node`.
    fn notices(&self, node: NodeId) -> impl Iterator<Item = Fact> {
        self.program.marked(|it| it.detector).flat_map(move |relation| {
            let others = self
                .program
                .nodes()
                .iter_enumerated()
                .filter(move |(id, it)| *id != node && !it.is_reliable);
            others.map(move |(_, other)| Fact::new(relation, [other.value()]))
        })
    }

    fn count(&self, rule: RuleId, facts: usize) {
        self.extras.counts.inspect(|counts| counts.add(rule, facts));
    }

    /// `result` of a reactive rule, unless it leaves the values that are followed.
    fn within_values(&self, rule: &Rule, result: Yield) -> Yield {
        match (&result, self.extras.values) {
            (Yield::Fact { fact, .. }, Some(values))
                if rule.can_fail() && !values.contains(fact) =>
            {
                Yield::PastMaxInt
            }
            _ => result,
        }
    }

    /// Whether the rule becomes gates. The others are run in advance, as part of the clock.
    fn is_reactive(&self, rule: RuleId) -> bool {
        self.reactive.contains(&self.program.rules()[rule].head.relation)
    }

    /// The joins that find the instances which a new `fact` of `relation` completes.
    fn triggers(
        &self,
        relation: Relation,
        fact: FactId,
    ) -> impl Iterator<Item = (RuleId, Option<Seed>)> {
        let triggers = self.triggers.get(&relation).into_iter().flatten();
        triggers.map(move |&(rule, position)| (rule, position.map(|position| (position, fact))))
    }

    fn circuit(&self, finds_free_channels: bool) -> Result<Circuit, Stop> {
        let domains = domain::explore(self)?;
        let free = finds_free_channels.then(|| freeness::free_channels(self, &domains));
        let mut circuit = wiring::wire(self, &domains, free.transpose()?.as_ref())?;
        let properties = self.program.properties().iter();
        let queries = properties.map(|one| query::ground(&circuit, &one.body, self.cancel));
        circuit.queries = queries.collect::<Result<_, _>>()?;
        Ok(circuit)
    }
}

impl Circuit {
    pub(crate) fn new(
        program: &Program,
        horizon: usize,
        max_int: u32,
        cancel: &CancelToken,
    ) -> Result<Self, Stop> {
        Self::with(program, horizon, max_int, cancel, Extras::default())
    }

    pub(crate) fn with(
        program: &Program,
        horizon: usize,
        max_int: u32,
        cancel: &CancelToken,
        extras: Extras<'_>,
    ) -> Result<Self, Stop> {
        Context::new(program, &[], horizon, max_int, cancel, extras).circuit(true)
    }

    /// A circuit for every way to give the `open` facts to the nodes. They are the first memory
    /// cells of each node, in order, and keep the values that they start with. It does not know
    /// which channels are free, so it has no SZ lassos but loose ones.
    pub(crate) fn with_open_input(
        program: &Program,
        open: &[Fact],
        horizon: usize,
        max_int: u32,
        cancel: &CancelToken,
    ) -> Result<Self, Stop> {
        Context::new(program, open, horizon, max_int, cancel, Extras::default()).circuit(false)
    }
}

/// The channels that are free though their relation is not, as a circuit would have them.
pub(crate) fn free_channels(
    program: &Program,
    horizon: usize,
    max_int: u32,
    cancel: &CancelToken,
) -> Result<Channels, Stop> {
    if program.unfree_messages().next().is_none() {
        return Ok(Channels::new());
    }
    let context = Context::new(program, &[], horizon, max_int, cancel, Extras::default());
    freeness::free_channels(&context, &domain::explore(&context)?)
}
