//! The rules to blame for each required verdict that fails.

use itertools::Itertools;

use super::properties;
use crate::program::{Claim, Program};
use crate::query::Report;
use crate::query::check::Subject;
use crate::query::repair::{Standing, Suspect, Suspects};
use crate::render::layout::{self, Document};
use crate::syntax::{Span, listed};

/// Verdicts with the same rules to blame share a list. With `first_only`, one list is shown.
pub(super) fn section(report: &Report, suspects: &Suspects, first_only: bool) -> Document {
    let program = &report.program;
    let failed = suspects.iter().filter(|(_, suspects)| !suspects.is_empty()).collect_vec();
    let sites = |suspects: &[Suspect]| suspects.iter().map(|it| it.site).collect_vec();
    let lists = failed.chunk_by(|one, other| sites(one.1) == sites(other.1)).map(|alike| {
        let (subject, suspects) = alike[0];
        let names = listed(alike.iter().map(|(subject, _)| name_of(program, *subject)), "and");
        let rows = suspects.iter().map(|suspect| {
            let text =
                format!("{}\n{}", program.quote(suspect.site), why(program, subject, suspect));
            [String::new(), program.cite(suspect.site), text]
        });
        layout::paragraph(&format!("Suspects for {names}:")) + &layout::table(&rows.collect_vec())
    });
    layout::sections(lists.take(if first_only { 1 } else { usize::MAX }))
}

/// Each suspect's place, with what to say there.
pub(super) fn remarks(program: &Program, all: &Suspects) -> impl Iterator<Item = (Span, String)> {
    all.iter().flat_map(move |(subject, suspects)| {
        let name = name_of(program, subject);
        suspects.iter().zip(1..).map(move |(it, rank)| {
            (it.site, format!("Suspect {rank} for {name}. {}", why(program, subject, it)))
        })
    })
}

pub(crate) fn name_of(program: &Program, subject: Subject) -> String {
    match subject {
        Subject::Property(id) => properties::title(program, &program.properties()[id]),
        _ => format!("`{}`", subject.name(program)),
    }
}

/// One sentence on why the rule is a suspect.
pub(super) fn why(program: &Program, subject: Subject, suspect: &Suspect) -> String {
    let Some((instruction, standing)) = &suspect.change else {
        return "What goes wrong comes from this rule.".to_owned();
    };
    // A directive's own full stop would be followed by the sentence's.
    let instruction =
        instruction.strip_suffix(".`").map_or(instruction.clone(), |open| format!("{open}`"));
    let (passes, stops) = match subject {
        Subject::Property(id) if program.properties()[id].claim == Claim::Sometimes => {
            ("Some run has it", "Some run has it")
        }
        Subject::Property(_) => ("No run breaks it", "This run no longer breaks it"),
        _ => ("The runs agree", "These two runs no longer differ"),
    };
    match standing {
        Standing::Passes => format!("{passes} if you {instruction}."),
        Standing::Unrefuted => format!("{stops} if you {instruction}."),
        Standing::Partial => format!("{stops} if you {instruction}, though that is not enough."),
        Standing::LosesSometimes => {
            format!("{stops} if you {instruction}, though a `#sometimes` then fails.")
        }
    }
}
