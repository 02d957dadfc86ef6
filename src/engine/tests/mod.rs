//! Each engine and relaxation alone, against the literal encoding: the portfolio may never give it
//! a turn.

mod provers;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::instance::{Encoding, Instance, Offer};
use super::interface::{Answer, Engine, Entry, Known, Start, Started, Turn, Validity};
use super::portfolio::Portfolio;
use super::{Query, Search, SearchError, Settings, Tally, alone, bmc, simulate};
use crate::cancel::CancelToken;
use crate::encode::tuned::{Decomposition, Precision};
use crate::encode::{Bounds, Goal, Question};
use crate::model::Network;
use crate::model::trace::{Output, Semantics};
use crate::program::Program;
use crate::testing::{
    assert_most_compared, parse, random_heartbeat, random_machine, random_program, random_protocol,
    random_race, seeds,
};

fn questions(program: &Program, faults: Network) -> Vec<Question> {
    let both = [Goal::Outputs, Goal::Arithmetic, Goal::PastMaxInt].into_iter();
    let both = both.cartesian_product([Semantics::Causal, Semantics::Sz]);
    let properties =
        program.properties().indices().map(|id| (Goal::Property(id), Semantics::Causal));
    let question = |(goal, semantics)| Question::new(program, semantics, faults, goal);
    both.chain(properties).map(question).collect()
}

/// All that one encoding offers.
fn offers(search: &Search, question: Question, encoding: Encoding<'_>) -> BTreeSet<Output> {
    let mut instance = Instance::new(search, search.circuit().unwrap(), question, encoding);
    let mut offers = BTreeSet::new();
    loop {
        match instance.work(&Known::default(), usize::MAX).unwrap() {
            Offer::Output(output, _) => assert!(offers.insert(output), "an offer is repeated"),
            Offer::Exhausted => return offers,
            Offer::Nothing => {}
        }
    }
}

/// Requires of each encoding all that `truth` gives, and of the exact one no more. Returns how often
/// each ruled out something that the encoding before it had offered.
fn compare(
    texts: impl Iterator<Item = (u64, String)>,
    read: fn(&str) -> Program,
    horizons: [usize; 3],
    truth: impl Fn(&Search, Question) -> BTreeSet<Output>,
) -> BTreeMap<&'static str, usize> {
    let (mut gains, mut compared, mut tried) = (BTreeMap::new(), 0, 0);
    for (seed, text) in texts {
        let program = read(&text);
        let horizon = horizons[program.nodes().len() - 1];
        let (lose, crash) = [(0, 0), (0, 0), (1, 0), (0, 0), (0, 1), (2, 1)][seed as usize % 6];
        let bounds = Bounds { horizon, max_int: 4, per_node: seed % 5 < 2 };
        let search = Search::new(&program, bounds, CancelToken::default());
        let decomposition = &Decomposition::new(search.circuit().unwrap(), &search.cancel).unwrap();
        *gains.entry("impossible gates").or_default() +=
            usize::from(decomposition.has_impossible_gates());
        *gains.entry("registers").or_default() += usize::from(decomposition.has_registers());
        let mut has_lasso = false;
        let can_arise = |question: &Question| {
            let found = search.find_within(&Query::new(*question, 1), 0).unwrap();
            found.settled_by != Some("the rules")
        };
        for question in
            questions(&program, Network { lose, crash, restart: 0 }).into_iter().filter(can_arise)
        {
            let summaries = [Semantics::Sz, question.semantics].into_iter().dedup();
            let windows =
                [Precision::Flow, Precision::Counted, Precision::Ordered, Precision::Paired];
            let encodings = std::iter::once(Encoding::Outline(decomposition))
                .chain(summaries.map(|semantics| Encoding::Summary(decomposition, semantics)))
                .chain(windows.map(|precision| Encoding::Window { precision, horizon }));
            let encodings =
                encodings.map(|encoding| (encoding.name(), offers(&search, question, encoding)));
            let (encodings, truth) = (encodings.collect_vec(), truth(&search, question));
            has_lasso |= question.goal == Goal::Outputs && !truth.is_empty();
            let place = format!("seed {seed}, {bounds:?}, {question:?}\n{text}");
            for (name, offers) in &encodings {
                let missing = truth.difference(offers).collect_vec();
                assert!(missing.is_empty(), "the {name} lacks {missing:?}: {place}");
            }
            assert_eq!(encodings.last().unwrap().1, truth, "the exact encoding has more: {place}");
            for ((_, before), (name, offers)) in encodings.iter().tuple_windows() {
                *gains.entry(*name).or_default() += usize::from(!before.is_subset(offers));
            }
        }
        (compared, tried) = (compared + usize::from(has_lasso), tried + 1);
    }
    assert_most_compared(compared, tried);
    gains
}

fn literal(tuned: &Search, question: Question) -> BTreeSet<Output> {
    let settings = Settings { is_literal: true, ..Settings::default() };
    let search = tuned.of_variant(tuned.program(), tuned.bounds).configured(settings);
    let found = search.find_within(&Query::new(question, usize::MAX), usize::MAX).unwrap();
    found.witnesses.into_keys().collect()
}

fn exact(search: &Search, question: Question) -> BTreeSet<Output> {
    let horizon = search.bounds.horizon;
    offers(search, question, Encoding::Window { precision: Precision::Paired, horizon })
}

#[test]
fn each_encoding_has_all_that_the_literal_encoding_has() {
    let programs = seeds(30).map(|seed| (seed, random_program(seed)));
    let protocols = seeds(30).map(|seed| (seed, random_protocol(seed)));
    compare(programs.chain(protocols), parse, [5, 3, 3], literal);
}

#[test]
fn each_encoding_has_all_loose_lassos_and_windows() {
    let programs = seeds(15).map(|seed| (seed, random_heartbeat(seed)));
    // The division gives the searches for an evaluation error something to find in a loose window.
    let failing = r#"once()@next <- beat(). twice()@next <- once(), beat(), Id("a").
                     Zero(0). q(1 / z) <- Zero(z), twice(), beat()."#;
    let programs =
        programs.map(|(seed, text)| (seed, if seed % 2 == 0 { text + failing } else { text }));
    compare(programs, |text| parse(text).loosened(), [5, 3, 3], literal);
}

/// After step 0, r has at most one fact, and s has one. Neither stays so.
#[test]
fn each_encoding_has_the_memory_that_is_no_register() {
    let text = "#output T, U. #persist T, U. R(1..2). m(v) | x <- Start(), R(v), Id(x).
        r(v)@next <- m(v), not Start(). T() <- r(1), r(2).
        s(1)@next <- Start(). s(2)@next <- s(_), m(_). U() <- Id(_), not s(_), not Start().";
    compare([(0, text.to_owned())].into_iter(), parse, [6, 3, 3], exact);
}

/// Tokens that circulate, are doubled or are dropped, and an output that an empty step decides.
#[test]
fn each_encoding_has_all_lassos_of_a_circulating_token() {
    let passes = ["t()", "t(), not o()", "h()", "h(), not t()", "t(), not T()"];
    let outputs = ["not t()", "t(), h()", "not t(), not h()", "t(), Start()"];
    let networks = ["#node a { N(a). }", "#node a { N(b). } #node b { N(a). }"];
    let programs = itertools::iproduct!(passes, outputs, networks).map(|(pass, output, nodes)| {
        format!(
            r#"#output T. #persist T. {nodes} o()@next <- Id(_), not o(). h()@next <- t().
            t() | y <- Start(), Id("a"), N(y). t() | y <- {pass}, N(y). T() <- Id(_), {output}."#
        )
    });
    compare((0..).zip(programs), parse, [7, 5, 4], exact);
}

/// Step 1 changes no memory, but it alone derives `c` without the message that `c` sends to step 0.
#[test]
fn each_encoding_keeps_an_idle_step_that_gives_support() {
    let text = "#output bad. #persist bad. #node z.
        d()@next <- Id(x).  c()@next <- d().  c()@next <- m().
        r() | x <- Start(), Id(x).  m() | x <- c(), r(), Id(x).  bad()@next <- m(), Start().";
    compare([(0, text.to_owned())].into_iter(), parse, [5, 3, 3], literal);
}

/// These horizons are beyond the literal encoding, and let a long chain of events close into a loop.
#[test]
fn each_relaxation_has_all_that_the_exact_encoding_has_and_rules_something_out() {
    let protocols = seeds(60).map(|seed| (seed, random_protocol(seed)));
    let machines = seeds(10).map(|seed| (seed, random_machine(seed)));
    let gains = compare(protocols.chain(machines), parse, [7, 5, 4], exact);
    let idle = gains.iter().find(|(name, gain)| **name != "exact encoding" && **gain == 0);
    assert!(idle.is_none() && gains.len() == 8, "{gains:?}");
}

/// The exact encoding must find no second output, under SZ and with loose lassos either.
#[test]
fn rules_with_no_race_have_one_output() {
    let mut with_output = 0;
    for seed in seeds(400) {
        let text = if seed % 2 == 0 { random_race(seed) } else { random_program(seed) };
        let program = parse(&text).with_properties([]).loosened();
        if program.has_no_race() {
            let horizon = [5, 4, 3][program.nodes().len() - 1];
            let bounds = Bounds { horizon, max_int: 4, per_node: true };
            let search = Search::new(&program, bounds, CancelToken::default());
            let question =
                Question::new(&program, Semantics::Sz, Network::default(), Goal::Outputs);
            let outputs = exact(&search, question);
            assert!(outputs.len() <= 1, "seed {seed} has {outputs:?}\n{text}");
            with_output += outputs.len();
        }
    }
    assert!(20 * with_output > seeds(400).count(), "{with_output}");
}

/// Each machine's messages carry a clock that nothing compares.
#[test]
fn the_summary_of_a_blurred_program_has_all_of_the_exact_encoding() {
    let clock = "stamp(0, x) | y <- k(), Id(x), Node(y). top(max<s>) <- stamp(s, _).
        stamp(s + 1, x) | y <- top(s), stamp(_, y), Id(x), not done(). up() <- top(_), r(_).";
    let mut compared = 0;
    for seed in seeds(20) {
        let program = parse(&(random_machine(seed) + clock));
        let horizon = [5, 4, 3][program.nodes().len() - 1];
        let bounds = Bounds { horizon, max_int: 20, per_node: false };
        let search = Search::new(&program, bounds, CancelToken::default());
        let blurred = search.of_variant(&program.blurred().unwrap(), bounds);
        let decomposition = Decomposition::new(blurred.circuit().unwrap(), &search.cancel).unwrap();
        let faults = Network { lose: seed as usize % 2, crash: 0, restart: 0 };
        for question in questions(&program, faults) {
            if matches!(question.goal, Goal::Outputs | Goal::Property(_)) {
                let summary = Encoding::Summary(&decomposition, question.semantics);
                let truth = exact(&search, question);
                assert!(truth.is_subset(&offers(&blurred, question, summary)), "seed {seed}");
                compared += truth.len();
            }
        }
    }
    assert!(compared > seeds(20).count());
}

fn nonemptiness() -> Search {
    let bounds = Bounds { horizon: 5, max_int: 4, per_node: false };
    let program = parse(include_str!("../../../examples/nonemptiness.ded"));
    Search::new(&program, bounds, CancelToken::default())
}

/// What these engines find of the causal outputs.
fn by(search: &Search, engines: &'static [Entry], most: usize) -> super::Found {
    let question =
        Question::new(search.program(), Semantics::Causal, Network::default(), Goal::Outputs);
    let (query, tally) = (Query::new(question, most), Tally::default());
    let portfolio = Portfolio::new(search, engines, &query, &tally);
    tally.end(alone(async |task| portfolio.run(task).await).unwrap());
    tally.take()
}

/// An engine that gives one bound, which has the empty output and the true one.
struct Once(Option<Answer>);

impl Engine for Once {
    fn turn(&self, _: &Known) -> Option<Turn> {
        self.0.as_ref().map(|_| Turn::weighted("once", 0, 1))
    }

    fn work(&mut self, _: &Known, _: usize) -> Result<Answer, SearchError> {
        Ok(self.0.take().unwrap())
    }
}

fn bounding<'a, const SZ: bool>(search: &'a Search, _: &'a Query) -> Started<'a> {
    let real = by(search, &[bmc::ENTRY], 1).witnesses.into_keys();
    let semantics = if SZ { Semantics::Sz } else { Semantics::Causal };
    let outputs = real.chain([Output::default()]).collect();
    Ok(Some(Box::new(Once(Some(Answer::Bound(outputs, Validity { semantics, ..Validity::ALL }))))))
}

#[test]
fn a_bound_serves_for_sz_outputs_only_if_all_before_it_do() {
    const SZ: Entry = Entry { handles: |_| true, start: Start::OnProgram(bounding::<true>) };
    const CAUSAL: Entry = Entry { handles: |_| true, start: Start::OnProgram(bounding::<false>) };
    let sz_bound = |engines| by(&nonemptiness(), engines, usize::MAX).sz_bound.map(|all| all.len());
    assert_eq!(sz_bound(&[SZ, CAUSAL, bmc::ENTRY]), Some(2));
    assert_eq!(sz_bound(&[CAUSAL, SZ, bmc::ENTRY]), None);
}

#[test]
fn a_proof_for_a_smaller_horizon_ends_no_search() {
    let found = by(&nonemptiness(), &[bmc::ENTRY], usize::MAX);
    assert!(found.exhausted && !found.unbounded && !found.covers_loose);
    assert!(
        found.witnesses.values().all(|lasso| lasso.horizon() > 3) && found.witnesses.len() == 1
    );
}

#[test]
fn nothing_is_grounded_unless_an_engine_asks() {
    let search = nonemptiness();
    assert_eq!(by(&search, &[simulate::ON_INTERPRETER], 1).witnesses.len(), 1);
    assert!(search.grounded().is_none());
}
