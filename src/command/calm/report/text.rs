//! The report of `calm`, for a reader.

use itertools::Itertools;

use super::{evidence, notes, scope, verdicts};
use crate::command::calm::classes::order::points_of_order;
use crate::command::calm::classes::{Class, Classes};
use crate::command::calm::notion::Notion;
use crate::command::calm::verdicts::{Findings, Judgement};
use crate::program::Program;
use crate::query::Verdict;
use crate::render::timeline::{self, Room};
use crate::render::verdicts::word;
use crate::render::{layout, style};
use crate::syntax::counted;

pub(crate) fn styled(findings: &Findings, stats: bool) -> layout::Document {
    let (scope, classes) = (&findings.scope, Classes::new(&findings.scope));
    let rows = scope
        .notions()
        .into_iter()
        .map(|notion| {
            [notion.to_string(), word(findings.holds(notion)), verdicts::reason(findings, notion)]
        })
        .collect_vec();
    let searched = style::heading(format!("Searched: {}", scope::searched(findings)));
    let remarks = notes::remarks(findings).into_iter();
    let checked = format!("{} went to `check`.\n", counted(findings.checked, "distribution"));
    let first = [
        layout::paragraph(&scope::headings(scope).join("   ")),
        layout::paragraph(&searched) + &layout::table(&rows),
    ];
    let last = [
        points(scope.program()),
        table_of("program", &classes.of_program),
        table_of("specification", &classes.of_spec),
        layout::notes(remarks.map(|(_, text)| text)),
        if stats { checked.into() } else { layout::Document::default() },
        outcome(findings),
    ];
    let failures = evidence::failures(findings).map(|(notion, one)| failure(notion, one));
    layout::sections(first.into_iter().chain(failures).chain(last))
}

fn failure(notion: Notion, judgement: &Judgement) -> layout::Document {
    let titles = evidence::titles(notion);
    let rows = titles.iter().zip(&judgement.witnesses).map(|(title, witness)| {
        let input = format!("input {}", evidence::input(&witness.program));
        [title.to_string(), input, format!("output {}", evidence::output(witness))]
    });
    let rows = rows.collect_vec();
    let rows = rows.iter().map(|row| &row[usize::from(titles.len() == 1)..]).collect_vec();
    let addendum = evidence::addendum(notion, judgement).map(|text| layout::paragraph(&text));
    let heading = layout::paragraph(&style::heading(format!("Witness against {notion}")));
    heading + &layout::table(&rows) + &addendum.unwrap_or_default() + &steps(notion, judgement)
}

/// The steps, where they are what goes wrong.
fn steps(notion: Notion, judgement: &Judgement) -> layout::Document {
    let (program, titles) = (&judgement.witnesses[0].program, evidence::titles(notion));
    let traces = judgement.witnesses.iter().filter_map(|witness| witness.trace.as_ref());
    match (notion, traces.collect_vec().as_slice()) {
        (Notion::Consistent | Notion::Tolerant, &[first, second]) => {
            let (titles, traces) = ([titles[0], titles[1]], [first, second]);
            let pair = timeline::pair(Some(program), titles, traces, None, Room::SCREEN);
            pair + &layout::paragraph(&timeline::legend())
        }
        (Notion::Confluent, &[first, second]) => timeline::pair(
            Some(program),
            [titles[0], titles[1]],
            [first, second],
            None,
            Room::SCREEN,
        ),
        (Notion::Sound, [prefix]) => timeline::single(program, titles[0], prefix, Room::SCREEN),
        _ => layout::Document::default(),
    }
}

fn points(program: &Program) -> layout::Document {
    let (heading, points) = (style::heading("Points of order"), points_of_order(program));
    if points.is_empty() {
        return format!("{heading}: none. No message reaches a negation or an aggregate.\n").into();
    }
    let rows = points.into_iter().map(|point| [program.cite(point.span), point.text]);
    layout::paragraph(&heading) + &layout::table(&rows.collect_vec())
}

/// For each class, why the `subject` is outside it, or else what is proved of its members.
fn table_of(subject: &str, classes: &[Class]) -> layout::Document {
    if classes.is_empty() {
        return layout::Document::default();
    }
    let row = |class: &Class| {
        let against = class.reason.iter().chain(&class.obstacles).cloned();
        let text = against.chain(class.theorems.iter().map(ToString::to_string)).join("\n");
        [class.name.to_owned(), if class.member { "in" } else { "out" }.to_owned(), text]
    };
    let heading = style::heading(format!("Proved for all sizes, by the class of the {subject}"));
    layout::paragraph(&heading) + &layout::table(&classes.iter().map(row).collect_vec())
}

fn outcome(findings: &Findings) -> layout::Document {
    let word = match findings.outcome() {
        Verdict::Yes => style::good("Holds"),
        Verdict::Unknown => style::doubtful("Unknown"),
        Verdict::No | Verdict::NotApplicable => style::bad("Fails"),
    };
    layout::paragraph(&format!("{word} {}", verdicts::outcome(findings)))
}
