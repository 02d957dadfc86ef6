//! Each way to judge confluence against its definition, on random programs that send finitely many messages.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::data::{Fact, NodeId, Time};
use crate::model::StepInput;
use crate::program::reachable;
use crate::query::Verdict;
use crate::testing::{assert_most_compared, parse, seeds};

fn random_text(seed: u64) -> String {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut lines = vec!["#output T. #node a { First(). } #node b. #persist p.".to_owned()];
    let mut body = |first: &[&str], others: &[&str]| {
        let count = random.random_range(0..=2);
        let mut others = others
            .choose_multiple(&mut random, count)
            .map(|it| format!(", {}{it}()", ["", "not "][usize::from(random.random_bool(0.5))]));
        let others = others.join("");
        (
            format!("{}{others}", first.choose(&mut random).unwrap()),
            *["a", "b", "b"].choose(&mut random).unwrap(),
        )
    };
    for (head, first) in
        [("m", &["Start()"][..]), ("n", &["Start(), First()", "m()"]), ("o", &["m()", "n()"])]
    {
        let (body, to) = body(first, &["p", "q", "First"]);
        lines.push(format!("{head}() | \"{to}\" <- {body}."));
    }
    for head in ["p", "q", "q", "T", "T"] {
        lines.push(format!(
            "{head}()@next <- {}.",
            body(&["m()", "n()", "o()", "p()", "q()"], &["m", "n", "o", "p", "q"]).0
        ));
    }
    let extras = [
        "",
        "",
        "",
        "#serial.",
        "#lossy n.",
        "#duplicating m.",
        "#persist q.",
        "q()@next <- coin(). { coin() } <- m().",
    ];
    lines.push(extras.choose(&mut random).unwrap().to_string());
    lines.extend(random.random_bool(0.9).then(|| "#persist T.".to_owned()));
    lines.join("\n")
}

/// For each node: whether it has begun, its memory, its outputs, and what it may receive again. Then the copies in flight.
type State = (Vec<(bool, Vec<Fact>, Vec<Fact>, BTreeSet<Fact>)>, BTreeMap<(NodeId, Fact), usize>);

/// By all states with exact counts. `None` if they are too many.
fn by_definition(program: &Program) -> Option<Verdict> {
    let interpreter = Interpreter::new(program, 10);
    let mut states = IndexSet::<State>::from([(vec![Default::default(); 2], BTreeMap::new())]);
    let mut edges = Vec::new();
    for at in 0.. {
        let Some(state) = states.get_index(at).cloned() else { break };
        (at < 2000 && state.1.values().all(|copies| *copies <= 3)).then_some(())?;
        let mut successors = Vec::new();
        for key in state.1.keys().filter(|(_, fact)| program.marks(fact.relation).lossy) {
            successors.push(state.clone());
            *successors.last_mut()?.1.get_mut(key)? -= 1;
        }
        for node in program.nodes().indices() {
            let (has_begun, memory, outputs, heard) = &state.0[node.index()];
            let waiting = state
                .1
                .iter()
                .filter(|((to, _), _)| *to == node)
                .flat_map(|((_, fact), copies)| vec![(fact.clone(), 1); *copies]);
            for taken in
                waiting.chain(heard.iter().map(|fact| (fact.clone(), 0))).powerset().unique()
            {
                let received =
                    taken.iter().map(|(fact, _)| fact.clone()).sorted().dedup().collect_vec();
                let time = Time::new(usize::from(*has_begun));
                for chosen in interpreter
                    .every_choice(
                        (node, time),
                        memory,
                        StepInput::receiving(&received),
                        &CancelToken::default(),
                    )
                    .unwrap()
                {
                    let step = interpreter.step(
                        node,
                        time,
                        memory,
                        StepInput { received: &received, chosen: &chosen },
                    );
                    let held = step
                        .facts
                        .iter()
                        .filter(|it| program.signature(it.relation).output)
                        .cloned()
                        .collect_vec();
                    if program.is_serial() && taken.len() > 1 {
                        continue;
                    }
                    if outputs.iter().any(|it| !held.contains(it)) {
                        return Some(Verdict::NotApplicable);
                    }
                    let repeatable =
                        received.iter().filter(|it| program.marks(it.relation).duplicating);
                    let mut next = state.clone();
                    next.0[node.index()] = (
                        true,
                        step.memory,
                        held,
                        heard.iter().chain(repeatable).cloned().collect(),
                    );
                    taken.iter().for_each(|(fact, copies)| {
                        *next.1.entry((node, fact.clone())).or_default() -= copies
                    });
                    step.sent
                        .into_iter()
                        .for_each(|it| *next.1.entry((it.to, it.fact)).or_default() += 1);
                    successors.push(next);
                }
            }
        }
        for mut next in successors {
            next.1.retain(|_, copies| *copies > 0);
            edges.push((states.insert_full(next).0, at));
        }
    }
    let can_reach = |node: usize| {
        reachable(states.iter().positions(|it| !it.0[node].2.is_empty()).collect(), edges.clone())
            .len()
    };
    Some(if (0..2).all(|node| [0, states.len()].contains(&can_reach(node))) {
        Verdict::Yes
    } else {
        Verdict::No
    })
}

#[test]
fn the_rules_the_states_and_the_engines_agree_with_the_definition() {
    let (cancel, options) = (&CancelToken::default(), &Options::default());
    let (mut seen, mut by_engines, mut compared) = (Vec::new(), Vec::new(), 0);
    for seed in seeds(600) {
        let text = random_text(seed);
        let program = parse(&text);
        let Some(expected) = by_definition(&program) else { continue };
        compared += 1;
        seen.push(expected);
        assert_eq!(judge(&program, options, cancel).unwrap().verdict(), expected, "{text}");
        if program.shrinking(program.output_relations()).is_none() && seed % 3 == 0 {
            let found = engines::judge(&Interpreter::new(&program, 10), options, cancel).unwrap();
            by_engines.extend(
                found
                    .map(|it| it.verdict())
                    .inspect(|it| assert_eq!(*it, expected, "the engines, on\n{text}")),
            );
        }
    }
    assert_most_compared(compared, seeds(600).count());
    assert!([Verdict::Yes, Verdict::No, Verdict::NotApplicable].iter().all(|it| seen.contains(it)));
    assert!(by_engines.contains(&Verdict::Yes) && by_engines.contains(&Verdict::No));
}

#[test]
fn the_number_of_copies_decides() {
    // T needs two receipts of m, and copies that arrive together count as one.
    let rules = "#output T. #persist T, once. once()@next <- m(). T() <- m(), once(). m() | x <- Id(x), Go().";
    let rows = [
        ("Go()@0.", Verdict::Yes),
        ("Go()@0. Go()@1.", Verdict::No),
        ("Go()@0. Go()@1. #serial.", Verdict::Yes),
        ("Go().", Verdict::Yes),
    ];
    for (input, expected) in rows {
        let found = judge(
            &parse(&format!("{rules} {input}")),
            &Options::default(),
            &CancelToken::default(),
        );
        assert_eq!(found.unwrap().verdict(), expected, "{input}");
    }
}
