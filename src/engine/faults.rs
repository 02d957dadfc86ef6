//! Gives each output a witness with as few faults as it allows.

use super::{Query, Search, SearchError, Tally};
use crate::encode::Question;
use crate::model::Network;

/// Searches with no fault, then one, and so on, for as long as a probe with all the faults that
/// are allowed still finds a new output.
pub(super) fn fewest_first(
    search: &Search,
    query: &Query,
    tally: &Tally,
) -> Result<(), SearchError> {
    let allowed = query.question.faults;
    if allowed == Network::default() {
        return search.find_any(query, tally);
    }
    let new_with = |faults: Network, most: usize| {
        let besides = query.besides.iter().cloned().chain(tally.outputs()).collect();
        let question = Question { faults, ..query.question };
        let part = Tally::default();
        let ended =
            search.find_any(&Query { question, most, besides, among: query.among.clone() }, &part);
        (part.take(), ended)
    };
    let keep = |found: crate::engine::Found| {
        let by = found.settled_by.unwrap_or_default();
        found.witnesses.into_iter().for_each(|(output, witness)| tally.add(output, witness, by));
    };
    let mut probe = crate::engine::Found::default();
    for total in 0..=allowed.lose.saturating_add(allowed.crash) {
        for crash in total.saturating_sub(allowed.lose)..=total.min(allowed.crash) {
            let (found, ended) =
                new_with(Network { lose: total - crash, crash }, query.most - tally.len());
            keep(found);
            if ended.is_err() {
                keep(probe);
                return ended;
            }
            if tally.len() >= query.most {
                return Ok(());
            }
        }
        if probe.witnesses.keys().all(|output| tally.lock().witnesses.contains_key(output)) {
            let ended;
            (probe, ended) = new_with(allowed, 1);
            ended?;
            if probe.witnesses.is_empty() {
                tally.exhaust_relying_on(probe.reliance, probe.settled_by.unwrap_or_default());
                return Ok(());
            }
        }
    }
    Err(SearchError::Internal("a lasso with faults was found once and not again".into()))
}
