//! A verdict and its grounds, in words and as a page.

use std::fmt;

use itertools::Itertools;

use super::coverage;
use super::findings::{Doubt, Finding, Judgement, Subject};
use super::rejection::{Fault, Flaw, Miss, Rejection};
use super::remarks::{self, step};
use crate::data::{Fact, Time};
use crate::limits::OPEN_STEPS;
use crate::log::Log;
use crate::model::Network;
use crate::model::trace::{Output, Semantics, StepId, Trace};
use crate::program::{Program, RuleKind};
use crate::query::difference::{Cause, Difference};
use crate::render::diagram::Panel;
use crate::render::layout::{Document, some_of};
use crate::render::page::Page;
use crate::render::timeline::{self, Room};
use crate::render::{difference, layout, notes, outputs, verdicts};
use crate::syntax::{counted, listed};

/// The longest list of facts or steps in a sentence.
const MOST_ITEMS: usize = 5;

/// A longer SZ-model is not shown as a table.
const MOST_STEPS: usize = 100;

pub(super) fn text(judgement: &Judgement) -> Document {
    let (headline, rows) = account(judgement);
    let verdict = ["accepted".to_owned(), verdicts::word(judgement.accepted()), headline];
    let observed = judgement.log().map(|log| ("observed", coverage::sentence(log)));
    let unreceived = remarks::unreceived(judgement).map(|text| ("network", text));
    let rows = rows
        .into_iter()
        .chain(observed)
        .chain(unreceived)
        .map(|(name, text)| [name.to_owned(), text]);
    let under_sz = judgement.under_sz().filter(|trace| trace.horizon() <= MOST_STEPS);
    let table = |trace| timeline::single(&judgement.program, "under SZ", trace, Room::SCREEN);
    layout::sections([
        layout::table(&[verdict]),
        layout::table(&rows.collect::<Vec<_>>()),
        under_sz.map(table).unwrap_or_default(),
        remarks::properties(judgement),
    ])
}

pub(super) fn page(judgement: &Judgement) -> Page<'_> {
    let run: Option<(&str, &Trace)> = match &judgement.finding {
        Finding::Accepted(_) => judgement.run().map(|(trace, _)| ("a run that fits", trace)),
        Finding::Rejected(_) => {
            judgement.run().map(|(trace, _)| ("the run up to the fault", trace))
        }
        Finding::NoSuchOutput { nearest, .. } => {
            nearest.as_ref().map(|(_, lasso)| ("a run with another output", lasso))
        }
        Finding::Unknown(_) => None,
    };
    let under_sz = judgement.under_sz().map(|trace| ("an SZ-model that fits", trace));
    let fault = judgement.rejection().map(|found| (found.at, "rejected here".to_owned()));
    let mut standings = judgement.properties.iter().flat_map(|it| &it.each);
    let broken = standings
        .find_map(|(_, it)| Some((it.place(&judgement.program)?, "breaks a property".to_owned())));
    let traces = run.into_iter().chain(under_sz).zip([fault.or(broken), None]);
    let traces = traces.filter(|((_, trace), _)| trace.horizon() > 0);
    let panels = traces
        .map(|((title, trace), fault)| Panel::new(title, &judgement.program, trace).flagged(fault));
    Page::new("verify", &judgement.program).figure("Runs", panels)
}

impl Judgement {
    /// The run that fits, or as much of it as is legal, as an SVG document. None if there is no such run.
    pub fn to_svg(&self) -> Option<String> {
        page(self).svg()
    }
}

impl fmt::Display for Judgement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", anstream::adapter::strip_str(&text(self).to_string()))
    }
}

impl Judgement {
    /// The grounds of the verdict, as one paragraph.
    pub(crate) fn reason(&self) -> String {
        let (headline, rows) = account(self);
        [headline].into_iter().chain(rows.into_iter().map(|(_, text)| text)).join(" ")
    }
}

/// Sentences, each under a label.
type Rows = Vec<(&'static str, String)>;

/// The grounds of the verdict in one sentence, and then in detail.
fn account(judgement: &Judgement) -> (String, Rows) {
    let Judgement { program, horizon, .. } = judgement;
    let run = match judgement.semantics {
        Semantics::Causal => "causal run",
        Semantics::Sz => "SZ-model",
    };
    let (headline, mut rows) = match (&judgement.finding, &judgement.subject) {
        (Finding::Accepted(witness), Subject::Log(log)) => {
            (format!("Some {run} starts as the log says."), assumptions(log, &witness.trace))
        }
        (Finding::Accepted(_), _) => (format!("Some {run} has this output."), Vec::new()),
        (Finding::Rejected(rejection), _) => {
            let line = judgement.line().map(|line| format!(" (line {line} of the log)"));
            let at = format!("{}{}", step(program, rejection.at), line.unwrap_or_default());
            let headline = match &rejection.fault {
                Fault::Message(fact, Flaw::Undelivered(_)) => {
                    format!("The network is drained, but has not delivered {fact} from {at}.")
                }
                _ => format!("No {run} explains {at}."),
            };
            (headline, fault(program, rejection))
        }
        (Finding::NoSuchOutput { nearest, .. }, subject) => {
            let steps = counted(*horizon, "step");
            let rows = match (nearest, subject) {
                (Some((allowed, _)), Subject::Output(given)) => contrast(given, allowed),
                _ => Vec::new(),
            };
            (format!("No {run} of up to {steps} a node has this output."), rows)
        }
        (Finding::Unknown(why), _) => (doubt(judgement, run, why), Vec::new()),
    };
    if judgement.rejection().and(judgement.log()).is_some_and(counts_from_one) {
        rows.push(("note", "Every node's log starts at step 1. Steps count from 0.".to_owned()));
    }
    rows.extend(judgement.under_sz().map(|model| ("SZ", under_sz(judgement, model))));
    (headline, rows)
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

/// What an acceptance rests on, or leaves out, that the reader may not expect.
fn assumptions(log: &Log, witness: &Trace) -> Rows {
    let further = witness.node_traces.iter_enumerated().filter_map(|(node, node_trace)| {
        let more = node_trace.steps.len().checked_sub(log.length(node)).filter(|more| *more > 0)?;
        let is_needed = witness.deliveries().any(|(from, ..)| from.node == node);
        is_needed.then(|| format!("{} of {}", counted(more, "more step"), witness.name(node)))
    });
    let (further, mut rows) = (some_of(&further.collect_vec(), ", ", MOST_ITEMS), Vec::new());
    if !further.is_empty() {
        let advice = "If the log lacks no last step, add `--complete`.";
        rows.push(("assumed", format!("That run has {further}. {advice}")));
    }
    let Network { lose, crash, restart } = witness.faults(&log.program);
    if witness.is_lasso() && lose + crash > 0 || restart > log.restarts().count() {
        let faults =
            [(lose, "lost message"), (crash, "crashed node"), (restart, "restart")].into_iter();
        let faults =
            faults.filter(|(count, _)| *count > 0).map(|(count, what)| counted(count, what));
        rows.push(("faults", format!("That run has {}.", listed(faults, "and"))));
    }
    rows
}

fn contrast(given: &Output, allowed: &Output) -> Rows {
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
        Doubt::Undrained => format!(
            "Some {run} starts as the log says, but none was found that is drained, and the search for one passes {OPEN_STEPS}. Give every step `received` and every message `arrives`."
        ),
        Doubt::Note(note) => notes::sentence(program, *horizon, note),
        Doubt::Stopped(stop) => notes::stopped_early(*stop),
    }
}

fn fault(program: &Program, rejection: &Rejection) -> Rows {
    match &rejection.fault {
        Fault::Differs { differences, several } => mismatch(program, differences, *several),
        Fault::Message(fact, flaw) => {
            let [logged, possible, cause] = message(program, rejection.at, fact, flaw);
            let cause = if matches!(flaw, Flaw::NoCrash) {
                cause
            } else {
                format!("{cause} {}", senders(program, fact))
            };
            vec![("logged", logged), ("possible", possible), ("cause", cause)]
        }
        Fault::TwoEvents => {
            vec![("cause", "The step has two events, and `#serial` allows one.".into())]
        }
        Fault::Restart(why) => vec![("cause", format!("The step follows a restart, but {why}."))],
        Fault::Loop(violation) => {
            vec![("cause", format!("The trace's loops cannot repeat: {}.", violation.kind))]
        }
    }
}

fn mismatch(program: &Program, differences: &[(Difference, Cause)], several: bool) -> Rows {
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
    let cause = difference::cause(program, first, cause);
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
        Flaw::NeverSent(nearest) => {
            let nearest = nearest.as_ref().map(|Miss { at, blocked }| {
                format!(" At {}, which comes nearest, {} {}.", step(*at), program.cite(blocked.literal), difference::miss(program, blocked))
            });
            [
                needs,
                format!("No step that can come before this one sends it to {node}.{}", nearest.unwrap_or_default()),
                format!("{fact} is never sent."),
            ]
        }
        Flaw::Undelivered(to) => [
            format!("{fact} is sent here to {}, and no receipt is left for it.", program.nodes()[*to].value()),
            match *to == at.node {
                true => "It is not `#lossy`, and a node loses no message to itself.".into(),
                false => "It is not `#lossy`, and neither `--lose` nor `--crash` allows for it.".into(),
            },
            format!("{fact} is sent and never received."),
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
        Flaw::Overtakes(from) => [
    needs,
    format!("It is sent at {}, behind a message of the same `#fifo` that cannot have arrived or been lost by now.", step(*from)),
    format!("{fact} overtakes in its queue."),
],
Flaw::NoCrash => [
    needs,
    "A detector tells each other node of a crash once, after the last step of the node that crashed. `--crash` says how many may crash.".into(),
    format!("{fact} tells of no such crash."),
],
Flaw::Lost => [
    format!("{fact} is sent here, and is lost."),
    "It is not `#lossy`, and `--lose` allows no more losses.".into(),
    format!("{fact} cannot be lost."),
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
