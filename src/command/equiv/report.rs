//! The report of `equiv`. In its JSON, a key, once released, keeps its name and its meaning.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::Findings;
use super::compare::{Difference, Finding};
use crate::command::calm::report as calm;
use crate::model::trace::wire::{Fact, Name, Output, Trace};
use crate::render::diagram::Panel;
use crate::render::layout::{self, Document, some_of};
use crate::render::page::Page;
use crate::render::timeline::{self, Room};
use crate::render::verdicts::word;
use crate::render::{json, outputs, style, wire};

const SIDES: [&str; 2] = ["A", "B"];

/// What `equiv` found.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Wire {
    #[cfg_attr(test, schemars(extend("const" = "dedalus-equivalence/1")))]
    format: &'static str,
    /// It was asked only that B has no output that A lacks.
    refines: bool,
    holds: wire::Verdict,
    /// What the text report has beside the verdict.
    reason: String,
    /// The inputs and the runs that a yes covers, in words.
    searched: String,
    witness: Option<Witness>,
    /// The limit that ended the work, if one did.
    stopped: Option<wire::Stop>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Witness {
    /// `A` or `B`: the program that gives the output.
    program: &'static str,
    /// Every node of that program, with its facts of the `#input` relations.
    input: BTreeMap<Name, Vec<Fact>>,
    /// If its network has edges of its own.
    edges: Option<Vec<[Name; 2]>>,
    output: Output,
    /// A lasso with that output.
    trace: Trace,
    /// All the outputs of the other program, in runs of any length.
    other_outputs: Vec<Output>,
}

impl Findings {
    fn name(&self) -> &'static str {
        if self.refines { "refines" } else { "equivalent" }
    }

    fn difference(&self) -> Option<&Difference> {
        if let Finding::Differs(found) = &self.finding { Some(found) } else { None }
    }

    fn reason(&self) -> String {
        match &self.finding {
            Finding::Agrees { has_facts: false } => "the output is empty in every run".into(),
            Finding::Agrees { .. } if self.refines => "every causal output of B is one of A".into(),
            Finding::Agrees { .. } => "A and B have the same causal outputs".into(),
            Finding::Differs(found) => format!(
                "{} has an output that {} cannot give",
                SIDES[found.side],
                SIDES[1 - found.side]
            ),
            Finding::Open(cause, _) => cause.clone(),
        }
    }

    pub(super) fn text(&self) -> Document {
        let files = SIDES.iter().zip(&self.programs).map(|(side, program)| {
            format!("{side}: {}", program.sources().iter().next().map_or("", |it| it.name()))
        });
        let verdict =
            layout::table(&[[self.name().to_owned(), word(self.finding.verdict()), self.reason()]]);
        let searched = layout::paragraph(&style::heading(format!("Searched: {}", self.searched)));
        layout::sections([
            layout::paragraph(&files.format("   ").to_string()),
            searched + &verdict,
            self.difference().map(witness).unwrap_or_default(),
        ])
    }

    pub(super) fn page(&self) -> Page<'_> {
        let program = self.difference().map_or(&self.programs[0], |it| &it.giver);
        let page = Page::new("equiv", program).row("searched", None, &self.searched).row(
            self.name(),
            self.finding.verdict(),
            self.reason(),
        );
        let panel = self.difference().map(|it| {
            Panel::new(
                format!("{} gives {}", SIDES[it.side], outputs::set(&it.output)),
                &it.giver,
                &it.run,
            )
        });
        page.result(layout::paragraph(&self.reason()))
            .figure("A run whose output the other program cannot give", panel)
    }

    pub(super) fn json(&self) -> String {
        json::line(&Wire {
            format: "dedalus-equivalence/1",
            refines: self.refines,
            holds: self.finding.verdict().into(),
            reason: self.reason(),
            searched: self.searched.clone(),
            witness: self.difference().map(|it| Witness {
                program: SIDES[it.side],
                input: calm::wire::input(&it.giver),
                edges: calm::wire::edges(&it.giver),
                output: (&it.output).into(),
                trace: (&it.run).into(),
                other_outputs: it.others.iter().map(Into::into).collect(),
            }),
            stopped: if let Finding::Open(_, stop) = self.finding {
                stop.map(Into::into)
            } else {
                None
            },
        })
    }
}

fn witness(found: &Difference) -> Document {
    let Difference { side, giver, output, run, others, .. } = found;
    let has_input = giver.relations().values().any(|it| it.input);
    let rows = [
        has_input.then(|| ["input".to_owned(), calm::input(giver)]),
        Some([format!("{} gives", SIDES[*side]), outputs::set(output)]),
        Some([
            format!("{} gives only", SIDES[1 - side]),
            some_of(&others.iter().map(outputs::set).collect_vec(), " or ", 4),
        ]),
    ];
    let steps = timeline::single(giver, &format!("run of {}", SIDES[*side]), run, Room::SCREEN)
        + &layout::paragraph(&timeline::legend());
    layout::sections([layout::table(&rows.into_iter().flatten().collect_vec()), steps])
}
