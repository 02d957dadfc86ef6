//! What a verdict on a log adds in words: the messages that were not received, and the properties.

use itertools::Itertools;

use super::findings::{Judgement, Standing, Unreceived};
use super::properties::why_inconclusive;
use crate::command::check::properties::{literals, title};
use crate::model::trace::StepId;
use crate::program::{Program, PropertyId};
use crate::query::Verdict;
use crate::render::layout::{self, Document};
use crate::render::{notes, style, verdicts};
use crate::syntax::counted;

/// The most channels that the text lists.
const MOST_CHANNELS: usize = 8;

pub(super) fn step(program: &Program, at: StepId) -> String {
    format!("step {} of {}", at.time, program.nodes()[at.node].value())
}

/// A line that counts the messages, and one for each of the first channels.
pub(super) fn unreceived(judgement: &Judgement) -> Option<String> {
    let Judgement { program, unreceived, .. } = judgement;
    unreceived.first()?;
    let copies = unreceived.iter().map(|it| (it.to, &it.fact)).counts();
    let firsts = unreceived.iter().unique_by(|it| (it.to, &it.fact)).take(MOST_CHANNELS);
    let lines = firsts.map(|Unreceived { from, to, fact }| {
        let again = copies[&(*to, fact)] - 1;
        let again = if again == 0 {
            String::new()
        } else {
            format!(", and {}", counted(again, "more time"))
        };
        format!(
            "{fact} to {}, sent at {}{again}",
            program.nodes()[*to].value(),
            step(program, *from)
        )
    });
    let more = (copies.len() > MOST_CHANNELS)
        .then(|| "… and others, which `--format json` lists".to_owned());
    let verb = if unreceived.len() == 1 { "is" } else { "are" };
    let has_all_nodes = judgement.log().is_some_and(|log| log.has_all_nodes());
    let place = if judgement.is_decided && has_all_nodes || judgement.accepted() != Verdict::Yes {
        ""
    } else {
        " in the run that was found, which fills the log's gaps"
    };
    let is_advised = has_all_nodes
        && judgement.accepted() == Verdict::Yes
        && judgement.log().is_some_and(|log| !log.drained && log.loops.is_none());
    let advice = is_advised
        .then(|| "If the network has delivered all that it will, add `--drained`.".to_owned());
    let count =
        format!("{} {verb} sent and not received{place}:", counted(unreceived.len(), "message"));
    Some(itertools::chain!([count], lines, more, advice).join("\n"))
}

/// The grounds for the verdict on one property.
pub(super) fn grounds(judgement: &Judgement, id: PropertyId, standing: &Standing) -> String {
    let program = &judgement.program;
    let facts = |instance| literals(instance, program.properties()[id].mode);
    let place = standing.place(program).map(|at| {
        let line = judgement
            .log()
            .and_then(|log| log.entry(at).line)
            .map(|line| format!(" (line {line} of the log)"));
        format!(" at {}{}", step(program, at), line.unwrap_or_default())
    });
    let (place, log) = (place.unwrap_or_default(), judgement.log());
    let advice = match log.is_some_and(|log| log.complete) {
        true => "Log every step, with `received` and `arrives`.",
        false => "Log every step, with `received` and `arrives`, and give `--complete`.",
    };
    match standing {
        Standing::Holds => "No run that fits the log breaks it within the logged steps.".to_owned(),
        Standing::Broken(instance) => format!("It is broken{place}: {}.", facts(instance)),
        Standing::Doubtful(instance) => {
            format!(
                "One run that fits the log breaks it{place}: {}. Another may not. {advice}",
                facts(instance)
            )
        }
        Standing::Open
            if let Some(why) =
                log.and_then(|log| why_inconclusive(log, &program.properties()[id])) =>
        {
            why
        }
        Standing::Open => format!(
            "The run that was found does not break it, but another that fits the log may. {advice}"
        ),
        Standing::Infinite => {
            "It is about infinite runs, and no finite log can break it.".to_owned()
        }
    }
}

/// A row for each property, and the outcome.
pub(super) fn properties(judgement: &Judgement) -> Document {
    let Some(properties) = &judgement.properties else { return Document::default() };
    let program = &judgement.program;
    let rows = properties.each.iter().map(|(id, standing)| {
        let property = &program.properties()[*id];
        let heading = format!("{} ({})", title(program, property), program.cite(property.span));
        [
            verdicts::word(standing.verdict()),
            format!("{heading}\n{}", grounds(judgement, *id, standing)),
        ]
    });
    let outcome = match judgement.outcome() {
        Verdict::Yes => format!("{} on the logged steps.", style::good("Holds")),
        Verdict::No => format!(
            "{} on properties: every run that fits the log breaks one.",
            style::bad("Fails")
        ),
        _ => format!("{} on properties.", style::doubtful("Unknown")),
    };
    let stopped = properties.stopped.map(notes::stopped_early);
    layout::sections([
        layout::table(&rows.collect_vec()),
        layout::notes(stopped),
        layout::paragraph(&outcome),
    ])
}
