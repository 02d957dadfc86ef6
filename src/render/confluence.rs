//! The verdict on confluence: in words, as runs, and in JSON.

use itertools::Itertools;
use serde::Serialize;

use super::diagram::Panel;
use super::layout::{self, Document};
use super::page::Figure;
use super::style;
use super::timeline::{self, Room};
use crate::model::trace::wire;
use crate::program::Program;
use crate::query::check::{Argument, Confluence};

pub(crate) const TITLES: [&str; 2] = ["run 1", "run 2"];

/// What stands beside the verdict.
pub(crate) fn grounds(program: &Program, confluence: &Confluence) -> String {
    let (node, fact) = confluence
        .holding()
        .map(|it| (program.nodes()[it.node].value().to_string(), it.fact.to_string()))
        .unwrap_or_default();
    match confluence {
        Confluence::Confluent(Argument::Monotone) => {
            "any run can be repeated after any other".into()
        }
        Confluence::Confluent(Argument::States) => "every output fact stays within reach".into(),
        Confluence::Confluent(Argument::Consistent) => {
            "every fair run gives each node the same output".into()
        }
        Confluence::Diffluent(_) => {
            format!("{node} holds {fact} in run 1, and never can after run 2")
        }
        Confluence::Withdrawn(_) => {
            format!("it needs outputs that stay, and {node} can withdraw {fact}")
        }
        Confluence::Open => "not settled".into(),
    }
}

/// The runs that fail it, if any do.
pub(crate) fn runs(program: &Program, confluence: &Confluence) -> Document {
    match confluence.holding() {
        Some(_) => {
            layout::paragraph(&style::heading("Witness against confluent"))
                + &steps(program, confluence)
        }
        None => Document::default(),
    }
}

pub(crate) fn steps(program: &Program, confluence: &Confluence) -> Document {
    match confluence.runs().collect_vec()[..] {
        [run] => timeline::single(program, "run", run, Room::SCREEN),
        [has, stuck] => timeline::pair(Some(program), TITLES, [has, stuck], None, Room::SCREEN),
        _ => Document::default(),
    }
}

fn caption(program: &Program, confluence: &Confluence) -> String {
    format!("Against confluent: {}", grounds(program, confluence))
}

pub(crate) fn figure<'a>(program: &'a Program, confluence: &'a Confluence) -> Figure<'a> {
    Figure::new(
        caption(program, confluence),
        TITLES
            .into_iter()
            .zip(confluence.runs())
            .map(|(title, run)| Panel::new(title, program, run)),
    )
}

/// Why `confluent` is no, or does not apply.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Diffluence {
    node: wire::Name,
    fact: wire::Fact,
    /// A prefix in which the node holds the fact. If the verdict does not apply, it then withdraws it.
    run: wire::Trace,
    /// For a no: a prefix after which the node can never hold the fact.
    stuck: Option<wire::Trace>,
}

pub(crate) fn wire(program: &Program, confluence: &Confluence) -> Option<Diffluence> {
    confluence.holding().map(|it| Diffluence {
        node: program.nodes()[it.node].name.as_str().into(),
        fact: wire::Fact(it.fact.clone()),
        run: (&it.run).into(),
        stuck: confluence.runs().nth(1).map(Into::into),
    })
}
