use std::sync::Arc;

use super::*;
use crate::cancel::CancelToken;
use crate::encode::{Bounds, Question};
use crate::engine::Profiler;
use crate::model::Network;
use crate::testing::parse;

#[test]
fn a_causal_bound_never_narrows_the_one_for_sz_outputs() {
    let program = parse(include_str!("../../../examples/nonemptiness.ded"));
    let bounds = Bounds { horizon: 5, max_int: 4, per_node: false };
    let profiler = Arc::new(Profiler::new(|_| {}));
    let search = Search::tuned(&program, bounds, CancelToken::default(), profiler).unwrap();
    let (semantics, faults) = (Semantics::Causal, Network::default());
    let query = Query::new(Question { semantics, faults, goal: Goal::Outputs }, usize::MAX);
    let sz_bound = |explores_first: bool| {
        let (circuit, tally) = (search.circuit.as_ref().unwrap(), Tally::default());
        let mut squeeze = Squeeze::new(&search, circuit, &query, &tally).unwrap();
        while explores_first && squeeze.exploration.is_some() {
            squeeze.explore().unwrap();
        }
        while squeeze.ladder[0].rung.encoding.name() == "summary" {
            squeeze.relax(0).unwrap();
        }
        tally.take().sz_bound
    };
    // Only an SZ-model has the empty output.
    assert!(sz_bound(false).unwrap().contains(&Output::default()));
    assert_eq!(sz_bound(true), None);
}
