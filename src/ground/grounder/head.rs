//! From instances of a body to the facts of a head.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::aggregate::{self, Outcome};
use super::join::Instance;
use super::{Context, expr};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, Tuple, Value};
use crate::ground::gate::Conjunction;
use crate::ground::{Builder, Signal};
use crate::program::{Aggregate, HeadTerm, Rule, RuleKind};

/// The values of the head's plain terms, then that of the addressee if there is one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Group(Tuple);

/// What a rule yields for one group.
#[derive(Clone, Debug)]
pub(super) enum Yield {
    Fact { fact: Fact, addressee: Option<Value> },
    BadArithmetic,
    PastMaxInt,
}

impl Group {
    /// `None` if the instance's arithmetic failed.
    pub(super) fn of(rule: &Rule, instance: &Instance) -> Option<Self> {
        let plain = rule.head.args.iter().filter_map(|arg| match arg {
            HeadTerm::Term(term) => Some(*term),
            HeadTerm::Aggregate(_) => None,
        });
        let addressee = match rule.kind {
            RuleKind::Asynchronous { addressee } => Some(addressee),
            RuleKind::Deductive | RuleKind::Inductive => None,
        };
        let values: Option<_> =
            plain.chain(addressee).map(|term| expr::term(term, &instance.valuation)).collect();
        values.filter(|_| !instance.failed).map(Self)
    }

    /// `outcomes` has one entry for each aggregate of the head.
    pub(super) fn complete(
        &self,
        rule: &Rule,
        outcomes: impl IntoIterator<Item = Outcome>,
        max_int: u32,
    ) -> Yield {
        let (mut plain, mut outcomes) = (self.0.iter().copied(), outcomes.into_iter());
        let column = |arg: &HeadTerm| match arg {
            HeadTerm::Term(_) => plain.next(),
            HeadTerm::Aggregate(_) => outcomes.next().flatten(),
        };
        let Some(args) = rule.head.args.iter().map(column).collect::<Option<Tuple>>() else {
            return Yield::BadArithmetic;
        };
        let too_large = |column: &usize| args[*column].passes(max_int);
        if rule.growing.iter().any(too_large) {
            return Yield::PastMaxInt;
        }
        Yield::Fact { fact: Fact { relation: rule.head.relation, args }, addressee: plain.next() }
    }

    /// All that the group could yield. Each instance comes with whether it certainly holds.
    pub(super) fn possible_yields(
        &self,
        rule: &Rule,
        instances: &[(&Instance, bool)],
        max_int: u32,
        cancel: &CancelToken,
    ) -> Result<Vec<Yield>, Stop> {
        let outcomes = |aggregate: &Aggregate| {
            instances.iter().try_for_each(|_| cancel.check())?;
            let certain = |(value, ways): (Value, Vec<bool>)| (value, ways.contains(&true));
            let tuples: Vec<_> =
                tuples(aggregate, instances.iter().copied()).map(certain).collect();
            aggregate::outcomes(aggregate.function, &tuples, cancel)
        };
        let outcomes: Vec<_> = rule.head.aggregates().map(outcomes).try_collect()?;
        let complete = |outcomes| cancel.check().map(|()| self.complete(rule, outcomes, max_int));
        outcomes.into_iter().multi_cartesian_product().map(complete).collect()
    }

    /// All that the group could yield, each with where it does. Each instance comes with its body.
    pub(super) fn gated_yields(
        &self,
        rule: &Rule,
        instances: &[(&Instance, Conjunction)],
        builder: &mut Builder,
        context: &Context<'_>,
    ) -> Result<Vec<(Yield, Conjunction)>, Stop> {
        let mut columns = Vec::new();
        for aggregate in rule.head.aggregates() {
            let tuples = tuples(aggregate, instances.iter().cloned());
            let tuples: Vec<_> =
                tuples.map(|(value, bodies)| (value, builder.any(bodies))).collect();
            let mut outcomes =
                aggregate::gates(builder, aggregate.function, &tuples, context.cancel)?;
            outcomes.retain(|(_, signal)| *signal != Signal::FALSE);
            columns.push(outcomes);
        }
        let complete = |row: Vec<(Outcome, Signal)>| {
            let (outcomes, body): (Vec<_>, _) = row.into_iter().unzip();
            context.cancel.check().map(|()| (self.complete(rule, outcomes, context.max_int), body))
        };
        columns.into_iter().multi_cartesian_product().map(complete).collect()
    }
}

/// What the aggregate reads of each distinct tuple, with the tags of the instances that give the tuple.
pub(super) fn tuples<'a, T>(
    aggregate: &Aggregate,
    instances: impl Iterator<Item = (&'a Instance, T)>,
) -> impl Iterator<Item = (Value, Vec<T>)> {
    let mut tuples = IndexMap::<Tuple, Vec<T>, FxBuildHasher>::default();
    for (instance, tag) in instances {
        let tuple = aggregate.over.iter().filter_map(|var| instance.valuation[*var]).collect();
        tuples.entry(tuple).or_default().push(tag);
    }
    tuples.sort_unstable_keys();
    let function = aggregate.function;
    tuples.into_iter().map(move |(tuple, tags)| (function.operand(&tuple), tags))
}
