//! `equiv` against a plain visit of all states, on random programs that each lose one rule.

use itertools::Itertools;

use super::compare::Comparer;
use crate::cancel::CancelToken;
use crate::encode::Goal;
use crate::model::Network;
use crate::model::interpreter::Interpreter;
use crate::query::{Options, Verdict};
use crate::testing::{StateGraph, parse, random_race, seeds};

#[test]
fn two_programs_agree_just_if_all_their_states_give_the_same_outputs() {
    let mut seen = Vec::new();
    for seed in seeds(30) {
        let text = random_race(seed);
        let rules =
            text.lines().filter(|line| line.contains("<-") && !line.starts_with('#')).collect_vec();
        let rule = rules[seed as usize % rules.len()];
        let programs =
            [parse(&text), parse(&text.replacen(rule, &rule.replace("<-", "<- 1 == 2,"), 1))]
                .map(|it| it.with_properties([]));
        let [Some(first), Some(second)] = programs.each_ref().map(|program| {
            let interpreter = Interpreter::new(program, program.default_max_int(10));
            Some(StateGraph::new(&interpreter, Network::default(), &[]))
                .filter(StateGraph::is_whole)
                .map(|it| it.outputs(Goal::Outputs, false))
        }) else {
            continue;
        };
        for (refines, holds) in [(false, first == second), (true, second.is_subset(&first))] {
            let found = Comparer::new(refines, &Options::default(), &CancelToken::default())
                .compare(programs.each_ref().map(std::slice::from_ref), 1);
            assert_eq!(
                found.unwrap().verdict(),
                if holds { Verdict::Yes } else { Verdict::No },
                "{text}\nwithout {rule}"
            );
        }
        seen.push(first == second);
    }
    // Most of these programs have too many states for a plain visit.
    assert!(4 * seen.len() > seeds(30).count(), "{seen:?}");
    assert!(seen.contains(&true) && seen.contains(&false));
}
