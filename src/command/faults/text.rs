//! What `faults` found, in words.

use itertools::Itertools;

use super::comparison::side_by_side;
use super::fault::{Bounds, Fault};
use super::findings::{Counterexamples, Findings, Outcome};
use super::provenance::Difference;
use crate::cancel::Stop;
use crate::data::{Fact, Relation, Tuple};
use crate::model::trace::Semantics;
use crate::program::Lockstep;
use crate::query::Verdict;
use crate::query::check::Note;
use crate::render::layout::Document;
use crate::render::{layout, notes, style};
use crate::syntax::{counted, listed};

pub(super) fn text(findings: &Findings) -> Document {
    let mut sections = vec![header(findings), verdict(findings)];
    if let (Some(found), [good, bad]) = (findings.counterexamples(), &findings.traces[..]) {
        sections.push(side_by_side(&findings.lockstep, [good, bad], &found.first));
        sections.push(causes(findings));
        sections.extend(findings.request.all.then(|| minimal_sets(findings, found)));
    }
    sections.push(layout::notes(notes(findings)));
    layout::sections(sections)
}

pub(super) fn header(Findings { lockstep, bounds, .. }: &Findings) -> Document {
    let files = lockstep.program.sources().iter().map(|source| source.name()).collect_vec();
    let files = style::heading(layout::some_of(&files, " ", 2));
    let (nodes, Bounds { eot, eff, crashes }) = (counted(lockstep.nodes.len(), "node"), bounds);
    let setting = format!("{nodes}   EOT {eot}   EFF {eff}   crashes {crashes}");
    let line = format!("{files}   {setting}");
    layout::paragraph(&line).if_too_wide(layout::paragraph(&format!("{files}\n{setting}")))
}

fn minimal_sets(findings: &Findings, found: &Counterexamples) -> Document {
    let count = counted(found.minimal.len(), "minimal fault set");
    let heading = if findings.stopped.is_some() { format!("{count} so far") } else { count };
    let rows = found.minimal.iter().zip(1_usize..);
    let rows = rows.map(|(set, number)| [number.to_string(), in_words(&findings.lockstep, set)]);
    layout::paragraph(&style::heading(heading)) + &layout::table(&rows.collect_vec())
}

fn in_words(lockstep: &Lockstep, faults: &[Fault]) -> String {
    let words = faults.iter().map(|fault| match *fault {
        Fault::Crash { time, node } => format!("{} crashes at time {time}", lockstep.name(node)),
        Fault::Omission { time, from, to } => {
            format!("{} → {} is lost at time {time}", lockstep.name(from), lockstep.name(to))
        }
    });
    listed(words, "and")
}

/// Why a `post` fact is missing: one chain of causes, from it back to a fault.
pub(super) fn causes(Findings { lockstep, provenance, .. }: &Findings) -> Document {
    let Some(Difference { fact: goal, .. }) = provenance.first() else {
        return Document::default();
    };
    let title = format!("why {goal} is missing; each line is due to the next");
    let rows = provenance.iter().map(|difference @ Difference { first, last, .. }| {
        let time =
            if first == last { format!("time {first}") } else { format!("time {first}-{last}") };
        [time, sentence(lockstep, difference)]
    });
    layout::paragraph(&style::heading(title)) + &layout::table(&rows.collect_vec())
}

fn sentence(lockstep: &Lockstep, Difference { fact, missing, rule, .. }: &Difference) -> String {
    let program = &lockstep.program;
    let rule = rule.map(|rule| program.rules()[rule].span);
    let by = rule.map(|span| format!("{}\n    {}", program.cite(span), program.quote(span)));
    match (by, fact.args.as_slice()) {
        (_, [from, to]) if fact.relation == Relation::cut() => {
            style::bad(format!("nothing that {from} sends reaches {to}"))
        }
        (_, [_, node, time]) if fact.relation == Relation::crash() => {
            style::bad(format!("`crash` tells that {node} crashes at time {time}"))
        }
        (Some(by), _) if *missing => format!("{fact} is missing; with no fault it comes from {by}"),
        (Some(by), _) => format!("{fact} holds, unlike with no fault, by {by}"),
        (None, _) if *missing => format!("{fact} is missing"),
        (None, _) => format!("{fact} holds, unlike with no fault"),
    }
}

pub(super) fn verdict(findings: &Findings) -> Document {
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
            let faults = in_words(lockstep, &found.first.faults);
            let [pre, post] =
                [Relation::pre(), Relation::post()].map(|one| facts(one, found.broken.first()));
            let others = match found.broken.len() - 1 {
                0 => String::new(),
                more => format!("; likewise {}", counted(more, "more tuple")),
            };
            format!("{faults}{least}\nat time {eot}, {pre} holds but not {post}{others}")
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
