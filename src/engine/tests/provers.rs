//! The explicit engine and IC3, each alone. What one rules out must be in no state of the plain
//! graph, and in no window of brute force or the literal encoding. Each invariant must be certified.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::super::explicit::{self, Thresholds};
use super::super::ic3::{Outcome, Refinement};
use super::super::interface::{Answer, Entry, Known, Start};
use super::super::{Query, Search, Settings};
use super::{exact, literal, questions};
use crate::cancel::CancelToken;
use crate::encode::{Bounds, Goal, Question};
use crate::judge::certificate::certify;
use crate::judge::certificate::wire::{Certificate, Format, Invariant};
use crate::model::Network;
use crate::model::trace::{Output, Semantics};
use crate::program::{Claim, Mode, Program, Property, PropertyId};
use crate::testing::{
    BruteForce, Scope, StateGraph, assert_most_compared, parse, random_environment, random_machine,
    random_program, random_protocol, random_race, seeds,
};

/// What an engine may spend on one question.
const EFFORT: usize = 60_000;

const GENERATORS: [fn(u64) -> String; 8] = [
    random_machine,
    random_program,
    random_machine,
    random_race,
    random_machine,
    random_protocol,
    random_race,
    random_race,
];

struct Case {
    place: String,
    search: Search,
    faults: Network,
}

/// The reductions that wait for a large search mostly start at once.
fn cases(usual: u64) -> impl Iterator<Item = Case> {
    seeds(usual).map(|seed| {
        let text = GENERATORS[seed as usize % 8](seed);
        let (lose, crash) =
            [(0, 0), (0, 0), (1, 0), (0, 0), (0, 1), (0, 0), (2, 1)][seed as usize % 7];
        let thresholds = Thresholds {
            grounding: if seed % 5 == 0 { usize::MAX } else { 0 },
            crowding: [(0, 1), (usize::MAX, 1), (usize::MAX, 1)][seed as usize % 3],
            splitting: 0,
            broadest: if seed % 11 < 3 { 2 } else { 64 },
        };
        case(
            &text,
            seed % 13 < 5,
            Network { lose, crash, restart: 0 },
            thresholds,
            &format!("seed {seed}"),
        )
    })
}

/// Programs with choices and directives.
fn environment_cases(usual: u64) -> impl Iterator<Item = Case> {
    seeds(usual).map(|seed| {
        let (text, [lose, crash, restart]) = random_environment(seed);
        let faults = Network { lose, crash, restart };
        let thresholds = Thresholds {
            grounding: if seed % 3 == 0 { usize::MAX } else { 0 },
            splitting: 0,
            ..Thresholds::default()
        };
        case(&text, seed % 4 == 0, faults, thresholds, &format!("seed {seed}"))
    })
}

fn case(text: &str, per_node: bool, faults: Network, thresholds: Thresholds, name: &str) -> Case {
    let program = faults.prepare(&parse(text)).with_bounded_counters();
    // The certificate is of `#never`, and a search does not look at the claim.
    let program = program.with_properties(
        program.properties().iter().map(|it| Property { claim: Claim::Never, ..it.clone() }),
    );
    let bounds = Bounds { horizon: usize::MAX, max_int: program.default_max_int(2), per_node };
    let search = Search::new(&program, bounds, CancelToken::default());
    let search = search.configured(Settings { thresholds, faults, ..Settings::default() });
    Case { place: format!("{name}, {bounds:?}, {faults:?}\n{text}"), search, faults }
}

/// The outputs for which an engine has a witness, and its last bound on them.
fn answers(
    search: &Search,
    entry: &Entry,
    question: Question,
) -> (BTreeSet<Output>, Option<BTreeSet<Output>>) {
    let (query, Start::OnProgram(start)) = (Query::new(question, usize::MAX), &entry.start) else {
        unreachable!("it grounds for itself, if at all")
    };
    let is_handled = search.program().unhandled(question.goal.property(), entry.handles).is_none();
    let Some(mut engine) = is_handled.then(|| start(search, &query).unwrap()).flatten() else {
        return Default::default();
    };
    let (mut known, mut bound) = (Known::default(), None);
    while engine.turn(&known).is_some_and(|turn| turn.spent < EFFORT) {
        match engine.work(&known, EFFORT).unwrap() {
            Answer::Candidate(_, Some(run)) => {
                assert_eq!(search.objection(question, &run).unwrap(), None);
                known.excluded.insert(search.output(question.goal, &run));
            }
            Answer::Bound(outputs, _) => bound = Some(outputs.into_iter().collect()),
            Answer::Proof(_) => bound = Some(BTreeSet::new()),
            _ => {}
        }
    }
    (known.excluded.into_iter().collect(), bound)
}

impl Case {
    fn questions(&self) -> Vec<Question> {
        let mut all = questions(self.search.program(), self.faults);
        all.retain(|question| question.semantics == Semantics::Causal);
        all
    }

    fn graphs(&self) -> [StateGraph<'_>; 2] {
        let ever = self.search.program().properties().iter().filter(|it| it.mode == Mode::Ever);
        let recorded = ever.flat_map(|it| it.body.atoms()).map(|atom| atom.relation).collect_vec();
        let interpreter = self.search.interpreter();
        [
            StateGraph::new(interpreter, self.faults.on_windows(self.search.program()), &recorded),
            StateGraph::new(interpreter, self.faults, &[]),
        ]
    }

    /// Compares `entry` with what `truth` knows to be real, and counts its answers in `counts`.
    fn compare(
        &self,
        entry: &Entry,
        questions: &[Question],
        truth: &dyn Fn(Question) -> BTreeSet<Output>,
        counts: &mut Counts,
    ) {
        for &question in questions {
            let (witnessed, bound) = answers(&self.search, entry, question);
            let is_lasso = question.goal.on_lassos(self.search.program());
            let is_settled =
                !is_lasso && !witnessed.is_empty() || bound.as_ref() == Some(&witnessed);
            *counts.entry((is_lasso, is_settled.then_some(witnessed.is_empty()))).or_default() += 1;
            if let Some(bound) = bound {
                let real = &truth(question) | &witnessed;
                assert!(
                    real.is_subset(&bound),
                    "{question:?} has {real:?}, not just {bound:?}: {}",
                    self.place
                );
            }
        }
    }

    fn certify(&self, invariant: Invariant, properties: &[PropertyId]) {
        let program = self.search.program();
        let never = properties.iter().map(|id| program.properties()[*id].name.clone()).collect();
        let (max_int, invariant) = (self.search.bounds.max_int, Some(invariant));
        let certificate =
            Certificate { format: Format::First, max_int, never, sometimes: Vec::new(), invariant };
        let map = |count, work: &(dyn Fn(usize) -> _ + Sync)| (0..count).map(work).collect();
        let covered = certify(program, &certificate, self.faults, &map, &self.search.cancel);
        assert_eq!(covered.as_deref(), Ok(properties), "{}", self.place);
    }

    /// Tests the explicit engine against the graphs, and its invariant if it has one.
    fn test_explicit(&self, counts: &mut Counts) {
        let (program, graphs, questions) = (self.search.program(), self.graphs(), self.questions());
        let truth = |it: Question| {
            if it.goal.property().is_some_and(|id| program.properties()[id].view_rules.is_some()) {
                let horizon = [6, 4, 3][program.nodes().len() - 1];
                return exact(
                    &self.search.of_variant(program, Bounds { horizon, ..self.search.bounds }),
                    it,
                );
            }
            graphs[usize::from(it.goal.on_lassos(program))]
                .outputs(it.goal, self.search.bounds.per_node)
        };
        self.compare(&explicit::ENTRY, &questions, &truth, counts);
        let is_proved = |it: &&Question| {
            !it.goal.on_lassos(program) && answers(&self.search, &explicit::ENTRY, **it).1.is_some()
        };
        let proved = questions.iter().filter(is_proved).map(|it| it.goal).collect_vec();
        if proved.contains(&Goal::Arithmetic) && proved.contains(&Goal::PastMaxInt) {
            let invariant = (0..).find_map(|slice| {
                self.search
                    .shared
                    .with(self.search.window_faults())
                    .follow_to_invariant(&self.search, slice)
                    .unwrap()
                    .ok()
            });
            self.certify(
                invariant.unwrap(),
                &proved.iter().filter_map(|goal| goal.property()).collect_vec(),
            );
        }
    }
}

/// By whether the goal needs a loop, and by whether it was proved, refuted or left open.
type Counts = BTreeMap<(bool, Option<bool>), usize>;

/// Requires that nine questions in ten were settled, and many each way.
fn assert_settled(counts: &Counts, is_lasso: bool) {
    println!("{counts:?}");
    let [proved, refuted, open] =
        [Some(true), Some(false), None].map(|it| *counts.get(&(is_lasso, it)).unwrap_or(&0));
    assert!(
        proved + refuted > 9 * open && proved.min(refuted) * 10 > proved + refuted,
        "{counts:?}"
    );
}

#[test]
fn the_explicit_engine_has_all_of_the_plain_graph_and_its_invariants_are_certified() {
    let mut counts = Counts::new();
    cases(400).for_each(|case| case.test_explicit(&mut counts));
    assert_settled(&counts, false);
    assert_settled(&counts, true);
}

#[test]
fn the_explicit_engine_has_all_choices_queues_and_restarts() {
    let mut counts = Counts::new();
    environment_cases(80).for_each(|case| case.test_explicit(&mut counts));
    println!("{counts:?}");
    for is_lasso in [false, true] {
        let [proved, refuted, open] =
            [Some(true), Some(false), None].map(|it| *counts.get(&(is_lasso, it)).unwrap_or(&0));
        assert!(proved > 0 && proved + refuted > 3 * open, "{counts:?}");
    }
}

/// Each needs one condition of a reduction that random programs seldom reach.
#[test]
fn the_explicit_engine_keeps_the_runs_that_a_rougher_reduction_would_lose() {
    let programs = [
        // Only a step that stores p makes q harmless.
        r#"#output bad. #persist p, r, bad. #node a { Go()@0. } #node b.
           p() | "b" <- Go(). q() | "b" <- Go(). r() | "b" <- Go().
           bad() <- q(), not p(). bad() <- q(), r()."#,
        // The same for a batch: alone, each message leaves q owed.
        r#"#output bad. #persist x, y, bad. #node a { Go()@0. } #node b.
           p() | "b" <- Go(). q() | "b" <- Go(). r() | "b" <- Go().
           x()@next <- p(). y()@next <- r(). both() <- p(), r(). bad()@next <- q(), not both()."#,
        // The nodes are alike, and the properties are not.
        r#"#persist got. #node a, b. m() | x <- Start(), Id(x). got()@next <- m().
           #never "a": got()@"a", not got()@"b". #never "b": got()@"b", not got()@"a"."#,
    ];
    for text in programs {
        let thresholds = Thresholds { splitting: 0, ..Thresholds::default() };
        let mut counts = Counts::new();
        case(text, false, Network::default(), thresholds, "by design").test_explicit(&mut counts);
        assert!(counts.keys().all(|(_, is_proved)| is_proved.is_some()), "{counts:?}\n{text}");
    }
}

/// Its invariant need not say that the latches of the steps are set in order.
#[test]
fn clauses_are_certified_for_a_node_with_timed_facts() {
    let text = "Late()@1. R(1). n() <- R(_), not r(). r() <- m(w), not Id(w).
                m(x) | x <- Late(), Id(x). #never Node(x), not n()@x.";
    let case = case(text, false, Network::default(), Thresholds::default(), "by design");
    let id = PropertyId::new(0);
    let outcome =
        Refinement::new(&case.search, vec![Goal::Property(id)], case.faults).work(EFFORT).unwrap();
    let Outcome::Proved(invariant) = outcome else { panic!("it is not proved") };
    case.certify(invariant, &[id]);
}

#[test]
fn ic3_has_all_of_the_plain_graph_and_its_invariants_are_certified() {
    let mut counts = Counts::new();
    let is_handled = |case: &Case| {
        let program = case.search.program();
        program
            .properties()
            .indices()
            .all(|id| program.unhandled(Some(id), super::super::ic3::ENTRY.handles).is_none())
            && case.faults.on_windows(program).lose == 0
    };
    for case in cases(200).chain(environment_cases(200).filter(is_handled)) {
        let (program, graph) = (case.search.program(), std::cell::LazyCell::new(|| case.graphs()));
        for question in case
            .questions()
            .into_iter()
            .filter(|it| it.goal.property().is_some() && !it.goal.on_lassos(program))
        {
            let is_proved =
                match Refinement::new(&case.search, vec![question.goal], question.faults)
                    .work(EFFORT)
                    .unwrap()
                {
                    Outcome::Proved(invariant) => {
                        let has_views = question
                            .goal
                            .property()
                            .is_some_and(|id| program.properties()[id].view_rules.is_some());
                        assert!(
                            !has_views
                                || answers(&case.search, &explicit::ENTRY, question).0.is_empty(),
                            "{}",
                            case.place
                        );
                        for goal in [question.goal, Goal::Arithmetic, Goal::PastMaxInt]
                            .into_iter()
                            .skip(usize::from(has_views))
                        {
                            assert!(
                                graph[0].outputs(goal, false).is_empty(),
                                "{goal:?}: {}",
                                case.place
                            );
                        }
                        case.certify(invariant, &Vec::from_iter(question.goal.property()));
                        Some(true)
                    }
                    Outcome::Reached(run) => {
                        case.search.objection(question, &run).unwrap().is_none().then_some(false)
                    }
                    Outcome::Open | Outcome::GivenUp => None,
                };
            *counts.entry((false, is_proved)).or_default() += 1;
        }
    }
    assert_settled(&counts, false);
}

#[test]
fn both_have_all_of_the_literal_encoding() {
    let mut counts = Counts::new();
    for case in cases(40) {
        let (program, mut questions) = (case.search.program(), case.questions());
        let horizon = [5, 3, 3][program.nodes().len() - 1];
        let bounded = case.search.of_variant(program, Bounds { horizon, ..case.search.bounds });
        let truth = |question| literal(&bounded, question);
        case.compare(&explicit::ENTRY, &questions, &truth, &mut counts);
        questions.retain(|question| !question.goal.on_lassos(program));
        case.compare(&super::super::ic3::ENTRY, &questions, &truth, &mut counts);
    }
    assert_settled(&counts, false);
}

#[test]
fn both_have_all_of_brute_force() {
    let (mut counts, mut compared) = (Counts::new(), 0);
    for case in cases(150) {
        let program: &Program = case.search.program();
        let Some(brute) = BruteForce::deepest(program, 6, 8).filter(|it| !it.meets_eval_error())
        else {
            continue;
        };
        // A proof speaks only of the runs whose values stay within the bound.
        let max_int = program.default_max_int(brute.horizon());
        let search = case.search.of_variant(program, Bounds { max_int, ..case.search.bounds });
        let case = Case { search, place: case.place.clone(), faults: case.faults };
        let scope = Scope {
            horizon: brute.horizon(),
            faults: case.faults,
            per_node: case.search.bounds.per_node,
        };
        let found = brute.answers(scope);
        let truth = |question: Question| match question.goal {
            Goal::Outputs => found.causal.clone(),
            Goal::Property(id) if found.properties[id.index()] == crate::Verdict::No => {
                [Output::default()].into()
            }
            _ => BTreeSet::new(),
        };
        let mut questions = case.questions();
        case.compare(&explicit::ENTRY, &questions, &truth, &mut counts);
        questions.retain(|question| !question.goal.on_lassos(program));
        case.compare(&super::super::ic3::ENTRY, &questions, &truth, &mut counts);
        compared += 1;
    }
    assert_most_compared(compared, seeds(150).count());
}
