//! Each property read back in words, with its verdict and the facts that settle it.

use itertools::Itertools;

use super::judgement;
use crate::data::{Pattern, Relation};
use crate::model::interpreter::{Instance, Interpreter, Literal};
use crate::model::trace::{StepId, Trace};
use crate::program::{Claim, Mode, Program, Property};
use crate::query::check::{PropertyVerdict, Subject};
use crate::query::explain::{Explainer, Goal};
use crate::query::trial::Trial;
use crate::query::{Report, Verdict};
use crate::render::contrast::Labels;
use crate::render::layout::{self, Document};
use crate::render::timeline::{self, Room};
use crate::render::trail::Trail;
use crate::render::{overtaking, verdicts};

/// How many rules are listed behind the facts that break a property.
const MOST_RULES: usize = 8;

pub(crate) fn section(report: &Report) -> Document {
    let program = &report.program;
    let rows = report.properties.iter().zip(readings(report)).map(|(judged, reading)| {
        let property = &program.properties()[judged.property];
        let heading = format!("{} ({})", title(program, property), program.cite(property.span));
        let subject = Subject::Property(judged.property);
        let is_asked = report.questions.is_asked(subject);
        [
            verdicts::answer(report, subject),
            if is_asked { format!("{heading}\n{reading}") } else { heading },
        ]
    });
    layout::table(&rows.collect_vec())
}

/// For each property, a line with its claim and one with the grounds for its verdict.
pub(crate) fn readings(report: &Report) -> impl Iterator<Item = String> {
    let program = &report.program;
    // A property derives nothing, so no bound on values applies.
    let interpreter = std::cell::LazyCell::new(|| Interpreter::new(program, u32::MAX));
    report.properties.iter().map(move |judged| {
        let property = &program.properties()[judged.property];
        let satisfied = |trace| {
            interpreter.satisfies(trace, property).found.map(|found| telling(&found, property.mode))
        };
        let grounds = match (judged.witness.as_ref().and_then(satisfied), judged.holds) {
            (Some(facts), holds) if facts.is_empty() => {
                let but = if holds == Verdict::No { "but " } else { "" };
                format!("{but}its body has no atom, and is true in every run")
            }
            (Some(facts), Verdict::No) => format!("but a run has {facts}"),
            (Some(facts), _) => format!("a run has {facts}"),
            (None, Verdict::No) => format!("but none was found   {}", verdicts::bound(report)),
            (None, Verdict::Yes) => verdicts::bound(report),
            (None, _) => format!("not settled   {}", verdicts::bound(report)),
        };
        format!("claim: {}\n{grounds}", property.reading)
    })
}

/// The literals that satisfy a body, without those that only name a node.
fn telling(found: &Instance, mode: Mode) -> String {
    let names_node = |one: &&Literal| [Relation::id(), Relation::node()].contains(&one.relation);
    let all = found.literals.iter().all(|one| names_node(&one));
    let told = found.literals.iter().filter(|one| all || !names_node(one));
    let none = match mode {
        Mode::Now | Mode::Ever => "no",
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
pub(crate) fn counterexample(report: &Report) -> Document {
    let program = &report.program;
    let failed = report.properties.iter().filter(|judged| judged.holds == Verdict::No);
    let mut witnessed = failed.filter_map(|PropertyVerdict { property, witness, .. }| {
        Some((&program.properties()[*property], witness.as_ref()?))
    });
    let Some((property, trace)) = witnessed.next() else { return Document::default() };
    let others = witnessed.next().map(|_| "`--out DIR` saves a run for each property.\n");
    let (title, others) = (title(program, property), Document::from(others.unwrap_or_default()));
    let mut shown = report.decisive_pair().into_iter().flatten().zip(Labels::of(report).names);
    let trail = trail(program, property, trace);
    match shown.find(|(found, _)| found.witness == *trace) {
        Some((_, name)) => {
            layout::paragraph(&format!("{title} is broken by {name} above.")) + &trail + &others
        }
        None => layout::sections([run(program, &title, trace) + &others, trail]),
    }
}

/// The run as a table, with its footnotes.
fn run(program: &Program, title: &str, trace: &Trace) -> Document {
    let table =
        timeline::single(program, &format!("a run that breaks {title}"), trace, Room::SCREEN);
    let crashes =
        timeline::crashes(trace, trace.node_traces.indices().filter(|&at| trace.crashes(at)));
    let footnotes =
        [trace.is_lasso().then(timeline::legend), overtaking::remark("this run", trace)];
    let footnotes = footnotes.into_iter().flatten().map(|line| layout::paragraph(&line));
    table + &crashes + &footnotes.collect()
}

/// The rules behind the facts that break the property.
pub(crate) fn trail(program: &Program, property: &Property, trace: &Trace) -> Document {
    if let Some(assertion) = &property.assertion {
        return judgement::section(program, assertion, trace);
    }
    let goals = grounds(program, property, trace);
    let trial = Trial::of_property(program, property, trace);
    Trail { program, trace, trial: trial.as_ref() }.section(
        "That comes from",
        goals,
        MOST_RULES,
        None,
    )
}

/// The facts and absences that satisfy the property's body.
fn grounds(program: &Program, property: &Property, trace: &Trace) -> Vec<Goal> {
    let found = Interpreter::new(program, u32::MAX).satisfies(trace, property).found;
    let mut explainer = Explainer::new(program, trace);
    let goals = |Literal { negated, relation, args, node, step }| {
        let (node, pattern) = (program.node_id(node?)?, Pattern { relation, args });
        // A literal that speaks of many steps is shown at the last that bears it out.
        let steps = trace.node_traces[node].steps.indices().rev();
        let steps = steps.filter(|&time| step.is_none_or(|step| step == time));
        let mut found = steps.map(|time| explainer.questions(&pattern, StepId { node, time }));
        found.find(|goals| matches!(goals[..], [Goal::Absent(..)]) == negated)
    };
    found.into_iter().flat_map(|found| found.literals).filter_map(goals).flatten().collect()
}

/// The claim and the name, since "two holders: yes" would read as the opposite of what it means.
pub(crate) fn title(program: &Program, property: &Property) -> String {
    let unnamed = program.quote(property.span).starts_with(&property.name);
    match property.claim {
        _ if unnamed && property.name.starts_with('#') => property.name.clone(),
        Claim::Never => format!("#never \"{}\"", property.name),
        Claim::Sometimes => format!("#sometimes \"{}\"", property.name),
    }
}
