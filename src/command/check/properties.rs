//! Each property read back in words, with its verdict and the facts that settle it.

use itertools::Itertools;

use super::text::Length;
use crate::data::Relation;
use crate::model::interpreter::{Instance, Literal};
use crate::model::trace::{Semantics, Trace};
use crate::program::{Claim, Mode, Program, Property};
use crate::query::check::{PropertyVerdict, Subject};
use crate::query::explain::Goal;
use crate::query::explanations::{Explanations, Grounds};
use crate::query::{Report, Verdict};
use crate::render::contrast::{self, Labels};
use crate::render::layout::{self, Document};
use crate::render::timeline::{self, Room};
use crate::render::{overtaking, provenance, verdicts};

/// How many rules are listed behind the facts that break a property.
const MOST_RULES: usize = 8;

/// The same for each of the two lists behind Molly's `post`.
const MOST_MOLLY_RULES: usize = 4;

/// In a brief report, only a property that fails has more than its name. Under SZ each has, since a yes may be
/// for fewer steps than the verdicts above it.
pub(super) fn section(report: &Report, why: &Explanations, length: Length) -> Document {
    let program = &report.program;
    let rows = report.properties.iter().zip(&why.properties).map(|(judged, grounds)| {
        let property = &program.properties()[judged.property];
        let heading = format!("{} ({})", title(program, property), program.cite(property.span));
        let reading = reading(report, judged, grounds);
        let subject = Subject::Property(judged.property);
        let text = match length {
            _ if !report.questions.is_asked(subject) => heading,
            Length::Full => format!("{heading}\n{reading}"),
            Length::Brief(_)
                if judged.holds == Verdict::No || report.semantics == Semantics::Sz =>
            {
                format!("{heading}\n{}", self::grounds(report, judged, grounds))
            }
            Length::Brief(_) => heading,
        };
        [verdicts::answer(report, subject), text]
    });
    layout::table(&rows.collect_vec())
}

/// A line with the property's claim, and one with the grounds for its verdict.
pub(super) fn reading(report: &Report, judged: &PropertyVerdict, grounds: &Grounds) -> String {
    let claim = claim(report, judged);
    format!("claim: {claim}\n{}", self::grounds(report, judged, grounds))
}

/// The property in words, which say of which runs it speaks.
pub(super) fn claim(report: &Report, judged: &PropertyVerdict) -> String {
    let property = &report.program.properties()[judged.property];
    property.claim_about(if report.semantics == Semantics::Sz { "SZ-model" } else { "causal run" })
}

/// What a witness is called.
pub(super) fn witness_name(report: &Report, witness: Option<&Trace>) -> &'static str {
    match (report.semantics, witness.map(|trace| trace.semantics)) {
        (Semantics::Causal, _) => "a run",
        (Semantics::Sz, Some(Semantics::Causal)) => "a causal run",
        (Semantics::Sz, _) => "an SZ-model",
    }
}

fn grounds(report: &Report, judged: &PropertyVerdict, grounds: &Grounds) -> String {
    let property = &report.program.properties()[judged.property];
    let facts = grounds.instance.as_ref().map(|found| literals(found, property.mode));
    let bound = verdicts::bound(report, Subject::Property(judged.property));
    let run = witness_name(report, judged.witness.as_ref());
    match (facts, judged.holds) {
        (Some(facts), holds) if facts.is_empty() => {
            let but = if holds == Verdict::No { "but " } else { "" };
            format!("{but}its body has no atom, and is true in every run")
        }
        (Some(facts), Verdict::No) if property.mode == Mode::Whenever => {
            format!("but {run} has {facts}, and never what should follow")
        }
        (Some(facts), Verdict::No) => format!("but {run} has {facts}"),
        (Some(facts), _) => format!("{run} has {facts}"),
        (None, Verdict::No) => format!("but none was found   {bound}"),
        (None, Verdict::Yes) => bound,
        (None, _) => format!("not settled   {bound}"),
    }
}

/// The literals that satisfy a body, without those that only name a node.
pub(crate) fn literals(found: &Instance, mode: Mode) -> String {
    let names_node = |one: &&Literal| [Relation::id(), Relation::node()].contains(&one.relation);
    let all = found.literals.iter().all(|one| names_node(&one));
    let told = found.literals.iter().filter(|one| all || !names_node(one));
    let none = match mode {
        Mode::Now | Mode::Ever | Mode::Whenever => "no",
        Mode::Finally => "no lasting",
        Mode::Recurring => "no recurring",
    };
    let words = |one: &Literal| match one.negated && one.node.is_some() {
        true => format!("{none} {}", Literal { negated: false, ..one.clone() }),
        false => one.to_string(),
    };
    told.map(words).unique().join(", ")
}

/// The run that breaks the first `#never` to fail.
pub(super) fn counterexample(report: &Report, why: &Explanations, length: Length) -> Document {
    let program = &report.program;
    let failed = report.properties.iter().zip(&why.properties);
    let failed = failed.filter(|(judged, _)| judged.holds == Verdict::No);
    let mut witnessed = failed.filter_map(|(judged, grounds)| {
        Some((&program.properties()[judged.property], judged.witness.as_ref()?, grounds))
    });
    let Some((property, trace, grounds)) = witnessed.next() else { return Document::default() };
    let others = witnessed.next().map(|_| "`--out DIR` saves a run for each property.\n");
    let (title, others) = (title(program, property), Document::from(others.unwrap_or_default()));
    let mut shown = report.decisive_pair().into_iter().flatten().zip(Labels::of(report).names);
    let (room, rules) = match length {
        Length::Full => (Room::SCREEN, rules(program, property, trace, grounds)),
        Length::Brief(rows) => (Room::brief(rows), Document::default()),
    };
    match shown.find(|(found, _)| found.witness == *trace) {
        Some((_, name)) => {
            layout::paragraph(&format!("{title} is broken by {name} above.")) + &rules + &others
        }
        // The pair takes the room of a brief report.
        None if length != Length::Full && report.decisive_pair().is_some() => {
            layout::paragraph(&format!("Another run breaks {title}."))
        }
        None => layout::sections([run(report, &title, trace, room) + &others, rules]),
    }
}

/// The run as a table, with its footnotes.
fn run(report: &Report, title: &str, trace: &Trace, room: Room) -> Document {
    let heading = format!("{} that breaks {title}", witness_name(report, Some(trace)));
    let table = timeline::single(&report.program, &heading, trace, room);
    let crashes =
        timeline::crashes(trace, trace.node_traces.indices().filter(|&at| trace.crashes(at)));
    let overtaking =
        (trace.semantics == Semantics::Causal).then(|| overtaking::remark("this run", trace));
    let footnotes = [trace.is_lasso().then(timeline::legend), overtaking.flatten()];
    let footnotes = footnotes
        .into_iter()
        .flatten()
        .chain(contrast::cycles("this model", trace, room))
        .map(|line| layout::paragraph(&line));
    table + &crashes + &footnotes.collect()
}

/// The rules behind the facts that break the property.
pub(super) fn rules(
    program: &Program,
    property: &Property,
    trace: &Trace,
    grounds: &Grounds,
) -> Document {
    let most = if property.assertion.is_some() { MOST_MOLLY_RULES } else { MOST_RULES };
    let judging = grounds.judging.iter().take(most).map(|(rule, goal)| {
        let result = match goal {
            Goal::Holds(fact, _) => format!("gives {fact}"),
            Goal::Absent(pattern, _) => format!("no {pattern}"),
        };
        [String::new(), program.cite(*rule), program.quote(*rule), result]
    });
    let judging = layout::table(&judging.collect_vec());
    layout::sections([
        if judging.is_empty() { judging } else { layout::paragraph("At its end:") + &judging },
        provenance::section(program, trace, "That comes from", &grounds.provenance, most),
    ])
}

/// The claim and the name, since "two holders: yes" would read as the opposite of what it means.
pub(crate) fn title(program: &Program, property: &Property) -> String {
    let unnamed = program.quote(property.span).starts_with(&property.name);
    match property.claim {
        _ if unnamed && property.name.starts_with('#') => property.name.clone(),
        Claim::Never if property.mode == Mode::Whenever => {
            format!("#whenever \"{}\"", property.name)
        }
        Claim::Never => format!("#never \"{}\"", property.name),
        Claim::Sometimes => format!("#sometimes \"{}\"", property.name),
    }
}
