//! Gives each output a witness with as few faults as it allows.

use super::tally::Ending;
use super::{Query, Search, SearchError, Tally, Task};
use crate::encode::Question;
use crate::model::Network;

/// Searches with no fault, then one, and so on, for as long as a probe with all the faults that
/// are allowed still finds a new output.
pub(super) async fn fewest_first(
    search: &Search,
    query: &Query,
    tally: &Tally,
    task: &Task,
) -> Result<Ending, SearchError> {
    let allowed @ Network { lose, crash, restart } = query.question.faults;
    if allowed == Network::default() {
        return search.portfolio(query, tally).run(task).await;
    }
    let new_with = |faults: Network, most: usize, counted: usize| Query {
        question: Question { faults, ..query.question },
        most,
        besides: query.besides.iter().cloned().chain(tally.outputs()).collect(),
        among: query.among.clone(),
        effort: query.effort,
        assured: query.assured.saturating_sub(counted),
    };
    let probe = Tally::default();
    // A witness with too many faults is better than none.
    let keep_probe = || {
        let probe = probe.take();
        let by = probe.settled_by.unwrap_or_default();
        probe.witnesses.into_iter().for_each(|(output, run)| tally.add(output, run, by));
    };
    for total in 0..=lose.saturating_add(crash).saturating_add(restart) {
        let kinds = (0..=total.min(restart)).flat_map(|restart| {
            let rest = total - restart;
            (rest.saturating_sub(lose)..=rest.min(crash)).map(move |crash| Network {
                lose: rest - crash,
                crash,
                restart,
            })
        });
        for faults in kinds {
            let part = new_with(faults, query.most, 0);
            if let Err(error) = search.portfolio(&part, tally).run(task).await {
                keep_probe();
                return Err(error);
            }
            if tally.len() >= query.most {
                return Ok(Ending::default());
            }
        }
        if probe.outputs().iter().all(|output| tally.lock().witnesses.contains_key(output)) {
            probe.take();
            let any = new_with(allowed, 1, tally.len());
            let ending = search.portfolio(&any, &probe).run(task).await?;
            if probe.len() == 0 {
                let beyond = probe.take().beyond;
                tally.lock().beyond.extend(beyond);
                return Ok(Ending { sz_bound: None, ..ending });
            }
            if search.settings.is_hasty {
                keep_probe();
                task.pause().await;
            }
        }
    }
    // The effort, or the engines that need no horizon, did not suffice to find it again.
    keep_probe();
    Ok(Ending::default())
}
