//! All that a report says of why its verdicts fail, worked out once for the text and the page.

use itertools::Itertools;

use super::check::{Report, Verdict, Witnessed};
use super::compare::{Cause, Pivot};
use super::explain::{Explanation, Goal, Reason};
use super::provenance::{Provenance, REACH, Tracer};
use super::trial::Trial;
use crate::cancel::{CancelToken, Stop};
use crate::data::{NodeId, Ordered, Pattern, Relation, Time};
use crate::model::interpreter::{Instance, Interpreter, Literal};
use crate::model::trace::{Semantics, StepId, Trace};
use crate::pool::with_overtime;
use crate::program::{Assertion, Program, PropertyId, Requirement};
use crate::syntax::Span;

/// Which form of a report is to be written. Each needs more than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// Only `diff` explains in JSON, by one sentence.
    Json,
    /// The pair that decides the outcome, and the first property to be broken.
    Text,
    /// Every failure.
    Page,
}

#[derive(Debug, Default)]
pub(crate) struct Explanations {
    /// Why two lassos have different outputs.
    pub(crate) cause: Option<Cause>,
    /// For `diff`: the message that sets them apart.
    pub(crate) pivot: Option<Pivot>,
    /// One for each property of the report.
    pub(crate) properties: Vec<Grounds>,
    /// The limit that was reached while explaining, so that some of this may be missing.
    pub(crate) stopped: Option<Stop>,
}

/// What the witness of a property rests on. It is empty if there is none.
#[derive(Debug, Default)]
pub(crate) struct Grounds {
    /// The literals that satisfy the body.
    pub(crate) instance: Option<Instance>,
    /// For Molly's `post`: each rule that judges the end of the run, with what it gives or fails to.
    pub(crate) judging: Vec<(Span, Goal)>,
    pub(crate) provenance: Provenance,
}

impl Report {
    /// The two lassos with different outputs, if they fail a verdict that is required.
    pub(crate) fn decisive_pair(&self) -> Option<&[Witnessed; 2]> {
        let mut failed = self.required().filter(|subject| self.is_refuted(*subject));
        let fails = failed.any(|subject| {
            matches!(subject.requirement(), Requirement::Consistent | Requirement::Tolerant)
        });
        self.counterexample.as_ref().filter(|_| fails)
    }
}

impl Explanations {
    pub(crate) fn of_pair(
        program: &Program,
        traces: [&Trace; 2],
        per_node: bool,
        form: Form,
        cancel: &CancelToken,
    ) -> Self {
        with_overtime(cancel, |cancel| {
            let cause = Cause::find(program, traces, per_node, form != Form::Json, cancel);
            let pivot = Pivot::find(program, traces, cause.as_ref(), cancel);
            Self { cause, pivot, properties: Vec::new(), stopped: cancel.stopped() }
        })
    }

    pub(crate) fn of_report(report: &Report, form: Form, cancel: &CancelToken) -> Self {
        let program = &report.program;
        let (pair, mut failures_left) = match form {
            Form::Json => return Self::default(),
            Form::Text => (report.decisive_pair(), 1),
            Form::Page => (report.counterexample.as_ref(), usize::MAX),
        };
        with_overtime(cancel, |cancel| {
            let traces = pair.map(|pair| pair.each_ref().map(|found| &found.witness));
            let cause =
                traces.and_then(|both| Cause::find(program, both, report.per_node, true, cancel));
            // A property derives nothing, so no bound on values applies.
            let interpreter = std::cell::LazyCell::new(|| Interpreter::new(program, u32::MAX));
            let properties = report.properties.iter().map(|judged| {
                let Some(trace) = &judged.witness else { return Grounds::default() };
                let property = &program.properties()[judged.property];
                let instance = interpreter.satisfies(trace, property).found;
                let mut grounds = Grounds { instance, ..Grounds::default() };
                if judged.holds == Verdict::No && failures_left > 0 && cancel.stopped().is_none() {
                    failures_left -= 1;
                    let tracer = Tracer { program, trace, cancel };
                    match &property.assertion {
                        Some(assertion) => grounds.trace_assertion(tracer, &interpreter, assertion),
                        None => grounds.trace_body(tracer, judged.property),
                    }
                }
                grounds
            });
            Self { cause, pivot: None, properties: properties.collect(), stopped: cancel.stopped() }
        })
    }
}

impl Grounds {
    /// Finds the rules behind the facts and absences that satisfy the property's body.
    fn trace_body(&mut self, tracer: Tracer<'_>, property: PropertyId) {
        let Tracer { program, trace, cancel } = tracer;
        let mut explainer = tracer.explainer();
        let goals = |Literal { negated, relation, args, node, step }| {
            let (node, pattern) = (program.node_id(node?)?, Pattern { relation, args });
            // A literal that speaks of many steps is shown at the last that bears it out.
            let steps = trace.node_traces[node].steps.indices().rev();
            let steps = steps.filter(|&time| step.is_none_or(|step| step == time));
            let mut found = steps.map(|time| explainer.questions(&pattern, StepId { node, time }));
            found.find(|goals| matches!(goals[..], [Goal::Absent(..)]) == negated)
        };
        let literals = self.instance.iter().flat_map(|found| found.literals.clone());
        // What is `flying` is no fact of a step.
        let literals = literals.filter(|it| program.relations().contains_key(&it.relation));
        let goals = literals.filter_map(goals).flatten().collect();
        // Advice is tried out on causal runs.
        let mut trial = (trace.semantics == Semantics::Causal)
            .then(|| Trial::of_property(program, property, trace, cancel));
        self.provenance = tracer.provenance(goals, None, trial.as_mut());
    }

    /// Finds why a lasso of a Molly program ends with a tuple in `pre` and not in `post`: the rules
    /// that judge its end, and those of the protocol behind the facts that they read.
    fn trace_assertion(
        &mut self,
        tracer: Tracer<'_>,
        interpreter: &Interpreter,
        assertion: &Assertion,
    ) {
        let Some(unmet) = interpreter.judge(tracer.trace, assertion).unmet else { return };
        let (judge, end) = interpreter.judging_step(tracer.trace, assertion);
        let post =
            Pattern { relation: Relation::post(), args: unmet.into_iter().map(Some).collect() };
        let mut explainer = Tracer { program: &judge, trace: &end, ..tracer }.explainer();
        let goals = explainer.questions(&post, StepId { node: NodeId::new(0), time: Time::new(0) });
        let explanation = explainer.explain(goals, REACH);
        let judging = explanation.goals.iter().flat_map(|(goal, reason)| match reason {
            Some(Reason::Fired { rule, .. }) => vec![(*rule, goal)],
            Some(Reason::Absent(absence)) => {
                absence.obstacles.iter().map(|one| (one.rule, goal)).collect()
            }
            _ => Vec::new(),
        });
        let judging = judging.unique_by(|(rule, _)| *rule);
        self.judging =
            judging.map(|(rule, goal)| (judge.rules()[rule].span, goal.clone())).collect();
        self.provenance = tracer.provenance(ultimate_goals(tracer, &explanation), None, None);
    }
}

/// The absent facts that the judge has read of the protocol, and then the others, each at the last
/// step of the live node in its column 0.
fn ultimate_goals(tracer: Tracer<'_>, explanation: &Explanation) -> Vec<Goal> {
    let Tracer { program, trace: lasso, .. } = tracer;
    let read = explanation.goals.keys().map(|goal| match goal {
        Goal::Absent(pattern, _) => (false, pattern.clone()),
        Goal::Holds(fact, _) => (true, Pattern::from(fact)),
    });
    let read = read.filter(|(_, read)| program.relations().contains_key(&read.relation));
    let (mut explainer, mut goals) = (tracer.explainer(), Vec::new());
    for (holds, Pattern { relation, mut args }) in read.ordered_by_key(|(holds, _)| *holds) {
        let (place, pattern) = (args.remove(0), Pattern { relation, args });
        let live = lasso.node_traces.iter_enumerated().filter(|(node, node_trace)| {
            node_trace.loop_start.is_some() && place.is_none_or(|at| at == lasso.name(*node))
        });
        for (node, node_trace) in live {
            let found =
                explainer.questions(&pattern, StepId { node, time: node_trace.steps.last_idx() });
            goals.extend(found.into_iter().filter(|goal| matches!(goal, Goal::Holds(..)) == holds));
        }
    }
    goals
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::query::{Options, check};

    #[test]
    fn a_stopped_token_leaves_out_the_cause_and_the_provenance() {
        let text =
            "#output T. #persist T. m(i) | x <- Start(), R(i), Id(x). R(1..2). T() <- m(1), m(2).";
        let program = &Program::parse(text).unwrap();
        let report = check(program, &Options { horizon: 4, ..Options::default() }).unwrap();
        let traces = report.decisive_pair().unwrap().each_ref().map(|found| &found.witness);
        let cancel = &CancelToken::default();
        let cause = Cause::find(program, traces, false, true, cancel).unwrap();
        assert_eq!(cause.remedy, [Relation::new("m")]);

        let tracer = Tracer { program, trace: traces[cause.side], cancel };
        let time = tracer.trace.node_traces[cause.node].steps.last_idx();
        let goals = || vec![Goal::Holds(cause.fact.clone(), StepId { node: cause.node, time })];
        assert_eq!(tracer.provenance(goals(), None, None).rules.len(), 2);

        cancel.cancel(Stop::Cancelled);
        assert!(Cause::find(program, traces, false, true, cancel).is_none());
        assert!(tracer.provenance(goals(), None, None).rules.is_empty());
        assert!(!Trial::of_pair(program, traces, false, cancel).helps(&cause.remedy));
        assert_eq!(tracer.explainer().explain(goals(), REACH).stopped, Some(Stop::Cancelled));
    }
}
