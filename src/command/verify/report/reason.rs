//! The grounds for a verdict, in words.

use itertools::Itertools;

use crate::command::verify::{Doubt, Fault, Finding, Flaw, Judgement, Rejection, Subject};
use crate::data::{Fact, Time};
use crate::limits::OPEN_STEPS;
use crate::log::Log;
use crate::model::trace::{Faults, Output, Semantics, StepId, Trace};
use crate::program::{Program, RuleKind};
use crate::query::difference::{Cause, Difference};
use crate::render::layout::some_of;
use crate::render::{difference, notes, outputs};
use crate::syntax::{counted, listed};

/// The longest list of facts or steps in a sentence.
const MOST_ITEMS: usize = 5;

/// One sentence, and then some under labels.
pub(super) struct Account {
    pub(super) headline: String,
    pub(super) rows: Vec<(&'static str, String)>,
}

impl Account {
    pub(super) fn paragraph(&self) -> String {
        [&self.headline].into_iter().chain(self.rows.iter().map(|(_, text)| text)).join(" ")
    }
}

pub(super) fn account(judgement: &Judgement) -> Account {
    let Judgement { program, horizon, .. } = judgement;
    let run = match judgement.semantics {
        Semantics::Causal => "causal run",
        Semantics::Sz => "SZ-model",
    };
    let (headline, mut rows) = match (&judgement.finding, &judgement.subject) {
        (Finding::Accepted(witness), Subject::Log(log)) => {
            (format!("Some {run} starts as the log says."), assumptions(log, witness))
        }
        (Finding::Accepted(_), _) => (format!("Some {run} has this output."), Vec::new()),
        (Finding::Rejected(rejection), subject) => {
            let line = subject.line(rejection.at).map(|line| format!(" (line {line} of the log)"));
            let at = step(program, rejection.at);
            let headline = format!("No {run} explains {at}{}.", line.unwrap_or_default());
            (headline, fault(program, rejection))
        }
        (Finding::NoSuchOutput { nearest, .. }, subject) => {
            let steps = counted(*horizon, "step");
            let nearest = nearest.as_ref().map(|(output, _)| output).zip(subject.output());
            let rows = nearest.map_or_else(Vec::new, |(allowed, given)| contrast(given, allowed));
            (format!("No {run} of up to {steps} a node has this output."), rows)
        }
        (Finding::Unknown(why), _) => (doubt(judgement, run, why), Vec::new()),
    };
    if let (Finding::Rejected(_), Subject::Log(log)) = (&judgement.finding, &judgement.subject)
        && counts_from_one(log)
    {
        rows.push(("note", "Every node's log starts at step 1. Steps count from 0.".to_owned()));
    }
    rows.extend(judgement.under_sz().map(|model| ("SZ", under_sz(judgement, model))));
    Account { headline, rows }
}

fn under_sz(judgement: &Judgement, model: &Trace) -> String {
    let legal = "legal under SZ only, where a message may arrive in the past";
    match &judgement.subject {
        Subject::Log(log) if log.loops.is_some() && !model.is_lasso() => {
            format!("Its loops aside, it is {legal}.")
        }
        Subject::Log(log) if !log.partial && !log.overruns(model).is_empty() => {
            format!("It is {legal}: `--semantics sz --partial` accepts it.")
        }
        _ => format!("It is {legal}: `--semantics sz` accepts it."),
    }
}

/// Whether each node that logs has several steps, and lacks only step 0.
fn counts_from_one(log: &Log) -> bool {
    let lines = log.entries().filter(|(_, entry)| entry.line.is_some()).map(|(at, _)| at);
    lines.chunk_by(|at| at.node).into_iter().all(|(_, steps)| {
        let times = steps.map(|at| at.time.index()).collect_vec();
        times.len() > 1 && times.last() == Some(&times.len()) && times[0] == 1
    })
}

fn step(program: &Program, at: StepId) -> String {
    format!("step {} of {}", at.time, program.nodes()[at.node].value())
}

/// What an acceptance rests on, or leaves out, that the reader may not expect.
fn assumptions(log: &Log, witness: &Trace) -> Vec<(&'static str, String)> {
    let further = witness.node_traces.iter_enumerated().filter_map(|(node, node_trace)| {
        let more = node_trace.steps.len().checked_sub(log.length(node)).filter(|more| *more > 0)?;
        let is_needed = witness.deliveries().any(|(from, ..)| from.node == node);
        is_needed.then(|| format!("{} of {}", counted(more, "more step"), witness.name(node)))
    });
    let further = Some(further.collect_vec()).filter(|all| !all.is_empty()).map(|all| {
        let steps = some_of(&all, ", ", MOST_ITEMS);
        (
            "assumed",
            format!("That run has {steps}. If the log lacks no last step, add `--complete`."),
        )
    });
    let Faults { lose, crash } = witness.faults();
    let faults = [(lose, "lost message"), (crash, "crashed node")].into_iter();
    let faults = faults.filter(|(count, _)| *count > 0).map(|(count, what)| counted(count, what));
    let faults = Some(listed(faults, "and")).filter(|all| witness.is_lasso() && !all.is_empty());
    further
        .into_iter()
        .chain(faults.map(|all| ("faults", format!("That run has {all}."))))
        .collect()
}

fn contrast(given: &Output, allowed: &Output) -> Vec<(&'static str, String)> {
    let one = outputs::inline(allowed).unwrap_or_else(|| "a similar output".to_owned());
    let how = outputs::contrast(given, allowed);
    vec![("possible", format!("One run gives {one}. Compared with that, this output {how}."))]
}

fn doubt(judgement: &Judgement, run: &str, doubt: &Doubt) -> String {
    let Judgement { program, horizon, .. } = judgement;
    match doubt {
        Doubt::Horizon => format!(
            "No {run} of up to {} a node fits the log, but further steps might explain it. Raise \
             `--horizon`, or add `--complete` if the log lacks no node's last step.",
            counted(*horizon, "step")
        ),
        Doubt::FurtherSteps(overruns) => {
            let steps = overruns.iter().map(|&(node, more)| {
                format!("{} of {}", counted(more, "more step"), program.nodes()[node].value())
            });
            format!(
                "No {run} was found that ends where the log does, but one fits with {}. Add \
                 `--partial` if the log may lack a node's last steps, or `--complete` if it does not.",
                some_of(&steps.collect_vec(), ", ", MOST_ITEMS)
            )
        }
        Doubt::Loops => format!(
            "Some {run} starts as the log says, but its loops are not confirmed. Give every step \
             `received` and every message `arrives`, or leave out `loop`."
        ),
        Doubt::TooLong(at) => format!(
            "The log is explained up to {}, and the rest passes {OPEN_STEPS}, whatever `--horizon` \
             says. Log `received` at every step, and add `--complete` if the log lacks no node's \
             last step.",
            step(program, *at)
        ),
        Doubt::Note(note) => notes::sentence(program, *horizon, note),
        Doubt::Stopped(stop) => format!("Stopped early: {}.", notes::stopped(*stop)),
    }
}

fn fault(program: &Program, rejection: &Rejection) -> Vec<(&'static str, String)> {
    match &rejection.fault {
        Fault::Differs { differences, several } => mismatch(program, differences, *several),
        Fault::Message(fact, flaw) => {
            let [logged, possible, cause] = message(program, rejection.at, fact, flaw);
            let cause = format!("{cause} {}", senders(program, fact));
            vec![("logged", logged), ("possible", possible), ("cause", cause)]
        }
        Fault::Loop(violation) => {
            vec![("cause", format!("The trace's loops cannot repeat: {}.", violation.kind))]
        }
    }
}

fn mismatch(
    program: &Program,
    differences: &[(Difference, Cause)],
    several: bool,
) -> Vec<(&'static str, String)> {
    let Some((first, cause)) = differences.first() else {
        return vec![("possible", "No receipts lead from the earlier steps to this one.".into())];
    };
    let sides = |verbs: [&str; 2]| {
        let side = |(verb, missing): (&str, bool)| {
            let side = differences.iter().filter(|(one, _)| one.missing == missing);
            let items = side.map(|(one, _)| difference::subject(one)).collect_vec();
            (!items.is_empty()).then(|| format!("{verb} {}", some_of(&items, ", ", MOST_ITEMS)))
        };
        verbs.into_iter().zip([false, true]).filter_map(side).join(", and ")
    };
    let possible = match several {
        false => "From these receipts and the node's memory, the step",
        true => "Whatever is received, no step agrees. A nearest one",
    };
    let cause = difference::cause(program, first, *cause);
    vec![
        ("logged", format!("The log {}.", sides(["has", "lacks"]))),
        ("possible", format!("{possible} {}.", sides(["lacks", "has"]))),
        ("cause", format!("As for {}: {cause}", difference::subject(first))),
    ]
}

/// What was logged, what was possible, and the fault.
fn message(program: &Program, at: StepId, fact: &Fact, flaw: &Flaw) -> [String; 3] {
    let (step, node) = (|at| step(program, at), program.nodes()[at.node].value());
    let needs = format!("The log needs {fact} to arrive here.");
    match flaw {
        Flaw::NeverSent => [
            needs,
            format!("No step that can come before this one sends it to {node}."),
            format!("{fact} is never sent."),
        ],
        Flaw::Overdrawn { sent, earlier } => {
            let places = sent.iter().map(|from| step(*from)).collect_vec();
            let (sent, places) = (sent.len(), some_of(&places, ", ", MOST_ITEMS));
            let cause = match earlier.len() + 1 {
                received if received <= sent => {
                    "would be received twice: each copy is spent, or is said not to arrive here"
                        .into()
                }
                2 => "is sent once, and received twice".into(),
                received => format!(
                    "is sent {} and received {}, so one copy is received twice",
                    times(sent),
                    times(received)
                ),
            };
            [
                format!("{needs}{}", also_at(earlier)),
                format!("It is sent to {node} at {places}, and each copy arrives at most once."),
                format!("{fact} {cause}."),
            ]
        }
        Flaw::Early(from) => [
            needs,
            format!("It is sent at {}, which cannot come before this step.", step(*from)),
            format!("{fact} is received before it was sent."),
        ],
        Flaw::OwnCause(from) => [
            needs,
            format!("It is sent at {}, but only because it is received.", step(*from)),
            format!("{fact} is its own only cause."),
        ],
        Flaw::Unreceived(from) => [
            format!("`received` lacks {fact}, though {} says that it arrives here.", step(*from)),
            "A step receives all that arrives at it.".into(),
            format!("{fact} arrives, but is not received."),
        ],
        Flaw::PastEnd(to) => [
            format!("{fact} is sent here, and arrives at {}.", step(*to)),
            "With `--complete`, that node takes no step after its last line.".into(),
            format!("{fact} arrives at a step that is never taken."),
        ],
    }
}

fn also_at(earlier: &[Time]) -> String {
    match earlier {
        [] => String::new(),
        [only] => format!(" It arrives at step {only} too."),
        [.., last] if earlier.len() > MOST_ITEMS => {
            format!(" It arrives at {} earlier steps too, the last being {last}.", earlier.len())
        }
        _ => format!(" It arrives at steps {} too.", listed(earlier, "and")),
    }
}

fn times(count: usize) -> String {
    match count {
        1 => "once".into(),
        2 => "twice".into(),
        _ => format!("{count} times"),
    }
}

fn senders(program: &Program, fact: &Fact) -> String {
    let rules = program.rules().iter().filter(|rule| {
        rule.head.relation == fact.relation && matches!(rule.kind, RuleKind::Asynchronous { .. })
    });
    let quoted =
        rules.map(|rule| format!("`{}` ({})", program.quote(rule.span), program.cite(rule.span)));
    match quoted.collect_vec().as_slice() {
        [] => format!("No rule sends {}.", fact.relation),
        [only] => format!("Its rule is {only}."),
        rules => format!("Its rules are {}.", some_of(rules, ", ", 2)),
    }
}
