//! Judges confluence on each distribution of a case.

use super::Search;
use crate::cancel::CancelToken;
use crate::command::calm::notion::Notion;
use crate::command::calm::scope::{CaseId, Scope, Site};
use crate::program::Program;
use crate::query::check::{Confluence, confluence};
use crate::query::{Error, Options, Progress, Verdict};

/// A distribution on which an output is withdrawn is noted as a failure too.
pub(super) fn examine(search: &Search<'_>, id: CaseId) -> Result<(), Error> {
    let (Search { scope, cancel, .. }, case) = (search, search.scope.cases[id]);
    if confluence::is_evident(&scope.networks[case.network]) {
        return Ok(());
    }
    let placement = scope.placement(case.instance);
    scope.distributions(case, placement.facts.iter()).any(
        placement.slots,
        &mut |distribution| {
            let verdict = judge(
                scope,
                &placement.distribute(distribution, &scope.networks[case.network]),
                cancel,
            )?
            .verdict();
            let (mut tally, site) =
                (search.tally(), Site { case: id, distribution: distribution.clone() });
            match verdict {
                Verdict::Yes => {}
                Verdict::Unknown => tally.doubts.note(Notion::Confluent, &site),
                Verdict::No | Verdict::NotApplicable => {
                    tally.failures.note(Notion::Confluent, &site)
                }
            }
            Ok(tally.failures.has(Notion::Confluent, id))
        },
    )?;
    Ok(())
}

/// Of a program that has one distribution as its input.
pub(crate) fn judge(
    scope: &Scope,
    program: &Program,
    cancel: &CancelToken,
) -> Result<Confluence, Error> {
    let options = Options {
        threads: 1,
        progress: Progress::default(),
        max_int: scope.asked_max_int,
        ..scope.options.clone()
    };
    confluence::judge(program, &options, cancel)
}
