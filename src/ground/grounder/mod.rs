//! Grounds a program without time, in three stages:
//!
//! 1. `ticking` runs the rules that no message can influence, exactly, until they repeat.
//! 2. `domain` finds every instance of the other rules that could hold, with negation ignored.
//! 3. `wiring` turns those instances into gates, and `query` grounds the properties over them.

mod aggregate;
mod domain;
mod expr;
mod freeness;
mod head;
mod join;
mod plan;
mod query;
mod table;
mod ticking;
pub(super) mod unrolling;
mod wiring;

use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::freeness::Channels;
use self::plan::Plans;
use self::table::Layout;
use super::{Circuit, FactCounts};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Relation};
use crate::program::{Atom, Feature, Program, RuleId, RuleKind};

/// Whether a program with this feature can be grounded.
pub(crate) fn handles(feature: Feature) -> bool {
    use Feature::*;
    match feature {
        Negation | Aggregates | Arithmetic | GrowingValues | Memory | Messages | TimedInput
        | LooseChannels => true,
        Assertion => false,
    }
}

/// What all stages share.
struct Context<'a> {
    program: &'a Program,
    /// Facts that any node may or may not be given.
    open: &'a [Fact],
    horizon: usize,
    max_int: u32,
    cancel: &'a CancelToken,
    /// The relations that a message or an open fact can influence.
    reactive: FxHashSet<Relation>,
    plans: IndexVec<RuleId, Plans<'a>>,
    /// The positive atoms at which a new fact of each relation may complete an instance.
    triggers: FxHashMap<Relation, Vec<(RuleId, usize)>>,
    layout: Layout,
    counts: Option<&'a FactCounts>,
}

impl<'a> Context<'a> {
    fn new(
        program: &'a Program,
        open: &'a [Fact],
        horizon: usize,
        max_int: u32,
        cancel: &'a CancelToken,
    ) -> Self {
        assert_eq!(program.unhandled(None, handles), None);
        let reactive = reactive_relations(program, open);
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
            for (position, atom) in
                rule.body.positive.iter().enumerate().filter(|(_, atom)| is_seed(atom))
            {
                triggers.entry(atom.relation).or_default().push((id, position));
            }
            plans.push(Plans::new(&rule.body, &mut layout, is_seed));
        }
        Self {
            program,
            open,
            horizon,
            max_int,
            cancel,
            reactive,
            plans,
            triggers,
            layout,
            counts: None,
        }
    }

    fn count(&self, rule: RuleId, facts: usize) {
        self.counts.inspect(|counts| counts.add(rule, facts));
    }

    /// Whether the rule is a gate's business, and not the clock's.
    fn is_reactive(&self, rule: RuleId) -> bool {
        self.reactive.contains(&self.program.rules()[rule].head.relation)
    }

    fn triggers(&self, relation: Relation) -> impl Iterator<Item = (RuleId, usize)> {
        self.triggers.get(&relation).into_iter().flatten().copied()
    }
}

pub(super) fn ground(
    program: &Program,
    open: &[Fact],
    horizon: usize,
    max_int: u32,
    cancel: &CancelToken,
    counts: Option<&FactCounts>,
) -> Result<Circuit, Stop> {
    let context = Context { counts, ..Context::new(program, open, horizon, max_int, cancel) };
    let mut circuit = wiring::wire(&context, domain::explore(&context)?)?;
    let queries =
        program.properties().iter().map(|property| query::ground(&circuit, &property.body, cancel));
    circuit.queries = queries.collect::<Result<_, _>>()?;
    Ok(circuit)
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
    let context = Context::new(program, &[], horizon, max_int, cancel);
    freeness::free_channels(&context, &domain::explore(&context)?)
}

/// How many steps the facts of a program need, with negation ignored.
pub(crate) struct Lateness {
    /// Those that cannot hold in the first half of the horizon.
    pub(crate) late: Vec<(NodeId, Fact)>,
    /// The horizon keeps out some fact, so a larger one has a larger circuit.
    pub(crate) cut_short: bool,
}

pub(crate) fn lateness(
    program: &Program,
    horizon: usize,
    max_int: u32,
    cancel: &CancelToken,
) -> Result<Lateness, Stop> {
    let context = Context::new(program, &[], horizon, max_int, cancel);
    let domains = domain::explore(&context)?;
    let late = domains.iter_enumerated().flat_map(|(node, domain)| {
        domain.late_facts(horizon.div_ceil(2)).map(move |fact| (node, fact.clone()))
    });
    let cut_short = domains.iter().any(|domain| domain.is_cut_short(&context));
    Ok(Lateness { late: late.collect(), cut_short })
}

fn reactive_relations(program: &Program, open_facts: &[Fact]) -> FxHashSet<Relation> {
    let messages = program.relations().iter().filter(|(_, s)| s.message).map(|(r, _)| *r);
    program.depending_on(messages.chain(open_facts.iter().map(|fact| fact.relation)))
}
