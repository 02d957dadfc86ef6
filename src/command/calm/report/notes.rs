//! What must be read beside the verdicts of `calm`.

use itertools::Itertools;

use super::evidence;
use crate::cancel::Stop;
use crate::command::calm::scope::Scope;
use crate::command::calm::scope::extent::Extent;
use crate::command::calm::scope::probe::Probe;
use crate::command::calm::verdicts::{Basis, Findings, Gap};
use crate::data::Value;
use crate::render::layout::some_of;
use crate::render::notes;
use crate::syntax::listed;

/// A fixed word for its kind, and its text.
type Remark = (&'static str, String);

pub(super) fn remarks(findings: &Findings) -> Vec<Remark> {
    let scope = &findings.scope;
    let (program, horizon) = (scope.program(), scope.options.horizon);
    let kind = crate::render::json::kind;
    let doubts = findings.judgements.values().filter_map(|one| one.doubt.as_ref());
    let doubts = doubts.flat_map(|doubt| {
        let input = evidence::input(&doubt.program);
        doubt.notes.iter().map(move |note| {
            let sentence = notes::sentence(program, horizon, note);
            (kind(note), format!("On the input {input}: {sentence}"))
        })
    });
    let gaps = findings.judgements.values().filter_map(|one| match &one.basis {
        Basis::Lacking(lacking) => gap(scope, lacking),
        _ => None,
    });
    let properties = "`calm` does not judge `#never`, `#sometimes` or `#require`; `check` does.";
    let others = [
        discarded(scope).map(|text| ("discarded-nodes", text)),
        dormant(findings),
        scope.context.has_properties.then(|| ("unjudged-properties", properties.to_owned())),
        findings.stopped.map(|stop| ("stopped", stopped(stop))),
    ];
    doubts.chain(gaps).chain(others.into_iter().flatten()).unique().collect()
}

/// That `--nodes` replaces nodes which the program names, if it does.
pub(crate) fn discarded(scope: &Scope) -> Option<String> {
    let names = scope.context.discarded.iter().map(|name| Value::from(name.as_str())).collect_vec();
    (!names.is_empty()).then(|| {
        format!(
            "`--nodes` discards {}, which the program names, so a message to such a node is \
             dropped and the verdicts are not those of the file's network. Leave out `--nodes`.",
            some_of(&names, ", ", 6)
        )
    })
}

/// `None` where another note has the cause.
fn gap(scope: &Scope, gap: &Gap) -> Option<Remark> {
    Some(match gap {
        Gap::DiscardedNodes | Gap::OnlyLassos | Gap::Stopped => return None,
        Gap::OneNetwork => ("one-network", one_network(scope)),
        Gap::Horizon => (
            "horizon",
            "More steps go on mattering: a node keeps changing with no message, or a rule waits \
             for a later step than was tried. Give `--horizon H` to judge the runs of H steps."
                .into(),
        ),
        Gap::EmptyOutput { enough } => {
            let advice = enough.map_or("Or the scope is too small.".into(), |enough| {
                format!("More rules fire with {}.", flags(scope, enough))
            });
            let text = "The output is empty on every input in scope, so nothing was compared. An \
                output has only the facts that hold for ever, which `#persist` sees to.";
            ("empty-output", format!("{text} {advice}"))
        }
        Gap::NothingToLose => {
            let more = if scope.extent.max_facts.is_some() { " or `--max-facts`" } else { "" };
            let text =
                "A monotone class is tested only where Q(I) has a fact, and I ∪ J is in scope.";
            ("nothing-to-lose", format!("{text} Raise `--values`{more}."))
        }
        Gap::Unreached { probe, enough } => {
            let advice = match enough {
                Some(enough) => format!("It takes {}", flags(scope, *enough)),
                None => {
                    "It may take more values than were tried: give enough with `--values`".into()
                }
            };
            let subject = unmatched(scope, *probe);
            ("unreached", format!("{subject} {advice}, and `--max-facts` keeps that scope small."))
        }
        Gap::Refuted { source, premise, conclusion } => (
            "beyond-scope",
            format!(
                "The program is not {premise} on some larger scope or horizon: if it were on all, \
                 it would be {conclusion} ({source})."
            ),
        ),
    })
}

/// The flags that turn the scope into one of a `larger` extent.
fn flags(scope: &Scope, larger: Extent) -> String {
    let values =
        (larger.values > scope.extent.values).then(|| format!("--values {}", larger.values));
    let nodes = larger.nodes.filter(|_| larger.nodes > scope.extent.nodes);
    format!("`{}`", values.into_iter().chain(nodes.map(|most| format!("--nodes {most}"))).join(" "))
}

fn one_network(scope: &Scope) -> String {
    let cause = match scope.program().nodes().len() {
        1 => "The scope has one node, so nothing is distributed.",
        _ => "The scope has one network.",
    };
    let advice = format!(" `--nodes {}` compares several.", scope.program().nodes().len().max(2));
    format!("{cause}{}", if scope.takes_nodes() { &advice } else { "" })
}

fn cite(scope: &Scope, probe: Probe) -> String {
    let (program, span) = probe.place(scope);
    format!("{}{}", program.cite(span), if probe.in_spec { " of the specification" } else { "" })
}

fn unmatched(scope: &Scope, probe: Probe) -> String {
    let (program, span) = probe.place(scope);
    let (subject, verb) =
        if probe.failing.is_some() { ("condition", "fails") } else { ("rule", "fires") };
    let (quoted, line) = (program.quote(span), cite(scope, probe));
    format!("The {subject} `{quoted}` ({line}) {verb} on no input in scope.")
}

fn dormant(findings: &Findings) -> Option<Remark> {
    let scope = &findings.scope;
    let lines = findings.dormant.iter().map(|probe| cite(scope, *probe)).unique().collect_vec();
    let subject = match findings.dormant[..] {
        [] => return None,
        [only] => unmatched(scope, only),
        _ => format!("The rules at {} fire on no input in scope.", some_of(&lines, ", ", 6)),
    };
    // What was left to its default has been raised already.
    let given = [
        (!scope.context.default_values).then_some("`--values`"),
        (scope.extent.nodes.is_some() && !scope.context.default_nodes && scope.takes_nodes())
            .then_some("`--nodes`"),
        scope.extent.max_facts.map(|_| "`--max-facts`"),
        (!scope.context.default_horizon).then_some("`--horizon`"),
    ];
    Some(match listed(given.into_iter().flatten(), "or").as_str() {
        "" => ("dormant-rule", subject),
        flags => ("dormant-rule", format!("{subject} A larger {flags} may give other verdicts.")),
    })
}

fn stopped(stop: Stop) -> String {
    let advice = match stop {
        Stop::Cancelled => "",
        _ => " A smaller scope needs less, and `--shard` splits the work.",
    };
    format!("{}{advice} A witness may not be the smallest.", notes::stopped_early(stop))
}
