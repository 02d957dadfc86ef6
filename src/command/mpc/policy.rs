//! A distribution policy: which node is responsible for which facts over a finite set of values (survey, 4.1).

use itertools::Itertools;

use super::query::{Query, VALUE, derive, refusal, require_timeless};
use crate::cancel::CancelToken;
use crate::cli::status::Failure;
use crate::data::{Fact, Ordered, PerNode, Relation, Value};
use crate::model::interpreter::Interpreter;
use crate::program::Program;
use crate::query::Error;

#[derive(Debug)]
pub(super) struct Policy {
    pub(super) program: Program,
    /// Sorted.
    pub(super) values: Vec<Value>,
    /// Of the relations that the query reads. Sorted.
    pub(super) facts: PerNode<Vec<Fact>>,
}

/// A query on one instance, at once and in one round. Each list is sorted.
#[derive(Debug)]
pub(super) struct Evaluation {
    pub(super) instance: Vec<Fact>,
    pub(super) answer: Vec<Fact>,
    /// What each node is given, and what it answers.
    pub(super) local: PerNode<(Vec<Fact>, Vec<Fact>)>,
    /// In the answer, and at no node.
    pub(super) lost: Vec<Fact>,
    /// At some node, and not in the answer.
    pub(super) wrong: Vec<Fact>,
}

impl Policy {
    pub(super) fn new(
        program: &Program,
        query: &Query,
        cancel: &CancelToken,
    ) -> Result<Self, Failure> {
        require_timeless(program, "a policy")?;
        query.require_arities(program)?;
        let interpreter =
            Interpreter::new(program, program.default_max_int(crate::limits::HORIZON.max));
        let (mut facts, mut values) = (PerNode::new(), Vec::new());
        for (id, node) in program.nodes().iter_enumerated() {
            let all = derive(&interpreter, id, &[], cancel)?
                .into_iter()
                .chain(node.facts.iter().cloned());
            let (listing, others): (Vec<_>, Vec<_>) =
                all.partition(|fact| fact.relation == Relation::new(VALUE) && fact.args.len() == 1);
            values.extend(listing.iter().map(|fact| fact.args[0]));
            facts.push(
                others
                    .into_iter()
                    .filter(|fact| query.inputs.contains_key(&fact.relation))
                    .ordered()
                    .dedup()
                    .collect_vec(),
            );
        }
        let policy = Self {
            program: program.clone(),
            values: values.into_iter().ordered().dedup().collect(),
            facts,
        };
        if policy.values.is_empty() {
            return Err(refusal(
                program,
                None,
                "the policy has no values",
                "list them, as in `Value(1..3).`",
            )
            .into());
        }
        policy.require_within(policy.facts.iter().flatten(), "the policy")?;
        Ok(policy)
    }

    /// `owner` says whose facts they are.
    pub(super) fn require_within<'a>(
        &self,
        mut facts: impl Iterator<Item = &'a Fact>,
        owner: &str,
    ) -> Result<(), Failure> {
        let outside = facts.find_map(|fact| {
            Some((fact, fact.args.iter().find(|it| self.values.binary_search(it).is_err())?))
        });
        outside.map_or(Ok(()), |(fact, value)| {
            let remedy = format!("add `Value({}).` to the policy", value.literal());
            Err(refusal(
                &self.program,
                None,
                format!(
                    "{owner} has {fact}, but {} is none of the policy's values",
                    value.literal()
                ),
                &remedy,
            )
            .into())
        })
    }

    /// `instance` is sorted.
    pub(super) fn evaluate(
        &self,
        query: &Query,
        instance: Vec<Fact>,
        cancel: &CancelToken,
    ) -> Result<Evaluation, Error> {
        let answer = query.answer(&instance, cancel)?;
        let local = self.facts.iter().map(|own| {
            let share = instance
                .iter()
                .filter(|fact| own.binary_search(fact).is_ok())
                .cloned()
                .collect_vec();
            query.answer(&share, cancel).map(|answer| (share, answer))
        });
        let local: PerNode<_> = local.try_collect()?;
        let gathered = local
            .iter()
            .flat_map(|(_, answer)| answer.iter().cloned())
            .ordered()
            .dedup()
            .collect_vec();
        let beyond = |these: &[Fact], those: &[Fact]| {
            these.iter().filter(|it| those.binary_search(it).is_err()).cloned().collect()
        };
        Ok(Evaluation {
            lost: beyond(&answer, &gathered),
            wrong: beyond(&gathered, &answer),
            instance,
            answer,
            local,
        })
    }
}
