//! Why a fact holds at a step of a trace, or why it does not.
//!
//! An explanation is a graph: each [`Goal`] has one [`Reason`], which names further goals.

mod absence;
mod closest;
mod effort;
mod past;
mod persistence;
mod proof;

use std::collections::VecDeque;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

pub(crate) use self::absence::{Absence, Obstacle, is_carried};
pub(crate) use self::past::WayToPast;
use self::proof::Prover;
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Pattern, Relation, Time};
use crate::model::interpreter::Situation;
use crate::model::trace::{StepId, Trace};
use crate::program::{Program, RuleId};

/// Steps of one node that follow each other. There is at least one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stretch {
    pub(crate) node: NodeId,
    pub(crate) first: Time,
    pub(crate) last: Time,
}

impl From<StepId> for Stretch {
    fn from(StepId { node, time }: StepId) -> Self {
        Self { node, first: time, last: time }
    }
}

/// Something that is true of a trace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Goal {
    Holds(Fact, StepId),
    /// Nothing matches at any of the steps.
    Absent(Pattern, Stretch),
}

#[derive(Clone, Debug)]
pub(crate) enum Reason {
    /// It is input or built in, at every step.
    Given,
    /// It is input or built in, at this step.
    Timed,
    /// The rule gives it when read at `at`: this step, the one before, or the sender's.
    Fired {
        rule: RuleId,
        at: StepId,
        premises: Vec<Goal>,
    },
    /// The rules hand it on from step to step. The first premise is the fact at step `since`, and
    /// the others are what the first hand-over needs.
    Kept {
        rules: Vec<RuleId>,
        since: Time,
        premises: Vec<Goal>,
    },
    /// It is received, and no step of the trace sends it there: it is a repeat, a replay or a notice, its
    /// channel is ample, or the trace is that of a rejected log.
    Borrowed,
    /// The trace has it, though nothing gives it. No trace that replays has such a fact.
    Unfounded,
    Absent(Absence),
}

impl Reason {
    pub(crate) fn goals(&self) -> Vec<&Goal> {
        match self {
            Self::Fired { premises, .. } | Self::Kept { premises, .. } => premises.iter().collect(),
            Self::Absent(absence) => absence.obstacles.iter().flat_map(|one| &one.causes).collect(),
            Self::Given | Self::Timed | Self::Borrowed | Self::Unfounded => Vec::new(),
        }
    }
}

/// How far an explanation goes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reach {
    /// How many absent facts are explained on any one path from a question.
    pub(crate) absences: usize,
    /// How often a rule may be tried at a step, a long search counting as several. The goals that
    /// are left get no reason.
    pub(crate) attempts: usize,
}

impl Reach {
    /// What a reader wants at first: a derivation down to the input, whose negated atoms are taken
    /// on trust, or a few levels of causes for an absence.
    pub(crate) fn usual(question: &Goal) -> Self {
        let absences = if matches!(question, Goal::Holds(..)) { 0 } else { 4 };
        Self { absences, attempts: usize::MAX }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Explanation {
    /// How many of the first goals were asked about.
    pub(crate) questions: usize,
    /// Every goal that a reason names is here. It has no reason if it is out of reach.
    pub(crate) goals: IndexMap<Goal, Option<Reason>>,
    /// The sending and the receiving step of each message of the trace that goes into the past.
    pub(crate) into_past: Vec<(StepId, StepId)>,
    /// Only if it was asked for.
    pub(crate) way_to_past: Option<WayToPast>,
    /// The limit that left goals within reach without a reason.
    pub(crate) stopped: Option<Stop>,
}

impl Explanation {
    /// Why each of these distinct facts holds at its step, or does not. They are its questions.
    pub(crate) fn of_facts(
        program: &Program,
        trace: &Trace,
        facts: &[(Fact, StepId)],
        reach: Reach,
        cancel: &CancelToken,
    ) -> Self {
        let mut explainer = Explainer::new(program, trace).under(cancel);
        let goals = facts.iter().flat_map(|(fact, at)| explainer.questions(&fact.into(), *at));
        let goals = goals.collect();
        explainer.explain(goals, reach)
    }

    /// Where these goals are among [`Self::goals`].
    pub(crate) fn positions(&self, goals: &[Goal]) -> Vec<usize> {
        goals.iter().filter_map(|goal| self.goals.get_index_of(goal)).collect()
    }
}

/// Answers questions on one trace, whose nodes are the program's nodes.
pub(crate) struct Explainer<'a> {
    program: &'a Program,
    trace: &'a Trace,
    prover: Prover<'a>,
    /// For each fact that was found to be kept, the step at which its chain starts.
    kept_since: FxHashMap<(Fact, StepId), Time>,
    /// The same for each absence that was followed back.
    absent_since: FxHashMap<(Pattern, StepId), Time>,
    /// Whether each relation that was asked about depends on itself at an earlier step.
    carried: FxHashMap<Relation, bool>,
}

impl<'a> Explainer<'a> {
    pub(crate) fn new(program: &'a Program, trace: &'a Trace) -> Self {
        let (kept_since, absent_since, carried) = Default::default();
        let prover = Prover::new(program, trace);
        Self { program, trace, prover, kept_since, absent_since, carried }
    }

    /// Has the effort count as spent once `cancel` has stopped.
    pub(crate) fn under(mut self, cancel: &CancelToken) -> Self {
        self.prover.effort.cancel = cancel.clone();
        self
    }

    /// Bounds the work, counted as in [`Reach::attempts`].
    pub(crate) fn allow(&mut self, attempts: usize) {
        self.prover.effort.most = Some(attempts);
    }

    /// From here on, a reason is a true firing, but may lead in a circle.
    pub(crate) fn is_spent(&self) -> bool {
        self.prover.effort.is_spent()
    }

    /// What is true of `pattern` at a step: each fact that matches it holds, or it is absent. Its
    /// relation must be one of the program's.
    pub(crate) fn questions(&mut self, pattern: &Pattern, at: StepId) -> Vec<Goal> {
        let held = self.situation(at).matching(pattern);
        let held: Vec<_> = held.map(|fact| Goal::Holds(fact.clone(), at)).collect();
        if held.is_empty() { vec![self.absent(pattern.clone(), at.into())] } else { held }
    }

    /// One level of explanation. Following the reasons of facts that hold never leads in a circle.
    pub(crate) fn reason(&mut self, goal: &Goal) -> Reason {
        match goal {
            Goal::Holds(fact, at) => self.presence(fact, *at),
            Goal::Absent(pattern, steps) => Reason::Absent(self.absence(pattern, *steps)),
        }
    }

    pub(crate) fn explain(&mut self, questions: Vec<Goal>, reach: Reach) -> Explanation {
        self.explain_along(questions, reach, &[])
    }

    /// The same, and the goals of the `way` get a reason however deep they are.
    fn explain_along(&mut self, questions: Vec<Goal>, reach: Reach, way: &[Goal]) -> Explanation {
        let mut goals: IndexMap<_, _> = questions.into_iter().map(|goal| (goal, None)).collect();
        let questions = goals.len();
        self.allow(reach.attempts);
        let mut pending: VecDeque<_> = (0..questions).map(|index| (index, 0)).collect();
        let mut stopped = None;
        while let Some((index, above)) = pending.pop_front() {
            let (goal, _) = goals.get_index(index).expect("only indices of goals are pending");
            let absences = above + usize::from(matches!(goal, Goal::Absent(..)));
            let is_given = matches!(goal, Goal::Holds(fact, _) if !self.program.signature(fact.relation).derived);
            if absences > reach.absences && !is_given && !way.contains(goal) {
                continue;
            }
            let reason = (!self.is_spent()).then(|| self.reason(goal));
            // A reason that was cut short by a limit may lead in a circle.
            stopped = self.prover.effort.cancel.stopped();
            let Some(reason) = reason.filter(|_| stopped.is_none()) else { break };
            for next in reason.goals() {
                if !goals.contains_key(next) {
                    pending.push_back((goals.insert_full(next.clone(), None).0, absences));
                }
            }
            goals[index] = Some(reason);
        }
        let into_past = self.trace.messages_into_past().map(|sent| (sent.from, sent.to)).collect();
        Explanation { questions, goals, into_past, way_to_past: None, stopped }
    }

    fn situation(&self, at: StepId) -> Situation<'a> {
        Situation { program: self.program, trace: self.trace, at }
    }
}

/// The same node's step before, if there is one.
fn before(at: StepId) -> Option<StepId> {
    Some(StepId { time: Time::new(at.time.index().checked_sub(1)?), ..at })
}
