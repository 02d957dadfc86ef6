//! Why a lasso of a Molly program ends with a tuple in `pre` and not in `post`: first the rules that
//! judge its end, then those of the protocol behind the facts that they read.

use itertools::Itertools;

use crate::data::{NodeId, Pattern, Relation, Time};
use crate::model::interpreter::Interpreter;
use crate::model::trace::{StepId, Trace};
use crate::program::{Assertion, Program};
use crate::query::explain::{Explainer, Explanation, Goal, Reach, Reason};
use crate::render::layout::{self, Document};
use crate::render::trail::Trail;

const REACH: Reach = Reach { absences: 4, attempts: 20_000 };
const MOST_RULES: usize = 4;

pub(crate) fn section(program: &Program, assertion: &Assertion, lasso: &Trace) -> Document {
    let interpreter = Interpreter::new(program, u32::MAX);
    let Some(unmet) = interpreter.judge(lasso, assertion).unmet else { return Document::default() };
    let (judge, end) = interpreter.judging_step(lasso, assertion);
    let post = Pattern { relation: Relation::post(), args: unmet.into_iter().map(Some).collect() };
    let mut explainer = Explainer::new(&judge, &end);
    let goals = explainer.questions(&post, StepId { node: NodeId::new(0), time: Time::new(0) });
    let explanation = explainer.explain(goals, REACH);
    let goals = ultimate_goals(program, lasso, &explanation);
    layout::sections([
        judging_rules(&judge, &explanation),
        Trail { program, trace: lasso, trial: None }.section(
            "That comes from",
            goals,
            MOST_RULES,
            None,
        ),
    ])
}

fn judging_rules(judge: &Program, explanation: &Explanation) -> Document {
    let deeds = explanation.goals.iter().flat_map(|goal| match goal {
        (Goal::Holds(fact, _), Some(Reason::Fired { rule, .. })) => {
            vec![(*rule, format!("gives {fact}"))]
        }
        (Goal::Absent(pattern, _), Some(Reason::Absent(absence))) => {
            absence.obstacles.iter().map(|one| (one.rule, format!("no {pattern}"))).collect()
        }
        _ => Vec::new(),
    });
    let rows = deeds.unique_by(|(rule, _)| *rule).take(MOST_RULES).map(|(rule, deed)| {
        let span = judge.rules()[rule].span;
        [String::new(), judge.cite(span), judge.quote(span), deed]
    });
    match rows.collect_vec() {
        rows if rows.is_empty() => Document::default(),
        rows => layout::paragraph("At its end:") + &layout::table(&rows),
    }
}

/// The absent facts that the judge has read of the protocol, and then the others, each at the last
/// step of the live node in its column 0.
fn ultimate_goals(program: &Program, lasso: &Trace, explanation: &Explanation) -> Vec<Goal> {
    let read = explanation.goals.keys().map(|goal| match goal {
        Goal::Absent(pattern, _) => (false, pattern.clone()),
        Goal::Holds(fact, _) => (true, Pattern::from(fact)),
    });
    let read = read.filter(|(_, read)| program.relations().contains_key(&read.relation));
    let (mut explainer, mut goals) = (Explainer::new(program, lasso), Vec::new());
    for (holds, Pattern { relation, mut args }) in read.sorted_by_key(|(holds, _)| *holds) {
        let (place, pattern) = (args.remove(0), Pattern { relation, args });
        let live = lasso
            .node_traces
            .iter_enumerated()
            .filter(|(_, node_trace)| node_trace.loop_start.is_some());
        for (node, node_trace) in
            live.filter(|(node, _)| place.is_none_or(|at| at == lasso.name(*node)))
        {
            let found =
                explainer.questions(&pattern, StepId { node, time: node_trace.steps.last_idx() });
            goals.extend(found.into_iter().filter(|goal| matches!(goal, Goal::Holds(..)) == holds));
        }
    }
    goals
}
