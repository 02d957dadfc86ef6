//! The report of `diff`, as text and in the format `dedalus-diff/1`.

use serde::Serialize;

use super::closest::Closest;
use crate::model::trace::{Output, StepId, Trace, wire as traces};
use crate::program::Program;
use crate::query::Verdict;
use crate::query::check::Subject;
use crate::query::compare::{Divergence, distance, first_difference};
use crate::render::contrast::Comparison;
use crate::render::layout::{self, Document};
use crate::render::timeline::Room;
use crate::render::wire::Step;
use crate::render::{cause, json, notes, outputs, style, verdicts, wire};
use crate::syntax::counted;

impl Comparison<'_> {
    pub(super) fn differs(self) -> bool {
        first_difference(self.traces).is_some()
    }

    pub(super) fn styled(self) -> Document {
        let [left, right] = self.labels.names;
        if !self.differs() {
            return layout::paragraph(&format!("{left} and {right} are the same trace."));
        }
        layout::sections([
            self.outputs(),
            self.section(Room::PAGE),
            layout::paragraph(&self.distance()),
        ])
    }

    fn distance(self) -> String {
        let restarts =
            self.traces.iter().flat_map(|trace| trace.steps()).any(|(_, step)| step.is_restarted());
        let has_choices =
            restarts || self.program.is_some_and(|it| it.choice_rules().next().is_some());
        match distance(self.program, self.traces) {
            0 => "They have the same receipts.".to_owned(),
            1 if has_choices => "They differ in 1 receipt or choice.".to_owned(),
            inputs if has_choices => format!("They differ in {inputs} receipts and choices."),
            receipts => format!("They differ in {}.", counted(receipts, "receipt")),
        }
    }

    pub(super) fn json(self) -> String {
        let (format, differ) = (FORMAT, answer(self.differs()));
        let (per_node, pair) = (self.per_node, Some(self.wire()));
        json::line(&Diff { format, differ, per_node, search: None, pair })
    }

    fn outputs(self) -> Document {
        let rows = self.labels.titles.into_iter().zip(self.traces).filter_map(|(title, trace)| {
            let output = outputs::set(&self.output(trace)?);
            Some([title.to_owned(), format!("gives {output}")])
        });
        layout::table(&rows.collect::<Vec<_>>())
    }

    fn output(self, trace: &Trace) -> Option<Output> {
        let program = self.program.filter(|_| trace.is_lasso())?;
        Some(trace.output(|relation| program.signature(relation).output, self.per_node))
    }

    fn wire(self) -> Pair {
        let step = |StepId { node, time }| Step {
            node: self.traces[0].node_traces[node].node.as_str(),
            step: time.raw(),
        };
        let side = |trace: &Trace| Side {
            output: self.output(trace).as_ref().map(Into::into),
            into_past: Vec::from_iter(trace.messages_into_past().map(|sent| IntoPast {
                fact: traces::Fact(sent.fact.clone()),
                from: step(sent.from),
                to: step(sent.to),
                cycle: sent.cycle.into_iter().map(step).collect(),
            })),
            trace: trace.into(),
        };
        Pair {
            distance: distance(self.program, self.traces),
            first: first_difference(self.traces).map(step),
            cause: self.program.and_then(|program| self.reason(program)),
            message: self.program.zip(self.pivot).map(|(program, pivot)| Message {
                side: pivot.side,
                fact: traces::Fact(pivot.fact.clone()),
                from: pivot.sender.map(|(from, _)| step(from)),
                to: step(pivot.at),
                into_past: pivot.is_into_past,
                reaches: pivot.reached.iter().map(|it| wire::Rule::new(program, it.rule)).collect(),
            }),
            sides: self.traces.map(side),
        }
    }

    fn reason(self, program: &Program) -> Option<Reason> {
        let found = self.cause?;
        let sentence = cause::sentence(program, self.labels.names, self.traces, found);
        let place = match &found.divergence {
            Divergence::Unmatched(firing) => {
                Some(program.sources().place(program.rules()[firing.rule].span))
            }
            Divergence::Lapses(_) | Divergence::Crashes => None,
        };
        Some(Reason {
            fact: traces::Fact(found.fact.clone()),
            side: found.side,
            file: place.map(|(file, _)| file.to_owned()),
            line: place.map(|(_, line)| line),
            text: style::plain(sentence),
        })
    }
}

impl Closest {
    pub(super) fn differ(&self) -> Verdict {
        match self.report.outcome() {
            Verdict::Unknown => Verdict::Unknown,
            _ if self.pair.is_some() => Verdict::Yes,
            _ => Verdict::No,
        }
    }

    pub(super) fn comparison(&self) -> Option<Comparison<'_>> {
        let pair =
            Comparison::of(&self.report, self.pair.as_ref()?.each_ref(), self.why.cause.as_ref());
        Some(Comparison { pivot: self.why.pivot.as_ref(), ..pair })
    }

    pub(super) fn styled(&self) -> Document {
        let report = &self.report;
        let (body, last) = match self.comparison() {
            Some(pair) => {
                (layout::sections([pair.outputs(), pair.section(Room::PAGE)]), self.closeness(pair))
            }
            None if report.outcome() == Verdict::Yes => (
                verdicts::section(report),
                format!("No two models differ   {}", verdicts::bound(report, Subject::Tolerant)),
            ),
            None => (verdicts::section(report), "It is unknown whether two models differ.".into()),
        };
        let notes = verdicts::remarks(report) + &notes::unexplained(self.why.stopped);
        layout::sections([verdicts::header(report), body, notes, layout::paragraph(&last)])
    }

    pub(super) fn json(&self) -> String {
        let report = &self.report;
        let pair = self.comparison();
        let search = Search {
            horizon: report.horizon,
            faults: report.faults.into(),
            consistent: report.consistent.into(),
            tolerant: report.tolerant.into(),
            closest: pair.map(|_| self.stopped.is_none()),
            stopped: self.stopped.or(report.stopped).map(Into::into),
            notes: json::notes(&report.program, report.horizon, &report.notes),
        };
        let differ = self.differ().into();
        let pair = pair.map(Comparison::wire);
        let per_node = report.per_node;
        json::line(&Diff { format: FORMAT, differ, per_node, search: Some(search), pair })
    }

    pub(super) fn closeness(&self, pair: Comparison<'_>) -> String {
        let distance = pair.distance();
        let horizon = pair.traces[0].horizon().max(pair.traces[1].horizon());
        match self.stopped {
            None if let Some(fewest) = &self.fewest => {
                let models = match (fewest.cost, fewest.shown_up_to) {
                    (..=1, _) => "No SZ-model with another output sends".to_owned(),
                    (_, Some(steps)) => format!(
                        "No SZ-model of up to {} a node with another output sends",
                        counted(steps, "step")
                    ),
                    (_, None) => "No SZ-model was found with another output that sends".to_owned(),
                };
                format!(
                    "{distance} {models} fewer messages into the past, and no pair with so few is closer at horizon {horizon}, the least that has one."
                )
            }
            None => format!(
                "{distance} No pair is closer at horizon {horizon}, the least that has one."
            ),
            Some(stop) => format!(
                "{distance} This is the best pair so far, and may not be the closest: {}.",
                notes::stopped(stop)
            ),
        }
    }
}

fn answer(yes: bool) -> wire::Verdict {
    if yes { wire::Verdict::Yes } else { wire::Verdict::No }
}

const FORMAT: &str = "dedalus-diff/1";

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(crate) struct Diff {
    #[cfg_attr(test, schemars(extend("const" = FORMAT)))]
    format: &'static str,
    differ: wire::Verdict,
    /// Whether each fact of an output comes with its node. Left out if not.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    per_node: bool,
    #[serde(flatten)]
    search: Option<Search>,
    #[serde(flatten)]
    pair: Option<Pair>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Search {
    horizon: usize,
    faults: wire::Faults,
    consistent: wire::Verdict,
    tolerant: wire::Verdict,
    /// False if a limit ended the search for a closer pair.
    closest: Option<bool>,
    stopped: Option<wire::Stop>,
    notes: Vec<wire::Note>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Pair {
    distance: usize,
    first: Option<Step>,
    cause: Option<Reason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Message>,
    sides: [Side; 2],
}

/// The receipt that sets the two apart.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Message {
    /// Which of `sides` has it.
    side: usize,
    fact: traces::Fact,
    /// Null if no step of the trace sends it.
    from: Option<Step>,
    to: Step,
    into_past: bool,
    /// The rules of its addressee that fire otherwise because it arrives.
    reaches: Vec<wire::Rule>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Side {
    output: Option<traces::Output>,
    into_past: Vec<IntoPast>,
    trace: traces::Trace,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct IntoPast {
    fact: traces::Fact,
    from: Step,
    to: Step,
    cycle: Vec<Step>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Reason {
    /// A fact that only the output of `side` has.
    fact: traces::Fact,
    side: usize,
    file: Option<String>,
    line: Option<usize>,
    text: String,
}
