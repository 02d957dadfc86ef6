//! Leads an explanation to the nearest message into the past.

use std::collections::VecDeque;

use super::{Explainer, Explanation, Goal, Reach, Reason};
use crate::data::Fact;
use crate::model::trace::StepId;
use crate::program::RuleKind;

/// How far such a message is sought. A wider reach finds one that is further back, and takes longer.
const SEARCH: Reach = Reach { absences: 16, attempts: 200_000 };

#[derive(Clone, Debug)]
pub(crate) struct WayToPast {
    /// Positions in [`Explanation::goals`], from a question to the goal whose reason has the message.
    pub(crate) goals: Vec<usize>,
    pub(crate) fact: Fact,
    pub(crate) from: StepId,
    pub(crate) to: StepId,
}

impl Explainer<'_> {
    /// As [`Self::explain`], with the way to a message into the past. If it `goes_deeper`, that way may pass `reach`.
    pub(crate) fn explain_with_past(
        &mut self,
        questions: Vec<Goal>,
        reach: Reach,
        goes_deeper: bool,
    ) -> Explanation {
        let mut way = Vec::new();
        if goes_deeper && self.trace.causal_order().is_none() {
            let deep = Explainer::new(self.program, self.trace)
                .under(&self.prover.effort.cancel)
                .explain(questions.clone(), SEARCH);
            let positions = self.way_to_past(&deep).into_iter().flat_map(|it| it.goals);
            way.extend(
                positions.filter_map(|at| deep.goals.get_index(at)).map(|(goal, _)| goal.clone()),
            );
        }
        let explanation = self.explain_along(questions, reach, &way);
        Explanation { way_to_past: self.way_to_past(&explanation), ..explanation }
    }

    /// A shortest one, breadth first.
    fn way_to_past(&self, explanation: &Explanation) -> Option<WayToPast> {
        explanation.into_past.first()?;
        let mut parents = vec![None; explanation.goals.len()];
        let mut pending: VecDeque<_> = (0..explanation.questions).collect();
        while let Some(at) = pending.pop_front() {
            let Some((goal, Some(reason))) = explanation.goals.get_index(at) else { continue };
            let mut messages = self.messages(goal, reason).into_iter();
            if let Some((fact, from, to)) =
                messages.find(|(_, from, to)| explanation.into_past.contains(&(*from, *to)))
            {
                let mut goals: Vec<_> =
                    std::iter::successors(Some(at), |at| parents[*at]).collect();
                goals.reverse();
                return Some(WayToPast { goals, fact, from, to });
            }
            for next in
                reason.goals().into_iter().filter_map(|goal| explanation.goals.get_index_of(goal))
            {
                if next >= explanation.questions && parents[next].is_none() {
                    parents[next] = Some(at);
                    pending.push_back(next);
                }
            }
        }
        None
    }

    /// The messages that a reason speaks of, each with its sending and its arrival.
    fn messages(&self, goal: &Goal, reason: &Reason) -> Vec<(Fact, StepId, StepId)> {
        match (goal, reason) {
            (Goal::Holds(fact, to), Reason::Fired { rule, at, .. })
                if matches!(self.program.rules()[*rule].kind, RuleKind::Asynchronous { .. }) =>
            {
                vec![(fact.clone(), *at, *to)]
            }
            (_, Reason::Absent(absence)) => absence
                .sent
                .iter()
                .filter_map(|(from, it)| Some((it.fact.clone(), *from, it.arrival()?)))
                .collect(),
            _ => Vec::new(),
        }
    }
}
