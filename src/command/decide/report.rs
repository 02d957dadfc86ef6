//! The report of `decide`. In its JSON, a key, once released, keeps its name and its meaning.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::search::Decision;
use super::target::Size;
use crate::command::calm;
use crate::limits::DECISION_SIZE;
use crate::model::trace::wire::{Fact, Name};
use crate::program::Program;
use crate::query::Verdict;
use crate::render::layout::{self, Document};
use crate::render::page::Page;
use crate::render::verdicts::word;
use crate::render::{confluence, json, notes, style, wire};
use crate::syntax::counted;

/// What `decide` found.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Wire {
    #[cfg_attr(test, schemars(extend("const" = "dedalus-decision/1")))]
    format: &'static str,
    simple: bool,
    /// Why the network is not simple.
    breaches: Vec<Breach>,
    /// On every input. It is unknown for a network that is not simple.
    confluent: wire::Verdict,
    /// What the text report has beside that verdict.
    reason: String,
    /// For a no: every node, with its input facts.
    input: Option<BTreeMap<Name, Vec<Fact>>>,
    diffluence: Option<confluence::Diffluence>,
    /// The limit that ended the work, if one did.
    stopped: Option<wire::Stop>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Breach {
    /// Such as `message-bounded`.
    condition: &'static str,
    cause: String,
    /// The rule or directive, if one is at fault, and its place.
    rule: Option<String>,
    file: Option<String>,
    line: Option<usize>,
}

fn breaches(decision: &Decision) -> &[super::simple::Breach] {
    if let Decision::NotSimple(breaches) = decision { breaches } else { &[] }
}

fn sized(size: Size) -> String {
    format!(
        "{} beside the nodes, and runs of {}",
        counted(size.values, "value"),
        counted(size.steps, "step")
    )
}

fn rows(decision: &Decision) -> [(&'static str, Verdict, String); 2] {
    let simple = match breaches(decision) {
        [] => (Verdict::Yes, "it meets every condition of the thesis's 4.5.2".to_owned()),
        all => (
            Verdict::No,
            format!(
                "it is not {}",
                crate::syntax::listed(all.iter().map(|it| it.condition).unique(), "or")
            ),
        ),
    };
    let reason = match decision {
        Decision::NotSimple(_) => {
            "it is decidable only for simple networks; `calm --require confluent` tries a scope"
                .into()
        }
        Decision::Confluent(None) => {
            "on every input, since no output depends on a negated fact of memory or output".into()
        }
        Decision::Confluent(Some(size)) => {
            format!("on every input: a witness would need no more than {}", sized(*size))
        }
        Decision::Diffluent(witness, found) => confluence::grounds(witness, found),
        Decision::Open { cleared, stopped } => {
            let limit =
                stopped.map_or(format!("the next question passes {DECISION_SIZE}"), notes::limit);
            cleared
                .map(|size| format!("there is no witness with {}, and ", sized(size)))
                .unwrap_or_default()
                + &limit
        }
    };
    [("simple", simple.0, simple.1), ("confluent", decision.verdict(), reason)]
}

pub(super) fn text(program: &Program, decision: &Decision) -> Document {
    let files = program.sources().iter().map(|source| source.name()).collect_vec();
    let heading = format!(
        "{}   {}",
        style::heading(layout::some_of(&files, " ", 3)),
        counted(program.nodes().len(), "node")
    );
    let breaches = breaches(decision).iter().map(|it| {
        let cause = it.place.map_or(it.cause.clone(), |span| {
            format!("{}: {}", notes::cited(program, span), it.cause)
        });
        [format!("not {}", it.condition), cause]
    });
    let witness = match decision {
        Decision::Diffluent(witness, found) => {
            layout::paragraph(&format!("On the input {}:", calm::report::input(witness)))
                + &confluence::steps(witness, found)
        }
        _ => Document::default(),
    };
    let verdicts =
        rows(decision).map(|(name, verdict, reason)| [name.to_owned(), word(verdict), reason]);
    layout::sections([
        layout::paragraph(&heading),
        layout::table(&verdicts),
        layout::table(&breaches.collect_vec()),
        witness,
    ])
}

pub(super) fn page<'a>(program: &'a Program, decision: &'a Decision) -> Page<'a> {
    let page = rows(decision)
        .into_iter()
        .fold(Page::new("decide", program), |page, (name, verdict, reason)| {
            page.row(name, verdict, reason)
        });
    let page = page.result(layout::paragraph(&format!(
        "Confluent on every input: {}.",
        word(decision.verdict())
    )));
    match decision {
        Decision::Diffluent(witness, found) => page.with(confluence::figure(witness, found)),
        _ => page,
    }
}

pub(super) fn json(program: &Program, decision: &Decision) -> String {
    let listed = breaches(decision).iter().map(|it| {
        let (file, line) = it.place.map(|span| program.sources().place(span)).unzip();
        Breach {
            condition: it.condition,
            cause: it.cause.clone(),
            rule: it.place.map(|span| program.quote(span)),
            file: file.map(str::to_owned),
            line,
        }
    });
    let witness = if let Decision::Diffluent(witness, found) = decision {
        Some((witness, found))
    } else {
        None
    };
    let [_, (_, verdict, reason)] = rows(decision);
    json::line(&Wire {
        format: "dedalus-decision/1",
        simple: breaches(decision).is_empty(),
        breaches: listed.collect(),
        confluent: verdict.into(),
        reason,
        input: witness.map(|(program, _)| calm::report::wire::input(program)),
        diffluence: witness.and_then(|(program, found)| confluence::wire(program, found)),
        stopped: if let Decision::Open { stopped, .. } = decision {
            stopped.map(Into::into)
        } else {
            None
        },
    })
}
