//! Reads what `--fact` and `--at` say.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::cli::status::Failure;
use crate::data::{NodeId, Pattern, Relation, Time, Value};
use crate::model::interpreter::Situation;
use crate::model::trace::{StepId, Trace};
use crate::program::Program;
use crate::render::layout::some_of;
use crate::syntax::ast::{Atom, Expr, ExprKind, StatementKind};
use crate::syntax::{Findings, Source, counted, nearest, parse, printable};

/// A fact as a program writes it, with `_` for any value. A name alone stands for any fact of that
/// relation.
pub(super) fn pattern(program: &Program, text: &str) -> Result<Pattern, Failure> {
    let refuse = |cause: String| Failure::input(format!("--fact {}: {cause}", printable(text)));
    let malformed = || refuse("write one fact, such as `T()`, `vote(a, 1)` or `vote(a, _)`".into());
    let atom = atom(text).ok_or_else(malformed)?;
    let name = atom.relation.text.as_str();
    let relation = if name == "All" { Relation::node() } else { Relation::new(name) };
    let arity = program.relations().get(&relation).map(|signature| signature.arity);
    let arity = arity.ok_or_else(|| {
        let near = nearest(
            name,
            program
                .relations()
                .keys()
                .filter(|it| it.as_auxiliary().is_none())
                .map(|relation| relation.name()),
        );
        let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        refuse(format!("the program has no relation `{name}`{hint}"))
    })?;
    if atom.args.is_empty() {
        return Ok(Pattern { relation, args: vec![None; arity] });
    }
    if atom.args.len() != arity {
        return Err(refuse(format!("`{name}` takes {}", counted(arity, "argument"))));
    }
    let args = atom.args.iter().map(|arg| {
        if matches!(arg.kind, ExprKind::Any) { Some(None) } else { value(arg).map(Some) }
    });
    let args = args.collect::<Option<_>>();
    let args = args.ok_or_else(|| {
        refuse(
            "an argument is a 32-bit integer, a string, a tuple or set of such values, or `_`"
                .into(),
        )
    })?;
    Ok(Pattern { relation, args })
}

fn value(expr: &Expr) -> Option<Value> {
    let values = |items: &[Expr]| items.iter().map(value).collect::<Option<Vec<_>>>();
    match &expr.kind {
        ExprKind::Int(number) => i32::try_from(*number).ok().map(Value::Int),
        ExprKind::Str(text) | ExprKind::Name(text) => Some(Value::Str(*text)),
        ExprKind::Tuple(items) => Some(Value::tuple(&values(items)?)),
        ExprKind::Set(items) => Some(Value::set(values(items)?)),
        _ => None,
    }
}

fn atom(text: &str) -> Option<Atom> {
    let source = Source::new("--fact", format!("{}.", text.trim().trim_end_matches(['.', ';'])));
    let mut errors = Findings::default();
    match parse(0, &source, &mut errors).into_iter().exactly_one().ok()?.kind {
        StatementKind::Fact(atom) if atom.suffix.is_none() && errors.is_empty() => Some(atom),
        _ => None,
    }
}

/// The step that `NODE:STEP` names. What it leaves out is that of the `fault`, or else of the latest step at
/// which the fact holds. If there is none, the result has the last step of each node, and at least one.
pub(super) fn steps(
    program: &Program,
    trace: &Trace,
    pattern: &Pattern,
    text: Option<&str>,
    fault: Option<StepId>,
) -> Result<Vec<StepId>, Failure> {
    let text = text.map(str::trim);
    let refuse = |cause| Failure::input(format!("--at {}: {cause}", printable(text.unwrap_or(""))));
    let (node, time) = text.map(|text| place(trace, text)).transpose().map_err(refuse)?.unzip();
    let steps = trace.steps().map(|(at, _)| at).filter(|at| {
        node.is_none_or(|node| node == at.node) && time.flatten().is_none_or(|time| time == at.time)
    });
    let holds = |at: StepId| Situation { program, trace, at }.holds(pattern);
    let steps = steps.collect_vec();
    let held = || {
        steps.iter().copied().filter(|at| holds(*at)).max_by_key(|at| (Reverse(at.node), at.time))
    };
    let chosen = match fault.filter(|at| steps.contains(at)).or_else(held) {
        Some(at) => vec![at],
        None => steps.chunk_by(|a, b| a.node == b.node).filter_map(<[_]>::last).copied().collect(),
    };
    Some(chosen).filter(|it| !it.is_empty()).ok_or_else(|| {
        refuse(match trace.node_traces[node.unwrap_or(NodeId::new(0))].steps.len() {
            0 => "that node takes no step in the trace".to_owned(),
            steps => format!("the trace has steps 0 to {} of that node", steps - 1),
        })
    })
}

fn place(trace: &Trace, text: &str) -> Result<(NodeId, Option<Time>), String> {
    // A name may be written as it is, or as a report quotes it.
    let find = |name: &str| {
        trace.node_traces.position(|node_trace| {
            node_trace.node == name || Value::Str(node_trace.node).to_string() == name
        })
    };
    let time = |text: &str| match text.trim().parse() {
        Ok(time) => Ok(Some(Time::from_raw(time))),
        Err(_) => Err("write a node, `:` and a step, such as `a:3`".to_owned()),
    };
    let unknown = || {
        let names = trace.node_traces.indices().map(|node| trace.name(node)).collect_vec();
        format!("write NODE:STEP, where NODE is one of {}", some_of(&names, ", ", 10))
    };
    match (find(text), text.rsplit_once(':')) {
        (Some(node), _) => Ok((node, None)),
        (None, Some((name, step))) => Ok((find(name.trim()).ok_or_else(unknown)?, time(step)?)),
        (None, None) if trace.node_traces.len() == 1 => {
            Ok((NodeId::new(0), time(text).map_err(|_| unknown())?))
        }
        (None, None) => Err(unknown()),
    }
}
