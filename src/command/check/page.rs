//! The page of `check`.

use super::{properties, suspects, text};
use crate::cancel::CancelToken;
use crate::data::Pattern;
use crate::model::interpreter::Literal;
use crate::model::trace::{Semantics, StepId};
use crate::program::Program;
use crate::query::check::Subject;
use crate::query::explanations::{Explanations, Form, Grounds};
use crate::query::repair::Suspects;
use crate::query::{Report, Verdict};
use crate::render::diagram::Panel;
use crate::render::outputs;
use crate::render::page::{Figure, Page};

impl Report {
    /// The runs that show a failure, or else a run for each output, as an SVG document. None if the
    /// report has no such run.
    pub fn to_svg(&self) -> Option<String> {
        let why = Explanations::of_report(self, Form::Text, &CancelToken::default());
        self.page("check", &why, &Suspects::default()).svg()
    }

    /// The verdicts, then the runs that break one, and then the other witnesses.
    pub(super) fn page<'a>(
        &'a self,
        command: &str,
        why: &'a Explanations,
        suspects: &Suspects,
    ) -> Page<'a> {
        let program = &self.program;
        let mut page = self.verdicts_page(command).result(text::outcome(self));
        page.suspects.extend(suspects::remarks(program, suspects));
        if let Some(pair) = self.comparison(why) {
            let aside = self.decisive_pair().is_none();
            page = page.with(Figure { aside, ..pair.figure(self.caption_of_pair()) });
        }
        for (judged, grounds) in self.properties.iter().zip(&why.properties) {
            let property = &program.properties()[judged.property];
            let title = properties::title(program, property);
            let reading = properties::reading(self, judged, grounds);
            let cited = format!("{}, {reading}", program.cite(property.span));
            page = self.with_row(page, &title, Subject::Property(judged.property), cited);
            let Some(trace) = &judged.witness else { continue };
            let panel = [Panel::new(title, program, trace).flagged(sites(program, grounds))];
            let aside = judged.holds != Verdict::No;
            let caption = match (trace.semantics, aside) {
                (Semantics::Causal, true) => "A run that bears out a property",
                (Semantics::Causal, false) => "A run that breaks a property",
                (Semantics::Sz, true) => "An SZ-model that bears out a property",
                (Semantics::Sz, false) => "An SZ-model that breaks a property",
            };
            let cause = properties::rules(program, property, trace, grounds);
            page = page.with(Figure { cause, aside, ..Figure::new(caption, panel) });
        }
        self.with_outputs(page)
    }

    /// Adds a run for each output, unless the pair has them all.
    fn with_outputs<'a>(&'a self, page: Page<'a>) -> Page<'a> {
        let runs = self.outputs(Semantics::Causal).zip(1..).map(|((output, trace), number)| {
            let title = outputs::inline(output)
                .map_or(format!("output {number}"), |set| format!("output {set}"));
            Panel::new(title, &self.program, trace)
        });
        let aside = !page.main_panels().is_empty();
        if aside && self.counterexample.is_some() && self.causal.listed.len() <= 2 {
            return page;
        }
        page.with(Figure { aside, ..Figure::new("A causal run for each output", runs) })
    }
}

/// The steps at which the trace satisfies a literal of the property's body, each with that literal.
fn sites(program: &Program, grounds: &Grounds) -> Vec<(StepId, String)> {
    let site = |Literal { negated, relation, args, node, step }| {
        let at = StepId { node: program.node_id(node?)?, time: step? };
        let words =
            format!("{} {}", if negated { "lacks" } else { "has" }, Pattern { relation, args });
        program.relations().get(&relation)?.derived.then_some((at, words))
    };
    grounds.instance.iter().flat_map(|found| found.literals.clone()).filter_map(site).collect()
}
