//! Why a verdict is unknown, or what must be read beside it, each with what to do about it.

use itertools::Itertools;

use super::layout::{self, Document, some_of};
use crate::cancel::Stop;
use crate::data::{Fact, NodeId, Relation};
use crate::limits::VALUE_DEPTH;
use crate::model::trace::Semantics;
use crate::program::Function;
use crate::program::{Program, RuleId, RuleKind};
use crate::query::note::{Extent, Note};
use crate::syntax::{Dialect, Span, counted, listed};

pub(crate) fn sentence(program: &Program, horizon: usize, note: &Note) -> String {
    let name = |node: &NodeId| program.nodes()[*node].value();
    match note {
        Note::NoLasso { growing, closes_at } => {
            let steps = counted(horizon, "step");
            let why = no_lasso(program, growing, *closes_at);
            format!("No run closes into a loop within {steps} a node, so none has an output. {why}")
        }
        Note::PastMaxInt { semantics, rule, max_int } => {
            let mut rules = program.rules().iter().filter(|it| it.span == *rule);
            let nests = rules.any(|it| {
                it.body.bindings.iter().any(|binding| binding.value.nests())
                    || it.head.aggregates().any(|it| it.function == Function::Set)
            });
            let nests = if nests {
                format!(" or nested over {} deep", VALUE_DEPTH.max)
            } else {
                String::new()
            };
            let model = match semantics {
                Semantics::Causal => "a causal run",
                Semantics::Sz => "an SZ-model",
            };
            format!(
                "In {model} the rule {} makes a value past {max_int}{nests}, and such values are not \
                 followed. Bound them with a comparison, or raise `--max-int`.",
                cited(program, *rule)
            )
        }
        Note::SzArithmetic { at, cause } => format!(
            "Arithmetic fails in an SZ-model, though in no causal run, at {}: {cause}. Rule these \
             values out with a comparison, or leave `tolerant` out of `--require`.",
            cited(program, *at)
        ),
        Note::NotFree(relations) => format!(
            "An SZ-model would have another output if it could borrow {} from the future for ever. \
             Such a message is in a queue, or receiving it can lead to sending it again, so that is neither shown nor \
             ruled out. Make these sends end or not depend on their own receipt, or leave \
             `tolerant` out of `--require`.",
            with_lines(program, relations, |kind| matches!(kind, RuleKind::Asynchronous { .. }))
        ),
        Note::MayBorrow(name) => format!(
            "No SZ-model was found that satisfies the body of \"{name}\". But one that borrows a message from the future for ever might, and that is neither shown nor ruled out. Make the sends end, or judge the property without `--semantics sz`."
        ),
        Note::Borrowing(note) => format!(
            "If a message that is sent again and again can be borrowed from the future for ever, \
             this follows. {}",
            sentence(program, horizon, note)
        ),
        Note::StrayCounter => "The rules that the output needs have an SZ-model with another \
            output, but a value that other rules compute keeps it from closing into a loop. Bound \
            that value with a comparison, or raise `--horizon`."
            .to_owned(),
        Note::Unfinished { cleared } => {
            let cleared = cleared.map(|it| {
                format!(" All that is required is settled up to {} a node.", counted(it, "step"))
            });
            format!(
                "While values grow, nothing can be proved of every run.{} `--horizon H` asks only about \
                 runs of up to H steps.",
                cleared.unwrap_or_default()
            )
        }
        Note::Open { questions, cleared, extents } => open(program, questions, *cleared, extents),
        Note::FailsBeyond { question, horizon } => format!(
            "\"{question}\" fails at horizon {horizon}. Give `--horizon {horizon}`, or none, to see the run."
        ),
        Note::InconsistentBeyond => "The program is positive, so by the thesis's Theorem 6.1 it \
            is not consistent either, if it makes finitely many facts. A larger `--horizon` will \
            show two causal runs that differ."
            .to_owned(),
        Note::Deepest(stop) => {
            let remedy = match stop {
                Stop::Timeout => " A larger `--timeout` goes deeper.",
                Stop::Memory => " A larger `--max-memory` goes deeper.",
                Stop::Cancelled => "",
            };
            format!("Horizon {horizon} is the last that was finished: {stop} in the next.{remedy}")
        }
        Note::NodesDiffer { fact, has, lacks, exempt } => format!(
            "The output is a union over nodes: in one run {} ends with {fact} and {} does not. See \
             `--per-node`, or ask for agreement: `{}`",
            name(has),
            name(lacks),
            agreement(program, fact, *lacks, exempt),
        ),
        Note::EmptyOutput(fact) => format!(
            "{fact} holds for a time, but an output has only the facts that hold for ever. If it \
             should count, keep it: {}",
            keeping(program, &[fact.relation])
        ),
        Note::Dormant(rules) | Note::Unused(rules) | Note::Starved(rules) => {
            let when = match note {
                Note::Starved(_) => "on this input, whatever the horizon",
                Note::Unused(_) => "of any causal run",
                _ => "within the horizon, in any causal run",
            };
            let or = if matches!(note, Note::Dormant(_)) { " or a larger `--horizon`" } else { "" };
            let rules = the_rules(program, rules);
            format!(
                "{rules} can fire at no step {when}. Another input{or} may give other verdicts."
            )
        }
        Note::Restless { node, relations, quiet } => format!(
            "In one run the memory of {} in {} still changes at the horizon, after {} with no \
             message. What follows a longer wait is not covered: raise `--horizon`.",
            name(node),
            with_lines(program, relations, |kind| kind == RuleKind::Inductive),
            counted(*quiet, "step"),
        ),
        Note::Transient { fact, node } => format!(
            "{fact} is never persisted. It is ultimate in one run only because {} takes no step \
             there without a message. Persist it, or leave {} out of `#output`.",
            name(node),
            fact.relation,
        ),
        Note::GrowingQueue(relation) => format!(
    "{relation} is sent for ever on a `#fifo`. A run in which that queue grows without end has no lasso at \
     any horizon, and is not covered. Leave out `--horizon` to ask about every run."
),
Note::NoCutAfterNotice => "A cut has a step of every node, so none comes after a detector has told of a crash. To \
     read those steps, write the property with no aggregate and no `flying`, or with `ever` or `finally`.".to_owned(),
Note::FailedFast => {
            "Stopped at the first failure, as `--fail-fast` asks. Without it, what \
            is unknown may be settled."
                .to_owned()
        }
        Note::Vacuous => "`pre` is empty at the end of every run, so no run could fail. Only what \
            a node keeps for ever counts there. The program may need more `--nodes`, or a file \
            with its facts."
            .to_owned(),
    }
}

/// How far the work on some questions got.
fn open(program: &Program, questions: &[String], cleared: usize, extents: &[Extent]) -> String {
    let names = listed(questions.iter().map(|name| format!("\"{name}\"")), "and");
    let searched = (cleared > 0)
        .then(|| format!(" All of up to {} a node has been searched.", counted(cleared, "step")));
    let extents = extents.iter().map(|extent| match *extent {
        Extent::States { states, largest: None } => {
            format!(" The search met {}.", counted(states, "state"))
        }
        Extent::States { states, largest: Some(relation) } => format!(
            " The search met {}, of which the newest differ most in {}.",
            counted(states, "state"),
            with_lines(program, &[relation], |kind| kind != RuleKind::Deductive)
        ),
        Extent::Frames(frames) => format!(" IC3 reached frame {frames}."),
    });
    format!("Still open: {names}.{}", searched.into_iter().chain(extents).join(""))
}

/// The rules, as the subject of a sentence.
fn the_rules(program: &Program, rules: &[RuleId]) -> String {
    let lines = rules.iter().map(|&rule| program.cite(program.rules()[rule].span));
    match rules {
        [rule] => format!("The rule {}", cited(program, program.rules()[*rule].span)),
        _ => format!("The rules at {}", some_of(&lines.unique().collect_vec(), ", ", 6)),
    }
}

/// A property that asks all nodes but the `exempt` to end with the same facts of this one's
/// relation. If too many are exempt to list, it asks that of the node that `lacks` the fact.
fn agreement(program: &Program, fact: &Fact, lacks: NodeId, exempt: &[NodeId]) -> String {
    const MOST_EXEMPT: usize = 3;
    let name = |node: NodeId| program.nodes()[node].value().literal();
    let args = (1..=fact.args.len()).map(|column| format!("v{column}"));
    let atom = format!("{}({})", fact.relation, args.format(", "));
    if exempt.len() > MOST_EXEMPT {
        return format!("#never finally {atom}@x, not {atom}@{}.", name(lacks));
    }
    let others = exempt.iter().map(|&node| format!(", y != {}", name(node))).join("");
    format!("#never finally {atom}@x, not {atom}@y, Id(y)@y{others}.")
}

fn no_lasso(program: &Program, growing: &[Relation], closes_at: Option<usize>) -> String {
    match (growing, closes_at) {
        ([], Some(enough)) => format!("The horizon is too small: try `--horizon {enough}`."),
        ([], None) => "The horizon may be too small: raise `--horizon`.".to_owned(),
        _ => format!(
            "Memory in {} still changes well past the horizon. If it grows for ever, bound it with \
             a comparison; if it comes to rest, raise `--horizon`.",
            with_lines(program, growing, |kind| kind != RuleKind::Deductive)
        ),
    }
}

/// How the program's dialect keeps the relations, as the end of a sentence.
pub(super) fn keeping(program: &Program, relations: &[Relation]) -> String {
    let relations = relations.iter().join(", ");
    match program.dialect() {
        Dialect::Native => format!("`#persist {relations}.`"),
        Dialect::Molly => format!("give {relations} an `@next` rule."),
        Dialect::Transducer => format!("insert {relations} into a relation in `#memory`."),
    }
}

/// Says that a limit ended the explaining of a report, if one did.
pub(crate) fn unexplained(stopped: Option<Stop>) -> Document {
    layout::notes(stopped.map(|stop| format!("Some explanations are left out: {stop}.")))
}

/// The limit that ended the work, and the flag that raises it.
pub(crate) fn limit(stop: Stop) -> String {
    match stop {
        Stop::Timeout => format!("{stop}; raise `--timeout`"),
        Stop::Memory => format!("{stop}; raise `--max-memory`"),
        Stop::Cancelled => stop.to_string(),
    }
}

/// The same for a search, which a smaller horizon makes easier.
pub(crate) fn stopped(stop: Stop) -> String {
    limit(stop) + if stop == Stop::Cancelled { "" } else { ", or lower `--horizon`" }
}

/// The same for a report that has no horizon.
pub(crate) fn stopped_unbounded(stop: Stop) -> String {
    let remedy = if stop == Stop::Cancelled {
        ""
    } else {
        ", or ask about short runs with `check --horizon H`"
    };
    format!("Stopped early: {}{remedy}.", limit(stop))
}

/// The sentence for a report that a limit has cut short.
pub(crate) fn stopped_early(stop: Stop) -> String {
    format!("Stopped early: {}.", stopped(stop))
}

pub(crate) fn cited(program: &Program, span: Span) -> String {
    format!("`{}` ({})", program.quote(span), program.cite(span))
}

/// The relations, each with the lines of its rules of one kind.
fn with_lines(program: &Program, relations: &[Relation], of_kind: fn(RuleKind) -> bool) -> String {
    let described = relations.iter().map(|&relation| {
        let rules = program.rules().iter();
        let rules = rules.filter(|rule| rule.head.relation == relation && of_kind(rule.kind));
        let lines: Vec<_> = rules.map(|rule| program.cite(rule.span)).collect();
        match lines[..] {
            [] => relation.to_string(),
            _ => format!("{relation} ({})", some_of(&lines, ", ", 2)),
        }
    });
    listed(described, "and")
}
