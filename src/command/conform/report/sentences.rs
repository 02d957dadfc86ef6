//! What went wrong with a runtime, in words.

use crate::command::conform::{Breakdown, Execution, Findings, Outcome, Trial};
use crate::model::trace::Semantics;
use crate::query::check::Note;
use crate::render::difference::{cause, subject};
use crate::render::notes;
use crate::syntax::printable;

/// The most characters that are quoted from a runtime.
const LONGEST_QUOTE: usize = 200;

/// Why a program did not pass, or `None` if it did.
pub(super) fn reason(findings: &Findings) -> Option<String> {
    match &findings.outcome {
        Outcome::Agrees => past_max_int(&findings.trial),
        Outcome::Broke(cause, execution) => Some(breakdown(cause, &last_step(execution))),
        Outcome::Differs(mismatch) => {
            let (difference, why) = mismatch.differences.first()?;
            let side = if difference.missing { "lacks" } else { "has an extra" };
            let why = cause(findings.trial.program(), difference, *why);
            let place = last_step(&mismatch.execution);
            Some(format!("At {place} the runtime {side} {}. {why}", subject(difference)))
        }
    }
}

pub(crate) fn past_max_int(trial: &Trial) -> Option<String> {
    let (rule, max_int) = (trial.plan.cut_by?, trial.max_int);
    let note = Note::PastMaxInt { semantics: Semantics::Causal, rule, max_int };
    Some(notes::sentence(trial.program(), 0, &note))
}

pub(super) fn last_step(execution: &Execution) -> String {
    let last = execution.order.last();
    last.map_or("`init`".into(), |at| {
        format!("step {} of {}", at.time, execution.trace.name(at.node))
    })
}

/// `place` is the request that the runtime was dealing with.
pub(super) fn breakdown(breakdown: &Breakdown, place: &str) -> String {
    match breakdown {
        Breakdown::Hang(time) => format!(
            "The runtime hangs at {place}: it gave no reply within {} s. It must flush each reply \
             with its line end, and exit after `end`. If it is only slow, raise `--reply-timeout`.",
            time.as_secs_f64()
        ),
        Breakdown::Death(how) => format!("The runtime {how} at {place}."),
        Breakdown::Garbage { line, cause } => format!(
            "At {place} the runtime printed `{}`, which is no valid reply: {}. Standard output is \
             for one reply to each request; write anything else to standard error.",
            quoted(line),
            quoted(cause)
        ),
        Breakdown::Unsupported(what) => format!("The runtime says unsupported: {}.", quoted(what)),
        Breakdown::NothingObserved => {
            "The runtime's `observe` lists no relation that heads a rule, so no fact could be checked."
                .to_owned()
        }
        Breakdown::NothingCompared => {
            "No relation in the runtime's `observe` ever had a fact, and no message was sent, so \
             nothing was compared. Observe a relation that has facts."
                .to_owned()
        }
        Breakdown::Stopped(stop) => format!("Stopped early: {}.", notes::stopped(*stop)),
    }
}

fn quoted(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}
