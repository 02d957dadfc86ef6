//! The cases get the answers that a separate implementation found for them.

use super::{Answers, Scope, cases};
use crate::model::trace::Semantics;
use crate::query::Encoding::{self, Literal, Tuned};
use crate::query::check;
use crate::query::models::{Selection, models};

fn meets_the_answers(encoding: Encoding, horizon: usize) {
    let mut lines = cases::expected();
    lines.retain(|line| line.horizon == horizon);
    assert_eq!(lines.len(), 25);
    for line in lines {
        let report = check(&cases::load(&line.case), &Scope::new(horizon).options(encoding));
        let report = report.unwrap_or_else(|error| panic!("{}: {error}", line.case));
        let found = Answers { properties: Vec::new(), ..Answers::from(&report) };
        assert_eq!(found, line.answers(), "{}", line.case);
    }
}

fn meets_the_numbers_of_prefixes(encoding: Encoding) {
    for line in cases::prefixes() {
        let (program, options) =
            (cases::load(&line.case), Scope::new(line.horizon).options(encoding));
        let counts = [Semantics::Causal, Semantics::Sz].map(|semantics| {
            let selection = Selection { semantics, prefix: true, most: 0, count_only: true };
            models(&program, &options, selection, &Default::default()).unwrap().count
        });
        assert_eq!(counts, [line.causal, line.sz], "{line:?}");
    }
}

#[test]
fn literal_at_horizon_3() {
    meets_the_answers(Literal, 3);
}

#[test]
fn tuned_at_horizon_3() {
    meets_the_answers(Tuned, 3);
}

#[test]
fn tuned_at_horizon_6() {
    meets_the_answers(Tuned, 6);
}

#[test]
fn tuned_at_horizon_20() {
    meets_the_answers(Tuned, 20);
}

#[test]
fn literal_prefixes() {
    meets_the_numbers_of_prefixes(Literal);
}

#[test]
fn tuned_prefixes() {
    meets_the_numbers_of_prefixes(Tuned);
}
