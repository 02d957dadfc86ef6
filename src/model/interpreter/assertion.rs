//! What `pre` and `post` of a Molly program come to on a lasso.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};

use super::view::located;
use super::{EvalError, Instance, Interpreter, Literal, Satisfaction};
use crate::data::{Fact, NodeId, Relation, Time, Tuple, Value};
use crate::model::StepInput;
use crate::model::trace::{NodeTrace, Step, Trace};
use crate::program::{Assertion, Program};

pub(crate) struct Judgement {
    /// `pre` has a tuple.
    pub(crate) owes: bool,
    /// The first tuple that is in `pre` and not in `post`.
    pub(crate) unmet: Option<Tuple>,
    pub(crate) eval_error: Option<EvalError>,
}

impl Interpreter {
    /// Evaluates the assertion's rules once, over the end of `lasso`.
    pub(crate) fn judge(&self, lasso: &Trace, assertion: &Assertion) -> Judgement {
        let given = ending(lasso, assertion);
        let max_int = self.max_int.max(assertion.judge.default_max_int(0));
        let judge = Self::new(&assertion.judge, max_int);
        let step = judge.step(NodeId::new(0), Time::new(0), &given, StepInput::none());
        let tuples = |relation| -> BTreeSet<_> {
            let facts = step.facts.iter().chain(&given).filter(|fact| fact.relation == relation);
            facts.map(|fact| &fact.args).collect()
        };
        let (pre, post) = (tuples(Relation::pre()), tuples(Relation::post()));
        Judgement {
            owes: !pre.is_empty(),
            unmet: pre.difference(&post).next().map(|&tuple| tuple.clone()),
            eval_error: step.eval_errors.first().cloned(),
        }
    }

    /// That evaluation as a program with its input and a trace of one step, to be explained.
    pub(crate) fn judging_step(&self, lasso: &Trace, assertion: &Assertion) -> (Program, Trace) {
        let judge = assertion.judge_given(ending(lasso, assertion));
        let (node, interpreter) = (NodeId::new(0), Self::new(&judge, self.max_int));
        let facts = interpreter.step(node, Time::new(0), &[], StepInput::none()).facts;
        let mut trace = Trace::empty(&judge, lasso.semantics);
        trace.node_traces[node].steps.push(Step { facts, ..Step::default() });
        (judge, trace)
    }
}

impl From<Judgement> for Satisfaction {
    fn from(Judgement { unmet, eval_error, .. }: Judgement) -> Self {
        let instance = |tuple: Tuple| {
            let literal = |(negated, relation)| {
                let args = tuple.iter().copied().map(Some).collect();
                Literal { negated, relation, args, node: None, step: None }
            };
            let literals = [(false, Relation::pre()), (true, Relation::post())];
            Instance { literals: literals.map(literal).into() }
        };
        Self { found: unmet.filter(|_| eval_error.is_none()).map(instance), eval_error }
    }
}

/// The judge's input: `crash`, and the facts of the nodes that live, with their node in column 0.
fn ending(lasso: &Trace, assertion: &Assertion) -> Vec<Fact> {
    let notices =
        iproduct!(&lasso.node_traces, &lasso.node_traces).filter(|(_, of)| of.loop_start.is_none());
    let notices = notices.map(|(observer, of)| {
        // No rule may read the time of a crash.
        let args = [Value::Str(observer.node), Value::Str(of.node), Value::Int(0)];
        Fact::new(Relation::crash(), args)
    });
    let mut facts = notices.collect_vec();
    for node_trace in &lasso.node_traces {
        let node = Value::Str(node_trace.node);
        let located = |relation, fact: &Fact| Fact { relation, args: located(node, fact) };
        facts.extend(node_trace.ultimate().map(|fact| located(fact.relation, fact)));
        for read in &assertion.snapshots {
            let then = unrolled(node_trace, read.time - 1).into_iter().flat_map(|step| &step.facts);
            let then = then.filter(|fact| fact.relation == read.original);
            facts.extend(then.map(|fact| located(read.copy, fact)));
        }
    }
    facts
}

/// Step `time` of a node that lives, in whichever round of its loop that is.
fn unrolled(node_trace: &NodeTrace, time: usize) -> Option<&Step> {
    let (stem, round) = node_trace.steps.raw.split_at(node_trace.loop_start?.index());
    stem.get(time).or_else(|| round.get((time - stem.len()) % round.len()))
}
