//! Whether there is a counterexample, and what must be read beside the answer.

use itertools::Itertools;

use super::in_words;
use crate::cancel::Stop;
use crate::command::faults::{Bounds, Findings, Outcome};
use crate::data::{Fact, Relation, Tuple};
use crate::model::trace::Semantics;
use crate::query::Verdict;
use crate::query::check::Note;
use crate::render::{layout, notes, style};
use crate::syntax::{counted, listed};

pub(super) fn section(findings: &Findings) -> String {
    let word = match findings.verdict() {
        Verdict::Yes => style::good("no"),
        Verdict::No => style::bad("YES"),
        _ => style::doubtful("unknown"),
    };
    layout::table(&[["counterexample".to_owned(), word, grounds(findings)]])
}

pub(super) fn grounds(findings: &Findings) -> String {
    let Findings { lockstep, bounds, outcome, .. } = findings;
    let eot = bounds.eot;
    match outcome {
        Outcome::Tolerated => {
            let so_far = if findings.verdict() == Verdict::Yes { "" } else { "none so far: " };
            let faults = allowed(*bounds);
            format!("{so_far}`post` withstands {faults}   (this input, judged at time {eot})")
        }
        Outcome::Broken(found) => {
            let least = if found.minimal.is_empty() { "" } else { "   (no fewer faults will do)" };
            format!(
                "{}{least}\nat time {eot}, {} but not {}",
                in_words(lockstep, &found.first.faults),
                facts(Relation::pre(), found.broken.iter().take(1)) + " holds",
                facts(Relation::post(), found.broken.iter().take(1)),
            ) + &match found.broken.len() - 1 {
                0 => String::new(),
                more => format!("; likewise {}", counted(more, "more tuple")),
            }
        }
        Outcome::Vacuous => {
            format!("the check is vacuous: even with no fault, `post` is empty at time {eot}")
        }
        Outcome::NeverOwed => format!(
            "the check is vacuous: at time {eot}, no run has in `pre` what `post` holds with no fault"
        ),
        Outcome::Unmet => format!(
            "even with no fault, `post` has nothing to match {} at time {eot}",
            facts(Relation::pre(), &findings.unmet())
        ),
        Outcome::CutShort => {
            format!("none up to time {eot}, but the program names time {}", lockstep.latest)
        }
        Outcome::PastMaxInt { .. } | Outcome::Unfinished => "not settled".to_owned(),
    }
}

fn allowed(Bounds { eot, eff, crashes }: Bounds) -> String {
    let losses = (eff.min(eot) > 1).then(|| format!("any losses before time {eff}"));
    let crashes = match crashes {
        0 => None,
        1 => Some("any one crash".to_owned()),
        most => Some(format!("up to {most} crashes")),
    };
    match listed(losses.into_iter().chain(crashes), "with") {
        none if none.is_empty() => "the one run that these bounds allow".to_owned(),
        some => some,
    }
}

fn facts<'a>(relation: Relation, tuples: impl IntoIterator<Item = &'a Tuple>) -> String {
    let facts = tuples.into_iter().map(|args| Fact { relation, args: args.clone() });
    layout::some_of(&facts.collect_vec(), " ", 3)
}

pub(super) fn notes(findings: &Findings) -> Vec<String> {
    let Findings { lockstep, bounds, outcome, .. } = findings;
    let unmet = findings.unmet();
    let of_outcome = match *outcome {
        Outcome::Vacuous => Some(
            "Only what `post` holds with no fault is checked. The protocol may need a larger \
             `--eot`, more `--nodes`, or a file with its facts. A rule fires only where \
             column 0 of its first atom is a node."
                .to_owned(),
        ),
        Outcome::PastMaxInt { rule, max_int } => {
            let note = Note::PastMaxInt { semantics: Semantics::Causal, rule, max_int };
            Some(notes::sentence(&lockstep.program, bounds.eot, &note))
        }
        Outcome::CutShort => Some(format!(
            "Give an `--eot` of at least {}, or `--eot {}` if the later times do not matter.",
            lockstep.latest, bounds.eot
        )),
        Outcome::NeverOwed => Some(
            "A run fails only on a tuple that is in `pre`. The protocol may need a larger `--eot` \
             to get that far, or `pre` may wait for a fault that `--eff` and `--crashes` rule out."
                .to_owned(),
        ),
        Outcome::Unmet => Some(
            "The protocol needs a larger `--eot` to finish, or it is broken with no fault at all. \
             No set of faults breaks the rest of `post`, so Molly would pass it."
                .to_owned(),
        ),
        _ => None,
    };
    let unchecked = (!unmet.is_empty() && !matches!(outcome, Outcome::Unmet)).then(|| {
        let owed = facts(Relation::pre(), &unmet);
        format!(
            "Even with no fault, `post` has nothing to match {owed}. As in Molly, that does not \
             count as a counterexample."
        )
    });
    [of_outcome, unchecked, swept(findings), stopped(findings)].into_iter().flatten().collect()
}

fn swept(findings: &Findings) -> Option<String> {
    let first = findings.request.bounds;
    let Bounds { eot, eff, .. } = match findings.outcome {
        Outcome::Tolerated => Some(findings.bounds).filter(|_| findings.request.sweep)?,
        _ => findings.cleared?,
    };
    Some(format!(
        "The sweep from EOT {}, EFF {} found no counterexample up to EOT {eot}, EFF {eff}.",
        first.eot, first.eff
    ))
}

fn stopped(findings: &Findings) -> Option<String> {
    let stop = findings.stopped?;
    let what = match &findings.outcome {
        Outcome::Unfinished => "Stopped early",
        Outcome::Broken(found) if found.minimal.is_empty() => "Fewer faults may do",
        Outcome::Broken(_) => "There may be more minimal sets",
        _ => "Larger bounds are not covered",
    };
    Some(match stop {
        Stop::Timeout => format!("{what}: {stop}; raise `--timeout`."),
        Stop::Memory => format!("{what}: {stop}; raise `--max-memory`."),
        Stop::Cancelled => format!("{what}: {stop}."),
    })
}
