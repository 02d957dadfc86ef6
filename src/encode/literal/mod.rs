//! pure(P) and pure_SZ(P), rule for rule as in the thesis (5.5 and 6.5.1.1), on bounded timestamps.
//!
//! This is the executable specification: it takes no shortcut, and grounds to (nodes × horizon)³
//! rules. What is the same for every program is in `encodings/`.

macro_rules! encoding {
    ($name:literal) => {
        include_str!(concat!("../../../encodings/", $name, ".lp"))
    };
}

mod body;
mod decode;
mod environment;
mod names;
mod relation;
mod rule;
mod writer;

use std::collections::BTreeSet;

pub(crate) use self::decode::decode;
pub(crate) use self::names::Names;

use self::body::Place;
use self::writer::Writer;
use super::{Bounds, Goal, Question};
use crate::asp::Literal::Holds;
use crate::asp::{Term, Text};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Auxiliary, Ordered};
use crate::ground::{Channels, free_channels};
use crate::limits::VALUE_DEPTH;
use crate::model::trace::Semantics;
use crate::program::{Feature, Mode, OFTEN, Program, Property, ViewRules};

/// The three conditions that let the loops of a lasso repeat for ever.
pub(crate) const LASSO_CONDITIONS: [&str; 3] =
    [encoding!("lasso_memory"), encoding!("lasso_fairness"), encoding!("lasso_borrowing")];

/// Whether a program, and a goal, with this feature can be rewritten.
pub(crate) fn handles(feature: Feature) -> bool {
    use Feature::*;
    match feature {
        Negation | Aggregates | Arithmetic | GrowingValues | Memory | Messages | TimedInput
        | Compounds | LooseChannels | ViewRules | Flying | Choice | Fairness | Serial | Queues
        | Lossy | Duplicating | Restarts | Replays | Detector | ReliableNodes => true,
        Assertion => false,
    }
}

/// The program whose stable models are the windows that `question` asks for.
pub(crate) fn rewrite(
    program: &Program,
    names: &Names,
    bounds: Bounds,
    question: Question,
    cancel: &CancelToken,
) -> Result<Text, Stop> {
    let Question { semantics, faults, goal } = question;
    assert_eq!(program.unhandled(goal.property(), handles), None);
    let (causal, lasso) = (semantics == Semantics::Causal, goal.on_lassos(program));
    let writer = &mut Writer::new(program, names);
    writer.heading(format!(
        "{} on bounded timestamps. Numbers in brackets are rules of Ameloot's thesis; r_T is the relation T.",
        if causal { "pure(P)" } else { "pure_SZ(P)" },
    ));
    writer.constant("horizon", bounds.horizon);
    relation::input(writer, lasso, cancel)?;
    writer.encoding(encoding!("window"));
    if causal {
        writer.encoding(encoding!("causality"));
    }
    for id in program.rules().indices() {
        rule::rewrite(writer, id, semantics, lasso);
    }
    let borrows = !causal && (lasso || program.is_loose());
    let free = match borrows && !program.is_loose() {
        true => free_channels(program, bounds.horizon, bounds.max_int, cancel)?,
        false => Channels::new(),
    };
    for (relation, signature) in program.relations().iter().filter(|(_, s)| s.message) {
        if signature.marks.detector {
            continue;
        }
        relation::deliver(writer, *relation, semantics);
        if borrows {
            relation::borrow(writer, *relation, signature.free || program.is_loose(), &free);
        }
    }

    let property = goal.property().map(|id| &program.properties()[id]);
    expose_facts(writer, property);
    add_value_rules(writer, property, bounds);
    if lasso {
        add_lasso(writer, causal);
    } else if borrows {
        writer.encoding(encoding!("loose_window"));
        writer.encoding(encoding!("from_beyond"));
        writer.constant("often", OFTEN);
    }
    environment::add(writer, faults, [causal, lasso, lasso && (causal || !program.is_loose())]);
    add_goal(writer, goal, bounds);
    Ok(std::mem::take(&mut writer.text))
}

fn expose_facts(writer: &mut Writer<'_>, property: Option<&Property>) {
    writer.heading("The facts of the trace");
    let derived = writer.program.relations().iter().filter(|(_, s)| s.derived).map(|(r, _)| *r);
    let read = property.iter().flat_map(|property| property.reads());
    for relation in derived.chain(read).collect_tree::<BTreeSet<_>>() {
        relation::expose(writer, relation);
    }
}

fn add_value_rules(writer: &mut Writer<'_>, property: Option<&Property>, bounds: Bounds) {
    let mut features = writer.program.features();
    features.extend(property.into_iter().flat_map(Property::features));
    if features.contains(&Feature::Arithmetic) {
        writer.encoding(encoding!("arithmetic"));
    }
    if features.contains(&Feature::Aggregates) {
        writer.encoding(encoding!("aggregates"));
    }
    if features.contains(&Feature::Compounds) {
        writer.encoding(encoding!("compounds"));
    }
    if features.contains(&Feature::GrowingValues) {
        writer.encoding(encoding!("max_int"));
        writer.constant("max_depth", VALUE_DEPTH.max);
        writer.constant("max_int", bounds.max_int as usize);
    }
}

fn add_lasso(writer: &mut Writer<'_>, causal: bool) {
    writer.encoding(encoding!("lasso"));
    LASSO_CONDITIONS.into_iter().for_each(|condition| writer.encoding(condition));
    if !causal {
        writer.encoding(encoding!("ample"));
        writer.encoding(encoding!("from_beyond"));
    }
}

fn add_goal(writer: &mut Writer<'_>, goal: Goal, bounds: Bounds) {
    let program = writer.program;
    writer.encoding(match goal {
        Goal::Arithmetic => encoding!("goal_arithmetic"),
        Goal::PastMaxInt => encoding!("goal_max_int"),
        Goal::Outputs | Goal::Prefixes | Goal::Property(_) | Goal::PropertyArithmetic(_) => {
            encoding!("goal_clean")
        }
    });
    match goal {
        Goal::Outputs => {
            writer.heading("The output (6.4)");
            for (relation, _) in program.relations().iter().filter(|(_, s)| s.output) {
                relation::output(writer, *relation, bounds.per_node);
            }
            writer.encoding(encoding!("outputs"));
        }
        Goal::Prefixes => writer.encoding(encoding!("prefix")),
        Goal::Property(id) => {
            add_property(writer, &program.properties()[id], ["satisfied", "undecidable"])
        }
        Goal::PropertyArithmetic(id) => {
            add_property(writer, &program.properties()[id], ["decidable", "satisfied"])
        }
        Goal::Arithmetic | Goal::PastMaxInt => {}
    }
}

/// `matched` is derived where the body holds, and `failed` where its arithmetic fails.
fn add_property(writer: &mut Writer<'_>, property: &Property, [matched, failed]: [&str; 2]) {
    writer.encoding(match property.mode {
        Mode::Now if property.is_at_cut() => encoding!("view_cut"),
        Mode::Now => encoding!("view_now"),
        Mode::Whenever => encoding!("view_steps"),
        Mode::Ever => encoding!("view_ever"),
        Mode::Finally => encoding!("view_finally"),
        Mode::Recurring => encoding!("view_recurring"),
    });
    writer.source(property.span);
    let body = match &property.view_rules {
        None => body::rewrite(writer, &property.body, Place::View, "property", failed).literals,
        Some(view_rules) => {
            add_view_rules(writer, property, view_rules, failed);
            vec![Holds(rule::in_view(ViewRules::goal().relation, vec![Term::Int(0)]))]
        }
    };
    writer.rule(Term::constant(matched), body, "property");
    writer.encoding(encoding!("goal_property"));
}

fn add_view_rules(
    writer: &mut Writer<'_>,
    property: &Property,
    view_rules: &ViewRules,
    failed: &str,
) {
    let rules = view_rules.program.rules();
    for relation in property.flying() {
        let columns =
            (1..=writer.program.signature(relation).arity).map(|at| Term::Var(format!("W{at}")));
        let head = rule::in_view(
            relation.auxiliary(Auxiliary::Flying),
            [Term::var("Y")].into_iter().chain(columns).collect(),
        );
        let flying = relation::with_fact(
            "flying",
            &["Y"],
            &relation::atom(writer, names::PLAIN, relation, &[]),
        );
        writer.rule(head, [Holds(flying)], "property");
    }
    if property.mode == Mode::Whenever {
        let head =
            rule::in_view(ViewRules::relation("follows"), vec![Term::var("A"), Term::var("B")]);
        writer.rule(head, [Holds(relation::fixed("follows", &["A", "B"]))], "property");
    }
    if rules.iter().any(|rule| rule.head.has_aggregate()) {
        let body =
            ["undefined_sum", "of_property"].map(|name| Holds(relation::fixed(name, &["G"])));
        writer.rule(Term::constant(failed), body, "property");
    }
    for (number, view_rule) in rules.iter().enumerate() {
        rule::rewrite_in_view(writer, view_rule, number + 1, failed);
    }
}
