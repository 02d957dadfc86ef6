//! Parallel-soundness and parallel-completeness of a query with negation (survey, Theorem 4.9).
//!
//! Minimal valuations do not settle these, so clingo chooses a whole instance, and every valuation is grounded.

use indexmap::IndexMap;
use itertools::Itertools;

use super::policy::Policy;
use super::query::Union;
use crate::asp::{Lit, Rules};
use crate::cancel::CancelToken;
use crate::data::{Fact, Ordered};
use crate::query::Error;
use crate::query::conjunction::{Conjunction, fact};
use crate::solver::Solver;

/// An instance on which a node answers a wrong fact, and one on which a fact is lost, if there are such. Each is sorted.
pub(super) fn counterexamples(
    union: &Union<'_>,
    policy: &Policy,
    cancel: &CancelToken,
) -> Result<[Option<Vec<Fact>>; 2], Error> {
    let (mut rules, mut present) = (Rules::default(), IndexMap::<Fact, Lit>::new());
    // For each head: the bodies that derive it from the instance, and those that do at some node.
    let mut derivations = IndexMap::<Fact, [Vec<Vec<Lit>>; 2]>::new();
    for rule in &union.rules {
        for valuation in
            Conjunction::completions(&rule.open(), |_| &policy.values).filter(|it| rule.passes(it))
        {
            cancel.check()?;
            let [positive, negative] = [&rule.positive, &rule.negative].map(|atoms| {
                let facts = atoms.iter().map(|atom| fact(atom, &valuation));
                // No instance has a fact with another value, as a negated constant may be.
                facts
                    .filter(|fact| {
                        fact.args.iter().all(|it| policy.values.binary_search(it).is_ok())
                    })
                    .map(|fact| {
                        (*present.entry(fact.clone()).or_insert_with(|| rules.choose([])), fact)
                    })
                    .collect_vec()
            });
            let body = |is_seen: &dyn Fn(&Fact) -> bool| {
                let absent =
                    negative.iter().filter(|(_, fact)| is_seen(fact)).map(|(lit, _)| !*lit);
                positive
                    .iter()
                    .all(|(_, fact)| is_seen(fact))
                    .then(|| positive.iter().map(|(lit, _)| *lit).chain(absent).collect_vec())
            };
            let [global, local] = derivations.entry(fact(&rule.head, &valuation)).or_default();
            global.extend(body(&|_| true));
            local.extend(
                policy
                    .facts
                    .iter()
                    .filter_map(|own| body(&|fact| own.binary_search(fact).is_ok()))
                    .unique(),
            );
        }
    }
    let heads =
        derivations.into_values().map(|bodies| bodies.map(|it| rules.define(it))).collect_vec();
    let wrong = rules.define(heads.iter().map(|[global, local]| [!*global, *local]));
    let lost = rules.define(heads.iter().map(|[global, local]| [*global, !*local]));
    let mut solver = Solver::new(rules, cancel)?;
    let choices = present.values().copied().collect_vec();
    let mut find = |goal: Lit| {
        let Some(model) = solver.minimal_model(&[goal], &choices)? else {
            return Ok::<_, Error>(None);
        };
        Ok(Some(
            present
                .iter()
                .filter(|(_, lit)| model[**lit])
                .map(|(fact, _)| fact.clone())
                .ordered()
                .collect(),
        ))
    };
    Ok([find(wrong)?, find(lost)?])
}
