//! What `repair` says beside its diff.

use crate::command::check::name_of;
use crate::query::Verdict;
use crate::query::repair::{Counts, Ending, Repair, Repairs};
use crate::render::layout::{self, Document};
use crate::render::notes;
use crate::syntax::{counted, listed};

pub(super) fn account(repairs: &Repairs) -> Document {
    let Counts { programs, searches } = repairs.counts;
    let work = format!(
        "It tried {}, and {searches} of them needed a search.",
        counted(programs, "change")
    );
    let limit = repairs.stopped.map(notes::limit);
    match (repairs.ending, repairs.found.first()) {
        (_, Some(repair)) => {
            steps(repairs, repair) + &layout::paragraph(&(grounds(repairs, repair) + " " + &work))
        }
        (Ending::NothingFails, _) => {
            layout::paragraph("Nothing that is required fails, so the diff is empty.")
        }
        (Ending::Exhausted, _) => layout::paragraph(&format!(
            "No repair: no small change makes {} hold, and keeps what the program did. {work} `check` names the rules to look at.",
            failed(repairs)
        )),
        _ if repairs.report.outcome() == Verdict::Unknown => layout::paragraph(&format!(
            "Unknown: the program's own verdicts are not settled{}. `check` says more.",
            limit.map(|it| format!(": {it}")).unwrap_or_default()
        )),
        _ => layout::paragraph(&format!(
            "No repair so far: {}. {work}",
            limit.unwrap_or(
                "some changes could be neither passed nor failed, and `--horizon` may settle them"
                    .into()
            )
        )),
    }
}

fn failed(repairs: &Repairs) -> String {
    listed(repairs.failed().into_iter().map(|it| name_of(&repairs.report.program, it)), "and")
}

fn steps(repairs: &Repairs, repair: &Repair) -> Document {
    let program = &repairs.report.program;
    let rows = repair.steps.iter().map(|step| {
        [program.cite(step.site), format!("{}\n{}", program.quote(step.site), step.instruction)]
    });
    layout::table(&rows.collect::<Vec<_>>())
}

fn grounds(repairs: &Repairs, Repair { report, .. }: &Repair) -> String {
    let steps = counted(report.horizon, "step");
    let extent = match report.required().all(|subject| report.is_unbounded(subject)) {
        true => "That is proved for every run".to_owned(),
        false if report.has_horizon => format!("That is checked up to the horizon, {steps} a node"),
        false => format!(
            "That is proved for every causal run, and under SZ up to the horizon, {steps} a node"
        ),
    };
    format!(
        "Then no run fails on {}, and all that is required or held before holds. {extent}.",
        failed(repairs)
    )
}
