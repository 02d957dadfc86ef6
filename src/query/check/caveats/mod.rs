//! Notes that keep a reader from taking a true verdict for more than it says.

mod disagreement;
mod dormant;
mod restless;

use std::collections::BTreeSet;

use super::{Note, Report, Subject, Verdict, Witnessed};
use crate::cancel::CancelToken;
use crate::data::Ordered;

use crate::model::interpreter::Interpreter;
use crate::model::random;
use crate::model::trace::{NodeTrace, Semantics, Step, Trace};
use crate::program::RuleKind;
use crate::query::Options;
use crate::syntax::Dialect;

/// At most this many random runs are looked at, with this many steps, facts and messages in all.
const RANDOM_RUNS: u64 = 16;
const RANDOM_SIZE: usize = 10_000;

/// The notes on a finished report. Stopped work gives fewer, never wrong ones. Only with
/// `searches` does it look at more runs than the report has.
pub(super) fn of(
    report: &Report,
    options: &Options,
    searches: bool,
    cancel: &CancelToken,
) -> Vec<Note> {
    // A Molly program keeps each node's own input in its outputs, and asks for agreement in `post`.
    let may_differ = report.program.dialect() == Dialect::Molly
        || !report.questions.is_asked(Subject::Consistent);
    let seen = if may_differ { None } else { seen_disagreement(report, options, cancel) };
    let sole = report.causal.listed.first().filter(|_| report.consistent == Verdict::Yes);
    let usual = sole.filter(|found| {
        seen.is_none()
            && !may_differ
            && !report.per_node
            && report.program.nodes().len() > 1
            && !found.output.entries().is_empty()
    });
    let emptiness = sole.and_then(|found| emptiness(report, found));
    let mut notes = Vec::from_iter(
        [seen, transience(report), emptiness, growing_queue(report), missing_cuts(report)]
            .into_iter()
            .flatten(),
    );
    if searches && rests_on_horizon(report) {
        notes.extend(searched(report, usual.map(|found| &found.witness), options, cancel));
    }
    dormant::drop_shown(&mut notes, report);
    notes
}

/// The notes that need more runs than the report has.
fn searched(
    report: &Report,
    usual: Option<&Trace>,
    options: &Options,
    cancel: &CancelToken,
) -> Vec<Note> {
    let mut runs: Vec<_> = causal_witnesses(report).cloned().collect();
    let interpreter = Interpreter::new(&report.program, options.max_int(&report.program));
    add_random(&mut runs, &interpreter, options, cancel);
    let is_bounded = report.has_horizon && !report.bounded.is_empty();
    let notes = [
        usual.and_then(|run| disagreement::beyond(&interpreter, run, options, cancel)),
        dormant::note(&interpreter, &runs, options, report.has_horizon, cancel),
        is_bounded.then(|| restless::note(&interpreter, &runs, report.horizon, cancel)).flatten(),
    ];
    notes.into_iter().flatten().collect()
}

/// Each run is taken to cost what the one before it did.
fn add_random(
    runs: &mut Vec<Trace>,
    interpreter: &Interpreter,
    options: &Options,
    cancel: &CancelToken,
) {
    let (horizon, faults, mut spent) =
        (options.horizon, options.faults().on_windows(interpreter.program()), 0);
    for seed in 0..RANDOM_RUNS {
        spent += runs.last().map_or(0, |run| run.size() * horizon / run.horizon().max(1));
        if spent > RANDOM_SIZE || cancel.check().is_err() {
            return;
        }
        let run = random::run(interpreter, seed, horizon, faults, cancel);
        runs.extend(run.map(|run| run.trace));
    }
}

/// Whether some verdict has no witness, so that a larger horizon could overturn it.
fn rests_on_horizon(report: &Report) -> bool {
    let mut properties = report.properties.iter();
    report.consistent == Verdict::Yes
        || properties.any(|judged| judged.holds != Verdict::Unknown && judged.witness.is_none())
}

fn causal_witnesses(report: &Report) -> impl Iterator<Item = &Trace> {
    let outputs = report.causal.listed.iter().map(|found| &found.witness);
    let witnesses = report.properties.iter().filter_map(|judged| judged.witness.as_ref());
    outputs.chain(witnesses.filter(|trace| trace.semantics == Semantics::Causal))
}

fn seen_disagreement(report: &Report, options: &Options, cancel: &CancelToken) -> Option<Note> {
    let lassos = causal_witnesses(report).filter(|trace| trace.is_lasso() && !report.per_node);
    disagreement::among(report, &lassos.collect::<Vec<_>>(), options, cancel)
}

/// The one output is empty, though a fact of an output relation holds for a time.
fn emptiness(report: &Report, sole: &Witnessed) -> Option<Note> {
    sole.output.entries().is_empty().then_some(())?;
    let mut facts = sole.witness.steps().flat_map(|(_, step)| &step.facts);
    // Memory that goes round in the loop is meant to, and to keep it would stop that.
    let (program, node_traces) = (&report.program, &sole.witness.node_traces);
    let inductive = program.rules().iter().filter(|rule| rule.kind == RuleKind::Inductive);
    let remembered: BTreeSet<_> = inductive.map(|rule| rule.head.relation).collect_tree();
    let recurring =
        node_traces.iter().flat_map(looped).flat_map(|step| &step.facts).map(|fact| fact.relation);
    let cycling: BTreeSet<_> =
        recurring.filter(|relation| remembered.contains(relation)).collect_tree();
    let fact = facts.find(|fact| {
        program.signature(fact.relation).output && !cycling.contains(&fact.relation)
    })?;
    Some(Note::EmptyOutput(fact.clone()))
}

fn growing_queue(report: &Report) -> Option<Note> {
    let program = &report.program;
    let on_lassos =
        report.properties.iter().filter(|it| it.holds != Verdict::Unknown && it.witness.is_none());
    let on_lassos =
        on_lassos.map(|it| it.property).filter(|id| program.properties()[*id].mode.on_lassos());
    let consistent = (report.consistent == Verdict::Yes).then_some(Subject::Consistent);
    on_lassos
        .map(Subject::Property)
        .chain(consistent)
        .find(|subject| !report.is_unbounded(*subject))?;
    let steps = causal_witnesses(report).flat_map(|trace| &trace.node_traces).flat_map(looped);
    let mut sent = steps.flat_map(|step| &step.sent).map(|message| message.fact.relation);
    sent.find(|it| program.marks(*it).queue.is_some() && !program.marks(*it).lossy)
        .map(Note::GrowingQueue)
}

fn missing_cuts(report: &Report) -> Option<Note> {
    let mut unmet =
        report.properties.iter().filter(|it| it.holds != Verdict::Unknown && it.witness.is_none());
    let has_notices = report.faults.on_windows(&report.program).crash > 0;
    (has_notices && unmet.any(|it| report.program.properties()[it.property].is_at_cut()))
        .then_some(Note::NoCutAfterNotice)
}

/// A fact that tells two outputs apart only because its node never takes a step without a message.
fn transience(report: &Report) -> Option<Note> {
    let (program, [left, right]) = (&report.program, report.counterexample.as_ref()?);
    let persisted = program.rules().iter().filter(|rule| rule.kind == RuleKind::Inductive);
    let persisted: Vec<_> = persisted.map(|rule| rule.head.relation).collect();
    let is_output = |relation| program.signature(relation).output;
    [(left, right), (right, left)].into_iter().find_map(|(has, lacks)| {
        let mut own = has.witness.output_beyond(&lacks.output, is_output, report.per_node);
        let (node, fact) = own.find(|&(node, fact)| {
            !persisted.contains(&fact.relation)
                && looped(&has.witness.node_traces[node]).all(|step| !step.received.is_empty())
                && looped(&lacks.witness.node_traces[node])
                    .any(|step| step.facts.binary_search(fact).is_ok())
        })?;
        Some(Note::Transient { fact: fact.clone(), node })
    })
}

fn looped(node_trace: &NodeTrace) -> impl Iterator<Item = &Step> {
    node_trace.loop_start.into_iter().flat_map(|start| &node_trace.steps[start..])
}
