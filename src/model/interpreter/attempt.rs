//! Reads a rule backwards: the ways in which it gives a fact at one step, or what stops it.

use indexmap::IndexMap;
use itertools::Itertools;

use super::matching::{Blocked, Blocker, Match, Matcher};
use super::rule::{self, fold};
use super::table::Tuples;
use super::valuation::{Valuation, pattern, unify, value_of};
use super::{Situation, facts_of};
use crate::data::{Fact, NodeId, Pattern, Tuple, Value};
use crate::program::{Aggregate, Atom, Function, HeadTerm, Program, Rule};

/// What one firing of a rule rests on. For an aggregate, that is all that makes its result.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Premises {
    pub(crate) positive: Vec<Fact>,
    pub(crate) negative: Vec<Pattern>,
}

#[derive(Clone, Debug)]
pub(crate) enum Attempt {
    /// Never empty.
    Fires(Vec<Premises>),
    Blocked(Blocked),
    /// The head has another relation or other constants.
    Unfit,
}

impl<'a> Situation<'a> {
    /// Up to `most` ways in which `rule`, read at this step, gives a fact that matches `head`. An
    /// asynchronous rule must send it to `addressee`.
    pub(crate) fn attempt(
        self,
        rule: &Rule,
        head: &Pattern,
        addressee: Value,
        most: usize,
    ) -> Attempt {
        self.counted_attempt(rule, head, addressee, most, &mut 0)
    }

    /// The same. It adds to `tried` how many facts it tried in the rule's body.
    pub(crate) fn counted_attempt(
        self,
        rule: &Rule,
        head: &Pattern,
        addressee: Value,
        most: usize,
        tried: &mut usize,
    ) -> Attempt {
        let Some(valuation) = bind_head(rule, head, addressee) else { return Attempt::Unfit };
        let aggregates = rule.head.has_aggregate();
        let most = if aggregates { usize::MAX } else { most };
        match Matcher::run(self, rule, valuation, most, tried) {
            Ok(_) if rule.choice.is_some() && !self.holds(head) => Attempt::Blocked(Blocked {
                literal: rule.span,
                blocker: Blocker::NotChosen,
                passed: usize::MAX,
            }),
            Ok(matches) if aggregates => aggregated(rule, head, &matches),
            Ok(matches) => {
                Attempt::Fires(matches.iter().map(|one| premises(rule, [one])).collect())
            }
            Err(blocked) => Attempt::Blocked(blocked),
        }
    }

    /// A fact that matches one of `atoms`, under some valuation of the rule's body that fits `head`.
    pub(crate) fn first_match(
        self,
        rule: &Rule,
        head: &Pattern,
        to: Value,
        atoms: &[Atom],
    ) -> Option<Fact> {
        let most = if rule.head.has_aggregate() { usize::MAX } else { 1 };
        let matches = Matcher::run(self, rule, bind_head(rule, head, to)?, most, &mut 0).ok()?;
        let patterns =
            matches.iter().flat_map(|one| atoms.iter().map(|atom| pattern(atom, &one.valuation)));
        patterns.into_iter().find_map(|pattern| self.matching(&pattern).next().cloned())
    }

    /// All facts that match a positive atom, in any valuation of the body that fits `head`.
    pub(crate) fn facts_read(self, rule: &'a Rule, head: &Pattern, to: Value) -> Vec<&'a Fact> {
        let Some(valuation) = bind_head(rule, head, to) else { return Vec::new() };
        let mut read = Vec::new();
        for one in Matcher::run(self, rule, valuation, usize::MAX, &mut 0).unwrap_or_default() {
            for atom in &rule.body.positive {
                read.extend(self.matching(&pattern(atom, &one.valuation)));
            }
        }
        read
    }
}

/// False if `node` lacks input that `rule` needs to give a fact that matches `head`, in any run.
pub(crate) fn input_allows(
    program: &Program,
    node: NodeId,
    rule: &Rule,
    head: &Pattern,
    addressee: Value,
) -> bool {
    let Some(valuation) = bind_head(rule, head, addressee) else { return false };
    let node = &program.nodes()[node];
    let mut needed =
        rule.body.positive.iter().filter(|atom| !program.signature(atom.relation).derived);
    needed.all(|atom| {
        let pattern = pattern(atom, &valuation);
        let timed = node.timed.iter().map(|(_, fact)| fact);
        facts_of(&node.facts, atom.relation).iter().chain(timed).any(|fact| pattern.matches(fact))
    })
}

fn bind_head(rule: &Rule, head: &Pattern, addressee: Value) -> Option<Valuation> {
    (rule.head.relation == head.relation).then_some(())?;
    let args = rule.head.args.iter().zip(&head.args).filter_map(|(arg, value)| match arg {
        HeadTerm::Term(term) => Some((*term, (*value)?)),
        HeadTerm::Aggregate(_) => None,
    });
    let to = rule::addressee(rule).map(|term| (term, addressee));
    let mut valuation: Valuation = rule.body.variables.iter().map(|_| None).collect();
    let fits = args.chain(to).all(|(term, value)| unify(term, value, &mut valuation));
    fits.then_some(valuation)
}

fn premises<'a>(rule: &Rule, matches: impl IntoIterator<Item = &'a Match<'a>>) -> Premises {
    let (mut positive, mut negative) = (Vec::new(), Vec::new());
    for one in matches {
        positive.extend(one.facts.iter().flatten().copied());
        negative.extend(rule.body.negative.iter().map(|atom| pattern(atom, &one.valuation)));
    }
    Premises {
        positive: positive.into_iter().unique().cloned().collect(),
        negative: negative.into_iter().unique().collect(),
    }
}

fn aggregated(rule: &Rule, head: &Pattern, matches: &[Match<'_>]) -> Attempt {
    let mut groups: IndexMap<Tuple, Vec<&Match<'_>>> = IndexMap::new();
    for one in matches {
        let plain = rule.head.args.iter().filter_map(|arg| match arg {
            HeadTerm::Term(term) => value_of(*term, &one.valuation),
            HeadTerm::Aggregate(_) => None,
        });
        groups.entry(plain.collect()).or_default().push(one);
    }
    let results = groups.values().filter_map(|group| result(rule, group));
    let (wanted, others): (Vec<_>, Vec<_>) = results.partition(|(fact, _)| head.matches(fact));
    if !wanted.is_empty() {
        return Attempt::Fires(wanted.into_iter().map(|(_, premises)| premises).collect());
    }
    let blocker = match others.into_iter().next() {
        Some((instead, premises)) => Blocker::Aggregate { instead, from: premises.positive },
        None => Blocker::Undefined,
    };
    Attempt::Blocked(Blocked { literal: rule.span, blocker, passed: usize::MAX })
}

/// The fact that one group gives, unless a sum is undefined.
fn result(rule: &Rule, group: &[&Match<'_>]) -> Option<(Fact, Premises)> {
    let mut decisive = Vec::new();
    let args = rule.head.args.iter().map(|arg| match arg {
        HeadTerm::Term(term) => value_of(*term, &group[0].valuation),
        HeadTerm::Aggregate(Aggregate { function, over }) => {
            let tuple = |one: &Match<'_>| over.iter().filter_map(|&v| one.valuation[v]).collect();
            let tuples: Tuples = group.iter().map(|one| tuple(one)).collect();
            let value = fold(*function, &tuples).ok()?;
            let extreme = matches!(function, Function::Min | Function::Max);
            let distinct = group.iter().copied().unique_by(|one| -> Tuple { tuple(one) });
            decisive.extend(distinct.filter(|one| !extreme || tuple(one)[0] == value));
            Some(value)
        }
    });
    let args = args.collect::<Option<_>>()?;
    Some((Fact { relation: rule.head.relation, args }, premises(rule, decisive)))
}
