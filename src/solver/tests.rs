//! Programs on which clingo, used in another way, wrongly finds no model, and stopped searches.

use std::ops::ControlFlow;
use std::time::Duration;

use super::ffi::Control;
use super::{Answer, Failure, Solver, enumerate};
use crate::asp::{Lit, Rules, Statement, Text};
use crate::cancel::{CancelToken, Stop};
use crate::pool;

/// It has a model, in which p, q and r hold.
const WITH_COUNTS: &str = "
:- z2.
:- z3.
{z3}.
nr :- not r.
y :- #count{1:not np; 2:not s; 3:z1; 4:z3; 5:not x; 6:p} >= 3.
:- not q.
{z2}.
{z1}.
:- z1.
x :- #count{1:nr; 2:z1; 3:not z1; 4:z2; 5:a; 6:b} >= 3.
:- z4.
:- not r, q.
{a;b;p;q;r;s}.
:- y.
{z4}.
:- not z4, np.
np :- not p.
";

fn has_model(solver: &mut Solver, assumed: &[Lit]) -> bool {
    matches!(solver.solve(assumed, None).unwrap(), Answer::Model(_))
}

#[test]
fn a_text_with_counts_keeps_its_model() {
    let text = Text { statements: vec![Statement::Encoding(WITH_COUNTS)] };
    let mut found = false;
    let visit = |_| {
        found = true;
        ControlFlow::Break(())
    };
    enumerate(&text, &CancelToken::default(), visit).unwrap();
    assert!(found);
}

#[test]
fn no_control_can_search_for_equivalences() {
    assert!(Control::new(&["--eq=3"], &CancelToken::default()).is_err());
}

#[test]
fn a_second_search_keeps_the_models_that_its_constraint_allows() {
    let mut rules = Rules::default();
    let [a, b, c, d, e] = [(); 5].map(|()| rules.choose([]));
    let not_c = rules.all([!c]);
    rules.forbid([not_c, !e]);
    let not_b = rules.all([!b]);
    rules.forbid([!d, not_b]);
    rules.forbid([!e, !a]);
    rules.all([!d]);
    let mut solver = Solver::new(rules, &CancelToken::default()).unwrap();
    assert!(has_model(&mut solver, &[]));
    let neither = solver.rules.define([[not_c, not_b]]);
    solver.rules.forbid([!neither]);
    assert!(has_model(&mut solver, &[]));
}

#[test]
fn an_edge_that_is_there_from_the_start_closes_a_cycle_only_where_it_holds() {
    let mut rules = Rules::default();
    let [p, q] = [(); 2].map(|()| rules.choose([]));
    let [one, two, three] = [(); 3].map(|()| rules.vertex());
    rules.edge(one, two, []);
    rules.edge(two, three, [p]);
    rules.edge(two, one, [q]);
    let mut solver = Solver::new(rules, &CancelToken::default()).unwrap();
    assert!(has_model(&mut solver, &[]));
    solver.rules.forbid([!p]);
    assert!(has_model(&mut solver, &[]));
    assert!(!has_model(&mut solver, &[q]));
}

#[test]
fn a_stopped_search_ends_and_proves_nothing() {
    // No solver by resolution shows in our lifetime that 31 pigeons do not fit in 30 holes.
    let mut rules = Rules::default();
    let pigeons = [(); 31].map(|()| [(); 30].map(|()| rules.choose([])));
    for (at, pigeon) in pigeons.iter().enumerate() {
        rules.forbid(pigeon.map(|is_in| !is_in));
        for (one, other) in pigeons[..at].iter().flat_map(|other| pigeon.iter().zip(other)) {
            rules.forbid([*one, *other]);
        }
    }
    let answer =
        pool::with_timeout(&CancelToken::default(), Duration::from_millis(300), |cancel| {
            Solver::new(rules, &cancel.child())?.solve(&[], None)
        });
    assert!(matches!(answer, Err(Failure::Stopped(Stop::Timeout))), "{answer:?}");
}
