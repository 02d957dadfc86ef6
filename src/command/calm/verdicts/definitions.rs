//! The verdicts as the definitions give them on a scope, however little it covers.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::monotony::{self, Monotony};
use super::witness::Witnesses;
use super::{Basis, Findings, Judgement};
use crate::cancel::CancelToken;
use crate::command::calm::notion::Notion::{self, *};
use crate::command::calm::scope::instances::InstanceId;
use crate::command::calm::scope::{Case, CaseId, Scope};
use crate::command::calm::search::tally::Tally;
use crate::command::calm::search::{error_in, search};
use crate::model::trace::Output;
use crate::pool;
use crate::query::{Error, Verdict};

/// Searches all of `scope`.
pub(crate) fn within(scope: &Arc<Scope>, cancel: &CancelToken) -> Result<Findings, Error> {
    let cases: Vec<_> = scope.cases.indices().collect();
    conclude(scope, &search(scope, &cases, cancel)?, cancel)
}

pub(crate) fn conclude(
    scope: &Arc<Scope>,
    tally: &Tally,
    cancel: &CancelToken,
) -> Result<Findings, Error> {
    pool::with_overtime(cancel, |late| read(scope, tally, late))
}

fn read(scope: &Arc<Scope>, tally: &Tally, cancel: &CancelToken) -> Result<Findings, Error> {
    if let Some(case) = tally.broken.filter(|case| !tally.failures.has(Consistent, *case)) {
        return Err(error_in(scope, case, cancel));
    }
    let smallest = scope.cases.iter_enumerated().filter(|(_, case)| case.network == 0);
    let on_smallest = smallest.map(|(id, case)| (case.instance, id)).collect();
    let witnesses = Witnesses { scope, outputs: &tally.outputs, cancel };
    let mut judge = Judge { scope, tally, witnesses, on_smallest, judgements: BTreeMap::new() };
    for notion in scope.notions() {
        scope.options.progress.report(&format!("the verdict on {notion}"));
        judge.judgements.insert(notion, judge.judge(notion)?);
    }
    let is_query = judge.judgements[&DistributionIndependent].holds == Verdict::Yes;
    Ok(Findings {
        scope: scope.clone(),
        wider: None,
        judgements: judge.judgements,
        is_only_unsound: tally.failures.get(CoordinationFree).is_none(),
        dormant: Vec::new(),
        is_always_empty: is_query && tally.outputs.facts.is_empty(),
        checked: tally.checked,
        stopped: tally.stopped.or(cancel.stopped()),
    })
}

struct Judge<'a> {
    scope: &'a Scope,
    tally: &'a Tally,
    witnesses: Witnesses<'a>,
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
            Computes if self.scope.spec().is_none() => Ok(Verdict::NotApplicable.into()),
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
            (Some(site), _) => self.witnesses.failure(notion, site),
            (None, Some(site)) => self.witnesses.doubt(notion, site),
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
            Some([smallest, differing]) => {
                // Two graphs on the same nodes show the cause best.
                let size =
                    |case: &Case| (case.instance, self.scope.networks[case.network].nodes().len());
                let mut cases = self.scope.cases.iter_enumerated();
                let peer = cases.find(|(id, case)| {
                    size(case) == size(&self.scope.cases[differing])
                        && outputs.by_case[id] != outputs.by_case[&differing]
                });
                let mut pair = [peer.map_or(smallest, |(id, _)| id), differing];
                pair.sort_unstable();
                self.witnesses.contrast(pair.map(|id| (self.scope.cases[id], outputs.get(id))))
            }
        }
    }

    fn across_instances(&self, notion: Notion) -> Result<Judgement, Error> {
        let instances = &self.scope.instances;
        let query = |id| self.tally.outputs.facts_of(self.on_smallest[&id]).cloned().collect();
        let (pair, lost) = match monotony::test(notion, instances, &query, self.witnesses.cancel) {
            Ok(Monotony::Loses(pair, lost)) => (pair, lost),
            Ok(Monotony::Keeps) => return Ok(Verdict::Yes.into()),
            Ok(Monotony::NothingToLose) => {
                return Ok(Judgement { basis: Basis::Nothing, ..Verdict::Yes.into() });
            }
            Err(_) => return Ok(Verdict::Unknown.into()),
        };
        let side = |instance| {
            let facts = instances.transfer(instance, query).into_iter().map(|fact| (None, fact));
            (Case { network: 0, instance }, Output::new(facts))
        };
        Ok(Judgement { fact: Some(lost), ..self.witnesses.contrast(pair.map(side))? })
    }
}
