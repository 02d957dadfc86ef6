//! What `diff` and `explain` read: a trace, a log, or a vector such as a failure of `conform`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::conform::execution::{Execution, follow};
use super::conform::plan::{Plan, Source};
use super::conform::saved::Vector;
use super::verify::verify_log;
use crate::cli::flags::Flags;
use crate::cli::status::Failure;
use crate::cli::traces;
use crate::data::{Fact, Order, Ordered};
use crate::limits::{RUN_LENGTH, WITNESS_SIZE};
use crate::load::{JsonFile, Origin};
use crate::log::{Log, Reading};
use crate::model::trace::wire::{self, Name};
use crate::model::trace::{Arrival, Message, Semantics, StepId, Trace};
use crate::program::Program;
use crate::query::difference::Difference;
use crate::query::{Options, Verdict};
use crate::syntax::printable;

pub(super) struct Recording {
    /// What the rules make of it. If it has a wrong step, it ends there.
    pub(super) trace: Trace,
    /// That step.
    pub(super) fault: Option<StepId>,
    /// The trace with that step as it was observed, if its facts or messages are wrong.
    pub(super) observed: Option<Trace>,
    /// What a reader must know of how it was read.
    pub(super) remark: Option<String>,
    /// Whether it has the facts of its steps, and their messages. A log that is taken as written may lack them.
    has_facts: bool,
    has_sent: bool,
}

/// Leaves out of each what another says nothing of, so that it does not count as a difference.
pub(super) fn keep_what_all_observe(recordings: &mut [Recording]) {
    let has_facts = recordings.iter().all(|it| it.has_facts);
    let has_sent = recordings.iter().all(|it| it.has_sent);
    let traces = recordings.iter_mut().flat_map(|it| it.observed.iter_mut().chain([&mut it.trace]));
    for step in traces.flat_map(|it| &mut it.node_traces).flat_map(|it| &mut it.steps) {
        if !has_facts {
            step.facts.retain(|fact| *fact == Fact::start() || step.received.contains(fact));
        }
        if !has_sent {
            step.sent.clear();
        }
    }
}

/// The keys of a file's first value that tell its kind.
#[derive(Default, Deserialize)]
struct Opening {
    format: Option<IgnoredAny>,
    send: Option<IgnoredAny>,
    node: Option<IgnoredAny>,
    observe: Option<IgnoredAny>,
    steps: Option<IgnoredAny>,
}

/// Without a program, a log or a vector is taken as it is written.
pub(super) fn read(
    path: &Path,
    program: Option<&Program>,
    options: &Options,
    flags: &Flags,
) -> Result<Recording, Failure> {
    let (file, name) =
        (JsonFile::read(&Origin::argument(path))?, printable(&path.to_string_lossy()));
    let opening =
        file.values::<Opening>().next().and_then(Result::ok).map(|(it, _)| it).unwrap_or_default();
    let is_log =
        opening.format.is_none() && opening.node.or(opening.observe).or(opening.steps).is_some();
    match program {
        _ if opening.send.is_some() => {
            from_vector(&Vector::read(&file)?, &name, program, options, flags)
        }
        Some(program) if is_log => from_log(&file, &name, program, options, flags),
        None if is_log => {
            let lines = file
                .values::<Line>()
                .map(|line| Ok(line?.0))
                .collect::<Result<Vec<_>, Failure>>()?;
            let all = || lines.iter().flat_map(|line| line.steps.iter().chain([line]));
            let (has_facts, has_sent) =
                (all().any(|it| it.facts.is_some()), all().any(|it| it.sent.is_some()));
            Ok(Recording {
                has_facts,
                has_sent,
                ..Recording::new(as_written(lines, &name)?, None, &[])
            })
        }
        _ => Ok(Recording::new(traces::read(&file, &name, program, options, flags)?, None, &[])),
    }
}

impl Recording {
    fn new(trace: Trace, fault: Option<StepId>, differences: &[Difference]) -> Self {
        let observed = fault.filter(|_| !differences.is_empty()).map(|at| {
            let mut observed = trace.clone();
            let step = &mut observed[at];
            for Difference { fact, to, missing } in differences {
                let to = to
                    .map(|name| trace.node_traces.indices().find(|node| trace.name(*node) == name));
                match (to, missing) {
                    (None, true) => step.facts.retain(|it| it != fact),
                    (None, false) => step.facts.push(fact.clone()),
                    (Some(to), true) => {
                        step.sent.retain(|it| (Some(it.to), &it.fact) != (to, fact))
                    }
                    (Some(to), false) => step.sent.extend(to.map(|to| Message {
                        to,
                        fact: fact.clone(),
                        arrives: Arrival::InFlight,
                    })),
                }
            }
            step.facts.order();
            step.sent.order();
            observed
        });
        Self { trace, fault, observed, remark: None, has_facts: true, has_sent: true }
    }
}

fn from_vector(
    vector: &Vector,
    name: &str,
    program: Option<&Program>,
    options: &Options,
    flags: &Flags,
) -> Result<Recording, Failure> {
    let trace = match program {
        Some(program) => {
            let plan =
                Plan::new(program, &Source::Saved(vector.steps.clone()), options, &flags.cancel)?;
            Execution::new(
                follow(&plan.interpreter, &plan.schedules[0], &flags.cancel)?,
                &plan.schedules[0],
            )
            .trace
        }
        None => {
            let lines = vector.steps.iter().zip(&vector.replies).map(|(step, reply)| Line {
                node: Some(step.node.clone()),
                step: step.step,
                restarted: Some(step.restarted),
                received: Some(step.received.clone()),
                facts: reply.as_ref().map(|it| it.facts.clone()),
                sent: reply.as_ref().map(|it| {
                    Vec::from_iter(it.sent.iter().filter_map(|sent| {
                        Some(Sent {
                            to: sent.to.as_text()?.as_str().into(),
                            fact: sent.fact.clone(),
                            arrives: None,
                        })
                    }))
                }),
                steps: Vec::new(),
            });
            as_written(lines.collect(), name)?
        }
    };
    let last = vector.steps.last().filter(|_| !vector.differences.is_empty());
    let node = last.and_then(|step| trace.node_traces.position(|it| *it.node == *step.node));
    let fault = node.and_then(|node| trace.last_step(node));
    Ok(Recording::new(trace, fault, &vector.differences))
}

/// The log may have any faults, unless a flag bounds them.
fn from_log(
    file: &JsonFile,
    name: &str,
    program: &Program,
    options: &Options,
    flags: &Flags,
) -> Result<Recording, Failure> {
    let log =
        Log::of_file(program, file, Reading { cancel: flags.cancel.clone(), ..Reading::default() });
    let log =
        log.map_err(|error| flags.cancel.check().map_or_else(Failure::from, |()| error.into()))?;
    let most = |flag, given, needed| if flags.given.has(flag) { given } else { needed };
    let options = &Options {
        lose: most("lose", options.lose, log.losses().count()),
        crash: most("crash", options.crash, program.nodes().len()),
        restart: most("restart", options.restart, log.restarts().count()),
        ..options.clone()
    };
    let judge = |log: Log| verify_log(&log, Semantics::Causal, options, false, &flags.cancel);
    let mut judgement =
        judge(log.clone().complete(log.silent_nodes().next().is_none()).partial(true))?;
    if judgement.accepted() != Verdict::Yes && judgement.under_sz().is_none() {
        judgement = Some(judge(log.partial(true))?)
            .filter(|it| it.accepted() == Verdict::Yes)
            .unwrap_or(judgement);
    }
    if let Some(model) = judgement.under_sz() {
        let remark = format!("No causal run fits {name}, so this is an SZ-model that does.");
        return Ok(Recording { remark: Some(remark), ..Recording::new(model.clone(), None, &[]) });
    }
    let Some((trace, fault)) = judgement.run().filter(|(trace, _)| trace.horizon() > 0) else {
        return Err(Failure::unknown(match judgement.accepted() {
            Verdict::Unknown => {
                format!("no run was found that fits {name}. {}", judgement.reason())
            }
            _ => format!("the run of {name} has no step, or passes {WITNESS_SIZE}"),
        }));
    };
    let remark = match fault {
        Some(at) => Some(format!(
            "{name} is read up to its first fault, at step {} of {}. `verify` says more.",
            at.time,
            trace.name(at.node)
        )),
        None => (!judgement.is_decided())
            .then(|| format!("{name} leaves some steps open, and this is one run that fits it.")),
    };
    let fault = fault.filter(|at| at.time < trace.node_traces[at.node].steps.next_idx());
    Ok(Recording { remark, ..Recording::new(trace.clone(), fault, &judgement.differences()) })
}

/// A line of a log, when there is no program to hold it to.
#[derive(Default, Deserialize)]
#[serde(
    default,
    expecting = "a step: an object with node, step, and any of facts, received and sent"
)]
struct Line {
    node: Option<Name>,
    step: u32,
    restarted: Option<bool>,
    facts: Option<Vec<wire::Fact>>,
    received: Option<Vec<wire::Fact>>,
    sent: Option<Vec<Sent>>,
    steps: Vec<Line>,
}

#[derive(Deserialize)]
struct Sent {
    to: Name,
    fact: wire::Fact,
    arrives: Option<wire::Arrival>,
}

/// What is not written is empty, and each receipt takes the oldest copy.
fn as_written(lines: Vec<Line>, name: &str) -> Result<Trace, Failure> {
    let refuse =
        |cause: &dyn std::fmt::Display| Failure::input(format!("{name} is no log: {cause}"));
    let lines = lines
        .into_iter()
        .flat_map(|mut line| std::mem::take(&mut line.steps).into_iter().chain([line]));
    let (mut steps, mut lengths, mut observes, mut has_arrivals) =
        (Vec::new(), BTreeMap::<Name, u32>::new(), false, false);
    for Line { node, step, restarted, facts, received, sent, steps: _ } in lines {
        let Some(node) = node else { continue };
        if step as usize >= RUN_LENGTH.max {
            return Err(refuse(&format_args!("step {step} passes {RUN_LENGTH}")));
        }
        observes |= facts.is_some() || received.is_some() || sent.is_some();
        let sent = sent.into_iter().flatten().map(|Sent { to, fact, arrives }| {
            has_arrivals |= arrives.is_some();
            lengths.entry(to.clone()).or_insert(1);
            wire::Message { to, fact, arrives: arrives.unwrap_or(Arrival::InFlight.into()) }
        });
        let (sent, received) = (sent.collect(), received.unwrap_or_default());
        lengths.entry(node.clone()).and_modify(|it| *it = (step + 1).max(*it)).or_insert(step + 1);
        steps.push(wire::Step {
            node,
            step,
            restarted: restarted == Some(true),
            facts: facts.unwrap_or_else(|| received.clone()),
            received,
            sent,
        });
    }
    if !observes {
        return Err(refuse(&"no step has `facts`, `received` or `sent`"));
    }
    let written: BTreeSet<_> = steps.iter().map(|it| (it.node.clone(), it.step)).collect_tree();
    let all = lengths
        .into_iter()
        .flat_map(|(node, length)| (0..length).map(move |step| (node.clone(), step)));
    steps.extend(all.filter(|it| !written.contains(it)).map(|(node, step)| wire::Step {
        node,
        step,
        restarted: false,
        facts: Vec::new(),
        received: Vec::new(),
        sent: Vec::new(),
    }));
    let wire = wire::Trace {
        format: wire::Format::First,
        semantics: wire::Semantics::Causal,
        loops: None,
        steps,
    };
    let mut trace = Trace::try_from(wire).map_err(|cause| refuse(&cause))?;
    if !has_arrivals {
        trace.pair();
    }
    Ok(trace)
}
