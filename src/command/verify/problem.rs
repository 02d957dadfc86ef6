//! A log, with all that it is judged by.

use super::findings::{Doubt, Finding};
use crate::cancel::{CancelToken, Stop};
use crate::data::{Fact, NodeId, Relation};
use crate::program::Feature;

use super::run::Run;
use crate::judge::{Replayed, Violation, try_replay, try_replay_network};
use crate::log::Log;
use crate::model::interpreter::{EvalError, EvalErrorKind, Incremental, Interpreter};
use crate::model::trace::{Semantics, StepId, Trace};
use crate::model::{Network, StepInput, Stepper, Transition};
use crate::query::check::Note;
use crate::query::{Error, Options};

#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub(super) log: &'a Log,
    pub(super) interpreter: &'a Interpreter,
    pub(super) plans: &'a Incremental,
    pub(super) semantics: Semantics,
    pub(super) horizon: usize,
    pub(super) options: &'a Options,
    pub(super) cancel: &'a CancelToken,
    /// Whether the runs that are searched may go on after a node's last line.
    pub(super) overruns: bool,
}

impl Problem<'_> {
    /// How many steps of the node are searched.
    pub(super) fn most_steps(self, node: NodeId) -> usize {
        let has_ended =
            self.log.complete || !self.overruns && self.log.logged_length(node).is_some();
        if has_ended { self.log.length(node) } else { self.horizon }
    }

    pub(super) fn step(
        self,
        at: StepId,
        memory: &Vec<Fact>,
        input: StepInput<'_>,
    ) -> Result<Transition, Stop> {
        self.cancel.check()?;
        self.interpreter.try_step(at.node, at.time, memory, input, self.cancel)
    }

    /// Whether a prefix can tell the loss of such a message from a delay, so that `--lose` must allow it.
    pub(super) fn shows_loss(self, relation: Relation) -> bool {
        let program = &self.log.program;
        program.marks(relation).queue.is_some() || program.flying().any(|other| other == relation)
    }

    /// The faults of the runs that are searched. Those that a prefix cannot tell from a delay are free.
    pub(super) fn network(self) -> Network {
        let Network { lose, crash, restart } = self.options.faults();
        let free =
            self.log.losses().filter(|(_, sent)| !self.shows_loss(sent.fact.relation)).count();
        let crash = if self.log.program.uses(Feature::Detector) { crash } else { usize::MAX };
        Network { lose: lose.saturating_add(free), crash, restart }
    }

    /// The faults that are allowed beside those that the log states.
    pub(super) fn spare(self) -> Network {
        let Network { lose, crash, restart } = self.network();
        Network {
            lose: lose.saturating_sub(self.log.losses().count()),
            crash,
            restart: restart.saturating_sub(self.log.restarts().count()),
        }
    }

    /// Whether the steps that are served can stay as they are, whatever follows. With a queue or a
    /// detector they cannot, since serving ignores their rules, and a restart looks back on all receipts.
    pub(super) fn is_resumable(self) -> bool {
        self.options.restart == 0
            && self.log.program.marked(|it| it.queue.is_some() || it.detector).next().is_none()
    }

    pub(super) fn replay(self, trace: &Trace) -> Result<Result<Replayed, Violation>, Stop> {
        try_replay(self.interpreter, trace, self.network(), self.cancel)
    }

    /// The same, though of an abridged run only the network is checked.
    pub(super) fn replay_run(self, run: &Run) -> Result<Result<Replayed, Violation>, Stop> {
        match run.abridged {
            None => self.replay(&run.trace),
            Some(_) => {
                try_replay_network(self.interpreter, &run.trace, self.network(), self.cancel)
            }
        }
    }

    /// What it means that a step of a run under `semantics` has this error.
    pub(super) fn eval_error(
        self,
        eval_error: &EvalError,
        semantics: Semantics,
    ) -> Result<Finding, Error> {
        let note = match (eval_error.kind, semantics) {
            (EvalErrorKind::PastMaxInt, _) => {
                let max_int = self.interpreter.max_int();
                Note::PastMaxInt { semantics, rule: eval_error.span, max_int }
            }
            (_, Semantics::Causal) => return Err(Error::arithmetic(&self.log.program, eval_error)),
            _ => Note::SzArithmetic { at: eval_error.span, cause: eval_error.detail.clone() },
        };
        Ok(Finding::Unknown(Doubt::Note(note)))
    }
}
