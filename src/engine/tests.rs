//! Each rung alone, against the literal encoding: the squeeze may never give it a turn.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use super::explore::{Exploration, Outcome};
use super::rung::{Encoding, Known, Offer, Rung};
use super::{Profiler, Query, Search, Tally};
use crate::cancel::CancelToken;
use crate::encode::tuned::Precision;
use crate::encode::{Bounds, Goal, Question};
use crate::model::Network;
use crate::model::trace::{Output, Semantics};
use crate::program::Program;
use crate::testing::{parse, random_heartbeat, random_program, random_protocol, seeds};

fn questions(program: &Program, faults: Network) -> Vec<Question> {
    let both = [Goal::Outputs, Goal::Arithmetic, Goal::PastMaxInt].into_iter();
    let both = both.cartesian_product([Semantics::Causal, Semantics::Sz]);
    let properties =
        program.properties().indices().map(|id| (Goal::Property(id), Semantics::Causal));
    let question = |(goal, semantics): (Goal, _)| {
        let faults = if goal.on_lassos(program) { faults } else { Network::default() };
        Question { semantics, faults, goal }
    };
    both.chain(properties).map(question).collect()
}

/// All that one rung offers.
fn offers(search: &Search, question: Question, encoding: Encoding<'_>) -> BTreeSet<Output> {
    let mut rung = Rung::new(search.circuit.as_ref().unwrap(), question, encoding);
    let mut offers = BTreeSet::new();
    loop {
        match rung.work(search, &Known::default()).unwrap() {
            Offer::Output(output, _) => assert!(offers.insert(output), "an offer is repeated"),
            Offer::Exhausted => return offers,
            Offer::Nothing => {}
        }
    }
}

/// The bound that the exploration gives, if it soon gives one.
fn explored(search: &Search, question: Question) -> Option<BTreeSet<Output>> {
    let circuit = search.circuit.as_ref().unwrap();
    let mut exploration = Exploration::new(circuit, question, search.bounds.per_node)?;
    match exploration.work(1_000_000, &search.cancel).unwrap() {
        Outcome::Bound(outputs) => Some(outputs.into_iter().collect()),
        _ => None,
    }
}

/// Requires of each rung all that `truth` gives, and of the exact one no more. Returns how often
/// each ruled out something that the rung before it had offered.
fn climb(
    texts: impl Iterator<Item = (u64, String)>,
    read: fn(&str) -> Program,
    horizons: [usize; 3],
    truth: impl Fn(&Search, Question) -> BTreeSet<Output>,
) -> BTreeMap<&'static str, usize> {
    let mut gains = BTreeMap::new();
    for (seed, text) in texts {
        let program = read(&text);
        let horizon = horizons[program.nodes().len() - 1];
        let (lose, crash) = [(0, 0), (0, 0), (1, 0), (0, 0), (0, 1), (2, 1)][seed as usize % 6];
        let bounds = Bounds { horizon, max_int: 4, per_node: seed % 5 < 2 };
        let profiler = Arc::new(Profiler::new(|_| {}));
        let search = Search::tuned(&program, bounds, CancelToken::default(), profiler).unwrap();
        let outline = search.outline(search.circuit.as_ref().unwrap()).unwrap();
        *gains.entry("impossible gates").or_default() +=
            usize::from(outline.has_impossible_gates());
        let questions = questions(&program, Network { lose, crash });
        for question in questions.into_iter().filter(|question| search.can_arise(question.goal)) {
            let summaries = [Semantics::Sz, question.semantics].into_iter().dedup();
            let windows =
                [Precision::Flow, Precision::Counted, Precision::Ordered, Precision::Paired];
            let ladder = summaries
                .map(|semantics| Encoding::Summary(outline, semantics))
                .chain(windows.map(|precision| Encoding::Window { precision, horizon }));
            let ladder = ladder.map(|rung| (rung.name(), offers(&search, question, rung)));
            let (ladder, truth) = (ladder.collect_vec(), truth(&search, question));
            let place = format!("seed {seed}, {bounds:?}, {question:?}\n{text}");
            for (name, offers) in &ladder {
                let missing = truth.difference(offers).collect_vec();
                assert!(missing.is_empty(), "the {name} lacks {missing:?}: {place}");
            }
            assert_eq!(ladder.last().unwrap().1, truth, "the exact encoding has more: {place}");
            if let Some(bound) = explored(&search, question) {
                assert!(truth.is_subset(&bound), "the exploration has only {bound:?}: {place}");
                let name = if question.goal.on_lassos(&program) { "cycles" } else { "states" };
                *gains.entry(name).or_default() += usize::from(!ladder[1].1.is_subset(&bound));
            }
            for ((_, before), (name, offers)) in ladder.iter().tuple_windows() {
                *gains.entry(*name).or_default() += usize::from(!before.is_subset(offers));
            }
        }
    }
    gains
}

fn literal(tuned: &Search, question: Question) -> BTreeSet<Output> {
    let search = Search::literal(
        tuned.program(),
        tuned.bounds,
        CancelToken::default(),
        tuned.profiler.clone(),
    );
    let tally = Tally::default();
    search.find_any(&Query::new(question, usize::MAX), &tally).unwrap();
    tally.outputs().into_iter().collect()
}

fn exact(search: &Search, question: Question) -> BTreeSet<Output> {
    let horizon = search.bounds.horizon;
    offers(search, question, Encoding::Window { precision: Precision::Paired, horizon })
}

#[test]
fn each_rung_has_all_that_the_literal_encoding_has() {
    let programs = seeds(30).map(|seed| (seed, random_program(seed)));
    let protocols = seeds(30).map(|seed| (seed, random_protocol(seed)));
    climb(programs.chain(protocols), parse, [5, 3, 3], literal);
}

#[test]
fn each_rung_has_all_loose_lassos_and_windows() {
    let programs = seeds(15).map(|seed| (seed, random_heartbeat(seed)));
    // The division gives the searches for a mishap something to find in a loose window.
    let failing = r#"once()@next <- beat(). twice()@next <- once(), beat(), Id("a").
                     Zero(0). q(1 / z) <- Zero(z), twice(), beat()."#;
    let programs =
        programs.map(|(seed, text)| (seed, if seed % 2 == 0 { text + failing } else { text }));
    climb(programs, |text| parse(text).loosened(), [5, 3, 3], literal);
}

/// Step 1 changes no memory, but it alone derives `c` without the message that `c` sends to step 0.
#[test]
fn each_rung_keeps_an_idle_step_that_gives_support() {
    let text = "#output bad. #persist bad. #node z.
        d()@next <- Id(x).  c()@next <- d().  c()@next <- m().
        r() | x <- Start(), Id(x).  m() | x <- c(), r(), Id(x).  bad()@next <- m(), Start().";
    climb([(0, text.to_owned())].into_iter(), parse, [5, 3, 3], literal);
}

/// These horizons are beyond the literal encoding, and let a long chain of events close into a loop.
#[test]
fn each_relaxation_has_all_that_the_exact_encoding_has_and_rules_something_out() {
    let protocols = seeds(60).map(|seed| (seed, random_protocol(seed)));
    let gains = climb(protocols, parse, [7, 5, 4], exact);
    let idle = gains.iter().find(|(name, gain)| **name != "exact encoding" && **gain == 0);
    assert!(idle.is_none() && gains.len() == 8, "{gains:?}");
}
