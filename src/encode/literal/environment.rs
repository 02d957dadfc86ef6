//! What the directives and the faults add to pure(P). Each relation says which of its facts are marked,
//! and a file of `encodings/` says what a mark means.

use super::names::PLAIN;
use super::relation::{atom, fixed, with_fact};
use super::writer::Writer;
use crate::asp::Literal::Holds;
use crate::asp::Term;
use crate::data::{Auxiliary, Relation};
use crate::model::Network;
use crate::program::{Feature, Marks};

/// `closes_queues` is for a lasso that is not loose.
pub(super) fn add(
    writer: &mut Writer<'_>,
    faults: Network,
    [causal, lasso, closes_queues]: [bool; 3],
) {
    let (program, Network { lose, crash, restart }) = (writer.program, faults);
    assert!(restart == 0 || program.restarts(), "the rules have no restarts");
    for relation in program.marked(|it| it != Marks { durable: it.durable, ..Marks::default() }) {
        mark(writer, relation, lasso);
    }
    let features = program.features();
    let uses = |feature| features.contains(&feature);
    let chooses = program.choice_rules().any(|(rule, _)| !rule.is_optional());
    let parts = [
        (chooses, encoding!("choose"), None),
        (uses(Feature::Fairness) && lasso, encoding!("lasso_choices"), None),
        (uses(Feature::Serial), encoding!("serial"), None),
        (uses(Feature::Queues), encoding!("queues"), None),
        (uses(Feature::Queues) && closes_queues, encoding!("lasso_queues"), None),
        (uses(Feature::Duplicating), encoding!("repeats"), None),
        (lose > 0 || uses(Feature::Lossy), encoding!("losses"), Some(("lose", lose))),
        (crash > 0, encoding!("crashes"), Some(("crash", crash))),
        (uses(Feature::Detector), encoding!("notices"), None),
        (uses(Feature::Detector) && causal, encoding!("notices_causality"), None),
        (uses(Feature::Restarts), encoding!("restarts"), Some(("restart", restart))),
        (uses(Feature::Replays), encoding!("replays"), None),
    ];
    for (_, text, constant) in parts.into_iter().filter(|(applies, ..)| *applies) {
        writer.encoding(text);
        constant.into_iter().for_each(|(name, value)| writer.constant(name, value));
    }
}

fn mark(writer: &mut Writer<'_>, relation: Relation, lasso: bool) {
    let Marks { fair, serial, queue, lossy, duplicating, logged, detector, durable: _ } =
        writer.program.marks(relation);
    writer.heading(format!("What the directives say of {relation}"));
    let logged = logged && writer.program.restarts();
    let [fact, held, arrived] =
        [&[][..], &["X", "S"], &["Y", "T"]].map(|place| atom(writer, PLAIN, relation, place));
    let possible = match detector {
        true => fixed("all", &["W1"]),
        false => atom(writer, "cand", relation, &["X", "S", "Y", "T"]),
    };
    let offered = (fair && lasso)
        .then(|| atom(writer, PLAIN, relation.auxiliary(Auxiliary::Offered), &["X", "S"]));
    let of_fact = |name| with_fact(name, &[], &fact);
    let rules = [
        offered.map(|offered| (with_fact("offered", &["X", "S"], &fact), offered)),
        serial.then(|| (with_fact("event", &["X", "S"], &fact), held.clone())),
        queue.map(|number| {
            (Term::apply("queue", [Term::index(number), fact.clone()]), possible.clone())
        }),
        lossy.then(|| (of_fact("lossy"), possible.clone())),
        duplicating.then(|| (of_fact("duplicating"), possible.clone())),
        logged.then(|| (of_fact("logged"), held.clone())),
        detector.then(|| (with_fact("tells", &["W1"], &fact), possible.clone())),
        (duplicating || logged || detector)
            .then(|| (arrived, with_fact("unsent", &["Y", "T"], &fact))),
    ];
    for (head, body) in rules.into_iter().flatten() {
        writer.rule(head, [Holds(body)], "");
    }
}
