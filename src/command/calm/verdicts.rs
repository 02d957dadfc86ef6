//! From the tally of all cases to the verdicts.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Notion::{self, *};
use super::checker::Checker;
use super::instances::InstanceId;
use super::scope::{Case, CaseId};
use super::tally::Tally;
use super::witness::Exhibitor;
use super::{Basis, Findings, Judgement, Scope, monotony, search};
use crate::model::trace::Output;
use crate::query::{Error, Verdict};

pub(super) fn conclude(
    scope: &Arc<Scope>,
    tally: &Tally,
    checker: &Checker,
) -> Result<Findings, Error> {
    let checker = checker.with_overtime(tally.stopped.is_some());
    if let Some(case) = tally.broken.filter(|case| !tally.failures.has(Consistent, *case)) {
        return Err(search::error_in(scope, case, &checker));
    }
    let smallest = scope.cases.iter_enumerated().filter(|(_, case)| case.network == 0);
    let mut judge = Judge {
        scope,
        tally,
        exhibitor: Exhibitor { scope, outputs: &tally.outputs, checker: &checker },
        on_smallest: smallest.map(|(id, case)| (case.instance, id)).collect(),
        judgements: BTreeMap::new(),
    };
    for notion in Notion::ALL {
        scope.options.progress.report(&format!("the verdict on {notion}"));
        judge.judgements.insert(notion, judge.judge(notion)?);
    }
    let is_only_unsound = tally.failures.get(CoordinationFree).is_none();
    let holds = |notion| judge.judgements[&notion].holds == Verdict::Yes;
    let is_always_empty = holds(DistributionIndependent) && tally.outputs.facts.is_empty();
    let Tally { checked, stopped, .. } = *tally;
    Ok(Findings {
        scope: scope.clone(),
        wider: None,
        judgements: judge.judgements,
        is_only_unsound,
        dormant: Vec::new(),
        is_always_empty,
        checked,
        stopped,
    })
}

struct Judge<'a> {
    scope: &'a Scope,
    tally: &'a Tally,
    exhibitor: Exhibitor<'a>,
    /// The case of each representative on the smallest network.
    on_smallest: FxHashMap<InstanceId, CaseId>,
    judgements: BTreeMap<Notion, Judgement>,
}

impl Judge<'_> {
    fn judge(&self, notion: Notion) -> Result<Judgement, Error> {
        match notion.premise().map(|premise| self.judgements[&premise].holds) {
            Some(Verdict::Unknown) => return Ok(Verdict::Unknown.into()),
            Some(Verdict::No | Verdict::NotApplicable) => return Ok(Verdict::NotApplicable.into()),
            Some(Verdict::Yes) | None => {}
        }
        match notion {
            Computes if self.scope.spec.is_none() => Ok(Verdict::NotApplicable.into()),
            NetworkIndependent => self.across_networks(),
            Monotone | DistinctMonotone | DisjointMonotone => self.across_instances(notion),
            CoordinationFree if self.tally.failures.get(notion).is_none() => {
                Ok(Judgement { doubt: None, ..self.judgements[&Sound].clone() })
            }
            _ => self.case_by_case(notion),
        }
    }

    fn case_by_case(&self, notion: Notion) -> Result<Judgement, Error> {
        match (self.tally.failures.get(notion), self.tally.doubts.get(notion)) {
            (Some(site), _) => self.exhibitor.failure(notion, site),
            (None, Some(site)) => self.exhibitor.doubt(notion, site),
            (None, None) if self.tally.stopped.is_some() => Ok(Verdict::Unknown.into()),
            (None, None) => Ok(Verdict::Yes.into()),
        }
    }

    fn across_networks(&self) -> Result<Judgement, Error> {
        let outputs = &self.tally.outputs;
        let pairs = self.scope.cases.iter_enumerated();
        let mut pairs = pairs.map(|(id, case)| [self.on_smallest[&case.instance], id]);
        match pairs.find(|[one, other]| outputs.by_case[one] != outputs.by_case[other]) {
            None => Ok(Verdict::Yes.into()),
            Some(pair) => {
                self.exhibitor.contrast(pair.map(|id| (self.scope.cases[id], outputs.get(id))))
            }
        }
    }

    fn across_instances(&self, notion: Notion) -> Result<Judgement, Error> {
        let instances = &self.scope.instances;
        let query = |id| self.tally.outputs.facts_of(self.on_smallest[&id]).cloned().collect();
        let Some((pair, lost)) = monotony::counterexample(notion, instances, query) else {
            let is_tested = monotony::could_lose(notion, instances, query);
            let basis = if is_tested { Basis::Search } else { Basis::Nothing };
            return Ok(Judgement { basis, ..Verdict::Yes.into() });
        };
        let side = |instance| {
            let facts = instances.transfer(instance, query).into_iter().map(|fact| (None, fact));
            (Case { network: 0, instance }, Output::new(facts))
        };
        Ok(Judgement { fact: Some(lost), ..self.exhibitor.contrast(pair.map(side))? })
    }
}
